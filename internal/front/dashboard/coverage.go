package dashboard

import (
	"cmp"
	"slices"

	"harrow/internal/fuzz/cover"
	"harrow/internal/library/build"
	"harrow/internal/state/workspace"
)

// measured is a page of the coverage section, with what qualifies all of them.
type measured[Body any] struct {
	Outdated []string // files that have changed since they were measured
	Page     Body
}

func qualified[Body any](build func(*visit) (Body, error)) func(*visit) (measured[Body], error) {
	return func(v *visit) (m measured[Body], err error) {
		if m.Outdated, err = v.ws.Outdated(v.ctx); err != nil {
			return m, err
		}
		m.Page, err = build(v)
		return m, err
	}
}

type coveragePage struct {
	paged[fileRow]
	Extent workspace.Extent
	Parts  []partRow
	omitted
}

// omitted is what the totals leave out.
type omitted struct {
	Incomplete []workspace.Shortfall // once the campaign has ended
	LeftOut    []build.Omission
}

func (v *visit) omissions(status workspace.Status) omitted {
	if v.summary.Running() {
		status.Incomplete = nil
	}
	return omitted{status.Incomplete, status.LeftOut}
}

type fileRow struct {
	ID, Name string
	cover.Totals
}

func (f fileRow) Missed() int { return f.LinesTotal - f.Lines }

type partRow struct {
	workspace.Unreached
	At place
}

func (v *visit) coverage() (p coveragePage, err error) {
	files, err := v.ws.Store.CoveredFiles(v.ctx)
	if err != nil {
		return p, err
	}
	var rows []fileRow
	for _, file := range files {
		if file.Totals.V.LinesTotal > 0 { // a header of macros alone has none
			rows = append(rows, fileRow{fileID(file.Name), file.Name, file.Totals.V})
		}
	}
	slices.SortStableFunc(rows, func(a, b fileRow) int { return b.Missed() - a.Missed() })
	p.paged = pageOf(v, "coverage", rows)

	c, t, err := v.terrain()
	if err != nil {
		return p, err
	}
	p.Extent = t.Extent
	for _, part := range t.Extent.Unreached {
		p.Parts = append(p.Parts, partRow{part, c.place(part.File, part.Line)})
	}
	status, err := v.records()
	p.omitted = v.omissions(status.Status)
	return p, err
}

type unbuiltPage struct {
	paged[build.Omission]
	Incomplete []workspace.Shortfall
}

func (v *visit) unbuilt() (unbuiltPage, error) {
	v.title = "Not built"
	status, err := v.records()
	missing := v.omissions(status.Status)
	slices.SortStableFunc(missing.LeftOut, func(a, b build.Omission) int {
		return cmp.Or(trueFirst(a.Incomplete(), b.Incomplete()), trueFirst(a.Kind == build.OptionOff, b.Kind == build.OptionOff))
	})
	return unbuiltPage{pageOf(v, "unbuilt", missing.LeftOut), missing.Incomplete}, err
}
