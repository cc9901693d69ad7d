package rules

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/base/sandbox"
	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/store"
)

const (
	// These bound the inputs taken over from one related harness, which are held in memory.
	maxBorrowed, maxBorrowedSize = 1000, 16 << 10
	// stalled is the gain in branches below which a round has stopped paying.
	stalled = 5
	// Longer sequences are worth a trial where there are manyCalls to choose from. Past maxSlots they only slow every input.
	manyCalls, maxSlots = 12, 64
	lengthening         = "it has stalled, and longer sequences of calls may get further"
)

// Improve applies each rule of improvement to a harness that has just had a round.
func (r *Planner) Improve(ctx context.Context, request plan.ImproveRequest) (proposal plan.ImproveProposal, err error) {
	current, err := r.ws.Store.Revision(ctx, request.Harness.RevisionID)
	if err != nil {
		return proposal, err
	}
	s := situation{r, request, current}
	for _, rule := range []func(context.Context) ([]plan.Action, error){s.mendMisuse, s.borrowSeeds, s.aimAtGaps, s.lengthen, s.widen} {
		actions, err := rule(ctx)
		if err != nil {
			return proposal, err
		}
		for _, action := range actions {
			action.Author = plan.Builtin
			proposal.Actions = append(proposal.Actions, action)
		}
	}
	return proposal, nil
}

type situation struct {
	*Planner
	request plan.ImproveRequest
	current harness.Revision
}

// mendMisuse writes the harness again under the corrections that triage drew from its crashes.
func (s situation) mendMisuse(ctx context.Context) ([]plan.Action, error) {
	if len(s.request.Misuses) == 0 || s.current.Author != plan.Builtin {
		return nil, nil
	}
	revision, err := s.Harness(ctx, plan.HarnessRequest{Target: s.request.Harness.Target, Previous: s.current.Layout, Misuses: s.request.Misuses})
	if err != nil || len(revision.Drafts) == 0 || s.current.Same(revision.Drafts[0].Code) {
		return nil, err
	}
	var functions []string
	for _, misuse := range s.request.Misuses {
		functions = append(functions, misuse.Function)
	}
	// The corpus has what the seeds gave, unless they failed on their way in.
	if !slices.ContainsFunc(functions, func(f string) bool { return slices.Contains(s.request.Harness.Target.Entry, f) }) {
		revision.Drafts[0].Seeds = nil
	}
	slices.Sort(functions)
	return []plan.Action{{Kind: store.ReviseHarness, Reason: "it misused " + strings.Join(slices.Compact(functions), ", "), Revision: revision}}, nil
}

// lengthen proposes a rival that makes twice as many calls, once a round has gained nothing. It
// must win a trial, which it gets once a campaign.
func (s situation) lengthen(ctx context.Context) ([]plan.Action, error) {
	longer := s.current.Layout
	longer.Slots *= 2
	tried := slices.ContainsFunc(s.request.History, func(a store.Action) bool { return a.Reason == lengthening })
	if tried || s.request.Round.ProjectGain > 0 || len(s.request.Misuses) > 0 || s.current.Author != plan.Builtin || len(longer.Calls) < manyCalls || longer.Slots > maxSlots {
		return nil, nil
	}
	rival, err := s.Harness(ctx, plan.HarnessRequest{Target: s.request.Harness.Target, Previous: longer})
	if err != nil || len(rival.Drafts) == 0 {
		return nil, err
	}
	return []plan.Action{{Kind: store.ReviseHarness, Reason: lengthening, Revision: rival}}, nil
}

// borrowSeeds offers the payloads of harnesses that feed the same functions, if they have found any since.
func (s situation) borrowSeeds(ctx context.Context) ([]plan.Action, error) {
	h := s.request.Harness
	others, err := s.ws.Store.AdmittedHarnesses(ctx)
	if err != nil {
		return nil, err
	}
	rounds, err := s.ws.Store.CampaignRounds(ctx, s.request.Round.CampaignID)
	if err != nil {
		return nil, err
	}
	for _, action := range s.request.History {
		if action.Kind == store.AddSeeds {
			rounds = slices.DeleteFunc(rounds, func(r round.Round) bool { return r.StartedAt.Before(action.CreatedAt) })
		}
	}
	var lenders []string
	var seeds [][]byte
	for _, other := range others {
		gained := slices.ContainsFunc(rounds, func(r round.Round) bool { return r.HarnessID == other.ID && r.ProjectGain >= stalled })
		if other.ID == h.ID || !gained || !related(h, other) {
			continue
		}
		borrowed, err := s.payloadsOf(ctx, other)
		if err != nil {
			return nil, err
		}
		lenders, seeds = append(lenders, other.Name), append(seeds, borrowed...)
	}
	if len(seeds) == 0 {
		return nil, nil
	}
	return []plan.Action{{Kind: store.AddSeeds, Reason: "the same kind of input has paid in " + strings.Join(lenders, ", "), Seeds: seeds}}, nil
}

func related(a, b harness.Harness) bool {
	shared := slices.ContainsFunc(a.Target.Entry, func(function string) bool { return slices.Contains(b.Target.Entry, function) })
	return shared || a.Format != "" && a.Format == b.Format
}

func (s situation) payloadsOf(ctx context.Context, other harness.Harness) ([][]byte, error) {
	revision, err := s.ws.Store.Revision(ctx, other.RevisionID)
	if err != nil {
		return nil, err
	}
	entries, err := s.ws.Box.Files(harness.Corpus(s.ws.Box, other.Name).Dir, ".")
	if err != nil {
		return nil, err
	}
	files := sandbox.FilesOf(slices.DeleteFunc(entries, func(e sandbox.Entry) bool { return e.Size > maxBorrowedSize }))
	inputs, err := corpus.Load(s.ws.Box, files[:min(maxBorrowed, len(files))])
	for i, input := range inputs {
		payload, _ := revision.Layout.Split(input)
		inputs[i] = s.current.Layout.Seed(payload)
	}
	return inputs, err
}

// widen adds a harness for an untouched entry point, once this one has stalled.
func (s situation) widen(ctx context.Context) ([]plan.Action, error) {
	if s.request.Round.ProjectGain >= stalled || len(s.request.Untouched) == 0 {
		return nil, nil
	}
	existing, err := s.ws.Store.Harnesses(ctx)
	if err != nil {
		return nil, err
	}
	proposal, err := s.Targets(ctx, plan.TargetsRequest{Existing: existing, Untouched: s.request.Untouched})
	if len(proposal.Targets) == 0 || err != nil {
		return nil, err
	}
	reason := fmt.Sprintf("%s has stalled, and part of the API is untouched", s.request.Harness.Name)
	return []plan.Action{{Kind: store.AddHarness, Reason: reason, Target: proposal.Targets[0]}}, nil
}
