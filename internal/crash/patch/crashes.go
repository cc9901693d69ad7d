package patch

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/oracle"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/afl"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
)

const (
	fuzzTime = 8 * time.Second
	// fuzzSeeds is how much of the corpus joins the finding's inputs. With more, the fuzzer
	// would spend its few seconds far from the patch.
	fuzzSeeds    = 8
	screenBudget = 3 * time.Minute
)

// subject readies a revision on the patched library.
func (a *attempt) subject(ctx context.Context, revision harness.Revision, checked bool) (replay.Subject, error) {
	return replay.On(ctx, harness.Rig{Library: a.patched.Library, Revision: revision, Known: a.known, Hasty: checked})
}

// failing returns a finding's variants that fail on the unpatched source.
func (a *attempt) failing(f finding.Finding) []finding.Variant {
	return slices.DeleteFunc(f.On(a.original.Key), func(v finding.Variant) bool { return v.Trials.Failures == 0 })
}

func describe(f finding.Failure) string {
	return fmt.Sprintf("%s in `%s` (%s)", f.Crash.Title(), f.Crash.Site().Function, f.Crash.Site().Position())
}

// cite describes the failure for which a check fails, and keeps its input for the patch's author.
func (a *attempt) cite(revision harness.Revision, input []byte, f finding.Failure) string {
	a.witness = finding.Witness{Harness: revision.Harness, Log: f.Log}
	a.witness.Payload, a.witness.Trailer = revision.Layout.Split(input)
	return describe(f)
}

func (a *attempt) stopsFinding(ctx context.Context) (finding.Check, error) {
	variants := a.failing(a.Finding)
	if len(variants) == 0 {
		return failed("No input of %s fails on the unpatched source, so nothing can show that the patch stops it. %s", a.Finding.ID, a.Finding.Note)
	}
	// As in a recheck, those count too that another fault stops today, or whose harness does not build.
	all := slices.DeleteFunc(slices.Clone(a.Finding.Variants), func(v finding.Variant) bool { return v.Trials.Failures == 0 })
	number := func(v finding.Variant) string {
		return fmt.Sprintf("Variant %d of %d", 1+slices.IndexFunc(all, func(known finding.Variant) bool { return known.ID == v.ID }), len(all))
	}
	for _, v := range variants { // so that a harness which the patch breaks shows its errors
		if _, err := a.patched.Subject(ctx, v); err != nil {
			return finding.Check{}, err
		}
	}
	fate, err := a.patched.Fate(ctx, a.Finding)
	if err != nil {
		return finding.Check{}, err
	}
	if len(fate.Failing) > 0 {
		v := fate.Failing[0]
		return failed("%s still fails: %s.", number(v), a.cite(v.Revision, v.Input, v.Failure))
	}
	for _, d := range fate.Diverted {
		if d.Variant.BuildKey != a.original.Key { // it went another way without the patch too
			continue
		}
		// A block that the input lost before too is another bug, though it has no finding yet.
		before := slices.ContainsFunc(d.Variant.Crash.Split(), func(c sanitizer.Crash) bool { return c.Signature() == d.Failure.Crash.Signature() })
		if owner := a.patched.Owner(d.Failure, 0); owner == 0 && (!before || d.Failure.Crash.Class != sanitizer.Leak) {
			return failed("%s now fails in another way: %s.", number(d.Variant), a.cite(d.Variant.Revision, d.Variant.Input, d.Failure))
		}
	}
	if !fate.Gone() {
		return failed("%s", fate.Doubt)
	}
	if err := a.tryOthers(ctx); err != nil {
		return finding.Check{}, err
	}
	return passed("No variant fails any more (%d tried).", len(all))
}

