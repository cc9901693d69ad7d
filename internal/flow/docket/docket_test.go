package docket_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/plan"
	"harrow/internal/flow/report"
	"harrow/internal/testbed/staged"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
)

var harmless = []string{`qname"`, "lshort", "f.", "c:", "n12", "d5", "o.", "v1", "g.", "s.", "x"}

func zoo(t *testing.T) *staged.Project {
	t.Helper()
	t.Parallel()
	return staged.New(t, os.DirFS("testdata/zoo"))
}

// triaged runs triage to its end, and returns the findings.
func triaged(t *testing.T, p *staged.Project) []report.Row {
	t.Helper()
	staged.Must(t, docket.Of(p.Workspace).Triage(t.Context(), 0))
	if pending, err := p.Store.CountPendingSuspects(t.Context()); pending != 0 || err != nil {
		t.Fatalf("%d suspects are left (%v)", pending, err)
	}
	rows, err := report.Findings(t.Context(), p.Workspace)
	staged.Must(t, err)
	return rows
}

// expect compares one line about each finding, in any order.
func expect(t *testing.T, rows []report.Row, line func(report.Row) string, want ...string) {
	t.Helper()
	var got []string
	for _, row := range rows {
		got = append(got, line(row))
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Fatalf("findings (-want +got):\n%s", diff)
	}
}

func load(t *testing.T, p *staged.Project, rows []report.Row, function string) *report.Finding {
	t.Helper()
	i := slices.IndexFunc(rows, func(r report.Row) bool { return r.Function == function })
	if i < 0 {
		t.Fatalf("no finding in %s: %+v", function, rows)
	}
	f, err := report.Load(t.Context(), p.Workspace, rows[i].ID)
	staged.Must(t, err)
	return f
}

func analyseAll(t *testing.T, p *staged.Project) {
	t.Helper()
	requests, err := docket.Of(p.Workspace).Unanalysed(t.Context(), plan.Builtin)
	staged.Must(t, err)
	for _, request := range requests {
		staged.Must(t, docket.Of(p.Workspace).Accept(t.Context(), request, judge.Analyse(request)))
	}
	staged.Must(t, docket.Of(p.Workspace).WriteTests(t.Context(), 0))
	if again, err := docket.Of(p.Workspace).Unanalysed(t.Context(), plan.Builtin); len(again) > 0 || err != nil {
		t.Errorf("%d findings are still unanalysed (%v)", len(again), err)
	}
}

var mend = regexp.MustCompile(`(?m)^.*\n( *)// mend: `)

func status(r report.Row) string { return string(r.Status) }

func TestEachBugIsOneFindingUntilMended(t *testing.T) {
	p := zoo(t)
	run, framed := p.Adopt("fuzz/run.c", harmless...), p.Adopt("fuzz/framed.c", "a", `aq"`)
	p.Suspect(run, finding.FromCrash,
		"qunterminated", "qanother", "q", "lfar too long a name", "llonger still, by some way", "f!", "f!again", "t!", "t!!",
		"cno colon", "c", "n99999999999", "n888888888888", "n999999999999!", "d0", "d00", "v9", "v99", "g(", "g((", "r\x7f", "r\x20")
	p.Suspect(run, finding.FromReplay, "o!", "o!!", "m!")
	p.Suspect(run, finding.FromHang, "sabc~def", "s~", "s.")
	triaged(t, p)
	p.Suspect(framed, finding.FromCrash, "-qunterminated")

	rows := triaged(t, p)
	expect(t, rows, func(r report.Row) string { return fmt.Sprint(r.Signature, " ", r.CWE, " ", r.Severity, " ", r.Verdict) },
		"heap-buffer-overflow: quoted < zoo_run CWE-125 medium vulnerability",
		"stack-buffer-overflow: label < zoo_run CWE-121 critical vulnerability",
		"heap-use-after-free: forget < zoo_run CWE-416 critical vulnerability",
		"double-free: twice < zoo_run CWE-415 high vulnerability",
		"null-dereference: after_colon < zoo_run CWE-476 medium vulnerability",
		"signed-integer-overflow: number < zoo_run CWE-190 low library_hardening",
		"abort: number < zoo_run CWE-617 low library_hardening", // behind the overflow
		"integer-divide-by-zero: share < zoo_run CWE-369 low library_hardening",
		"memory-leak: zoo_alloc < note < zoo_run CWE-401 low vulnerability",
		"memory-leak: zoo_alloc < memo < zoo_run CWE-401 low vulnerability",
		"assertion-failure: version < zoo_run CWE-617 low library_hardening",
		"stack-overflow: group + item CWE-674 medium vulnerability",
		"out-of-memory: zoo_alloc < reserve < zoo_run CWE-789 low vulnerability",
		"timeout: skip < zoo_run CWE-834 low vulnerability",
	)
	if f := load(t, p, rows, "quoted"); len(f.Variants) != 2 || f.Reproducer.PayloadSize > 2 || f.Position() != "zoo.c:19" {
		t.Errorf("the over-read has variants %+v, payload %q and position %s", f.Variants, f.Reproducer.Bytes, f.Position())
	}

	analyseAll(t, p)
	for _, row := range rows {
		f, err := report.Load(t.Context(), p.Workspace, row.ID)
		staged.Must(t, err)
		if !strings.Contains(f.Regression.Source, "int main(void)") {
			t.Errorf("%s has no regression test: %s", f.Signature, f.Regression.Failure)
		}
	}

	p.Write("zoo.c", mend.ReplaceAllString(p.Text("zoo.c"), "$1"))
	p.Rebuild()
	expect(t, triaged(t, p), status, slices.Repeat([]string{"fixed"}, len(rows))...)
}

