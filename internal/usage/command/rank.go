package command

import (
	"math"

	"harrow/internal/library/api"
	"harrow/internal/library/source"
)

// Prospect is what a program might add to the coverage so far.
type Prospect struct {
	Share float64 // of the library, that never ran and that its calls can lead to
	Score float64 // orders programs; higher is better
	Test  bool    // which mostly brings its own input
}

// Weigh estimates a program's prospect. Tables of functions let almost any call lead almost
// anywhere, so the program that makes more calls which nothing has made is taken first.
func Weigh(main string, r Reading, index *api.Index, entered map[string]bool) (p Prospect) {
	named := map[string]bool{}
	for _, name := range r.Names {
		named[name] = true
	}
	var called []string
	fresh := 0
	for _, f := range index.Functions {
		if named[api.Unqualified(f.Name)] {
			if called = append(called, f.Symbol); !entered[f.Name] {
				fresh++
			}
		}
	}
	for _, d := range index.Definitions {
		if d.File == main {
			called = append(called, d.Symbol)
		}
	}
	lines := 0
	for _, d := range index.Definitions.Reach(called...) {
		if !entered[d.Name] {
			lines += d.Lines()
		}
	}
	p.Share = float64(lines) / size(index, nil)
	p.Score = float64(1+lines) * math.Log(float64(3+fresh))
	if p.Test = source.IsExercise(main) && !source.IsExample(main); p.Test {
		p.Score /= 4
	}
	return p
}

// Unentered returns the share of the library that lies in functions which never ran.
func Unentered(index *api.Index, entered map[string]bool) float64 {
	return size(index, entered) / size(index, nil)
}

// size counts the lines of all functions but some. It is never zero.
func size(index *api.Index, except map[string]bool) float64 {
	lines := 1
	for _, d := range index.Definitions {
		if !except[d.Name] {
			lines += d.Lines()
		}
	}
	return float64(lines)
}
