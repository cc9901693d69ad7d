package roster

import (
	"context"
	"errors"
	"fmt"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/parcel"
	"harrow/internal/fuzz/round"
)

// delivery is a worker's result on its way into a harness's corpus.
type delivery struct {
	parcel.Result
	revision harness.Revision

	stowed bool // by whichever round had the harness's inbox first
	err    error
}

// receive stores a result, and ends its round. The results of a harness that wait together are measured
// together, and the first has the gain, so the more there are the less each costs.
func (f *Fleet) receive(ctx context.Context, ran round.Round, result parcel.Result) (round.Round, error) {
	r := f.roster
	ran.Seconds, ran.Execs, ran.Credits = result.Took.Seconds(), result.Execs, result.Credits
	ran.NewInputs, ran.Crashes, ran.Hangs = result.Queued, result.Crashed, result.Hung
	ran.Remark(result.Notes...)
	revision, err := r.ws.Store.Revision(ctx, ran.RevisionID)
	err = errors.Join(err,
		r.suspectInputs(ctx, ran.RevisionID, ran.ID, finding.FromCrash, corpus.Of(result.Crashes)),
		r.suspectInputs(ctx, ran.RevisionID, ran.ID, finding.FromHang, corpus.Of(result.Hangs)),
		r.suspectInputs(ctx, ran.RevisionID, ran.ID, finding.FromReplay, corpus.Of(result.FailOnReplay)))
	if err != nil {
		return ran, err
	}
	if len(result.Finds)+len(result.Unsifted) == 0 {
		return r.finish(ctx, ran, nil)
	}
	own := &delivery{Result: result, revision: revision}
	f.mutex.Lock()
	f.inbox[ran.HarnessID] = append(f.inbox[ran.HarnessID], own)
	f.mutex.Unlock()

	defer r.ws.Turn(fmt.Sprint("inbox ", ran.HarnessID))()
	var measure measurer
	if !own.stowed {
		f.mutex.Lock()
		batch := f.inbox[ran.HarnessID]
		delete(f.inbox, ran.HarnessID)
		f.mutex.Unlock()
		measure, err = r.stow(ctx, ran.HarnessID, batch)
		for _, d := range batch {
			d.stowed, d.err = true, err
		}
	}
	if own.err != nil {
		return ran, own.err
	}
	return r.finish(ctx, ran, measure)
}

// stow puts finds into the corpus, and returns the way to measure it if it has changed. It takes
// the workers' word for what they ran on the binaries in use. All else must run again here.
func (r Roster) stow(ctx context.Context, harnessID int, batch []*delivery) (measurer, error) {
	defer r.turn(harnessID)()
	h, rig, err := r.inUse(ctx, harnessID)
	if err != nil {
		return nil, err
	}
	current := ""
	if h.State == harness.Admitted {
		if current, err = basis(ctx, rig); err != nil {
			return nil, err
		}
	}
	var finds []harness.Find
	var counters [][]byte
	var measure measurer
	for _, d := range batch {
		if d.Basis == current && len(d.Unsifted) == 0 && len(d.Counters) > 0 {
			finds, counters = append(finds, d.Finds...), append(counters, d.Counters)
			continue
		}
		measure = r.Tidy
		if _, err := r.corpus(h.Name).AddEach(harness.Converted(corpus.Of(d.Inputs()), d.revision.Layout, rig.Revision.Layout)); err != nil {
			return nil, err
		}
	}
	if len(finds) == 0 {
		return measure, nil
	}
	if needed, err := rig.Absorb(ctx, finds); !needed || measure != nil || err != nil {
		return measure, err
	}
	return func(ctx context.Context, harnessID, roundID int) (round.Measurement, string, error) {
		if m, err := r.addCounters(ctx, harnessID, rig.Revision.ID, counters); err == nil {
			return m, "", nil
		}
		return r.Tidy(ctx, harnessID, roundID) // which needs no counters, and meets any other trouble again
	}, nil
}

// addCounters measures a harness by adding what workers counted with a revision to what it has.
func (r Roster) addCounters(ctx context.Context, harnessID, revisionID int, counters [][]byte) (m round.Measurement, err error) {
	defer r.turn(harnessID)()
	h, rig, err := r.inUse(ctx, harnessID)
	if err != nil {
		return m, err
	}
	if rig.Revision.ID != revisionID {
		return m, errors.New("the harness has been revised")
	}
	dir, err := r.ws.Box.Scratch("counters")
	if err != nil {
		return m, err
	}
	defer r.ws.Box.Discard(dir, &err)
	profiles := []sandbox.File{harness.Profile(rig.Library, h.Name)}
	for i, data := range counters {
		file := dir.File(fmt.Sprint(i))
		if err := r.ws.Box.WriteFile(file, data); err != nil {
			return m, err
		}
		profiles = append(profiles, file)
	}
	if err := rig.Meter().Merge(ctx, profiles, profiles[0]); err != nil {
		return m, err
	}
	own, err := rig.Coverage(ctx)
	if err != nil {
		return m, err
	}
	return r.record(ctx, h, rig, own)
}
