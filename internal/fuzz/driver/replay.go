package driver

import (
	"context"
	"fmt"
	"io"
	"time"

	"harrow/internal/base/sandbox"
)

// Outcome is how one input ended.
type Outcome struct {
	Status int           // 0 if nothing went wrong; 128+n for signal n
	Log    string        // the sanitizer's report; empty for a clean run
	CPU    time.Duration // known for screened inputs that ran clean
}

// Failed reports whether the input crashed, hung, leaked or was stopped.
func (o Outcome) Failed() bool { return o.Status != 0 }

// Leaked reports whether the input ran to its end, but lost memory.
func (o Outcome) Leaked() bool { return o.Status == leakStatus }

const leakStatus = 76

// targetLimits bound a process that runs inputs. Harnesses need no files and few threads.
func targetLimits(runTime time.Duration) sandbox.Limits {
	return sandbox.Limits{Time: runTime, Memory: 3 * HeapLimitMB << 20, Processes: 64, Disk: 1 << 30}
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
	result, err := r.Box.Run(ctx, sandbox.Command{
		Args:   []string{r.Box.FilePath(p.Binary), "run", r.Box.FilePath(file)},
		Env:    p.replayEnv(r.Tools.Symbolizer, true),
		Read:   []sandbox.Dir{p.Binary.Dir, dir},
		Stdout: io.Discard,
		Limits: targetLimits(p.patience()),
	})
	if err != nil || result.OK() {
		return Outcome{}, err
	}
	return stopped(result), nil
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
