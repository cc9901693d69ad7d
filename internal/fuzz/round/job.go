package round

import (
	"context"
	"fmt"
	"slices"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/afl"
	"harrow/internal/fuzz/dict"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/mutator"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// Aid is a way to better inputs that can be switched off.
type Aid string

// The aids.
const (
	Formats    Aid = "formats"    // the mutator and dictionary of a known format
	Tokens     Aid = "tokens"     // the mutator that splices in mined tokens
	Dictionary Aid = "dictionary" // mined and guard tokens in AFL++'s dictionary
	CmpLog     Aid = "cmplog"
	Splice     Aid = "splice"
	Calls      Aid = "calls" // the mutator for the trailer of choices
)

// Aids lists them all.
var Aids = []Aid{Formats, Tokens, Dictionary, CmpLog, Splice, Calls}

// Spec describes a round to run.
type Spec struct {
	Campaign  int
	Harness   int
	Kind      store.RoundKind
	Duration  time.Duration
	Without   []Aid
	Candidate *harness.Candidate // for a trial: what runs in place of the revision in use
}

const (
	roundsDir      = workspace.WorkDir + "/rounds"
	mutatorDir     = workspace.WorkDir + "/mutators"
	mutatorsTokens = 4096
)

// output is found again from the round's number alone, so a killed round can be picked up.
func output(roundID int) sandbox.Dir { return roundsDir.Join(fmt.Sprint(roundID)) }

// setup is a job before its mutators are chosen.
type setup struct {
	job       afl.Job
	revision  store.Revision
	libraries []mutator.Library
	settings  mutator.Settings
}

// with returns the job with the mutators that are left.
func (s setup) with(box *sandbox.Box) afl.Job {
	job := s.job
	if len(s.libraries) > 0 {
		job.Env, job.Read = mutator.Env(box, s.libraries, s.settings), []sandbox.Dir{mutatorDir, s.settings.Tokens.Dir}
	}
	return job
}

// prepare writes into dir all that the job reads, so that the harness can change while it runs.
func prepare(ctx context.Context, ws *workspace.Workspace, spec Spec, dir sandbox.Dir) (s setup, err error) {
	h, revision, err := harness.Current(ctx, ws, spec.Harness)
	if err != nil {
		return s, err
	}
	seeds := harness.Corpus(ws, h.Name)
	if spec.Candidate != nil {
		revision, seeds = spec.Candidate.Revision, spec.Candidate.Inputs
	}
	s = setup{revision: revision, job: afl.Job{Seeds: dir.Join("seeds"), Duration: spec.Duration}}
	if s.job.Program, err = harness.Program(ctx, ws, revision); err != nil {
		return s, err
	}
	switch spec.Kind {
	case store.CmpLogRound:
		s.job.CmpLog = true
		if s.job.Program.Binary, err = harness.Binary(ctx, ws, revision, build.CmpLog); err != nil {
			return s, err
		}
	case store.ParallelRound:
		s.job.Schedule = "explore" // so that it does not tread in the first instance's steps
	default:
	}
	if err := s.addAids(ctx, ws, h, spec.Without, dir.Join("tokens")); err != nil {
		return s, err
	}
	return s, seeds.Snapshot(s.job.Seeds)
}

func (s *setup) addAids(ctx context.Context, ws *workspace.Workspace, h store.Harness, without []Aid, dir sandbox.Dir) error {
	if slices.Contains(without, Formats) {
		h.Format = mutator.Unknown
	}
	dictionary, err := harness.LoadDictionary(ctx, ws, h)
	if err != nil {
		return err
	}
	s.settings = mutator.Settings{Layout: s.revision.Layout.V, Tokens: dir.File("all.dict")}
	if err := ws.Box.WriteFile(s.settings.Tokens, dict.Format(dictionary.Tokens(mutatorsTokens))); err != nil {
		return err
	}
	if slices.Contains(without, Dictionary) {
		dictionary.Guards, dictionary.Mined = nil, nil
	}
	if tokens := dictionary.Tokens(dict.Capacity); len(tokens) > 0 {
		s.job.Dictionary = dir.File("afl.dict")
		if err := ws.Box.WriteFile(s.job.Dictionary, dict.Format(tokens)); err != nil {
			return err
		}
	}
	names := slices.DeleteFunc(mutator.Choose(h.Format, s.settings.Layout), func(name mutator.Name) bool {
		return slices.Contains(without, Aid(name))
	})
	s.libraries, err = mutator.Build(ctx, ws.Box, ws.Tools, mutatorDir, names)
	return err
}
