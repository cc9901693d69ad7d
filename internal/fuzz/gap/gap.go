// Package gap lays measured coverage over the call graph, to show where the most unreached
// code lies and which parts of the public API nothing touches.
package gap

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/fuzz/cover"
	"harrow/internal/library/api"
)

// Gap is a branch never taken, in a function that runs. Its place is the first line behind the branch.
type Gap struct {
	cover.Place
	Function  string   `json:"function"`
	Behind    int      `json:"behind"`              // unreached lines behind it, in its function and in those it calls
	Unreached []string `json:"unreached,omitempty"` // unreached functions that it calls
	Guard     string   `json:"guard,omitempty"`     // the condition that it needs, in the source's words
	Starved   bool     `json:"starved,omitempty"`   // by its code, only a failed allocation leads there
}

// maxGuard cuts a long condition.
const maxGuard = 200

// Map is a call graph with the coverage of each function.
type Map struct {
	index *api.Index
	lines [][]cover.Line // of each definition; none where it is not measured
}

// New lays the report over the index.
func New(index *api.Index, report cover.Report) Map {
	m := Map{index, make([][]cover.Line, len(index.Definitions))}
	for i, d := range index.Definitions {
		file, _ := report.File(d.File)
		m.lines[i] = file.Between(d.FirstLine, d.LastLine)
	}
	return m
}

func ran(line cover.Line) bool { return line.Hits > 0 }

func (m Map) reached(definition int) bool { return slices.ContainsFunc(m.lines[definition], ran) }

func (m Map) missed(definition int) bool {
	return len(m.lines[definition]) > 0 && !m.reached(definition)
}

// Gaps ranks the gaps, most code behind first. read returns a file's text, or nil.
func (m Map) Gaps(read func(file string) []byte) []Gap {
	var gaps []Gap
	for _, d := range m.doors(read) {
		gap := Gap{Place: d.Place, Function: d.function, Behind: d.lines + m.claim(d.leadsTo, make([]bool, len(m.lines)))}
		gap.Guard, gap.Starved = fmt.Sprintf("%.*s", maxGuard, d.guard.text), d.starved
		for _, callee := range d.leadsTo {
			gap.Unreached = append(gap.Unreached, m.index.Definitions[callee].Name)
		}
		gaps = append(gaps, gap)
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int {
		return cmp.Or(b.Behind-a.Behind, strings.Compare(a.File, b.File), a.Line-b.Line)
	})
	return slices.CompactFunc(gaps, func(a, b Gap) bool { return a.Place == b.Place }) // a template has many definitions
}

// door is a way to unreached code.
type door struct {
	cover.Place
	function string
	lines    int   // of its own
	leadsTo  []int // definitions that never ran
	code     code
	guard    guard
	starved  bool
}

// doors lists the runs of unreached lines in the functions that ran.
func (m Map) doors(read func(file string) []byte) (doors []door) {
	texts := map[string]code{}
	for i, d := range m.index.Definitions {
		if !m.reached(i) {
			continue
		}
		if _, ok := texts[d.File]; !ok {
			texts[d.File] = codeOf(read(d.File))
		}
		function, first := texts[d.File].lines(d.FirstLine, d.LastLine), len(doors)
		for _, run := range unreachedRuns(m.lines[i]) {
			behind, guard := function.lines(run[0].Number, run[len(run)-1].Number), function.guardOf(run, m.lines[i])
			doors = append(doors, door{
				Place: cover.Place{File: d.File, Line: run[0].Number}, function: d.Name, lines: len(run), leadsTo: m.calledIn(d, behind),
				code: behind, guard: guard, starved: function.starves(guard.condition, guard.at, behind),
			})
		}
		function.starveLabels(doors[first:])
	}
	return doors
}

func unreachedRuns(lines []cover.Line) (runs [][]cover.Line) {
	for len(lines) > 0 {
		length := slices.IndexFunc(lines, ran)
		if length < 0 {
			length = len(lines)
		}
		if length > 0 {
			runs = append(runs, lines[:length])
		}
		lines = lines[min(length+1, len(lines)):]
	}
	return runs
}

// calledIn returns the unreached callees of a function that a part of it names.
func (m Map) calledIn(in api.Definition, part code) []int {
	named := map[string]bool{}
	for _, token := range part {
		named[token.Text] = true
	}
	return slices.DeleteFunc(slices.Clone(in.Calls), func(callee int) bool {
		name := m.index.Definitions[callee].Name
		return !m.missed(callee) || !named[name[strings.LastIndexByte(name, ':')+1:]]
	})
}

// claim marks the unreached definitions and all the unreached ones that they lead to, and counts
// the lines of those that were not marked before.
func (m Map) claim(definitions []int, marked []bool) (lines int) {
	for _, i := range definitions {
		if !marked[i] && m.missed(i) {
			marked[i] = true
			lines += len(m.lines[i]) + m.claim(m.index.Definitions[i].Calls, marked)
		}
	}
	return lines
}
