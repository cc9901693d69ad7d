package judge

import (
	"slices"

	"harrow/internal/usage/contract"
)

// Facts is what tracing a failing input, and experiments on it, have shown.
type Facts struct {
	Facts   []Fact  `json:"facts"`
	Samples Samples `json:"samples"`

	Payload int      `json:"payload"`         // its size
	Inlet   *Inlet   `json:"inlet,omitempty"` // where it was seen to go in
	Calls   []string `json:"calls,omitempty"` // that lead to the fault, each run of one function as one
	// InputBlock says that the faulted block is the caller's, and holds bytes of the input.
	InputBlock bool `json:"input_block,omitempty"`
	Runs       int  `json:"runs"` // of the traced harness

	// Lesson would keep a generated harness from the fault. It clears nobody.
	Lesson *contract.Correction `json:"lesson,omitempty"`
}

// Has reports whether one of the facts is of a story. There may be no facts.
func (f *Facts) Has(story Story) bool {
	return f != nil && slices.ContainsFunc(f.Facts, func(fact Fact) bool { return fact.Story == story })
}

// Rename gives a function the name that it has in the source.
func (f *Facts) Rename(linked, written string) {
	names := []*string{&f.Samples.Call}
	for i := range f.Facts {
		names = append(names, &f.Facts[i].Call, &f.Facts[i].Other)
	}
	for i := range f.Calls {
		names = append(names, &f.Calls[i])
	}
	for _, name := range names {
		if *name == linked {
			*name = written
		}
	}
}

// Inlet is a parameter through which the input reaches the library.
type Inlet struct {
	Call  string `json:"call"`
	Param string `json:"param"`
}

// Fact is one thing that was seen. Its story says what it means, and which details it has.
type Fact struct {
	Story Story  `json:"story"`
	Call  string `json:"call,omitempty"`
	Param string `json:"param,omitempty"`
	Field bool   `json:"field,omitempty"` // it is about a pointer in what Param points to
	Other string `json:"other,omitempty"` // a second function, a type or a condition
	Have  int64  `json:"have,omitempty"`  // a true size, or a value that passes
	Told  int64  `json:"told,omitempty"`  // a stated size, or the value that fails
}

// State is what a fact says of one side's conduct.
type State int

// The states, from the one that weighs least.
const (
	Sound   State = iota
	Unusual       // allowed, but no part of plain use
	Unknown
	Unsound
)

// State returns what the fact says of the side that it is about.
func (f Fact) State() State { return meaningOf(f.Story).state }

// BlamesHarness reports whether the fact shows that the harness broke the contract.
func (f Fact) BlamesHarness() bool { return f.State() == Unsound && meaningOf(f.Story).direction == in }

// BlamesLibrary reports whether the fact shows that the library did.
func (f Fact) BlamesLibrary() bool {
	return f.State() == Unsound && meaningOf(f.Story).direction == out
}

// Samples is how the same calls did on other payloads. Only those count that got as far as Call.
type Samples struct {
	Call   string `json:"call,omitempty"`
	Tried  int    `json:"tried"`
	Passed int    `json:"passed"`
	Failed int    `json:"failed"` // with the same fault
}

// Dependence is how far a fault depends on the payload.
type Dependence int

// The degrees.
const (
	Untested   Dependence = iota // no other payload got as far
	Particular                   // most pass
	Common                       // a quarter or more fail alike
	Always
)

// Dependence sums the samples up.
func (s Samples) Dependence() Dependence {
	switch {
	case s.Passed+s.Failed == 0:
		return Untested
	case s.Passed == 0:
		return Always
	case 3*s.Failed >= s.Passed:
		return Common
	}
	return Particular
}
