package round

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/base/toolchain"
	"harrow/internal/fuzz/afl"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/dict"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/mutator"
	"harrow/internal/library/build"
	"harrow/internal/usage/layout"
)

// Aid is a way to better inputs that can be switched off.
type Aid string

// The aids.
const (
	Formats    Aid = "formats"    // the mutator and dictionary of a known format
	Tokens     Aid = "tokens"     // the mutator that splices in mined tokens
	Dictionary Aid = "dictionary" // the best mined tokens among the blind edits, and the guards of gaps
	CmpLog     Aid = "cmplog"
	Splice     Aid = "splice"
	Calls      Aid = "calls" // the mutator for the trailer of choices
)

// Aids lists them all.
var Aids = []Aid{Formats, Tokens, Dictionary, CmpLog, Splice, Calls}

// MutatorsDir holds the custom mutators, which all rounds share.
const MutatorsDir sandbox.Dir = "work/mutators"

const mutatorsTokens = 4096

// Order is what a round is to do.
type Order struct {
	Rig        harness.Rig
	Kind       Kind
	Duration   time.Duration
	Seeds      corpus.Corpus
	Format     mutator.Format
	Dictionary harness.Dictionary
	Without    []Aid
	Favoured   []string // as in mutator.Settings
	Promising  []string // best first; the first few that the harness calls are favoured if no others are
}

func (o Order) favoured() (functions []string) {
	const share, least = 12, 3
	if len(o.Favoured) > 0 {
		return o.Favoured
	}
	calls := o.Rig.Revision.Layout.Calls
	for _, function := range o.Promising {
		if len(functions) < max(least, len(calls)/share) && slices.ContainsFunc(calls, func(c layout.Call) bool { return c.Function == function && c.Disabled == "" }) {
			functions = append(functions, function)
		}
	}
	return functions
}

// Job is an order for which all is built and written, so that the harness can change while it runs.
type Job struct {
	Fuzz     afl.Job           `json:"fuzz"`
	Mutators []mutator.Library `json:"mutators"`
	Settings mutator.Settings  `json:"settings"`
}

// Prepare writes into dir all that the job reads, except the seeds: whoever runs it brings them to Fuzz.Seeds.
func Prepare(ctx context.Context, order Order, dir sandbox.Dir) (j Job, err error) {
	j = Job{Fuzz: afl.Job{Seeds: dir.Join("seeds"), Duration: order.Duration}}
	if j.Fuzz.Program, err = order.Rig.Program(ctx); err != nil {
		return j, err
	}
	switch order.Kind {
	case Compare, Unsanitized:
		j.Fuzz.CmpLog = order.Kind == Compare
		if j.Fuzz.Program.Binary, err = order.Rig.Binary(ctx, build.CmpLog); err != nil {
			return j, err
		}
	case Parallel:
		j.Fuzz.Schedule = "explore" // so that it does not tread in the first instance's steps
	default:
	}
	err = j.addAids(ctx, order, dir.Join("tokens"))
	return j, err
}

func (j *Job) addAids(ctx context.Context, order Order, dir sandbox.Dir) (err error) {
	box, dictionary := order.Rig.Library.Box, order.Dictionary
	if slices.Contains(order.Without, Formats) {
		order.Format, dictionary.Format = mutator.Unknown, nil
	}
	j.Settings = mutator.Settings{Layout: order.Rig.Revision.Layout, Tokens: dir.File("all.dict"), Dictionary: dir.File("best.dict"), Favoured: order.favoured()}
	best := dictionary
	if slices.Contains(order.Without, Dictionary) {
		dictionary.Guards, best.Guards, best.Mined = nil, nil, nil
	}
	err = errors.Join(box.WriteFile(j.Settings.Tokens, dict.Format(dictionary.Tokens(mutatorsTokens))),
		box.WriteFile(j.Settings.Dictionary, dict.Format(best.Tokens(dict.Capacity))))
	if err != nil {
		return err
	}
	names := slices.DeleteFunc(mutator.Choose(order.Format, j.Settings.Layout), func(name mutator.Name) bool {
		return slices.Contains(order.Without, Aid(name))
	})
	if order.Rig.Revision.File != "" { // it knows its inputs better than any of ours
		if own, err := order.Rig.Driver().Mutates(ctx, j.Fuzz.Program); err != nil {
			return err
		} else if own {
			names = []mutator.Name{mutator.Own, mutator.Bytes}
		}
	}
	j.Mutators, err = mutator.Build(ctx, box, order.Rig.Library.Tools, MutatorsDir, names)
	return err
}

// Result is how a job ended. What it found is read from its Output.
type Result struct {
	Took   time.Duration
	Notes  []string
	Failed bool // afl-fuzz ended before its time; the last note says why
}

// Progress is how far a job has got.
type Progress struct {
	Seconds float64
	Execs   int64
}

// Watch runs the job, and tells its progress every second.
func (j Job) Watch(ctx context.Context, tools toolchain.Tools, output Output, tell func(Progress)) (result Result, err error) {
	done, began := make(chan struct{}), time.Now()
	go func() {
		defer close(done)
		result, err = j.run(ctx, afl.Runner{Box: output.Box, Tools: tools}, output)
	}()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return result, err
		case <-ticker.C:
			tell(Progress{time.Since(began).Seconds(), output.Executions()})
		}
	}
}

// run fuzzes into the output. If a mutator kills afl-fuzz, the rest of the time is spent without that mutator.
func (j Job) run(ctx context.Context, runner afl.Runner, output Output) (result Result, err error) {
	for attempt := 0; ; attempt++ {
		fuzz := j.Fuzz
		fuzz.Output, fuzz.Duration = output.attempt(attempt).Output, j.Fuzz.Duration-result.Took
		if len(j.Mutators) > 0 {
			fuzz.Env, fuzz.Read = mutator.Env(runner.Box, j.Mutators, j.Settings), []sandbox.Dir{j.Settings.Tokens.Dir, j.Settings.Dictionary.Dir}
			for _, library := range j.Mutators {
				fuzz.Read = append(fuzz.Read, library.File.Dir)
			}
			fuzz.Read = slices.Compact(fuzz.Read)
		}
		took, err := runner.Fuzz(ctx, fuzz)
		result.Took += took
		failure, failed := errors.AsType[*afl.Failure](err)
		if !failed {
			return result, err
		}
		name, guilty := mutator.Culprit(failure.Output)
		rest := slices.DeleteFunc(slices.Clone(j.Mutators), func(l mutator.Library) bool { return l.Name == name })
		if !guilty || len(rest) == len(j.Mutators) {
			result.Notes, result.Failed = append(result.Notes, failure.Reason), true
			return result, nil
		}
		result.Notes = append(result.Notes, fmt.Sprintf("the %s mutator killed afl-fuzz, so the round went on without it", name))
		if j.Mutators = rest; result.Took >= j.Fuzz.Duration {
			return result, nil
		}
	}
}
