package project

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
func (p *Project) Fetch(ctx context.Context) error {
	if err := p.Box.Remove(sandbox.ScratchDir); err != nil { // left by a process that was killed
		return err
	}
	snapshot, err := source.Fetch(ctx, p.Box, p.Origin, p.Settings.Ref, SourceDir)
	if err != nil {
		return err
	}
	p.Snapshot = snapshot
	if err := p.save(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	return p.configure()
}

func (p *Project) userConfig() (config.Project, error) {
	return config.Parse(p.Settings.ConfigName, []byte(p.Settings.Config), true)
}

// configure lays the user's configuration over the project's own.
func (p *Project) configure() error {
	text, err := p.Box.ReadFile(SourceDir.File(config.FileName), config.MaxSize)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	own, err := config.Parse(config.FileName, text, false)
	if err != nil {
		return err
	}
	user, err := p.userConfig()
	if err != nil {
		return err
	}
	p.use(own.With(user))
	return nil
}

func (p *Project) use(c config.Project) {
	p.Config = c
	p.Builder = &build.Builder{
		Box: p.Box, Tools: p.Tools, Jobs: p.machine.Jobs, Network: p.machine.BuildNetwork,
		LTO: p.Settings.LTO, DisabledChecks: c.IgnoreChecks, Cache: WorkDir.Join("objects"),
	}
}
