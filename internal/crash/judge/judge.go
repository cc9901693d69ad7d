// Package judge says whose fault a finding is, from the facts that package experiment recorded.
// The question is who first broke the contract, at the API's boundary. It runs nothing and reads
// no source, and every sentence that it writes is printed from a fact or from the sanitizer's report.
package judge

import (
	"cmp"
	"slices"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
)

// Standing is all that a verdict depends on.
type Standing struct {
	Reproduces bool
	In         State // of what the harness put in
	Out        State // of what the library gave back
	Payload    Dependence
	Mild       bool // a deliberate stop, or undefined behaviour with no effect on memory
}

// Decide gives the verdict.
func Decide(s Standing) (finding.Verdict, finding.Confidence) {
	switch {
	case !s.Reproduces:
		return finding.NonReproducible, finding.High
	case s.In == Unsound:
		return finding.HarnessBug, finding.High
	case s.In == Unknown || s.Out == Unknown:
		return finding.NeedsInvestigation, finding.Low
	case s.In == Unusual:
		return finding.LibraryHardening, finding.Medium
	case s.Mild:
		return finding.LibraryHardening, finding.High
	case s.Payload == Particular:
		return finding.Vulnerability, finding.High
	}
	return finding.Vulnerability, finding.Medium
}

func standingOf(v Variant) Standing {
	family := v.Crash.Kind().Family
	s := Standing{
		Reproduces: v.Trials.Failures > 0, Payload: v.Facts.Samples.Dependence(),
		Mild: family == sanitizer.Undefined || family == sanitizer.Stop || family == sanitizer.Wrong,
	}
	for _, f := range v.Facts.Facts {
		if m := meaningOf(f.Story); m.direction == in {
			s.In = max(s.In, m.state)
		} else {
			s.Out = max(s.Out, m.state)
		}
	}
	return s
}

// Analyse judges every variant and explains the one that asks most of the maintainer: misuse
// that reaches a line excuses nothing if correct use reaches it too.
func Analyse(request Request) finding.Analysis {
	var analyses []finding.Analysis
	var misuses []finding.Misuse
	gravestFirst := slices.SortedStableFunc(slices.Values(request.Variants), func(a, b Variant) int {
		return b.Crash.Kind().Severity.Rank() - a.Crash.Kind().Severity.Rank()
	})
	for _, v := range gravestFirst {
		a := analyse(v, request)
		analyses, misuses = append(analyses, a), append(misuses, a.Misuses...)
	}
	best := slices.MinFunc(analyses, func(a, b finding.Analysis) int {
		return cmp.Or(a.Verdict.Rank()-b.Verdict.Rank(), a.Confidence.Rank()-b.Confidence.Rank())
	})
	best.Misuses = misuses
	return best
}

func analyse(v Variant, request Request) finding.Analysis {
	if prior := request.Prior; v.Facts == nil && prior.Verdict != "" {
		prior.Misuses = slices.DeleteFunc(slices.Clone(prior.Misuses), func(m finding.Misuse) bool { return m.Variant != v.ID })
		if !slices.ContainsFunc(request.Variants, func(lead Variant) bool { return lead.ID == prior.Variant && lead.Facts == nil }) {
			prior.Variant = v.ID
		}
		return prior
	}
	if v.Facts == nil {
		v.Facts = &Facts{Facts: []Fact{{Story: Untraced, Other: "the input has not been traced"}}}
	}
	verdict, confidence := Decide(standingOf(v))
	costly := slices.Contains([]sanitizer.Family{sanitizer.Time, sanitizer.Memory}, v.Crash.Kind().Family) // limits are a matter of policy
	if confidence == finding.High && v.Trials.Failures > 0 && (v.Trials.Flaky() || costly) {
		confidence = finding.Medium
	}
	return explain(v, verdict, confidence)
}

// Contradiction says which experiment rules a model's verdict out, or returns "" if it stands.
// Comments in a project can talk to a model, and must not talk a measured bug away.
func Contradiction(request Request, verdict finding.Verdict) string {
	rules := Analyse(request)
	if rules.Verdict == finding.Vulnerability && rules.Confidence == finding.High && !verdict.BlamesLibrary() {
		return "bytes alone were seen to cause this through the public API, so the verdict is vulnerability or library_hardening; put any doubt in the evidence"
	}
	cured := slices.Contains([]Story{FalseLength, SkippedStep}, Story(rules.Rule))
	if rules.Verdict == finding.HarnessBug && cured && verdict == finding.Vulnerability {
		return "the verdict cannot be vulnerability, since correct use was seen to pass: " + rules.Evidence[0]
	}
	return ""
}
