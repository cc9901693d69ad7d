// Package patch puts a diff through the checks that tell a fix from a change that only hides a
// fault. All of it happens on a copy of the source. Passing them is no proof: a patch always
// needs a human's review.
package patch

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"

	"harrow/internal/base/hint"
	"harrow/internal/base/progress"
	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
)

// MaxSize is the largest diff that is checked.
const MaxSize = 1 << 20

// Request is a diff to check.
type Request struct {
	Bench     *replay.Bench // on the unpatched source, which the findings have met
	Finding   finding.Finding
	Diff      string
	Protected []string // the project's harnesses and settings
	// Reuse lets the result of an earlier check of the same diff on the same build stand.
	Reuse bool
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
	Request
	original *built.Library
	box      *sandbox.Box
	dir      sandbox.Dir

	// What earlier checks leave for later ones.
	diff      string // as `git apply` takes it, once it has been applied
	changes   []change
	patched   *replay.Bench
	known     []string // the places of the other findings' undefined behaviour, as the patch numbers them
	alsoMends []finding.ID

	witness   finding.Witness // of the check that failed
	unchecked int             // inputs of the check at hand that may have had no leak check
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

// Check tries the diff on a copy of the source. A bad diff is a patch that has failed, not an error.
func Check(ctx context.Context, r Request) (finding.Patch, error) {
	switch id := r.Finding.ID; {
	case len(r.Diff) > MaxSize:
		return finding.Patch{}, hint.Wrap(fmt.Errorf("the diff is larger than %d bytes", MaxSize), "leave in it only what mends %s", id)
	case r.Finding.Status == finding.Fixed:
		return finding.Patch{}, hint.Wrap(fmt.Errorf("%s is fixed already, so there is nothing for a patch to stop", id), "check the patch against source that has the bug")
	}
	a := &attempt{Request: r, original: r.Bench.Library, box: r.Bench.Library.Box, diff: normalize(r.Diff)}
	memory := a.memory(corpus.Name(fmt.Appendln(nil, r.Finding.ID, len(r.Finding.Variants), len(r.Bench.Findings), a.diff)))
	if result, tried := recall[finding.Patch](a.box, memory); tried && r.Reuse {
		return result, nil
	}
	result, err := a.check(ctx)
	if err != nil {
		return result, err
	}
	return result, remember(a.box, memory, result)
}

func (a *attempt) check(ctx context.Context) (result finding.Patch, err error) {
	if a.dir, err = a.box.Scratch("patch"); err != nil {
		return result, err
	}
	defer a.box.Discard(a.dir, &err)
	task := progress.Begin(ctx, "checking the patch", len(checks))
	defer task.End()
	result = finding.Patch{Finding: a.Finding.ID, Passed: true, AlsoMends: []finding.ID{}}
	for _, c := range checks {
		check := finding.Check{Outcome: finding.Skipped, Detail: "An earlier check failed."}
		if result.Passed {
			done := task.Part(c.name)
			a.unchecked = 0
			check, err = c.run(a, ctx)
			done()
		}
		if compile, ok := errors.AsType[*build.CompileError](err); ok {
			check, err = failed("A harness does not build with it:\n%s", a.excerpt(compile.Log))
		}
		if err != nil {
			return result, fmt.Errorf("checking that the patch %s: %w", c.name, err)
		}
		check.Name, check.Witness, a.witness = c.name, a.witness, finding.Witness{}
		result.Checks, result.Passed = append(result.Checks, check), result.Passed && check.Outcome != finding.Failed
	}
	if result.Diff = a.diff; result.Passed {
		result.AlsoMends = append(result.AlsoMends, a.alsoMends...)
	}
	return result, nil
}

// memory names a file that keeps what took long to learn about the unpatched build, and goes with it.
func (a *attempt) memory(name string) sandbox.File {
	return built.ProgramsDir(a.original.Tree).Join("patches").File(name)
}

// remember uses gob, since a diff need not be UTF-8.
func remember[T any](box *sandbox.Box, file sandbox.File, value T) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(value); err != nil {
		return err
	}
	return box.WriteFile(file, encoded.Bytes())
}

func recall[T any](box *sandbox.Box, file sandbox.File) (value T, ok bool) {
	encoded, err := box.ReadFile(file, built.MaxSourceFile)
	ok = err == nil && gob.NewDecoder(bytes.NewReader(encoded)).Decode(&value) == nil
	return value, ok
}
