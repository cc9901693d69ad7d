package round

import (
	"errors"
	"fmt"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/afl"
)

// Output is the folder that a job writes. It can be read while the job runs, and after it was killed.
type Output struct {
	Box *sandbox.Box
	Dir sandbox.Dir
}

// attempt returns where the nth start of afl-fuzz writes.
func (o Output) attempt(n int) afl.Job {
	if n == 0 {
		return afl.Job{Output: o.Dir}
	}
	return afl.Job{Output: sandbox.Dir(fmt.Sprint(o.Dir, ".", n))}
}

func (o Output) attempts() (started []afl.Job) {
	for job := o.attempt(0); o.runner().Started(job); job = o.attempt(len(started)) {
		started = append(started, job)
	}
	return started
}

func (o Output) runner() afl.Runner { return afl.Runner{Box: o.Box} }

// Executions returns how many inputs have run so far.
func (o Output) Executions() (count int64) {
	for _, job := range o.attempts() {
		count += o.runner().Executions(job)
	}
	return count
}

// Finds lists the inputs that were kept. The target can write here too, so with an error there
// may still be some.
func (o Output) Finds() (all afl.Finds, err error) {
	for _, job := range o.attempts() {
		finds, failure := o.runner().Finds(job)
		all.Queue, all.Crashes, all.Hangs = append(all.Queue, finds.Queue...), append(all.Crashes, finds.Crashes...), append(all.Hangs, finds.Hangs...)
		err = errors.Join(err, failure)
	}
	return all, err
}

// Remove deletes the output.
func (o Output) Remove() (err error) {
	for _, job := range o.attempts() {
		err = errors.Join(err, o.Box.Remove(job.Output))
	}
	return err
}
