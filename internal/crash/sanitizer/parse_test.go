package sanitizer_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/testbed"
)

var (
	update = flag.Bool("update", false, "rewrite the expected values on top of each log")
	record = flag.Bool("record", false, "run testdata/programs and replace their logs; follow it with -update")
)

// divider separates a file's expected values from its log.
const divider = "--- log ---\n"

func locate(printed string) (string, sanitizer.Owner) {
	switch name := path.Base(printed); {
	case strings.HasPrefix(name, "bugs."):
		return name, sanitizer.Project
	case name == "harness.c":
		return name, sanitizer.Harness
	}
	return printed, sanitizer.System
}

func parse(log string) (sanitizer.Crash, bool) {
	crash, ok := sanitizer.Parse(log)
	crash.Attribute(locate)
	return crash, ok
}

func describe(log string) string {
	c, ok := parse(log)
	if !ok {
		return "no crash\n"
	}
	var out strings.Builder
	field := func(name string, present bool, value ...any) {
		if present {
			fmt.Fprintln(&out, append([]any{name + ":"}, value...)...)
		}
	}
	stack := func(name string, s sanitizer.Stack) {
		frame, found := s.First(sanitizer.Project, sanitizer.Harness)
		field(name, found, frame.Function, frame.Position())
	}
	field("signature", true, c.Signature())
	field("kind", true, c.Kind().Family, fmt.Sprint("CWE-", c.Kind().CWE), c.Kind().Severity)
	field("message", true, c.Message)
	field("site", c.Site().File != "", c.Site().Function, c.Site().Position())
	field("access", c.Access != "", c.Access)
	field("size", c.Size != 0, c.Size)
	field("check", c.Check != "", c.Check)
	if c.Block != nil {
		field("block", true, fmt.Sprintf("%+v", *c.Block))
	}
	stack("allocated", c.Allocated)
	stack("freed", c.Freed)
	for _, other := range c.OtherLeaks {
		stack("also leaked", other)
	}
	return out.String()
}

type sample struct{ file, want, log string }

func samples(t testing.TB) []sample {
	files, err := filepath.Glob("testdata/logs/*.txt")
	if err != nil || len(files) == 0 {
		t.Fatalf("no logs: %v", err)
	}
	var all []sample
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		want, log, _ := strings.Cut(string(text), divider)
		all = append(all, sample{file, want, log})
	}
	return all
}

