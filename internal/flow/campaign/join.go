package campaign

import (
	"context"
	"errors"

	"harrow/internal/flow/roster"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// ErrFinished means that there is no campaign to join.
var ErrFinished = errors.New("no campaign is under way")

// Join takes up the unfinished campaign with its own source and limits, for a client that drives
// it one step at a time.
func Join(ctx context.Context, ws *workspace.Workspace, options Options) (*Campaign, error) {
	last, err := store.OrZero(ws.Store.LastCampaign(ctx))
	if err != nil {
		return nil, err
	}
	if last.ID == 0 || last.State == store.Finished || last.Snapshot.V.Digest != ws.Snapshot.Digest {
		return nil, ErrFinished
	}
	if err := errors.Join(ws.Attend(ctx), roster.Of(ws).Recover(ctx)); err != nil {
		return nil, err
	}
	if _, err := ws.Store.ResumeCampaign(ctx, options.Planner.Name(), last.ID); err != nil {
		return nil, err
	}
	options.Limits = last.Limits.V
	rounds, err := ws.Store.CampaignRounds(ctx, last.ID)
	return &Campaign{ID: last.ID, Resumed: true, ws: ws, options: options, budget: newBudget(options.Limits.FuzzTime, rounds)}, err
}
