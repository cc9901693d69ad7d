// Package replay runs inputs through one revision of a harness, linked with one build of the
// library, and says which fault they meet. Triage does so on the project's source, and the
// patch checks on a changed copy.
package replay

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/build"
	"harrow/internal/library/source"
	"harrow/internal/state/workspace"
)

// Subject is a harness that is ready to run.
type Subject struct {
	harness.Rig
	Program driver.Program
	Source  sandbox.File // the file that the harness's frames name
}

// Fault is a failed run. Its paths are relative to the project's root.
type Fault struct {
	sanitizer.Crash
	Log string
}

// Current readies a revision on the project's build, set to pass the undefined behaviour that
// has a finding. A fault in the revision is a *build.CompileError.
func Current(ctx context.Context, ws *workspace.Workspace, revisionID int) (Subject, error) {
	revision, err := ws.Store.Revision(ctx, revisionID)
	if err != nil {
		return Subject{}, err
	}
	return Of(ctx, ws, revision)
}

// Of is Current for a revision that need not be stored.
func Of(ctx context.Context, ws *workspace.Workspace, revision harness.Revision) (Subject, error) {
	rig, err := ws.Rig(ctx, revision)
	if err != nil {
		return Subject{}, err
	}
	return On(ctx, rig)
}

// On readies a rig.
func On(ctx context.Context, rig harness.Rig) (Subject, error) {
	program, err := rig.Program(ctx)
	return Subject{rig, program, rig.Revision.SourceFile()}, err
}

// Run runs the input in a fresh process. It returns no fault for a clean run, and several for
// one that lost several blocks.
func (s Subject) Run(ctx context.Context, input []byte) ([]Fault, error) {
	return s.run(ctx, input, driver.DefaultTimeout) // what counts as slow while fuzzing is not yet a hang
}

func (s Subject) run(ctx context.Context, input []byte, timeout time.Duration) ([]Fault, error) {
	program := s.Program
	program.Timeout = timeout
	outcome, err := s.Driver().Replay(ctx, program, input)
	if err != nil || !outcome.Failed() {
		return nil, err
	}
	return s.Faults(outcome), nil
}

// Faults reads the log of a failed run.
func (s Subject) Faults(outcome driver.Outcome) []Fault {
	crash := Parse(outcome)
	crash.Attribute(s.Locate)
	log := s.shorten(outcome.Log)
	var faults []Fault
	for _, part := range crash.Split() {
		faults = append(faults, Fault{part, log})
	}
	return faults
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

// Parse reads a failed run's log as it is. A process that died without a word counts as aborted.
func Parse(outcome driver.Outcome) sanitizer.Crash {
	if crash, ok := sanitizer.Parse(outcome.Log); ok {
		return crash
	}
	return sanitizer.Crash{Class: sanitizer.Abort, Message: fmt.Sprintf("the process ended with status %d and no report", outcome.Status)}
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
	case s.Revision.File != "" && Exercises(s.Library.Library, name): // a helper that the project's harness includes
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

// Screen runs many inputs quickly, without symbols. There are fewer outcomes than inputs if the
// budget, unless it is 0, ran out.
func (s Subject) Screen(ctx context.Context, inputs [][]byte, leaks bool, budget time.Duration) (outcomes []driver.Outcome, err error) {
	box := s.Library.Box
	dir, err := box.Scratch("screen")
	if err != nil {
		return nil, err
	}
	defer box.Discard(dir, &err)
	batch := driver.Batch{Leaks: leaks, Budget: budget}
	for i, input := range inputs {
		batch.Inputs = append(batch.Inputs, dir.File(fmt.Sprint(i)))
		if err := box.WriteFile(batch.Inputs[i], input); err != nil {
			return nil, err
		}
	}
	return s.Driver().Screen(ctx, s.Program, batch)
}
