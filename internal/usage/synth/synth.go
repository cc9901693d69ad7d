// Package synth turns a library's contract into harnesses, which are grammars of Programs, and
// their first inputs.
//
// A harness is built around one object, its root. It goes through stages (make the root, give
// it its input, drive it), in each of which the input picks one of the functions that can do
// the job. Before and after the input is read, it makes the calls that the input lists.
package synth

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"harrow/internal/library/build"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/csource"
	"harrow/internal/usage/layout"
)

// Target is one harness worth writing.
type Target struct {
	Name   string   `json:"name"`
	Entry  []string `json:"entry"` // the functions that take the payload
	Why    string   `json:"why"`
	Weight int      `json:"weight"` // its suggested share of the fuzzing time, relative to the others

	Program string   `json:"program,omitempty"` // the file with the main that it runs, in place of calls of its own
	Minimal bool     `json:"minimal,omitempty"` // it calls its one entry, and nothing else
	Extra   []string `json:"extra,omitempty"`   // objects to exercise though unrelated; "" is the functions of none
	Aim     []string `json:"aim,omitempty"`     // calls that its seeds favour
	Only    []string `json:"only,omitempty"`    // its share of more calls than one harness holds
}

// IsPart reports whether the target only continues another, which has no room for all its functions.
func (t Target) IsPart() bool { return len(t.Only) > 0 }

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

// ErrUncallable means that the contract leaves no way to call a target.
var ErrUncallable = errors.New("no harness can be written")

// Generate writes the harness for a target. Calls keep the numbers that they have in previous.
func Generate(model *contract.Model, target Target, previous layout.Layout) (Harness, error) {
	p, err := newPlan(model, target)
	if err != nil {
		return Harness{}, err
	}
	var l layout.Layout
	if target.Minimal && p.isMinimal() {
		l = newGenerator(p, l).minimal()
	} else {
		l = newGenerator(p, p.layout(previous)).write()
	}
	source, err := csource.Harness(l)
	for i, origin := range source.Origins {
		if origin.Case == nil || origin.Definition != earlyCalls && origin.Definition != lateCalls {
			continue
		}
		call := &l.Calls[slices.IndexFunc(l.Calls, func(c layout.Call) bool { return c.Number == origin.Case.Number })]
		call.FirstLine = cmp.Or(call.FirstLine, i+1)
	}
	return Harness{Source: source.Text, Language: model.Language, Flags: model.Flags, Layout: l}, err
}

// Blame returns corrections that drop the functions behind a failed compile or link.
func Blame(model *contract.Model, harness Harness, lines []int, undefined []string) []contract.Correction {
	var corrections []contract.Correction
	drop := func(id, why string) {
		if f := model.Function(id); f != nil && f.Never == "" && !slices.ContainsFunc(corrections, func(c contract.Correction) bool { return c.Function == id }) {
			corrections = append(corrections, contract.Correction{Function: id, Never: why})
		}
	}
	for _, id := range culprits(harness, lines) {
		drop(id, "the call does not compile")
	}
	for _, symbol := range undefined {
		name, _, _ := strings.Cut(symbol, "(")
		for _, f := range model.Functions {
			if f.Symbol == symbol || f.Name == name {
				drop(f.ID, "it is declared, but not in the library")
			}
		}
	}
	return corrections
}

// culprits returns the functions that lines belong to: that of their production, or those that
// they call, or those that need the list or routine which they are a part of.
func culprits(harness Harness, lines []int) (ids []string) {
	if harness.Layout.Grammar == nil {
		return nil
	}
	source, err := csource.Harness(harness.Layout)
	if err != nil || source.Text != harness.Source { // it has been edited, so the lines say nothing
		return nil
	}
	for _, line := range lines {
		switch origin := source.At(line); {
		case origin.Case != nil:
			ids = append(ids, origin.Case.Function)
		case len(origin.Calls) > 0:
			ids = append(ids, origin.Calls...)
		default:
			for _, user := range origin.Users {
				ids = append(ids, user.Function)
			}
		}
	}
	return ids
}
