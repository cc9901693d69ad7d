// Package repro turns a failing input of a generated harness into the shortest Program that fails
// alike, printed as a maintainer would write it.
package repro

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"harrow/internal/library/build"
	"harrow/internal/library/built"
	"harrow/internal/usage/csource"
	"harrow/internal/usage/executor"
	"harrow/internal/usage/layout"
	"harrow/internal/usage/prog"
)

// Request is a failing input, and the means to try Programs.
type Request struct {
	Library *built.Library
	Variant build.Variant // on which the input fails; default build.Fuzz
	Layout  layout.Layout
	Input   []byte // its choices should be cut already, since only the harness knows which are valid
	// Undefined is the file:line of the fault, if that is undefined behaviour.
	Undefined string
	Test      csource.Test
	// Confirm builds and runs a file, and reports whether it shows the fault.
	Confirm func(ctx context.Context, source string) (bool, error)
}

// Reproducer is a Program that was confirmed to fail.
type Reproducer struct {
	Program prog.Program
	Source  string
	Calls   []string // the lines of its main function that do the work
}

// ErrNoProgram means that the harness has no grammar, or that no Program fails as it does.
var ErrNoProgram = errors.New("no short program shows the fault")

// Cutting is bounded by runs and by their CPU time, so a busy machine gives the same reproducer.
const (
	maxRuns = 800
	maxCPU  = 4 * time.Second
	runCPU  = time.Second
)

// Write returns the reproducer of an input.
func Write(ctx context.Context, r Request) (Reproducer, error) {
	whole, ok := r.Layout.Program(r.Input)
	if !ok {
		return Reproducer{}, fmt.Errorf("%w: its harness is only source", ErrNoProgram)
	}
	candidates, err := r.cut(ctx, whole)
	if err != nil {
		return Reproducer{}, err
	}
	var tried []string
	for _, c := range candidates {
		r.Test.Careful = c.careful
		source, calls, err := csource.Plain(c.program, r.Test)
		if err != nil {
			return Reproducer{}, fmt.Errorf("%w: %w", ErrNoProgram, err)
		}
		if slices.Contains(tried, source.Text) {
			continue
		}
		tried = append(tried, source.Text)
		if fails, err := r.Confirm(ctx, source.Text); fails || err != nil {
			return Reproducer{c.program, source.Text, calls}, err
		}
	}
	return Reproducer{}, fmt.Errorf("%w: none fails alike once it is compiled", ErrNoProgram)
}

type candidate struct {
	program prog.Program
	careful bool
}

// cut returns straight Programs that may show the fault, the best first.
func (r Request) cut(ctx context.Context, whole prog.Program) (candidates []candidate, err error) {
	e, err := executor.Start(ctx, r.Library, cmp.Or(r.Variant, build.Fuzz), &prog.Grammar{Program: whole})
	if err == nil {
		c := &cutter{executor: e, undefined: r.Undefined}
		candidates = c.cut(whole)
		err = cmp.Or(e.Close(), c.err)
	}
	// Whatever the library does to the executor, the harness still shows the fault.
	if err != nil && ctx.Err() == nil && !errors.Is(err, ErrNoProgram) {
		err = fmt.Errorf("%w: %w", ErrNoProgram, err)
	}
	return candidates, err
}

type cutter struct {
	executor  *executor.Executor
	undefined string
	fatal     string // the fault, unless it is undefined behaviour
	runs      int
	cpu       time.Duration
	err       error
}

func (c *cutter) cut(whole prog.Program) []candidate {
	first := c.run(whole, true)
	if c.undefined == "" && len(first.Fatal) > 0 {
		c.fatal = first.Fatal[0]
	}
	if !c.shows(first) || first.Trace == nil {
		c.err = cmp.Or(c.err, fmt.Errorf("%w: it does not fail alike in the executor, or makes too many calls", ErrNoProgram))
		return nil
	}
	uncut := prog.Roll(prog.Straighten(whole.Library, first.Trace))
	shortest := uncut
	// A Program that outlasts a short limit may still end within the test's, so a hang loses no bytes.
	if c.fatal != executor.Hang {
		if last := c.run(prog.Shrink(prog.Minimize(whole, c.holds), c.holds), true); c.shows(last) && last.Trace != nil {
			shortest = prog.Roll(prog.Straighten(whole.Library, last.Trace))
		}
	}
	c.runs, c.cpu = 0, 0
	shortest = prog.Roll(prog.Minimize(shortest, c.holds))
	c.runs, c.cpu = 0, 0
	simplest := prog.Simplify(shortest, c.holds)
	return []candidate{{prog.Brief(simplest), false}, {simplest, false}, {shortest, true}, {uncut, true}}
}

func (c *cutter) run(p prog.Program, trace bool) executor.Outcome {
	if c.err != nil {
		return executor.Outcome{}
	}
	outcome, err := c.executor.Run(p, executor.Options{Timeout: runCPU, Trace: trace})
	c.err, c.runs, c.cpu = err, c.runs+1, c.cpu+outcome.CPU
	return outcome
}

func (c *cutter) holds(p prog.Program) bool {
	return c.runs < maxRuns && c.cpu < maxCPU && c.shows(c.run(p, false))
}

func (c *cutter) shows(o executor.Outcome) bool {
	if c.undefined == "" {
		return slices.Contains(o.Fatal, c.fatal)
	}
	return slices.ContainsFunc(o.Undefined, func(place string) bool {
		return strings.HasSuffix("/"+place, "/"+strings.TrimPrefix(c.undefined, "/"))
	})
}
