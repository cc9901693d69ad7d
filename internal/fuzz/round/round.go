// Package round runs one round: afl-fuzz on a harness, then storing what it found, and
// measuring. Each of these is recorded as it ends, so a round that is cut off at any point
// can be finished later.
package round

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"harrow/internal/fuzz/afl"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/mutator"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// Result is a finished round.
type Result struct {
	store.Round
	Failed bool // afl-fuzz ended before its time; the note says why
}

// Run runs a round to its end. If ctx ends, the finds so far are stored and the error is ctx's.
func Run(ctx context.Context, ws *workspace.Workspace, spec Spec) (result Result, err error) {
	dir, err := ws.Box.Scratch("round")
	if err != nil {
		return result, err
	}
	defer ws.Box.Discard(dir, &err)
	s, err := prepare(ctx, ws, spec, dir)
	if err != nil {
		return result, err
	}
	row, err := ws.Store.StartRound(ctx, store.StartRoundParams{
		CampaignID: spec.Campaign, HarnessID: spec.Harness, RevisionID: s.revision.ID,
		Kind: spec.Kind, Planned: spec.Duration.Seconds(), StartedAt: time.Now(),
	})
	if err != nil {
		return result, err
	}
	s.job.Output = output(row.ID)
	f := fuzzing{ws: ws, row: row, candidate: spec.Candidate}
	result.Failed, err = f.fuzz(ctx, s)
	if result.Round = f.row; err != nil {
		return result, err
	}
	result.Round, err = finish(ctx, ws, f.row)
	return result, err
}

// Recover finishes the rounds that an earlier process left behind.
func Recover(ctx context.Context, ws *workspace.Workspace) error {
	rounds, err := ws.Store.UnfinishedRounds(ctx)
	if err != nil {
		return err
	}
	for _, row := range rounds {
		f, job := fuzzing{ws: ws, row: row}, afl.Job{Output: output(row.ID)}
		// One that is measuring has output only if afl-fuzz was started again without a mutator.
		if row.State == store.Fuzzing || f.runner().Executions(job) > 0 {
			f.row.Execs = 0 // counted again by harvest
			f.note("Harrow was killed during this round")
			if err := f.harvest(ctx, job); err != nil {
				return err
			}
		}
	}
	return nil
}

// Settle measures the rounds whose finds are stored, once their harnesses are ready again.
func Settle(ctx context.Context, ws *workspace.Workspace) error {
	rounds, err := ws.Store.UnfinishedRounds(ctx)
	if err != nil {
		return err
	}
	for _, row := range rounds {
		if _, err := finish(ctx, ws, row); err != nil {
			return err
		}
	}
	return ws.Box.Remove(roundsDir)
}

// fuzzing is a round under way.
type fuzzing struct {
	ws        *workspace.Workspace
	row       store.Round
	candidate *harness.Candidate
}

func (f *fuzzing) runner() afl.Runner { return afl.Runner{Box: f.ws.Box, Tools: f.ws.Tools} }

func (f *fuzzing) note(text string) { f.row.Note = joinNotes(f.row.Note, text) }

func joinNotes(notes ...string) string {
	return strings.Join(slices.DeleteFunc(notes, func(note string) bool { return note == "" }), "; ")
}

// fuzz runs afl-fuzz and stores its finds. If a mutator kills it, the rest of the time is
// spent without that mutator.
func (f *fuzzing) fuzz(ctx context.Context, s setup) (failed bool, err error) {
	for {
		job := s.with(f.ws.Box)
		took, err := f.watch(ctx, job)
		f.row.Seconds += took.Seconds()
		s.job.Duration -= took

		failure, failed := errors.AsType[*afl.Failure](err)
		retry := false
		if failed {
			name, guilty := mutator.Culprit(failure.Output)
			rest := slices.DeleteFunc(slices.Clone(s.libraries), func(l mutator.Library) bool { return l.Name == name })
			if retry = guilty && len(rest) < len(s.libraries); retry {
				f.note(fmt.Sprintf("the %s mutator killed afl-fuzz, so the round went on without it", name))
			} else {
				f.note(failure.Reason)
			}
			s.libraries, err = rest, nil
		}
		if err := errors.Join(err, f.harvest(context.WithoutCancel(ctx), job)); err != nil || !retry || s.job.Duration <= 0 {
			return failed && !retry, err
		}
	}
}

