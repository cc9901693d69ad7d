// Package afl runs afl-fuzz and afl-tmin, and reads what they leave behind.
package afl

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/base/toolchain"
	"harrow/internal/fuzz/driver"
)

// Runner runs AFL++ in a workspace.
type Runner struct {
	Box   *sandbox.Box
	Tools toolchain.Tools
}

// Job is one run of afl-fuzz. It is plain data, and safe to repeat.
type Job struct {
	Program  driver.Program `json:"program"`
	Seeds    sandbox.Dir    `json:"seeds"`
	Output   sandbox.Dir    `json:"output"`
	Duration time.Duration  `json:"duration"`           // start-up included
	CmpLog   bool           `json:"cmplog,omitempty"`   // solve comparisons, for which Program is a CmpLog build
	Schedule string         `json:"schedule,omitempty"` // AFL++'s power schedule
	Env      []string       `json:"env,omitempty"`      // for custom mutators
	Read     []sandbox.Dir  `json:"read,omitempty"`     // what they need
}

// Failure is afl-fuzz ending before its time. What it had found is still in Job.Output.
type Failure struct {
	Reason string
	Output string
}

func (f *Failure) Error() string { return f.Reason }

// toolEnv holds for all of AFL++'s tools. Sandboxes cannot see each other, so with affinity
// on they would all bind the same core.
var toolEnv = []string{
	"AFL_NO_UI=1", "AFL_SKIP_CPUFREQ=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1", "AFL_NO_AFFINITY=1",
	"AFL_FAST_CAL=1", "AFL_NO_CRASH_README=1", "AFL_FORKSRV_INIT_TMOUT=30000",
}

func timeoutArgs(p driver.Program) []string {
	return []string{"-t", fmt.Sprint(p.Limits.Slow().Milliseconds())}
}

func limits(p driver.Program, runTime time.Duration) sandbox.Limits {
	return sandbox.Limits{Time: runTime, Memory: p.Limits.ProcessBytes(), Processes: 64, Disk: 4 << 30}
}

// Fuzz runs the job and returns how long it really took. Crashes do not end it. If ctx ends,
// afl-fuzz gets a moment to finish writing.
func (r Runner) Fuzz(ctx context.Context, job Job) (time.Duration, error) {
	if err := r.Box.Remove(job.Output); err != nil {
		return 0, err
	}
	counter := job.Output.File(counterFile)
	if err := r.Box.WriteFile(counter, make([]byte, 8)); err != nil {
		return 0, err
	}
	// The seeds are a read-only mount of their own, so afl-fuzz copies them instead of
	// linking them and trimming our files in place. Our deadline stands in for -V, which
	// leaves out start-up.
	args := append([]string{r.Tools.AFLFuzz, "-i", r.Box.Path(job.Seeds), "-o", r.Box.Path(job.Output.Join(findsDir))}, timeoutArgs(job.Program)...)
	read := append([]sandbox.Dir{job.Program.Binary.Dir, job.Seeds}, job.Read...)
	if job.CmpLog {
		args = append(args, "-c", "0", "-l", "2")
	}
	if job.Program.MaxLen > 0 {
		args = append(args, "-G", fmt.Sprint(job.Program.MaxLen))
	}
	if job.Schedule != "" {
		args = append(args, "-p", job.Schedule)
	}
	env := []string{
		"HARROW_COUNTER=" + r.Box.FilePath(counter), "HARROW_BINARY=" + r.Box.FilePath(job.Program.Binary),
		// Or it would run each slow input again for a second, which a few of them make most of a round. Triage tells slow from stuck.
		fmt.Sprint("AFL_HANG_TMOUT=", job.Program.Limits.Slow().Milliseconds()),
	}
	result, err := r.Box.Run(ctx, sandbox.Command{
		Args:     append(args, "--", r.Box.FilePath(job.Program.Binary)),
		Env:      slices.Concat(toolEnv, job.Program.FuzzEnv(), job.Env, env),
		Read:     read,
		Write:    []sandbox.Dir{job.Output},
		Limits:   limits(job.Program, job.Duration),
		Graceful: true,
	})
	if err != nil || result.Breach.Limit == sandbox.TimeLimit {
		return result.Duration, err
	}
	return result.Duration, &Failure{explain(result), result.Output}
}

var (
	escapes  = regexp.MustCompile(`\x1b[\[()][0-9;?]*[A-Za-z]|[\x0e\x0f]`)
	lastWord = regexp.MustCompile(`(?:PROGRAM ABORT|SYSTEM ERROR) : (.*)(?:\n.*\n\s*OS message : (.*))?`)
)

func explain(result sandbox.Result) string {
	result.Output = escapes.ReplaceAllString(result.Output, "")
	switch match := lastWord.FindStringSubmatch(result.Output); {
	case result.Breach.Limit != "":
		return "afl-fuzz was stopped: " + result.Breach.String()
	case match != nil:
		return "afl-fuzz gave up: " + strings.TrimSuffix(strings.TrimSpace(match[1])+": "+match[2], ": ")
	case result.ExitCode > 128:
		return fmt.Sprintf("afl-fuzz was killed by signal %d", result.ExitCode-128)
	}
	return fmt.Sprintf("afl-fuzz ended early with status %d: %s", result.ExitCode, result.Tail(1))
}
