package dashboard

import (
	"slices"
	"strings"

	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/gap"
	"harrow/internal/state/workspace"
)

// conditionReach is how far above a gap its condition may start.
const conditionReach = 8

type gapRow struct {
	gap.Gap
	workspace.Obstacle
	At        place
	Condition string // the line that decides it, if that is known
}

// Named returns the first few of the functions behind the gap, and More counts the others.
func (g gapRow) Named() []string { return g.Unreached[:min(3, len(g.Unreached))] }
func (g gapRow) More() int       { return len(g.Unreached) - len(g.Named()) }

func (v *visit) gaps() (paged[gapRow], error) {
	v.title = "Gaps"
	c, t, err := v.terrain()
	if err != nil {
		return paged[gapRow]{}, err
	}
	texts := map[string][]string{}
	return convert(pageOf(v, "gaps", t.Gaps), func(g gap.Gap) gapRow {
		if texts[g.File] == nil {
			text, _ := v.ws.ReadSource(g.File) // without its text, a gap has no condition to show
			texts[g.File] = strings.Split(string(text), "\n")
		}
		file, _ := t.Report.File(g.File)
		return gapRow{g, t.Untaken(g.Place, g.Function), c.place(g.File, g.Line), condition(file, g.Line, texts[g.File])}
	}), nil
}

// condition returns the nearest line, at a gap or above it, that has a branch never taken.
func condition(file cover.File, gap int, text []string) string {
	for _, line := range slices.Backward(file.Between(gap-conditionReach, gap)) {
		if line.Taken == line.Branches || line.Number > len(text) {
			continue
		}
		// A line that never ran decides nothing, unless it is a case.
		if code := strings.TrimSpace(text[line.Number-1]); line.Hits > 0 || strings.HasPrefix(code, "case") || strings.HasPrefix(code, "default") {
			return code
		}
	}
	return ""
}

// entryRow is a public function, and how much of what it leads to has run.
type entryRow struct {
	gap.Reach
	Obstacle workspace.Obstacle // if it never ran
	Declared place
	Graph    string
}

func (e entryRow) Missed() int { return e.Lines - e.LinesReached }

func (v *visit) untouched() (paged[entryRow], error) {
	v.title = "Untouched API"
	return v.entryRows("untouched", func(r gap.Reach) bool { return !r.Entered })
}

func (v *visit) entries() (paged[entryRow], error) {
	v.title = "Call graph"
	return v.entryRows("entries", func(r gap.Reach) bool { return r.Functions > 1 })
}

func (v *visit) entryRows(path string, wanted func(gap.Reach) bool) (paged[entryRow], error) {
	c, t, err := v.terrain()
	if err != nil {
		return paged[entryRow]{}, err
	}
	reach := slices.DeleteFunc(slices.Clone(t.Reach), func(r gap.Reach) bool { return !wanted(r) || c.functions[r.Function] == nil })
	return convert(pageOf(v, path, reach), func(r gap.Reach) entryRow {
		function := c.functions[r.Function]
		row := entryRow{Reach: r, Declared: c.place(function.File, function.Line), Graph: graphLink(function.Symbol)}
		if !r.Entered {
			row.Obstacle = t.Uncalled(r.Function)
		}
		return row
	}), nil
}