// watch runs the job, and publishes its progress every second.
func (f *fuzzing) watch(ctx context.Context, job afl.Job) (took time.Duration, err error) {
	done, began := make(chan struct{}), time.Now()
	go func() {
		defer close(done)
		took, err = f.runner().Fuzz(ctx, job)
	}()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return took, err
		case <-ticker.C:
			// Progress is for show; trouble with the database surfaces when the finds are stored.
			_ = f.ws.Store.SetRoundProgress(ctx, f.row.Seconds+time.Since(began).Seconds(), f.row.Execs+f.runner().Executions(job), f.row.ID)
		}
	}
}

// harvest moves the job's finds into the corpus and the suspects.
func (f *fuzzing) harvest(ctx context.Context, job afl.Job) error {
	ws, row := f.ws, &f.row
	revision, err := ws.Store.Revision(ctx, row.RevisionID)
	if err != nil {
		return err
	}
	finds, err := f.runner().Finds(job)
	if err != nil { // the target can write there too
		f.note("part of afl-fuzz's output cannot be read: " + err.Error())
	}
	err = errors.Join(
		harness.Suspect(ctx, ws, revision, row.ID, store.FromCrash, finds.Crashes),
		harness.Suspect(ctx, ws, revision, row.ID, store.FromHang, finds.Hangs))
	if err != nil {
		return err
	}
	// A trial's finds go to both sides, so that the revisions are compared on the same inputs.
	if f.candidate != nil {
		if _, err := f.candidate.Inputs.AddEach(corpus.Each(ws.Box, finds.Queue)); err != nil {
			return err
		}
	}
	if _, err := harness.Grow(ctx, ws, revision, corpus.Each(ws.Box, finds.Queue)); err != nil {
		return err
	}
	row.Execs += f.runner().Executions(job)
	row.NewInputs += len(finds.Queue)
	row.Crashes += len(finds.Crashes)
	row.Hangs += len(finds.Hangs)
	for operation, count := range finds.Credits() {
		row.Credits.V[operation] += count
	}
	err = ws.Store.StopRound(ctx, store.StopRoundParams{
		ID: row.ID, Seconds: row.Seconds, Execs: row.Execs, NewInputs: row.NewInputs,
		Crashes: row.Crashes, Hangs: row.Hangs, Credits: row.Credits, Note: row.Note,
	})
	if err != nil {
		return err
	}
	return ws.Box.Remove(job.Output)
}

func finish(ctx context.Context, ws *workspace.Workspace, row store.Round) (store.Round, error) {
	h, err := ws.Store.Harness(ctx, row.HarnessID)
	if err != nil {
		return row, err
	}
	campaign, err := ws.Store.LastCampaign(ctx)
	if err != nil {
		return row, err
	}
	m, warning := harness.Measurement{Harness: h.Coverage.V, Project: campaign.Coverage.V, CorpusSize: h.CorpusSize}, ""
	if h.State == store.Admitted {
		switch measured, caveat, err := harness.Tidy(ctx, ws, h.ID, row.ID); {
		case err == nil:
			m, warning = measured, caveat
		case ctx.Err() != nil || store.DiskFull(err):
			return row, err
		default:
			warning = "its finds are kept, but were not measured: " + err.Error()
		}
	}
	return ws.Store.FinishRound(ctx, store.FinishRoundParams{
		ID: row.ID, CorpusSize: m.CorpusSize, LineGain: m.LineGain, ProjectGain: m.ProjectGain,
		Coverage: store.AsJSON(m.Harness), ProjectCoverage: store.AsJSON(m.Project), Note: joinNotes(row.Note, warning),
	})
}
