package finding

import (
	"slices"
	"strings"

	"harrow/internal/usage/contract"
)

// Verdict says whose fault a finding is.
type Verdict string

// The verdicts.
const (
	Vulnerability      Verdict = "vulnerability"       // outside bytes reach it through correct use of the public API
	LibraryHardening   Verdict = "library_hardening"   // the library's fault, through unusual but allowed use
	NeedsInvestigation Verdict = "needs_investigation" // the evidence points both ways
	HarnessBug         Verdict = "harness_bug"         // the harness broke a rule that the library states or plainly assumes
	NonReproducible    Verdict = "non_reproducible"
)

// Verdicts lists them by how much they ask of a maintainer, most first.
var Verdicts = []Verdict{Vulnerability, LibraryHardening, NeedsInvestigation, HarnessBug, NonReproducible}

// Rank is the verdict's place in Verdicts, or -1.
func (v Verdict) Rank() int { return slices.Index(Verdicts, v) }

// BlamesLibrary reports whether the library has something to mend.
func (v Verdict) BlamesLibrary() bool { return v == Vulnerability || v == LibraryHardening }

// ClearsLibrary reports whether a maintainer can leave the finding unread.
func (v Verdict) ClearsLibrary() bool { return v == HarnessBug || v == NonReproducible }

// Confidence is how sure a verdict is.
type Confidence string

// The degrees of confidence.
const (
	High   Confidence = "high"
	Medium Confidence = "medium"
	Low    Confidence = "low"
)

// Rank is 0 for High, 2 for Low and -1 for anything that is no confidence.
func (c Confidence) Rank() int { return slices.Index([]Confidence{High, Medium, Low}, c) }

// Analysis explains a finding. Its texts are plain, except that `code` may stand in backticks.
type Analysis struct {
	Author     string     `json:"author,omitempty"` // the model that wrote it; empty for the built-in rules
	Variant    int        `json:"variant"`          // the one that shows the verdict best
	Verdict    Verdict    `json:"verdict"`
	Confidence Confidence `json:"confidence"`
	Rule       string     `json:"rule,omitempty"` // the built-in rule that decided
	Evidence   []string   `json:"evidence"`

	RootCause      string     `json:"root_cause"`
	Reachability   string     `json:"reachability"`
	Exploitability string     `json:"exploitability"`
	Citations      []Citation `json:"citations,omitempty"` // each must exist

	Misuses        []Misuse `json:"misuses,omitempty"`
	Patch          string   `json:"patch,omitempty"`           // a unified diff against the project's root
	RegressionTest string   `json:"regression_test,omitempty"` // a program that fails while the bug is there
}

// Citation is a line of the project that an analysis rests on.
type Citation struct {
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function,omitempty"` // the one that holds the line
	Note     string `json:"note,omitempty"`
}

// Misuse is a call that a generated harness should stop making as it does.
type Misuse struct {
	Harness  string `json:"harness"`
	Variant  int    `json:"variant,omitempty"` // the one that shows it
	Function string `json:"function"`
	// Param names the number that the harness must stop choosing. Without one it must stop calling.
	Param string `json:"param,omitempty"`
	Why   string `json:"why"`
	// Correction, if an experiment has found one, says exactly what to change.
	Correction *contract.Correction `json:"correction,omitempty"`
}

// Refusal is an analysis or a test that does not hold up. Its text is meant for whoever wrote it.
type Refusal struct{ Problems []string }

func (r *Refusal) Error() string { return strings.Join(r.Problems, "\n") }
