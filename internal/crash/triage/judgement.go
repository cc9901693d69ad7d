package triage

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"harrow/internal/crash/experiment"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
)

func caseOf(v finding.Variant, facts *judge.Facts) judge.Variant {
	return judge.Variant{
		ID: v.ID, Harness: v.Revision.Harness, Source: v.Revision.Source, Adopted: v.Revision.File != "",
		Crash: v.Crash, Trials: v.Trials, Facts: facts,
	}
}

// Request returns all that a finding is judged by: the variants that fail today, if any do, and
// of those the ones that have been examined, if any have.
func (l *Ledger) Request(f finding.Finding) judge.Request {
	variants := f.Variants
	for _, lacks := range []func(finding.Variant) bool{
		func(v finding.Variant) bool { return v.BuildKey != l.BuildKey },
		func(v finding.Variant) bool { return l.Facts[v.ID] == nil },
	} {
		if rest := slices.DeleteFunc(slices.Clone(variants), lacks); len(rest) > 0 {
			variants = rest
		}
	}
	request, key := judge.Request{Finding: f.ID, Prior: f.ByRules}, sha256.New()
	for _, v := range variants {
		request.Variants = append(request.Variants, caseOf(v, l.Facts[v.ID]))
		key.Write(fmt.Appendln(nil, v.ID, v.Excerpts))
	}
	request.Key = fmt.Sprintf("%.8x", key.Sum(nil))
	return request
}

// judged returns a finding with what the rules conclude. A model's analysis stays in force while its variant
// still fails, and no experiment contradicts it.
func (l *Ledger) judged(f finding.Finding) finding.Finding {
	request, stored := l.Request(f), f.Judgement
	rules := judge.Analyse(request)
	stands := slices.ContainsFunc(request.Variants, func(v judge.Variant) bool { return v.ID == stored.Variant })
	// New evidence against the library overrules it, until the model has seen that too.
	if stored.Author != "" && stands && rules.Verdict.Rank() >= f.ByRules.Verdict.Rank() && judge.Contradiction(request, stored.Verdict) == "" {
		return l.Concluded(f, stored)
	}
	return l.Concluded(f, rules)
}

// Concluded returns a finding with an analysis in force. The report's measured parts are all about
// the variant that the rules choose, whichever a model argues from.
func (l *Ledger) Concluded(f finding.Finding, analysis finding.Analysis) finding.Finding {
	f.ByRules = judge.Analyse(l.Request(f))
	f.LeadID = f.ByRules.Variant
	lead := f.Lead()
	analysis.Variant, analysis.Patch, analysis.RegressionTest = cmp.Or(analysis.Variant, lead.ID), "", ""
	site := lead.Crash.Site()
	f.Judgement = analysis
	f.Class, f.Function, f.File, f.Line, f.Harness = lead.Crash.Class, site.Function, site.File, site.Line, lead.Revision.Harness
	return f.Ruled()
}

// Unanalysed lists the open findings that the rules, or else a model, have something to add to,
// gravest first. A model is not asked about what the rules are sure is not the library's fault.
func (l *Ledger) Unanalysed(byRules bool) (requests []judge.Request) {
	for _, f := range slices.SortedStableFunc(slices.Values(l.Findings), func(a, b finding.Finding) int { return a.Compare(b.Heading) }) {
		if f.Status != finding.Open || f.ByRules.Verdict.ClearsLibrary() && f.ByRules.Confidence == finding.High || len(f.On(l.BuildKey)) == 0 {
			continue
		}
		request := l.Request(f)
		stale, byModel := f.JudgedKey != request.Key, f.Judgement.Author != ""
		if byRules && stale && !byModel || !byRules && (stale || !byModel) {
			requests = append(requests, request)
		}
	}
	return requests
}

// Lessons returns the corrections that stop a harness from misusing the library, as far as these
// revisions of it still do.
func (l *Ledger) Lessons(index *api.Index, harness string, revisionIDs ...int) (corrections []contract.Correction) {
	for _, f := range l.Findings {
		misuses := f.Judgement.Misuses
		if f.Verdict == finding.HarnessBug { // a model that agrees need not repeat the rules
			misuses = slices.Concat(misuses, f.ByRules.Misuses)
		}
		for _, misuse := range misuses {
			repeated := slices.ContainsFunc(corrections, func(c contract.Correction) bool { return c.Function == misuse.Function })
			shown := misuse.Harness == harness && slices.ContainsFunc(f.Variants, func(v finding.Variant) bool {
				return slices.Contains(revisionIDs, v.Revision.ID) && (misuse.Variant == 0 || misuse.Variant == v.ID)
			})
			c := correction(f.ID, misuse)
			if shown && !repeated && f.Status != finding.Fixed && !f.Ruling.Verdict.BlamesLibrary() && declares(index, c.Function) && (c.Never == "" || experiment.MayBan(index, c.Function)) {
				corrections = append(corrections, c)
			}
		}
	}
	return corrections
}

// correction is the lesson of an experiment. Without one it holds a number at zero, which keeps the call, or else gives the call up.
func correction(id finding.ID, misuse finding.Misuse) contract.Correction {
	switch {
	case misuse.Correction != nil:
		return *misuse.Correction
	case misuse.Param != "":
		return contract.Correction{Function: misuse.Function, Params: []contract.ParamCorrection{{Name: misuse.Param, Min: new(int64), Max: new(int64)}}}
	}
	return contract.Correction{Function: misuse.Function, Never: id.String() + ": " + misuse.Why}
}
