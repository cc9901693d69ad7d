// Package patch puts a diff through the checks that tell a fix from a change that only hides a
// fault. All of it happens on a copy of the source. Passing them is no proof: a patch always
// needs a human's review.
package patch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// MaxSize is the largest diff that is checked.
const MaxSize = 1 << 20

// resultsDir keeps what took long to learn about the current build.
const resultsDir = workspace.WorkDir + "/patches"

// Result is what the checks said about a diff.
type Result struct {
	Passed    bool            `json:"passed"`
	Checks    []finding.Check `json:"checks"`
	AlsoMends []finding.ID    `json:"also_mends"` // other open findings that it stops
}

// checks run in this order, cheapest first, until one fails.
var checks = []struct {
	name string
	run  func(*attempt, context.Context) (finding.Check, error)
}{
	{"applies", (*attempt).applies},
	{"stays in the library", (*attempt).staysInLibrary},
	{"builds", (*attempt).builds},
	{"stops the finding", (*attempt).stopsFinding},
	{"keeps coverage", (*attempt).keepsCoverage},
	{"adds no crash", (*attempt).addsNoCrash},
	{"passes the tests", (*attempt).passesTests},
	{"survives fuzzing", (*attempt).survivesFuzzing},
}

// attempt is a diff on its way through the checks.
type attempt struct {
	ws       *workspace.Workspace
	original *built.Library
	finding  finding.ID
	findings []store.Finding
	variants []store.Variant // of all findings
	diff     string
	dir      sandbox.Dir

	// What earlier checks leave for later ones.
	files     []string // that it changes
	library   *built.Library
	known     []string // the places of the other findings' undefined behaviour, as the patch numbers them
	alsoMends []finding.ID
}

func passed(format string, args ...any) (finding.Check, error) {
	return finding.Check{Outcome: finding.Passed, Detail: fmt.Sprintf(format, args...)}, nil
}

func failed(format string, args ...any) (finding.Check, error) {
	return finding.Check{Outcome: finding.Failed, Detail: fmt.Sprintf(format, args...)}, nil
}

func skipped(detail string) (finding.Check, error) {
	return finding.Check{Outcome: finding.Skipped, Detail: detail}, nil
}

func newAttempt(ctx context.Context, ws *workspace.Workspace, id finding.ID, diff string) (*attempt, error) {
	f, err := ws.Store.Finding(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case len(diff) > MaxSize:
		return nil, hint.Wrap(fmt.Errorf("the diff is larger than %d bytes", MaxSize), "leave in it only what mends %s", id)
	case f.Status == finding.Fixed:
		return nil, hint.Wrap(fmt.Errorf("%s is fixed already, so there is nothing for a patch to stop", id), "check the patch against source that has the bug")
	}
	a := &attempt{ws: ws, finding: id, diff: normalize(diff), alsoMends: []finding.ID{}}
	if a.original, err = ws.Library(ctx); err != nil {
		return nil, err
	}
	if a.findings, err = ws.Store.Findings(ctx); err != nil {
		return nil, err
	}
	a.variants, err = ws.Store.Variants(ctx)
	return a, err
}

// Check tries the diff on a copy of the source, and stores nothing. A bad diff is a Result, not an error.
func Check(ctx context.Context, ws *workspace.Workspace, id finding.ID, diff string) (Result, error) {
	a, err := newAttempt(ctx, ws, id, diff)
	if err != nil {
		return Result{}, err
	}
	return a.check(ctx)
}

// Verify is Check, and stores the diff and its result for the report. The author is a model, or
// "" for the user. A model has usually tried its diff a moment ago, and that result stands.
func Verify(ctx context.Context, ws *workspace.Workspace, id finding.ID, author, diff string) (Result, error) {
	a, err := newAttempt(ctx, ws, id, diff)
	if err != nil {
		return Result{}, err
	}
	result, tried := recall[Result](ws, a.resultFile())
	if !tried || author == "" {
		if result, err = a.check(ctx); err != nil {
			return result, err
		}
	}
	return result, ws.Store.SavePatch(ctx, store.SavePatchParams{
		FindingID: id, Author: author, Diff: diff, Passed: result.Passed,
		Checks: store.AsJSON(result.Checks), AlsoMends: store.AsJSON(result.AlsoMends), CreatedAt: time.Now(),
	})
}

func (a *attempt) check(ctx context.Context) (result Result, err error) {
	if a.dir, err = a.ws.Box.Scratch("patch"); err != nil {
		return result, err
	}
	defer a.ws.Box.Discard(a.dir, &err)
	result.Passed = true
	for _, c := range checks {
		check := finding.Check{Outcome: finding.Skipped, Detail: "An earlier check failed."}
		if result.Passed {
			check, err = c.run(a, ctx)
		}
		if compile, ok := errors.AsType[*build.CompileError](err); ok {
			check, err = failed("A harness does not build with it:\n%s", a.excerpt(compile.Log))
		}
		if err != nil {
			return Result{}, fmt.Errorf("checking that the patch %s: %w", c.name, err)
		}
		check.Name = c.name
		result.Checks, result.Passed = append(result.Checks, check), result.Passed && check.Outcome != finding.Failed
	}
	result.AlsoMends = []finding.ID{}
	if result.Passed {
		result.AlsoMends = a.alsoMends
	}
	return result, remember(a.ws, a.resultFile(), result)
}

func (a *attempt) resultFile() sandbox.File {
	return resultsDir.File(corpus.Name(fmt.Appendln(nil, a.ws.BuildKey(), a.finding, len(a.variants), a.diff)))
}

func remember[T any](ws *workspace.Workspace, file sandbox.File, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return ws.Box.WriteFile(file, text)
}

func recall[T any](ws *workspace.Workspace, file sandbox.File) (value T, ok bool) {
	text, err := ws.Box.ReadFile(file, built.MaxSourceFile)
	return value, err == nil && json.Unmarshal(text, &value) == nil
}
