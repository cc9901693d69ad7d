package campaign

import (
	"context"
	"fmt"
	"slices"
	"time"

	"harrow/internal/flow/docket"
	"harrow/internal/flow/plan"
	"harrow/internal/flow/report"
	"harrow/internal/flow/roster"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// minTriage is the time that triage gets after even the shortest round. What it leaves waits for the next.
const minTriage = 5 * time.Second

// surveyedRound is the shortest round after which a corpus is replayed with the slow checks. The rest wait for the campaign's end.
const surveyedRound = time.Minute

func (c *Campaign) survey(ctx context.Context, harnessID int) error {
	err := c.roster().Survey(ctx, harnessID)
	if err == nil || ctx.Err() != nil || store.DiskFull(err) {
		return err
	}
	return c.ws.FallShort(ctx, workspace.UnrunInputs, "checking a corpus for misaligned and stray pointers failed: "+err.Error())
}

// takeCensus spends a tenth of the time that was fuzzed, if there is that much left, on seeing which calls succeed.
func (c *Campaign) takeCensus(ctx context.Context) error {
	const least, most = time.Second, 8 * time.Second
	budget := min(c.budget.taken()/10, most)
	if budget < least || c.past(untilTested) || c.options.Limits.Since != "" {
		return nil
	}
	return c.tolerate(ctx, "", "tracing which calls succeed", c.roster().Census(ctx, budget))
}

func (c *Campaign) spec(harnessID int, kind round.Kind, duration time.Duration) roster.Spec {
	spec := roster.Spec{Campaign: c.ID, Harness: harnessID, Kind: kind, Duration: duration, Without: c.options.Without, Favoured: c.aim.calls}
	if promising := c.promising.Load(); promising != nil {
		spec.Promising = *promising
	}
	return spec
}

// lookAhead finds the calls behind which most code is unreached, for the next rounds to favour.
func (c *Campaign) lookAhead(ctx context.Context) error {
	promising, err := c.ws.Promising(ctx)
	c.promising.Store(&promising)
	return err
}

// Fuzz runs one round on a harness, as far as the campaign has time left, and triages its crashes.
func (c *Campaign) Fuzz(ctx context.Context, harnessID int, duration time.Duration) (roster.Result, error) {
	if duration = c.budget.take(duration); duration == 0 {
		return roster.Result{}, fmt.Errorf("the campaign has used its %s of fuzzing", c.options.Limits.FuzzTime)
	}
	if err := c.enter(ctx, store.StageFuzz); err != nil {
		return roster.Result{}, err
	}
	return c.fuzz(ctx, c.spec(harnessID, round.Fuzz, duration))
}

// fuzz runs a round whose time has been taken from the budget.
func (c *Campaign) fuzz(ctx context.Context, spec roster.Spec) (roster.Result, error) {
	result, err := c.roster().Run(ctx, spec)
	c.budget.settle(spec.Duration, result.Seconds)
	if err != nil {
		return result, err
	}
	return result, c.digest(ctx, spec, result.Round)
}

// digest does what follows a round: the slow checks, and triage.
func (c *Campaign) digest(ctx context.Context, spec roster.Spec, ran round.Round) error {
	if spec.Kind.Leads() && spec.Duration >= surveyedRound {
		if err := c.survey(ctx, spec.Harness); err != nil {
			return err
		}
	}
	if err := c.settleActions(ctx, ran); err != nil {
		return err
	}
	if pending, err := c.ws.Store.CountPendingSuspects(ctx); pending == 0 || c.past(untilImproved) || err != nil {
		return err
	}
	if err := c.tolerate(ctx, "", "triage", docket.Of(c.ws).Triage(ctx, max(minTriage, spec.Duration/4))); err != nil {
		return err
	}
	return report.WriteAll(ctx, c.ws)
}

// history returns what was done about a harness in this campaign.
func (c *Campaign) history(ctx context.Context, h harness.Harness) ([]store.Action, error) {
	actions, err := c.ws.Store.CampaignActions(ctx, c.ID)
	return slices.DeleteFunc(actions, func(a store.Action) bool { return a.Harness != h.Name }), err
}

// settleActions records what came of the tokens that a round was the first to use.
func (c *Campaign) settleActions(ctx context.Context, r round.Round) error {
	h, err := c.ws.Store.Harness(ctx, r.HarnessID)
	if err != nil {
		return err
	}
	actions, err := c.history(ctx, h)
	actions = slices.DeleteFunc(actions, func(a store.Action) bool {
		return a.Kind != store.AddTokens || a.Outcome != "" || a.CreatedAt.After(r.StartedAt)
	})
	if len(actions) == 0 || err != nil {
		return err
	}
	coverage, err := c.ws.Coverage(ctx)
	if err != nil {
		return err
	}
	for _, action := range actions {
		reached := 0
		for _, place := range action.Gaps.V {
			if coverage.At(place).Hits > 0 {
				reached++
			}
		}
		// Each gap that was reached is one branch at least. The rest of the round's gain may have come anyway.
		text := fmt.Sprintf("round %d reached %d of the %d gaps aimed at", r.Number, reached, len(action.Gaps.V))
		if err := c.ws.Store.SettleAction(ctx, text, reached, action.ID); err != nil {
			return err
		}
	}
	return nil
}

// advise asks the planner what to do about a harness after a round.
func (c *Campaign) advise(ctx context.Context, r round.Round) (proposal plan.ImproveProposal, err error) {
	if err := c.lookAhead(ctx); err != nil {
		return proposal, err
	}
	request := plan.ImproveRequest{Round: r}
	if request.Harness, err = c.ws.Store.Harness(ctx, r.HarnessID); err != nil {
		return proposal, err
	}
	if request.Gaps, err = c.ws.Gaps(ctx); err != nil {
		return proposal, err
	}
	if request.Untouched, err = c.ws.Untouched(ctx); err != nil {
		return proposal, err
	}
	if request.Misuses, err = docket.Of(c.ws).Misuses(ctx, request.Harness.Name); err != nil {
		return proposal, err
	}
	if request.History, err = c.history(ctx, request.Harness); err != nil {
		return proposal, err
	}
	return c.options.Planner.Improve(ctx, request)
}

// Act carries out one action on a harness, and returns it as the timeline has it.
func (c *Campaign) Act(ctx context.Context, harnessID int, action plan.Action) (store.Action, error) {
	h, current, err := c.ws.Store.InUse(ctx, harnessID)
	if err != nil {
		return store.Action{}, err
	}
	done := store.Action{Harness: h.Name, Author: action.Author, Kind: action.Kind, Reason: action.Reason, Gaps: store.AsJSON(action.Gaps)}
	switch action.Kind {
	case store.AddSeeds:
		err = c.addSeeds(ctx, current, action.Seeds, &done)
	case store.AddTokens:
		err = c.ws.Store.AddTokens(ctx, h, harness.GuardTokens, action.Tokens)
	case store.ReviseHarness:
		err = c.revise(ctx, h, current, action.Revision, &done)
	case store.AddHarness:
		return c.addHarness(ctx, action)
	case store.RetireHarness:
		done.Outcome, err = "retired", c.roster().Retire(ctx, h.ID, action.Reason)
	case store.GiveUp:
		done.Outcome = "given up"
	default:
		err = fmt.Errorf("%q is not an action", action.Kind)
	}
	if err != nil {
		return done, err
	}
	return done, c.ws.Log(ctx, done)
}

func (c *Campaign) addSeeds(ctx context.Context, current harness.Revision, seeds [][]byte, done *store.Action) error {
	added, err := c.roster().Grow(ctx, current, corpus.Of(seeds))
	if done.Outcome = "the corpus had them already"; added == 0 || err != nil {
		return err
	}
	m, _, err := c.roster().Tidy(ctx, current.HarnessID, 0)
	done.Outcome, done.Gain = fmt.Sprintf("%d new inputs were tried", added), m.ProjectGain
	return err
}

// revise tries a revision. One that rests on corrections mends a fault, so it need not measure
// better, and is repaired in its turn if it is rejected.
func (c *Campaign) revise(ctx context.Context, h harness.Harness, current harness.Revision, proposal plan.HarnessProposal, done *store.Action) error {
	mends := len(proposal.Corrections) > 0
	verdict, err := c.compete(ctx, h, proposal, !mends)
	if mends && err == nil && verdict.Rejection != nil {
		_, verdict, err = c.repair(ctx, h, plan.HarnessRequest{Previous: current.Layout, Rejection: verdict.Rejection})
	}
	done.Outcome, done.Gain = outcome(verdict, "kept"), verdict.Gain
	return err
}

func (c *Campaign) addHarness(ctx context.Context, action plan.Action) (store.Action, error) {
	h, err := c.ws.Store.AddHarness(ctx, harness.Generated, action.Target)
	if err != nil {
		return store.Action{}, err
	}
	verdict, err := c.writeNew(ctx, h)
	return store.Action{
		Harness: h.Name, Author: action.Author, Kind: action.Kind, Reason: action.Reason, Outcome: outcome(verdict, "admitted"), Gain: verdict.Gain,
	}, err
}
