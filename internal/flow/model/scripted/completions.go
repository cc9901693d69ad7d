package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"harrow/internal/flow/model"
)

// completions is Chat Completions, as strict as the strictest of its servers: like a local one
// it cannot read back broken arguments, and with reasoning it takes no max_tokens.
type completions struct{}

type completionsRequest struct {
	Model               string
	Stream              bool
	MaxTokens           int    `json:"max_tokens"`
	MaxCompletionTokens int    `json:"max_completion_tokens"`
	Effort              string `json:"reasoning_effort"`
	StreamOptions       struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Messages []struct {
		Role, Content string
		CallID        string `json:"tool_call_id"`
		Calls         []struct {
			ID, Type string
			Function struct{ Name, Arguments string }
		} `json:"tool_calls"`
	}
	Tools []struct {
		Type     string
		Function struct {
			Name, Description string
			Parameters        object
		}
	}
}

func (completions) path() string { return "/v1/chat/completions" }

func (completions) tooLong() string { return "This model's maximum context length is 128000 tokens." }

func (completions) fail(w http.ResponseWriter, status int, message string) {
	respond(w, status, object{"error": object{"type": "invalid_request_error", "message": message}})
}

func (completions) parse(_ http.Header, body []byte) (Request, error) {
	in, err := strictly[completionsRequest](body)
	switch {
	case err != nil:
		return Request{}, err
	case in.Model == "" || len(in.Messages) == 0 || !in.Stream || !in.StreamOptions.IncludeUsage:
		return Request{}, errors.New("model, messages, stream and stream_options.include_usage are required")
	case in.Effort != "" && in.MaxTokens > 0:
		return Request{}, errors.New("'max_tokens' is not supported with this model; use 'max_completion_tokens' instead")
	}
	out := Request{MaxTokens: in.MaxTokens + in.MaxCompletionTokens, Cached: true}
	for _, tool := range in.Tools {
		if err := out.addTool(tool.Function.Name, tool.Function.Parameters); err != nil {
			return out, err
		}
	}
	var open []string // calls that must be answered before anything else is said
	for i, message := range in.Messages {
		if message.Role == "tool" && slices.Contains(open, message.CallID) {
			open = slices.DeleteFunc(open, func(id string) bool { return id == message.CallID })
			out.Last += message.Content
			continue
		}
		switch {
		case message.Role == "tool" || len(open) > 0:
			return out, fmt.Errorf("messages[%d]: each of tool_calls needs one tool message, right after it", i)
		case message.Role == "system":
			out.System = message.Content
		case message.Role == "assistant":
			out.Turn, out.Last = out.Turn+1, ""
		case out.Prompt == "":
			out.Prompt, out.Last = message.Content, message.Content
		default:
			out.Last = message.Content
		}
		for _, call := range message.Calls {
			if !json.Valid([]byte(call.Function.Arguments)) {
				return out, fmt.Errorf("messages[%d]: invalid tool call arguments", i)
			}
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return out, fmt.Errorf("tool_calls %q have no tool message", open)
	}
	return out, nil
}

func chunk(w events, fields object) {
	fields["id"], fields["object"], fields["model"] = "chatcmpl-1", "chat.completion.chunk", "scripted-1"
	w.send("", encode(fields))
}

func delta(w events, fields object) {
	chunk(w, object{"choices": []object{{"index": 0, "delta": fields}}})
}

func (completions) begin(w events, _ Turn) { delta(w, object{"role": "assistant", "content": ""}) }

func (completions) interrupt(w events) {
	w.send("", encode(object{"error": object{"type": "server_error", "message": "Overloaded"}}))
}

func (completions) finish(w events, turn Turn) {
	field, reason := "content", "stop"
	switch {
	case turn.Stop == model.Refused:
		field = "refusal"
	case turn.Stop == model.CutOff:
		reason = "length"
	case len(turn.Calls) > 0:
		reason = "tool_calls"
	}
	for _, part := range halves(turn.Text) {
		delta(w, object{field: part})
	}
	for i, call := range turn.Calls {
		delta(w, object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Tool}}}})
		for _, part := range halves(call.Arguments) {
			delta(w, object{"tool_calls": []object{{"index": i, "function": object{"arguments": part}}}})
		}
	}
	chunk(w, object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": reason}}})
	chunk(w, object{"choices": []object{}, "usage": object{
		"prompt_tokens": turn.Usage.Total() - turn.Usage.Output, "completion_tokens": turn.Usage.Output,
		"prompt_tokens_details": object{"cached_tokens": turn.Usage.CacheRead, "cache_write_tokens": turn.Usage.CacheWrite},
	}})
	w.send("", "[DONE]")
}
