package harness

import (
	"context"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/cover"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
)

// Profile returns the file that holds the counters of a harness's corpus on a build.
func Profile(lib *built.Library, name string) sandbox.File {
	return built.ProgramsDir(lib.Tree).Join("profiles").File(name + ".profdata")
}

// Meter returns the meter for the rig's library.
func (r Rig) Meter() cover.Meter {
	return cover.Meter{Box: r.Library.Box, Tools: r.Library.Tools, Library: r.Library.Library}
}

// Measure replays the inputs, leaves their counters in profile, and reports what they reach.
func (r Rig) Measure(ctx context.Context, inputs corpus.Corpus, profile sandbox.File) (cover.Report, error) {
	binary, err := r.Binary(ctx, build.Coverage)
	if err != nil {
		return cover.Report{}, err
	}
	files, err := inputs.Files()
	if err != nil {
		return cover.Report{}, err
	}
	if err := r.Meter().Profile(ctx, binary, files, profile); err != nil {
		return cover.Report{}, err
	}
	return r.Meter().Report(ctx, binary, profile)
}

// Together reports what the counters in own reach together with the other harnesses' corpora.
func (r Rig) Together(ctx context.Context, own sandbox.File, others []Harness) (cover.Report, error) {
	binary, err := r.Binary(ctx, build.Coverage)
	if err != nil {
		return cover.Report{}, err
	}
	profiles := []sandbox.File{own}
	for _, other := range others {
		if profile := Profile(r.Library, other.Name); other.ID != r.Revision.HarnessID && r.Library.Box.Exists(profile) {
			profiles = append(profiles, profile)
		}
	}
	return r.Meter().Report(ctx, binary, profiles...)
}
