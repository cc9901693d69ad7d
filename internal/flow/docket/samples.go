package docket

import (
	"context"
	"slices"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/triage"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
)

// Try runs other people's inputs through a revision under all checks, and triages those that fail,
// though it may have seen them before. It returns the finding of each, or 0 for one that passes.
func (d Docket) Try(ctx context.Context, revision harness.Revision, inputs [][]byte) ([]finding.ID, error) {
	library, err := d.ws.Library(ctx)
	if err != nil {
		return nil, err
	}
	suspects := make([]int, len(inputs))
	for _, hasty := range []bool{false, true} {
		stops, err := replay.Stoppers(ctx, harness.Rig{Library: library, Revision: revision, Hasty: hasty}, inputs)
		if err != nil {
			return nil, err
		}
		for i, input := range inputs {
			if !stops[i] {
				continue
			}
			if suspects[i], err = d.ws.Store.ReviveSuspect(ctx, revision.ID, corpus.Name(input), append([]byte{}, input...)); err != nil {
				return nil, err
			}
		}
	}
	variants := map[int]int{}
	if err := d.triage(ctx, 0, func(step triage.Step) { variants[step.Settled] = step.Hit }); err != nil {
		return nil, err
	}
	hits := make([]int, len(inputs))
	for i, suspect := range suspects {
		hits[i] = variants[suspect]
	}
	if err := d.tryOracles(ctx, revision, inputs, hits); err != nil {
		return nil, err
	}
	findings, err := d.ws.Store.Findings(ctx)
	ids := make([]finding.ID, len(inputs))
	for i, hit := range hits {
		for _, f := range findings {
			if slices.ContainsFunc(f.Variants, func(v finding.Variant) bool { return v.ID == hit }) {
				ids[i] = f.ID
			}
		}
	}
	return ids, err
}
