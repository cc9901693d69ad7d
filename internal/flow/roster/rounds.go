package roster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// Spec describes a round to run.
type Spec struct {
	Campaign int
	Harness  int
	Kind     round.Kind
	Duration time.Duration
	Without  []round.Aid
	Favoured []string // functions that inputs are to call more often

	hasty bool // as for a harness.Rig
}

// Result is a round that has fuzzed.
type Result struct {
	round.Round
	Failed bool // afl-fuzz ended before its time; the note says why
}

const roundsDir = workspace.WorkDir + "/rounds"

// output is found again from the round's number alone, so a killed round can be picked up.
func (r Roster) output(roundID int) round.Output {
	return round.Output{Box: r.ws.Box, Dir: roundsDir.Join(fmt.Sprint(roundID))}
}

// Run runs a round to its end. If ctx ends, the finds so far are stored and the error is ctx's.
func (r Roster) Run(ctx context.Context, spec Spec) (Result, error) { return r.run(ctx, spec, nil) }

// run is Run, with a rival in place of the revision in use if there is one.
func (r Roster) run(ctx context.Context, spec Spec, rival *harness.Candidate) (Result, error) {
	result, err := r.fuzz(ctx, spec, rival)
	if err == nil {
		result.Round, err = r.finish(ctx, result.Round)
	}
	return result, err
}

// fuzz runs afl-fuzz, and stores its finds.
func (r Roster) fuzz(ctx context.Context, spec Spec, rival *harness.Candidate) (result Result, err error) {
	order, err := r.order(ctx, spec, rival)
	if err != nil {
		return result, err
	}
	dir, err := r.ws.Box.Scratch("round")
	if err != nil {
		return result, err
	}
	defer r.ws.Box.Discard(dir, &err)
	job, err := round.Prepare(ctx, order, dir)
	if err != nil {
		return result, err
	}
	result.Round, err = r.ws.Store.StartRound(ctx, round.Round{
		CampaignID: spec.Campaign, HarnessID: spec.Harness, RevisionID: order.Rig.Revision.ID,
		Kind: spec.Kind, Planned: spec.Duration.Seconds(), StartedAt: time.Now(),
	})
	if err != nil {
		return result, err
	}
	ran, err := r.watch(ctx, job, result.ID)
	result.Seconds, result.Failed = ran.Took.Seconds(), ran.Failed
	result.Remark(ran.Notes...)
	return result, errors.Join(err, r.harvest(context.WithoutCancel(ctx), &result.Round, rival))
}

func (r Roster) order(ctx context.Context, spec Spec, rival *harness.Candidate) (round.Order, error) {
	h, rig, err := r.inUse(ctx, spec.Harness)
	if err != nil {
		return round.Order{}, err
	}
	rig.Hasty = spec.hasty
	order := round.Order{Rig: rig, Kind: spec.Kind, Duration: spec.Duration, Seeds: r.corpus(h.Name), Format: h.Format, Without: spec.Without, Favoured: spec.Favoured}
	if rival != nil {
		order.Rig.Revision, order.Seeds = rival.Revision, rival.Inputs
	}
	order.Dictionary, err = r.ws.Store.Dictionary(ctx, h)
	return order, err
}

// watch runs the job, and publishes its progress every second.
func (r Roster) watch(ctx context.Context, job round.Job, roundID int) (result round.Result, err error) {
	done, began := make(chan struct{}), time.Now()
	go func() {
		defer close(done)
		result, err = job.Run(ctx, r.output(roundID))
	}()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return result, err
		case <-ticker.C:
			// Progress is for show; trouble with the database surfaces when the finds are stored.
			_ = r.ws.Store.SetRoundProgress(ctx, time.Since(began).Seconds(), r.output(roundID).Executions(), roundID)
		}
	}
}