func TestWrongHarnessesAreHarnessBugs(t *testing.T) {
	p := zoo(t)
	short := p.Adopt("fuzz/short_buffer.c")
	p.Suspect(short, finding.FromReplay, "xyz1", "xyz22")
	for _, name := range []string{"double_free", "uninitialized", "own_leak", "dropped_result"} {
		p.Suspect(p.Adopt("fuzz/"+name+".c"), finding.FromReplay, "xyz1", "xyz22")
	}
	verdict := func(r report.Row) string { return fmt.Sprint(r.Harness, " ", r.Verdict, " ", r.Status) }
	expect(t, triaged(t, p), verdict, "short_buffer harness_bug open", "double_free harness_bug open",
		"uninitialized harness_bug open", "own_leak harness_bug open", "dropped_result harness_bug open")

	p.Suspect(short, finding.FromCrash, "abc") // correct use, which fails with the same stack
	triaged(t, p)
	p.Edit("fuzz/short_buffer.c", "64", "8")
	p.Rebuild()
	expect(t, triaged(t, p), verdict, "short_buffer harness_bug fixed", "short_buffer vulnerability open", "double_free harness_bug open",
		"uninitialized harness_bug open", "own_leak harness_bug open", "dropped_result harness_bug open")
}

func TestRecheckFollowsTheSource(t *testing.T) {
	p := zoo(t)
	p.Suspect(p.Adopt("fuzz/run.c", harmless...), finding.FromCrash, "qopen", "d0")
	first := triaged(t, p)
	original := p.Text("zoo.c")
	step := func(text string, want ...string) []report.Row {
		t.Helper()
		p.Write("zoo.c", text)
		p.Rebuild()
		rows := triaged(t, p)
		expect(t, rows, func(r report.Row) string {
			return fmt.Sprintf("%s %s %s new=%t doubt=%t", r.Function, r.Position(), r.Status, r.New, r.Note != "")
		}, want...)
		return rows
	}

	// Moved lines, a new name and other line ends leave it the same finding.
	moved := "\uFEFF\n\n" + strings.ReplaceAll(strings.ReplaceAll(original, "quoted", "string"), "\n", "\r\n")
	rows := step(moved, "string zoo.c:21 open new=false doubt=false", "share zoo.c:67 open new=false doubt=false")
	if load(t, p, rows, "string").Signature != load(t, p, first, "quoted").Signature {
		t.Error("the signature changed")
	}
	if known, err := p.Store.KnownPlaces(t.Context(), 0); len(known) != 1 || !strings.HasSuffix(known[0], "zoo.c:67") || err != nil {
		t.Errorf("the known places are %q (%v)", known, err)
	}
	step(strings.ReplaceAll(original, "zoo_run(", "zoo_execute("), // the harness no longer links
		"string zoo.c:21 open new=false doubt=true", "share zoo.c:67 open new=false doubt=true")
	step(strings.Replace(mend.ReplaceAllString(original, "$1"), "if (size == 0) return 0;", "if (script[0] == 'q') abort();", 1),
		"string zoo.c:21 open new=false doubt=true", "share zoo.c:67 fixed new=false doubt=false", "zoo_run zoo.c:103 open new=true doubt=false")
	step(original, "quoted zoo.c:19 open new=false doubt=false", "share zoo.c:65 open new=true doubt=false", "zoo_run zoo.c:103 open new=false doubt=true")
}

