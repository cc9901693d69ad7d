package roster

import (
	"context"
	"slices"
	"time"

	"harrow/internal/base/progress"
	"harrow/internal/crash/experiment"
	"harrow/internal/crash/replay"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
)

// censusInputs is how much of one corpus is traced at the most.
const censusInputs = 2000

// Census traces the corpora for about that long, those that reach most first, and notes in the project's
// coverage which public functions were seen to succeed. The notes last until it is measured again.
func (r Roster) Census(ctx context.Context, budget time.Duration) error {
	defer progress.Begin(ctx, "tracing which calls succeed", 0).End()
	admitted, err := r.ws.Store.AdmittedHarnesses(ctx)
	if err != nil {
		return err
	}
	var c experiment.Case
	if c.Index, err = r.ws.Index(ctx); err != nil {
		return err
	}
	if c.Model, err = r.ws.Model(ctx); err != nil {
		return err
	}
	slices.SortStableFunc(admitted, harness.WidestFirst)
	succeeded, end := map[string]bool{}, time.Now().Add(budget)
	for i, h := range admitted {
		if time.Now().After(end) {
			break
		}
		seen, err := r.census(ctx, h, c, time.Now().Add(time.Until(end)/time.Duration(min(2, len(admitted)-i))))
		if err != nil && !replay.Unbuilt(err) { // a harness that the tracer cannot take shows nothing
			return err
		}
		for symbol, did := range seen {
			succeeded[symbol] = succeeded[symbol] || did
		}
	}
	defer r.ws.Turn("coverage")()
	report, err := r.ws.Coverage(ctx)
	if err != nil {
		return err
	}
	for symbol, did := range succeeded {
		if own := c.Index.Definitions.Reach(symbol); len(own) > 0 {
			report.NoteCalls(own[0].File, own[0].FirstLine, own[0].LastLine, did)
		}
	}
	return r.ws.SaveCoverage(ctx, report)
}

func (r Roster) census(ctx context.Context, h harness.Harness, c experiment.Case, deadline time.Time) (map[string]bool, error) {
	_, rig, err := r.inUse(ctx, h.ID)
	if err != nil {
		return nil, err
	}
	subject, err := replay.On(ctx, rig)
	if err != nil {
		return nil, err
	}
	core, err := rig.Core(ctx) // a call that succeeds takes edges of its own
	if err != nil {
		return nil, err
	}
	if c.Passing, err = corpus.Load(r.ws.Box, core[:min(len(core), censusInputs)]); err != nil {
		return nil, err
	}
	return experiment.Census(ctx, subject, c, deadline)
}
