package harness

import (
	"context"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/cover"
	"harrow/internal/library/build"
	"harrow/internal/state/project"
	"harrow/internal/state/store"
)

// Measurement is where a harness and the project stand, and what changed since the last one.
type Measurement struct {
	Harness, Project cover.Totals
	CorpusSize       int
	LineGain         float64 // points of the harness's line coverage
	ProjectGain      int     // branches new to the project
}

func profile(h store.Harness) sandbox.File { return project.ProfileDir.File(h.Name + ".profdata") }

// Meter returns the meter for the current library.
func Meter(ctx context.Context, p *project.Project) (cover.Meter, error) {
	library, err := p.Library(ctx)
	return cover.Meter{Box: p.Box, Tools: p.Tools, Library: library}, err
}

// measure replays a harness's corpus, and stores its coverage and the project's. The caller has the harness's turn.
func measure(ctx context.Context, p *project.Project, h store.Harness, r store.Revision) (Measurement, error) {
	meter, err := Meter(ctx, p)
	if err != nil {
		return Measurement{}, err
	}
	binary, err := Binary(ctx, p, r, build.Coverage)
	if err != nil {
		return Measurement{}, err
	}
	inputs, err := Corpus(p, h.Name).Files()
	if err != nil {
		return Measurement{}, err
	}
	if err := meter.Profile(ctx, binary, inputs, profile(h)); err != nil {
		return Measurement{}, err
	}
	own, err := meter.Report(ctx, binary, profile(h))
	if err != nil {
		return Measurement{}, err
	}
	m := Measurement{Harness: own.Totals(), CorpusSize: len(inputs)}
	m.LineGain = m.Harness.LinePercent() - h.Coverage.V.LinePercent()

	defer p.Turn("coverage")()
	before, err := store.OrZero(p.Store.LastCampaign(ctx))
	if err != nil {
		return Measurement{}, err
	}
	whole, err := together(ctx, p, h, binary, profile(h))
	if err != nil {
		return Measurement{}, err
	}
	m.Project = whole.Totals()
	m.ProjectGain = m.Project.Branches - before.Coverage.V.Branches
	if err := p.SaveCoverage(ctx, whole); err != nil {
		return Measurement{}, err
	}
	return m, p.Store.SetHarnessCoverage(ctx, store.AsJSON(m.Harness), m.CorpusSize, h.ID)
}

// together reports the project's coverage with own standing for h's profile.
func together(ctx context.Context, p *project.Project, h store.Harness, binary, own sandbox.File) (cover.Report, error) {
	meter, err := Meter(ctx, p)
	if err != nil {
		return cover.Report{}, err
	}
	admitted, err := p.Store.AdmittedHarnesses(ctx)
	if err != nil {
		return cover.Report{}, err
	}
	profiles := []sandbox.File{own}
	for _, other := range admitted {
		if other.ID != h.ID && p.Box.Exists(profile(other)) {
			profiles = append(profiles, profile(other))
		}
	}
	return meter.Report(ctx, binary, profiles...)
}
