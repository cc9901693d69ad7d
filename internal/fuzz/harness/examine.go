package harness

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/dict"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/mutator"
	"harrow/internal/library/build"
	"harrow/internal/usage/prog"
)

// The bounds on the seeds that are made for a draft.
const (
	leastForSeeds = 8 * time.Second // the time that trying them may take in the shortest campaign
	alikeSeeds    = 12              // that fail in one way and go to triage
)

// Exam is what a draft is tried with.
type Exam struct {
	Draft     Draft
	Entry     []string                 // it must reach one of these, if there are any
	Inherited iter.Seq2[[]byte, error] // the harness's corpus so far, in the draft's layout
	Mined     []dict.Token             // from the part of the library that it can reach
}

// Candidate is a draft that has been built and run, but is not in use. Close it when done.
type Candidate struct {
	Rig
	Exam
	Inputs    corpus.Corpus  // the inherited ones and the draft's seeds, as far as they add coverage
	Suspects  []sandbox.File // those that fail or leak
	Coverage  cover.Report   // of Inputs, once it is proved
	Unrun     int            // inputs that there was no time for; they are kept
	Untried   int            // seeds that were made for it, and that there was no time for; they are not
	Slow      int            // inputs that are not kept, since afl-fuzz would give up on them
	Rejection *Rejection     // nil while it passes

	dir      sandbox.Dir
	someFail bool
}

// Examine is the first half of admission, and all that fuzzing must wait for: the draft links,
// and some input passes. Prove is the second half.
func (r Rig) Examine(ctx context.Context, exam Exam) (*Candidate, error) {
	dir, err := r.Library.Box.Scratch("candidate")
	if err != nil {
		return nil, err
	}
	c := &Candidate{Rig: r, Exam: exam, Inputs: corpus.Corpus{Box: r.Library.Box, Dir: dir.Join("inputs")}, dir: dir}
	if err := c.rejectOn(c.examine(ctx)); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Close deletes the candidate's inputs.
func (c *Candidate) Close() error { return c.Library.Box.Remove(c.dir) }

// Profile returns the file that holds the counters of its inputs, once it is proved.
func (c *Candidate) Profile() sandbox.File { return c.dir.Join("profile").File("own.profdata") }

// KeepProfile makes those counters the harness's.
func (c *Candidate) KeepProfile() error {
	box := c.Library.Box
	counters, err := box.ReadFile(c.Profile(), cover.MaxProfile)
	if err != nil {
		return err
	}
	return box.WriteFile(Profile(c.Library, c.Revision.Harness), counters)
}

func (c *Candidate) reject(format string, args ...any) *Rejection {
	c.Rejection = &Rejection{Draft: c.Draft, Reason: fmt.Sprintf(format, args...)}
	return c.Rejection
}

// rejectOn turns an error that is the draft's fault into its rejection.
func (c *Candidate) rejectOn(err error) error {
	if compile, ok := errors.AsType[*build.CompileError](err); ok {
		c.reject("%s", compile).Compile = compile
		return nil
	}
	if dead, ok := errors.AsType[*driver.StartError](err); ok {
		c.reject("%s", dead)
		return nil
	}
	return err
}

func (c *Candidate) examine(ctx context.Context) error {
	program, err := c.Program(ctx)
	if err != nil {
		return err
	}
	inherited, err := c.Inputs.AddEach(c.Inherited)
	if err != nil {
		return err
	}
	// Seeds are plenty and alike, so they must each bring an edge. A corpus has earned its detail.
	terms := sieve{detail: corpus.Edges, budget: screenBudget}
	if inherited > 0 {
		terms.detail = corpus.Counts
	}
	var given screening
	seeds := slices.Clone(c.Draft.Seeds)
	if c.Draft.File != "" { // the project has named them
		if _, err := c.Inputs.AddEach(corpus.Of(seeds)); err != nil {
			return err
		}
		seeds = nil
	}
	if inherited > 0 || len(seeds) < len(c.Draft.Seeds) {
		if given, err = c.sift(ctx, program, terms); err != nil {
			return err
		}
	}
	return c.trySeeds(ctx, program, seeds, terms, given)
}

// trySeeds adds the seeds that were made for the draft to the inputs that it was given, for as long as the campaign can spare.
func (c *Candidate) trySeeds(ctx context.Context, program driver.Program, seeds [][]byte, terms sieve, given screening) error {
	payloads := probes(dict.Merge(dict.Capacity, c.Draft.Tokens, c.Mined))
	switch {
	case c.Draft.Terms.Alone: // each run is slow, and its seeds have been searched for
		payloads = payloads[:1]
	case terms.detail == corpus.Edges: // a corpus that is inherited has what these gave
		stock, err := corpus.Stock()
		if err != nil {
			return err
		}
		for _, sample := range stock {
			payloads = append(payloads, sample.Data)
		}
	}
	for _, payload := range payloads {
		seeds = append(seeds, c.Draft.Layout.Seed(payload))
	}
	if _, err := c.Inputs.AddEach(corpus.Of(seeds)); err != nil {
		return err
	}
	if terms.alike = alikeSeeds; c.FuzzTime > 0 {
		terms.budget = min(screenBudget, max(leastForSeeds, c.FuzzTime/4))
	}
	made, err := c.sift(ctx, program, terms)
	if err == nil && len(made.clean) == 0 && len(made.unrun) > 0 && terms.budget < screenBudget {
		terms.budget, given.firstLog = screenBudget, cmp.Or(given.firstLog, made.firstLog)
		made, err = c.sift(ctx, program, terms)
	}
	if err != nil {
		return err
	}
	if len(made.clean) == 0 {
		c.reject("it crashes or hangs on every input").Crash = cmp.Or(given.firstLog, made.firstLog)
		return nil
	}
	untried := slices.DeleteFunc(slices.Clone(made.unrun), func(f sandbox.File) bool { return slices.Contains(given.unrun, f) })
	c.Unrun, c.Untried = len(made.unrun)-len(untried), len(untried)
	return c.Inputs.Remove(untried)
}

// sift runs the inputs that are new. It sets those aside that fail, and drops those that add nothing.
func (c *Candidate) sift(ctx context.Context, program driver.Program, terms sieve) (screening, error) {
	s, err := c.screen(ctx, program, c.Inputs, terms)
	if err != nil {
		return s, err
	}
	if err := c.keepSuspects(s.suspects); err != nil {
		return s, err
	}
	c.someFail, c.Slow = c.someFail || len(s.failed) > 0, c.Slow+s.slow
	return s, c.Inputs.Remove(slices.Concat(s.failed, s.redundant()))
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
func (c *Candidate) keepSuspects(files []sandbox.File) (err error) {
	aside := corpus.Corpus{Box: c.Library.Box, Dir: c.dir.Join("suspects")}
	if _, err := aside.AddEach(corpus.Each(aside.Box, files)); err != nil {
		return err
	}
	c.Suspects, err = aside.Files()
	return err
}

// Recognize names the input's format, from the seeds that the harness makes something of and
// the functions that it is known to call.
func (c *Candidate) Recognize() (mutator.Format, error) {
	files, err := c.Inputs.Files()
	if err != nil {
		return "", err
	}
	payloads, err := corpus.Load(c.Library.Box, files[:min(200, len(files))])
	for i, input := range payloads {
		payload, _ := c.Draft.Layout.Split(input)
		payloads[i], _, _ = bytes.Cut(payload, []byte(prog.Marker))
	}
	return mutator.Recognize(payloads, slices.Sorted(maps.Keys(c.Coverage.Entered()))), err
}
