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
	"harrow/internal/fuzz/corpus"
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
	return errors.Join(d.sayFailing(ctx, w, w.draft.Seeds), candidate.Close())
}

type submitHarnessInput struct {
	draftInput
	Why string `json:"why" jsonschema:"one sentence on what it is for, or on what changed"`
}

func (d *desk) submitHarness(ctx context.Context, in submitHarnessInput) error {
	w, err := d.redraft(ctx, in.draftInput)
	if err != nil {
		return err
	}
	return d.propose(ctx, w, in.Why, nil)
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
	w.draft = proposal.Drafts[0]
	w.draft.Author = d.Author // the corrections are stored under the draft's author
	return d.propose(ctx, w, in.Why, in.Corrections)
}

// propose hands in a draft if it passes admission.
func (d *desk) propose(ctx context.Context, w work, why string, corrections []contract.Correction) (err error) {
	if isNew := w.ID == 0 && d.MayAdd; !isNew {
		if err := d.within(w.Name); err != nil {
			return err
		}
	}
	candidate, err := d.examine(ctx, w)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, candidate.Close()) }()
	if w.RevisionID == 0 { // the samples that proved useful
		files, err := candidate.Inputs.Files()
		if err != nil {
			return err
		}
		useful, err := corpus.Load(d.ws.Box, files)
		if err != nil {
			return err
		}
		w.draft.Seeds = slices.Concat(w.draft.Seeds, useful)
	}
	target := w.Target
	target.Name, target.Why, target.Weight = w.Name, why, max(target.Weight, defaultWeight)
	proposal := plan.HarnessProposal{Corrections: corrections, Drafts: []harness.Draft{w.draft}}
	return d.handIn(ctx, agent.Submission{Harnesses: []agent.Harness{{Target: target, Proposal: proposal}}}, func(c *campaign.Campaign) error {
		rejection, err := c.Submit(ctx, target, proposal)
		if err != nil {
			return err
		}
		if rejection != nil {
			return errors.New("not kept: " + rejection.Reason)
		}
		d.say("It is in use.")
		return errors.Join(d.ws.Box.RemoveFile(d.draftFile(w.Name)), d.sayStanding(ctx))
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
		return d.prepare(ctx, c)
	})
}
