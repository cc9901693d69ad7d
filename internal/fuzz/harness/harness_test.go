package harness

import (
	"slices"
	"strings"
	"testing"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
	"harrow/internal/library/source"
)

func TestANameIsSafeInAPath(t *testing.T) {
	for name, valid := range map[string]bool{"parse_2.x-y": true, "": false, "..": false, "-o": false, "a/b": false, "a b": false, strings.Repeat("a", 101): false} {
		if err := CheckName(name); (err == nil) != valid {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestOptionsAreAppliedOrNamed(t *testing.T) {
	var terms Terms
	dictionaries, ignored := terms.Apply(source.ParseOptions([]byte("\uFEFF[libfuzzer]\r\n# max_len = 1\r\nmax_len = 64\r\ndict = words.dict\r\n" +
		"only_ascii: 1\r\nclose_fd_mask = 3\r\nlen_control = 0\r\n\r\n[asan]\r\ndetect_leaks = 0\r\nallocator_may_return_null = perhaps\r\n")))
	if want := (driver.Terms{MaxLen: 64, ASCII: true, Leaks: true}); terms.Terms != want {
		t.Errorf("terms are %+v, want %+v", terms.Terms, want)
	}
	if !slices.Equal(dictionaries, []string{"words.dict"}) || !slices.Equal(ignored, []string{"len_control = 0", "allocator_may_return_null = perhaps"}) {
		t.Errorf("dictionaries %q, ignored %q", dictionaries, ignored)
	}
}

func TestADefinitionIsToldFromADeclarationAndACall(t *testing.T) {
	for _, c := range []struct {
		symbol, code string
		defines      bool
	}{
		{"take", "size_t take(const char *from,\n  size_t size)\n{", true},
		{"take", "int take(void (*each)(int), int n) {", true},
		{"take", "size_t take(const char *from);", false},
		{"take", "void f(void) {\n  take(a, b);\n  if (x) {", false},
		{"take", "size_t retake(int n) {", false},
		{"aid::Reader::Reader(char const*)", "Reader::Reader(const char *text) : at(text) {", true},
		{"limit", "const int limit = 4;", true},
		{"limit", "extern const int limit;", false},
	} {
		if definitionOf(c.symbol).MatchString(c.code) != c.defines {
			t.Errorf("%q defines %s: want %v", c.code, c.symbol, c.defines)
		}
	}
}

func TestOnlyAMeasuredEntryCanBeMissed(t *testing.T) {
	report := cover.Report{Files: []cover.File{{Totals: cover.Totals{Functions: 1}, Functions: []cover.Function{{Name: "setup", Hits: 2}, {Name: "parse"}, {Name: "Doc::load"}}}}}
	for want, entry := range map[string][]string{"": {"parse", "setup"}, "parse or Doc::load": {"parse", "Doc::load(const char *)"}} {
		if got := missedEntry(report, entry); got != want {
			t.Errorf("of %q, %q is missed; want %q", entry, got, want)
		}
	}
	if got := missedEntry(report, []string{"inline_parse"}); got != "" {
		t.Errorf("%q is missed, though it is not measured", got)
	}
	if got := missedEntry(cover.Report{}, nil); got != "the library" {
		t.Errorf("where nothing ran, %q is missed", got)
	}
}

func TestScreeningKeepsWhatAddsCoverageInGoodTime(t *testing.T) {
	var s screening
	add := func(name string, outcome driver.Outcome) {
		s.add(sandbox.Entry{File: sandbox.File{Name: name}, Size: int64(len(name))}, outcome, built.Limits{})
	}
	names := func(files []sandbox.File) (names []string) {
		for _, f := range files {
			names = append(names, f.Name)
		}
		return names
	}
	add("new", driver.Outcome{Features: []corpus.Feature{8}})
	add("the same", driver.Outcome{Features: []corpus.Feature{8}})
	add("slow", driver.Outcome{Features: []corpus.Feature{16}, CPU: time.Second})
	add("crash", driver.Outcome{Status: 77, Log: "overflow"})
	s.essential = corpus.Essential(s.essential, corpus.Counts)
	if !slices.Equal(names(s.redundant()), []string{"the same", "slow"}) || !slices.Equal(names(s.failed), []string{"crash"}) || s.firstLog != "overflow" {
		t.Errorf("%+v", s)
	}
	if s.essential = nil; len(s.redundant()) != len(s.clean)-1 {
		t.Errorf("where the harness refuses every input, %d of %d go", len(s.redundant()), len(s.clean))
	}
}

func TestOnlyALargeLibraryInAShortCampaignGoesWithoutAVariant(t *testing.T) {
	small, large := bulk{bytes: 5 << 20, units: 4}, bulk{bytes: 50 << 20, units: 90}
	for _, variant := range []build.Variant{build.Fuzz, build.CmpLog} {
		if !small.repays(variant, time.Second) || large.repays(variant, 30*time.Second) || !large.repays(variant, 10*time.Minute) {
			t.Errorf("the estimate for %s has the wrong sense", variant)
		}
	}
}
