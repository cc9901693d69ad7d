// Package anthropic holds conversations over Anthropic's Messages API. It alone imports that SDK.
package anthropic

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"harrow/internal/flow/model"
)

type client struct {
	model model.Model
	sdk   sdk.Client
}

// New returns a client that uses the model's endpoint and key, and nothing else in the environment.
func New(m model.Model, through *http.Client) model.Client {
	options := []option.RequestOption{
		option.WithoutEnvironmentDefaults(), option.WithoutOpenTelemetry(),
		option.WithBaseURL(m.BaseURL), option.WithHTTPClient(through), option.WithMaxRetries(0),
	}
	if key := m.Key(); key != "" {
		options = append(options, option.WithAPIKey(key))
	}
	return &client{m, sdk.NewClient(options...)}
}

func (c *client) Check(ctx context.Context) error {
	_, err := c.sdk.Models.List(ctx, sdk.ModelListParams{})
	return err
}

func (c *client) Open(system string, tools []model.Tool) model.Conversation {
	// The first mark caches the tools and the system prompt for every step of a taskflow. The
	// second moves to the end of each request, and caches the conversation.
	params := sdk.MessageNewParams{
		Model:        c.model.ID,
		System:       []sdk.TextBlockParam{{Text: system, CacheControl: sdk.NewCacheControlEphemeralParam()}},
		CacheControl: sdk.NewCacheControlEphemeralParam(),
		OutputConfig: sdk.OutputConfigParam{Effort: sdk.OutputConfigEffort(c.model.Effort)},
	}
	for _, tool := range tools {
		params.Tools = append(params.Tools, sdk.ToolUnionParam{OfTool: &sdk.ToolParam{
			Name: tool.Name, Description: sdk.String(tool.Description),
			InputSchema: param.Override[sdk.ToolInputSchemaParam](tool.Schema),
			// Otherwise a harness is held back until its last line, which looks like a stall.
			EagerInputStreaming: sdk.Bool(true),
		}})
	}
	return &conversation{c, params}
}

type conversation struct {
	*client
	params sdk.MessageNewParams
}

func (c *conversation) Say(text string) {
	c.params.Messages = append(c.params.Messages, sdk.NewUserMessage(sdk.NewTextBlock(text)))
}

func (c *conversation) Answer(results []model.Result) {
	var blocks []sdk.ContentBlockParamUnion
	for _, result := range results {
		blocks = append(blocks, sdk.NewToolResultBlock(result.Call.ID, result.Text, result.Failed))
	}
	c.params.Messages = append(c.params.Messages, sdk.NewUserMessage(blocks...))
}

func (c *conversation) Next(ctx context.Context, maxTokens int) (model.Reply, error) {
	c.params.MaxTokens = int64(maxTokens)
	message, arguments, err := c.receive(ctx)
	reply := model.Reply{Stop: stops[message.StopReason], Usage: model.Usage{
		Input: int(message.Usage.InputTokens), Output: int(message.Usage.OutputTokens),
		CacheRead: int(message.Usage.CacheReadInputTokens), CacheWrite: int(message.Usage.CacheCreationInputTokens),
	}}
	if err != nil {
		return reply, err
	}
	for i, block := range message.Content {
		reply.Text += block.Text
		if block.Type == "tool_use" {
			reply.Calls = append(reply.Calls, model.Call{ID: block.ID, Tool: block.Name, Arguments: cmp.Or(arguments[i], string(block.Input))})
		}
	}
	reply.Text = cmp.Or(message.StopDetails.Explanation, reply.Text)
	if message.Content = returnable(message.Content); len(message.Content) > 0 {
		c.params.Messages = append(c.params.Messages, message.ToParam())
	}
	return reply, nil
}

// returnable leaves out what the service sends but does not take back: blank text, and thinking
// that led to nothing. Other thinking goes back as it came.
func returnable(blocks []sdk.ContentBlockUnion) []sdk.ContentBlockUnion {
	blocks = slices.DeleteFunc(blocks, func(b sdk.ContentBlockUnion) bool { return b.Type == "text" && strings.TrimSpace(b.Text) == "" })
	for len(blocks) > 0 && strings.HasSuffix(blocks[len(blocks)-1].Type, "thinking") {
		blocks = blocks[:len(blocks)-1]
	}
	return blocks
}

var stops = map[sdk.StopReason]model.Stop{
	sdk.StopReasonPauseTurn:                  model.Paused,
	sdk.StopReasonMaxTokens:                  model.CutOff,
	sdk.StopReasonRefusal:                    model.Refused,
	sdk.StopReasonModelContextWindowExceeded: model.OutOfSpace,
}

// receive also returns each block's arguments as they were sent, since the SDK turns broken JSON into {}.
func (c *conversation) receive(ctx context.Context) (message sdk.Message, arguments map[int]string, err error) {
	stream := c.sdk.Messages.NewStreaming(ctx, c.params)
	defer func() { _ = stream.Close() }() // it was only read
	arguments = map[int]string{}
	for stream.Next() {
		event := stream.Current()
		if err := message.Accumulate(event); err != nil {
			return message, nil, err
		}
		arguments[int(event.Index)] += event.Delta.PartialJSON
		if event.Type == "message_stop" {
			return message, arguments, nil
		}
	}
	return message, nil, cmp.Or(stream.Err(), model.ErrBrokenOff)
}
