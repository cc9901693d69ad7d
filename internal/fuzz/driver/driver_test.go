package driver_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/build"
	"harrow/internal/testbed"
)

// unruly builds testdata/unruly.c for fuzzing.
func unruly(t *testing.T) (driver.Runner, driver.Program) {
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
	if err := builder.Link(t.Context(), library, build.Fuzz, sources, program.Binary); err != nil {
		t.Fatal(err)
	}
	return driver.Runner{Box: box, Tools: tools}, program
}

// misbehaviours pairs inputs with what their log must say. An empty text is a clean run.
var misbehaviours = []struct{ input, log string }{
	{"good", ""}, {"<", "heap-buffer-overflow"}, {">", "heap-buffer-overflow"}, {"u", "signed integer overflow"},
	{"l", "detected memory leaks"}, {"h", "harrow: timeout"}, {"x", "harrow: exit called"}, {"m", "harrow: out-of-memory"},
	{"o", ""}, {"f", "process limit"}, {"d", "disk limit"}, {"good again", ""},
}

func check(t *testing.T, input, log string, outcome driver.Outcome) {
	t.Helper()
	if outcome.Failed() != (log != "") || !strings.Contains(outcome.Log, log) {
		t.Errorf("%q: want %q, got status %d and:\n%.2000s", input, log, outcome.Status, outcome.Log)
	}
}

func TestDriver(t *testing.T) {
	runner, program := unruly(t)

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
		var inputs [][]byte
		for _, m := range misbehaviours {
			inputs = append(inputs, []byte(m.input))
		}
		files, err := corpus.Corpus{Box: runner.Box, Dir: "inputs"}.AddAll(inputs)
		if err != nil {
			t.Fatal(err)
		}
		outcomes, err := runner.Screen(t.Context(), program, driver.Batch{Inputs: files, Leaks: true})
		if err != nil || len(outcomes) != len(inputs) {
			t.Fatalf("%d outcomes, %v", len(outcomes), err)
		}
		for i, m := range misbehaviours {
			check(t, m.input, m.log, outcomes[i])
		}
		if outcomes[1].Bucket() == outcomes[2].Bucket() {
			t.Errorf("two faults share the bucket %s", outcomes[1].Bucket())
		}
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
