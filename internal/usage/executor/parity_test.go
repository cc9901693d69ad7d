package executor

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"harrow/internal/base/sandbox"
	"harrow/internal/testbed"
	"harrow/internal/testbed/synthtest"
	"harrow/internal/usage/csource"
	"harrow/internal/usage/layout"
	"harrow/internal/usage/prog"
)

var (
	said = regexp.MustCompile(`(?m)^> .*$`)
	// definition is the head of a function at the top level of a specimen.
	definition = regexp.MustCompile(`(?m)^(?:\w[\w:<>]* [*&]?)*[\w:~]+\([^{};=]*\)(?: const)? \{`)
)

// talkative has each function of a source file say that it is entered.
func talkative(files testbed.Files, name string) testbed.Files {
	files[name] = "#include <stdio.h>\n" + definition.ReplaceAllString(files[name], `$0 fprintf(stderr, "> %s\n", __PRETTY_FUNCTION__);`)
	return files
}

func readFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func randomInput(random *rand.Rand, l layout.Layout) []byte {
	payloads := []string{"plan\n buy milk\n sell cow", "one \"two\"??/ \x00\xff3" + prog.Marker + "four", "", "even", "ab!"}
	input := l.Seed([]byte(payloads[random.IntN(len(payloads))]))
	_, trailer := l.Split(input)
	for i := range trailer {
		trailer[i] = byte(random.IntN([]int{1, 2, 8, 256}[random.IntN(4)]))
	}
	for at := l.Options; at < len(trailer); at += l.SlotSize {
		trailer[at] = byte(random.IntN(len(l.Calls) + 1))
	}
	return input
}

// The library must see the same calls from a harness, from the Program that its input decodes to,
// from that Program in a straight line, and from the file that is printed of it.
func TestRandomProgramsBehaveAlikeEverywhere(t *testing.T) {
	t.Parallel()
	const others = "../synth/testdata/"
	for name, specimen := range map[string]struct {
		files   testbed.Files
		entries []string
		printed int
	}{
		"values":   {synthtest.Archive(t, "testdata/ledger.txtar"), []string{""}, 16},
		"machines": {talkative(synthtest.Archive(t, others+"machines.txtar"), "machines.c"), []string{"pusher_feed", "pipe_code", "lexer_next", "decoder_read_all"}, 4},
		"contents": {talkative(synthtest.Archive(t, others+"picture.txtar"), "picture.c"), []string{"picture_decode"}, 2},
		"rows":     {talkative(synthtest.Archive(t, others+"raster.txtar"), "raster.c"), []string{"raster_init"}, 3},
		"classes": {talkative(testbed.Files{
			"outline.h": readFile(t, others+"outline/outline.h"), "outline.cc": readFile(t, others+"outline/outline.cc"),
		}, "outline.cc"), []string{""}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := synthtest.Read(t, specimen.files)
			for _, entry := range specimen.entries {
				compare(t, s, strings.Fields(entry), specimen.printed)
			}
		})
	}
}

// compare runs inputs in the harness and the executor, and the first few as printed files too.
func compare(t *testing.T, s synthtest.Specimen, entries []string, printed int) {
	const inputs = 40
	_, h := s.Harness(t, entries...)
	e, random, extension := start(t, s, h.Layout.Grammar), rand.New(rand.NewPCG(1, 2)), h.Language.Extension()
	files := testbed.Files{"harness" + extension: h.Source, "dispatch.c": readFile(t, "testdata/dispatch.c"), "programs.h": "#define PROGRAMS"}
	sources, want, calls := []string{"harness" + extension, s.Units[0].File, "dispatch.o"}, map[string][]string{}, 0
	for n := range inputs {
		input, name := randomInput(random, h.Layout), fmt.Sprint("inputs/", n)
		whole, _ := h.Layout.Program(input)
		outcome := run(t, e, whole)
		files[name], want[name] = string(input), said.FindAllString(outcome.Log, -1)
		calls += len(want[name])

		straight := prog.Roll(prog.Straighten(whole.Library, outcome.Trace))
		again := run(t, e, straight)
		if diff := cmp.Diff(want[name], said.FindAllString(again.Log, -1)); diff != "" || len(outcome.Fatal)+len(again.Fatal) > 0 {
			t.Fatalf("%v: input %d fails with %v, and in a straight line with %v:\n%s\n%s", entries, n, outcome.Fatal, again.Fatal, diff, again.Log)
		}
		if n >= printed {
			continue
		}
		if n%2 == 0 {
			straight = prog.Brief(straight)
		}
		source, _, err := csource.Plain(straight, csource.Test{Careful: n%2 == 1})
		if err != nil {
			t.Fatal(err)
		}
		head := fmt.Sprintf("int program_%d(void)", n)
		if whole.CXX {
			head = `extern "C" ` + head
		}
		sources, want[fmt.Sprint(n)] = append(sources, fmt.Sprint(n, extension)), want[name]
		files[fmt.Sprint(n, extension)] = strings.Replace(source.Text, "int main(void)", head, 1)
		files["programs.h"] += fmt.Sprintf(" X(%d)", n)
	}
	if calls < 4*inputs {
		t.Fatalf("%v: the library told of only %d calls", entries, calls)
	}

	testbed.Write(t, s.Box, s.Tree.Root(), files)
	command := func(args ...string) sandbox.Command {
		return sandbox.Command{Args: args, Env: []string{"ASAN_OPTIONS=symbolize=0"}, WorkDir: s.Box.Path(s.Tree.Root()), Write: []sandbox.Dir{s.Tree.Work}}
	}
	testbed.Run(t, s.Box, command(s.Tools.Clang, "-c", "dispatch.c"))
	compiler := []string{s.Tools.Clang, "-Wall", "-Werror", "-fsanitize=address", "-fuse-ld=lld", "-I.", "-o", "all"}
	if h.Layout.Grammar.CXX {
		compiler = append(compiler, "--driver-mode=g++", "-std=c++17")
	}
	testbed.Run(t, s.Box, command(slices.Concat(compiler, sources)...))
	for name, calls := range want {
		if diff := cmp.Diff(calls, said.FindAllString(testbed.Run(t, s.Box, command("./all", name)), -1)); diff != "" {
			t.Fatalf("%v: %s differs from the executor:\n%s\n%s", entries, name, diff, files[name+extension])
		}
	}
}
