package openai

import (
	"cmp"
	"context"
	"encoding/json"

	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/packages/param"
	"github.com/openai/openai-go/v3/responses"
	"github.com/openai/openai-go/v3/shared"

	"harrow/internal/flow/model"
)

// thread is a conversation over the Responses API. The service is asked to store none of it, so
// the model's reasoning travels with each request, encrypted.
type thread struct {
	service responses.ResponseService
	params  responses.ResponseNewParams
}

func (c *client) openResponses(system string, tools []model.Tool) *thread {
	params := responses.ResponseNewParams{
		Model: c.model.ID, Instructions: sdk.String(system), Store: sdk.Bool(false),
		Include:   []responses.ResponseIncludable{responses.ResponseIncludableReasoningEncryptedContent},
		Reasoning: shared.ReasoningParam{Effort: shared.ReasoningEffort(c.model.Effort)},
	}
	for _, tool := range tools {
		// A strict schema, which is the default, cannot have optional arguments.
		function := &responses.FunctionToolParam{Name: tool.Name, Description: sdk.String(tool.Description), Strict: sdk.Bool(false)}
		function.SetExtraFields(map[string]any{"parameters": tool.Schema})
		params.Tools = append(params.Tools, responses.ToolUnionParam{OfFunction: function})
	}
	return &thread{responses.NewResponseService(c.options...), params}
}

func (t *thread) add(item responses.ResponseInputItemUnionParam) {
	t.params.Input.OfInputItemList = append(t.params.Input.OfInputItemList, item)
}

func (t *thread) Say(text string) {
	t.add(responses.ResponseInputItemParamOfMessage(text, responses.EasyInputMessageRoleUser))
}

func (t *thread) Answer(results []model.Result) {
	for _, result := range results {
		item := responses.ResponseInputItemParamOfFunctionCallOutput(textOf(result))
		item.OfFunctionCallOutput.CallID = sdk.String(result.Call.ID)
		t.add(item)
	}
}

func (t *thread) Next(ctx context.Context, maxTokens int) (model.Reply, error) {
	t.params.MaxOutputTokens = sdk.Int(int64(maxTokens))
	response, err := t.receive(ctx)
	usage, cached := response.Usage, response.Usage.InputTokensDetails
	reply := model.Reply{
		Stop:  stops[response.IncompleteDetails.Reason],
		Usage: usageOf(usage.InputTokens, cached.CachedTokens, cached.CacheWriteTokens, usage.OutputTokens),
	}
	if err != nil {
		return reply, err
	}
	output := response.Output
	for len(output) > 0 && output[len(output)-1].Type == "reasoning" { // it is not taken back without what it led to
		output = output[:len(output)-1]
	}
	for _, item := range output {
		t.add(read(item, &reply))
	}
	return reply, nil
}

// read adds an item to the reply, and returns it as it goes back.
func read(item responses.ResponseOutputItemUnion, reply *model.Reply) responses.ResponseInputItemUnionParam {
	if item.Type == "function_call" {
		arguments := cmp.Or(item.AsFunctionCall().Arguments, "{}")
		reply.Calls = append(reply.Calls, model.Call{ID: item.CallID, Tool: item.Name, Arguments: arguments})
		call := &responses.ResponseFunctionToolCallParam{CallID: item.CallID, Name: item.Name, Arguments: readable(arguments)}
		if item.ID != "" { // it ties the call to its reasoning
			call.ID = sdk.String(item.ID)
		}
		return responses.ResponseInputItemUnionParam{OfFunctionCall: call}
	}
	for _, part := range item.Content {
		switch part.Type {
		case "output_text":
			reply.Text += part.Text
		case "refusal":
			reply.Text, reply.Stop = part.Refusal, model.Refused
		}
	}
	return param.Override[responses.ResponseInputItemUnionParam](json.RawMessage(item.RawJSON()))
}

func (t *thread) receive(ctx context.Context) (responses.Response, error) {
	stream := t.service.NewStreaming(ctx, t.params)
	defer func() { _ = stream.Close() }() // it was only read
	for stream.Next() {
		switch event := stream.Current(); event.Type {
		case "response.completed", "response.incomplete":
			return event.Response, nil
		case "response.failed":
			return event.Response, failureOf(string(event.Response.Error.Code), event.Response.Error.Message)
		case "error":
			return responses.Response{}, failureOf(event.Code, event.Message)
		}
	}
	return responses.Response{}, brokenOff(stream.Err())
}
