package roster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"harrow/internal/base/sandbox"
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
	Campaign  int
	Harness   int
	Kind      round.Kind
	Duration  time.Duration
	Without   []round.Aid
	Favoured  []string // functions that inputs are to call more often
	Promising []string // as in round.Order
	Fleet     *Fleet   // nil for this machine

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
	if err == nil && result.State != round.Done {
		result.Round, err = r.finish(ctx, result.Round, r.Tidy)
	}
	return result, err
}

// fuzz runs afl-fuzz, and stores its finds.
func (r Roster) fuzz(ctx context.Context, spec Spec, rival *harness.Candidate) (result Result, err error) {
	dir, err := r.ws.Box.Scratch("round")
	if err != nil {
		return result, err
	}
	defer r.ws.Box.Discard(dir, &err)
	play, revisionID, err := r.prepare(ctx, spec, rival, dir)
	if err != nil {
		return result, err
	}
	started, err := r.ws.Store.StartRound(ctx, round.Round{
		CampaignID: spec.Campaign, HarnessID: spec.Harness, RevisionID: revisionID,
		Kind: spec.Kind, Planned: spec.Duration.Seconds(), StartedAt: time.Now(), Queued: spec.Fleet != nil,
	})
	if err != nil {
		return result, err
	}
	return play(ctx, started)
}

func (r Roster) prepare(ctx context.Context, spec Spec, rival *harness.Candidate, dir sandbox.Dir) (p play, revisionID int, err error) {
	var at venue = here{r, rival}
	if spec.Fleet != nil { // hundreds may begin at once, and must not each compile the same
		at = spec.Fleet
		defer r.ws.Turn(fmt.Sprint("preparing ", spec.Harness, spec.Kind.OnCmpLog()))()
	}
	order, err := r.order(ctx, spec, rival)
	if err != nil {
		return nil, 0, err
	}
	job, err := round.Prepare(ctx, order, dir)
	if err != nil {
		return nil, 0, err
	}
	p, err = at.prepare(ctx, order, job)
	return p, order.Rig.Revision.ID, err
}

func (r Roster) order(ctx context.Context, spec Spec, rival *harness.Candidate) (round.Order, error) {
	h, rig, err := r.inUse(ctx, spec.Harness)
	if err != nil {
		return round.Order{}, err
	}
	rig.Hasty = spec.hasty
	order := round.Order{Rig: rig, Kind: spec.Kind, Duration: spec.Duration, Seeds: r.corpus(h.Name), Format: h.Format, Without: spec.Without, Favoured: spec.Favoured, Promising: spec.Promising}
	if rival != nil {
		order.Rig.Revision, order.Seeds = rival.Revision, rival.Inputs
	}
	order.Dictionary, err = r.ws.Store.Dictionary(ctx, h)
	return order, err
}

// venue is where jobs run: this machine, or a Fleet.
type venue interface {
	// prepare brings the job what it lacks there.
	prepare(ctx context.Context, order round.Order, job round.Job) (play, error)
}

// play runs a job as a round that has been started, and stores its finds.
type play func(context.Context, round.Round) (Result, error)

// here is the venue of this machine's cores.
type here struct {
	Roster
	rival *harness.Candidate
}

func (h here) prepare(_ context.Context, order round.Order, job round.Job) (play, error) {
	return func(ctx context.Context, started round.Round) (Result, error) {
		ran, err := job.Watch(ctx, h.ws.Tools, h.output(started.ID), func(p round.Progress) {
			// Progress is for show; trouble with the database surfaces when the finds are stored.
			_ = h.ws.Store.SetRoundProgress(ctx, store.SetRoundProgressParams{ID: started.ID, Seconds: p.Seconds, Execs: p.Execs})
		})
		result := Result{started, ran.Failed}
		result.Seconds = ran.Took.Seconds()
		result.Remark(ran.Notes...)
		err = errors.Join(err, h.harvest(context.WithoutCancel(ctx), &result.Round, h.rival))
		return result, err
	}, order.Seeds.Snapshot(job.Fuzz.Seeds)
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

// measurer takes stock of a harness after a round, as Tidy does.
type measurer func(ctx context.Context, harnessID, roundID int) (m round.Measurement, warning string, err error)

// callOff ends a queued round of which nothing came.
func (r Roster) callOff(ctx context.Context, ran round.Round, why string) (round.Round, error) {
	ran.Seconds, ran.Execs = 0, 0
	ran.Remark(why)
	return r.finish(ctx, ran, nil)
}

// finish ends a round whose finds are stored. measure is nil if they have changed nothing.
func (r Roster) finish(ctx context.Context, ran round.Round, measure measurer) (round.Round, error) {
	h, err := r.ws.Store.Harness(ctx, ran.HarnessID)
	if err != nil {
		return ran, err
	}
	campaign, err := r.ws.Store.LastCampaign(ctx)
	if err != nil {
		return ran, err
	}
	ran.Measurement = round.Measurement{Coverage: h.Coverage, ProjectCoverage: campaign.Coverage.V, CorpusSize: h.CorpusSize}
	if h.State == harness.Admitted && measure != nil {
		switch measured, warning, err := measure(ctx, h.ID, ran.ID); {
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
		if ran.State == round.Fuzzing && !ran.Queued {
			ran.Remark("Harrow was killed during this round")
			if err := r.harvest(ctx, &ran, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// Settle measures the rounds whose finds are stored, once their harnesses are ready. No round may be running here.
// Those that are out stay so for a campaign that has a queue.
func (r Roster) Settle(ctx context.Context, hasQueue bool) error {
	rounds, err := r.ws.Store.UnfinishedRounds(ctx)
	if err != nil {
		return err
	}
	for _, ran := range rounds {
		if !ran.Out() {
			_, err = r.finish(ctx, ran, r.Tidy)
		} else if !hasQueue {
			_, err = r.callOff(ctx, ran, "it was left in the queue, since the campaign went on without --queue")
		}
		if err != nil {
			return err
		}
	}
	if !hasQueue { // so that no page shows workers that were seen before
		if err := r.ws.Store.SetCensus(ctx, store.CensusJSON{}); err != nil {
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
