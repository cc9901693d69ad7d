package dashboard

import (
	"fmt"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
)

var statuses = []finding.Status{finding.Open, finding.Duplicate, finding.Fixed}

type findingRow struct {
	finding.Heading
	New bool // the last campaign found or reopened it, and was not the first
}

func (f findingRow) NeedsReading() bool {
	return f.Status == finding.Open && !f.Verdict.ClearsLibrary()
}

// findingRows lists all findings, worst first.
func (v *visit) findingRows() ([]findingRow, error) {
	headings, err := v.ws.Store.FindingHeadings(v.ctx)
	rows := make([]findingRow, len(headings))
	for i, h := range headings {
		rows[i] = findingRow{h, h.OpenedIn >= v.summary.Campaign.ID && h.OpenedIn > 1 && h.Status == finding.Open}
	}
	slices.SortStableFunc(rows, func(a, b findingRow) int { return a.Compare(b.Heading) })
	return rows, err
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
	if p.Search != "" {
		rows = slices.DeleteFunc(rows, func(f findingRow) bool {
			text := fmt.Sprintf("%v %s %s %s:%d %s", f.ID, f.Class, f.Function, f.File, f.Line, f.Harness)
			return !strings.Contains(strings.ToLower(text), strings.ToLower(p.Search))
		})
	}
	number := v.query.Get("page")
	v.query.Del("page") // another filter starts at the top
	p.Facets = []facet{
		newFacet(v, "severity", []sanitizer.Severity{sanitizer.Critical, sanitizer.High, sanitizer.Medium, sanitizer.Low},
			func(f findingRow) sanitizer.Severity { return f.Severity }),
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
	return p, nil
}

func filter(rows []findingRow, facets []facet) []findingRow {
	return slices.DeleteFunc(slices.Clone(rows), func(row findingRow) bool {
		return slices.ContainsFunc(facets, func(f facet) bool { return f.excludes(row) })
	})
}
