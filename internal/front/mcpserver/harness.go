package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"harrow/internal/base/hint"
	"harrow/internal/flow/agent"
	"harrow/internal/flow/campaign"
	"harrow/internal/flow/plan"
	"harrow/internal/flow/rules"
	"harrow/internal/fuzz/harness"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/synth"
)

func (d *desk) compileHarness(ctx context.Context, in draftInput) error {
	w, err := d.redraft(ctx, in)
	if err != nil {
		return err
	}
	candidate, err := d.examine(ctx, w)
	if err != nil {
		return err
	}
	return candidate.Close()
}

type submitHarnessInput struct {
	draftInput
	Why    string       `json:"why" jsonschema:"one sentence on what it is for, or on what changed"`
	Rivals []rivalInput `json:"rivals,omitempty" jsonschema:"up to two more candidates for the same job; the one that measures best is kept"`
}

func (d *desk) submitHarness(ctx context.Context, in submitHarnessInput) error {
	w, err := d.redraft(ctx, in.draftInput)
	if err != nil {
		return err
	}
	drafts, err := d.rivalsOf(ctx, w, in.Rivals)
	if err != nil {
		return err
	}
	return d.propose(ctx, w, in.Why, plan.HarnessProposal{Drafts: drafts})
}

type correctInput struct {
	Harness     string                `json:"harness" jsonschema:"the generated harness to write again"`
	Corrections []contract.Correction `json:"corrections"`
	Why         string                `json:"why" jsonschema:"what in the source or its documentation shows it"`
}

func (d *desk) correctContract(ctx context.Context, in correctInput) error {
	w, err := d.find(ctx, in.Harness)
	if err != nil {
		return err
	}
	if w.Origin != harness.Generated || len(w.Target.Entry) == 0 || len(in.Corrections) == 0 {
		return hint.Wrap(fmt.Errorf("the generator has nothing to write again for %s", w.Name), "give corrections, and a harness that it made")
	}
	proposal, err := rules.New(d.ws).Harness(ctx, plan.HarnessRequest{Target: w.Target, Previous: w.draft.Layout, Misuses: in.Corrections, ByModel: true})
	if err != nil {
		return err
	}
	if len(proposal.Drafts) == 0 {
		return errors.New("with these corrections the generator writes no harness")
	}
	draft := proposal.Drafts[0]
	draft.Author = d.Author // the corrections are stored under the draft's author
	return d.propose(ctx, w, in.Why, plan.HarnessProposal{Corrections: in.Corrections, Basis: contract.ByModel, Drafts: []harness.Draft{draft}})
}

// propose hands in those of the drafts that pass admission.
func (d *desk) propose(ctx context.Context, w work, why string, proposal plan.HarnessProposal) (err error) {
	if isNew := w.ID == 0 && d.MayAdd; !isNew {
		if err := d.within(w.Name); err != nil {
			return err
		}
	}
	given := proposal.Drafts
	if proposal.Drafts, err = d.qualify(ctx, w, given); err != nil {
		return err
	}
	target := w.Target
	target.Name, target.Why, target.Weight = w.Name, why, max(target.Weight, defaultWeight)
	return d.handIn(ctx, agent.Submission{Harnesses: []agent.Harness{{Target: target, Proposal: proposal}}}, func(c *campaign.Campaign) error {
		rejection, err := c.Submit(ctx, target, proposal)
		if err != nil {
			return err
		}
		if rejection != nil { // what failed on it is a finding all the same
			return errors.Join(d.sayStanding(ctx), errors.New("not kept: "+rejection.Reason))
		}
		_, winner, err := d.inUse(ctx, w.Name)
		if len(given) == 1 {
			d.say("It is in use.")
		} else {
			d.say("\nCandidate %d measures best, and is in use.", 1+slices.IndexFunc(given, func(draft harness.Draft) bool { return draft.Source == winner.Source }))
		}
		return errors.Join(err, d.ws.Box.RemoveFile(d.draftFile(w.Name)), d.sayStanding(ctx))
	})
}

const (
	// maxTargets keeps one answer from thinning out the fuzzing time.
	maxTargets    = 4
	defaultWeight = 5 // the rules give from 1 to 10
)

type targetsInput struct {
	Targets []struct {
		Name  string   `json:"name" jsonschema:"of its harness: letters, digits and _"`
		Entry []string `json:"entry" jsonschema:"the public functions that take the input"`
		Why   string   `json:"why" jsonschema:"one sentence on what it reaches, and how"`
	} `json:"targets"`
}

func (d *desk) submitTargets(ctx context.Context, in targetsInput) error {
	if len(in.Targets) > maxTargets {
		return fmt.Errorf("give at most %d targets", maxTargets)
	}
	var targets []synth.Target
	for _, t := range in.Targets {
		w, err := d.find(ctx, t.Name)
		if err != nil {
			return err
		}
		if w.ID != 0 || len(t.Entry) == 0 {
			return fmt.Errorf("%s needs an entry function, and a name that no harness has", t.Name)
		}
		if err := d.checkEntry(ctx, t.Entry); err != nil {
			return err
		}
		targets = append(targets, synth.Target{Name: t.Name, Entry: t.Entry, Why: t.Why, Weight: defaultWeight})
	}
	return d.handIn(ctx, agent.Submission{Targets: targets}, func(c *campaign.Campaign) error {
		for _, target := range targets {
			if _, err := d.ws.Store.AddHarness(ctx, harness.Generated, target); err != nil {
				return err
			}
		}
		if err := c.Prepare(ctx); err != nil {
			return c.End(ctx, err)
		}
		status, err := d.ws.Status(ctx)
		for _, h := range status.Harnesses {
			if slices.ContainsFunc(targets, func(t synth.Target) bool { return t.Name == h.Name }) {
				d.sayHarness(h)
			}
		}
		return errors.Join(err, d.sayStanding(ctx))
	})
}
