package tryout

import (
	"context"
	"fmt"
	"path"
	"slices"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
	"harrow/internal/usage/command"
)

// attempt is a command line on a sample.
type attempt struct {
	line   command.Line
	sample corpus.Sample
	option command.Line // the part of the line that is tried as an option, if any
}

// run is an attempt that was made.
type run struct {
	attempt
	driver.Outcome
	name string // of the folder with what it wrote
}

// prober makes attempts until its time is over.
type prober struct {
	rig      harness.Rig
	program  driver.Program
	inputs   sandbox.Dir
	outputs  sandbox.Dir
	deadline time.Time
	runs     []run
	count    int
	err      error // the first failure of the machine; nothing runs after it
}

// try makes the attempts, for up to a share of the time that is left, and returns the runs.
func (p *prober) try(ctx context.Context, share float64, attempts []attempt) []run {
	budget := time.Duration(share * float64(time.Until(p.deadline)))
	if p.err != nil || budget <= 0 {
		return nil
	}
	box := p.rig.Library.Box
	batch := driver.Batch{Features: true, Budget: budget, Env: []string{command.Folder + "=" + box.Path(p.outputs)}, Write: []sandbox.Dir{p.outputs}}
	for _, a := range attempts {
		p.count++
		file := p.inputs.File(fmt.Sprint(p.count))
		if p.err = box.WriteFile(file, command.Ask(file.Name, a.line, a.sample.Data)); p.err != nil {
			return nil
		}
		batch.Inputs = append(batch.Inputs, file)
	}
	var outcomes []driver.Outcome
	outcomes, p.err = p.rig.Driver().Screen(ctx, p.program, batch)
	runs := make([]run, len(outcomes))
	for i, outcome := range outcomes {
		if p.program.Limits.Dawdles(outcome.CPU) {
			outcome.Features = nil
		}
		runs[i] = run{attempts[i], outcome, batch.Inputs[i].Name}
	}
	p.runs = append(p.runs, runs...)
	return runs
}

// maxProduct is the largest file that a program has written and that is worth fuzzing from.
const maxProduct = 32 << 10

// products returns what the runs wrote, bar copies of what is known.
func (p *prober) products(runs []run, known []corpus.Sample) (made []corpus.Sample) {
	box := p.rig.Library.Box
	for _, r := range runs {
		files, _ := box.Files(p.outputs, r.name) // a run that failed early has no folder
		for _, f := range files {
			data, err := box.ReadFile(f.File, maxProduct)
			same := func(s corpus.Sample) bool { return slices.Equal(s.Data, data) }
			if err == nil && len(data) > 0 && !command.IsInput(path.Base(f.Name)) && !slices.ContainsFunc(known, same) && !slices.ContainsFunc(made, same) {
				made = append(made, corpus.Sample{Extension: corpus.Extension(f.Name), Data: data})
			}
		}
	}
	return made
}
