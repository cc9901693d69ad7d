// Package openai holds conversations over OpenAI's two APIs: Responses, and Chat Completions,
// which most other servers speak. It alone imports that SDK.
package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/ssestream"

	"harrow/internal/flow/model"
)

type client struct {
	model   model.Model
	options []option.RequestOption
}

// New returns a client that uses the model's endpoint and key. The SDK's own client would hand
// OPENAI_API_KEY to any endpoint, so the services are made one by one.
func New(m model.Model, through *http.Client) model.Client {
	options := []option.RequestOption{option.WithBaseURL(m.BaseURL), option.WithHTTPClient(through), option.WithMaxRetries(0)}
	if key := m.Key(); key != "" {
		options = append(options, option.WithAPIKey(key))
	}
	return &client{m, options}
}

func (c *client) Check(ctx context.Context) error {
	_, err := new(sdk.NewModelService(c.options...)).List(ctx)
	return err
}

func (c *client) Open(system string, tools []model.Tool) model.Conversation {
	if c.model.API == model.Responses {
		return c.openResponses(system, tools)
	}
	return c.openChat(system, tools)
}

// textOf marks a failed result, since neither API has a flag for it.
func textOf(result model.Result) string {
	if result.Failed {
		return "Error: " + result.Text
	}
	return result.Text
}

// readable replaces broken arguments, which local servers send but fail on reading back.
func readable(arguments string) string {
	if !json.Valid([]byte(arguments)) {
		return "{}"
	}
	return arguments
}

// usageOf takes the cached tokens out of the prompt's, among which both APIs count them.
func usageOf(prompt, cacheRead, cacheWrite, output int64) model.Usage {
	return model.Usage{Input: int(prompt - cacheRead - cacheWrite), CacheRead: int(cacheRead), CacheWrite: int(cacheWrite), Output: int(output)}
}

// brokenOff says why a stream ended before its reply did.
func brokenOff(err error) error {
	if inStream, ok := errors.AsType[*ssestream.StreamError](err); ok {
		var event struct {
			Error struct{ Type, Message string }
		}
		if json.Unmarshal(inStream.Event.Data, &event) == nil && event.Error.Message != "" {
			return failureOf(event.Error.Type, event.Error.Message)
		}
	}
	return cmp.Or(err, model.ErrBrokenOff)
}

// failureOf classifies an error that came after the status had promised a reply.
func failureOf(kind, message string) error {
	switch kind {
	case "invalid_request_error", "invalid_prompt":
		return model.Classify(http.StatusBadRequest, message)
	case "rate_limit_exceeded":
		return model.Classify(http.StatusTooManyRequests, message)
	}
	return model.Classify(http.StatusInternalServerError, message)
}
