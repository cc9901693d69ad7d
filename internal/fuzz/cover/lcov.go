package cover

import (
	"bufio"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

// parseLCOV reads llvm-cov's lcov export, keeping the files that relative accepts.
func parseLCOV(from io.Reader, relative func(string) (string, bool)) (Report, error) {
	var report Report
	var record lcovRecord
	lines := bufio.NewScanner(from)
	lines.Buffer(nil, 1<<20) // C++ names get long
	for lines.Scan() {
		switch key, value, _ := strings.Cut(lines.Text(), ":"); key {
		case "SF":
			record = lcovRecord{File: File{Name: value}, functions: map[string]int{}}
		case "end_of_record":
			if name, ok := relative(record.Name); ok {
				record.Name = name
				report.Files = append(report.Files, record.File)
			}
			record = lcovRecord{}
		default:
			if record.Name != "" {
				record.add(key, value)
			}
		}
	}
	slices.SortStableFunc(report.Files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return report, lines.Err()
}

type lcovRecord struct {
	File
	functions map[string]int // symbol to its index in Functions
}

func (r *lcovRecord) add(key, value string) {
	first, rest, _ := strings.Cut(value, ",")
	n := count(first)
	switch key {
	case "FN":
		r.functions[rest] = len(r.Functions)
		r.Functions = append(r.Functions, Function{Name: functionName(rest), Line: int(n)})
	case "FNDA":
		if i, ok := r.functions[rest]; ok {
			r.Functions[i].Hits += n
		}
	case "DA":
		if len(r.Lines) == 0 || r.Lines[len(r.Lines)-1].Number < int(n) {
			r.Lines = append(r.Lines, Line{Number: int(n), Hits: count(rest)})
		}
	case "BRDA": // line, block, branch, times taken or "-"
		if i, ok := r.lineIndex(int(n)); ok {
			r.Lines[i].Branches++
			if count(rest[strings.LastIndexByte(rest, ',')+1:]) > 0 {
				r.Lines[i].Taken++
				r.Taken = append(r.Taken, Outcome{int(n), r.Lines[i].Branches})
			}
		}
	case "LH":
		r.Totals.Lines = int(n)
	case "LF":
		r.Totals.LinesTotal = int(n)
	case "BRH":
		r.Totals.Branches = int(n)
	case "BRF":
		r.Totals.BranchesTotal = int(n)
	case "FNH":
		r.Totals.Functions = int(n)
	case "FNF":
		r.Totals.FunctionsTotal = int(n)
	}
}

// count reads a counter. An input that dies half-way can leave a derived one below zero,
// which llvm-cov prints as a number too large for 63 bits; that reads as 0, like "-".
func count(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0
	}
	return max(0, n)
}

// functionName undoes mangling, and the file name that clang puts before a static function.
func functionName(symbol string) string {
	symbol = symbol[strings.LastIndexAny(symbol, ":;")+1:]
	return demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams, demangle.NoClones)
}
