package agent

import (
	"cmp"
	"context"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"harrow/internal/crash/finding"
	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/build"
	"harrow/internal/usage/synth"
)

// Connector opens the MCP session of one step, whose tools store nothing.
type Connector func(context.Context, Assignment) (session *mcp.ClientSession, hangUp func() error, err error)

// Assignment is what a step's tools need to know about it.
type Assignment struct {
	Author  string
	Subject string         // the one harness or finding that results are taken for, if any
	Draft   *harness.Draft // what the harness starts from, if not its revision in use
	MayAdd  bool           // new harnesses are taken too
}

// Submission is what was handed in and passed its checks. A tool returns it as its structured
// content, which the model never sees.
type Submission struct {
	Recipe    *build.Recipe     `json:"recipe,omitempty"`
	Targets   []synth.Target    `json:"targets,omitempty"`
	Harnesses []Harness         `json:"harnesses,omitempty"`
	Actions   []plan.Action     `json:"actions,omitempty"` // on the step's harness
	Analysis  *finding.Analysis `json:"analysis,omitempty"`
	Patch     []byte            `json:"patch,omitempty"` // the analysis's; its context need not be UTF-8
	Summary   string            `json:"summary,omitempty"`
}

// Harness is a new harness, or a revision of the one that has the target's name.
type Harness struct {
	Target   synth.Target         `json:"target"`
	Proposal plan.HarnessProposal `json:"proposal"`
}

// MaxCandidates is how many drafts may compete for one harness. Each takes a trial's fuzzing time.
const MaxCandidates = 3

// add takes in a later submission. Of two answers to one question the later stands, but drafts of one harness compete.
func (s *Submission) add(later Submission) {
	s.Recipe, s.Summary = cmp.Or(later.Recipe, s.Recipe), cmp.Or(later.Summary, s.Summary)
	s.Targets, s.Actions = append(s.Targets, later.Targets...), append(s.Actions, later.Actions...)
	if later.Analysis != nil {
		s.Analysis, s.Patch = later.Analysis, later.Patch
	}
	for _, h := range later.Harnesses {
		if earlier, _ := s.harness(h.Target.Name); len(earlier.Corrections)+len(h.Proposal.Corrections) == 0 {
			drafts := slices.Concat(earlier.Drafts, h.Proposal.Drafts)
			h.Proposal.Drafts = drafts[max(0, len(drafts)-MaxCandidates):]
		}
		s.Harnesses = append(slices.DeleteFunc(s.Harnesses, func(earlier Harness) bool { return earlier.Target.Name == h.Target.Name }), h)
	}
}

func (s *Submission) harness(name string) (plan.HarnessProposal, bool) {
	for _, h := range s.Harnesses {
		if h.Target.Name == name {
			return h.Proposal, true
		}
	}
	return plan.HarnessProposal{}, false
}
