package judge

import (
	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
)

// Request asks why a finding happens and whose fault it is.
type Request struct {
	Key      string     `json:"key"` // changes when there is something new to judge
	Finding  finding.ID `json:"finding"`
	Variants []Variant  `json:"variants"`          // never empty
	Program  bool       `json:"program,omitempty"` // the project builds no library, so nothing in it is public API
	// Prior is what was last concluded without a model. It stands for the variants that have no facts.
	Prior finding.Analysis `json:"-"`
	// API describes the public functions, under the names that stacks give them.
	API map[string]Function `json:"-"`
	// Sources holds the text of the project's files that the stacks name.
	Sources map[string]string `json:"-"`
}

// Function is what a verdict needs to know about a public function.
type Function struct {
	Doc      string
	Creates  bool // it makes or initializes an object
	Releases bool // it ends the life of an argument
	Hands    bool // it returns a pointer
	Mutable  bool // which is not const
	Owned    bool // the contract has the caller release that
	Lines    int  // of all the code that it can reach
	Changes  bool // it modifies an object, and is no mere option
	Advances bool // it moves a reader or a writer on, in an order that the contract does not know
	Params   []contract.Param
	Checks   []string // the parameters that it compares with something
	Blanks   []string // objects after its first that it only reads, of a type that nothing makes from input
}

// Variant is one way to a finding's fault: a harness, a minimized input and what it does.
type Variant struct {
	ID      int             `json:"id"`
	Harness string          `json:"harness"`
	Source  string          `json:"-"` // the harness's, in the revision that crashed
	Adopted bool            `json:"adopted,omitempty"`
	Layout  layout.Layout   `json:"-"`
	Input   []byte          `json:"-"`
	Crash   sanitizer.Crash `json:"crash"`
	Trials  finding.Trials  `json:"trials"`
	Facts   *Facts          `json:"facts,omitempty"` // nil until the input has been examined
}
