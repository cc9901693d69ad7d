package afl

import (
	"encoding/binary"
	"os"
	"path"
	"strings"

	"harrow/internal/base/sandbox"
)

const (
	counterFile = "executions"
	findsDir    = "afl"
)

// Finds is what a run has written so far. It can be read while the run goes on, and after
// it was killed.
type Finds struct {
	Queue, Crashes, Hangs []sandbox.File // the queue leaves out the seeds
}

// Started reports whether the job has written anything.
func (r Runner) Started(job Job) bool {
	_, err := os.Stat(r.Box.Host(job.Output))
	return err == nil
}

// Executions returns how many inputs the job has run so far.
func (r Runner) Executions(job Job) int64 {
	count, err := r.Box.ReadFile(job.Output.File(counterFile), 8)
	if err != nil || len(count) != 8 {
		return 0 // not started yet, or trampled by the target: it only feeds statistics
	}
	return max(0, int64(binary.NativeEndian.Uint64(count)))
}

// Finds lists the inputs that the job kept.
func (r Runner) Finds(job Job) (Finds, error) {
	var finds Finds
	entries, err := r.Box.Files(job.Output, findsDir)
	for _, entry := range entries {
		folder, name := path.Split(entry.Name)
		if !strings.HasPrefix(name, "id") {
			continue
		}
		switch path.Base(folder) {
		case "queue":
			if !strings.Contains(name, ",orig:") {
				finds.Queue = append(finds.Queue, entry.File)
			}
		case "crashes":
			finds.Crashes = append(finds.Crashes, entry.File)
		case "hangs":
			finds.Hangs = append(finds.Hangs, entry.File)
		}
	}
	return finds, err
}

// Credits counts the queue's inputs by the mutation that made them: one of AFL++'s stages,
// or a custom mutator's file name.
func (f Finds) Credits() map[string]int {
	credits := map[string]int{}
	for _, entry := range f.Queue {
		for field := range strings.SplitSeq(path.Base(entry.Name), ",") {
			if operation, ok := strings.CutPrefix(field, "op:"); ok {
				credits[operation]++
			}
		}
	}
	return credits
}
