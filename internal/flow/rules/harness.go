package rules

import (
	"context"
	"errors"

	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/harness"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/synth"
)

// Harness generates a target's harness. A repair drops the calls that did not build, and
// those that triage found misused; if there is nothing to drop, it gives up.
func (r *Planner) Harness(ctx context.Context, request plan.HarnessRequest) (plan.HarnessProposal, error) {
	if request.Target.Program != "" { // its calls are the project's own
		return plan.HarnessProposal{}, nil
	}
	corrections, previous := request.Misuses, request.Previous
	if rejection := request.Rejection; rejection != nil && rejection.Draft.Author == plan.Builtin {
		blamed, err := r.blame(ctx, rejection)
		if corrections = append(blamed, corrections...); len(corrections) == 0 || err != nil {
			return plan.HarnessProposal{}, err
		}
		previous = rejection.Draft.Layout
	}
	basis := contract.Measured
	if request.ByModel {
		basis = contract.ByModel
	}
	model, err := r.ws.ModelWith(ctx, basis, corrections)
	if err != nil {
		return plan.HarnessProposal{}, err
	}
	h, err := synth.Generate(model, request.Target, previous)
	if errors.Is(err, synth.ErrUncallable) { // corrections have taken its entries away
		return plan.HarnessProposal{}, nil
	}
	if err != nil {
		return plan.HarnessProposal{}, err
	}
	if request.Rejection != nil && request.Rejection.Draft.Source == h.Source {
		return plan.HarnessProposal{}, nil
	}
	samples, err := r.ws.Samples(ctx)
	if err != nil {
		return plan.HarnessProposal{}, err
	}
	draft := harness.Draft{
		Code:  harness.Code{Author: plan.Builtin, Source: h.Source, Language: h.Language, Flags: h.Flags, Layout: h.Layout},
		Seeds: synth.Seeds(model, request.Target, h.Layout, samples),
	}
	draft.Tokens, err = r.ws.Dictionaries(ctx)
	return plan.HarnessProposal{Corrections: corrections, Basis: basis, Drafts: []harness.Draft{draft}}, err
}

func (r *Planner) blame(ctx context.Context, rejection *harness.Rejection) ([]contract.Correction, error) {
	model, err := r.ws.Model(ctx)
	if rejection.Compile == nil || err != nil {
		return nil, err
	}
	d := rejection.Draft
	h := synth.Harness{Source: d.Source, Language: d.Language, Flags: d.Flags, Layout: d.Layout}
	return synth.Blame(model, h, rejection.Compile.Lines, rejection.Compile.Undefined), nil
}
