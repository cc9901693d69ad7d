package dashboard

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"harrow/internal/fuzz/round"
)

// The grid's size. Harnesses with fewer crashes are left out, and rounds share columns.
const (
	gridRows    = 8
	gridColumns = 16
	gridShades  = 4
)

// crashGrid counts the inputs that crashed or hung, by harness and round.
type crashGrid struct {
	Columns []int // the first round of each
	Rows    []crashRow
	More    int // harnesses left out
}

type crashRow struct {
	Harness harnessRef
	Cells   []crashCell
	Total   int
}

type crashCell struct {
	Ran            bool
	Crashes, Hangs int
	Shade          int // from 0 for none to gridShades
}

func (c crashCell) Count() int { return c.Crashes + c.Hangs }

// newCrashGrid returns nil if nothing has crashed.
func newCrashGrid(rounds []round.Round, names map[int]string) *crashGrid {
	totals := map[int]int{}
	for _, r := range rounds {
		if r.Crashes+r.Hangs > 0 {
			totals[r.HarnessID] += r.Crashes + r.Hangs
		}
	}
	if len(totals) == 0 {
		return nil
	}
	ids := slices.SortedFunc(maps.Keys(totals), func(a, b int) int { return cmp.Or(totals[b]-totals[a], a-b) })
	grid := &crashGrid{More: max(0, len(ids)-gridRows)}
	ids = ids[:len(ids)-grid.More]
	last := 0
	for _, r := range rounds {
		if slices.Contains(ids, r.HarnessID) {
			last = max(last, r.Number)
		}
	}
	width := (last + gridColumns - 1) / gridColumns
	for first := 1; first <= last; first += width {
		grid.Columns = append(grid.Columns, first)
	}
	for _, id := range ids {
		grid.Rows = append(grid.Rows, crashRow{harnessRef{id, names[id]}, make([]crashCell, len(grid.Columns)), totals[id]})
	}
	most := 0
	for _, r := range rounds {
		if row := slices.Index(ids, r.HarnessID); row >= 0 {
			cell := &grid.Rows[row].Cells[(r.Number-1)/width]
			*cell = crashCell{Ran: true, Crashes: cell.Crashes + r.Crashes, Hangs: cell.Hangs + r.Hangs}
			most = max(most, cell.Count())
		}
	}
	for _, row := range grid.Rows {
		for i, cell := range row.Cells {
			row.Cells[i].Shade = int(math.Ceil(gridShades * math.Sqrt(float64(cell.Count())/float64(most))))
		}
	}
	return grid
}
