package gap

import (
	"slices"

	"harrow/internal/fuzz/cover"
	"harrow/internal/library/api"
)

// Part is unreached code that one change would open: a call, or an input that takes one branch.
type Part struct {
	cover.Place
	Function string `json:"function"` // the one that is never called, or that has the branch
	Uncalled bool   `json:"uncalled"`
	Lines    int    `json:"lines"`
}

// Parts returns the largest parts, up to most. Code that several lead to counts for the first.
// What only a failed allocation leads to is none. read is as for Gaps.
func (m Map) Parts(read func(file string) []byte, most int) (parts []Part) {
	doors := slices.Concat(slices.DeleteFunc(m.doors(read), func(d door) bool { return d.starved }), m.uncalled())
	marked := make([]bool, len(m.lines))
	for len(parts) < most {
		best, lines := -1, 0
		for i, d := range doors {
			if behind := d.lines + m.claim(d.leadsTo, slices.Clone(marked)); behind > lines {
				best, lines = i, behind
			}
		}
		if best < 0 {
			break
		}
		chosen := doors[best]
		m.claim(chosen.leadsTo, marked)
		parts = append(parts, Part{chosen.Place, chosen.function, chosen.lines == 0, lines})
		doors = slices.DeleteFunc(doors, func(d door) bool { return d.Place == chosen.Place })
	}
	return parts
}

// uncalled lists the public functions that never ran.
func (m Map) uncalled() (doors []door) {
	public := map[string]api.Function{}
	for _, function := range m.index.Functions {
		public[function.Symbol] = function
	}
	for i, d := range m.index.Definitions {
		if function, ok := public[d.Symbol]; ok && m.missed(i) {
			doors = append(doors, door{Place: cover.Place{File: d.File, Line: d.FirstLine}, function: function.ID, leadsTo: []int{i}})
		}
	}
	return doors
}
