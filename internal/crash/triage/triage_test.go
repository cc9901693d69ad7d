package triage

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/harness"
	"harrow/internal/usage/layout"
)

func oracleOf(fails func([]byte) bool) predicate {
	return func(inputs ...[]byte) (failing []bool) {
		for _, input := range inputs {
			failing = append(failing, fails(input))
		}
		return failing
	}
}

func TestReducingKeepsJustWhatTheFaultNeeds(t *testing.T) {
	l := layout.Layout{Version: layout.Slots, Options: 3, Slots: 6, SlotSize: 2}
	rapid.Check(t, func(t *rapid.T) {
		noise := rapid.SliceOfN(rapid.ByteRange('a', 'z'), 0, 20)
		trailer := rapid.SliceOfN(rapid.ByteRange(1, 9), l.TrailerSize(), l.TrailerSize()).Draw(t, "trailer")
		needed := rapid.IntRange(0, len(trailer)-1).Draw(t, "needed")
		fail := oracleOf(func(input []byte) bool {
			payload, choices := l.Split(input)
			return bytes.Contains(payload, []byte("<!")) && choices[needed] != 0
		})
		input := slices.Concat(noise.Draw(t, "before"), []byte("<!"), noise.Draw(t, "after"), trailer)
		want := l.Seed([]byte("<!"))
		want[2+needed] = trailer[needed]
		if got := polish(l, shrinkPayload(l, cutChoices(l, input, fail), fail), fail); !bytes.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func variantAt(buildKey string, line int, code string) finding.Variant {
	frame := sanitizer.Frame{Function: "parse", File: "a.c", Line: line, Owner: sanitizer.Project}
	return finding.Variant{
		Revision: harness.Revision{ID: 1, Harness: "h"}, Input: []byte(code), Trials: finding.Trials{Runs: 5, Failures: 5},
		Failure: finding.Failure{
			BuildKey: buildKey, Crash: sanitizer.Crash{Class: sanitizer.HeapOverflow, Stack: sanitizer.Stack{frame}},
			Excerpts: []finding.Excerpt{{File: "a.c", First: line, Mark: line, Lines: []string{code}}},
		},
	}
}

func newLedger() *Ledger { return &Ledger{Facts: map[int]*judge.Facts{}, BuildKey: "one", Campaign: 1} }

// enter files a variant as the library's.
func enter(l *Ledger, v finding.Variant) finding.Finding {
	f, known := l.owner(v, "")
	if !known {
		f = l.open(v.Crash.Signature(), "")
	}
	f = l.with(f, v, &judge.Facts{})
	l.put(f)
	return f
}

func wantFindings(t *testing.T, findings []finding.Finding, want ...string) {
	t.Helper()
	var got []string
	for _, f := range findings {
		got = append(got, fmt.Sprintf("%s %s, %s in %d, %d variants, on %s", f.ID, f.Identity, f.Status, f.OpenedIn, len(f.Variants), f.Lead().Input))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("findings (-want +got):\n%s", diff)
	}
}

func TestTwoFaultsOfOneFunctionStayApartThroughEdits(t *testing.T) {
	l := newLedger()
	first := enter(l, variantAt("one", 5, "d[1]"))
	enter(l, variantAt("one", 6, "d[3]"))
	enter(l, variantAt("one", 5, "d[1]"))
	wantFindings(t, l.Findings, "F1 heap-buffer-overflow: parse, open in 1, 2 variants, on d[1]", "F2 heap-buffer-overflow: parse #2, open in 1, 1 variants, on d[3]")

	l.BuildKey, l.Campaign = "two", 2
	l.put(l.after(first, replay.Fate{}))
	l.put(l.after(l.Findings[1], replay.Fate{Doubt: "Who knows."}))
	if l.Findings[0].Status != finding.Fixed || l.Findings[1].Status != finding.Open || l.Findings[1].Note == "" {
		t.Errorf("after the recheck: %+v", l.Findings)
	}
	enter(l, variantAt("two", 5, "d[7]")) // where F1 was
	enter(l, variantAt("two", 9, "d[1]"))
	wantFindings(t, l.Findings, "F1 heap-buffer-overflow: parse, open in 2, 2 variants, on d[1]",
		"F2 heap-buffer-overflow: parse #2, open in 1, 1 variants, on d[3]", "F3 heap-buffer-overflow: parse #3, open in 2, 1 variants, on d[7]")
}

func TestSplittingAStoredFindingMakesNothingNew(t *testing.T) {
	l := newLedger()
	f := enter(l, variantAt("one", 5, "d[1]"))
	for _, v := range []finding.Variant{variantAt("one", 6, "d[3]"), variantAt("one", 5, "d[1]"), variantAt("one", 7, "d[4]"), variantAt("one", 6, "d[3]")} {
		f = l.with(f, v, nil)
		l.put(f)
	}
	l.BuildKey, l.Campaign = "two", 2
	wantFindings(t, l.split(f), "F1 heap-buffer-overflow: parse, open in 1, 2 variants, on d[1]",
		"F2 heap-buffer-overflow: parse #2, open in 1, 2 variants, on d[3]", "F3 heap-buffer-overflow: parse #3, open in 1, 1 variants, on d[4]")
}

func TestTheGraverOfTwoIsTheOriginal(t *testing.T) {
	l := newLedger()
	mild := enter(l, variantAt("one", 5, "d[1]"))
	l.Campaign = 2
	write := variantAt("one", 6, "d[3] = 0")
	write.Crash.Access = sanitizer.Write
	grave := enter(l, write)
	wantFindings(t, l.relate(grave, kin{mild, finding.SameBytes}),
		"F2 heap-buffer-overflow: parse #2, open in 1, 1 variants, on d[3] = 0", "F1 heap-buffer-overflow: parse, duplicate in 1, 1 variants, on d[1]")
	wantFindings(t, l.relate(mild, kin{grave, finding.SameBytes}), "F1 heap-buffer-overflow: parse, duplicate in 1, 1 variants, on d[1]")
}

func TestADuplicateThatBecomesTheGraverReopens(t *testing.T) {
	l := newLedger()
	original := enter(l, variantAt("one", 5, "d[1]"))
	duplicate := l.relate(enter(l, variantAt("one", 6, "d[3]")), kin{original, finding.SameBytes})[0]
	wantFindings(t, l.Changed(duplicate), "F2 heap-buffer-overflow: parse #2, duplicate in 1, 1 variants, on d[3]")

	write := variantAt("one", 6, "d[3] = 0")
	write.Crash.Access = sanitizer.Write
	wantFindings(t, l.Changed(l.with(duplicate, write, &judge.Facts{}))[1:], "F2 heap-buffer-overflow: parse #2, open in 1, 2 variants, on d[3] = 0")

	l.put(duplicate)
	milder := l.Concluded(original, finding.Analysis{Author: "some-model", Verdict: finding.LibraryHardening})
	wantFindings(t, l.Changed(milder)[1:], "F2 heap-buffer-overflow: parse #2, open in 1, 1 variants, on d[3]")
}

func TestALaterExperimentOverrulesAModel(t *testing.T) {
	l := newLedger()
	f := l.Concluded(enter(l, variantAt("one", 5, "d[1]")), finding.Analysis{Author: "some-model", Verdict: finding.HarnessBug})
	l.put(f)
	if f = l.judged(f); f.Verdict != finding.HarnessBug {
		t.Fatalf("with nothing new it is %s", f.Verdict)
	}
	if f = l.with(f, variantAt("one", 5, "d[1]"), &judge.Facts{Samples: judge.Samples{Tried: 9, Passed: 9}}); f.Verdict != finding.Vulnerability {
		t.Errorf("with bytes alone seen to cause it, it is %s", f.Verdict)
	}
}

func TestTheFailingRunOfAHistoryIsFound(t *testing.T) {
	for runs := range 12 {
		for first := range runs + 1 {
			asked := 0
			got, err := failingRun(runs, func(run int) (bool, error) { asked++; return run >= first, nil })
			if got != first || err != nil || first == runs && asked > 1 {
				t.Errorf("run %d of %d fails: got %d after %d tries (%v)", first, runs, got, asked, err)
			}
		}
	}
}

func TestFaultsOnCompiledCodeAreOneQuestion(t *testing.T) {
	l, compiled := newLedger(), &judge.Facts{Facts: []judge.Fact{{Story: judge.CompiledCode}}}
	enter(l, variantAt("one", 3, "d[1]"))
	if k := l.trusting(compiled); k.by != "" {
		t.Errorf("it is kin to %s, which needs no such code", k.original.ID)
	}
	v := variantAt("one", 6, "d[2]")
	first := l.with(l.open(v.Crash.Signature(), ""), v, compiled)
	l.put(first)
	if k := l.trusting(compiled); k.by != finding.SameTrust || k.original.ID != first.ID || l.trusting(&judge.Facts{}).by != "" {
		t.Errorf("it is kin to %s by %q", k.original.ID, k.by)
	}
}
