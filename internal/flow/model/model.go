// Package model owns what Harrow knows about language models whatever their provider: the
// user's model_config.yaml, the shape of a conversation, its price, and the ways a request fails.
// Each wire protocol has its own package below this one.
package model

import (
	"context"
	"encoding/json"
)

// Client reaches one model. It never retries: that is its caller's decision.
type Client interface {
	// Check makes a request that costs nothing, to see whether the key is accepted.
	Check(context.Context) error
	// Open starts a conversation. Nothing is sent yet.
	Open(system string, tools []Tool) Conversation
}

// Conversation only ever grows: each request can be served from the last one's cache, and a
// service may have signed the model's thoughts together with all that came before them.
type Conversation interface {
	// Say adds a message from the user.
	Say(text string)
	// Answer adds the results of all the calls in the last reply.
	Answer([]Result)
	// Next streams the model's reply and adds it. A request that fails adds nothing and may be
	// made again; its Reply holds whatever usage was reported before the failure.
	Next(ctx context.Context, maxTokens int) (Reply, error)
}

// Tool is something that a model may call.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage // of its arguments
}

// Call is a model's use of a tool. Its arguments may not be JSON at all.
type Call struct {
	ID        string
	Tool      string
	Arguments string
}

// Result answers a call.
type Result struct {
	Call   Call
	Text   string
	Failed bool
}

// Reply is one turn of the model.
type Reply struct {
	Text  string
	Calls []Call
	Stop  Stop
	Usage Usage
}

// Stop is why a reply ended.
type Stop int

// The reasons for a reply to end.
const (
	Finished   Stop = iota
	Paused          // it goes on when asked again
	CutOff          // at the limit on output, so its calls may be incomplete
	Refused         // Text gives the reason, if there is one
	OutOfSpace      // the context window is full
)

// Usage counts tokens. The three kinds of input do not overlap.
type Usage struct {
	Input, CacheRead, CacheWrite, Output int
}

// Prompt is the length of the conversation before the reply.
func (u Usage) Prompt() int { return u.Input + u.CacheRead + u.CacheWrite }

// Total is its length after the reply.
func (u Usage) Total() int { return u.Prompt() + u.Output }

// Price is in US dollars per million tokens.
type Price struct {
	Input      float64 `yaml:"input"`
	Output     float64 `yaml:"output"`
	CacheRead  float64 `yaml:"cache_read"`
	CacheWrite float64 `yaml:"cache_write"`
}

// Of returns what the usage costs, in US dollars.
func (p Price) Of(u Usage) float64 {
	return (p.Input*float64(u.Input) + p.CacheRead*float64(u.CacheRead) +
		p.CacheWrite*float64(u.CacheWrite) + p.Output*float64(u.Output)) / 1e6
}
