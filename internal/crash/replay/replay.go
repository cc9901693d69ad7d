// Package replay runs inputs through one revision of a harness, linked with one build of the
// library, and says which fault they meet. It holds the one answer to "is this bug gone?", which
// a recheck asks of the project's source and the patch checks of a changed copy.
package replay

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
	"harrow/internal/library/source"
)

// Subject is a harness that is ready to run.
type Subject struct {
	harness.Rig
	Program driver.Program
	Source  sandbox.File // the file that the harness's frames name
}

// On readies a rig. If that is Hasty, its checks of pointers end a run as any other does. A fault
// in the revision is a *build.CompileError.
func On(ctx context.Context, rig harness.Rig) (Subject, error) {
	program, err := rig.Program(ctx)
	rig.Hasty, program.Lenient = program.Lenient, false
	return Subject{rig, program, rig.SourceFile()}, err
}

// Run runs the input in a fresh process. It returns no failure for a clean run, and several for
// one that lost several blocks.
func (s Subject) Run(ctx context.Context, input []byte) ([]finding.Failure, error) {
	return s.RunFor(ctx, input, s.Program.Limits.Hang()) // what counts as slow while fuzzing is not yet a hang
}

// RunFor is Run with another limit on the CPU time.
func (s Subject) RunFor(ctx context.Context, input []byte, timeout time.Duration) ([]finding.Failure, error) {
	program := s.Program
	program.Timeout = timeout
	outcome, err := s.Driver().Replay(ctx, program, input)
	if err != nil || !outcome.Failed() {
		return nil, err
	}
	return s.Failures(outcome), nil
}

// Failures reads the log of a failed run, and the source that it names. Paths become relative to the project's root.
func (s Subject) Failures(outcome driver.Outcome) (failures []finding.Failure) {
	crash, log, files := Parse(outcome), s.shorten(outcome.Log), s.sources()
	crash.Attribute(s.Locate)
	mark(&crash, files.functions)
	for _, part := range crash.Split() {
		failures = append(failures, finding.Failure{BuildKey: s.Library.Key, Recipe: s.Library.Recipe, Log: log, Crash: part, Excerpts: excerpts(&part, files)})
	}
	return failures
}

// shorten names a log's files as the project does.
func (s Subject) shorten(log string) string {
	box := s.Library.Box
	log = strings.NewReplacer(box.FilePath(s.Source), s.sourceName(), box.Path(s.Program.Binary.Dir)+"/", "").Replace(log)
	return regexp.MustCompile(regexp.QuoteMeta(box.Path(""))+`/[^\s:']+`).ReplaceAllStringFunc(log, func(printed string) string {
		name, _ := s.Library.Relative(box, printed)
		return name
	})
}

// Parse reads a failed run's log as it is. Of a process that died without a word, only its status tells.
func Parse(outcome driver.Outcome) sanitizer.Crash {
	const bySignal = 128
	if crash, ok := sanitizer.Parse(outcome.Log); ok {
		return crash
	}
	signal := syscall.Signal(outcome.Status - bySignal)
	switch {
	case signal == syscall.SIGABRT:
		return sanitizer.Crash{Class: sanitizer.Abort, Message: "the process aborted, with no report"}
	case 0 < signal && signal <= syscall.SIGSYS:
		return sanitizer.Crash{Class: sanitizer.FatalSignal, Message: fmt.Sprintf("signal %d (%s) ended the process, with no report", signal, signal)}
	}
	return sanitizer.Crash{Class: sanitizer.Exit, Message: "the process exited, with no report"}
}

// sourceName is what reports call the harness's file.
func (s Subject) sourceName() string { return cmp.Or(s.Revision.File, s.Source.Name) }

// Locate tells whose file a compiler or a sanitizer has printed, and what reports call it.
func (s Subject) Locate(printed string) (string, sanitizer.Owner) {
	if name, ok := s.Library.Box.Within(s.Source.Dir, printed); ok && name == s.Source.Name {
		return s.sourceName(), sanitizer.Harness
	}
	name, ok := s.Library.Relative(s.Library.Box, printed)
	switch {
	case !ok:
		return printed, sanitizer.System
	case s.Revision.File+s.Revision.Terms.Program != "" && Exercises(s.Library.Library, name): // an example that it runs, or a helper that it includes
		return name, sanitizer.Harness
	}
	return name, sanitizer.Project
}

// Exercises reports whether a file of the project is a test, example or harness, and no part of the library.
func Exercises(library *build.Library, name string) bool {
	return source.IsExercise(name) &&
		!slices.ContainsFunc(library.Units, func(u build.Unit) bool { return u.File == name }) &&
		!slices.ContainsFunc(library.Headers, func(h build.Header) bool { return h.File == name })
}

// LeaksPerScreen is how many inputs that lose as many blocks the driver checks in one batch. Later ones seem to pass.
const LeaksPerScreen = 4

// Screen runs many inputs quickly, without symbols. There are fewer outcomes than inputs if the
// budget, unless it is 0, ran out.
func (s Subject) Screen(ctx context.Context, inputs [][]byte, leaks bool, budget time.Duration) ([]driver.Outcome, error) {
	return s.screen(ctx, inputs, driver.Batch{Leaks: leaks, Budget: budget})
}

// Paths is Screen, and notes the edges that each passing input takes.
func (s Subject) Paths(ctx context.Context, inputs [][]byte) ([]driver.Outcome, error) {
	return s.screen(ctx, inputs, driver.Batch{Features: true})
}

func (s Subject) screen(ctx context.Context, inputs [][]byte, batch driver.Batch) (outcomes []driver.Outcome, err error) {
	box := s.Library.Box
	dir, err := box.Scratch("screen")
	if err != nil {
		return nil, err
	}
	defer box.Discard(dir, &err)
	if batch.Inputs, err = lay(box, dir, inputs); err != nil {
		return nil, err
	}
	return s.Driver().Screen(ctx, s.Program, batch)
}

func lay(box *sandbox.Box, dir sandbox.Dir, inputs [][]byte) (files []sandbox.File, err error) {
	for i, input := range inputs {
		files = append(files, dir.File(fmt.Sprint(i)))
		if err := box.WriteFile(files[i], input); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// Reach measures the code that inputs run.
func Reach(ctx context.Context, rig harness.Rig, inputs ...[]byte) (report cover.Report, err error) {
	box := rig.Library.Box
	dir, err := box.Scratch("reach")
	if err != nil {
		return report, err
	}
	defer box.Discard(dir, &err)
	files, err := lay(box, dir, inputs)
	if err != nil {
		return report, err
	}
	binary, err := rig.Binary(ctx, build.Coverage)
	if err != nil {
		return report, err
	}
	return rig.Meter().Measure(ctx, binary, files)
}

// Corpus reads up to most inputs of a harness's corpus.
func Corpus(library *built.Library, name string, most int) ([][]byte, error) {
	files, err := harness.Corpus(library.Box, name).Files()
	if err != nil {
		return nil, err
	}
	return corpus.Load(library.Box, files[:min(most, len(files))])
}
