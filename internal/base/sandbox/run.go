package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"runtime"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Command is one program to run. Paths in Args, Env and WorkDir are those of [Box.Path].
type Command struct {
	Args      []string
	Env       []string // NAME=value; nothing is inherited
	WorkDir   string   // default: a private, empty temporary folder
	Read      []Dir    // mounted read-only
	Write     []Dir    // mounted writable, created if missing; none may lie inside a folder that another command writes
	HostPaths []string // host paths mounted read-only where they are
	Network   bool
	Stdin     io.Reader
	Stdout    io.Writer         // if set, takes standard output uncapped, and Result.Output holds standard error alone
	OnLine    func(line string) // is told the start of each line of Result.Output as it is printed
	Limits    Limits
	Graceful  bool // when time is up or ctx ends, send SIGINT first and give the program a moment to finish
}

// Result is how a command ended.
type Result struct {
	ExitCode int    // 128+n for a death by signal n
	Output   string // the start and the end of what it printed
	Breach   Breach // set if the watchdog ended it
	Duration time.Duration
}

// OK reports whether the command succeeded within its limits.
func (r Result) OK() bool { return r.ExitCode == 0 && r.Breach.Limit == "" }

// Tail returns the last lines of the output.
func (r Result) Tail(lines int) string {
	all := strings.Split(strings.TrimSpace(r.Output), "\n")
	return strings.Join(all[max(0, len(all)-lines):], "\n")
}

// Err describes a failure of the named program, and is nil for a success.
func (r Result) Err(program string) error {
	switch {
	case r.OK():
		return nil
	case r.Breach.Limit != "":
		return fmt.Errorf("%s was stopped: %s", program, r.Breach)
	}
	return fmt.Errorf("%s exited with status %d: %s", program, r.ExitCode, r.Tail(8))
}

// Run runs c to its end. A command that fails is a Result, not an error: the error is
// for one that could not be started, for a full disk, or for ctx having ended. No process outlives Run.
func (b *Box) Run(ctx context.Context, c Command) (result Result, err error) {
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	for _, d := range c.Write {
		if err := b.Make(d); err != nil {
			return Result{}, err
		}
	}
	tmp, err := b.Scratch("tmp")
	if err != nil {
		return Result{}, err
	}
	defer b.Discard(tmp, &err)

	c.Limits = c.Limits.withDefaults()
	output := newCapture(c.Limits.Output)
	output.onLine = c.OnLine
	cmd := b.process(c, tmp)
	if b.Protects() {
		filter, err := openFilter()
		if err != nil {
			return Result{}, err
		}
		defer func() { _ = filter.Close() }() // nothing is written to this end
		cmd.ExtraFiles = []*os.File{filter}
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, output, output
	if c.Stdout != nil {
		cmd.Stdout = c.Stdout
	}
	// A session of its own keeps the terminal's Ctrl-C from reaching the command before we do.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	cmd.WaitDelay = time.Second

	began := time.Now()
	exited, err := start(cmd)
	if err != nil {
		return Result{}, fmt.Errorf("starting %s: %w", c.Args[0], err)
	}
	dog := watchdog{box: b, command: c, family: family{leader: cmd.Process.Pid}, folders: append([]Dir{tmp}, c.Write...), output: output}
	breach, err := dog.watch(ctx, exited)
	if _, failed := errors.AsType[*exec.ExitError](err); failed || errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	result = Result{exitCode(cmd), output.String(), breach, time.Since(began)}
	if result.ExitCode != 0 && result.Breach.Limit == "" && b.nearlyFull() {
		err = fmt.Errorf("%s failed: %w", path.Base(c.Args[0]), syscall.ENOSPC)
	}
	return result, errors.Join(ctx.Err(), err)
}

// nearlyFull reports whether a failure is better laid to the disk than to the command. Tools
// meet a full disk with anything from a clear message to an abort.
func (b *Box) nearlyFull() bool {
	const reserve = 32 << 20
	var disk unix.Statfs_t
	return unix.Statfs(b.root, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < reserve
}

// start starts cmd and reports its end on the channel. The parent-death signal follows the
// starting thread, so one goroutine keeps that thread until the command is over.
func start(cmd *exec.Cmd) (<-chan error, error) {
	release, err := guard(cmd)
	if err != nil {
		return nil, err
	}
	started, exited := make(chan error), make(chan error, 1)
	go func() {
		runtime.LockOSThread() // never unlocked: the thread's personality must not be reused
		// Older ASan runtimes die at random under wide address randomization, and fixed
		// addresses let crashes be compared without symbols. Some containers refuse; that is harmless.
		const noRandomize = 0x40000
		_, _, _ = unix.Syscall(unix.SYS_PERSONALITY, noRandomize, 0, 0)
		if err := cmd.Start(); err != nil {
			started <- err
			return
		}
		started <- nil
		err := cmd.Wait()
		release()
		exited <- err
	}()
	return exited, <-started
}

func exitCode(cmd *exec.Cmd) int {
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return cmd.ProcessState.ExitCode()
}
