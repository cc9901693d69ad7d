// Package openai holds conversations over Chat Completions, which OpenAI and most local servers
// speak. It alone imports that SDK.
package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"

	"harrow/internal/flow/model"
)

type client struct {
	model  model.Model
	chat   sdk.ChatCompletionService
	models sdk.ModelService
}

// New returns a client that uses the model's endpoint and key. The SDK's own client would hand
// OPENAI_API_KEY to any endpoint, so the services are made one by one.
func New(m model.Model, through *http.Client) model.Client {
	options := []option.RequestOption{option.WithBaseURL(m.BaseURL), option.WithHTTPClient(through), option.WithMaxRetries(0)}
	if key := m.Key(); key != "" {
		options = append(options, option.WithAPIKey(key))
	}
	return &client{m, sdk.NewChatCompletionService(options...), sdk.NewModelService(options...)}
}

func (c *client) Check(ctx context.Context) error {
	_, err := c.models.List(ctx)
	return err
}

func (c *client) Open(system string, tools []model.Tool) model.Conversation {
	params := sdk.ChatCompletionNewParams{
		Model:           c.model.ID,
		Messages:        []sdk.ChatCompletionMessageParamUnion{sdk.SystemMessage(system)},
		StreamOptions:   sdk.ChatCompletionStreamOptionsParam{IncludeUsage: sdk.Bool(true)},
		ReasoningEffort: shared.ReasoningEffort(c.model.Effort),
	}
	for _, tool := range tools {
		function := shared.FunctionDefinitionParam{Name: tool.Name, Description: sdk.String(tool.Description)}
		function.SetExtraFields(map[string]any{"parameters": tool.Schema})
		params.Tools = append(params.Tools, sdk.ChatCompletionFunctionTool(function))
	}
	return &conversation{client: c, params: params}
}

type conversation struct {
	*client
	params  sdk.ChatCompletionNewParams
	newName bool // the endpoint has asked for max_completion_tokens
}

func (c *conversation) Say(text string) {
	c.params.Messages = append(c.params.Messages, sdk.UserMessage(text))
}

func (c *conversation) Answer(results []model.Result) {
	for _, result := range results {
		if result.Failed { // the protocol has no flag for it
			result.Text = "Error: " + result.Text
		}
		c.params.Messages = append(c.params.Messages, sdk.ToolMessage(result.Text, result.Call.ID))
	}
}

func (c *conversation) Next(ctx context.Context, maxTokens int) (model.Reply, error) {
	choice, usage, err := c.receive(ctx, maxTokens)
	// Local servers know the limit by its old name only, and OpenAI's reasoning models by its new one.
	if err != nil && !c.newName && strings.Contains(err.Error(), "max_completion_tokens") {
		c.newName = true
		choice, usage, err = c.receive(ctx, maxTokens)
	}
	cached := usage.PromptTokensDetails
	reply := model.Reply{Stop: stops[choice.FinishReason], Usage: model.Usage{
		Input: int(usage.PromptTokens - cached.CachedTokens - cached.CacheWriteTokens), Output: int(usage.CompletionTokens),
		CacheRead: int(cached.CachedTokens), CacheWrite: int(cached.CacheWriteTokens),
	}}
	if err != nil {
		return reply, err
	}
	reply.Text = cmp.Or(choice.Message.Refusal, choice.Message.Content)
	if choice.Message.Refusal != "" {
		reply.Stop = model.Refused
	}
	var turn sdk.ChatCompletionAssistantMessageParam
	turn.Content.OfString = sdk.String(reply.Text)
	for i, call := range choice.Message.ToolCalls {
		id, arguments := cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", len(c.params.Messages), i)), cmp.Or(call.Function.Arguments, "{}")
		reply.Calls = append(reply.Calls, model.Call{ID: id, Tool: call.Function.Name, Arguments: arguments})
		if !json.Valid([]byte(arguments)) { // local servers send such arguments, but fail on reading them back
			arguments = "{}"
		}
		turn.ToolCalls = append(turn.ToolCalls, sdk.ChatCompletionMessageToolCallUnionParam{OfFunction: &sdk.ChatCompletionMessageFunctionToolCallParam{
			ID: id, Function: sdk.ChatCompletionMessageFunctionToolCallFunctionParam{Name: call.Function.Name, Arguments: arguments},
		}})
	}
	c.params.Messages = append(c.params.Messages, sdk.ChatCompletionMessageParamUnion{OfAssistant: &turn})
	return reply, nil
}

var stops = map[string]model.Stop{"length": model.CutOff, "content_filter": model.Refused}

func (c *conversation) receive(ctx context.Context, maxTokens int) (choice sdk.ChatCompletionChoice, usage sdk.CompletionUsage, err error) {
	params := c.params
	if c.newName {
		params.MaxCompletionTokens = sdk.Int(int64(maxTokens))
	} else {
		params.MaxTokens = sdk.Int(int64(maxTokens))
	}
	stream := c.chat.NewStreaming(ctx, params)
	defer func() { _ = stream.Close() }() // it was only read
	var whole sdk.ChatCompletionAccumulator
	for stream.Next() {
		chunk := stream.Current()
		chunk.ID = "" // some servers give each chunk its own, which the SDK takes for another reply
		if !whole.AddChunk(chunk) {
			return choice, usage, errors.New("the reply's chunks do not fit together")
		}
		if chunk.Usage.PromptTokens > 0 { // a running total, where there are several
			usage = chunk.Usage
		}
	}
	if stream.Err() != nil || len(whole.Choices) == 0 || whole.Choices[0].FinishReason == "" {
		return choice, usage, cmp.Or(stream.Err(), model.ErrBrokenOff)
	}
	return whole.Choices[0], usage, nil
}
