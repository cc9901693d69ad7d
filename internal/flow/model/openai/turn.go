package openai

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	sdk "github.com/openai/openai-go/v3"
)

// turn is the model's message in Chat Completions. The SDK's own type drops the fields that
// servers add, and some refuse a conversation that does not bring theirs back.
type turn struct {
	Role             string `json:"role"`
	Content          string `json:"content"`
	Calls            []call `json:"tool_calls,omitempty"`
	ReasoningContent string `json:"reasoning_content,omitempty"`
	Reasoning        string `json:"reasoning,omitempty"` // the same, by Ollama's and vLLM's name
	signatures
}

type call struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	signatures

	index int64
}

// signatures are the places in which a thought_signature comes: from Gemini, or through a gateway.
type signatures struct {
	Extra     json.RawMessage `json:"extra_content,omitempty"`
	Provider  json.RawMessage `json:"provider_specific_fields,omitempty"`
	Signature string          `json:"thought_signature,omitempty"`
}

func (s *signatures) add(more signatures) {
	latest := func(old, raw json.RawMessage) json.RawMessage {
		if len(raw) == 0 || string(raw) == "null" {
			return old
		}
		return raw
	}
	s.Extra, s.Provider, s.Signature = latest(s.Extra, more.Extra), latest(s.Provider, more.Provider), cmp.Or(more.Signature, s.Signature)
}

// add takes in the next piece of a stream.
func (t *turn) add(delta sdk.ChatCompletionChunkChoiceDelta) error {
	var piece turn
	if err := json.Unmarshal([]byte(cmp.Or(delta.RawJSON(), "{}")), &piece); err != nil {
		return fmt.Errorf("a piece of the reply is malformed: %w", err)
	}
	t.Content += piece.Content
	t.ReasoningContent += piece.ReasoningContent
	t.Reasoning += piece.Reasoning
	t.signatures.add(piece.signatures)
	for i, part := range piece.Calls[:min(len(piece.Calls), len(delta.ToolCalls))] {
		part.index = delta.ToolCalls[i].Index
		whole := t.callOf(part)
		whole.Function.Name = cmp.Or(whole.Function.Name, part.Function.Name)
		whole.Function.Arguments += part.Function.Arguments
		whole.add(part.signatures)
	}
	return nil
}

// callOf returns the call that a part belongs to. Gemini numbers none, so a name with an ID of its own begins one too.
func (t *turn) callOf(part call) *call {
	for i, known := range slices.Backward(t.Calls) {
		if known.index == part.index && (part.Function.Name == "" || part.ID == known.ID) {
			return &t.Calls[i]
		}
	}
	t.Calls = append(t.Calls, call{ID: part.ID, index: part.index})
	return &t.Calls[len(t.Calls)-1]
}
