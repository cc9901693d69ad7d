package round

import (
	"context"
	"errors"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/afl"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/driver"
)

// maxProbed bounds each list of a probe's inputs, since they are held in memory.
const maxProbed = 2000

// Probed is what a probe found.
type Probed struct {
	Execs                 int64
	Queue, Crashes, Hangs [][]byte
}

// Probe fuzzes any program for a short while with plain afl-fuzz, and stores nothing.
// Where afl-fuzz gives up, the error is an *afl.Failure.
func Probe(ctx context.Context, runner afl.Runner, program driver.Program, seeds corpus.Corpus, duration time.Duration) (probed Probed, err error) {
	dir, err := runner.Box.Scratch("probe")
	if err != nil {
		return probed, err
	}
	defer runner.Box.Discard(dir, &err)
	job := afl.Job{Program: program, Seeds: dir.Join("seeds"), Output: dir.Join("out"), Duration: duration}
	if err := seeds.Snapshot(job.Seeds); err != nil {
		return probed, err
	}
	if _, err := runner.Fuzz(ctx, job); err != nil {
		return probed, err
	}
	finds, err := runner.Finds(job)
	load := func(files []sandbox.File) [][]byte {
		inputs, failure := corpus.Load(runner.Box, files[:min(maxProbed, len(files))])
		err = errors.Join(err, failure)
		return inputs
	}
	probed = Probed{runner.Executions(job), load(finds.Queue), load(finds.Crashes), load(finds.Hangs)}
	return probed, err
}
