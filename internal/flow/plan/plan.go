// Package plan is the seam between deciding and doing. A step is a typed request that a
// Planner answers with a typed proposal. Planners change nothing that is stored: the campaign
// hands each proposal to the one operation that checks it by running it.
package plan

import (
	"context"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/dict"
	"harrow/internal/fuzz/gap"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
	"harrow/internal/usage/synth"
)

// Planner makes a campaign's decisions. Its methods may be called concurrently.
type Planner interface {
	// Name is "builtin" or "agent".
	Name() string
	// Build says how to build the project next. Proposing no recipe gives up.
	Build(context.Context, BuildRequest) (BuildProposal, error)
	// Targets chooses what to write harnesses for.
	Targets(context.Context, TargetsRequest) (TargetsProposal, error)
	// Harness writes a harness, or repairs a rejected one. Proposing no draft gives up.
	Harness(context.Context, HarnessRequest) (HarnessProposal, error)
	// Improve chooses what to do about a harness after a round.
	Improve(context.Context, ImproveRequest) (ImproveProposal, error)
	// Analyse explains and judges a finding.
	Analyse(context.Context, judge.Request) (finding.Analysis, error)
	// Summarize writes the opening of the campaign's report.
	Summarize(context.Context, SummaryRequest) (Summary, error)
}

// Authors that are not a model. A model goes by its ID.
const (
	Builtin = "builtin"
	Project = "project" // the project's maintainers
)

// BuildRequest holds the attempts so far.
type BuildRequest struct {
	Failures []BuildFailure
}

// BuildFailure is a recipe that gave no library.
type BuildFailure struct {
	Recipe build.Recipe
	Err    error
}

// BuildProposal is the recipe to try next, or nil.
type BuildProposal struct {
	Recipe *build.Recipe
}

// TargetsRequest says what is being fuzzed already.
type TargetsRequest struct {
	Existing  []harness.Harness
	Untouched []string // public functions that nothing reaches; empty while nothing is measured
	Waiting   bool     // fuzzing waits for the answer
}

// TargetsProposal lists new targets, best first.
type TargetsProposal struct {
	Targets []synth.Target
	More    bool // ask again once nothing is waiting
}

// HarnessRequest asks for the source of one harness.
type HarnessRequest struct {
	Target    synth.Target
	Previous  layout.Layout         // of the revision in use, whose corpus should keep its meaning
	Rejection *harness.Rejection    // of the last proposal, if this is a repair
	Misuses   []contract.Correction // what triage learned from the rejected draft's crashes
	ByModel   bool                  // the misuses are a model's word instead
	Waiting   bool                  // fuzzing waits for the answer
}

// HarnessProposal holds rival drafts. The first that is admitted is used, unless a later one
// measures better.
type HarnessProposal struct {
	Corrections []contract.Correction // that the drafts rest on
	Basis       contract.Basis        // where those come from; if empty, from a model
	Drafts      []harness.Draft
}

// ImproveRequest describes a harness after a round.
type ImproveRequest struct {
	Harness   harness.Harness
	Round     round.Round
	Gaps      []Gap // the project's, best first, without those given up
	Untouched []string
	Misuses   []contract.Correction // what triage learned about calls that must change
	History   []store.Action
}

// Gap is a branch never taken, in code that runs.
type Gap = gap.Gap

// ImproveProposal lists actions, which are carried out in order.
type ImproveProposal struct {
	Actions []Action
}

// Action is one attempt at more coverage. Kind says which of the last fields it uses.
type Action struct {
	Kind   store.ActionKind
	Author string
	Reason string
	Gaps   []cover.Place // what it aims at, or gives up

	Seeds    [][]byte        // store.AddSeeds: whole inputs
	Tokens   []dict.Token    // store.AddTokens
	Revision HarnessProposal // store.ReviseHarness; with corrections it is a repair, and need not measure better
	Target   synth.Target    // store.AddHarness
}

// SummaryRequest names the campaign that is ending.
type SummaryRequest struct {
	Campaign store.Campaign
}

// Summary is a few sentences of plain text.
type Summary struct {
	Author string
	Text   string
}

// Signed returns the text, marked as a model's if it is one's.
func (s Summary) Signed() string {
	if s.Author == Builtin {
		return s.Text
	}
	return s.Text + " (Written by " + s.Author + ".)"
}
