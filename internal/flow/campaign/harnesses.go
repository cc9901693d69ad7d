package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"harrow/internal/base/progress"
	"harrow/internal/crash/finding"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/plan"
	"harrow/internal/flow/roster"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/store"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/synth"
)

// maxDrafts is how often a planner may repair one harness before it is rejected.
const maxDrafts = 8

// renew adopts the project's own harnesses, and examines again all that were last checked against another build.
func (c *Campaign) renew(ctx context.Context) error {
	admitted, err := c.ws.Store.AdmittedHarnesses(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(admitted, func(h harness.Harness) bool { return c.roster().Ready(ctx, h) }) {
		c.unopened.Store(false)
	} else if err := c.ws.SaveCoverage(ctx, cover.Report{}); err != nil { // it counts lines that may have moved
		return err
	}
	owned, err := c.roster().Owned(ctx)
	if err != nil {
		return err
	}
	for _, own := range owned {
		if _, err := c.ws.Store.AddHarness(ctx, harness.Adopted, own.Target); err != nil {
			return err
		}
	}
	adopting := c.newStint(untilAdopted)
	return c.each(ctx, func(ctx context.Context, h harness.Harness) error {
		i := slices.IndexFunc(owned, func(own roster.Own) bool { return own.Target.Name == h.Name })
		switch {
		case h.Removed && !slices.Contains(c.options.Limits.Harnesses, h.Name):
			return nil
		case h.Origin == harness.Generated && !h.Removed && (h.State == harness.Retired || h.State == harness.Chosen):
			return nil
		case c.roster().Ready(ctx, h) && len(admitted) > 0: // where all were rejected, the machine may have been at fault
			return nil
		case h.Origin == harness.Generated:
			return c.rewrite(ctx, h)
		case i < 0:
			return c.roster().Retire(ctx, h.ID, "the project no longer has it")
		}
		return adopting.spend(ctx, h, func() error { return c.adopt(ctx, h, owned[i]) })
	})
}

func (c *Campaign) adopt(ctx context.Context, h harness.Harness, own roster.Own) error {
	h.Lapsed = h.Lapsed || own.Named
	draft, err := c.roster().Draft(ctx, h, own, c.unopened.Load())
	if err != nil {
		return err
	}
	verdict, err := c.submit(ctx, h, draft)
	if err == nil && verdict.Rejection != nil && verdict.Rejection.Shallow && verdict.Seconds == 0 {
		// It may check its input before it calls the library. Fuzzing shows whether any gets through.
		trial := c.spec(h.ID, round.Trial, c.budget.take(max(c.budget.trial(), opening(c.options.Limits))))
		verdict, err = c.roster().Submit(ctx, h.ID, draft, trial)
		c.budget.settle(trial.Duration, verdict.Seconds)
	}
	return c.settle(ctx, h, draft.Author, verdict, err)
}

// extend asks for new targets, once a campaign, and writes their harnesses.
func (c *Campaign) extend(ctx context.Context) error {
	step := fmt.Sprintf("targets/%d/%s", c.ID, c.ws.BuildKey())
	done, err := c.ws.Store.StepDone(ctx, step)
	if err != nil {
		return err
	}
	if !done {
		if err := c.chooseTargets(ctx); err != nil {
			return err
		}
	}
	if !done && !c.postponed {
		if err := c.ws.Store.FinishStep(ctx, step, c.ID); err != nil {
			return err
		}
	}
	writing := c.newStint(untilWritten)
	err = c.each(ctx, func(ctx context.Context, h harness.Harness) error {
		if h.Origin != harness.Generated || h.Target.Program != "" {
			return nil
		}
		return writing.spend(ctx, h, func() error {
			_, err := c.writeNew(ctx, h)
			return err
		})
	})
	if err != nil {
		return err
	}
	return c.drivePrograms(ctx)
}

// writeNew writes a harness that has no source yet, unless another goroutine gets there first.
func (c *Campaign) writeNew(ctx context.Context, h harness.Harness) (verdict roster.Verdict, err error) {
	defer c.ws.Turn("writing " + h.Name)()
	if h, err = c.ws.Store.Harness(ctx, h.ID); err != nil || h.State != harness.Chosen {
		return roster.Verdict{Rejection: &harness.Rejection{Reason: "it exists already"}}, err
	}
	author, verdict, err := c.repair(ctx, h, plan.HarnessRequest{})
	return verdict, c.settle(ctx, h, author, verdict, err)
}

func (c *Campaign) chooseTargets(ctx context.Context) (err error) {
	defer progress.Begin(ctx, "choosing what to fuzz", 0).End()
	request := plan.TargetsRequest{Waiting: !c.fuzzing}
	if request.Existing, err = c.ws.Store.Harnesses(ctx); err != nil {
		return err
	}
	if request.Untouched, err = c.ws.Untouched(ctx); err != nil {
		return err
	}
	proposal, err := c.options.Planner.Targets(ctx, request)
	if err != nil {
		return err
	}
	c.postponed = proposal.More && !c.aside
	for _, target := range proposal.Targets {
		_, err := c.ws.Store.AddHarness(ctx, harness.Generated, target)
		if err := c.tolerate(ctx, "", "adding a target", err); err != nil {
			return err
		}
	}
	return nil
}

// each works on every stored harness, as many at a time as there are cores. One that goes
// wrong is rejected, but for no particular build, so that the next run tries it again.
func (c *Campaign) each(ctx context.Context, work func(context.Context, harness.Harness) error) error {
	harnesses, err := c.ws.Store.Harnesses(ctx)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(c.options.Jobs)
	for _, h := range harnesses {
		group.Go(func() error {
			err := work(ctx, h)
			if err == nil || ctx.Err() != nil || store.DiskFull(err) {
				return err
			}
			return errors.Join(c.roster().PutOff(ctx, h.ID, err.Error()), c.logRejection(ctx, h, err.Error()))
		})
	}
	return group.Wait()
}

// submit tries a draft for a harness that has nothing in use. If every input fails, that is
// triaged; undefined behaviour can then be passed, and the draft is tried again.
func (c *Campaign) submit(ctx context.Context, h harness.Harness, draft harness.Draft) (roster.Verdict, error) {
	for known := 0; ; {
		verdict, err := c.submitOnce(ctx, h, draft)
		if err != nil || verdict.Rejection == nil || verdict.Rejection.Crash == "" {
			return verdict, err
		}
		if err := docket.Of(c.ws).Triage(ctx, minTriage); err != nil {
			return verdict, err
		}
		rig, err := c.ws.Rig(ctx, h.Revise(draft.Code))
		if err != nil || len(rig.Known) <= known {
			return verdict, err
		}
		known = len(rig.Known)
	}
}

// submitOnce has the campaign's first draft that can be fuzzed fuzzed at once, before any other is built.
func (c *Campaign) submitOnce(ctx context.Context, h harness.Harness, draft harness.Draft) (roster.Verdict, error) {
	first := c.spec(h.ID, round.Fuzz, 0)
	if c.wants(h) && c.unopened.Swap(false) {
		first.Duration = c.budget.take(opening(c.options.Limits))
	}
	verdict, err := c.roster().Submit(ctx, h.ID, draft, first)
	if c.budget.settle(first.Duration, verdict.Seconds); first.Duration > 0 && verdict.Seconds == 0 {
		c.unopened.Store(true)
	}
	return verdict, err
}

// rewrite fits a generated harness to a new build. The rules write theirs afresh, since the
// API may have changed; a model's work, and a program's command lines, are kept for as long as they pass.
func (c *Campaign) rewrite(ctx context.Context, h harness.Harness) error {
	current, err := store.OrZero(c.ws.Store.Revision(ctx, h.RevisionID))
	if err != nil {
		return err
	}
	request := plan.HarnessRequest{Previous: current.Layout}
	if current.ID != 0 && (current.Author != plan.Builtin || h.Target.Program != "") {
		draft := harness.Draft{Code: current.Code}
		samples, err := c.ws.Samples(ctx)
		if err != nil {
			return err
		}
		for _, sample := range samples {
			draft.Seeds = append(draft.Seeds, draft.Layout.Seed(sample))
		}
		if draft.Tokens, err = c.ws.Dictionaries(ctx); err != nil {
			return err
		}
		verdict, err := c.submit(ctx, h, draft)
		if request.Rejection = verdict.Rejection; request.Rejection == nil || err != nil {
			return err
		}
	}
	author, verdict, err := c.repair(ctx, h, request)
	return c.settle(ctx, h, author, verdict, err)
}

// repair has the planner draft and mend a harness until it is admitted, or the planner gives up.
func (c *Campaign) repair(ctx context.Context, h harness.Harness, request plan.HarnessRequest) (author string, verdict roster.Verdict, err error) {
	defer progress.Begin(ctx, "writing the harness "+h.Name, 0).End()
	request.Target, request.Waiting = h.Target, !c.fuzzing
	verdict.Rejection = cmp.Or(request.Rejection, &harness.Rejection{Reason: "the planner wrote no harness for it"})
	for range maxDrafts {
		if request.Rejection != nil && request.Rejection.Crash != "" {
			if err := c.allowMending(ctx, h); err != nil {
				return "", verdict, err
			}
			if request.Misuses, err = docket.Of(c.ws).Misuses(ctx, h.Name); err != nil {
				return "", verdict, err
			}
		}
		proposal, err := c.options.Planner.Harness(ctx, request)
		if err != nil || len(proposal.Drafts) == 0 {
			return author, verdict, err
		}
		author = proposal.Drafts[0].Author
		if verdict, err = c.compete(ctx, h, proposal, false); err != nil || verdict.Rejection == nil {
			return author, verdict, err
		}
		request.Rejection = verdict.Rejection
	}
	return author, verdict, nil
}

// compete stores a proposal's corrections and tries its drafts. Once one is in use, or from the
// start if defended, a draft must win a trial. The verdict is a rejection if none was put to use.
func (c *Campaign) compete(ctx context.Context, h harness.Harness, proposal plan.HarnessProposal, defended bool) (result roster.Verdict, err error) {
	if len(proposal.Drafts) == 0 {
		return roster.Verdict{Rejection: &harness.Rejection{Reason: "there is no draft"}}, nil
	}
	if err := c.ws.Correct(ctx, cmp.Or(proposal.Basis, contract.ByModel), proposal.Drafts[0].Author, proposal.Corrections); err != nil {
		return result, err
	}
	for i, draft := range proposal.Drafts {
		var verdict roster.Verdict
		if defended {
			trial := c.spec(h.ID, round.Trial, c.budget.take(c.budget.trial()))
			verdict, err = c.roster().Challenge(ctx, draft, trial)
			c.budget.settle(trial.Duration, verdict.Seconds)
		} else {
			verdict, err = c.submit(ctx, h, draft)
		}
		if err != nil {
			return result, err
		}
		if verdict.Rejection == nil || i == 0 {
			result.Rejection = verdict.Rejection
		}
		result.Gain += verdict.Gain
		defended = defended || verdict.Rejection == nil
	}
	return result, nil
}

// Submit tries drafts for a target, under whose name a harness may already be in use. Then a draft
// must measure better, unless it comes with corrections. The rejection is nil if one is now in use.
func (c *Campaign) Submit(ctx context.Context, target synth.Target, proposal plan.HarnessProposal) (*harness.Rejection, error) {
	h, err := c.ws.Store.AddHarness(ctx, harness.Generated, target)
	if err != nil {
		return nil, err
	}
	author := ""
	if len(proposal.Drafts) > 0 {
		author = proposal.Drafts[0].Author
	}
	if h.State != harness.Admitted {
		verdict, err := c.compete(ctx, h, proposal, false)
		return verdict.Rejection, c.settle(ctx, h, author, verdict, err)
	}
	verdict, err := c.compete(ctx, h, proposal, len(proposal.Corrections) == 0)
	if err != nil {
		return nil, err
	}
	return verdict.Rejection, c.ws.Log(ctx, store.Action{
		Harness: h.Name, Author: author, Kind: store.ReviseHarness, Reason: target.Why, Outcome: outcome(verdict, "kept"), Gain: verdict.Gain,
	})
}

// settle records what became of a harness that had nothing in use for this build.
func (c *Campaign) settle(ctx context.Context, h harness.Harness, author string, verdict roster.Verdict, err error) error {
	switch {
	case err != nil:
		return err
	case verdict.Rejection != nil:
		// Without a draft, what it fuzzed is gone from the library, or the user has taken it out.
		rejection := verdict.Rejection
		// Where Harrow's own harness fails on every input and the library is cleared, nothing was counted on.
		findings, err := c.ws.Store.FindingHeadings(ctx)
		blocked := rejection.Crash != "" && (h.Origin == harness.Adopted || slices.ContainsFunc(findings, func(f finding.Heading) bool {
			return f.Status == finding.Open && !f.Verdict.ClearsLibrary()
		}))
		lapsed := rejection.Draft.Source != "" && (h.Lapsed || h.CorpusSize > 0 || blocked)
		return errors.Join(err, c.roster().Reject(ctx, h.ID, rejection.Reason, lapsed), c.logRejection(ctx, h, rejection.Reason))
	case h.State == harness.Admitted: // as it was before
		return nil
	}
	return c.ws.Log(ctx, store.Action{Harness: h.Name, Author: author, Kind: store.AddHarness, Reason: h.Target.Why, Outcome: "admitted", Gain: verdict.Gain})
}

func (c *Campaign) logRejection(ctx context.Context, h harness.Harness, reason string) error {
	return c.ws.Log(ctx, store.Action{Harness: h.Name, Kind: store.AddHarness, Reason: h.Target.Why, Outcome: "rejected: " + reason})
}

func outcome(verdict roster.Verdict, success string) string {
	if verdict.Rejection != nil {
		return "rejected: " + verdict.Rejection.Reason
	}
	return success
}