// tryOthers learns which other findings the patch stops, and where their undefined behaviour now is.
func (a *attempt) tryOthers(ctx context.Context) error {
	for _, f := range a.Bench.Findings {
		variants := a.failing(f)
		undefined := slices.ContainsFunc(variants, func(v finding.Variant) bool { return v.Crash.Check != "" })
		if f.ID == a.Finding.ID || len(variants) == 0 || f.Verdict.ClearsLibrary() && !undefined {
			continue
		}
		fate, err := a.patched.Fate(ctx, f)
		if err != nil {
			return err
		}
		for _, v := range fate.Failing {
			if v.Crash.Passable() {
				a.known = append(a.known, v.Crash.Check)
			}
		}
		if fate.Gone() {
			a.alsoMends = append(a.alsoMends, f.ID)
		}
	}
	return nil
}

// caveat says what the check at hand could not see, or is empty.
func (a *attempt) caveat() string {
	if a.unchecked == 0 {
		return ""
	}
	return fmt.Sprintf(" So many leak without the patch too that %d inputs may not have been checked for a new leak.", a.unchecked)
}

// culpable runs inputs on the patched library, and describes the first fault that counts against
// the patch: the finding's own, or one that does not happen without the patch. Inputs that are
// fresh from the fuzzer may get past the fix, so for them another finding's fault does not count.
func (a *attempt) culpable(ctx context.Context, subject replay.Subject, inputs [][]byte, fresh bool) (string, error) {
	outcomes, unchecked, err := subject.ScreenAll(ctx, inputs, screenBudget)
	if err != nil {
		return "", err
	}
	a.unchecked += len(unchecked)
	seen := map[string]bool{}
	for i, outcome := range outcomes {
		key := fmt.Sprint(outcome.Bucket(), replay.Parse(outcome).OtherLeaks) // a bucket only tells a run's first leak
		if !outcome.Failed() || seen[key] {
			continue
		}
		seen[key] = true
		failures, err := subject.Run(ctx, inputs[i])
		if err != nil {
			return "", err
		}
		for _, failure := range failures {
			own := slices.ContainsFunc(a.Finding.Variants, func(v finding.Variant) bool { return replay.ReadsAlike(failure, v.Failure) })
			owner := a.patched.Owner(failure, a.Finding.ID)
			if !own && owner != 0 && owner != a.Finding.ID && fresh {
				continue
			}
			switch old, err := a.happensUnpatched(ctx, subject, inputs[i], failure); {
			case err != nil:
				return "", err
			case own || owner == a.Finding.ID && !old:
				return fmt.Sprintf("%s still happens, on another input of %d bytes: %s.", a.Finding.ID, len(inputs[i]), a.cite(subject.Revision, inputs[i], failure)), nil
			case !old:
				return fmt.Sprintf("An input of %d bytes now ends in a new fault: %s.", len(inputs[i]), a.cite(subject.Revision, inputs[i], failure)), nil
			}
		}
	}
	if len(outcomes) < len(inputs) && !fresh {
		return fmt.Sprintf("Only %d of a corpus's %d inputs ran within %s.", len(outcomes), len(inputs), screenBudget), nil
	}
	return "", nil
}

// happensUnpatched reports whether an input meets the same fault without the patch.
func (a *attempt) happensUnpatched(ctx context.Context, patched replay.Subject, input []byte, now finding.Failure) (bool, error) {
	rig := patched.Rig
	rig.Library, rig.Known = a.original, nil
	for _, f := range a.Bench.Findings {
		for _, v := range a.failing(f) {
			if v.Crash.Passable() && !replay.ReadsAlike(now, v.Failure) {
				rig.Known = append(rig.Known, v.Crash.Check)
			}
		}
	}
	subject, err := replay.On(ctx, rig)
	if err != nil {
		return false, err
	}
	before, err := subject.Run(ctx, input)
	return slices.ContainsFunc(before, func(then finding.Failure) bool { return replay.ReadsAlike(now, then) }), err
}

// corpora calls use for each harness in use, until it has a complaint.
func (a *attempt) corpora(ctx context.Context, use func(harness.Revision, corpus.Corpus) (complaint string, err error)) (string, error) {
	for _, revision := range a.Bench.InUse {
		if _, err := replay.On(ctx, harness.Rig{Library: a.original, Revision: revision}); replay.Unbuilt(err) { // and not by the patch
			continue
		} else if err != nil {
			return "", err
		}
		if complaint, err := use(revision, harness.Corpus(a.box, revision.Harness)); complaint != "" || err != nil {
			return complaint, err
		}
	}
	return "", nil
}

