// Package cover measures which of a library's lines, branches and functions a set of inputs
// reaches, with clang's source-based coverage.
package cover

import (
	"fmt"
	"slices"
	"strings"
)

// Totals counts what was reached, and what there is to reach.
type Totals struct {
	Lines          int `json:"lines"`
	LinesTotal     int `json:"lines_total"`
	Branches       int `json:"branches"`
	BranchesTotal  int `json:"branches_total"`
	Functions      int `json:"functions"`
	FunctionsTotal int `json:"functions_total"`
}

// LinePercent is the share of lines reached, from 0 to 100.
func (t Totals) LinePercent() float64 { return percent(t.Lines, t.LinesTotal) }

// BranchPercent is the share of branches taken, from 0 to 100.
func (t Totals) BranchPercent() float64 { return percent(t.Branches, t.BranchesTotal) }

// Reached is one number by which two measurements of the same library compare.
func (t Totals) Reached() int { return t.Lines + t.Branches }

func percent(part, whole int) float64 { return 100 * float64(part) / float64(max(1, whole)) }

// Report is the coverage of the project's own library files, in order of name.
type Report struct {
	Files []File `json:"files"`
}

// File is the coverage of one file, named relative to the project's root.
type File struct {
	Name      string     `json:"name"`
	Totals    Totals     `json:"totals"`
	Lines     []Line     `json:"lines"` // those with code, in order
	Functions []Function `json:"functions"`
	Taken     []Outcome  `json:"-"`
}

// Line is a line with code.
type Line struct {
	Number   int   `json:"n"`
	Hits     int64 `json:"hits"`
	Branches int   `json:"branches,omitempty"` // outcomes of the conditions on it
	Taken    int   `json:"taken,omitempty"`
}

// Function is a function's first line and how often it was entered.
type Function struct {
	Name string `json:"name"` // qualified, without parameters
	Line int    `json:"line"`
	Hits int64  `json:"hits"`
	// Succeeded says whether one of the harnesses' own calls did. It is nil where none was traced.
	Succeeded *bool `json:"succeeded,omitempty"`
}

// NoteCalls records whether the function that is defined between two lines of a file was seen to succeed.
func (r Report) NoteCalls(name string, first, last int, succeeded bool) {
	file, _ := r.File(name)
	at := -1
	for i, f := range file.Functions { // a lambda in it begins later
		if first <= f.Line && f.Line <= last && (at < 0 || f.Line < file.Functions[at].Line) {
			at = i
		}
	}
	if at >= 0 {
		file.Functions[at].Succeeded = &succeeded
	}
}

// Traced counts the functions whose calls were traced, and those of them that were seen to succeed.
func (r Report) Traced() (traced, succeeded int) {
	for _, file := range r.Files {
		for _, f := range file.Functions {
			if f.Succeeded == nil {
				continue
			}
			if traced++; *f.Succeeded {
				succeeded++
			}
		}
	}
	return traced, succeeded
}

// Totals sums the files.
func (r Report) Totals() (t Totals) {
	for _, f := range r.Files {
		t.Lines += f.Totals.Lines
		t.LinesTotal += f.Totals.LinesTotal
		t.Branches += f.Totals.Branches
		t.BranchesTotal += f.Totals.BranchesTotal
		t.Functions += f.Totals.Functions
		t.FunctionsTotal += f.Totals.FunctionsTotal
	}
	return t
}

// File finds a file by name.
func (r Report) File(name string) (File, bool) {
	i, ok := slices.BinarySearchFunc(r.Files, name, func(f File, name string) int { return strings.Compare(f.Name, name) })
	if !ok {
		return File{}, false
	}
	return r.Files[i], true
}

// Line finds a line with code by number.
func (f File) Line(number int) (Line, bool) {
	i, ok := f.lineIndex(number)
	if !ok {
		return Line{}, false
	}
	return f.Lines[i], true
}

// Between returns the lines with code from first to last.
func (f File) Between(first, last int) []Line {
	from, _ := f.lineIndex(first)
	to, _ := f.lineIndex(last + 1)
	return f.Lines[from:max(from, to)]
}

func (f File) lineIndex(number int) (int, bool) {
	return slices.BinarySearchFunc(f.Lines, number, func(l Line, number int) int { return l.Number - number })
}

// Entered returns the names of the functions that ran.
func (r Report) Entered() map[string]bool {
	entered := map[string]bool{}
	for _, file := range r.Files {
		for _, function := range file.Functions {
			if function.Hits > 0 {
				entered[function.Name] = true
			}
		}
	}
	return entered
}

// Place is a line of a project file.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// At returns the coverage of a place, which is zero where there is no code.
func (r Report) At(place Place) Line {
	file, _ := r.File(place.File)
	line, _ := file.Line(place.Line)
	return line
}
