// Package gap lays measured coverage over the call graph, to show where the most unreached
// code lies and which parts of the public API nothing touches.
package gap

import (
	"bytes"
	"cmp"
	"regexp"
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
}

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
	texts := map[string][][]byte{}
	for i, d := range m.index.Definitions {
		if !m.reached(i) {
			continue
		}
		if _, ok := texts[d.File]; !ok {
			texts[d.File] = bytes.Split(read(d.File), []byte("\n"))
		}
		for _, run := range unreachedRuns(m.lines[i]) {
			gaps = append(gaps, m.weigh(d, run, texts[d.File]))
		}
	}
	slices.SortStableFunc(gaps, func(a, b Gap) int {
		return cmp.Or(b.Behind-a.Behind, strings.Compare(a.File, b.File), a.Line-b.Line)
	})
	return slices.CompactFunc(gaps, func(a, b Gap) bool { return a.Place == b.Place }) // a template has many definitions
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

var identifier = regexp.MustCompile(`\w+`)

// weigh adds to a run of lines the unreached functions that it names, and all that only they lead to.
func (m Map) weigh(in api.Definition, run []cover.Line, text [][]byte) Gap {
	gap := Gap{Place: cover.Place{File: in.File, Line: run[0].Number}, Function: in.Name, Behind: len(run)}
	named := map[string]bool{}
	for _, line := range text[min(len(text), run[0].Number-1):min(len(text), run[len(run)-1].Number)] {
		for _, word := range identifier.FindAll(line, -1) {
			named[string(word)] = true
		}
	}
	seen := map[int]bool{}
	var visit func(int)
	visit = func(i int) {
		if !seen[i] && m.missed(i) {
			seen[i] = true
			gap.Behind += len(m.lines[i])
			for _, callee := range m.index.Definitions[i].Calls {
				visit(callee)
			}
		}
	}
	for _, callee := range in.Calls {
		name := m.index.Definitions[callee].Name
		if m.missed(callee) && named[name[strings.LastIndexByte(name, ':')+1:]] {
			gap.Unreached = append(gap.Unreached, name)
			visit(callee)
		}
	}
	return gap
}
