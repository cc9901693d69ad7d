package harness

import (
	"context"

	"harrow/internal/base/progress"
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
	return cover.Meter{Box: r.Library.Box, Tools: r.Library.Tools, Library: r.Library.Library, Limits: r.Library.Limits, Terms: r.Revision.Terms.Terms}
}

// Measure replays the inputs, leaves their counters in profile, and reports what they reach.
func (r Rig) Measure(ctx context.Context, inputs corpus.Corpus, profile sandbox.File) (cover.Report, error) {
	binary, err := r.Binary(ctx, build.Coverage)
	if err != nil {
		return cover.Report{}, err
	}
	defer progress.Begin(ctx, "measuring the coverage of "+r.Revision.Harness, 0).End()
	files, err := inputs.Files()
	if err != nil {
		return cover.Report{}, err
	}
	if err := r.Meter().Profile(ctx, binary, files, profile); err != nil {
		return cover.Report{}, err
	}
	return r.Meter().Report(ctx, []sandbox.File{binary}, []sandbox.File{profile})
}

// Coverage reports what the harness's corpus reached when it was last measured.
func (r Rig) Coverage(ctx context.Context) (cover.Report, error) {
	binary, err := r.Binary(ctx, build.Coverage)
	if err != nil {
		return cover.Report{}, err
	}
	return r.Meter().Report(ctx, []sandbox.File{binary}, []sandbox.File{Profile(r.Library, r.Revision.Harness)})
}

// Measured is a harness whose corpus has been measured.
type Measured struct {
	Revision Revision
	Totals   cover.Totals
}

// Together reports what the counters in profile, which reach own, reach together with the other harnesses' corpora.
func (r Rig) Together(ctx context.Context, profile sandbox.File, own cover.Totals, others []Measured) (cover.Report, error) {
	binary, err := r.Binary(ctx, build.Coverage)
	if err != nil {
		return cover.Report{}, err
	}
	binaries, profiles := []sandbox.File{binary}, []sandbox.File{profile}
	for _, other := range others {
		counters := Profile(r.Library, other.Revision.Harness)
		if !r.Library.Box.Exists(counters) {
			continue
		}
		profiles = append(profiles, counters)
		// Reading a binary is slow, and each links the whole library. Only templates and inline functions make them differ.
		if other.Totals.LinesTotal != own.LinesTotal || other.Totals.BranchesTotal != own.BranchesTotal {
			if binary, err = (Rig{Library: r.Library, Revision: other.Revision}).Binary(ctx, build.Coverage); err != nil {
				return cover.Report{}, err
			}
			binaries = append(binaries, binary)
		}
	}
	return r.Meter().Report(ctx, binaries, profiles)
}
