// Package past asks earlier commits whether they had a finding: one commit, for the gate of a pull
// request, or as many as it takes to find the one that brought it. It stores nothing.
package past

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
)

// Outcome is what came of looking for a finding in other source.
type Outcome int

// The outcomes.
const (
	Fails   Outcome = iota + 1
	Passes          // every input runs to its end
	Lacks           // the functions that lead to the fault
	Unknown         // it does not build, or another fault is in the way
)

// Result is an outcome, with the reason if nothing ran to its end.
type Result struct {
	Outcome Outcome
	Why     string
}

// Witness looks for one finding, which fails on today's library.
type Witness struct {
	today *replay.Bench
	ways  []finding.Variant
	// test returns the finding's regression test. A generated harness calls all of today's API, so few earlier commits build it.
	test func() (finding.Regression, error)
	lead finding.Variant
	// short is that test as a variant, once it has been needed and if it shows the fault.
	short []finding.Variant
}

// NewWitness fails for a finding whose inputs show nothing today. test is called at most once.
func NewWitness(today *replay.Bench, f finding.Finding, test func() (finding.Regression, error)) (*Witness, error) {
	ways := slices.DeleteFunc(f.On(today.Library.Key), func(v finding.Variant) bool { return v.Trials.Failures == 0 })
	if len(ways) == 0 {
		return nil, fmt.Errorf("%s %w", f.ID, ErrNotFailing)
	}
	return &Witness{today: today, ways: ways, test: test, lead: f.Lead()}, nil
}

// ErrNotFailing is a finding that no input shows on the source as last fetched.
var ErrNotFailing = errors.New("does not fail on the source as last fetched")

var (
	//go:embed harness.c.tmpl
	wrapperText string
	wrapper     = template.Must(template.New("").Parse(wrapperText))
)

// shorten makes a harness of the regression test, so that it is run and read like any other.
func (w *Witness) shorten(ctx context.Context) error {
	if w.test == nil {
		return nil
	}
	test, err := w.test()
	if w.test = nil; err != nil || len(test.Calls) == 0 && test.Author == "" { // it is only the harness again
		return err
	}
	var source strings.Builder
	if err := wrapper.Execute(&source, test.Source); err != nil {
		return err
	}
	v := w.lead
	v.Revision = harness.Revision{Harness: "regression", Code: harness.Code{Source: source.String(), Language: v.Revision.Language, Flags: v.Revision.Flags}}
	v.Input, v.Earlier = []byte{0}, driver.History{}
	result, err := seek(ctx, w.today, v)
	if result.Outcome == Fails {
		w.short = append(w.short, v)
	}
	return err
}

// Ask runs the finding's inputs on another build of the library.
func (w *Witness) Ask(ctx context.Context, library *built.Library) (Result, error) {
	bench := &replay.Bench{Library: library, Findings: w.today.Findings}
	result, err := seek(ctx, bench, w.ways...)
	if err == nil && result.Outcome == Lacks {
		if err = w.shorten(ctx); err == nil && len(w.short) > 0 {
			result, err = seek(ctx, bench, w.short...)
		} else {
			result = Result{Unknown, "the harness that found it does not build"}
		}
	}
	if result.Outcome == Fails || err != nil {
		return result, err
	}
	for _, omission := range library.Omissions {
		if omission.Incomplete() && !slices.ContainsFunc(w.today.Library.Omissions, func(o build.Omission) bool { return o.File == omission.File }) {
			return Result{Unknown, omission.String()}, nil
		}
	}
	return result, nil
}

// seek goes by the variants whose harnesses build.
func seek(ctx context.Context, bench *replay.Bench, variants ...finding.Variant) (Result, error) {
	result := Result{Lacks, "it lacks the functions that lead to the fault"}
	for _, v := range variants {
		switch seen, err := bench.Seek(ctx, v); {
		case replay.Unbuilt(err):
		case err != nil:
			return result, err
		case seen.Own != nil:
			return Result{Outcome: Fails}, nil
		case seen.Blocker != nil:
			result = Result{Unknown, "another fault stops the input: " + seen.Blocker.Crash.Signature()}
		case result.Outcome == Lacks:
			result = Result{Outcome: Passes}
		}
	}
	return result, nil
}

// Build builds other source as today's was built, or by its own build system if it lacks that one.
// Objects that have not changed are not compiled again. A build that gives no library is a *build.Error.
func Build(ctx context.Context, today *built.Library, tree build.Tree) (*built.Library, error) {
	detected, err := build.Detect(today.Box, tree.Source)
	if err != nil {
		return nil, err
	}
	recipe := today.Recipe
	has := func(r build.Recipe) bool { return r.System == recipe.System }
	if recipe.System != build.Script && !slices.ContainsFunc(detected, has) {
		recipe.System, recipe.Dir, recipe.Options = detected[0].System, detected[0].Dir, nil
	}
	return today.Again(ctx, tree, recipe)
}