func write(t *testing.T, file, want, log string) {
	if err := os.WriteFile(file, []byte(want+divider+log), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestStoredLogs(t *testing.T) {
	for _, s := range samples(t) {
		if *update {
			write(t, s.file, describe(s.log), s.log)
		} else if diff := cmp.Diff(s.want, describe(s.log)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", s.file, diff)
		}
	}
}

// TestSignaturesSurviveTheBuild runs the programs with today's compiler, with other
// optimizations, with LTO and with every line moved, against the stored signatures.
func TestSignaturesSurviveTheBuild(t *testing.T) {
	stored := map[string]string{}
	for _, s := range samples(t) {
		stored[s.file] = s.want
	}
	for _, build := range []struct{ suffix, padding, flags string }{
		{"", "", "-O1"},
		{".lto", "\n\n\n", "-O2 -flto -fuse-ld=lld"},
	} {
		t.Run(build.flags, func(t *testing.T) {
			t.Parallel()
			for bug, log := range runBugs(t, build.padding, build.flags) {
				if *record && (build.suffix == "" || slices.Contains([]string{"use_after_free", "cxx_operator", "cxx_lambda"}, bug)) {
					write(t, "testdata/logs/"+bug+build.suffix+".txt", "", log)
					continue
				}
				want, _, _ := strings.Cut(stored["testdata/logs/"+bug+".txt"], "\n")
				if got, _, _ := strings.Cut(describe(log), "\n"); got != want && !*record {
					t.Errorf("%s: got %q, want %q\n%s", bug, got, want, log)
				}
			}
		})
	}
}

func runBugs(t *testing.T, padding, flags string) map[string]string {
	box, tools := testbed.Box(t), testbed.Tools(t)
	const dir sandbox.Dir = "my project"
	var bugs []string
	for _, name := range []string{"bugs.c", "bugs.cc", "harness.c"} {
		text, err := os.ReadFile("testdata/programs/" + name)
		if err != nil {
			t.Fatal(err)
		}
		testbed.Write(t, box, dir, testbed.Files{name: padding + string(text)})
		for _, m := range regexp.MustCompile(`(?m)^int (\w+)\((?:void)?\)`).FindAllStringSubmatch(string(text), -1) {
			bugs = append(bugs, m[1])
		}
	}
	compile := strings.Fields(tools.ClangXX + " -g -w -rdynamic -fsanitize=address,undefined -fno-omit-frame-pointer " +
		"-fno-optimize-sibling-calls " + flags + " -x c bugs.c harness.c -x c++ bugs.cc -o bugs")
	testbed.Run(t, box, sandbox.Command{Args: compile, WorkDir: box.Path(dir), Write: []sandbox.Dir{dir}})
	logs := map[string]string{}
	for _, bug := range bugs {
		result, err := box.Run(t.Context(), sandbox.Command{
			Args: []string{box.FilePath(dir.File("bugs")), bug}, Read: []sandbox.Dir{dir},
			Env: []string{
				"ASAN_OPTIONS=handle_abort=1:print_legend=0", "ASAN_SYMBOLIZER_PATH=" + tools.Symbolizer,
				"UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1:report_error_type=1",
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		logs[bug] = result.Output
	}
	return logs
}

func check(t *testing.T, log string) {
	c, ok := parse(log)
	if ok && (c.Class == "" || !strings.HasPrefix(c.Signature(), string(c.Class)) || c.Kind().CWE == 0) {
		t.Errorf("incomplete crash %+v from:\n%s", c, log)
	}
	if site := c.Site(); site != (sanitizer.Frame{}) && !slices.Contains(c.Stack, site) {
		t.Errorf("site %+v is not on the stack of:\n%s", site, log)
	}
}

func TestDamagedLogs(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, s := range samples(t) {
		for range 20 {
			check(t, s.log[:random.IntN(len(s.log))])
			garbled := []byte(s.log)
			for range 30 {
				garbled[random.IntN(len(garbled))] = byte(random.Uint32())
			}
			check(t, string(garbled))
		}
		// Chatter between any two frames, and CRLF, change nothing.
		noisy := regexp.MustCompile(`(?m)^( +#[1-9])`).ReplaceAllString(s.log, "progress: 50%\n$1")
		if diff := cmp.Diff(describe(s.log), describe(strings.ReplaceAll(noisy, "\n", "\r\n"))); diff != "" {
			t.Errorf("%s with noise:\n%s", s.file, diff)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, s := range samples(f) {
		f.Add(s.log)
	}
	f.Fuzz(check)
}

func TestName(t *testing.T) {
	for symbol, want := range map[string]string{
		"parse":                                "parse",
		"parse.llvm.8812":                      "parse",
		"parse.part.0":                         "parse",
		"a::parse(char const*) (.llvm.1)":      "a::parse",
		"a::parse(int, ...) [clone .cold]":     "a::parse",
		"_ZN1a5parseEi.cold":                   "a::parse",
		"a::b_v3_1::Reader<a::X<1>>::next() &": "a::Reader::next",
		"std::pair<int, int> a::two<int>(int)": "a::two",
		"a::X::operator<<(int) const":          "a::X::operator<<",
		"bool a::operator< <int>(a::X<int>)":   "a::operator<",
		"a::X::operator->()":                   "a::X::operator->",
		"a::X::operator bool() const":          "a::X::operator bool",
		"operator new[](unsigned long)":        "operator new[]",
		"a::X::~X()":                           "a::X::~X",
		"operator_table":                       "operator_table",
		"non-virtual thunk to a::X::run()":     "a::X::run",

		"a::f(int) const::'lambda0'(int)::operator()(int) const": "a::f::lambda",
		"a::f()::{lambda(int)#2}::operator()(int) const":         "a::f::lambda",
		"decltype(fp.size()) a::count<a::X>(a::X)":               "a::count",
	} {
		if got := sanitizer.Name(symbol); got != want {
			t.Errorf("Name(%q) = %q, want %q", symbol, got, want)
		}
	}
}
