package driver

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
)

// Outcome is how one input ended.
type Outcome struct {
	Status int           // 0 if nothing went wrong; 128+n for signal n
	Log    string        // the sanitizer's report; empty for a clean run
	CPU    time.Duration // known for screened inputs; a failure's includes its report
	// Features are the edges that a screened input took, if they were asked for. One that the
	// harness refuses, by returning -1, has none.
	Features []corpus.Feature
	Notes    []Note // in their place, if those were asked for
	// Noticed says that a Lenient program met a check of pointers, at a place that no earlier input of the batch had.
	Noticed bool
}

// Failed reports whether the input crashed, hung, leaked or was stopped.
func (o Outcome) Failed() bool { return o.Status != 0 }

// Leaked reports whether the input ran to its end, but lost memory.
func (o Outcome) Leaked() bool { return o.Status == leakStatus }

// TimedOut reports whether the input was ended for the time that it took.
func (o Outcome) TimedOut() bool { return strings.Contains(o.Log, timeoutMark) }

// The driver's statuses.
const (
	noticedStatus = 75
	leakStatus    = 76
)

// targetLimits bound a process that runs inputs. Harnesses need no files and few threads.
func (p Program) targetLimits() sandbox.Limits {
	return sandbox.Limits{Time: p.patience(), Memory: p.Limits.ProcessBytes(), Processes: 64, Disk: 1 << 30}
}

// patience is the wall time after which the driver's own timers have failed to end an input.
func (p Program) patience() time.Duration { return 10*p.timeout() + 20*time.Second }

// Replay runs one input in a fresh process, with leak checks and a symbolized report.
func (r Runner) Replay(ctx context.Context, p Program, input []byte) (outcome Outcome, err error) {
	dir, err := r.Box.Scratch("replay")
	if err != nil {
		return Outcome{}, err
	}
	defer r.Box.Discard(dir, &err)
	file := dir.File("input")
	if err := r.Box.WriteFile(file, input); err != nil {
		return Outcome{}, err
	}
	result, err := r.run(ctx, p, sandbox.Command{
		Args:   []string{r.Box.FilePath(p.Binary), "run", r.Box.FilePath(file)},
		Env:    p.replayEnv(r.Tools.Symbolizer, true),
		Read:   []sandbox.Dir{p.Binary.Dir, dir},
		Stdout: io.Discard,
		Limits: p.targetLimits(),
	})
	if err != nil || result.OK() {
		return Outcome{}, err
	}
	return stopped(result), nil
}

// run runs a command of the driver's, with the program's history at hand.
func (r Runner) run(ctx context.Context, p Program, command sandbox.Command) (result sandbox.Result, err error) {
	if p.Earlier.Runs == 0 {
		return r.Box.Run(ctx, command)
	}
	dir, err := r.Box.Scratch("earlier")
	if err != nil {
		return result, err
	}
	defer r.Box.Discard(dir, &err)
	for i, input := range p.Earlier.Inputs {
		if err := r.Box.WriteFile(dir.File(fmt.Sprint(i)), input); err != nil {
			return result, err
		}
	}
	command.Read = append(command.Read, dir)
	command.Env = append(command.Env, "HARROW_EARLIER="+r.Box.Path(dir),
		fmt.Sprint("HARROW_EARLIER_COUNT=", len(p.Earlier.Inputs)), fmt.Sprint("HARROW_EARLIER_RUNS=", p.Earlier.Runs))
	return r.Box.Run(ctx, command)
}

// Mutates reports whether the harness brings a mutator of its own.
func (r Runner) Mutates(ctx context.Context, p Program) (bool, error) {
	result, err := r.Box.Run(ctx, sandbox.Command{
		Args: []string{r.Box.FilePath(p.Binary), "mutate"}, Env: p.FuzzEnv(), Read: []sandbox.Dir{p.Binary.Dir}, Limits: p.targetLimits(),
	})
	return result.OK(), err
}

// stopped turns a failed command into an outcome. Where the watchdog ended it, the log says so
// in the driver's format.
func stopped(result sandbox.Result) Outcome {
	log := finalReport(result.Output)
	if result.Breach.Limit != "" {
		kind := "resource-exhaustion"
		switch result.Breach.Limit {
		case sandbox.TimeLimit:
			kind = "timeout"
		case sandbox.MemoryLimit:
			kind = "out-of-memory"
		default:
		}
		log += fmt.Sprintf("\n==0==ERROR: harrow: %s (%s)\n", kind, result.Breach)
	}
	return Outcome{Status: max(1, result.ExitCode), Log: log}
}
