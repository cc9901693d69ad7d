package scripted

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"harrow/internal/flow/model"
)

// messages is Anthropic's Messages API. Its request has no temperature, top_p or thinking
// budget, because current models take none.
type messages struct{}

type messagesRequest struct {
	Model        string
	MaxTokens    int `json:"max_tokens"`
	Stream       bool
	CacheControl object                  `json:"cache_control"`
	OutputConfig struct{ Effort string } `json:"output_config"`
	System       []block
	Messages     []struct {
		Role    string
		Content []block
	}
	Tools []struct {
		Name, Description string
		Schema            object `json:"input_schema"`
		Eager             bool   `json:"eager_input_streaming"`
	}
}

type block struct {
	Type, Text, Thinking, Signature, ID, Name string
	Input                                     object
	Content                                   []block
	ToolUseID                                 string `json:"tool_use_id"`
	IsError                                   bool   `json:"is_error"`
	CacheControl                              object `json:"cache_control"`
}

func (messages) path() string { return "/v1/messages" }

func (m messages) overflow(w http.ResponseWriter, r Request, window int) {
	m.fail(w, http.StatusBadRequest, fmt.Sprintf("prompt is too long: %d tokens > %d maximum", r.Tokens, window))
}

func (messages) fail(w http.ResponseWriter, status int, message string) {
	respond(w, status, object{"type": "error", "error": object{"type": "api_error", "message": message}})
}

func (messages) parse(header http.Header, body []byte) (Request, error) {
	in, err := strictly[messagesRequest](body)
	switch {
	case err != nil:
		return Request{}, err
	case header.Get("Anthropic-Version") == "" || in.Model == "" || in.MaxTokens < 1 || !in.Stream:
		return Request{}, errors.New("anthropic-version, model, max_tokens and stream are required")
	case len(in.Messages) == 0 || in.Messages[0].Role != "user":
		return Request{}, errors.New("the first message must be the user's")
	}
	out := Request{MaxTokens: in.MaxTokens, seal: sealOf(in.Messages)}
	for _, b := range in.System {
		out.System += b.Text
		out.Cached = b.CacheControl["type"] == "ephemeral" && in.CacheControl["type"] == "ephemeral"
	}
	for _, tool := range in.Tools {
		if err := out.addTool(tool.Name, tool.Schema); err != nil {
			return out, err
		}
	}
	var open []string // calls that the next message must answer
	for i, message := range in.Messages {
		var calls, answered []string
		out.Last = ""
		for _, b := range slices.Concat(message.Content, nested(message.Content)) {
			out.Last += b.Text
			switch {
			case b.Type == "text" && strings.TrimSpace(b.Text) == "", b.Type == "tool_use" && b.Input == nil:
				return out, fmt.Errorf("messages.%d: a %s block is empty, or only white space", i, b.Type)
			case b.Type == "tool_use":
				calls = append(calls, b.ID)
			case b.Type == "tool_result":
				answered = append(answered, b.ToolUseID)
			}
		}
		switch {
		case len(message.Content) == 0:
			return out, fmt.Errorf("messages.%d: content is empty", i)
		case !slices.Equal(open, answered):
			return out, fmt.Errorf("messages.%d: tool_use ids %q, but tool_result ids %q", i, open, answered)
		case message.Role == "assistant" && (message.Content[0].Thinking != thought || message.Content[0].Signature != sealOf(in.Messages[:i])):
			return out, fmt.Errorf("messages.%d: thinking blocks, and the messages before them, cannot be modified", i)
		case message.Content[len(message.Content)-1].Type == "thinking":
			return out, fmt.Errorf("messages.%d: the final block in an assistant message cannot be thinking", i)
		case message.Role == "assistant" && i == len(in.Messages)-1 && out.Last != paused:
			return out, errors.New("this model does not support assistant message prefill")
		case message.Role == "assistant":
			out.Turn++
		case i == 0:
			out.Prompt = out.Last
		}
		open = calls
	}
	return out, nil
}

func nested(blocks []block) (inner []block) {
	for _, b := range blocks {
		inner = append(inner, b.Content...)
	}
	return inner
}

// paused is the text of a paused turn, the only kind that may end a request.
const paused = "One moment."

func event(w events, kind string, fields object) {
	fields["type"] = kind
	w.send(kind, encode(fields))
}

func (messages) begin(w events, turn Turn) {
	event(w, "message_start", object{"message": object{
		"id": "msg_1", "type": "message", "role": "assistant", "model": "scripted-1", "content": []object{},
		"usage": object{"input_tokens": turn.Usage.Input, "output_tokens": 1,
			"cache_read_input_tokens": turn.Usage.CacheRead, "cache_creation_input_tokens": turn.Usage.CacheWrite},
	}})
	event(w, "ping", object{})
}

func (messages) interrupt(w events) {
	event(w, "error", object{"error": object{"type": "overloaded_error", "message": "Overloaded"}})
}

func (messages) finish(w events, r Request, turn Turn) {
	index := 0
	send := func(start object, deltas ...object) {
		event(w, "content_block_start", object{"index": index, "content_block": start})
		for _, delta := range deltas {
			event(w, "content_block_delta", object{"index": index, "delta": delta})
		}
		event(w, "content_block_stop", object{"index": index})
		index++
	}
	inHalves := func(kind, field, text string) []object {
		parts := halves(text)
		return []object{{"type": kind, field: parts[0]}, {"type": kind, field: parts[1]}}
	}
	send(object{"type": "thinking", "thinking": "", "signature": ""},
		object{"type": "thinking_delta", "thinking": thought}, object{"type": "signature_delta", "signature": r.seal})
	if turn.Stop == model.Paused {
		turn.Text = paused
	}
	send(object{"type": "text", "text": ""}, inHalves("text_delta", "text", turn.Text)...)
	for _, call := range turn.Calls {
		send(object{"type": "tool_use", "id": call.ID, "name": call.Tool, "input": object{}},
			inHalves("input_json_delta", "partial_json", call.Arguments)...)
	}
	reason := [...]string{model.Finished: "end_turn", model.Paused: "pause_turn", model.CutOff: "max_tokens",
		model.Refused: "refusal", model.OutOfSpace: "model_context_window_exceeded"}[turn.Stop]
	if turn.Stop == model.Finished && len(turn.Calls) > 0 {
		reason = "tool_use"
	}
	event(w, "message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": turn.Usage.Output}})
	event(w, "message_stop", object{})
}
