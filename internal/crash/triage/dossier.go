package triage

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// dossier is a finding with all that it is judged by.
type dossier struct {
	judge.Request
	finding store.Finding
}

func newDossier(ctx context.Context, ws *workspace.Workspace, f store.Finding, variants []store.Variant) (*dossier, error) {
	d := &dossier{judge.Request{Finding: f.ID, Prior: f.ByRules.V}, f}
	key := sha256.New()
	for _, v := range variants {
		revision, err := ws.Store.Revision(ctx, v.RevisionID)
		if err != nil {
			return nil, err
		}
		name, err := ws.Store.HarnessOfRevision(ctx, v.RevisionID)
		if err != nil {
			return nil, err
		}
		d.Variants = append(d.Variants, judge.Variant{
			ID: v.ID, Harness: name, Source: revision.Source, Adopted: revision.File != "",
			Crash: v.Crash.V, Trials: v.Trials.V.Trials, Facts: v.Trials.V.Facts,
		})
		key.Write(fmt.Appendln(nil, v.ID, v.Excerpts.V))
	}
	d.Key = fmt.Sprintf("%.8x", key.Sum(nil))
	return d, nil
}

// judge stores what the built-in rules conclude. A model's analysis stays in force while its variant still fails.
func (d *dossier) judge(ctx context.Context, q *store.Queries) error {
	rules, stored := judge.Analyse(d.Request), d.finding.Judgement.V
	// New evidence against the library overrules it, until the model has seen that too.
	if stored.Author != "" && d.variant(stored.Variant) != nil && rules.Verdict.Rank() >= d.finding.ByRules.V.Verdict.Rank() {
		return d.conclude(ctx, q, stored)
	}
	return d.conclude(ctx, q, rules)
}

func (d *dossier) variant(id int) *judge.Variant {
	if i := slices.IndexFunc(d.Variants, func(v judge.Variant) bool { return v.ID == id }); i >= 0 {
		return &d.Variants[i]
	}
	return nil
}

// conclude puts an analysis in force.
func (d *dossier) conclude(ctx context.Context, q *store.Queries, analysis finding.Analysis) error {
	rules := judge.Analyse(d.Request)
	// The report's measured parts are all about one variant, whichever a model argues from.
	lead := d.variant(rules.Variant)
	site := lead.Crash.Site()
	return q.SetJudgement(ctx, store.SetJudgementParams{
		ID: d.finding.ID, VariantID: lead.ID, Class: lead.Crash.Class, Severity: severity(&lead.Crash, analysis.Verdict),
		Function: site.Function, File: site.File, Line: site.Line, Harness: lead.Harness,
		Verdict: analysis.Verdict, ByRules: store.AsJSON(rules), Judgement: store.AsJSON(analysis),
	})
}

// severity is the table's for a fault that outside bytes reach, and less where they do not.
func severity(crash *sanitizer.Crash, verdict finding.Verdict) sanitizer.Severity {
	switch {
	case verdict.ClearsLibrary():
		return sanitizer.Low
	case verdict == finding.LibraryHardening:
		return crash.Kind().Severity.Lower()
	}
	return crash.Kind().Severity
}
