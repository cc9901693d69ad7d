package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/flow/report"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// maxListed is how many findings, or parts that were left out, the closing summary lists.
const maxListed = 10

// maxParts is how many unreached parts it lists.
const maxParts = 3

// browseHint follows every run, whose own dashboard ends with it.
const browseHint = "Browse it all: harrow dashboard"

// conclude prints the summary and applies --fail-on.
func (a *app) conclude(ctx context.Context, ws *workspace.Workspace, review *store.Review, spelling string, f runFlags) error {
	status, err := ws.Status(ctx)
	if err != nil {
		return err
	}
	status.State = store.Finished // the lock that makes it "running" is our own
	rows, err := report.Findings(ctx, ws)
	if err != nil {
		return err
	}
	switch {
	case a.json:
		err = printJSON(a, struct {
			workspace.Status
			Findings []report.Row  `json:"findings"`
			Report   string        `json:"report"`
			Since    *store.Review `json:"since,omitempty"`
		}{status, rows, report.CampaignFile(ws), review})
	case review != nil:
		var page string
		page, err = report.Review(ctx, ws, review, status)
		a.say("%s", strings.TrimSpace(page))
		a.warn("All findings: harrow findings %s", a.reference(spelling))
		a.warn(browseHint)
	default:
		err = a.summarize(ctx, ws, status, rows, a.reference(spelling))
		a.say("Campaign report: %s", report.CampaignFile(ws))
	}
	if f.failOn == "none" || err != nil {
		return err
	}
	if review != nil {
		rows = slices.DeleteFunc(rows, func(r report.Row) bool { return !slices.Contains(review.Brought, r.ID) })
	}
	return f.gate(status, rows)
}

// gate fails for a finding that is grave enough, and else for a run that cannot vouch for there being none.
func (f runFlags) gate(status workspace.Status, rows []report.Row) error {
	severity, err := sanitizer.ParseSeverity(f.failOn)
	rows = slices.DeleteFunc(slices.Clone(rows), func(r report.Row) bool { return r.FailedAllocation > 0 && !f.failOnAllocation })
	if failing := report.Failing(rows, severity, f.onlyNew); len(failing) > 0 {
		cause := fmt.Errorf("%s reached --fail-on=%s", count(len(failing), "open finding"), f.failOn)
		return statusError{hint.Wrap(cause, "`harrow findings` has the reports, and `harrow accept` takes one that will not be mended"), exitFindings}
	}
	if len(status.Incomplete) > 0 {
		return hint.Wrap(errors.New("--fail-on cannot pass an incomplete run: "+status.Incomplete[0].Detail),
			"`harrow status` lists all that is missing; mend it, or say in harrow.yaml what is to be built")
	}
	return err
}

func (a *app) summarize(ctx context.Context, ws *workspace.Workspace, status workspace.Status, rows []report.Row, reference string) error {
	extent, err := ws.Extent(ctx, maxParts)
	if err != nil {
		return err
	}
	a.say("\n%s: %s in %s of fuzzing.", report.Line(status.Name), count(int(status.Progress.Execs), "execution"), seconds(status.Progress.Seconds))
	a.say("Coverage: %s", coverageText(status.Coverage))
	if status.Outlook != nil {
		a.say("%s", report.Outlook(*status.Outlook))
	}
	if status.CostUSD > 0 {
		a.say("Cost: $%.2f", status.CostUSD)
	}
	a.sayExtent(extent)
	if cut := a.sayMissing(status, maxListed); cut {
		a.say("All that is left out: harrow status %s", reference)
	}
	open := slices.DeleteFunc(slices.Clone(rows), func(r report.Row) bool { return r.Status != finding.Open || r.Verdict.ClearsLibrary() })
	if len(status.Incomplete) > 0 {
		a.say("\n%s so far.", count(len(open), "open finding"))
	} else {
		a.say("\n%s.", count(len(open), "open finding"))
	}
	var table [][]string
	for _, r := range open[:min(maxListed, len(open))] {
		table = append(table, []string{r.ID.String(), string(r.Severity), string(r.Verdict), r.Title, r.Position(), acceptedText(r)})
	}
	a.table(table)
	if rest := len(rows) - len(table); rest > 0 {
		a.say("All %d, with those that are fixed or not the library's: harrow findings %s", len(rows), reference)
	}
	a.say("")
	if len(open) > 0 {
		a.say("Read the first: harrow findings %s %s", reference, open[0].ID)
	}
	if o := status.Outlook; o != nil && o.NextHour > 0 {
		a.say("Fuzz on: %s", report.Line(report.FuzzOn(ws)))
	}
	a.say(browseHint)
	return nil
}

// sayMissing lists what is no longer reached, what makes the run incomplete, and what else is not built, each up to a
// limit. It reports whether there was more.
func (a *app) sayMissing(status workspace.Status, limit int) (cut bool) {
	list := func(heading string, lines []string) {
		if len(lines) > 0 {
			a.say("\n%s", heading)
		}
		for _, line := range lines[:min(limit, len(lines))] {
			a.say("  %s", report.Line(line))
		}
		if len(lines) > limit {
			a.say("  and %d more", len(lines)-limit)
			cut = true
		}
	}
	var incomplete, unbuilt, lost []string
	for _, f := range status.Lost {
		lost = append(lost, f.Function+" in "+f.File)
	}
	for _, shortfall := range status.Incomplete {
		incomplete = append(incomplete, shortfall.Detail)
	}
	optionsFirst := func(a, b build.Omission) int {
		return cmp.Compare(bit(b.Kind == build.OptionOff), bit(a.Kind == build.OptionOff))
	}
	for _, omission := range slices.SortedStableFunc(slices.Values(status.LeftOut), optionsFirst) {
		if !omission.Incomplete() {
			unbuilt = append(unbuilt, workspace.Explain(omission))
		}
	}
	list("Coverage dropped. These functions ran when the campaign before ended, and no input reaches them now:", lost)
	list("This run is incomplete:", incomplete)
	list("Not built, and so neither fuzzed nor counted:", unbuilt)
	return cut
}

func bit(on bool) int {
	if on {
		return 1
	}
	return 0
}
