package cover

import (
	"fmt"
	"slices"
	"strings"
)

// Distinct returns the file's functions in order, with the instances of a template as one.
func (f File) Distinct() []Function {
	functions := slices.Clone(f.Functions)
	slices.SortStableFunc(functions, func(a, b Function) int { return a.Line - b.Line })
	var distinct []Function
	for _, function := range functions {
		if last := len(distinct) - 1; last >= 0 && distinct[last].Line == function.Line && distinct[last].Name == function.Name {
			distinct[last].Hits += function.Hits
		} else {
			distinct = append(distinct, function)
		}
	}
	return distinct
}

// Tracefile returns the report in lcov's format. A branch that was taken counts once. Since the
// format knows functions by name alone, a further overload has its line after an @.
func (r Report) Tracefile() string {
	var text strings.Builder
	for _, file := range r.Files {
		fmt.Fprintf(&text, "SF:%s\n", strings.ReplaceAll(file.Name, "\n", " "))
		file.traceFunctions(&text)
		file.traceLines(&text)
		text.WriteString("end_of_record\n")
	}
	return text.String()
}

func (f File) traceFunctions(text *strings.Builder) {
	functions, named, hit := f.Distinct(), map[string]bool{}, 0
	for i, function := range functions {
		if named[function.Name] {
			functions[i].Name += fmt.Sprint("@", function.Line)
		}
		named[function.Name] = true
		fmt.Fprintf(text, "FN:%d,%s\n", function.Line, functions[i].Name)
	}
	for _, function := range functions {
		fmt.Fprintf(text, "FNDA:%d,%s\n", function.Hits, function.Name)
		hit += int(min(1, function.Hits))
	}
	fmt.Fprintf(text, "FNF:%d\nFNH:%d\n", len(functions), hit)
}

func (f File) traceLines(text *strings.Builder) {
	var totals Totals
	for _, line := range f.Lines {
		fmt.Fprintf(text, "DA:%d,%d\n", line.Number, line.Hits)
		for branch := range line.Branches {
			fmt.Fprintf(text, "BRDA:%d,0,%d,%d\n", line.Number, branch, min(1, max(0, line.Taken-branch)))
		}
		totals.Lines += int(min(1, line.Hits))
		totals.Branches += line.Taken
		totals.BranchesTotal += line.Branches
	}
	fmt.Fprintf(text, "BRF:%d\nBRH:%d\nLF:%d\nLH:%d\n", totals.BranchesTotal, totals.Branches, len(f.Lines), totals.Lines)
}
