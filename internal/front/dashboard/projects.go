package dashboard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/kballard/go-shellquote"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// summary is what is cheap to know of a project, and shown on all its pages.
type summary struct {
	ID, Name, Source string
	Remote           bool               // the source is no path of this machine
	Campaign         workspace.Campaign // the last one
	Open             int                // findings that a maintainer should read
	BySeverity       []severityCount    // of those, worst first
	ByVerdict        []verdictCount
	Cleared          int      // open findings that are not the library's
	Problem          *problem // why the project cannot be read
}

var severities = []sanitizer.Severity{sanitizer.Critical, sanitizer.High, sanitizer.Medium, sanitizer.Low}

type severityCount struct {
	Severity sanitizer.Severity
	Count    int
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

// Command spells a command of Harrow's on the project, for pasting into a shell.
func (s summary) Command(verb string, arguments ...string) string {
	return shellquote.Join(append([]string{"harrow", verb, s.ID}, arguments...)...)
}

func summarize(ctx context.Context, ws *workspace.Workspace) (summary, error) {
	s := summary{ID: ws.ID, Name: ws.Name, Source: ws.Origin.Location, Remote: ws.Origin.Remote}
	var err error
	if s.Campaign, err = ws.LastCampaign(ctx); err != nil {
		return s, err
	}
	groups, err := ws.Store.OpenFindingCounts(ctx)
	counts, graded := map[finding.Verdict]int{}, map[sanitizer.Severity]int{}
	for _, group := range groups {
		if group.Verdict.ClearsLibrary() {
			s.Cleared += int(group.Total)
			continue
		}
		s.Open += int(group.Total)
		counts[group.Verdict] += int(group.Total)
		graded[group.Severity] += int(group.Total)
	}
	for _, severity := range severities {
		if graded[severity] > 0 {
			s.BySeverity = append(s.BySeverity, severityCount{severity, graded[severity]})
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
		var projects []summary
		for _, id := range ids {
			row, err := read(v.ctx, s.home, id, func(ws *workspace.Workspace) (summary, error) { return summarize(v.ctx, ws) })
			if errors.Is(err, workspace.ErrUnknown) { // it has just been deleted
				continue
			} else if err != nil { // one broken project must not hide the others
				row = summary{ID: id, Name: id, Problem: new(explain(err))}
			}
			projects = append(projects, row)
		}
		slices.SortStableFunc(projects, func(a, b summary) int {
			return cmp.Or(trueFirst(a.Running(), b.Running()), b.Campaign.StartedAt.Compare(a.Campaign.StartedAt))
		})
		render(w, http.StatusOK, layout(), page[paged[summary]]{frame{Title: "Projects", Live: true}, pageOf(v, "/", projects)})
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
