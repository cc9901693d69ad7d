package scripted

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"harrow/internal/flow/model"
)

// completions is Chat Completions, with the habits of one of its servers. Like a local one, none
// can read back broken arguments.
type completions struct{ service Service }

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
		Reasoning     string `json:"reasoning_content"`
		Calls         []struct {
			ID, Type string
			Extra    struct {
				Google struct {
					Signature string `json:"thought_signature"`
				}
			} `json:"extra_content"`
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

func (c completions) overflow(w http.ResponseWriter, r Request, window int) {
	message := fmt.Sprintf("This model's maximum context length is %d tokens and your request has %d input tokens.", window, r.Tokens)
	switch c.service {
	case Gemini:
		message = fmt.Sprintf("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", r.Tokens, window)
	case VLLM:
		message = fmt.Sprintf("'max_tokens' or 'max_completion_tokens' is too large: %d. %s", r.MaxTokens, message)
	default:
	}
	c.fail(w, http.StatusBadRequest, message)
}

func (c completions) fail(w http.ResponseWriter, status int, message string) {
	problem := object{"type": "invalid_request_error", "message": message}
	switch c.service {
	case Gemini:
		respond(w, status, []object{{"error": problem}})
	case VLLM:
		respond(w, status, problem)
	default:
		respond(w, status, object{"error": problem})
	}
}

func (c completions) parse(_ http.Header, body []byte) (Request, error) {
	in, err := strictly[completionsRequest](body)
	switch {
	case err != nil:
		return Request{}, err
	case in.Model == "" || len(in.Messages) == 0 || !in.Stream || !in.StreamOptions.IncludeUsage:
		return Request{}, errors.New("model, messages, stream and stream_options.include_usage are required")
	case c.service == Compatible && in.Effort != "" && in.MaxTokens > 0:
		return Request{}, errors.New("'max_tokens' is not supported with this model; use 'max_completion_tokens' instead")
	}
	out := Request{MaxTokens: in.MaxTokens + in.MaxCompletionTokens, Cached: true, seal: sealOf(in.Messages)}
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
		case message.Role == "assistant" && message.Content == "" && len(message.Calls) == 0:
			return out, fmt.Errorf("messages[%d]: content or tool_calls must be set", i)
		case message.Role == "assistant" && (message.Reasoning == thought) != (c.service == DeepSeek):
			return out, fmt.Errorf("messages[%d]: reasoning_content must be passed back as it was sent", i)
		case len(message.Calls) > 0 && (message.Calls[0].Extra.Google.Signature == sealOf(in.Messages[:i])) != (c.service == Gemini):
			return out, fmt.Errorf("messages[%d]: the function call must have the thought_signature that it was sent with", i)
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

func (c completions) finish(w events, r Request, turn Turn) {
	field, reason := "content", "stop"
	switch {
	case turn.Stop == model.Refused:
		field = "refusal"
	case turn.Stop == model.CutOff:
		reason = "length"
	case len(turn.Calls) > 0 && c.service != Gemini:
		reason = "tool_calls"
	}
	if c.service == LiteLLM && reason != "length" {
		reason = ""
	}
	if c.service == DeepSeek {
		for _, part := range halves(thought) {
			delta(w, object{"reasoning_content": part})
		}
	}
	for _, part := range halves(turn.Text) {
		delta(w, object{field: part})
	}
	for i, call := range turn.Calls {
		c.sendCall(w, r, i, call)
	}
	chunk(w, object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": reason}}})
	usage := object{
		"prompt_tokens": turn.Usage.Prompt(), "completion_tokens": turn.Usage.Output, "total_tokens": turn.Usage.Total(),
		"prompt_tokens_details": object{"cached_tokens": turn.Usage.CacheRead, "cache_write_tokens": turn.Usage.CacheWrite},
	}
	if c.service == Gemini { // its thoughts are billed, but show in the total only
		usage["completion_tokens"] = turn.Usage.Output / 2
	}
	chunk(w, object{"choices": []object{}, "usage": usage})
	w.send("", "[DONE]")
}

func (c completions) sendCall(w events, r Request, index int, call model.Call) {
	if c.service == Gemini {
		whole := object{"id": call.ID, "type": "function", "function": object{"name": call.Tool, "arguments": call.Arguments}}
		if index == 0 {
			whole["extra_content"] = object{"google": object{"thought_signature": r.seal}}
		}
		delta(w, object{"tool_calls": []object{whole}})
		return
	}
	delta(w, object{"tool_calls": []object{{"index": index, "id": call.ID, "type": "function", "function": object{"name": call.Tool}}}})
	for _, part := range halves(call.Arguments) {
		delta(w, object{"tool_calls": []object{{"index": index, "function": object{"arguments": part}}}})
	}
}
