// Package report presents what triage stored: as rows for programs, as one typed value per
// finding, as Markdown files over that value, and as SARIF. It runs nothing.
package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// The files in a finding's folder, besides its regression test and patches.
const (
	inputFile  = "input"
	reportFile = "report.md"
	logFile    = "sanitizer.log"
)

// Row is the JSON of `harrow findings`. Programs rely on its fields.
type Row struct {
	ID          finding.ID         `json:"id"`
	Title       string             `json:"title"`
	Signature   string             `json:"signature"`
	Class       sanitizer.Class    `json:"bug_class"`
	CWE         string             `json:"cwe"` // as in "CWE-125"
	Severity    sanitizer.Severity `json:"severity"`
	Function    string             `json:"function"`
	File        string             `json:"file"`
	Line        int                `json:"line"`
	Harness     string             `json:"harness"`
	Verdict     finding.Verdict    `json:"verdict"`
	Confidence  finding.Confidence `json:"confidence"`
	Author      string             `json:"author,omitempty"` // the model that judged it; empty for the built-in rules
	Status      finding.Status     `json:"status"`
	DuplicateOf finding.ID         `json:"duplicate_of,omitempty"`
	New         bool               `json:"new"`              // the last campaign found or reopened it
	Commit      string             `json:"commit,omitempty"` // on which it last failed or, if fixed, first passed
	Dirty       bool               `json:"dirty,omitempty"`  // the source differed from that commit
	Note        string             `json:"note,omitempty"`   // what the last recheck has to add
	Input       string             `json:"input"`
	Report      string             `json:"report"`
}

// Position returns file:line, or as much of it as is known.
func (r Row) Position() string {
	if r.Line == 0 {
		return r.File
	}
	return fmt.Sprintf("%s:%d", r.File, r.Line)
}

// Findings lists all findings: open before closed, and the gravest first.
func Findings(ctx context.Context, ws *workspace.Workspace) ([]Row, error) {
	campaign, err := store.OrZero(ws.Store.LastCampaign(ctx))
	if err != nil {
		return nil, err
	}
	stored, err := ws.Store.FindingsWithCrash(ctx)
	rows := []Row{}
	for _, s := range stored {
		rows = append(rows, newRow(ws, campaign, s.Finding, &s.Crash.V))
	}
	statuses := []finding.Status{finding.Open, finding.Duplicate, finding.Fixed}
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Or(slices.Index(statuses, a.Status)-slices.Index(statuses, b.Status),
			a.Verdict.Rank()-b.Verdict.Rank(), b.Severity.Rank()-a.Severity.Rank())
	})
	return rows, err
}

// Failing returns the rows that --fail-on counts.
func Failing(rows []Row, least sanitizer.Severity, onlyNew bool) []Row {
	return slices.DeleteFunc(slices.Clone(rows), func(r Row) bool {
		return r.Status != finding.Open || !r.Verdict.BlamesLibrary() || r.Severity.Rank() < least.Rank() || onlyNew && !r.New
	})
}

func newRow(ws *workspace.Workspace, campaign store.Campaign, f store.Finding, crash *sanitizer.Crash) Row {
	title := crash.Title()
	if f.Function != "" {
		title += " in " + f.Function
	}
	return Row{
		ID: f.ID, Title: strings.ToUpper(title[:1]) + title[1:], Signature: f.Signature,
		Class: f.Class, CWE: fmt.Sprint("CWE-", crash.Kind().CWE), Severity: f.Severity,
		Function: f.Function, File: f.File, Line: f.Line, Harness: f.Harness,
		Verdict: f.Verdict, Confidence: f.Judgement.V.Confidence, Author: f.Judgement.V.Author,
		Status: f.Status, DuplicateOf: f.DuplicateOf, New: f.OpenedIn == campaign.ID,
		Commit: f.Snapshot.V.Commit, Dirty: f.Snapshot.V.Dirty, Note: f.Note,
		Input:  ws.Box.HostFile(f.ID.Dir().File(inputFile)),
		Report: ws.Box.HostFile(f.ID.Dir().File(reportFile)),
	}
}
