package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"harrow/internal/flow/agent"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
)

// rivalInput is another candidate for the harness that is handed in.
type rivalInput struct {
	Source  string  `json:"source,omitempty" jsonschema:"its whole file"`
	Edits   []edit  `json:"edits,omitempty" jsonschema:"or changes to the first candidate"`
	Example string  `json:"example,omitempty" jsonschema:"or an example of use"`
	Seeds   []input `json:"seeds,omitempty" jsonschema:"added to the first candidate's"`
}

func (d *desk) rivalsOf(ctx context.Context, first work, rivals []rivalInput) ([]harness.Draft, error) {
	if len(rivals) >= agent.MaxCandidates {
		return nil, fmt.Errorf("give at most %d rivals", agent.MaxCandidates-1)
	}
	drafts := []harness.Draft{first.draft}
	for i, in := range rivals {
		draft, err := d.rewrite(ctx, first, in)
		if err == nil && slices.ContainsFunc(drafts, func(other harness.Draft) bool { return other.Same(draft.Code) }) {
			err = errors.New("it needs a source, edits or an example that make it differ from the others")
		}
		if err != nil {
			return nil, fmt.Errorf("candidate %d: %w", i+2, err)
		}
		drafts = append(drafts, draft)
	}
	return drafts, nil
}

// entrant is a draft that has passed admission.
type entrant struct {
	harness.Draft
	news, reached int // lines that the project lacks; lines and branches in all
}

// qualify returns the drafts that pass admission, the weakest first: in the campaign each then has
// to beat the one before, and inherits what that one found.
func (d *desk) qualify(ctx context.Context, w work, drafts []harness.Draft) (qualified []harness.Draft, err error) {
	var entrants []entrant
	for i, draft := range drafts {
		if w.draft = draft; len(drafts) > 1 {
			d.say("\nCandidate %d:", i+1)
		}
		e, err := d.enter(ctx, w)
		if errors.Is(err, errNotAdmitted) && len(drafts) > 1 {
			d.say("%s", err)
			continue
		}
		if err != nil {
			return nil, err
		}
		entrants = append(entrants, e)
	}
	if len(entrants) == 0 {
		return nil, errors.New("no candidate is admitted")
	}
	slices.SortStableFunc(entrants, func(a, b entrant) int { return cmp.Or(a.news-b.news, a.reached-b.reached) })
	for _, e := range entrants {
		qualified = append(qualified, e.Draft)
	}
	return qualified, nil
}

// enter examines a draft. Its seeds gain the project's samples that proved useful, and all that failed, for triage.
func (d *desk) enter(ctx context.Context, w work) (e entrant, err error) {
	candidate, err := d.examine(ctx, w)
	if err != nil {
		return e, err
	}
	defer func() { err = errors.Join(err, candidate.Close()) }()
	files := candidate.Suspects
	if w.RevisionID == 0 {
		useful, err := candidate.Inputs.Files()
		if err != nil {
			return e, err
		}
		files = slices.Concat(files, useful)
	}
	more, err := corpus.Load(d.ws.Box, files)
	if err != nil {
		return e, err
	}
	known, err := d.ws.Coverage(ctx)
	e = entrant{w.draft, len(newLines(known, candidate.Coverage)), candidate.Coverage.Totals().Reached()}
	e.Seeds = slices.Concat(e.Seeds, more)
	return e, err
}
