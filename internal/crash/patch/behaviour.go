package patch

import (
	"context"
	"math"
	"slices"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
)

// A fix turns bad inputs away sooner, which may cost a few lines. Skipping the work costs more.
const (
	fewLines     = 3
	libraryShare = 0.02
	functionKeep = 2.0 / 3
)

func (a *attempt) keepsCoverage(ctx context.Context) (finding.Check, error) {
	before, err := a.coverage(ctx, a.original, "before")
	if err != nil {
		return finding.Check{}, err
	}
	if before.Totals().Lines == 0 {
		return skipped("There is no corpus.")
	}
	after, err := a.coverage(ctx, a.patched.Library, "after")
	if err != nil {
		return finding.Check{}, err
	}
	files := a.files()
	for _, v := range a.failing(a.Finding) {
		for _, frame := range v.Crash.Stack.Of(sanitizer.Project) {
			files = append(files, frame.File)
		}
	}
	return compare(before, after, slices.Compact(slices.Sorted(slices.Values(files))))
}

// coverage measures all corpora together on one library.
func (a *attempt) coverage(ctx context.Context, library *built.Library, name string) (cover.Report, error) {
	meter := cover.Meter{Box: a.box, Tools: library.Tools, Library: library.Library, Limits: library.Limits}
	var binary sandbox.File
	var profiles []sandbox.File
	_, err := a.corpora(ctx, func(revision harness.Revision, c corpus.Corpus) (string, error) {
		inputs, err := c.Files()
		if err != nil || len(inputs) == 0 {
			return "", err
		}
		if binary, err = (harness.Rig{Library: library, Revision: revision}).Binary(ctx, build.Coverage); err != nil {
			return "", err
		}
		profiles = append(profiles, a.dir.Join(name).File(revision.Harness+".profdata"))
		return "", meter.Profile(ctx, binary, inputs, profiles[len(profiles)-1])
	})
	if err != nil || len(profiles) == 0 {
		return cover.Report{}, err
	}
	return meter.Report(ctx, []sandbox.File{binary}, profiles)
}

// compare fails a patch under which the library, or a function in one of the files, does much less.
func compare(before, after cover.Report, files []string) (finding.Check, error) {
	had, has := before.Totals().Lines, after.Totals().Lines
	var idle []string
	for _, name := range files {
		now := reachedByFunction(after, name)
		for function, lines := range reachedByFunction(before, name) {
			if left, exists := now[function]; exists && float64(left) < functionKeep*float64(lines) {
				idle = append(idle, function)
			}
		}
	}
	slices.Sort(idle)
	// Code that only moved to another function leaves the total as it was.
	switch lost := had - has; {
	case lost > 0 && len(idle) > 0:
		return failed("The corpus reaches %d lines instead of %d, and much of %s no longer runs. A fix must not skip the work.", has, had, quoted(idle))
	case lost > fewLines && float64(lost) > libraryShare*float64(had):
		return failed("The corpus reaches %d lines instead of %d. A fix must not skip the work.", has, had)
	}
	return passed("The corpus reaches %d lines with it, and %d without.", has, had)
}

// reachedByFunction counts the lines that ran, from each function's first to the next one's.
func reachedByFunction(report cover.Report, name string) map[string]int {
	file, _ := report.File(name)
	functions := slices.SortedFunc(slices.Values(file.Functions), func(a, b cover.Function) int { return a.Line - b.Line })
	reached := map[string]int{}
	for i, function := range functions {
		last := math.MaxInt32
		if i+1 < len(functions) {
			last = functions[i+1].Line - 1
		}
		ran := slices.DeleteFunc(slices.Clone(file.Between(function.Line, last)), func(l cover.Line) bool { return l.Hits == 0 })
		reached[function.Name] += len(ran)
	}
	return reached
}
