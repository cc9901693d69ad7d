package workspace

import (
	"context"

	"harrow/internal/base/progress"
	"harrow/internal/library/source"
)

// History returns the project's commits.
func (ws *Workspace) History(ctx context.Context) (source.History, error) {
	defer progress.Begin(ctx, "reading the history", 0).End()
	return source.OpenHistory(ctx, ws.Box, ws.Origin, ws.Settings.Ref, WorkDir.Join("history"))
}

// Change returns how the snapshot differs from a ref, which must be the same until the next Fetch.
func (ws *Workspace) Change(ctx context.Context, ref string) (*source.Change, error) {
	return ws.change.get(func() (*source.Change, error) {
		history, err := ws.History(ctx)
		if err != nil {
			return nil, err
		}
		change, err := history.Since(ctx, ref, ws.Snapshot.Commit, SourceDir, WorkDir.Join("since"))
		return &change, err
	})
}
