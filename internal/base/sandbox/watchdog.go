package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"
	"time"
)

// Limits bound one command. A zero field takes its default.
type Limits struct {
	Time      time.Duration // default 10 minutes
	Memory    int64         // resident bytes of all its processes; default 8 GiB
	Processes int           // default 512
	Disk      int64         // bytes in its writable folders; default 16 GiB
	Output    int           // bytes of output kept; default 256 KiB
}

const (
	// floodBytes of output mean a program stuck in a printing loop; no build log comes near.
	// afl-fuzz logs each turn for hours, so every second allows for steadyBytes more.
	floodBytes, steadyBytes = 1 << 30, 1 << 20
	// entryBytes is charged per file, so that millions of empty ones count too.
	entryBytes   = 4096
	pollInterval = 100 * time.Millisecond
	gracePeriod  = 5 * time.Second
)

func (l Limits) withDefaults() Limits {
	return Limits{
		Time:      cmp.Or(l.Time, 10*time.Minute),
		Memory:    cmp.Or(l.Memory, 8<<30),
		Processes: cmp.Or(l.Processes, 512),
		Disk:      cmp.Or(l.Disk, 16<<30),
		Output:    cmp.Or(l.Output, 256<<10),
	}
}

// Limit names one thing that the watchdog caps.
type Limit string

// The limits that end a command.
const (
	TimeLimit    Limit = "time"
	MemoryLimit  Limit = "memory"
	ProcessLimit Limit = "process"
	DiskLimit    Limit = "disk"
	OutputLimit  Limit = "output"
)

// Breach is a limit that a command passed. The zero value is none.
type Breach struct {
	Limit   Limit
	Allowed string
}

func (b Breach) String() string {
	return fmt.Sprintf("it passed the %s limit of %s", b.Limit, b.Allowed)
}

// watchdog enforces Limits by polling, since bubblewrap caps nothing, and rlimits neither
// bind root nor leave room for ASan's address space.
type watchdog struct {
	box       *Box
	command   Command
	family    family
	folders   []Dir
	output    *capture
	began     time.Time
	nextWeigh time.Time
}

// watch returns once the command and all its descendants are gone, with the error of Wait.
func (w *watchdog) watch(ctx context.Context, exited <-chan error) (Breach, error) {
	if w.box.options.Disabled {
		defer w.signalAll(syscall.SIGKILL) // no pid namespace sweeps up strays
	}
	limits := w.command.Limits
	deadline, poll := time.NewTimer(limits.Time), time.NewTicker(pollInterval)
	defer deadline.Stop()
	defer poll.Stop()
	w.began, w.nextWeigh = time.Now(), time.Now().Add(time.Second)
	for {
		select {
		case err := <-exited:
			return Breach{}, err
		case <-ctx.Done():
			return Breach{}, w.stop(exited, w.command.Graceful)
		case <-deadline.C:
			return Breach{TimeLimit, limits.Time.String()}, w.stop(exited, w.command.Graceful)
		case <-poll.C:
			if breach := w.inspect(limits); breach.Limit != "" {
				return breach, w.stop(exited, false)
			}
		}
	}
}

func (w *watchdog) inspect(limits Limits) Breach {
	members := w.family.members()
	var resident int64
	for _, p := range members {
		resident += p.resident
	}
	switch {
	case len(members) > limits.Processes:
		return Breach{ProcessLimit, fmt.Sprint(limits.Processes)}
	case resident > limits.Memory:
		return Breach{MemoryLimit, mebibytes(limits.Memory)}
	case w.output.total.Load() > floodBytes+steadyBytes*int64(time.Since(w.began).Seconds()):
		return Breach{OutputLimit, mebibytes(floodBytes)}
	case time.Now().After(w.nextWeigh) && w.weigh() > limits.Disk:
		return Breach{DiskLimit, mebibytes(limits.Disk)}
	}
	return Breach{}
}

// weigh sums the writable folders, and spaces the walks so that they cost 2% of a core at most.
func (w *watchdog) weigh() (total int64) {
	began := time.Now()
	for _, d := range w.folders {
		// Files come and go under a running command, so errors mean nothing here.
		_ = filepath.WalkDir(w.box.Host(d), func(_ string, entry fs.DirEntry, err error) error {
			if err == nil {
				if info, err := entry.Info(); err == nil {
					total += entryBytes + info.Size()
				}
			}
			return nil
		})
	}
	w.nextWeigh = time.Now().Add(max(time.Second, 50*time.Since(began)))
	return total
}

func (w *watchdog) stop(exited <-chan error, graceful bool) error {
	if graceful {
		w.interrupt()
		select {
		case err := <-exited:
			return err
		case <-time.After(gracePeriod):
		}
	}
	w.signalAll(syscall.SIGKILL)
	return <-exited
}

// interrupt signals the program itself. A signal to bwrap would kill it without warning.
func (w *watchdog) interrupt() {
	depth := 2 // bwrap, the namespace's init, the program
	if w.box.options.Disabled {
		depth = 0
	}
	for _, p := range w.family.members() {
		if p.depth == depth {
			_ = syscall.Kill(p.pid, syscall.SIGINT) // it may just have exited
		}
	}
}

func (w *watchdog) signalAll(signal syscall.Signal) {
	for _, p := range w.family.members() {
		_ = syscall.Kill(p.pid, signal) // it may just have exited
	}
}

func mebibytes(n int64) string { return fmt.Sprintf("%d MiB", n>>20) }
