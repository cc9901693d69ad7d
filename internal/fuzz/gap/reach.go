package gap

import (
	"cmp"
	"slices"

	"harrow/internal/library/api"
)

// Reach compares what a public function can lead to with how much of that ran, by any way.
type Reach struct {
	Function         string `json:"function"`         // its ID
	File             string `json:"file"`             // that defines it
	Reason           string `json:"reason,omitempty"` // why it was never entered; a Map does not know
	Entered          bool   `json:"entered"`
	Functions        int    `json:"functions"`
	FunctionsReached int    `json:"functions_reached"`
	Lines            int    `json:"lines"`
	LinesReached     int    `json:"lines_reached"`
	Behind           int    `json:"behind,omitempty"` // its lines and those of its callees, as far as none of them ever ran
}

// Reach covers the public functions whose code is measured, most unreached lines first.
func (m Map) Reach() []Reach {
	graph := m.index.Definitions
	position := map[*api.Definition]int{}
	hit := make([]int, len(graph))
	for i := range graph {
		position[&graph[i]] = i
		for _, line := range m.lines[i] {
			if ran(line) {
				hit[i]++
			}
		}
	}
	reaches := []Reach{}
	for _, function := range m.index.Functions {
		reachable := graph.Reach(function.Symbol)
		if len(reachable) == 0 || len(m.lines[position[reachable[0]]]) == 0 {
			continue
		}
		r := Reach{Function: function.ID, File: reachable[0].File, Entered: hit[position[reachable[0]]] > 0}
		r.Behind = m.claim([]int{position[reachable[0]]}, make([]bool, len(graph)))
		for _, definition := range reachable {
			i := position[definition]
			r.Functions += min(1, len(m.lines[i]))
			r.FunctionsReached += min(1, hit[i])
			r.Lines += len(m.lines[i])
			r.LinesReached += hit[i]
		}
		reaches = append(reaches, r)
	}
	slices.SortStableFunc(reaches, func(a, b Reach) int { return cmp.Compare(b.Lines-b.LinesReached, a.Lines-a.LinesReached) })
	return reaches
}

// Untouched lists the public functions that never ran, most unreached lines behind them first.
func (m Map) Untouched() []string {
	untouched := []string{}
	for _, r := range m.Reach() {
		if !r.Entered {
			untouched = append(untouched, r.Function)
		}
	}
	return untouched
}

// Promising lists the public functions that can lead to much code which never ran, most first.
func (m Map) Promising() (functions []string) {
	const much = 40
	for _, r := range m.Reach() {
		if r.Lines-r.LinesReached >= much {
			functions = append(functions, r.Function)
		}
	}
	return functions
}
