package dashboard

import (
	"fmt"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/flow/report"
	"harrow/internal/state/store"
)

var statuses = []finding.Status{finding.Open, finding.Duplicate, finding.Fixed}

type findingRow struct {
	store.Listed
	New bool // the last campaign found or reopened it, and was not the first
}

func (f findingRow) Title() string { return report.Title(&f.Crash, f.Function) }
func (f findingRow) CWE() string   { return report.CWE(&f.Crash) }

func (f findingRow) NeedsReading() bool { return needsReading(f.Heading) }

func needsReading(f finding.Heading) bool {
	return f.Status == finding.Open && !f.Verdict.ClearsLibrary()
}

// matches reports whether each of the words, in lower case, is found in the row.
func (f findingRow) matches(words []string) bool {
	text := strings.ToLower(fmt.Sprintf("%v %s %s %s %s:%d %s %s", f.ID, f.Title(), f.Class, f.CWE(), f.File, f.Line, f.Harness, f.Verdict))
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// findingRows lists all findings, worst first.
func (v *visit) findingRows() ([]findingRow, error) {
	listed, err := v.ws.Store.FindingListing(v.ctx)
	slices.SortStableFunc(listed, func(a, b store.Listed) int { return a.Compare(b.Heading) })
	rows := make([]findingRow, len(listed))
	for i, f := range listed {
		rows[i] = findingRow{f, f.OpenedIn >= v.summary.Campaign.ID && f.OpenedIn > 1 && f.Status == finding.Open}
	}
	return rows, err
}

// accept adds what the configuration accepts. That takes whole findings, so it is for the rows that are shown.
func (v *visit) accept(rows []findingRow) error {
	entries := v.ws.Accepted()
	for i := 0; i < len(rows) && len(entries) > 0; i++ {
		f, err := v.ws.Store.Finding(v.ctx, rows[i].ID)
		if err != nil {
			return err
		}
		rows[i].Accepted = f.AcceptedBy(entries)
	}
	return nil
}

// worst returns the first few of the findings that are wanted.
func (v *visit) worst(wanted func(finding.Heading) bool) (rows []findingRow, err error) {
	headings, err := v.ws.Store.FindingHeadings(v.ctx)
	if err != nil {
		return nil, err
	}
	headings = slices.DeleteFunc(headings, func(h finding.Heading) bool { return !wanted(h) })
	slices.SortStableFunc(headings, finding.Heading.Compare)
	entries := v.ws.Accepted()
	for _, h := range headings[:min(overviewRows, len(headings))] {
		f, err := v.ws.Store.Finding(v.ctx, h.ID)
		if err != nil {
			return nil, err
		}
		rows = append(rows, findingRow{Listed: store.Listed{Heading: h, Crash: f.Lead().Crash, Accepted: f.AcceptedBy(entries)}})
	}
	return rows, nil
}

type findingsPage struct {
	paged[findingRow]
	Unfiltered int
	Facets     []facet
	Search     string
}

// facet is a filter on one column.
type facet struct {
	Key, Chosen string
	Options     []option
	of          func(findingRow) string
}

type option struct {
	Value, Link string
	Count       int // under the other filters
	Chosen      bool
}

func newFacet[Value ~string](v *visit, key string, values []Value, of func(findingRow) Value) facet {
	f := facet{Key: key, Chosen: v.query.Get(key), of: func(row findingRow) string { return string(of(row)) }}
	for _, value := range values {
		o := option{Value: string(value), Link: link("findings", v.query, key, string(value)), Chosen: string(value) == f.Chosen}
		if o.Chosen {
			o.Link = link("findings", v.query, key, "")
		}
		f.Options = append(f.Options, o)
	}
	return f
}

func (f facet) excludes(row findingRow) bool { return f.Chosen != "" && f.of(row) != f.Chosen }

func (v *visit) findings() (p findingsPage, err error) {
	rows, err := v.findingRows()
	if err != nil {
		return p, err
	}
	p.Unfiltered, p.Search = len(rows), strings.TrimSpace(v.query.Get("q"))
	if words := strings.Fields(strings.ToLower(p.Search)); len(words) > 0 {
		rows = slices.DeleteFunc(rows, func(f findingRow) bool { return !f.matches(words) })
	}
	number := v.query.Get("page")
	v.query.Del("page") // another filter starts at the top
	p.Facets = []facet{
		newFacet(v, "severity", severities, func(f findingRow) sanitizer.Severity { return f.Severity }),
		newFacet(v, "verdict", finding.Verdicts, func(f findingRow) finding.Verdict { return f.Verdict }),
		newFacet(v, "status", statuses, func(f findingRow) finding.Status { return f.Status }),
	}
	v.query.Set("page", number)

	for i, f := range p.Facets {
		counts := map[string]int{}
		for _, row := range filter(rows, slices.Concat(p.Facets[:i], p.Facets[i+1:])) {
			counts[f.of(row)]++
		}
		for j, o := range f.Options {
			f.Options[j].Count = counts[o.Value]
		}
	}
	p.paged = pageOf(v, "findings", filter(rows, p.Facets))
	return p, v.accept(p.Rows)
}

func filter(rows []findingRow, facets []facet) []findingRow {
	return slices.DeleteFunc(slices.Clone(rows), func(row findingRow) bool {
		return slices.ContainsFunc(facets, func(f facet) bool { return f.excludes(row) })
	})
}
