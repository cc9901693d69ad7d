package harness

import (
	"context"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/cover"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// Measurement is where a harness and the project stand, and what changed since the last one.
type Measurement struct {
	Harness, Project cover.Totals
	CorpusSize       int
	LineGain         float64 // points of the harness's line coverage
	ProjectGain      int     // branches new to the project
}

func profile(h store.Harness) sandbox.File { return workspace.ProfileDir.File(h.Name + ".profdata") }

// Meter returns the meter for the current library.
func Meter(ctx context.Context, ws *workspace.Workspace) (cover.Meter, error) {
	library, err := ws.Library(ctx)
	return cover.Meter{Box: ws.Box, Tools: ws.Tools, Library: library}, err
}

// measure replays a harness's corpus, and stores its coverage and the project's. The caller has the harness's turn.
func measure(ctx context.Context, ws *workspace.Workspace, h store.Harness, r store.Revision) (Measurement, error) {
	meter, err := Meter(ctx, ws)
	if err != nil {
		return Measurement{}, err
	}
	binary, err := Binary(ctx, ws, r, build.Coverage)
	if err != nil {
		return Measurement{}, err
	}
	inputs, err := Corpus(ws, h.Name).Files()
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

	defer ws.Turn("coverage")()
	before, err := store.OrZero(ws.Store.LastCampaign(ctx))
	if err != nil {
		return Measurement{}, err
	}
	whole, err := together(ctx, ws, h, binary, profile(h))
	if err != nil {
		return Measurement{}, err
	}
	m.Project = whole.Totals()
	m.ProjectGain = m.Project.Branches - before.Coverage.V.Branches
	if err := ws.SaveCoverage(ctx, whole); err != nil {
		return Measurement{}, err
	}
	return m, ws.Store.SetHarnessCoverage(ctx, store.AsJSON(m.Harness), m.CorpusSize, h.ID)
}

// together reports the project's coverage with own standing for h's profile.
func together(ctx context.Context, ws *workspace.Workspace, h store.Harness, binary, own sandbox.File) (cover.Report, error) {
	meter, err := Meter(ctx, ws)
	if err != nil {
		return cover.Report{}, err
	}
	admitted, err := ws.Store.AdmittedHarnesses(ctx)
	if err != nil {
		return cover.Report{}, err
	}
	profiles := []sandbox.File{own}
	for _, other := range admitted {
		if other.ID != h.ID && ws.Box.Exists(profile(other)) {
			profiles = append(profiles, profile(other))
		}
	}
	return meter.Report(ctx, binary, profiles...)
}
