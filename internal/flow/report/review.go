package report

import (
	"context"
	"fmt"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/state/workspace"
)

// Review is what a campaign says of a change. Programs rely on its fields.
type Review struct {
	Ref     string        `json:"ref"`
	Base    string        `json:"base"` // the commit that was compared with
	Ran     int           `json:"lines_run"`
	Lines   int           `json:"lines_total"` // that have changed, and hold code
	Files   []ChangedFile `json:"files"`
	Unbuilt []string      `json:"unbuilt"` // changed sources that are no part of the library as it is built

	// The open findings that a gate may count.
	Brought   []finding.ID `json:"brought"`
	Older     []finding.ID `json:"older"`     // they fail before the change too
	Undecided []finding.ID `json:"undecided"` // they cannot be run before the change, which touches none of their functions
}

// ChangedFile holds the changed lines of a file that are code.
type ChangedFile struct {
	File   string `json:"file"`
	Ran    []int  `json:"run"`
	NotRun []int  `json:"not_run"`
}

// Add takes in a file, if any of its code has changed.
func (r *Review) Add(file ChangedFile) {
	if lines := len(file.Ran) + len(file.NotRun); lines > 0 {
		r.Files, r.Ran, r.Lines = append(r.Files, file), r.Ran+len(file.Ran), r.Lines+lines
	}
}

// Markdown renders it for the page of a job, which anyone may read. It describes only the findings that the change brings.
func (r *Review) Markdown(ctx context.Context, ws *workspace.Workspace, status workspace.Status) (string, error) {
	page := struct {
		*Review
		Status   workspace.Status
		Findings []*Finding
	}{Review: r, Status: status}
	for _, id := range r.Brought {
		f, err := Load(ctx, ws, id)
		if err != nil {
			return "", err
		}
		page.Findings = append(page.Findings, f)
	}
	return render("review.md", page)
}

// ranges writes lines that are in order, as in "3, 7–9".
func ranges(lines []int) string {
	var parts []string
	for from := 0; from < len(lines); {
		to := from
		for to+1 < len(lines) && lines[to+1] == lines[to]+1 {
			to++
		}
		if parts = append(parts, fmt.Sprint(lines[from])); to > from {
			parts[len(parts)-1] += fmt.Sprint("–", lines[to])
		}
		from = to + 1
	}
	return strings.Join(parts, ", ")
}
