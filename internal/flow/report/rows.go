// Package report presents what triage stored: as rows for programs, as one typed value per
// finding, as Markdown files over that value, and as SARIF. It runs nothing.
package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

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
	// Test is the path of its regression test, and TestCommand builds and runs that in the project's root. Both may be empty.
	Test        string `json:"regression"`
	TestCommand string `json:"regression_command"`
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
	stored, err := ws.Store.Findings(ctx)
	return rowsOf(ws, campaign, stored), err
}

func rowsOf(ws *workspace.Workspace, campaign store.Campaign, findings []finding.Finding) []Row {
	rows := []Row{}
	for _, f := range findings {
		rows = append(rows, newRow(ws, campaign, f))
	}
	statuses := []finding.Status{finding.Open, finding.Duplicate, finding.Fixed}
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Or(slices.Index(statuses, a.Status)-slices.Index(statuses, b.Status),
			a.Verdict.Rank()-b.Verdict.Rank(), b.Severity.Rank()-a.Severity.Rank())
	})
	return rows
}

// Failing returns the rows that --fail-on counts: the open ones of which nobody has cleared the library.
func Failing(rows []Row, least sanitizer.Severity, onlyNew bool) []Row {
	return slices.DeleteFunc(slices.Clone(rows), func(r Row) bool {
		return r.Status != finding.Open || r.Verdict.ClearsLibrary() || r.Severity.Rank() < least.Rank() || onlyNew && !r.New
	})
}

func newRow(ws *workspace.Workspace, campaign store.Campaign, f finding.Finding) Row {
	crash := new(f.Lead().Crash)
	title := crash.Title()
	if f.Function != "" {
		title += " in " + f.Function
	}
	row := Row{
		ID: f.ID, Title: strings.ToUpper(title[:1]) + title[1:], Signature: f.Identity.String(),
		Class: f.Class, CWE: fmt.Sprint("CWE-", crash.Kind().CWE), Severity: f.Severity,
		Function: f.Function, File: f.File, Line: f.Line, Harness: f.Harness,
		Verdict: f.Verdict, Confidence: f.Judgement.Confidence, Author: f.Judgement.Author,
		Status: f.Status, DuplicateOf: f.DuplicateOf, New: f.OpenedIn == campaign.ID,
		Commit: f.Snapshot.Commit, Dirty: f.Snapshot.Dirty, Note: f.Note,
		Input:  ws.Box.HostFile(f.ID.Dir().File(inputFile)),
		Report: ws.Box.HostFile(f.ID.Dir().File(reportFile)),
	}
	if f.Regression.Source != "" {
		row.Test = ws.Box.HostFile(f.ID.Dir().File(f.Regression.Name))
	}
	if f.Regression.Script != "" {
		row.TestCommand = shellquote.Join("bash", ws.Box.HostFile(f.ID.Dir().File(finding.ScriptName)))
	}
	return row
}
