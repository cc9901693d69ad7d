package parcel

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/base/toolchain"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/round"
)

// Runner runs jobs, always in the sandbox. It is safe for concurrent use.
type Runner struct {
	box     *sandbox.Box
	tools   toolchain.Tools
	content Content
	cache   cache
}

// NewRunner takes over a folder, in which it keeps up to cacheSize bytes between jobs.
func NewRunner(ctx context.Context, dir string, cacheSize int64, tools toolchain.Tools, content Content) (*Runner, error) {
	box := sandbox.New(dir, sandbox.Options{})
	if err := errors.Join(box.Remove(sandbox.ScratchDir), box.Make(cacheDir)); err != nil {
		return nil, err
	}
	return &Runner{box, tools, content, cache{box: box, limit: cacheSize}}, box.Check(ctx)
}

// lastSift is how long the finds of a round that was cut short are sifted.
const lastSift = 20 * time.Second

// Run fuzzes, and tells its progress meanwhile. If ctx ends during that, the result is what has been found so far.
func (r *Runner) Run(ctx context.Context, owner string, job Job, tell func(round.Progress)) (result Result, err error) {
	wanted, err := job.placements()
	if err != nil {
		return result, err
	}
	dir, err := r.box.Scratch("job")
	if err != nil {
		return result, err
	}
	defer r.box.Discard(dir, &err)
	box := sandbox.New(r.box.Host(dir), sandbox.Options{})
	if err := r.cache.place(ctx, r.content, owner, box, wanted); err != nil {
		return result, err
	}
	fuzz := &job.Round.Fuzz
	fuzz.Seeds, fuzz.Read, fuzz.Env = seedsDir, nil, nil
	output := round.Output{Box: box, Dir: "output"}
	result.Result, err = job.Round.Watch(ctx, r.tools, output, tell)
	result.Basis, result.Execs = job.Basis, output.Executions()
	switch {
	case err != nil && (ctx.Err() == nil || result.Execs == 0):
		return result, err
	case result.Failed && result.Execs == 0: // this machine may lack a library that another has
		return result, fmt.Errorf("nothing ran: %s", strings.Join(result.Notes, "; "))
	case err != nil:
		result.Notes = append(result.Notes, "its worker was stopped")
	}
	sifting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastSift, cancel) })()
	s := sifter{runner: driver.Runner{Box: box, Tools: r.tools}, job: job, result: &result, room: MaxResult / 2}
	err = s.sift(sifting, output)
	return result, err
}
