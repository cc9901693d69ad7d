package workspace

import (
	"context"
	"time"

	"harrow/internal/state/store"
)

// Log adds an action to the timeline. One without an outcome is settled after the harness's next round.
func (ws *Workspace) Log(ctx context.Context, a store.Action) error {
	return ws.Store.AddAction(ctx, store.AddActionParams{
		Harness: a.Harness, Author: a.Author, Kind: a.Kind, Reason: a.Reason,
		Gaps: a.Gaps, Outcome: a.Outcome, Gain: a.Gain, CreatedAt: time.Now(),
	})
}

// Note tells the user something, on the terminal and on the timeline, once a campaign.
func (ws *Workspace) Note(ctx context.Context, harness, text string) error {
	return ws.Store.AddNote(ctx, harness, text, time.Now())
}