// harvest moves a round's finds into the corpus and the suspects.
func (r Roster) harvest(ctx context.Context, ran *round.Round, rival *harness.Candidate) error {
	revision, err := r.ws.Store.Revision(ctx, ran.RevisionID)
	if err != nil {
		return err
	}
	output := r.output(ran.ID)
	finds, err := output.Finds()
	if err != nil {
		ran.Remark("part of afl-fuzz's output cannot be read: " + err.Error())
	}
	err = errors.Join(r.suspect(ctx, revision.ID, ran.ID, finding.FromCrash, finds.Crashes), r.suspect(ctx, revision.ID, ran.ID, finding.FromHang, finds.Hangs))
	if err != nil {
		return err
	}
	queue := corpus.Each(r.ws.Box, finds.Queue)
	if rival != nil { // a trial's finds go to both sides, so that the revisions are compared on the same inputs
		if _, err := rival.Inputs.AddEach(queue); err != nil {
			return err
		}
	}
	if _, err := r.Grow(ctx, revision, queue); err != nil {
		return err
	}
	ran.State, ran.Execs, ran.Credits = round.Measuring, output.Executions(), finds.Credits()
	ran.NewInputs, ran.Crashes, ran.Hangs = len(finds.Queue), len(finds.Crashes), len(finds.Hangs)
	if err := r.ws.Store.SaveRound(ctx, *ran); err != nil {
		return err
	}
	return output.Remove()
}

// finish measures a round whose finds are stored.
func (r Roster) finish(ctx context.Context, ran round.Round) (round.Round, error) {
	h, err := r.ws.Store.Harness(ctx, ran.HarnessID)
	if err != nil {
		return ran, err
	}
	campaign, err := r.ws.Store.LastCampaign(ctx)
	if err != nil {
		return ran, err
	}
	ran.Measurement = round.Measurement{Coverage: h.Coverage, ProjectCoverage: campaign.Coverage.V, CorpusSize: h.CorpusSize}
	if h.State == harness.Admitted {
		switch measured, warning, err := r.Tidy(ctx, h.ID, ran.ID); {
		case err == nil:
			ran.Measurement = measured
			ran.Remark(warning)
		case ctx.Err() != nil || store.DiskFull(err):
			return ran, err
		default:
			ran.Remark("its finds are kept, but were not measured: " + err.Error())
		}
	}
	ran.State = round.Done
	return ran, r.ws.Store.SaveRound(ctx, ran)
}

// Recover stores the finds of the rounds that an earlier process left behind.
func (r Roster) Recover(ctx context.Context) error {
	rounds, err := r.ws.Store.UnfinishedRounds(ctx)
	if err != nil {
		return err
	}
	for _, ran := range rounds {
		if ran.State == round.Fuzzing {
			ran.Remark("Harrow was killed during this round")
			if err := r.harvest(ctx, &ran, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// Settle measures the rounds whose finds are stored, once their harnesses are ready. No round may be running.
func (r Roster) Settle(ctx context.Context) error {
	rounds, err := r.ws.Store.UnfinishedRounds(ctx)
	if err != nil {
		return err
	}
	for _, ran := range rounds {
		if _, err := r.finish(ctx, ran); err != nil {
			return err
		}
	}
	return r.ws.Box.Remove(roundsDir)
}

// RepaysCmpLog reports whether the campaign is long enough to compile the library for CmpLog, and tells the user if not.
func (r Roster) RepaysCmpLog(ctx context.Context) (bool, error) {
	admitted, err := r.ws.Store.AdmittedHarnesses(ctx)
	if err != nil || len(admitted) == 0 {
		return true, err
	}
	_, rig, err := r.inUse(ctx, admitted[0].ID)
	if err != nil {
		return false, err
	}
	if repays, err := rig.Repays(ctx, build.CmpLog); repays || err != nil {
		return repays, err
	}
	return false, r.ws.Note(ctx, "", "CmpLog is left out, since compiling for it would take most of --fuzz-time")
}
