package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/flow/agent"
	"harrow/internal/flow/campaign"
	"harrow/internal/flow/plan"
	"harrow/internal/flow/report"
	"harrow/internal/fuzz/cover"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

func (d *desk) getStatus(ctx context.Context, _ struct{}) error {
	status, err := d.ws.Status(ctx)
	if err != nil {
		return err
	}
	state := "under way"
	if status.State == store.Finished {
		state = "finished"
	}
	d.say("%s: campaign %d is %s, after %.0f core-seconds of fuzzing. %s", status.Name, status.Campaign, state, status.Progress.Seconds, status.Failure)
	d.say("Coverage: %s\n\nHarnesses (%d):", describeTotals(status.Coverage), len(status.Harnesses))
	for _, h := range status.Harnesses {
		d.sayHarness(h)
	}
	for _, lost := range status.Lost {
		d.say("Coverage dropped: %s in %s is no longer reached.", lost.Function, lost.File)
	}
	for _, shortfall := range status.Incomplete {
		d.say("Incomplete: %s", shortfall.Detail)
	}
	rows, err := report.Findings(ctx, d.ws)
	if err != nil {
		return err
	}
	d.say("\nFindings (%d):", len(rows))
	return d.sayFindings(ctx, rows)
}

func (d *desk) sayHarness(h workspace.HarnessStatus) {
	d.say("%s (%s, %s): %.1f%% of lines, %d inputs, %d rounds. %s",
		h.Name, h.State, h.Origin, h.Coverage.LinePercent(), h.CorpusSize, len(h.Rounds), cmp.Or(h.Reason, h.Why))
}

// sayStanding follows a change by an outside client.
func (d *desk) sayStanding(ctx context.Context) error {
	if err := d.triageNow(ctx); err != nil {
		return err
	}
	row, err := d.ws.Store.LastCampaign(ctx)
	if err != nil {
		return err
	}
	d.say("The project's coverage is now %s.", describeTotals(row.Coverage.V))
	return d.sayChanges(ctx)
}

// sayChanges writes the findings that this call has made or changed.
func (d *desk) sayChanges(ctx context.Context) error {
	rows, err := report.Findings(ctx, d.ws)
	if err != nil {
		return err
	}
	total := len(rows)
	rows = slices.DeleteFunc(rows, func(r report.Row) bool {
		return slices.ContainsFunc(d.before, func(old report.Row) bool { return describeFinding(old) == describeFinding(r) })
	})
	if len(rows) == 0 {
		d.say("No finding is new or changed (%d in all).", total)
	} else {
		d.say("\nFindings that are new or changed (%d of %d):", len(rows), total)
	}
	return d.sayFindings(ctx, rows)
}

func describeFinding(r report.Row) string {
	return fmt.Sprintf("%s (%s, %s, %s by %s): %s at %s, through %s",
		r.ID, r.Standing(), r.Severity, r.Verdict, judgeOf(r), r.Title, cmp.Or(r.Position(), "no line of the library"), r.Harness)
}

func judgeOf(r report.Row) string {
	if r.Overruled {
		return "the user"
	}
	return cmp.Or(r.Author, "the rules")
}

func (d *desk) sayFindings(ctx context.Context, rows []report.Row) error {
	var lines []string
	for _, r := range rows {
		lines = append(lines, describeFinding(r))
	}
	d.sayFirst(40, lines)
	pending, err := d.ws.Store.CountPendingSuspects(ctx)
	if pending > 0 {
		d.say("Failing inputs that still await triage: %d. Each round takes some more, and submit_summary the rest.", pending)
	}
	return err
}

func describeTotals(t cover.Totals) string {
	return fmt.Sprintf("%d of %d lines (%.1f%%), %d of %d branches (%.1f%%), %d of %d functions",
		t.Lines, t.LinesTotal, t.LinePercent(), t.Branches, t.BranchesTotal, t.BranchPercent(), t.Functions, t.FunctionsTotal)
}

func describeAction(a store.Action) string {
	return fmt.Sprintf("%s (%.200s): %s, %+d branches", a.Kind, a.Reason, cmp.Or(a.Outcome, "the next round will show"), a.Gain)
}

type summaryInput struct {
	Text string `json:"text" jsonschema:"a few sentences of plain text"`
}

// maxSummary leaves the report's first screen to what was measured.
const maxSummary = 2000

func (d *desk) submitSummary(ctx context.Context, in summaryInput) error {
	text := strings.TrimSpace(in.Text)
	if text == "" || len(text) > maxSummary {
		return fmt.Errorf("the summary has %d bytes, but must have 1 to %d", len(text), maxSummary)
	}
	return d.handIn(ctx, agent.Submission{Summary: text}, func(c *campaign.Campaign) error {
		err := c.Conclude(ctx)
		if err == nil {
			err = d.ws.Store.SetSummary(ctx, plan.Summary{Author: d.Author, Text: text}.Signed(), c.ID)
		}
		if err := c.End(ctx, err); err != nil {
			return err
		}
		d.say("The campaign is finished and its reports are written. The user finds them with `harrow findings %s`.", d.ws.ID)
		return d.sayChanges(ctx)
	})
}
