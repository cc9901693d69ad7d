package patch

import (
	"context"
	"errors"
	"slices"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/library/build"
	"harrow/internal/library/source"
)

const testTime = 5 * time.Minute

func (a *attempt) passesTests(ctx context.Context) (finding.Check, error) {
	before, err := a.testsBefore(ctx)
	if err != nil {
		return finding.Check{}, err
	}
	passing := len(slices.DeleteFunc(slices.Clone(before.Results), func(r build.TestResult) bool { return !r.Passed }))
	if passing == 0 {
		return skipped("The project has no test that Harrow can run and that passes without the patch.")
	}
	trees, err := a.testTrees()
	if err != nil {
		return finding.Check{}, err
	}
	added := 0
	for _, tree := range trees {
		after, err := a.original.Builder().Test(ctx, tree, a.original.Recipe, testTime)
		if _, unbuilt := errors.AsType[*build.Error](err); unbuilt || errors.Is(err, build.ErrNoTests) {
			return failed("The project's tests no longer build: %s", err)
		} else if err != nil {
			return finding.Check{}, err
		}
		if broken := after.Broken(before); len(broken) > 0 {
			return failed("These tests pass without it, and not with it: %s.", quoted(broken))
		}
		for _, result := range after.Results {
			if slices.ContainsFunc(before.Results, func(old build.TestResult) bool { return old.Name == result.Name }) {
				continue
			}
			if added++; !result.Passed {
				return failed("Its own test `%s` fails.", result.Name)
			}
		}
	}
	if added > 0 {
		return passed("The project's tests that passed before still do (%d), and so do its new ones (%d).", passing, added)
	}
	return passed("The project's tests that passed before still do (%d).", passing)
}

func (a *attempt) testsBefore(ctx context.Context) (build.TestRun, error) {
	baseline := a.memory("tests")
	if before, known := recall[build.TestRun](a.box, baseline); known {
		return before, nil
	}
	before, err := a.original.Builder().Test(ctx, build.Tree{Source: a.original.Tree.Source, Work: a.dir.Join("tests")}, a.original.Recipe, testTime)
	if _, unbuilt := errors.AsType[*build.Error](err); err != nil && !unbuilt && !errors.Is(err, build.ErrNoTests) {
		return before, err
	}
	return before, remember(a.box, baseline, before)
}

// testTrees returns the patched tree and, if the patch edits what judges it, one with those files as they
// were. The build's stay edited if the library has gained a file by them.
func (a *attempt) testTrees() ([]build.Tree, error) {
	grown := len(a.patched.Library.Units) > len(a.original.Units)
	edited := slices.DeleteFunc(slices.Clone(a.changes), func(c change) bool { return c.created || c.builds() && grown || !c.builds() && !a.tests(c) })
	if len(edited) == 0 {
		return []build.Tree{a.tree()}, nil
	}
	plain := build.Tree{Source: a.dir.Join("old-tests", "source"), Work: a.dir.Join("old-tests", "build")}
	err := source.Copy(a.box, a.tree().Source, plain.Source)
	for _, c := range edited {
		err = errors.Join(err, a.writeLike(a.original.Tree.Source.File(c.name), plain.Source.File(c.name), c.before))
	}
	return []build.Tree{a.tree(), plain}, err
}
