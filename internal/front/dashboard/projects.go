package dashboard

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// summary is what is cheap to know of a project, and shown on all its pages.
type summary struct {
	ID, Name, Source string
	Campaign         store.Campaign // the last one
	Open             int            // findings that a maintainer should read
	Worst            sanitizer.Severity
	ByVerdict        []verdictCount // of those
	Cleared          int            // open findings that are not the library's
	Problem          *problem       // why the project cannot be read
}

type verdictCount struct {
	Verdict finding.Verdict
	Count   int
}

func (c verdictCount) String() string {
	switch c.Verdict {
	case finding.Vulnerability:
		return plural(c.Count, "vulnerability")
	case finding.LibraryHardening:
		return fmt.Sprint(c.Count, " to harden")
	default:
		return fmt.Sprint(c.Count, " to investigate")
	}
}

func (s summary) Link() string  { return projectPath(s.ID) }
func (s summary) Running() bool { return s.Campaign.State == store.Running }

func summarize(ctx context.Context, ws *workspace.Workspace) (summary, error) {
	s := summary{ID: ws.ID, Name: ws.Name, Source: ws.Origin.Location}
	var err error
	if s.Campaign, err = ws.LastCampaign(ctx); err != nil {
		return s, err
	}
	groups, err := ws.Store.OpenFindingCounts(ctx)
	counts := map[finding.Verdict]int{}
	for _, group := range groups {
		if group.Verdict.ClearsLibrary() {
			s.Cleared += int(group.Total)
			continue
		}
		s.Open += int(group.Total)
		counts[group.Verdict] += int(group.Total)
		if group.Severity.Rank() > s.Worst.Rank() {
			s.Worst = group.Severity
		}
	}
	for _, verdict := range finding.Verdicts {
		if counts[verdict] > 0 {
			s.ByVerdict = append(s.ByVerdict, verdictCount{verdict, counts[verdict]})
		}
	}
	return s, err
}

func (s *site) projectsPage() http.HandlerFunc {
	layout := parse("projects")
	return func(w http.ResponseWriter, r *http.Request) {
		v := &visit{site: s, ctx: r.Context(), query: r.URL.Query()}
		ids, err := s.home.IDs()
		if err != nil {
			s.fail(w, err)
			return
		}
		projects := convert(pageOf(v, "/", ids), func(id string) summary {
			row, err := read(v.ctx, s.home, id, func(ws *workspace.Workspace) (summary, error) { return summarize(v.ctx, ws) })
			if err != nil { // one broken project must not hide the others
				return summary{ID: id, Name: id, Problem: new(explain(err))}
			}
			return row
		})
		slices.SortStableFunc(projects.Rows, func(a, b summary) int {
			return cmp.Or(trueFirst(a.Running(), b.Running()), b.Campaign.StartedAt.Compare(a.Campaign.StartedAt))
		})
		render(w, http.StatusOK, layout(), page[paged[summary]]{frame{Title: "Projects"}, projects})
	}
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
