package scripted

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"harrow/internal/flow/model"
)

// responses is OpenAI's Responses API, for a reasoning model and an account that stores nothing.
type responses struct{}

type responsesRequest struct {
	Model, Instructions string
	Stream              bool
	Store               *bool
	Include             []string
	MaxTokens           int `json:"max_output_tokens"`
	Reasoning           struct{ Effort string }
	Input               []item
	Tools               []struct {
		Type, Name, Description string
		Parameters              object
		Strict                  *bool
	}
}

type item struct {
	Type, ID, Role, Status, Phase, Name, Arguments, Output string
	CallID                                                 string `json:"call_id"`
	Encrypted                                              string `json:"encrypted_content"`
	Summary                                                []object
	Content                                                any // a text, or a list of parts
}

func (responses) path() string { return "/v1/responses" }

func (responses) fail(w http.ResponseWriter, status int, message string) {
	completions{}.fail(w, status, message)
}

// overflow comes in mid-stream, and names no size.
func (p responses) overflow(w http.ResponseWriter, _ Request, _ int) {
	w.Header().Set("Content-Type", "text/event-stream")
	p.begin(events{w}, Turn{})
	event(events{w}, "error", object{"error": object{
		"type": "invalid_request_error", "code": "context_length_exceeded", "message": "Your input exceeds the context window of this model.",
	}})
}

func (responses) parse(_ http.Header, body []byte) (Request, error) {
	in, err := strictly[responsesRequest](body)
	switch {
	case err != nil:
		return Request{}, err
	case in.Model == "" || len(in.Input) == 0 || !in.Stream || in.MaxTokens < 16:
		return Request{}, errors.New("model, input, stream and a max_output_tokens of at least 16 are required")
	case in.Store == nil || *in.Store || !slices.Contains(in.Include, "reasoning.encrypted_content"):
		return Request{}, errors.New("this organization stores nothing: set store to false, and include reasoning.encrypted_content")
	}
	out := Request{System: in.Instructions, MaxTokens: in.MaxTokens, Cached: true, seal: sealOf(in.Input)}
	for _, tool := range in.Tools {
		if tool.Strict == nil || *tool.Strict {
			return out, fmt.Errorf("a strict schema for %s must require every property", tool.Name)
		}
		if err := out.addTool(tool.Name, tool.Parameters); err != nil {
			return out, err
		}
	}
	err = out.readItems(in.Input)
	return out, err
}

func (r *Request) readItems(items []item) error {
	var open []string // calls without an output
	byModel := func(i int) bool {
		return 0 <= i && i < len(items) && (items[i].Role == "assistant" || items[i].Type == "function_call")
	}
	for i, it := range items {
		switch text, _ := it.Content.(string); {
		case it.Type == "reasoning" && (it.Encrypted != sealOf(items[:i]) || it.Summary == nil):
			return fmt.Errorf("input[%d]: the encrypted content of %s could not be verified", i, it.ID)
		case it.Type == "reasoning" && !byModel(i+1):
			return fmt.Errorf("input[%d]: %s was provided without its required following item", i, it.ID)
		case it.Type == "reasoning":
			r.Turn, r.Last = r.Turn+1, ""
		case byModel(i) && !byModel(i-1) && (i == 0 || items[i-1].Type != "reasoning"):
			return fmt.Errorf("input[%d]: %s was provided without its required reasoning item", i, it.ID)
		case it.Type == "function_call":
			open = append(open, it.CallID)
		case it.Type == "function_call_output" && !slices.Contains(open, it.CallID):
			return fmt.Errorf("input[%d]: no tool call found for the output %q", i, it.CallID)
		case it.Type == "function_call_output":
			open, r.Last = slices.DeleteFunc(open, func(id string) bool { return id == it.CallID }), r.Last+it.Output
		case i == 0:
			r.Prompt, r.Last = text, text
		case it.Role == "user":
			r.Last = text
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("no tool output found for the function calls %q", open)
	}
	return nil
}

func (responses) begin(w events, _ Turn) {
	event(w, "response.created", object{"response": object{"id": "resp_1", "status": "in_progress", "output": []object{}, "error": nil}})
}

func (responses) interrupt(w events) {
	event(w, "response.failed", object{"response": object{"id": "resp_1", "status": "failed", "error": object{"code": "server_error", "message": "Overloaded"}}})
}

func (responses) finish(w events, r Request, turn Turn) {
	status, details := "completed", object(nil)
	if turn.Stop == model.CutOff {
		status, details = "incomplete", object{"reason": "max_output_tokens"}
	}
	output := []object{{"type": "reasoning", "id": fmt.Sprint("rs_", r.Turn), "summary": []object{}, "encrypted_content": r.seal}}
	part := object{"type": "output_text", "text": turn.Text, "annotations": []object{}}
	if turn.Stop == model.Refused {
		part = object{"type": "refusal", "refusal": turn.Text}
	}
	if turn.Text != "" || turn.Stop == model.Refused {
		output = append(output, object{"type": "message", "id": fmt.Sprint("msg_", r.Turn), "role": "assistant", "status": status, "content": []object{part}})
	}
	for _, call := range turn.Calls {
		output = append(output, object{"type": "function_call", "id": "fc_" + call.ID, "call_id": call.ID, "name": call.Tool, "arguments": call.Arguments, "status": status})
	}
	for i, done := range output {
		event(w, "response.output_item.added", object{"output_index": i, "item": object{"type": done["type"], "id": done["id"]}})
		event(w, "response.output_item.done", object{"output_index": i, "item": done})
	}
	event(w, "response."+status, object{"response": object{"id": "resp_1", "status": status, "incomplete_details": details, "output": output, "usage": object{
		"input_tokens": turn.Usage.Prompt(), "output_tokens": turn.Usage.Output,
		"input_tokens_details": object{"cached_tokens": turn.Usage.CacheRead, "cache_write_tokens": turn.Usage.CacheWrite},
	}}})
}
