// Package harness says what a harness is, and does what needs only its code and a build: link
// it, examine a draft, keep its corpus small, and measure it. It stores nothing but inputs.
package harness

import (
	"fmt"
	"regexp"
	"time"

	"harrow/internal/base/hint"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/dict"
	"harrow/internal/fuzz/mutator"
	"harrow/internal/library/build"
	"harrow/internal/usage/layout"
	"harrow/internal/usage/synth"
)

// Origin says who a harness comes from.
type Origin string

// The origins of a harness.
const (
	Generated Origin = "generated" // by a planner
	Adopted   Origin = "adopted"   // the project's own
)

// State says whether a harness is fuzzed.
type State string

// The states of a harness.
const (
	Chosen   State = "candidate" // but not tried yet; users never see one
	Admitted State = "admitted"
	Rejected State = "rejected"
	Retired  State = "retired" // admitted once, and of no use now
)

// Harness is a way into the library that lasts through revisions of its code.
type Harness struct {
	ID         int
	Name       string
	Origin     Origin
	State      State
	Reason     string // why it is rejected or retired
	Lapsed     bool   // it is rejected, though the user has reason to count on it
	Removed    bool   // it is retired by the user, and no new build brings it back
	Target     synth.Target
	RevisionID int    // the one in use; 0 for none
	BuildKey   string // of the library that it was last checked against
	Format     mutator.Format
	CorpusSize int
	Coverage   cover.Totals
}

// WidestFirst orders harnesses by the branches that they reach.
func WidestFirst(a, b Harness) int { return b.Coverage.Branches - a.Coverage.Branches }

var validName = regexp.MustCompile(`^\w[\w.-]{0,99}$`)

// CheckName fails for a name that no harness may have.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return hint.Wrap(fmt.Errorf("%q cannot name a harness", name), "use up to 100 letters, digits, _, . and -")
	}
	return nil
}

// Code is a harness's source, with all that it takes to build and run it.
type Code struct {
	Author   string
	Source   string
	Language build.Language
	Flags    []string
	Layout   layout.Layout
	File     string // where an adopted harness lies in the project
	Terms    Terms
}

// fingerprint is equal for code that builds the same.
func (c Code) fingerprint() string {
	return corpus.Name(fmt.Appendf(nil, "%q %q %q %q %q", c.Source, c.Language, c.Flags, c.File+c.Terms.Program, c.Terms.Helpers))
}

// Same reports whether two pieces of code build the same, and read their inputs alike.
func (c Code) Same(other Code) bool {
	return c.fingerprint() == other.fingerprint() && c.Layout.SameShape(other.Layout) && c.Terms.Terms == other.Terms.Terms
}

// Revision is a harness's code at one time. One that is not stored has no ID.
type Revision struct {
	Code
	ID        int
	Number    int // among its harness's
	HarnessID int
	Harness   string // its name
	Rejection string // why it was not put to use
	CreatedAt time.Time
}

// Revise returns the code as a revision of the harness, not yet stored.
func (h Harness) Revise(code Code) Revision {
	return Revision{Code: code, HarnessID: h.ID, Harness: h.Name}
}

// Draft is code that has not been run yet.
type Draft struct {
	Code
	Seeds  [][]byte     // candidates, of which those that add coverage are kept
	Tokens []dict.Token // its own dictionary
}

// Rejection is why a draft was not admitted.
type Rejection struct {
	Draft   Draft
	Reason  string
	Compile *build.CompileError // if it did not compile or link
	Crash   string              // the sanitizer's log, if every input failed
	Shallow bool                // no input got far, though others might
}
