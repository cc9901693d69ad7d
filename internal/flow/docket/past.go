package docket

import (
	"context"
	"errors"
	"slices"
	"sync"

	"harrow/internal/base/hint"
	"harrow/internal/base/progress"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/past"
	"harrow/internal/crash/triage"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
	"harrow/internal/library/source"
)

func (d Docket) witness(ctx context.Context, id finding.ID) (*past.Witness, error) {
	f, bench, err := d.onBench(ctx, id)
	if err != nil {
		return nil, err
	}
	return past.NewWitness(bench, f, func() (finding.Regression, error) {
		if err := d.WriteTests(ctx, 0, id); err != nil {
			return finding.Regression{}, err
		}
		tested, err := d.ws.Store.Finding(ctx, id)
		return tested.Regression, err
	})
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
	return answer, d.change(ctx, id, func(_ *triage.Ledger, f finding.Finding) finding.Finding {
		past := answer
		past.FailsAt = f.Past.FailsAt
		f.Past = past
		return f
	})
}

// LookBefore asks the source before a change whether it has the findings. That is built only for those
// which have not been seen to fail there. If it gives no library, the error is a *build.Error.
func (d Docket) LookBefore(ctx context.Context, change *source.Change, findings []finding.Finding) (results []past.Result, err error) {
	task := progress.Begin(ctx, "looking for the findings in the earlier source", len(findings))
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
	then := sync.OnceValues(func() (*built.Library, error) {
		return past.Build(ctx, today, build.Tree{Source: change.Tree, Work: dir})
	})
	for _, f := range findings {
		done, result := task.Part(f.ID.String()), past.Result{Outcome: past.Fails}
		if !slices.Contains(f.Past.FailsAt, change.Base) {
			if result, err = d.ask(ctx, f.ID, then); err != nil {
				return nil, err
			}
		}
		if results = append(results, result); result.Outcome == past.Fails {
			if err := d.change(ctx, f.ID, func(_ *triage.Ledger, f finding.Finding) finding.Finding { f.Past = f.Past.With(change.Base); return f }); err != nil {
				return nil, err
			}
		}
		done()
	}
	return results, nil
}

func (d Docket) ask(ctx context.Context, id finding.ID, then func() (*built.Library, error)) (past.Result, error) {
	witness, err := d.witness(ctx, id)
	if errors.Is(err, past.ErrNotFailing) {
		return past.Result{Outcome: past.Unknown, Why: "its input does not fail today"}, nil
	} else if err != nil {
		return past.Result{}, err
	}
	library, err := then()
	if err != nil {
		return past.Result{}, err
	}
	return witness.Ask(ctx, library)
}
