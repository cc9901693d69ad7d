// Package synth turns a library's contract into harnesses and their first inputs.
package synth

import (
	"errors"

	"harrow/internal/build"
	"harrow/internal/contract"
	"harrow/internal/layout"
)

// Target is one harness worth writing.
type Target struct {
	Name   string   `json:"name"`
	Entry  []string `json:"entry"` // the functions that take the payload
	Why    string   `json:"why"`
	Weight int      `json:"weight"` // its suggested share of the fuzzing time, relative to the others
}

// Focus steers the choice of targets.
type Focus struct {
	Prefer  []string // functions that nothing has reached yet
	Exclude []string // functions that no target may have as its entry
}

// Harness is generated source.
type Harness struct {
	Source   string
	Language build.Language
	Flags    []string
	Layout   layout.Layout
}

// Targets returns the harnesses worth writing, best first.
func Targets(model *contract.Model, focus Focus) []Target { return nil }

// Generate writes the harness for a target.
func Generate(model *contract.Model, target Target, previous layout.Layout) (Harness, error) {
	return Harness{}, errors.New("generation is not written yet")
}

// Blame returns corrections that drop the functions behind a failed compile or link.
func Blame(model *contract.Model, harness Harness, lines []int, undefined []string) []contract.Correction {
	return nil
}

// Seeds returns candidate inputs for a target's harness.
func Seeds(model *contract.Model, target Target, l layout.Layout, samples [][]byte) [][]byte {
	return nil
}
