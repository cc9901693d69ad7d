// Package report presents what triage stored: as rows for programs, as one typed value per
// finding, as Markdown files over that value, and as SARIF. It runs nothing.
package report

import (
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
	ID           finding.ID         `json:"id"`
	Title        string             `json:"title"`
	Signature    string             `json:"signature"`
	Class        sanitizer.Class    `json:"bug_class"`
	CWE          string             `json:"cwe"` // as in "CWE-125"
	Severity     sanitizer.Severity `json:"severity"`
	Function     string             `json:"function"`
	File         string             `json:"file"`
	Line         int                `json:"line"`
	Harness      string             `json:"harness"`
	Verdict      finding.Verdict    `json:"verdict"`
	Confidence   finding.Confidence `json:"confidence"`
	Author       string             `json:"author,omitempty"` // the model that judged it; empty for the built-in rules
	Status       finding.Status     `json:"status"`
	DuplicateOf  finding.ID         `json:"duplicate_of,omitempty"`
	New          bool               `json:"new"`                 // it was found or reopened by the last campaign, or since the one before
	Commit       string             `json:"commit,omitempty"`    // on which it last failed or, if fixed, first passed
	Dirty        bool               `json:"dirty,omitempty"`     // the source differed from that commit
	Note         string             `json:"note,omitempty"`      // what the last recheck has to add
	Overruled    bool               `json:"overruled,omitempty"` // the verdict is the user's
	Accepted     string             `json:"accepted"`            // why it will not be mended
	IntroducedBy string             `json:"introduced_by"`       // a commit
	// FailedAllocation is the number of the library's allocation that must fail, if one must.
	FailedAllocation int    `json:"failed_allocation,omitempty"`
	Input            string `json:"input"`
	Report           string `json:"report"`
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
	p, err := projectOf(ctx, ws)
	if err != nil {
		return nil, err
	}
	stored, err := ws.Store.Findings(ctx)
	return p.rows(stored), err
}

// project is what a finding is shown against.
type project struct {
	ws       *workspace.Workspace
	campaign store.Campaign // the last
	accepted []finding.Acceptance
}

func projectOf(ctx context.Context, ws *workspace.Workspace) (project, error) {
	campaign, err := store.OrZero(ws.Store.LastCampaign(ctx))
	return project{ws, campaign, ws.Accepted()}, err
}

func (p project) rows(findings []finding.Finding) []Row {
	rows := []Row{}
	for _, f := range slices.SortedStableFunc(slices.Values(findings), func(a, b finding.Finding) int { return a.Compare(b.Heading) }) {
		rows = append(rows, p.row(f))
	}
	return rows
}

// Standing is the status, or "accepted" for an open finding that will not be mended.
func (r Row) Standing() string {
	if r.Status == finding.Open && r.Accepted != "" {
		return "accepted"
	}
	return string(r.Status)
}

// Failing returns the rows that --fail-on counts: the open ones that nobody has accepted, or cleared the library of.
func Failing(rows []Row, least sanitizer.Severity, onlyNew bool) []Row {
	return slices.DeleteFunc(slices.Clone(rows), func(r Row) bool {
		return r.Status != finding.Open || r.Accepted != "" || r.Verdict.ClearsLibrary() || r.Severity.Rank() < least.Rank() || onlyNew && !r.New
	})
}

// Title names a finding by its leading crash, and the function in which that happens if there is one.
func Title(crash *sanitizer.Crash, function string) string {
	title := crash.Title()
	if function != "" {
		title += " in " + function
	}
	return strings.ToUpper(title[:1]) + title[1:]
}

// CWE names a crash's weakness, as in "CWE-125".
func CWE(crash *sanitizer.Crash) string { return fmt.Sprint("CWE-", crash.Kind().CWE) }

func (p project) row(f finding.Finding) Row {
	ws, crash := p.ws, new(f.Lead().Crash)
	row := Row{
		ID: f.ID, Title: Title(crash, f.Function), Signature: f.Identity.String(),
		Class: f.Class, CWE: CWE(crash), Severity: f.Severity,
		Function: f.Function, File: f.File, Line: f.Line, Harness: f.Harness,
		Verdict: f.Verdict, Confidence: f.Judgement.Confidence, Author: f.Judgement.Author,
		Status: f.Status, DuplicateOf: f.DuplicateOf, New: f.OpenedIn >= p.campaign.ID,
		Overruled: f.Ruling.Verdict != "", Accepted: f.AcceptedBy(p.accepted), IntroducedBy: f.Past.IntroducedBy(),
		Commit: f.Snapshot.Commit, Dirty: f.Snapshot.Dirty, Note: f.Note,
		Input:  ws.Box.HostFile(f.ID.Dir().File(inputFile)),
		Report: ws.Box.HostFile(f.ID.Dir().File(reportFile)),
	}
	if crash.Failed != nil {
		row.FailedAllocation = crash.Failed.Nth
	}
	if f.Regression.Source != "" {
		row.Test = ws.Box.HostFile(f.ID.Dir().File(f.Regression.Name))
	}
	if f.Regression.Script != "" {
		row.TestCommand = shellquote.Join("bash", ws.Box.HostFile(f.ID.Dir().File(finding.ScriptName)))
	}
	return row
}
