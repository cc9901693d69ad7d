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
	focus := synth.Focus{Prefer: request.Untouched}
	for _, h := range request.Existing {
		if h.Origin == harness.Generated {
			focus.Exclude = append(focus.Exclude, h.Target.Entry...)
		}
	}
	return plan.TargetsProposal{Targets: worthAdding(synth.Targets(model, focus), request)}, nil
}

// worthAdding keeps the first of the targets for which there is room. Further parts of a target take
// no room: without them some functions would never be called.
func worthAdding(targets []synth.Target, request plan.TargetsRequest) (kept []synth.Target) {
	room, later := maxHarnesses, false
	for _, h := range request.Existing {
		if h.Origin == harness.Generated && !h.Target.IsPart() && h.Target.Program == "" {
			room, later = room-1, true
		}
	}
	if later {
		room = min(room, maxLaterTargets)
	}
	untouched := func(function string) bool { return slices.Contains(request.Untouched, function) }
	for _, t := range targets {
		taken := slices.ContainsFunc(request.Existing, func(h harness.Harness) bool { return h.Name == t.Name })
		switch {
		case taken || later && !slices.ContainsFunc(t.Entry, untouched):
		case t.IsPart():
			kept = append(kept, t)
		case room > 0:
			kept, room = append(kept, t), room-1
		}
	}
	return kept
}
