package report

import (
	"slices"
	"testing"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/round"
)

func TestFailingCountsWhatNobodyHasCleared(t *testing.T) {
	rows := []Row{
		{ID: 1, Status: finding.Open, Verdict: finding.Vulnerability, Severity: sanitizer.High},
		{ID: 2, Status: finding.Open, Verdict: finding.LibraryHardening, Severity: sanitizer.Medium, New: true},
		{ID: 3, Status: finding.Open, Verdict: finding.Vulnerability, Severity: sanitizer.Low, New: true},
		{ID: 4, Status: finding.Fixed, Verdict: finding.Vulnerability, Severity: sanitizer.Critical},
		{ID: 5, Status: finding.Duplicate, Verdict: finding.Vulnerability, Severity: sanitizer.Critical},
		{ID: 6, Status: finding.Open, Verdict: finding.NeedsInvestigation, Severity: sanitizer.Critical},
		{ID: 7, Status: finding.Open, Verdict: finding.HarnessBug, Severity: sanitizer.Critical},
	}
	for _, c := range []struct {
		least   sanitizer.Severity
		onlyNew bool
		want    []finding.ID
	}{
		{sanitizer.Low, false, []finding.ID{1, 2, 3, 6}},
		{sanitizer.Medium, false, []finding.ID{1, 2, 6}},
		{sanitizer.Medium, true, []finding.ID{2}},
		{sanitizer.Critical, false, []finding.ID{6}},
		{sanitizer.Critical, true, nil},
	} {
		var got []finding.ID
		for _, row := range Failing(rows, c.least, c.onlyNew) {
			got = append(got, row.ID)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("at least %s, only new %t: got %v, want %v", c.least, c.onlyNew, got, c.want)
		}
	}
}

func TestFindingsThatOneEditMendsAreRelated(t *testing.T) {
	const (
		fix      = "--- a/a.c\n+++ b/a.c\n@@ -1,3 +1,4 @@\n+#include <limits.h>\n int a;\n-old();\n+new();\n int b;\n"
		itsTest  = "--- /dev/null\n+++ b/tests/a_test.c\n@@ -0,0 +1 @@\n+int main;\n--- a/NEWS\n+++ b/NEWS\n@@ -1 +1 @@\n-a\n+b\n"
		otherFix = "@@ -40 +41 @@\n-worse();\n+better();\n"
	)
	patches := []finding.Patch{
		{Finding: 1, Passed: true, AlsoMends: []finding.ID{2, 3}, Diff: fix + itsTest},
		{Finding: 4, Passed: false, AlsoMends: []finding.ID{2}, Diff: fix},
		{Finding: 5, Passed: true, AlsoMends: []finding.ID{1}, Diff: fix + otherFix},
		{Finding: 6, Passed: true, AlsoMends: []finding.ID{1}, Diff: fix + "+check();\n"},
	}
	for id, want := range map[finding.ID][]finding.ID{1: {2, 3}, 2: {1, 3}, 4: nil, 5: nil, 6: nil} {
		f := Finding{Row: Row{ID: id}}
		if f.addPatches(patches); !slices.Equal(f.Related, want) {
			t.Errorf("%s is related to %v, want %v", id, f.Related, want)
		}
	}
}

func TestOutlookSaysHowMuchItKnows(t *testing.T) {
	for want, o := range map[string]round.Outlook{
		"The last 20s of fuzzing reached 492 new branches, 1,500 a minute. Another hour on one core might reach 1,200 more, a rough guess from so short a run.": {
			Seconds: 31, RecentSeconds: 20, RecentBranches: 492, NextHour: 1220,
		},
		"The last 30m0s of fuzzing reached 1 new branch, 0.033 a minute. Another hour on one core might reach about 1 more.": {
			Seconds: 3600, RecentSeconds: 1800, RecentBranches: 1, NextHour: 1,
		},
		"The last 5s of fuzzing reached no new branch. That is too short to rule out more.": {Seconds: 10, RecentSeconds: 5},
	} {
		if got := Outlook(o); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSARIFIsValidAndFingerprintsOutliveLines(t *testing.T) {
	at := func(signature string, line int) *Finding {
		frame := sanitizer.Frame{Function: "peek", File: "src/café [1].c", Line: line, Owner: sanitizer.Project}
		return &Finding{
			Row:   Row{ID: 1, Signature: signature, Class: sanitizer.HeapOverflow, CWE: "CWE-125", Severity: sanitizer.Medium, File: frame.File, Line: line},
			Rules: Analysis{RootCause: "[a](b) {0}"}, Path: []Call{{Frame: frame}, {Frame: frame}}, kind: sanitizer.Kind{Title: "overflow"},
		}
	}
	text, err := toSARIF([]*Finding{at("one", 7), at("one", 90), at("other", 0)}, "1.0")
	if err != nil {
		t.Fatal(err)
	}
	log, err := sarif.FromBytes(text, sarif.WithStrictValidation())
	if err != nil {
		t.Fatal(err)
	}
	if err := log.Validate(); err != nil {
		t.Fatal(err)
	}
	results := log.Runs[0].Results
	fingerprint := func(i int) string { return results[i].PartialFingerprints["harrowSignature/v1"] }
	if fingerprint(0) != fingerprint(1) || fingerprint(0) == fingerprint(2) {
		t.Errorf("fingerprints: %q, %q, %q", fingerprint(0), fingerprint(1), fingerprint(2))
	}
	if uri := *results[0].Locations[0].PhysicalLocation.ArtifactLocation.URI; uri != "src/caf%C3%A9%20%5B1%5D.c" {
		t.Errorf("the file is %q", uri)
	}
	if rules := log.Runs[0].Tool.Driver.Rules; len(rules) != 1 || *rules[0].ID != *results[2].RuleID {
		t.Errorf("rules: %v", rules)
	}
}
