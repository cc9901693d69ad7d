package workspace

import (
	"context"
	"errors"
	"io/fs"

	"harrow/internal/base/progress"
	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/library/source"
	"harrow/internal/state/config"
)

// Fetch takes a new snapshot of the source, and reads its configuration.
func (ws *Workspace) Fetch(ctx context.Context) error {
	if err := ws.Box.Remove(sandbox.ScratchDir); err != nil { // left by a process that was killed
		return err
	}
	defer progress.Begin(ctx, "fetching the source", 0).End()
	snapshot, err := source.Fetch(ctx, ws.Box, ws.Origin, ws.Settings.Ref, SourceDir)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // the folder has changed, and the database must follow
	user, err := ws.userConfig()
	if ws.configure(user); err == nil && ws.Settings.Ref == "" {
		snapshot, ws.withheld, err = source.AddNamed(ctx, ws.Box, ws.Origin, SourceDir, snapshot, ws.Config.Aids())
	}
	ws.Snapshot = snapshot
	ws.change.forget()
	return errors.Join(err, ws.save(ctx), ws.misconfigured)
}

// Accepted returns the configuration's accepted findings, also to a reader. A file that cannot be
// read has none: that stops every run, so no gate passes by it.
func (ws *Workspace) Accepted() []finding.Acceptance {
	own, _ := ws.ownConfig()
	user, _ := ws.userConfig()
	return own.With(user).Accepted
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
