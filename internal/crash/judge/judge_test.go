package judge

import (
	"strings"
	"testing"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/usage/contract"
)

var (
	rare   = Samples{Tried: 12, Passed: 12}
	always = Samples{Tried: 12, Failed: 12}
)

func variant(class sanitizer.Class, samples Samples, stories ...Story) Variant {
	v := Variant{Crash: sanitizer.Crash{Class: class}, Trials: finding.Trials{Runs: 5, Failures: 5}, Facts: &Facts{Samples: samples}}
	for _, story := range stories {
		v.Facts.Facts = append(v.Facts.Facts, Fact{Story: story, Call: "x_read", Param: "data", Other: "x_open", Have: 40, Told: 41})
	}
	return v
}

func failing(failures int, v Variant) Variant {
	v.Trials.Failures = failures
	return v
}

func TestVerdicts(t *testing.T) {
	const overflow = sanitizer.HeapOverflow
	for name, c := range map[string]struct {
		Variant
		want string
	}{
		"only the payload differs":      {variant(overflow, rare, TrueLength), "vulnerability high true-length"},
		"no sample passes":              {variant(overflow, always, TrueLength), "vulnerability medium true-length"},
		"it fails now and then":         {failing(2, variant(overflow, rare, TrueLength)), "vulnerability medium true-length"},
		"an unsound result":             {variant(overflow, rare, AllAlive, FalseCallback), "vulnerability high false-callback-length"},
		"a hang":                        {variant(sanitizer.Timeout, rare, Outgrows), "vulnerability medium outgrows"},
		"an unusual value":              {variant(overflow, always, OwnBlock, AcceptedNumber), "library_hardening medium accepted-number"},
		"a deliberate abort":            {variant(sanitizer.Abort, rare, AllAlive), "library_hardening high all-alive"},
		"no effect on memory":           {variant("signed-integer-overflow", rare, AllAlive), "library_hardening high all-alive"},
		"a false length":                {variant(overflow, rare, AllAlive, FalseLength), "harness_bug high false-length"},
		"the harness broke it first":    {variant(overflow, rare, DeadResult, Linked, DeadArgument), "harness_bug high dead-argument"},
		"an unknown fact":               {variant(overflow, rare, AllAlive, NoSizeOnSome), "needs_investigation low no-size-on-some"},
		"doubt outweighs blame":         {variant(overflow, rare, LeftDangling, FailedStep), "needs_investigation low failed-step"},
		"a fact of a later release":     {variant(overflow, rare, "novel"), "needs_investigation low novel"},
		"it was never examined":         {Variant{Trials: finding.Trials{Runs: 1, Failures: 1}}, "needs_investigation low untraced"},
		"it never fails in a fresh run": {failing(0, variant(overflow, rare, FalseLength)), "non_reproducible high not-reproduced"},
		"it fails after earlier inputs": {variant(overflow, always, EarlierInputs), "vulnerability medium earlier-inputs"},
	} {
		a := Analyse(Request{Variants: []Variant{c.Variant}})
		if got := strings.Join([]string{string(a.Verdict), string(a.Confidence), a.Rule}, " "); got != c.want {
			t.Errorf("%s: %s; want %s", name, got, c.want)
		}
	}
}

func TestOnlyAnUnknownFactSaysUnknown(t *testing.T) {
	for story := range meanings {
		f := Fact{Story: story, Call: "x_read", Other: "x_open"}
		if sentence := f.String(); strings.ContainsAny(sentence, "{}") || strings.Contains(strings.ToLower(sentence), "unknown") != (f.State() == Unknown) {
			t.Errorf("%s, whose state is %d, reads: %s", story, f.State(), sentence)
		}
	}
	a := Analyse(Request{Variants: []Variant{variant(sanitizer.HeapOverflow, rare, FailedStep, TrueLength, Linked)}})
	if evidence := strings.Join(a.Evidence, " "); strings.Count(evidence, "Unknown:") != 1 || !strings.Contains(evidence, "`x_read` was given 40 bytes as `data` and told 41.") {
		t.Errorf("the evidence should name one unknown fact, and keep the sound one: %s", evidence)
	}
}

func TestMisuseExcusesNoCorrectUse(t *testing.T) {
	misuse, correct := variant(sanitizer.HeapOverflow, always, TrustedNumber), variant(sanitizer.HeapOverflow, rare, TrueLength)
	misuse.ID, correct.ID = 1, 2
	misuse.Facts.Lesson = &contract.Correction{Function: "x_read", Never: "it trusts its index"}
	a := Analyse(Request{Variants: []Variant{misuse, correct}})
	if a.Verdict != finding.Vulnerability || a.Variant != 2 || len(a.Misuses) != 1 || a.Misuses[0].Variant != 1 {
		t.Errorf("%s by variant %d, with the lessons %+v", a.Verdict, a.Variant, a.Misuses)
	}
}

func TestAStoredVerdictStandsUntilItsVariantIsExamined(t *testing.T) {
	prior := finding.Analysis{Variant: 7, Verdict: finding.LibraryHardening, Confidence: finding.Medium}
	old := Variant{ID: 7, Trials: finding.Trials{Runs: 5, Failures: 5}}
	if a := Analyse(Request{Prior: prior, Variants: []Variant{old}}); a.Verdict != prior.Verdict {
		t.Errorf("unexamined, it is %s", a.Verdict)
	}
	if a := Analyse(Request{Prior: prior, Variants: []Variant{variant(sanitizer.HeapOverflow, rare, FalseLength)}}); a.Verdict != finding.HarnessBug {
		t.Errorf("examined, it is %s", a.Verdict)
	}
}

func TestOnlyAnExperimentContradictsAModel(t *testing.T) {
	for _, c := range []struct {
		story  Story
		models finding.Verdict
		stands bool
	}{
		{TrueLength, finding.HarnessBug, false},
		{TrueLength, finding.NeedsInvestigation, false},
		{TrueLength, finding.LibraryHardening, true},
		{FalseLength, finding.Vulnerability, false},
		{SkippedStep, finding.LibraryHardening, true},
		{NullArgument, finding.Vulnerability, true},
		{StaleView, finding.HarnessBug, true},
	} {
		why := Contradiction(Request{Variants: []Variant{variant(sanitizer.HeapOverflow, rare, c.story)}}, c.models)
		if (why == "") != c.stands {
			t.Errorf("%s against %s: %q", c.models, c.story, why)
		}
	}
}
