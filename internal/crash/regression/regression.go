// Package regression gives a finding a test that a maintainer can keep: one source file, and a
// script that builds it with the project's source and runs it. Neither is handed out before that
// script has been seen to fail with the finding's fault.
package regression

import (
	"context"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
	"harrow/internal/usage/csource"
	"harrow/internal/usage/repro"
)

// TakesAnyProgram reports whether a test need not be made of the finding's own input. Any program can hang or
// eat memory, and most oracles need code of their own in it.
func TakesAnyProgram(f finding.Finding) bool {
	o := f.Lead().Oracle()
	return f.Class != sanitizer.Timeout && f.Class != sanitizer.OutOfMemory && (o == "" || o == harness.Uninitialized)
}

// Write returns a test for a finding that fails on the bench's build: the one that it has, if that
// still fails; or else the shortest program that does; or else the harness with its input. If there
// is none, the result says why. Calls must take turns.
func Write(ctx context.Context, bench *replay.Bench, f finding.Finding) (finding.Regression, error) {
	v := f.Lead()
	sources := []func() (finding.Regression, error){
		func() (finding.Regression, error) { return shortest(ctx, bench, f) },
		func() (finding.Regression, error) {
			source, err := wrapHarness(v, settingsOf(v))
			if err != nil {
				return finding.Regression{}, err
			}
			return Try(ctx, bench, f, finding.Regression{Source: source})
		},
	}
	if old := f.Regression; old.Author != "" || old.Script != "" && old.Variant == v.ID {
		sources = slices.Insert(sources, 0, func() (finding.Regression, error) { return Try(ctx, bench, f, old) })
	}
	var refusal *finding.Refusal
	for _, source := range sources {
		if test, err := source(); !errors.As(err, &refusal) {
			return test, err
		}
	}
	return finding.Regression{Variant: v.ID, BuildKey: bench.Library.Key, Failure: refusal.Problems[0]}, nil
}

func refuse(problems ...string) error { return &finding.Refusal{Problems: problems} }

func shortest(ctx context.Context, bench *replay.Bench, f finding.Finding) (test finding.Regression, err error) {
	v := f.Lead()
	if v.Earlier.Runs > 0 {
		return test, refuse("it takes several inputs")
	}
	if v.Oracle() != "" {
		return test, refuse("the executor has no oracles")
	}
	reproducer, err := repro.Write(ctx, repro.Request{
		Library: bench.Library, Variant: v.Build(), Layout: v.Revision.Layout, Input: v.Input, Undefined: v.Crash.Check, Test: settingsOf(v),
		Confirm: func(ctx context.Context, source string) (bool, error) {
			test, err = Try(ctx, bench, f, finding.Regression{Source: source})
			if _, refused := errors.AsType[*finding.Refusal](err); refused {
				return false, nil
			}
			return true, err
		},
	})
	if errors.Is(err, repro.ErrNoProgram) {
		return test, refuse(err.Error())
	}
	test.Calls = reproducer.Calls
	return test, err
}

// settingsOf says how a test notices the faults that end no process by themselves.
func settingsOf(v finding.Variant) csource.Test {
	crash := &v.Crash
	t := csource.Test{Title: "Regression test: " + crash.Title() + " in " + crash.Site().Function + ".", Exits: crash.Class == sanitizer.Exit}
	switch {
	case crash.Check != "":
		t.UBSanOptions = "halt_on_error=1"
	case crash.Class == sanitizer.OutOfMemory:
		t.ASanOptions = fmt.Sprintf("max_allocation_size_mb=%d:hard_rss_limit_mb=%[1]d", v.Trials.Limits.HeapMB())
	case crash.Class == "stack-use-after-return":
		t.ASanOptions = "detect_stack_use_after_return=1"
	case crash.Class == sanitizer.Timeout:
		t.Seconds = max(1, int(2*v.Trials.Limits.Mended()/time.Second))
	}
	return t
}

// Try runs a test, a program in the language of the finding's harness, by its script on the
// bench's source, and returns it complete. One that does not fail with the finding's fault is a
// *finding.Refusal. Calls must take turns.
func Try(ctx context.Context, bench *replay.Bench, f finding.Finding, test finding.Regression) (_ finding.Regression, err error) {
	kit, err := prepare(ctx, bench.Library, f.Lead())
	if err != nil {
		return test, err
	}
	dir, err := bench.Library.Box.Scratch("regression")
	if err != nil {
		return test, err
	}
	defer bench.Library.Box.Discard(dir, &err)
	return kit.try(ctx, bench, f, test, dir, false)
}

// try is Try in a folder. first is as for run.
func (k *kit) try(ctx context.Context, bench *replay.Bench, f finding.Finding, test finding.Regression, dir sandbox.Dir, first bool) (_ finding.Regression, err error) {
	v := f.Lead()
	test.Variant, test.BuildKey, test.Name = v.ID, bench.Library.Key, "regression"+v.Revision.Language.Extension()
	if test.Script, err = k.script(v, test.Name); err != nil {
		return test, err
	}
	result, err := k.run(ctx, dir, test, first)
	if err != nil {
		return test, err
	}
	reader := replay.Subject{Rig: harness.Rig{Library: bench.Library, Revision: v.Revision}, Source: dir.File(test.Name)}
	reader.Revision.Source, reader.Program.Binary = test.Source, reader.Source
	return test, judge(bench, f, result, reader.Failures(driver.Outcome{Status: result.ExitCode, Log: result.Output}))
}

func judge(bench *replay.Bench, f finding.Finding, result sandbox.Result, failures []finding.Failure) error {
	wanted := new(f.Lead().Crash)
	switch {
	case result.OK():
		return refuse("the test passes although the bug is there")
	case result.ExitCode == unbuiltStatus:
		return refuse("the test does not build", result.Tail(40))
	}
	shown := slices.ContainsFunc(failures, func(now finding.Failure) bool { return bench.Owner(now, f.ID) == f.ID })
	// These end with no stack to compare, or leave other reports after their own.
	switch {
	case wanted.Check != "":
		shown = regexp.MustCompile(`(?m)(^|/)` + regexp.QuoteMeta(path.Base(wanted.Check)) + `(:\d+)?: runtime error`).MatchString(result.Output)
	case wanted.Class == sanitizer.Timeout:
		shown = result.ExitCode == 128+int(syscall.SIGALRM)
	case wanted.Class == sanitizer.OutOfMemory:
		shown = shown || result.Breach.Limit == sandbox.MemoryLimit || strings.Contains(result.Output, "rss limit exhausted")
	case wanted.Class == sanitizer.Exit:
		shown = failures[0].Crash.Site().Position() == wanted.Site().Position()
	}
	if !shown {
		return refuse(fmt.Sprintf("the test fails with `%s`, not with `%s`", failures[0].Crash.Signature(), wanted.Signature()), result.Tail(40))
	}
	return nil
}