func TestFlakyInputsNeverReadAsFixed(t *testing.T) {
	p := zoo(t)
	run := p.Adopt("fuzz/run.c", harmless...)
	p.Suspect(run, finding.FromCrash, "x1", "x2", "d5")
	expect(t, triaged(t, p), func(r report.Row) string { return fmt.Sprint(r.Signature, " ", r.Verdict) },
		"unknown-crash (harness run) non_reproducible", "unknown-crash #2 (harness run) non_reproducible")

	p.Suspect(run, finding.FromCrash, "qopen")
	id := load(t, p, triaged(t, p), "quoted").ID
	flaky, err := p.Store.Finding(t.Context(), id)
	staged.Must(t, err)
	if trials := flaky.Lead().Trials; trials.Runs != 5 || trials.Failures != 5 {
		t.Fatalf("a steady input measured %+v", trials)
	}
	// The same input as a finding of its own that failed only now and then.
	flaky.ID, flaky.Identity.Fault, flaky.LeadID = id+1, "flaky", 99
	flaky.Variants[0].ID, flaky.Variants[0].Trials.Failures = 99, 2
	staged.Must(t, p.Store.SaveFinding(t.Context(), flaky, nil))

	p.Write("zoo.c", mend.ReplaceAllString(p.Text("zoo.c"), "$1"))
	p.Rebuild()
	expect(t, triaged(t, p), func(r report.Row) string { return fmt.Sprint(r.ID, " ", r.Status) }, "F1 open", "F2 open", "F3 fixed", "F4 open")
}

var callsLayout = layout.Layout{Version: layout.Slots, Options: 2, Slots: 4, SlotSize: 2, Modulus: 4, Calls: []layout.Call{
	{Number: 1, Function: "zoo_pen_total", FirstLine: 15},
	{Number: 2, Function: "zoo_pen_weight", FirstLine: 16},
	{Number: 3, Function: "zoo_pen_mean", FirstLine: 17},
}}

func TestCallsAreCutAndMisuseIsCorrected(t *testing.T) {
	p := zoo(t)
	const neutral = "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"
	calls := p.Generated("fuzz/calls.c", callsLayout, "ab"+neutral, "cde"+neutral, "f"+neutral)
	p.Suspect(calls, finding.FromCrash, "payload"+"\x07\x09"+"\x01\x05\x03\x06\x02\x04\x01\x01", "\x07\x09"+"\x01\x05\x01\x06\x03\x04\x01\x01")
	rows := triaged(t, p)
	expect(t, rows, func(r report.Row) string { return fmt.Sprint(r.Function, " ", r.Verdict.BlamesLibrary()) }, "zoo_pen_weight false", "zoo_pen_mean true")

	want := report.Reproducer{TrailerSize: 10, Options: []report.Option{}, Steps: []report.Step{{Function: "zoo_pen_weight", Arguments: "04", Line: 16}}}
	got := load(t, p, rows, "zoo_pen_weight").Reproducer
	got.Bytes = nil
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the cut input (-want +got):\n%s", diff)
	}
	corrections, err := docket.Of(p.Workspace).Misuses(t.Context(), "calls")
	if err != nil || len(corrections) != 1 || corrections[0].Function != "zoo_pen_weight" || len(corrections[0].Params) != 1 || corrections[0].Params[0].Name != "index" {
		t.Fatalf("corrections %+v (%v)", corrections, err)
	}
	staged.Must(t, p.Correct(t.Context(), contract.Measured, plan.Builtin, corrections))

	p.Generated("fuzz/calls.c", callsLayout)
	if corrections, err := docket.Of(p.Workspace).Misuses(t.Context(), "calls"); len(corrections) > 0 || err != nil {
		t.Errorf("the next revision is still corrected: %+v (%v)", corrections, err)
	}
}

func TestInterruptedTriageLosesAndDoublesNothing(t *testing.T) {
	p := zoo(t)
	inputs := []string{"f!", "v9"}
	for i := range 120 {
		inputs = append(inputs, fmt.Sprint("q", i))
	}
	p.Suspect(p.Adopt("fuzz/run.c", harmless...), finding.FromCrash, inputs...)
	staged.Must(t, docket.Of(p.Workspace).Triage(t.Context(), time.Nanosecond))
	if pending, err := p.Store.CountPendingSuspects(t.Context()); int(pending) != len(inputs) || err != nil {
		t.Errorf("with no time, %d suspects are left (%v)", pending, err)
	}
	for patience := 50 * time.Millisecond; patience < 2*time.Second; patience *= 2 {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		if err := docket.Of(p.Workspace).Triage(ctx, 0); err != nil && ctx.Err() == nil {
			t.Error(err)
		}
		cancel()
	}
	rows := triaged(t, p)
	expect(t, rows, func(r report.Row) string {
		variants := load(t, p, rows, r.Function).Variants
		return fmt.Sprint(r.Function, " ", len(variants), " ", variants[0].Hits)
	}, "quoted 1 120", "forget 1 1", "version 1 1")
}
