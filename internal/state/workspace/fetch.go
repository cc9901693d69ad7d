package workspace

import (
	"context"
	"errors"
	"io/fs"

	"harrow/internal/base/sandbox"
	"harrow/internal/library/source"
	"harrow/internal/state/config"
)

// Fetch takes a new snapshot of the source, and reads its configuration.
func (ws *Workspace) Fetch(ctx context.Context) error {
	if err := ws.Box.Remove(sandbox.ScratchDir); err != nil { // left by a process that was killed
		return err
	}
	snapshot, err := source.Fetch(ctx, ws.Box, ws.Origin, ws.Settings.Ref, SourceDir)
	if err != nil {
		return err
	}
	ws.Snapshot = snapshot
	if err := ws.save(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	user, err := ws.userConfig()
	if err != nil {
		return err
	}
	ws.configure(user)
	return ws.misconfigured
}

func (ws *Workspace) userConfig() (config.Project, error) {
	return config.Parse(ws.Settings.ConfigName, []byte(ws.Settings.Config), true)
}

// configure lays the user's configuration over the project's own.
func (ws *Workspace) configure(user config.Project) {
	own, err := ws.ownConfig()
	ws.Config, ws.misconfigured = own.With(user), err
	ws.library.forget() // its builder has the old settings
}

func (ws *Workspace) ownConfig() (config.Project, error) {
	text, err := ws.Box.ReadFile(SourceDir.File(config.FileName), config.MaxSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return config.Project{}, err
	}
	return config.Parse(config.FileName, text, false)
}
