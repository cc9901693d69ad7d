package docket

import (
	"context"
	"errors"

	"harrow/internal/base/hint"
	"harrow/internal/base/progress"
	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/past"
	"harrow/internal/crash/triage"
	"harrow/internal/library/build"
)

// witness readies a finding for other builds, for which it needs its regression test.
func (d Docket) witness(ctx context.Context, id finding.ID) (*past.Witness, error) {
	if err := d.WriteTests(ctx, 0, id); err != nil {
		return nil, err
	}
	f, bench, err := d.onBench(ctx, id)
	if err != nil {
		return nil, err
	}
	return past.NewWitness(ctx, bench, f)
}

// Bisect finds and stores the commit that brought a finding. good is a ref without it, or "".
func (d Docket) Bisect(ctx context.Context, id finding.ID, good string) (answer finding.Past, err error) {
	history, err := d.ws.History(ctx)
	if err != nil {
		return answer, err
	}
	if err := d.Recheck(ctx); err != nil { // in case a run was cut off after its fetch
		return answer, err
	}
	witness, err := d.witness(ctx, id)
	if errors.Is(err, past.ErrNotFailing) {
		err = hint.Wrap(err, "bisecting starts from a commit that has the bug: check one out, and run `harrow recheck`")
	}
	if err != nil {
		return answer, err
	}
	if answer, err = witness.Bisect(ctx, history, good); err != nil {
		return answer, err
	}
	return answer, d.change(ctx, id, func(_ *triage.Ledger, f finding.Finding) finding.Finding { f.Past = answer; return f })
}

// LookIn asks other source whether it has the findings. If that gives no library, the error is a *build.Error.
func (d Docket) LookIn(ctx context.Context, source sandbox.Dir, ids []finding.ID) (results []past.Result, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	task := progress.Begin(ctx, "looking for the findings in the earlier source", len(ids))
	defer task.End()
	today, err := d.ws.Library(ctx)
	if err != nil {
		return nil, err
	}
	dir, err := d.ws.Box.Scratch("past")
	if err != nil {
		return nil, err
	}
	defer d.ws.Box.Discard(dir, &err)
	then, err := past.Build(ctx, today, build.Tree{Source: source, Work: dir})
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		done := task.Part(id.String())
		witness, err := d.witness(ctx, id)
		result := past.Result{Outcome: past.Unknown, Why: "its input does not fail today"}
		if err == nil {
			result, err = witness.Ask(ctx, then)
		}
		if err != nil && !errors.Is(err, past.ErrNotFailing) {
			return nil, err
		}
		results = append(results, result)
		done()
	}
	return results, nil
}
