package rules

import (
	"context"
	"slices"

	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/harness"
	"harrow/internal/usage/synth"
)

const (
	// maxHarnesses bounds what the rules add over any number of campaigns.
	maxHarnesses = 16
	// maxLaterTargets is how many harnesses a campaign adds to those of earlier ones.
	maxLaterTargets = 2
)

// Targets proposes the best targets at first. Once there are generated harnesses, it only adds
// a few for entry points that nothing has reached.
func (r *Planner) Targets(ctx context.Context, request plan.TargetsRequest) (plan.TargetsProposal, error) {
	model, err := r.ws.Model(ctx)
	if err != nil {
		return plan.TargetsProposal{}, err
	}
	focus, generated := synth.Focus{Prefer: request.Untouched}, 0
	for _, h := range request.Existing {
		if h.Origin == harness.Generated {
			focus.Exclude = append(focus.Exclude, h.Target.Entry...)
			generated++
		}
	}
	untouched := func(function string) bool { return slices.Contains(request.Untouched, function) }
	targets := slices.DeleteFunc(synth.Targets(model, focus), func(t synth.Target) bool {
		taken := slices.ContainsFunc(request.Existing, func(h harness.Harness) bool { return h.Name == t.Name })
		return taken || generated > 0 && !slices.ContainsFunc(t.Entry, untouched)
	})
	room := max(0, maxHarnesses-generated)
	if generated > 0 {
		room = min(room, maxLaterTargets)
	}
	return plan.TargetsProposal{Targets: targets[:min(room, len(targets))]}, nil
}
