package judge

import (
	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
)

// Request asks why a finding happens and whose fault it is.
type Request struct {
	Key      string     `json:"key"` // changes when there is something new to judge
	Finding  finding.ID `json:"finding"`
	Variants []Variant  `json:"variants"` // never empty
	// Prior is what was last concluded without a model. It stands for the variants that have no facts.
	Prior finding.Analysis `json:"-"`
}

// Variant is one way to a finding's fault: a harness, a minimized input and what it does.
type Variant struct {
	ID      int             `json:"id"`
	Harness string          `json:"harness"`
	Source  string          `json:"-"` // the harness's, for checking what a model cites; no verdict reads it
	Adopted bool            `json:"adopted,omitempty"`
	Crash   sanitizer.Crash `json:"crash"`
	Trials  finding.Trials  `json:"trials"`
	Facts   *Facts          `json:"facts,omitempty"` // nil until the input has been examined
}
