package docket_test

import (
	"fmt"
	"strings"
	"testing"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/report"
	"harrow/internal/state/store"
	"harrow/internal/testbed/staged"
)

func TestTheUsersWordOutlastsNewSource(t *testing.T) {
	p := zoo(t)
	ctx, d := t.Context(), docket.Of(p.Workspace)
	p.Suspect(p.Adopt("fuzz/run.c", harmless...), finding.FromCrash, "qopen", "d0")
	rows := triaged(t, p)
	overread, division := load(t, p, rows, "quoted").ID, load(t, p, rows, "share").ID
	staged.Must(t, d.Mark(ctx, overread, docket.Mark{DuplicateOf: division}))
	staged.Must(t, d.Mark(ctx, division, docket.Mark{Verdict: finding.HarnessBug, Reason: "zero is ruled out"}))
	if err := d.Mark(ctx, division, docket.Mark{DuplicateOf: overread}); err == nil {
		t.Error("two findings are each other's duplicate")
	}
	line := func(r report.Row) string { return fmt.Sprint(r.Function, " ", r.Status, " ", r.Verdict) }
	p.Write("zoo.c", "\n"+p.Text("zoo.c"))
	p.Rebuild()
	expect(t, triaged(t, p), line, "quoted duplicate vulnerability", "share open harness_bug")

	// A duplicate that outlives its original is open again, whoever called it one.
	p.Edit("zoo.c", "return size ? 100 /", "return size && text[0] != '0' ? 100 /")
	p.Rebuild()
	expect(t, triaged(t, p), line, "quoted open vulnerability", "share fixed harness_bug")
}

func TestAnEntryAcceptsOnlyItsOwnLine(t *testing.T) {
	p := zoo(t)
	p.Suspect(p.Adopt("fuzz/run.c", harmless...), finding.FromCrash, "d0")
	signature := triaged(t, p)[0].Signature
	for line, failing := range map[string]int{"": 0, "return  size ? 100/(text[0] - '0') : 0;": 0, "return 1 / 0;": 1} {
		p.Write("harrow.yaml", fmt.Sprintf("accepted: [{signature: %q, line: %q, reason: known}]", signature, line))
		staged.Must(t, p.Fetch(t.Context()))
		rows, err := report.Findings(t.Context(), p.Workspace)
		staged.Must(t, err)
		idle, err := docket.Of(p.Workspace).IdleEntries(t.Context())
		if got := report.Failing(rows, sanitizer.Low, false); len(got) != failing || len(idle) != failing || err != nil {
			t.Errorf("with the line %q, %d findings fail, and of the entries is said %q (%v)", line, len(got), idle, err)
		}
	}
}

func TestWhatARecheckReopensIsNewToTheNextGate(t *testing.T) {
	p := zoo(t)
	ctx := t.Context()
	p.Suspect(p.Adopt("fuzz/run.c", harmless...), finding.FromCrash, "d0")
	triaged(t, p)
	original := p.Text("zoo.c")
	var rows []report.Row
	for _, text := range []string{mend.ReplaceAllString(original, "$1"), original} {
		p.Write("zoo.c", text)
		p.Rebuild()
		last, err := p.Store.LastCampaign(ctx)
		staged.Must(t, err)
		staged.Must(t, p.Store.EndCampaign(ctx, store.EndCampaignParams{ID: last.ID, State: store.Finished}))
		triaged(t, p)
	}
	for _, failing := range []int{1, 0} {
		p.Rebuild()
		if rows = triaged(t, p); len(report.Failing(rows, sanitizer.Low, true)) != failing {
			t.Errorf("want %d new findings among %+v", failing, rows)
		}
	}
}

func TestLimitsDecideWhatIsFoundAndMendNothing(t *testing.T) {
	p := zoo(t)
	p.Edit("zoo.c", "(size_t)text[0] << 32", "(size_t)text[0] << 20")
	p.Write("harrow.yaml", "limits: {memory_mb: 100, time: 1s}")
	p.Rebuild()
	p.Suspect(p.Adopt("fuzz/run.c", harmless...), finding.FromReplay, "r\x50", "r\x70")
	line := func(r report.Row) string { return fmt.Sprint(r.Class, " ", r.Status) }
	expect(t, triaged(t, p), line, "out-of-memory open")
	p.Write("harrow.yaml", strings.ReplaceAll(p.Text("harrow.yaml"), "100", "4096"))
	p.Rebuild()
	expect(t, triaged(t, p), line, "out-of-memory open")
}
