package experiment

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/build"
	"harrow/internal/usage/trace"
)

// The bounds of one examination. Both are counted, so a busy machine gives the same facts.
const (
	maxRuns = 240
	maxCost = 8 * time.Second
	// These are charged for what a run cannot time itself.
	leakCheckCost  = 60 * time.Millisecond
	exhaustionCost = time.Second
	earlierCost    = 100 * time.Microsecond
	// reportCost is let off, so that only a run which is slow on any machine counts by its true time.
	reportCost = 100 * time.Millisecond
)

// lab runs plans on a traced harness.
type lab struct {
	subject replay.Subject
	program driver.Program
	leaks   bool // whether plans look for lost blocks

	runs int
	cost time.Duration
	// err is the first failure of the machine. Nothing runs after it, and it voids all results.
	err error
}

// run is a plan that has been carried out.
type run struct {
	*trace.Trace
	crash *sanitizer.Crash // without symbols; nil if nothing went wrong
	log   string
}

// newLab links the subject's harness with the tracer, once for each revision and build.
func newLab(ctx context.Context, subject replay.Subject, surface *surface) (*lab, error) {
	lib, binary := subject.Library, subject.Program.Binary
	table, err := trace.Functions(surface.symbols)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%.6x", sha256.Sum256(slices.Concat(trace.Runtime, table)))
	program := subject.Program
	program.Binary = binary.Dir.File(binary.Name + ".traced-" + key)
	defines := func(symbol string) bool {
		main := subject.Revision.Terms.Program
		return surface.defines(symbol) || symbol == build.EntrySymbol && !replay.Exercises(lib.Library, main)
	}
	boundary := trace.Boundary{Defines: defines, OfFile: func(file string) trace.Side {
		_, owner := subject.Locate(file)
		return map[sanitizer.Owner]trace.Side{sanitizer.Harness: trace.Harness, sanitizer.Project: trace.Library}[owner]
	}}
	variant := build.Variant(strings.TrimPrefix(path.Ext(binary.Name), "."))
	return &lab{subject: subject, program: program}, lib.LinkOnce(ctx, variant, program.Binary, func() ([]build.Source, error) {
		sources, err := subject.Sources()
		if err != nil {
			return nil, err
		}
		for i := range sources {
			if sources[i].Plain {
				continue
			}
			sources[i].Flags = slices.Concat(sources[i].Flags, trace.Flags)
			sources[i].Rewrite = func(ir []byte) []byte { return trace.Instrument(ir, boundary) }
		}
		dir := sandbox.Dir("work/tracer").Join(key)
		runtime := build.Source{File: dir.File("harrow_trace.c"), Plain: true}
		functions := build.Source{File: dir.File("harrow_functions.c")}
		main, err := driver.Install(lib.Box)
		return append(sources, runtime, functions, main), errors.Join(err, lib.Box.WriteFile(runtime.File, trace.Runtime),
			lib.Box.WriteFile(functions.File, table))
	})
}

// try carries out plans until done says so, or the bounds are reached. It reports whether done did.
func (l *lab) try(ctx context.Context, plans []trace.Plan, done func(i int, r run) bool) bool {
	for next := 0; next < len(plans) && l.err == nil && l.runs < maxRuns && l.cost < maxCost; {
		// A batch saves starting the sandbox, but goes on past its answer.
		size := 12
		if l.runs > 0 && l.cost/time.Duration(l.runs) > 25*time.Millisecond {
			size = 2
		}
		var runs []run
		runs, l.err = l.batch(ctx, plans[next:min(len(plans), next+size)])
		for i, r := range runs {
			if done(next+i, r) {
				return true
			}
		}
		next += size
	}
	return false
}

func (l *lab) batch(ctx context.Context, plans []trace.Plan) (runs []run, err error) {
	box := l.subject.Library.Box
	inputs, err := box.Scratch("plans")
	if err != nil {
		return nil, err
	}
	defer box.Discard(inputs, &err)
	traces, err := box.Scratch("traces")
	if err != nil {
		return nil, err
	}
	defer box.Discard(traces, &err)
	batch := driver.Batch{Env: []string{trace.Folder + "=" + box.Path(traces)}, Write: []sandbox.Dir{traces}}
	for i, plan := range plans {
		plan.Leaks = l.leaks
		batch.Inputs = append(batch.Inputs, inputs.File(fmt.Sprint(i)))
		if err := box.WriteFile(batch.Inputs[i], plan.Encode(i)); err != nil {
			return nil, err
		}
	}
	outcomes, err := l.subject.Driver().Screen(ctx, l.program, batch)
	if err != nil {
		return nil, err
	}
	for i, outcome := range outcomes {
		text, err := box.ReadFile(traces.File(fmt.Sprint(i)), trace.MaxSize)
		if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, sandbox.ErrTooLarge) {
			return nil, err
		}
		r := run{Trace: trace.Parse(text, outcome.Log), log: outcome.Log}
		if outcome.Status != trace.Ended || !r.Ended {
			r.crash = new(replay.Parse(outcome))
		}
		runs = append(runs, r)
		l.runs++
		l.cost += max(l.costOf(r)+time.Duration(l.program.Earlier.Runs)*earlierCost, outcome.CPU-reportCost)
	}
	return runs, nil
}

func (l *lab) costOf(r run) time.Duration {
	if r.crash == nil {
		return r.CPU
	}
	switch r.crash.Kind().Family {
	case sanitizer.Time:
		return l.program.Timeout
	case sanitizer.Lost:
		return r.CPU + leakCheckCost
	case sanitizer.Memory:
		if r.crash.Size == 0 { // it filled the heap
			return exhaustionCost
		}
	default:
	}
	if l.program.Timeout > firstTimeout*2 { // the fault is known to come late
		return l.program.Timeout / 2
	}
	return 0
}
