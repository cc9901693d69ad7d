// Package executor runs Programs without compiling them. It links a library once, with a typed thunk
// for each function, constant and field, and an interpreter that takes Programs as data. Each runs
// in a fork, under AddressSanitizer, UndefinedBehaviorSanitizer and LeakSanitizer.
package executor

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
	"harrow/internal/usage/csource"
	"harrow/internal/usage/prog"
)

//go:embed c/interpreter.c
var interpreter []byte

// ErrNoThunk means that a Program needs something which is not in the executor, or did not compile.
var ErrNoThunk = errors.New("the executor has no thunk")

// Executor is a running executor. It runs one Program at a time.
type Executor struct {
	library *prog.Library
	thunks  map[shape]int

	box               *sandbox.Box
	dir               sandbox.Dir
	requests, replies *os.File
	ended             chan error
}

// shape is what a thunk does: a value without its operands.
type shape struct {
	op       prog.Op
	name, of string
	typ      prog.Type
	count    int64
}

func shapeOf(v prog.Value) shape { return shape{v.Op, v.Name, v.Of, v.Type, v.Int} }

// heapLimit caps the live heap of a Program, as the driver does that of an input.
const heapLimit = 2048 << 20

// Start links and starts an executor for the Programs that can be made of the calls and constants in
// a grammar. It runs until it is closed, or the context ends. The variant must have the sanitizers.
func Start(ctx context.Context, lib *built.Library, variant build.Variant, g *prog.Grammar) (_ *Executor, err error) {
	box := lib.Box
	e := &Executor{library: g.Library, box: box, ended: make(chan error, 1)}
	if e.dir, err = box.Scratch("executor"); err != nil {
		return nil, err
	}
	binary := e.dir.Join("bin").File("executor")
	if err = e.link(ctx, lib, variant, vocabulary(g), binary); err == nil {
		err = e.start(ctx, binary)
	}
	if err != nil {
		box.Discard(e.dir, &err)
		return nil, err
	}
	return e, nil
}

// vocabulary returns a case for each thunk that a grammar's Programs can need.
func vocabulary(g *prog.Grammar) (cases []prog.Case) {
	known := map[shape]bool{}
	add := func(v prog.Value) {
		if needsThunk(v.Op) && !known[shapeOf(v)] {
			known[shapeOf(v)], cases = true, append(cases, prog.Case{Number: len(cases), Steps: []prog.Step{prog.Eval(v)}})
		}
	}
	for _, op := range []prog.Op{prog.OpBuffer, prog.OpText, prog.OpRoom, prog.OpStart, prog.OpSize, prog.OpEnd} {
		add(prog.Make(op))
	}
	for _, list := range g.Lists {
		for _, value := range list.Values {
			add(prog.Constant(value, list.Type))
		}
	}
	for _, rule := range append(slices.Clone(g.Rules), prog.Routine{Steps: g.Steps}) {
		for v := range prog.Values(rule.Steps) {
			add(*v)
		}
	}
	return cases
}

func needsThunk(op prog.Op) bool {
	return op.Allocates() || slices.Contains([]prog.Op{
		prog.OpCall, prog.OpConstant, prog.OpCallback, prog.OpField, prog.OpStore, prog.OpAs, prog.OpRelease, prog.OpJump,
		prog.OpPiece, prog.OpPassOn, prog.OpStart, prog.OpEnd, prog.OpSize, prog.OpSupply,
	}, op)
}

// link leaves out the thunks that do not compile, until the rest do.
func (e *Executor) link(ctx context.Context, lib *built.Library, variant build.Variant, cases []prog.Case, binary sandbox.File) error {
	// The interpreter has one place, so that it is compiled once for a workspace.
	main, thunks := sandbox.Dir("work/executor").File("interpreter.c"), e.dir.Join("source").File("thunks.c")
	if e.library.CXX {
		thunks.Name += "c"
	}
	if err := e.box.WriteFile(main, interpreter); err != nil {
		return err
	}
	for {
		source, err := csource.Thunks(e.library, cases)
		if err == nil {
			err = e.box.WriteFile(thunks, []byte(source.Text))
		}
		if err == nil {
			err = lib.Builder().Link(ctx, lib.Library, variant, []build.Source{{File: thunks, Flags: e.library.Flags}, {File: main, Plain: true}}, binary)
		}
		broken := map[int]bool{}
		if compile, ok := errors.AsType[*build.CompileError](err); ok {
			for _, line := range compile.Lines {
				for _, c := range append(slices.Clone(source.At(line).Users), source.At(line).Case) {
					if c != nil {
						broken[c.Number] = true
					}
				}
			}
		}
		if len(broken) == 0 {
			e.thunks = map[shape]int{}
			for _, c := range cases {
				e.thunks[shapeOf(c.Steps[0].Value)] = c.Number
			}
			return err
		}
		cases = slices.DeleteFunc(cases, func(c prog.Case) bool { return broken[c.Number] })
	}
}

func (e *Executor) start(ctx context.Context, binary sandbox.File) error {
	stdin, requests, err := os.Pipe()
	if err != nil {
		return err
	}
	replies, stdout, err := os.Pipe()
	if err != nil {
		return errors.Join(err, stdin.Close(), requests.Close())
	}
	e.requests, e.replies = requests, replies
	go func() {
		result, err := e.box.Run(ctx, sandbox.Command{
			Args: []string{e.box.FilePath(binary)},
			Env: []string{
				"ASAN_OPTIONS=symbolize=0:exitcode=77:handle_abort=1:handle_sigill=1:handle_sigtrap=1:detect_stack_use_after_return=1:" +
					"leak_check_at_exit=0:print_legend=0:detect_odr_violation=0:max_allocation_size_mb=" + fmt.Sprint(heapLimit>>20),
				"UBSAN_OPTIONS=symbolize=0", "LSAN_OPTIONS=symbolize=0",
			},
			Read: []sandbox.Dir{binary.Dir}, Stdin: stdin, Stdout: stdout,
			Limits: sandbox.Limits{Time: time.Hour, Memory: 3 * heapLimit, Processes: 64, Disk: 1 << 30},
		})
		e.ended <- errors.Join(cmp.Or(err, result.Err("the executor")), stdin.Close(), stdout.Close())
	}()
	return nil
}

// Options are the terms of one run.
type Options struct {
	Timeout time.Duration // CPU time; default one second
	Trace   bool
}

// Run runs a Program of the library that the executor was started for.
func (e *Executor) Run(p prog.Program, o Options) (Outcome, error) {
	encoded, err := e.encode(p)
	if err != nil {
		return Outcome{}, err
	}
	if _, err := e.requests.Write(encoded.request(o)); err != nil {
		return Outcome{}, fmt.Errorf("%w: %w", ErrEnded, err)
	}
	outcome, err := readOutcome(e.replies, encoded.values)
	if err != nil {
		return Outcome{}, fmt.Errorf("%w: %w", ErrEnded, err)
	}
	return outcome, nil
}

// ErrEnded means that the executor's process is gone. Close says why.
var ErrEnded = errors.New("the executor has ended")

// Close ends the executor, and removes its files.
func (e *Executor) Close() (err error) {
	defer e.box.Discard(e.dir, &err)
	return errors.Join(e.requests.Close(), <-e.ended, e.replies.Close())
}
