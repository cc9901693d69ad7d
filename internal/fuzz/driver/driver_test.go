package driver_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/build"
	"harrow/internal/testbed"
)

// unruly builds testdata/unruly.c.
func unruly(t *testing.T, variant build.Variant) (driver.Runner, driver.Program) {
	box, tools := testbed.Box(t), testbed.Tools(t)
	text, err := os.ReadFile("testdata/unruly.c")
	if err != nil {
		t.Fatal(err)
	}
	testbed.Write(t, box, "source", testbed.Files{"a.c": "int a(void) { return 0; }", "a.h": "int a(void);"})
	testbed.Write(t, box, "harness", testbed.Files{"unruly.c": string(text)})
	builder := &build.Builder{Box: box, Tools: tools, Cache: "cache"}
	library, err := builder.Record(t.Context(), build.Tree{Source: "source", Work: "build"}, build.Recipe{System: build.Bare})
	if err != nil {
		t.Fatal(err)
	}
	main, err := driver.Install(box)
	if err != nil {
		t.Fatal(err)
	}
	program := driver.Program{Binary: sandbox.File{Dir: "bin", Name: "unruly.afl"}, Timeout: time.Second}
	sources := []build.Source{{File: sandbox.File{Dir: "harness", Name: "unruly.c"}}, main}
	if err := builder.Link(t.Context(), library, variant, sources, program.Binary); err != nil {
		t.Fatal(err)
	}
	return driver.Runner{Box: box, Tools: tools}, program
}

// misbehaviours pairs inputs with what their log must say. An empty text is a clean run.
var misbehaviours = []struct{ input, log string }{
	{"good", ""}, {"<", "heap-buffer-overflow"}, {">", "heap-buffer-overflow"}, {"u", "signed integer overflow"},
	{"l", "detected memory leaks"}, {"h", "harrow: timeout"}, {"x", "harrow: exit called"}, {"m", "harrow: out-of-memory"},
	{"_", "harrow: exit called"}, {"q", "harrow: exit called"}, {"r", ""},
	{"o", ""}, {"f", "process limit"}, {"d", "disk limit"}, {"good again", ""},
}

func check(t *testing.T, input, log string, outcome driver.Outcome) {
	t.Helper()
	if outcome.Failed() != (log != "") || !strings.Contains(outcome.Log, log) {
		t.Errorf("%q: want %q, got status %d and:\n%.2000s", input, log, outcome.Status, outcome.Log)
	}
}

func screen(t *testing.T, runner driver.Runner, program driver.Program, inputs ...string) []driver.Outcome {
	t.Helper()
	batch := driver.Batch{Leaks: true, Features: true}
	for _, input := range inputs {
		file, _, err := corpus.Corpus{Box: runner.Box, Dir: "inputs"}.Add([]byte(input))
		if err != nil {
			t.Fatal(err)
		}
		batch.Inputs = append(batch.Inputs, file)
	}
	outcomes, err := runner.Screen(t.Context(), program, batch)
	if err != nil || len(outcomes) != len(inputs) {
		t.Fatalf("%d outcomes, %v", len(outcomes), err)
	}
	return outcomes
}

func TestDriver(t *testing.T) {
	t.Parallel()
	runner, program := unruly(t, build.Fuzz)

	t.Run("replay names each fault", func(t *testing.T) {
		t.Parallel()
		for _, m := range misbehaviours {
			outcome, err := runner.Replay(t.Context(), program, []byte(m.input))
			if err != nil {
				t.Fatal(err)
			}
			check(t, m.input, m.log, outcome)
		}
	})

	t.Run("in a batch a fault costs only its input", func(t *testing.T) {
		t.Parallel()
		var inputs []string
		for _, m := range misbehaviours {
			inputs = append(inputs, m.input)
		}
		outcomes := screen(t, runner, program, inputs...)
		for i, m := range misbehaviours {
			check(t, m.input, m.log, outcomes[i])
		}
		if outcomes[1].Bucket() == outcomes[2].Bucket() {
			t.Errorf("two faults share the bucket %s", outcomes[1].Bucket())
		}
	})

	t.Run("inputs that take the same edges have the same features, and a refused one has none", func(t *testing.T) {
		t.Parallel()
		o := screen(t, runner, program, "good", "~", "good too", "refused")
		if len(o[0].Features) == 0 || !slices.Equal(o[0].Features, o[2].Features) || slices.Equal(o[0].Features, o[1].Features) || len(o[3].Features) > 0 {
			t.Errorf("%+v", o)
		}
	})

	t.Run("a harness's options bound what it is given", func(t *testing.T) {
		t.Parallel()
		for terms, fails := range map[driver.Terms][2]bool{{}: {true, true}, {MaxLen: 3}: {false, true}, {MaxLen: 3, ASCII: true}: {false, false}} {
			bound := program
			bound.Terms = terms
			if o := screen(t, runner, bound, "~ too long", "~\xff"); o[0].Failed() != fails[0] || o[1].Failed() != fails[1] {
				t.Errorf("with %+v: %+v", terms, o)
			}
		}
	})

	t.Run("a fault that needs earlier inputs comes only with them", func(t *testing.T) {
		t.Parallel()
		for _, outcome := range screen(t, runner, program, "+1", "+2", "+3") {
			check(t, "one of three", "", outcome)
		}
		later := program
		later.Earlier = driver.History{Inputs: [][]byte{[]byte("+")}, Runs: 2}
		outcome, err := runner.Replay(t.Context(), later, []byte("+"))
		if err != nil {
			t.Fatal(err)
		}
		check(t, "the third", "heap-buffer-overflow", outcome)
	})

	t.Run("known undefined behaviour does not hide what lies behind it", func(t *testing.T) {
		t.Parallel()
		text, _ := os.ReadFile("testdata/unruly.c")
		before, _, _ := strings.Cut(string(text), "case 'u'")
		passing := program
		passing.Known = []string{fmt.Sprint("unruly.c:", 1+strings.Count(before, "\n"))}
		for input, log := range map[string]string{"u": "", "uu": "heap-buffer-overflow"} {
			outcome, err := runner.Replay(t.Context(), passing, []byte(input))
			if err != nil {
				t.Fatal(err)
			}
			check(t, input, log, outcome)
		}
	})
}

func TestALenientProgramNoticesStrayPointersAndGoesOn(t *testing.T) {
	t.Parallel()
	runner, program := unruly(t, build.Checked)
	check(t, "aligned?", "misaligned address", screen(t, runner, program, "aligned?")[0])
	program.Lenient = true
	o := screen(t, runner, program, "good", "aligned?", "u")
	if o[0].Noticed || !o[1].Noticed || o[1].Failed() {
		t.Errorf("%+v", o)
	}
	check(t, "u", "signed integer overflow", o[2])
}
