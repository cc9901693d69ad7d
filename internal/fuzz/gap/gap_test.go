package gap_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/gap"
	"harrow/internal/library/api"
)

const text = `int parse(char c) {
  if (c == 'e')
    return -1;
  if (c == 'x')
    return extended();
  return 0; }
int extended(void) {
  return deeper(); }
int deeper(void) {
  return 1; }
int print(void) { return deeper(); }`

func measured() gap.Map {
	file := cover.File{Name: "a.c"}
	for i, hits := range []int64{1, 1, 0, 1, 0, 1, 0, 0, 0, 0, 0} {
		file.Lines = append(file.Lines, cover.Line{Number: i + 1, Hits: hits})
	}
	define := func(name string, first, last int, calls ...int) api.Definition {
		return api.Definition{Name: name, Symbol: name, File: "a.c", FirstLine: first, LastLine: last, Calls: calls}
	}
	return gap.New(&api.Index{
		Functions:   []api.Function{{ID: "print", Symbol: "print"}, {ID: "parse", Symbol: "parse"}, {ID: "undefined", Symbol: "undefined"}},
		Definitions: api.Graph{define("parse", 1, 6, 1), define("extended", 7, 8, 2), define("deeper", 9, 10), define("print", 11, 11, 2)},
	}, cover.Report{Files: []cover.File{file}})
}

func TestGapsRankByTheCodeBehindThem(t *testing.T) {
	want := []gap.Gap{
		{Place: cover.Place{File: "a.c", Line: 5}, Function: "parse", Behind: 5, Unreached: []string{"extended"}, Guard: "if (c == 'x')"},
		{Place: cover.Place{File: "a.c", Line: 3}, Function: "parse", Behind: 1, Guard: "if (c == 'e')"},
	}
	if diff := cmp.Diff(want, measured().Gaps(func(string) []byte { return []byte(text) })); diff != "" {
		t.Error(diff)
	}
	if got := measured().Gaps(func(string) []byte { return nil }); len(got) != 2 || got[0].Behind != 1 {
		t.Errorf("without the source: %v", got)
	}
}

func TestReach(t *testing.T) {
	want := []gap.Reach{
		{Function: "parse", File: "a.c", Entered: true, Functions: 3, FunctionsReached: 1, Lines: 10, LinesReached: 4},
		{Function: "print", File: "a.c", Functions: 2, Lines: 3, Behind: 3},
	}
	if diff := cmp.Diff(want, measured().Reach()); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"print"}, measured().Untouched()); diff != "" {
		t.Error(diff)
	}
}

func TestNoLineCountsForTwoParts(t *testing.T) {
	want := []gap.Part{
		{Place: cover.Place{File: "a.c", Line: 5}, Function: "parse", Lines: 5},
		{Place: cover.Place{File: "a.c", Line: 3}, Function: "parse", Lines: 1},
		{Place: cover.Place{File: "a.c", Line: 11}, Function: "print", Lines: 1, Uncalled: true},
	}
	if diff := cmp.Diff(want, measured().Parts(func(string) []byte { return []byte(text) }, 9)); diff != "" {
		t.Error(diff)
	}
}
