// Package report presents what triage stored: as rows for programs, as one typed value per
// finding, as Markdown files over that value, and as SARIF. It runs nothing.
package report

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/finding"
	"harrow/internal/project"
	"harrow/internal/sanitizer"
	"harrow/internal/store"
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

// Position returns file:line, or "" if no frame is known.
func (r Row) Position() string {
	if r.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", r.File, r.Line)
}

// Findings lists all findings: open before closed, and the gravest first.
func Findings(ctx context.Context, p *project.Project) ([]Row, error) {
	s, err := read(ctx, p)
	if err != nil {
		return nil, err
	}
	return s.rows(), nil
}

// Failing returns the rows that --fail-on counts.
func Failing(rows []Row, least sanitizer.Severity, onlyNew bool) []Row {
	return slices.DeleteFunc(slices.Clone(rows), func(r Row) bool {
		return r.Status != finding.Open || !r.Verdict.BlamesLibrary() || r.Severity.Rank() < least.Rank() || onlyNew && !r.New
	})
}

// stored is all that the store says about findings.
type stored struct {
	project  *project.Project
	campaign store.Campaign
	findings []store.Finding
	variants []store.Variant
	patches  []store.Patch
}

func read(ctx context.Context, p *project.Project) (s stored, err error) {
	s.project = p
	if s.campaign, err = store.OrZero(p.Store.LastCampaign(ctx)); err != nil {
		return s, err
	}
	// A finding is stored together with its variant, so in this order none comes without.
	if s.findings, err = p.Store.Findings(ctx); err != nil {
		return s, err
	}
	if s.variants, err = p.Store.Variants(ctx); err != nil {
		return s, err
	}
	s.patches, err = p.Store.Patches(ctx)
	return s, err
}

func (s stored) rows() []Row {
	rows := []Row{}
	for _, f := range s.findings {
		rows = append(rows, s.row(f))
	}
	statuses := []finding.Status{finding.Open, finding.Duplicate, finding.Fixed}
	slices.SortStableFunc(rows, func(a, b Row) int {
		return cmp.Or(slices.Index(statuses, a.Status)-slices.Index(statuses, b.Status),
			a.Verdict.Rank()-b.Verdict.Rank(), b.Severity.Rank()-a.Severity.Rank())
	})
	return rows
}

// leading returns the variant that a finding's report is about.
func (s stored) leading(f store.Finding) store.Variant {
	return s.variants[slices.IndexFunc(s.variants, func(v store.Variant) bool { return v.ID == f.VariantID })]
}

func (s stored) row(f store.Finding) Row {
	crash := s.leading(f).Crash.V
	title := crash.Title()
	if f.Function != "" {
		title += " in " + f.Function
	}
	return Row{
		ID: f.ID, Title: strings.ToUpper(title[:1]) + title[1:], Signature: f.Signature,
		Class: f.Class, CWE: fmt.Sprint("CWE-", crash.Kind().CWE), Severity: f.Severity,
		Function: f.Function, File: f.File, Line: f.Line, Harness: f.Harness,
		Verdict: f.Verdict, Confidence: f.Judgement.V.Confidence, Author: f.Judgement.V.Author,
		Status: f.Status, DuplicateOf: f.DuplicateOf, New: f.OpenedIn == s.campaign.ID,
		Commit: f.Snapshot.V.Commit, Dirty: f.Snapshot.V.Dirty, Note: f.Note,
		Input:  s.project.Box.HostFile(f.ID.Dir().File(inputFile)),
		Report: s.project.Box.HostFile(f.ID.Dir().File(reportFile)),
	}
}
