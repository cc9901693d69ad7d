package build

import (
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"
	"golang.org/x/sync/errgroup"

	"harrow/internal/base/sandbox"
	"harrow/internal/testbed"
)

var faulty = files{
	"Makefile": "CFLAGS = -O3 -DNDEBUG -D_FORTIFY_SOURCE=2\nlibfault.a: fault.o\n\tar rc $@ $^\n",
	"fault.h":  "int fault(char kind, int one);\n",
	"fault.c": `#include <assert.h>
#include <stdlib.h>
int fault(char kind, int one) {
    char *volatile block = calloc(1, 1), *volatile nowhere = 0;
    int result = kind == 'h' ? block[one] : kind == 's' ? 1 << 40 * one : kind == 'n' ? *nowhere : 0;
    assert(kind != 'a' && one != 0x12345678);
    free(block);
    return kind == 'u' ? 2147483647 + one : result;
}
`}

const callFault = "#include <fault.h>\n#include <stdio.h>\nint main(int argc, char **argv) { fault(*argv[1], argc - 1); return puts(\"went on\") < 0; }\n"

func TestFuzzVariantShowsFaults(t *testing.T) {
	for _, lto := range []bool{false, true} {
		t.Run(fmt.Sprint("lto=", lto), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, faulty)
			p.LTO, p.DisabledChecks = lto, []string{"shift"}
			lib := p.record(p.firstRecipe())
			program := p.link(lib, Fuzz, p.source("main.c", callFault))

			report := p.run(program, "h").Output
			contains(t, report, "heap-buffer-overflow")
			frame := regexp.MustCompile(`#0 \S+ in fault (\S+):5:`).FindStringSubmatch(report)
			if frame == nil {
				t.Fatalf("no frame in the library:\n%s", report)
			}
			name, _ := lib.Relative(p.Box, frame[1])
			equal(t, name, "fault.c")
			contains(t, p.run(program, "u").Output, "signed integer overflow", "went on")
			contains(t, p.run(program, "n").Output, "SEGV", "fault.c:5")
			contains(t, p.run(program, "a").Output, "Assertion")
			equal(t, p.run(program, "s").Output, "went on\n")
		})
	}
}

func (p project) symbols(program sandbox.File) string {
	return testbed.Run(p.T, p.Box, sandbox.Command{Args: []string{p.Tools.Nm, p.Box.FilePath(program)}, Read: []sandbox.Dir{program.Dir}})
}

func TestCmpLogIsUnsanitizedAndPlainSourcesAreUninstrumented(t *testing.T) {
	t.Parallel()
	p := newProject(t, faulty)
	lib := p.record(p.firstRecipe())
	main := p.source("main.c", "#ifdef __AFL_COMPILER\n#error instrumented\n#endif\nint call(void);\nint main(void) { return call(); }\n")
	main.Plain = true
	harness := p.source("call.cc", "extern \"C\" {\n#include <fault.h>\nint call() { delete new int; return 3 + 0 * fault('h', 1); }\n}\n")
	program := p.link(lib, CmpLog, harness, main)
	equal(t, p.run(program).ExitCode, 3)
	object, err := p.Box.Files(objectsDir(p.tree), ".")
	p.must(err)
	contains(t, p.symbols(object[0].File), "__cmplog_ins_hook", "__afl_area_ptr")
}

// coverage runs the program, and returns the lines of its LCOV report that give files and totals.
func (p project) coverage(lib *Library, program sandbox.File) (totals []string) {
	p.run(program)
	profile := p.Box.Path("profiles") + "/" + program.Name
	command := sandbox.Command{Args: []string{p.Tools.Profdata, "merge", profile + ".raw", "-o", profile}, Read: []sandbox.Dir{program.Dir}, Write: []sandbox.Dir{"profiles"}}
	testbed.Run(p.T, p.Box, command)
	command.Args = []string{p.Tools.Cov, "export", "-format=lcov", "-instr-profile=" + profile, p.Box.FilePath(program)}
	for line := range strings.SplitSeq(testbed.Run(p.T, p.Box, command), "\n") {
		if file, ok := strings.CutPrefix(line, "SF:"); ok {
			name, _ := lib.Relative(p.Box, file)
			totals = append(totals, name)
		} else if strings.HasPrefix(line, "FNF:") || strings.HasPrefix(line, "FNH:") {
			totals = append(totals, line)
		}
	}
	return totals
}

func TestCoverageCountsTheWholeLibraryAndSurvivesACrash(t *testing.T) {
	t.Parallel()
	p := newProject(t, with(tally, files{
		"src/weight.c":        "int other(void);\nint weight(char c) { return other(); }\n",
		"third_party/other.c": "#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION\nint other(void) { __builtin_trap(); }\n#else\nint other(void) { return 0; }\n#endif\n",
	}))
	lib := p.record(p.firstRecipe())
	idle := p.link(lib, Coverage, p.source("idle.c", "int main(void) { return 0; }\n"))
	crash := p.link(lib, Coverage, p.source("crash.c", "#include <tally.h>\nint main(void) { return tally(\"a\"); }\n"))
	equal(t, p.coverage(lib, idle), []string{"src/tally.c", "FNF:1", "FNH:0", "src/weight.c", "FNF:1", "FNH:0"})
	equal(t, p.coverage(lib, crash), []string{"src/tally.c", "FNF:1", "FNH:1", "src/weight.c", "FNF:1", "FNH:1"})
	if p.run(crash).ExitCode < 128 {
		t.Error("the program did not crash")
	}
}

