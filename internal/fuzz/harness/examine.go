package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/base/sandbox"
	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/dict"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// Candidate is a draft that has been built and run, but is not in use. Close it when done.
type Candidate struct {
	Revision  store.Revision
	Inputs    corpus.Corpus   // the harness's corpus and the draft's seeds, as far as they add coverage
	Coverage  cover.Report    // of those
	Rejection *plan.Rejection // nil if it passed

	ws       *workspace.Workspace
	harness  store.Harness
	draft    plan.Draft
	suspects []sandbox.File
}

// Examine puts a draft through admission, and changes nothing that is stored. It passes if it
// links, reaches its target, and covers more with some inputs than with others. h may be a
// harness that is not stored.
func Examine(ctx context.Context, ws *workspace.Workspace, h store.Harness, draft plan.Draft) (*Candidate, error) {
	dir, err := ws.Box.Scratch("candidate")
	if err != nil {
		return nil, err
	}
	c := &Candidate{
		Revision: store.Revision{
			HarnessID: h.ID, Author: draft.Author, Source: draft.Source, Language: draft.Language,
			Flags: store.AsJSON(draft.Flags), Layout: store.AsJSON(draft.Layout), File: draft.File,
		},
		Inputs: corpus.Corpus{Box: ws.Box, Dir: dir.Join("inputs")}, ws: ws, harness: h, draft: draft,
	}
	err = c.examine(ctx)
	if compile, ok := errors.AsType[*build.CompileError](err); ok {
		c.reject("%s", compile).Compile, err = compile, nil
	} else if dead, ok := errors.AsType[*driver.StartError](err); ok {
		c.reject("%s", dead)
		err = nil
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Close deletes the candidate's inputs.
func (c *Candidate) Close() error { return c.ws.Box.Remove(c.Inputs.Dir.Join("..")) }

func (c *Candidate) reject(format string, args ...any) *plan.Rejection {
	c.Rejection = &plan.Rejection{Draft: c.draft, Reason: fmt.Sprintf(format, args...)}
	return c.Rejection
}

func (c *Candidate) examine(ctx context.Context) error {
	ws := c.ws
	program, err := Program(ctx, ws, c.Revision)
	if err != nil {
		return err
	}
	inherited, err := c.gather(ctx)
	if err != nil {
		return err
	}
	s, err := screen(ctx, ws, program, c.Inputs)
	if err != nil {
		return err
	}
	if err := c.keepSuspects(s.suspects()); err != nil {
		return err
	}
	if len(s.clean) == 0 {
		c.reject("it crashes or hangs on every input").Crash = s.firstLog
		return nil
	}
	if err := c.Inputs.Remove(slices.Concat(s.failed, s.slow)); err != nil {
		return err
	}
	// Seeds are plenty and alike, so they must each bring an edge. A corpus has earned its detail.
	if _, err := minimize(ctx, ws, program, c.Inputs, inherited == 0); err != nil {
		return err
	}
	return c.checkCoverage(ctx, len(s.failed) > 0)
}

// gather collects the inputs to try, and returns how many come from the harness's corpus.
func (c *Candidate) gather(ctx context.Context) (inherited int, err error) {
	ws := c.ws
	if c.harness.RevisionID != 0 {
		current, err := ws.Store.Revision(ctx, c.harness.RevisionID)
		if err != nil {
			return 0, err
		}
		files, err := Corpus(ws, c.harness.Name).Files()
		if err != nil {
			return 0, err
		}
		if c.harness.BuildKey != ws.BuildKey() {
			shelved, err := shelf(ws, c.harness).Files()
			if files = append(files, shelved...); err != nil {
				return 0, err
			}
		}
		if inherited, err = c.Inputs.AddEach(converted(corpus.Each(ws.Box, files), current.Layout.V, c.draft.Layout)); err != nil {
			return 0, err
		}
	}
	mined, err := mine(ctx, ws, c.harness)
	if err != nil {
		return 0, err
	}
	seeds := slices.Clone(c.draft.Seeds)
	for _, payload := range probes(dict.Merge(dict.Capacity, c.draft.Tokens, mined)) {
		seeds = append(seeds, c.draft.Layout.Seed(payload))
	}
	_, err = c.Inputs.AddEach(corpus.Of(seeds))
	return inherited, err
}

// probes are payloads for when there is no sample: a few plain ones, and each token up front.
func probes(tokens []dict.Token) [][]byte {
	payloads := [][]byte{[]byte("a"), []byte("key = 1, other: [2.5, \"three\"]\n")}
	for _, fill := range []byte{0, 1, '0', 0xff} {
		payloads = append(payloads, bytes.Repeat([]byte{fill}, 64))
	}
	for _, token := range tokens {
		payloads = append(payloads, append([]byte(token), make([]byte, 16)...))
	}
	return payloads
}

// keepSuspects sets failing inputs aside, before they leave Inputs.
func (c *Candidate) keepSuspects(files []sandbox.File) error {
	aside := corpus.Corpus{Box: c.ws.Box, Dir: c.Inputs.Dir.Join("..", "suspects")}
	if _, err := aside.AddEach(corpus.Each(aside.Box, files)); err != nil {
		return err
	}
	var err error
	c.suspects, err = aside.Files()
	return err
}

func (c *Candidate) checkCoverage(ctx context.Context, someFail bool) error {
	meter, err := Meter(ctx, c.ws)
	if err != nil {
		return err
	}
	binary, err := Binary(ctx, c.ws, c.Revision, build.Coverage)
	if err != nil {
		return err
	}
	inputs, err := c.Inputs.Files()
	if err != nil {
		return err
	}
	if c.Coverage, err = meter.Measure(ctx, binary, inputs); err != nil {
		return err
	}
	if missed := missedEntry(c.Coverage, c.harness.Target.V.Entry); missed != "" {
		c.reject("it never reaches %s", missed)
		return nil
	}
	if someFail { // then the input plainly matters
		return nil
	}
	// Any one of the kept inputs could happen to cover all that the others do, so an empty payload is tried too.
	empty := c.Inputs.Dir.Join("..", "empty").File("input")
	if err := c.ws.Box.WriteFile(empty, c.draft.Layout.Seed(nil)); err != nil {
		return err
	}
	for _, input := range append([]sandbox.File{empty}, inputs[:min(2, len(inputs))]...) {
		alone, err := meter.Measure(ctx, binary, []sandbox.File{input})
		if totals := alone.Totals(); err != nil || totals.Functions > 0 && totals != c.Coverage.Totals() {
			return err
		}
	}
	c.reject("the library's coverage does not depend on the input")
	return nil
}

// missedEntry names the target if nothing of it ran. Functions that are not measured, such as
// inline ones, cannot be held against a harness.
func missedEntry(report cover.Report, entry []string) string {
	if report.Totals().Functions == 0 {
		return "the library"
	}
	var missed []string
	for _, file := range report.Files {
		for _, function := range file.Functions {
			if !slices.ContainsFunc(entry, func(id string) bool { return id == function.Name || strings.HasPrefix(id, function.Name+"(") }) {
				continue
			}
			if function.Hits > 0 {
				return ""
			}
			missed = append(missed, function.Name)
		}
	}
	return strings.Join(slices.Compact(missed), " or ")
}
