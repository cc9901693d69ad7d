package docket

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"harrow/internal/base/hint"
	"harrow/internal/base/progress"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/crash/regression"
	"harrow/internal/crash/triage"
	"harrow/internal/flow/plan"
	"harrow/internal/usage/contract"
)

// Unanalysed lists the open findings that the named planner has something to add to, gravest first.
func (d Docket) Unanalysed(ctx context.Context, planner string) ([]judge.Request, error) {
	ledger, err := d.ledger(ctx)
	if err != nil {
		return nil, err
	}
	return ledger.Unanalysed(planner == plan.Builtin), nil
}

// Request returns the request for one finding, analysed or not.
func (d Docket) Request(ctx context.Context, id finding.ID) (judge.Request, error) {
	f, err := d.ws.Store.Finding(ctx, id)
	if err != nil {
		return judge.Request{}, err
	}
	ledger, err := d.ledger(ctx)
	if err != nil {
		return judge.Request{}, err
	}
	return ledger.Request(f), nil
}

// Vet checks a model's analysis, and tries its regression test if it has one, which it then
// returns. It stores nothing. What does not hold up is a *finding.Refusal.
func (d Docket) Vet(ctx context.Context, request judge.Request, analysis finding.Analysis) (test finding.Regression, err error) {
	if analysis.Author == "" {
		return test, nil
	}
	f, bench, err := d.onBench(ctx, request.Finding)
	if err != nil {
		return test, err
	}
	index, err := d.ws.Index(ctx)
	if err != nil {
		return test, err
	}
	if err := triage.Vet(bench.Library, index, request, analysis); err != nil || analysis.RegressionTest == "" || !regression.TakesAnyProgram(f) {
		return test, err
	}
	defer d.ws.Turn("regression")()
	return regression.Try(ctx, bench, f, finding.Regression{Author: analysis.Author, Source: analysis.RegressionTest})
}

// Accept stores an analysis that Vet has nothing against. Its patch is stored with the checks'
// result, whatever that is.
func (d Docket) Accept(ctx context.Context, request judge.Request, analysis finding.Analysis) error {
	test, err := d.Vet(ctx, request, analysis)
	if err != nil {
		return err
	}
	if analysis.Patch != "" {
		if _, err := d.VerifyPatch(ctx, request.Finding, cmp.Or(analysis.Author, plan.Builtin), analysis.Patch); err != nil {
			return err
		}
	}
	return d.change(ctx, request.Finding, func(ledger *triage.Ledger, f finding.Finding) finding.Finding {
		if analysis.Author == "" && f.Judgement.Author != "" { // the rules' word is stored beside a model's already
			return f
		}
		if f.JudgedKey = request.Key; test.Source != "" {
			f.Regression = test
		}
		return ledger.Concluded(f, analysis)
	})
}

func (d Docket) change(ctx context.Context, id finding.ID, to func(*triage.Ledger, finding.Finding) finding.Finding) error {
	defer d.turn()()
	ledger, err := d.ledger(ctx)
	if err != nil {
		return err
	}
	f := to(ledger, ledger.Findings[slices.IndexFunc(ledger.Findings, func(f finding.Finding) bool { return f.ID == id })])
	return d.record(ctx, triage.Step{Findings: ledger.Changed(f), Facts: ledger.Facts})
}

// WriteTests gives each finding that fails today a regression test that has been seen to fail on
// today's source. A harness's own bug comes last, and gets one only if it can be cut to its calls.
// Once the budget is spent it leaves the rest. A budget of 0 means all, and so do no IDs.
func (d Docket) WriteTests(ctx context.Context, budget time.Duration, only ...finding.ID) error {
	defer d.ws.Turn("regression")()
	all, err := d.ws.Store.Findings(ctx)
	if err != nil {
		return err
	}
	due := slices.DeleteFunc(slices.Clone(all), func(f finding.Finding) bool {
		key, test := d.ws.BuildKey(), f.Regression
		showsMisuse := f.Verdict == finding.HarnessBug && f.Lead().Revision.Layout.Grammar != nil
		unasked := len(only) > 0 && !slices.Contains(only, f.ID)
		return unasked || f.Verdict.ClearsLibrary() && !showsMisuse || f.Lead().BuildKey != key || test.BuildKey == key && test.Variant == f.LeadID
	})
	if len(due) == 0 {
		return nil
	}
	bench, err := d.bench(ctx, all)
	if err != nil {
		return err
	}
	task := progress.Begin(ctx, "writing regression tests", len(due))
	defer task.End()
	cleared := func(f finding.Finding) bool { return f.Verdict.ClearsLibrary() }
	due = append(slices.DeleteFunc(slices.Clone(due), cleared), slices.DeleteFunc(due, func(f finding.Finding) bool { return !cleared(f) })...)
	limited := ctx
	if budget > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, budget)
		defer cancel()
	}
	for i, f := range due {
		done := task.Part(f.ID.String())
		test, err := regression.Write(limited, bench, f)
		if limited.Err() != nil && ctx.Err() == nil {
			return d.ws.Note(ctx, "", fmt.Sprintf("there was no time for the regression tests of %d findings; `harrow recheck` writes them", len(due)-i))
		}
		if err != nil {
			return err
		}
		if err := d.change(ctx, f.ID, func(_ *triage.Ledger, f finding.Finding) finding.Finding { f.Regression = test; return f }); err != nil {
			return err
		}
		done()
	}
	return nil
}

// PortableTest sees that a finding has a regression test that fails today, and returns what regression.Portable does.
func (d Docket) PortableTest(ctx context.Context, id finding.ID) (map[string][]byte, error) {
	if err := errors.Join(d.Recheck(ctx), d.WriteTests(ctx, 0, id)); err != nil {
		return nil, err
	}
	defer d.ws.Turn("regression")()
	f, bench, err := d.onBench(ctx, id)
	if err != nil {
		return nil, err
	}
	if test := f.Regression; test.Script == "" || test.BuildKey != bench.Library.Key {
		return nil, hint.Wrap(fmt.Errorf("%s has no regression test that fails on the source as last fetched", id), "its report says why")
	}
	return regression.Portable(ctx, bench, f)
}

// Misuses returns the corrections that stop a harness from misusing the library, as far as its
// revision in use or its latest draft still does.
func (d Docket) Misuses(ctx context.Context, harness string) ([]contract.Correction, error) {
	ledger, err := d.ledger(ctx)
	if err != nil || len(ledger.Findings) == 0 {
		return nil, err
	}
	recent, err := d.ws.Store.RecentRevisionIDs(ctx, harness)
	if err != nil {
		return nil, err
	}
	index, err := d.ws.Index(ctx)
	if err != nil {
		return nil, err
	}
	return ledger.Lessons(index, harness, recent...), nil
}
