package triage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"syscall"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// trial is a finding's leading variant, against which tests are tried.
type trial struct {
	replay.Subject
	variant  store.Variant
	variants []store.Variant // all of the finding's
}

func newTrial(ctx context.Context, ws *workspace.Workspace, id finding.ID) (t trial, err error) {
	f, err := ws.Store.Finding(ctx, id)
	if err != nil {
		return t, err
	}
	if t.variant, err = ws.Store.Variant(ctx, f.VariantID); err != nil {
		return t, err
	}
	if t.variants, err = ws.Store.FindingVariants(ctx, id); err != nil {
		return t, err
	}
	t.Subject, err = replay.Current(ctx, ws, t.variant.RevisionID)
	return t, err
}

// TryTest compiles and runs a regression test, a program in the language of the finding's
// harness, and stores nothing. One that does not fail with the finding's fault is a *Refusal.
func TryTest(ctx context.Context, ws *workspace.Workspace, id finding.ID, source string) error {
	t, err := newTrial(ctx, ws, id)
	if err != nil {
		return err
	}
	return t.try(ctx, source)
}

// regressionFor returns the analysis's own test, or else one made of the harness and the input.
func regressionFor(ctx context.Context, ws *workspace.Workspace, id finding.ID, analysis finding.Analysis) (finding.Regression, error) {
	if analysis.Verdict.ClearsLibrary() {
		return finding.Regression{}, nil
	}
	t, err := newTrial(ctx, ws, id)
	if unbuilt(err) {
		return finding.Regression{Failure: "the harness that found it no longer builds"}, nil
	}
	if err != nil {
		return finding.Regression{}, err
	}
	r := finding.Regression{Variant: t.variant.ID, Name: t.name(), Command: buildCommand(t.Subject, &t.variant.Crash.V, t.name())}
	// Any program can hang or eat memory, so for those only the finding's own input proves something.
	if class := t.variant.Crash.V.Class; analysis.RegressionTest != "" && class != sanitizer.Timeout && class != sanitizer.OutOfMemory {
		r.Author, r.Source = analysis.Author, analysis.RegressionTest
		return r, t.try(ctx, r.Source)
	}
	var refusal *Refusal
	for _, harness := range harnessTexts(t.Revision, t.variant.Input) {
		if r.Source, err = writeTest(harness, t.Revision.Language, t.variant); err != nil {
			return r, err
		}
		if err := t.try(ctx, r.Source); !errors.As(err, &refusal) {
			return r, err
		}
	}
	return finding.Regression{Failure: refusal.Problems[0]}, nil
}

func (t trial) name() string { return "regression" + t.Revision.Language.Extension() }

func (t trial) try(ctx context.Context, text string) (err error) {
	box := t.Library.Box
	dir, err := box.Scratch("regression")
	if err != nil {
		return err
	}
	defer box.Discard(dir, &err)
	t.Source, t.Program.Binary = dir.Join("source").File(t.name()), dir.Join("bin").File("regression")
	if err := box.WriteFile(t.Source, []byte(text)); err != nil {
		return err
	}
	err = t.Library.Builder().Link(ctx, t.Library.Library, build.Fuzz, t.Revision.Sources(t.Library, t.Source), t.Program.Binary)
	if compile, ok := errors.AsType[*build.CompileError](err); ok {
		return &Refusal{[]string{"the test does not build", compile.Log}}
	}
	if err != nil {
		return err
	}
	// The options only shape the report. Whatever makes the test fail is in its own text.
	reporting := "external_symbolizer_path=" + t.Library.Tools.Symbolizer
	result, err := box.Run(ctx, sandbox.Command{
		Args: []string{box.FilePath(t.Program.Binary)},
		Env: []string{
			"ASAN_OPTIONS=" + reporting + ":handle_abort=1:handle_sigill=1:handle_sigtrap=1:detect_odr_violation=0",
			"UBSAN_OPTIONS=" + reporting + ":report_error_type=1:print_stacktrace=1:print_summary=1",
		},
		Read:   []sandbox.Dir{t.Program.Binary.Dir},
		Stdout: io.Discard,
		Limits: sandbox.Limits{Time: 12 * driver.DefaultTimeout, Memory: 3 * driver.HeapLimitMB << 20, Processes: 64},
	})
	if err != nil {
		return err
	}
	return t.verdict(result)
}

func (t trial) verdict(result sandbox.Result) error {
	wanted := &t.variant.Crash.V
	if result.OK() {
		return &Refusal{[]string{"the test passes although the bug is there"}}
	}
	faults := t.Faults(driver.Outcome{Status: result.ExitCode, Log: result.Output})
	shown := slices.ContainsFunc(faults, func(f replay.Fault) bool {
		return slices.ContainsFunc(t.variants, func(v store.Variant) bool { return t.Shows(f, v) })
	})
	// These end with no stack to compare.
	switch wanted.Class {
	case sanitizer.Timeout:
		shown = result.ExitCode == 128+int(syscall.SIGALRM) || result.Breach.Limit == sandbox.TimeLimit
	case sanitizer.OutOfMemory:
		shown = shown || result.Breach.Limit == sandbox.MemoryLimit || strings.Contains(result.Output, "rss limit exhausted")
	case sanitizer.Exit:
		shown = faults[0].Site().Position() == wanted.Site().Position()
	default:
	}
	if !shown {
		return &Refusal{[]string{fmt.Sprintf("the test fails with `%s`, not with `%s`", faults[0].Signature(), wanted.Signature()), result.Tail(40)}}
	}
	return nil
}
