package report

import (
	"encoding/hex"
	"fmt"
	"strings"
	"unicode/utf8"

	"harrow/internal/usage/layout"
)

// maxShown is how much of a payload a report prints. The input file has it all.
const maxShown = 512

// Reproducer is a finding's input, with the payload and the harness's choices apart.
type Reproducer struct {
	Bytes       []byte   `json:"-"` // the whole input
	PayloadSize int      `json:"payload_size"`
	Text        string   `json:"text,omitempty"` // the payload, if it is short and printable
	Dump        string   `json:"dump"`           // its start in hexadecimal
	Cut         bool     `json:"cut,omitempty"`  // the dump leaves out the rest
	TrailerSize int      `json:"trailer_size"`   // 0 for a raw input
	Options     []Option `json:"options"`        // the set-up choices that are not the default
	Steps       []Step   `json:"steps"`          // the calls that it chooses, in order
}

// Option is a byte of the trailer's set-up choices.
type Option struct {
	Index int  `json:"index"`
	Value byte `json:"value"`
}

// Step is a chosen call.
type Step struct {
	Function  string `json:"function"`
	Arguments string `json:"arguments,omitempty"` // the bytes that its arguments come from, unless all are zero
	Line      int    `json:"line,omitempty"`      // in the harness
}

func reproducer(l layout.Layout, input []byte) Reproducer {
	payload, trailer := l.Split(input)
	r := Reproducer{
		Bytes: input, PayloadSize: len(payload), TrailerSize: len(trailer), Options: []Option{}, Steps: []Step{},
		Dump: hex.Dump(payload[:min(maxShown, len(payload))]), Cut: len(payload) > maxShown,
	}
	if text := string(payload); !r.Cut && utf8.ValidString(text) && Printable(text) == text {
		r.Text = text
	}
	for i, value := range trailer[:min(len(trailer), l.Options)] {
		if value != 0 {
			r.Options = append(r.Options, Option{i, value})
		}
	}
	for _, step := range l.Steps(input) {
		arguments := strings.TrimRight(string(step.Arguments), "\x00")
		r.Steps = append(r.Steps, Step{step.Call.Function, fmt.Sprintf("% x", arguments), step.Call.FirstLine})
	}
	return r
}
