package openai

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/shared"

	"harrow/internal/flow/model"
)

// chat is a conversation over Chat Completions.
type chat struct {
	service sdk.ChatCompletionService
	params  sdk.ChatCompletionNewParams
	newName bool // the endpoint has asked for max_completion_tokens
}

func (c *client) openChat(system string, tools []model.Tool) *chat {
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
	return &chat{service: sdk.NewChatCompletionService(c.options...), params: params}
}

func (c *chat) Say(text string) {
	c.params.Messages = append(c.params.Messages, sdk.UserMessage(text))
}

func (c *chat) Answer(results []model.Result) {
	for _, result := range results {
		c.params.Messages = append(c.params.Messages, sdk.ToolMessage(textOf(result), result.Call.ID))
	}
}

func (c *chat) Next(ctx context.Context, maxTokens int) (model.Reply, error) {
	said, reply, err := c.receive(ctx, maxTokens)
	// Local servers know the limit by its old name only, and OpenAI's reasoning models by its new one.
	if err != nil && !c.newName && model.FailureOf(err).Trouble == model.Rejected && strings.Contains(err.Error(), "max_completion_tokens") {
		c.newName = true
		said, reply, err = c.receive(ctx, maxTokens)
	}
	if err != nil {
		return reply, err
	}
	for i := range said.Calls {
		call := &said.Calls[i]
		call.ID, call.Type = cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", len(c.params.Messages), i)), "function"
		reply.Calls = append(reply.Calls, model.Call{ID: call.ID, Tool: call.Function.Name, Arguments: cmp.Or(call.Function.Arguments, "{}")})
		call.Function.Arguments = readable(call.Function.Arguments)
	}
	if reply.Text == "" && len(reply.Calls) == 0 { // an empty turn is not taken back
		return reply, nil
	}
	said.Role, said.Content = "assistant", reply.Text
	encoded, err := json.Marshal(said)
	c.params.Messages = append(c.params.Messages, param.Override[sdk.ChatCompletionMessageParamUnion](json.RawMessage(encoded)))
	return reply, err
}

var stops = map[string]model.Stop{"length": model.CutOff, "max_output_tokens": model.CutOff, "content_filter": model.Refused}

// receive returns the model's turn, and a reply that lacks only the calls.
func (c *chat) receive(ctx context.Context, maxTokens int) (said turn, reply model.Reply, err error) {
	params := c.params
	if c.newName {
		params.MaxCompletionTokens = sdk.Int(int64(maxTokens))
	} else {
		params.MaxTokens = sdk.Int(int64(maxTokens))
	}
	var body ending
	stream := c.service.NewStreaming(ctx, params, option.WithMiddleware(body.watch))
	defer func() { _ = stream.Close() }() // it was only read
	var reason, refusal string
	for stream.Next() {
		chunk := stream.Current()
		if u, cached := chunk.Usage, chunk.Usage.PromptTokensDetails; u.PromptTokens > 0 { // a running total, where there are several
			// Gemini counts its thoughts in the total alone.
			reply.Usage = usageOf(u.PromptTokens, cached.CachedTokens, cached.CacheWriteTokens, max(u.CompletionTokens, u.TotalTokens-u.PromptTokens))
		}
		for _, choice := range chunk.Choices {
			reason, refusal = cmp.Or(choice.FinishReason, reason), refusal+choice.Delta.Refusal
			if err := said.add(choice.Delta); err != nil {
				return said, reply, err
			}
		}
	}
	if stream.Err() != nil || reason == "" && !body.done() {
		return said, reply, brokenOff(stream.Err())
	}
	reply.Text, reply.Stop = cmp.Or(refusal, said.Content), stops[reason]
	if refusal != "" {
		reply.Stop = model.Refused
	} else if reason == "" && reply.Usage.Output >= maxTokens {
		reply.Stop = model.CutOff
	}
	return said, reply, nil
}

// ending keeps a stream's last bytes. Where a server gives no finish_reason, only its closing
// mark tells a whole reply from a part, and the SDK hides that.
type ending struct {
	io.ReadCloser
	last []byte
}

func (e *ending) watch(request *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	response, err := next(request)
	if err == nil {
		e.ReadCloser, response.Body = response.Body, e
	}
	return response, err
}

func (e *ending) Read(p []byte) (int, error) {
	n, err := e.ReadCloser.Read(p)
	e.last = append(e.last[max(0, len(e.last)-32):], p[:n]...)
	return n, err
}

func (e *ending) done() bool { return bytes.HasSuffix(bytes.TrimSpace(e.last), []byte("[DONE]")) }
