package cover

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

const export = `SF:/usr/include/other.h
DA:1,1
end_of_record
SF:/root/b.cc
FN:3,b.cc:_ZN2ns5parseEPKc
FNDA:7,b.cc:_ZN2ns5parseEPKc
FNF:1
FNH:1
DA:3,7
DA:4,18446744073709551615
BRDA:3,0,0,7
BRDA:3,0,1,-
BRF:2
BRH:1
LF:2
LH:1
end_of_record
`

func belowRoot(path string) (string, bool) { return strings.CutPrefix(path, "/root/") }

func TestParseLCOV(t *testing.T) {
	got, err := parseLCOV(strings.NewReader(export), belowRoot)
	want := Report{Files: []File{{
		Name: "b.cc", Totals: Totals{1, 2, 1, 2, 1, 1},
		Lines:     []Line{{Number: 3, Hits: 7, Branches: 2, Taken: 1}, {Number: 4}},
		Functions: []Function{{Name: "ns::parse", Line: 3, Hits: 7}},
		Taken:     []Outcome{{3, 1}},
	}}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestGarbledLCOVKeepsLinesInOrder(t *testing.T) {
	pieces := append(strings.SplitAfter(export, "\n"), "DA:", "BRDA:", "-1", ",", "\n", "FN:")
	rapid.Check(t, func(t *rapid.T) {
		report, err := parseLCOV(strings.NewReader(strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 20, 200).Draw(t, "pieces"), "")), belowRoot)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range report.Files {
			if !slices.IsSortedFunc(file.Lines, func(a, b Line) int { return a.Number - b.Number }) {
				t.Fatal(file.Lines)
			}
		}
	})
}

func TestATracefileReadsBackWithEachFunctionOnce(t *testing.T) {
	lines := []Line{{Number: 3, Hits: 7, Branches: 4, Taken: 3}, {Number: 9}}
	written := Report{Files: []File{{Name: "b.h", Lines: lines, Functions: []Function{{Name: "get", Line: 9, Hits: 0}, {Name: "get", Line: 3, Hits: 5}, {Name: "get", Line: 3, Hits: 2}}}}}
	got, err := parseLCOV(strings.NewReader(written.Tracefile()), func(path string) (string, bool) { return path, true })
	want := Report{Files: []File{{Name: "b.h", Totals: Totals{1, 2, 3, 4, 1, 2}, Lines: lines, Functions: []Function{{Name: "get", Line: 3, Hits: 7}, {Name: "get@9", Line: 9, Hits: 0}}, Taken: []Outcome{{3, 1}, {3, 2}, {3, 3}}}}}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestTwoWaysOutOfOneConditionAreTwoBranches(t *testing.T) {
	taken := func(text string) Branches {
		report, err := parseLCOV(strings.NewReader(text), belowRoot)
		if err != nil {
			t.Fatal(err)
		}
		return report.Taken()
	}
	first, second := taken(export), taken(strings.NewReplacer("0,0,7", "0,0,0", "0,1,-", "0,1,2").Replace(export))
	if got := Sole([]Branches{first, second, first, {}}); !slices.Equal(got, []int{0, 1, 0, 0}) {
		t.Errorf("got %v", got)
	}
}
