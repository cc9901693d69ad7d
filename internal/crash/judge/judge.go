// Package judge decides, with no model, whose fault a finding is. It reads the stacks, who
// allocated and freed the block, what triage measured, and the source of both sides.
//
// Each rule looks for one story. The first that finds its story gives the verdict, and the
// library is blamed only when no rule could blame the harness.
package judge

import (
	"cmp"
	"fmt"
	"slices"

	"harrow/internal/crash/finding"
)

// opinion is what a rule concludes. The zero value means that it does not apply.
type opinion struct {
	verdict    finding.Verdict
	confidence finding.Confidence
	reason     string
	culprit    string // the misused function, where the rule can tell
	param      string // and the number that is at fault
}

func misuse(confidence finding.Confidence, format string, args ...any) opinion {
	return opinion{verdict: finding.HarnessBug, confidence: confidence, reason: fmt.Sprintf(format, args...)}
}

func doubt(format string, args ...any) opinion {
	return opinion{verdict: finding.NeedsInvestigation, confidence: finding.Low, reason: fmt.Sprintf(format, args...)}
}

func hardening(confidence finding.Confidence, format string, args ...any) opinion {
	return opinion{verdict: finding.LibraryHardening, confidence: confidence, reason: fmt.Sprintf(format, args...)}
}

func vulnerability(confidence finding.Confidence, format string, args ...any) opinion {
	return opinion{verdict: finding.Vulnerability, confidence: confidence, reason: fmt.Sprintf(format, args...)}
}

func (o opinion) blaming(function string) opinion {
	o.culprit = function
	return o
}

var rules = []struct {
	name  string
	apply func(*scene) opinion
}{
	{"not-reproduced", notReproduced},
	{"no-stack", noStack},
	{"harness-leak", harnessLeak},
	{"unreleased-result", unreleasedResult},
	{"freed-by-harness", freedByHarness},
	{"used-after-release", usedAfterRelease},
	{"stale-reference", staleReference},
	{"foreign-free", foreignFree},
	{"fault-in-harness", faultInHarness},
	{"handle-not-set-up", handleNotSetUp},
	{"vector-load", vectorLoad},
	{"guessed-block", guessedBlock},
	{"generated-buffer", generatedBuffer},
	{"harness-buffer", harnessBuffer},
	{"asserted-precondition", assertedPrecondition},
	{"unchecked-argument", uncheckedArgument},
	{"missing-state", missingState},
	{"blank-argument", blankArgument},
	{"reported-error", reportedError},
	{"requested-work", requestedWork},
	{"unused-limit", unusedLimit},
	{"stored-number", storedNumber},
	{"made-up-state", madeUpState},
	{"unknown-order", unknownOrder},
	{"not-public", notPublic},
	{"unusual-use", unusualUse},
	{"outside-bytes", outsideBytes},
}

// Analyse judges every variant and explains the one that asks most of the maintainer: misuse
// that reaches a line excuses nothing if correct use reaches it too.
func Analyse(request Request) finding.Analysis {
	var analyses []finding.Analysis
	var misuses []finding.Misuse
	gravestFirst := slices.SortedStableFunc(slices.Values(request.Variants), func(a, b Variant) int {
		return b.Crash.Kind().Severity.Rank() - a.Crash.Kind().Severity.Rank()
	})
	for _, variant := range gravestFirst {
		s := newScene(&request, variant)
		rule, o := s.decide()
		analyses = append(analyses, s.explain(rule, o))
		if culprit := cmp.Or(o.culprit, s.suspect()); o.verdict == finding.HarnessBug && s.hinders() && culprit != "" {
			misuses = append(misuses, finding.Misuse{Harness: s.Harness, Variant: s.ID, Function: culprit, Param: o.param, Why: o.reason})
		}
	}
	best := slices.MinFunc(analyses, func(a, b finding.Analysis) int {
		return cmp.Or(a.Verdict.Rank()-b.Verdict.Rank(), a.Confidence.Rank()-b.Confidence.Rank())
	})
	best.Misuses = misuses
	return best
}

func (s *scene) decide() (string, opinion) {
	for _, rule := range rules {
		if o := rule.apply(s); o.verdict != "" {
			if o.confidence == finding.High && s.Trials.Flaky() && s.Trials.Failures > 0 {
				o.confidence = finding.Medium
			}
			return rule.name, o
		}
	}
	return "undecided", doubt("No rule applies.")
}