func TestCompileErrors(t *testing.T) {
	t.Parallel()
	p := newProject(t, with(tally, files{"include/tally.h": "int tally(const char *text);\n#define BROKEN(x) (x + nothing)\n"}))
	lib := p.record(p.firstRecipe())
	out := sandbox.Dir("bin").File("program")
	for _, c := range []struct {
		name, text string
		lines      []int
		undefined  []string
	}{
		{"calls.c", "#include <tally.h>\nint main(void) {\n tally(1, 2);\n tally(\"\");\n undeclared();\n return BROKEN(1);\n}\n", []int{3, 5, 6}, nil},
		{"private.c", "\n#include \"weight.h\"\n", []int{2}, nil},
		{"innocent.c", "int a = 1;\nint a = 2;\n", []int{2}, nil},
		{"unbuilt.cc", "namespace n { int f(char); }\nint main() {\n return n::f('a');\n}\n", []int{3}, []string{"n::f(char)"}},
	} {
		err := p.Link(t.Context(), lib, Coverage, []Source{p.source(c.name, c.text)}, out)
		fault, ok := errors.AsType[*CompileError](err)
		if !ok {
			t.Fatalf("%s: got %v, want a compile error", c.name, err)
		}
		equal(t, fault.Lines, c.lines)
		equal(t, fault.Undefined, c.undefined)
		equal(t, p.Box.Exists(out), false)
	}

	inside := p.source("inside.c", "#include \"weight.h\"\n#include \"tally.c\"\nint main(void) { return weight('x'); }\n")
	inside.Internal = true
	equal(t, p.run(p.link(lib, Coverage, inside)).ExitCode, 2)
}

func TestCodeThatBuildsOnlyAsARelease(t *testing.T) {
	t.Parallel()
	p := newProject(t, with(tally, files{"Makefile": makeTally + "CFLAGS += -DNDEBUG\n",
		"src/weight.c": "#include <assert.h>\nint weight(char c) { assert(removed_long_ago); return 1; }\n"}))
	equal(t, p.evaluate(p.record(p.firstRecipe()), `tally("abc")`), 3)
}

// countCompiles puts a script in the compiler's place, and returns how to read the units that
// it was asked for since the last time. The script has to keep a log, so the sandbox is off.
func (p project) countCompiles() func() []string {
	log := path.Join(p.TempDir(), "log")
	spy := sandbox.Dir("spy").File("cc")
	*p.Box = *sandbox.New(p.Box.Host(""), sandbox.Options{Disabled: true})
	p.must(p.Box.WriteProgram(spy, fmt.Appendf(nil, "#!/bin/sh\necho \"$@\" >>%s\nexec %s \"$@\"\n", shellquote.Join(log), p.Tools.AFLFast)))
	p.Tools.AFLFast = p.Box.HostFile(spy)
	return func() []string {
		text, err := os.ReadFile(log)
		p.must(errors.Join(err, os.Remove(log)))
		return slices.Sorted(slices.Values(captures(regexp.MustCompile(`/(\w+\.c) -c `), string(text))))
	}
}

func TestOnlyWhatChangedIsCompiled(t *testing.T) {
	t.Parallel()
	p := newProject(t, tally)
	compiled := p.countCompiles()
	main := p.source("main.c", "int tally(const char *);\nint main(void) { return tally(\"ax\"); }\n")
	lib := p.record(p.firstRecipe())
	var links errgroup.Group
	for i := range 3 {
		links.Go(func() error {
			return p.Link(t.Context(), lib, CmpLog, []Source{main}, sandbox.Dir("bin").File(fmt.Sprint(i)))
		})
	}
	p.must(links.Wait())
	equal(t, filter(compiled(), func(name string) bool { return name != "main.c" }), []string{"tally.c", "weight.c"})

	p.tree = Tree{Source: "patched", Work: "work/patched"}
	p.write(with(tally, files{"src/weight.c": "int weight(char c) { return 5; }\n"}))
	patched := p.record(p.firstRecipe())
	equal(t, p.run(p.link(patched, CmpLog, main)).ExitCode, 10)
	equal(t, compiled(), []string{"weight.c"})
	name, _ := patched.Relative(p.Box, p.Box.FilePath(lib.Tree.Root().File("src/tally.c")))
	equal(t, name, "src/tally.c")

	p.write(files{"src/weight.h": "#define weight(c) 7\n"})
	equal(t, p.run(p.link(p.record(p.firstRecipe()), CmpLog, main)).ExitCode, 14)
	equal(t, compiled(), []string{"tally.c"})

	p.must(p.trimCache(0))
	equal(t, p.run(p.link(lib, CmpLog, main)).ExitCode, 3)
	equal(t, compiled(), []string{"main.c"})
}

func TestTrimmingKeepsWhatWasUsedLast(t *testing.T) {
	p := newProject(t, nil)
	for age, name := range []string{"c.o", "a.o", "b.o"} {
		testbed.Write(t, p.Box, p.Cache, files{name: "1234"})
		p.must(os.Chtimes(p.Box.HostFile(p.Cache.File(name)), time.Time{}, time.Now().Add(-time.Duration(age)*time.Hour)))
	}
	p.must(p.trimCache(8))
	names, err := listNames(p.Box, p.Cache, ".")
	p.must(err)
	equal(t, names, []string{"a.o", "c.o"})
}
