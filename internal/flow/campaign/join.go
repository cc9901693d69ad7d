package campaign

import (
	"context"
	"errors"

	"harrow/internal/fuzz/round"
	"harrow/internal/state/project"
	"harrow/internal/state/store"
)

// ErrFinished means that there is no campaign to join.
var ErrFinished = errors.New("no campaign is under way")

// Join takes up the unfinished campaign with its own source and limits, for a client that drives
// it one step at a time.
func Join(ctx context.Context, p *project.Project, options Options) (*Campaign, error) {
	last, err := store.OrZero(p.Store.LastCampaign(ctx))
	if err != nil {
		return nil, err
	}
	if last.ID == 0 || last.State == store.Finished || last.Snapshot.V.Digest != p.Snapshot.Digest {
		return nil, ErrFinished
	}
	if err := round.Recover(ctx, p); err != nil {
		return nil, err
	}
	if _, err := p.Store.ResumeCampaign(ctx, options.Planner.Name(), last.ID); err != nil {
		return nil, err
	}
	options.Limits = last.Limits.V
	rounds, err := p.Store.CampaignRounds(ctx, last.ID)
	return &Campaign{ID: last.ID, Resumed: true, p: p, options: options, budget: newBudget(options.Limits.FuzzTime, rounds)}, err
}
