package triage

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/crash/patch"
	"harrow/internal/flow/plan"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
	"harrow/internal/usage/contract"
)

// Unanalysed lists the open findings that the named planner has something to add to, gravest
// first. A model is not asked about what the rules are sure is not the library's fault.
func Unanalysed(ctx context.Context, ws *workspace.Workspace, planner string) ([]judge.Request, error) {
	known, err := load(ctx, ws)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(known.findings, func(a, b store.Finding) int {
		return cmp.Or(a.Verdict.Rank()-b.Verdict.Rank(), b.Severity.Rank()-a.Severity.Rank())
	})
	var requests []judge.Request
	for _, f := range known.findings {
		rules := f.ByRules.V
		if f.Status != finding.Open || rules.Verdict.ClearsLibrary() && rules.Confidence == finding.High || len(known.live(known.all(f.ID))) == 0 {
			continue
		}
		d, err := newDossier(ctx, ws, f, known.telling(f.ID))
		if err != nil {
			return nil, err
		}
		stale, byModel := f.JudgedKey != d.Key, f.Judgement.V.Author != ""
		if planner == plan.Builtin && stale && !byModel || planner != plan.Builtin && (stale || !byModel) {
			requests = append(requests, d.Request)
		}
	}
	return requests, nil
}

// Request returns the request for one finding, analysed or not.
func Request(ctx context.Context, ws *workspace.Workspace, id finding.ID) (judge.Request, error) {
	d, err := dossierOf(ctx, ws, id)
	if err != nil {
		return judge.Request{}, err
	}
	return d.Request, nil
}

func dossierOf(ctx context.Context, ws *workspace.Workspace, id finding.ID) (*dossier, error) {
	f, err := ws.Store.Finding(ctx, id)
	if err != nil {
		return nil, err
	}
	known, err := load(ctx, ws)
	if err != nil {
		return nil, err
	}
	return newDossier(ctx, ws, f, known.telling(id))
}

// Accept stores an analysis, with a regression test that has been seen to fail. A model's is
// vetted first, and may be a *Refusal. Its patch is stored with the checks' result, whatever that is.
func Accept(ctx context.Context, ws *workspace.Workspace, request judge.Request, analysis finding.Analysis) error {
	f, err := ws.Store.Finding(ctx, request.Finding)
	if err != nil || analysis.Author == "" && f.Judgement.V.Author != "" { // the rules' word is stored beside a model's already
		return err
	}
	if err := Vet(ctx, ws, request, analysis); err != nil {
		return err
	}
	regression, err := regressionFor(ctx, ws, request.Finding, analysis)
	if err != nil {
		return err
	}
	if analysis.Patch != "" {
		if _, err := patch.Verify(ctx, ws, request.Finding, cmp.Or(analysis.Author, plan.Builtin), analysis.Patch); err != nil {
			return err
		}
	}
	defer ws.Turn("triage")()
	d, err := dossierOf(ctx, ws, request.Finding)
	if err != nil {
		return err
	}
	analysis.Variant, analysis.Patch, analysis.RegressionTest = cmp.Or(analysis.Variant, d.finding.VariantID), "", ""
	return ws.Store.Atomically(ctx, func(q *store.Queries) error {
		return errors.Join(d.conclude(ctx, q, analysis), q.SetAnalysed(ctx, request.Key, store.AsJSON(regression), request.Finding))
	})
}

// Misuses returns the corrections that stop a harness from misusing the library, as far as its
// revision in use or its latest draft still does.
func Misuses(ctx context.Context, ws *workspace.Workspace, harness string) ([]contract.Correction, error) {
	recent, err := ws.Store.RecentVariants(ctx, harness)
	if err != nil || len(recent) == 0 {
		return nil, err
	}
	index, err := ws.Index(ctx)
	if err != nil {
		return nil, err
	}
	var corrections []contract.Correction
	for _, v := range recent {
		f, err := ws.Store.Finding(ctx, v.FindingID)
		if err != nil {
			return nil, err
		}
		misuses := f.Judgement.V.Misuses
		if f.Verdict == finding.HarnessBug { // a model that agrees need not repeat the rules
			misuses = slices.Concat(misuses, f.ByRules.V.Misuses)
		}
		for _, misuse := range misuses {
			repeated := slices.ContainsFunc(corrections, func(c contract.Correction) bool { return c.Function == misuse.Function })
			shown := misuse.Harness == harness && (misuse.Variant == 0 || misuse.Variant == v.ID)
			if shown && !repeated && f.Status != finding.Fixed && declares(index, misuse.Function) {
				corrections = append(corrections, correction(f.ID, misuse))
			}
		}
	}
	return corrections, nil
}

// correction is the lesson of an experiment. Without one it holds a number at zero, which keeps the call, or else gives the call up.
func correction(id finding.ID, misuse finding.Misuse) contract.Correction {
	if misuse.Correction != nil {
		return *misuse.Correction
	}
	if misuse.Param != "" {
		return contract.Correction{Function: misuse.Function, Params: []contract.ParamCorrection{{Name: misuse.Param, Min: new(int64), Max: new(int64)}}}
	}
	return contract.Correction{Function: misuse.Function, Never: id.String() + ": " + misuse.Why}
}
