package executor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"harrow/internal/library/build"
	"harrow/internal/testbed/synthtest"
	"harrow/internal/usage/prog"
)

func start(t testing.TB, s synthtest.Specimen, g *prog.Grammar) *Executor {
	t.Helper()
	e, err := Start(context.WithoutCancel(t.Context()), s.Library, build.Checked, g) // it is closed after the test has ended
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	return e
}

func run(t testing.TB, e *Executor, p prog.Program) Outcome {
	t.Helper()
	outcome, err := e.Run(p, Options{Trace: true, Timeout: 300 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func TestOutcomes(t *testing.T) {
	t.Parallel()
	s := synthtest.Read(t, synthtest.Archive(t, "testdata/faults.txtar"))
	lib := &prog.Library{Includes: []string{"faults.h"}}
	names := []string{"fine", "overflow", "overflow_elsewhere", "leak", "spin", "shift", "quit", "undeclared", "unlinked"}
	for _, name := range names {
		lib.Functions = append(lib.Functions, prog.Function{ID: name, Name: name, Params: []prog.Param{{Type: prog.Type{Spelling: "int", Class: prog.Integer}}}})
	}
	calling := func(names ...string) prog.Program {
		p := prog.Program{Library: lib}
		for _, name := range names {
			p.Steps = append(p.Steps, prog.Eval(prog.Named(prog.OpCall, name, prog.Int(40))))
		}
		return p
	}
	e := start(t, s, &prog.Grammar{Program: calling(names...)})

	for name, want := range map[string]string{"overflow": "heap-buffer-overflow at ", "leak": "detected at ", "spin": Hang, "quit": "exit status 0"} {
		if got := run(t, e, calling(name)); len(got.Fatal) != 1 || !strings.HasPrefix(got.Fatal[0], want) {
			t.Errorf("%s: got %q, want %q\n%s", name, got.Fatal, want, got.Log)
		}
	}
	if got := run(t, e, calling("shift", "fine")); len(got.Fatal) > 0 || len(got.Undefined) != 1 || !strings.HasSuffix(got.Undefined[0], "faults.c:10") {
		t.Errorf("undefined behaviour is noted and ends nothing, but got %+v", got)
	}
	alone, late, other := run(t, e, calling("overflow")), run(t, e, calling("fine", "overflow", "fine")), run(t, e, calling("overflow_elsewhere"))
	if !slices.Equal(alone.Fatal, late.Fatal) || slices.Equal(alone.Fatal, other.Fatal) {
		t.Errorf("only the first two are one fault: %q, %q, %q", alone.Fatal, late.Fatal, other.Fatal)
	}
	if got := prog.Called(prog.Straighten(lib, late.Trace).Steps); !slices.Equal(got, []string{"fine", "overflow"}) {
		t.Errorf("the trace of a crash has the calls %v", got)
	}
	for _, name := range []string{"undeclared", "unlinked"} {
		if _, err := e.Run(calling(name), Options{}); !errors.Is(err, ErrNoThunk) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func BenchmarkExperiments(b *testing.B) {
	s := synthtest.Read(b, synthtest.Archive(b, "testdata/ledger.txtar"))
	_, h := s.Harness(b)
	e := start(b, s, h.Layout.Grammar)
	p, _ := h.Layout.Program(synthtest.Input(b, h.Layout, "a payload", "ledger_new", "ledger_append", "ledger_book", "ledger_print"))
	for b.Loop() {
		if outcome := run(b, e, p); len(outcome.Fatal) > 0 {
			b.Fatal(outcome.Log)
		}
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "experiments/s")
}
