// Package campaign orders the work: which stage comes next, which harness gets a core, and
// when to stop. It asks a planner for each decision and hands the answer to the operation that
// checks it. Every stage asks the database what is left to do, so resuming is running again.
package campaign

import (
	"context"
	"errors"
	"reflect"
	"sync/atomic"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/plan"
	"harrow/internal/flow/report"
	"harrow/internal/flow/roster"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/queue"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// Options are the user's choices for a campaign.
type Options struct {
	Planner     plan.Planner
	Limits      store.Limits
	Jobs        int
	Without     []round.Aid
	Unconsulted []harness.Oracle
	Queue       *queue.Queue // whose workers run the rounds; nil for this machine
}

// DefaultLimits returns the limits of a campaign for which the user set none.
func DefaultLimits() store.Limits {
	limits := store.Limits{Rungs: round.Rungs{Plateau: 1}, MaxCost: 5}
	for length := 30 * time.Second; length <= 960*time.Second; length *= 2 {
		limits.Rounds = append(limits.Rounds, length)
	}
	return limits
}

// Campaign is one that has begun, on a project that is locked and equipped.
type Campaign struct {
	ID      int
	Resumed bool

	ws        *workspace.Workspace
	options   Options
	budget    *budget
	allowance allowance
	waited    atomic.Int64 // nanoseconds in which no worker ran a round, which the allowance leaves out
	aim       aim
	promising atomic.Pointer[[]string] // functions, as last measured
	aside     bool                     // it only readies the harnesses, and leaves the stored campaign as it is
	// unopened is set while no harness can be fuzzed, so that the first that can has a round at once.
	unopened  atomic.Bool
	fuzzing   bool // the rounds have begun, so that none waits for the planner
	postponed bool // the planner has more targets once they have
}

// Run takes a project through a whole campaign, or through the rest of an unfinished one.
func Run(ctx context.Context, ws *workspace.Workspace, options Options) error {
	c, err := Begin(ctx, ws, options)
	if err != nil {
		return err
	}
	return c.End(ctx, c.run(ctx))
}

func (c *Campaign) run(ctx context.Context) error {
	c.unopened.Store(true)
	rebuilt, err := c.restore(ctx)
	if err != nil {
		return err
	}
	admitted, err := c.ws.Store.AdmittedHarnesses(ctx)
	if err != nil {
		return err
	}
	// Harnesses that are ready need not wait for new ones to be written.
	extendLater := !rebuilt && len(admitted) > 0 && len(c.options.Limits.Harnesses) == 0 && c.options.Limits.Since == ""
	if !extendLater {
		if err := c.extend(ctx); err != nil {
			return err
		}
	}
	c.unopened.Store(false)
	if err := c.recheck(ctx); err != nil {
		return err
	}
	if err := c.takeAim(ctx); err != nil {
		return err
	}
	if err := c.lookAhead(ctx); err != nil {
		return err
	}
	c.fuzzing = true
	if err := c.fuzzAll(ctx, extendLater || c.postponed && len(c.options.Limits.Harnesses) == 0); err != nil {
		return err
	}
	return c.Conclude(ctx)
}

// Begin picks up what a killed process left and fetches the source. Then it resumes the last
// campaign if that is unfinished and has the same source and limits, or else starts the next.
func Begin(ctx context.Context, ws *workspace.Workspace, options Options) (*Campaign, error) {
	if err := errors.Join(ws.Attend(ctx), roster.Of(ws).Recover(ctx)); err != nil {
		return nil, err
	}
	if err := ws.Fetch(ctx); err != nil {
		return nil, err
	}
	if ref := options.Limits.Since; ref != "" { // a wrong one is told before any time is spent
		if _, err := ws.Change(ctx, ref); err != nil {
			return nil, err
		}
	}
	last, err := store.OrZero(ws.Store.LastCampaign(ctx))
	if err != nil {
		return nil, err
	}
	c := &Campaign{ws: ws, options: options}
	ws.FuzzTime = options.Limits.FuzzTime
	c.Resumed = last.State != store.Finished && last.Snapshot.V.Digest == ws.Snapshot.Digest && reflect.DeepEqual(last.Limits.V, options.Limits)
	var row store.Campaign
	if c.Resumed {
		row, err = ws.Store.ResumeCampaign(ctx, options.Planner.Name(), last.ID)
	} else {
		row, err = c.start(ctx, last)
	}
	if err != nil {
		return nil, err
	}
	rounds, err := ws.Store.CampaignRounds(ctx, row.ID)
	c.ID, c.budget = row.ID, newBudget(options.Limits.FuzzTime, rounds)
	return c, errors.Join(err, ws.Store.ClaimFindings(ctx, row.ID))
}

func (c *Campaign) start(ctx context.Context, last store.Campaign) (store.Campaign, error) {
	if last.State == store.Running {
		if err := c.ws.Store.EndCampaign(ctx, store.EndCampaignParams{ID: last.ID, State: store.Interrupted}); err != nil {
			return last, err
		}
	}
	return c.ws.Store.StartCampaign(ctx, store.StartCampaignParams{
		Planner: c.options.Planner.Name(), Snapshot: store.AsJSON(c.ws.Snapshot), Limits: store.AsJSON(c.options.Limits),
		Coverage: last.Coverage, StartedAt: time.Now(),
	})
}

// Prepare does all that comes before fuzzing: build, index, harnesses and the recheck of known findings.
func (c *Campaign) Prepare(ctx context.Context) error {
	if _, err := c.restore(ctx); err != nil {
		return err
	}
	if err := c.extend(ctx); err != nil {
		return err
	}
	return c.recheck(ctx)
}

// restore brings the build, the stored harnesses and the index up to today's source. The project's
// own harnesses need no index, so they come before it.
func (c *Campaign) restore(ctx context.Context) (rebuilt bool, err error) {
	if err := c.enter(ctx, store.StageBuild); err != nil {
		return false, err
	}
	began := time.Now()
	if rebuilt, err = ensureBuilt(ctx, c.ws, c.options.Planner); err != nil {
		return false, err
	}
	c.startAllowance(time.Since(began))
	if err := errors.Join(c.noteRefusals(ctx), c.enter(ctx, store.StageHarnesses)); err != nil {
		return false, err
	}
	if err := c.renew(ctx); err != nil {
		return false, err
	}
	if err := c.enter(ctx, store.StageIndex); err != nil {
		return false, err
	}
	if _, err := c.ws.Model(ctx); err != nil {
		return false, err
	}
	return rebuilt, c.enter(ctx, store.StageHarnesses)
}

// recheck finishes what earlier rounds and builds have left open.
func (c *Campaign) recheck(ctx context.Context) error {
	if err := errors.Join(c.roster().Settle(ctx, c.options.Queue != nil), c.roster().Prune(ctx)); err != nil {
		return err
	}
	if err := c.enter(ctx, store.StageRecheck); err != nil {
		return err
	}
	return docket.Of(c.ws).Recheck(ctx)
}

// Conclude replays the corpora with the slow checks, triages what is left, consults the oracles, has every finding analysed, and asks for the summary.
func (c *Campaign) Conclude(ctx context.Context) error {
	if err := c.enter(ctx, store.StageAnalyse); err != nil {
		return err
	}
	admitted, err := c.ws.Store.AdmittedHarnesses(ctx)
	if err != nil {
		return err
	}
	for _, h := range admitted {
		if err := c.survey(ctx, h.ID); err != nil {
			return err
		}
	}
	if err := docket.Of(c.ws).Triage(ctx, c.left(untilTriaged, 3*minTriage)); err != nil {
		return err
	}
	if err := c.consult(ctx, admitted); err != nil {
		return err
	}
	if err := analyse(ctx, c.ws, c.options.Planner, func(id finding.ID, err error) error {
		return c.tolerate(ctx, "", "analysing "+id.String(), err)
	}); err != nil {
		return err
	}
	if c.options.Limits.Since == "" { // or else the review writes those of the findings that the change brings
		budget := c.left(untilTested, 2*minTriage)
		if c.past(untilOver) {
			budget = time.Nanosecond // so that they are only counted
		}
		if err := docket.Of(c.ws).WriteTests(ctx, budget); err != nil {
			return err
		}
	}
	if err := errors.Join(c.enter(ctx, store.StageReport), c.takeCensus(ctx), c.ws.CompareReach(ctx, c.ID)); err != nil {
		return err
	}
	idle, err := docket.Of(c.ws).IdleEntries(ctx)
	for _, remark := range idle {
		err = errors.Join(err, c.ws.Note(ctx, "", remark))
	}
	if err != nil {
		return err
	}
	row, err := c.ws.Store.LastCampaign(ctx)
	if err != nil {
		return err
	}
	summary, err := c.options.Planner.Summarize(ctx, plan.SummaryRequest{Campaign: row})
	if err != nil {
		return err
	}
	return c.ws.Store.SetSummary(ctx, summary.Signed(), c.ID)
}

// End records how the campaign ended, writes the reports, and returns cause with any trouble of its own.
func (c *Campaign) End(ctx context.Context, cause error) error {
	end := store.EndCampaignParams{ID: c.ID, State: store.Finished}
	end.EndedAt.Time, end.EndedAt.Valid = time.Now(), true
	switch {
	case cause != nil && ctx.Err() != nil:
		end.State, cause = store.Interrupted, ctx.Err()
	case cause != nil:
		end.State, end.Failure = store.Failed, cause.Error()
	}
	ctx = context.WithoutCancel(ctx)
	if err := c.ws.Store.EndCampaign(ctx, end); err != nil {
		return errors.Join(cause, err)
	}
	return errors.Join(cause, report.WriteAll(ctx, c.ws))
}

func (c *Campaign) roster() roster.Roster { return roster.Of(c.ws) }

func (c *Campaign) enter(ctx context.Context, stage store.Stage) error {
	if c.aside {
		return nil
	}
	return c.ws.Store.SetStage(ctx, stage, c.ID)
}

// tolerate turns the failure of one step into a note, unless no other step could succeed either.
func (c *Campaign) tolerate(ctx context.Context, harness, doing string, err error) error {
	if err == nil || ctx.Err() != nil || store.DiskFull(err) {
		return err
	}
	return c.ws.Note(ctx, harness, doing+" failed: "+err.Error())
}
