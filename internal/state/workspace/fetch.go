package workspace

import (
	"context"
	"errors"
	"io/fs"

	"harrow/internal/base/sandbox"
	"harrow/internal/library/build"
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
	return ws.configure()
}

func (ws *Workspace) userConfig() (config.Project, error) {
	return config.Parse(ws.Settings.ConfigName, []byte(ws.Settings.Config), true)
}

// configure lays the user's configuration over the project's own.
func (ws *Workspace) configure() error {
	text, err := ws.Box.ReadFile(SourceDir.File(config.FileName), config.MaxSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	own, err := config.Parse(config.FileName, text, false)
	if err != nil {
		return err
	}
	user, err := ws.userConfig()
	if err != nil {
		return err
	}
	ws.use(own.With(user))
	return nil
}

func (ws *Workspace) use(c config.Project) {
	ws.Config = c
	ws.Builder = &build.Builder{
		Box: ws.Box, Tools: ws.Tools, Jobs: ws.machine.Jobs, Network: ws.machine.BuildNetwork,
		LTO: ws.Settings.LTO, DisabledChecks: c.IgnoreChecks, Cache: WorkDir.Join("objects"),
	}
}