func (a *attempt) addsNoCrash(ctx context.Context) (finding.Check, error) {
	total := 0
	complaint, err := a.corpora(ctx, func(revision harness.Revision, _ corpus.Corpus) (string, error) {
		subject, err := a.subject(ctx, revision, false)
		if err != nil {
			return "", err
		}
		inputs, err := replay.Corpus(a.original, revision.Harness, math.MaxInt)
		if err != nil {
			return "", err
		}
		total += len(inputs)
		return a.culpable(ctx, subject, inputs, false)
	})
	switch {
	case err != nil:
		return finding.Check{}, err
	case complaint != "":
		return failed("%s", complaint)
	case total == 0:
		return skipped("There is no corpus.")
	}
	return passed("None of the corpus's %d inputs meets a new fault.%s", total, a.caveat())
}

// survivesFuzzing looks near the finding's inputs for a way around the patch.
func (a *attempt) survivesFuzzing(ctx context.Context) (finding.Check, error) {
	variants := a.failing(a.Finding)
	v := variants[max(0, slices.IndexFunc(variants, func(v finding.Variant) bool { return v.ID == a.Finding.LeadID }))]
	subject, err := a.subject(ctx, v.Revision, v.Checked)
	if err != nil {
		return finding.Check{}, err
	}
	seeds, err := a.seeds(subject.Revision, variants)
	if err != nil {
		return finding.Check{}, err
	}
	probed, err := round.Probe(ctx, subject.AFL(), subject.Program, seeds, fuzzTime)
	if failure, ok := errors.AsType[*afl.Failure](err); ok {
		return failed("It could not be fuzzed: %s", failure.Reason)
	}
	if err != nil {
		return finding.Check{}, err
	}
	// The queue is where leaks are. One hang stands for all: each takes seconds to confirm.
	complaint, err := a.culpable(ctx, subject, slices.Concat(probed.Crashes, probed.Queue, probed.Hangs[:min(1, len(probed.Hangs))]), true)
	if complaint == "" && err == nil {
		complaint, err = a.recurs(ctx, v, probed.Queue)
	}
	if complaint != "" && err == nil {
		return failed("%s", complaint)
	}
	check, _ := passed("%d executions in %s, starting from the finding's inputs, found no way around it.%s", probed.Execs, fuzzTime, a.caveat())
	return check, err
}

// recurs describes the first input that has a variant's fault under its oracle, which the fuzzer does not have.
func (a *attempt) recurs(ctx context.Context, v finding.Variant, inputs [][]byte) (string, error) {
	if v.Oracle() == "" {
		return "", nil
	}
	subject, err := a.patched.Subject(ctx, v)
	if err != nil {
		return "", err
	}
	leads, err := oracle.Again(ctx, subject, v.Crash.Class, inputs)
	for _, lead := range leads {
		failures, err := lead.Subject.Run(ctx, lead.Input)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(failures, func(f finding.Failure) bool { return a.patched.Shows(f, v) }); i >= 0 {
			return fmt.Sprintf("%s still happens, on another input of %d bytes: %s.", a.Finding.ID, len(lead.Input), a.cite(v.Revision, lead.Input, failures[i])), nil
		}
	}
	return "", err
}

func (a *attempt) seeds(revision harness.Revision, variants []finding.Variant) (corpus.Corpus, error) {
	seeds := corpus.Corpus{Box: a.box, Dir: a.dir.Join("seeds")}
	inputs, err := replay.Corpus(a.original, revision.Harness, fuzzSeeds)
	if err != nil {
		return seeds, err
	}
	inputs = append(inputs, revision.Layout.Seed([]byte("a")))
	for _, v := range variants {
		if v.Revision.ID == revision.ID {
			inputs = append(inputs, v.Input)
		}
	}
	_, err = seeds.AddAll(inputs)
	return seeds, err
}
