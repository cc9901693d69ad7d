package report

import (
	"context"
	"fmt"
	"strings"

	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// Review renders one as Markdown for the page of a job, which anyone may read. It describes only the findings that the change brings.
func Review(ctx context.Context, ws *workspace.Workspace, review *store.Review, status workspace.Status) (string, error) {
	page := struct {
		*store.Review
		Status   workspace.Status
		Findings []*Finding
	}{Review: review, Status: status}
	for _, id := range review.Brought {
		f, err := Load(ctx, ws, id)
		if err != nil {
			return "", err
		}
		page.Findings = append(page.Findings, f)
	}
	return render("review.md", page)
}

// Stretch is lines that follow each other.
type Stretch struct{ First, Last int }

func (s Stretch) String() string {
	if s.First == s.Last {
		return fmt.Sprint(s.First)
	}
	return fmt.Sprint(s.First, "–", s.Last)
}

// Stretches joins lines that are in order.
func Stretches(lines []int) (all []Stretch) {
	for _, line := range lines {
		if n := len(all); n > 0 && all[n-1].Last+1 == line {
			all[n-1].Last = line
		} else {
			all = append(all, Stretch{line, line})
		}
	}
	return all
}

// ranges writes them as in "3, 7–9".
func ranges(lines []int) string {
	var parts []string
	for _, stretch := range Stretches(lines) {
		parts = append(parts, stretch.String())
	}
	return strings.Join(parts, ", ")
}
