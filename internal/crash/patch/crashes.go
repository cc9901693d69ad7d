package patch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/fuzz/afl"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
)

const (
	fuzzTime = 8 * time.Second
	// fuzzSeeds is how much of the corpus joins the finding's inputs. With more, the fuzzer
	// would spend its few seconds far from the patch.
	fuzzSeeds    = 8
	screenBudget = 3 * time.Minute
)

// patched readies a revision on the patched library.
func (a *attempt) patched(ctx context.Context, revisionID int) (replay.Subject, error) {
	revision, err := a.ws.Store.Revision(ctx, revisionID)
	if err != nil {
		return replay.Subject{}, err
	}
	return replay.On(ctx, harness.Rig{Library: a.library, Revision: revision, Known: a.known})
}

// failing returns a finding's variants that fail on the unpatched source.
func (a *attempt) failing(id finding.ID) []store.Variant {
	return slices.DeleteFunc(slices.Clone(a.variants), func(v store.Variant) bool {
		return v.FindingID != id || v.BuildKey != a.ws.BuildKey() || v.Trials.V.Failures == 0
	})
}

// owner returns the finding that a fault on the patched library belongs to, or 0.
func (a *attempt) owner(subject replay.Subject, fault replay.Fault) finding.ID {
	owner := finding.ID(0)
	for _, v := range a.variants {
		if v.BuildKey == a.ws.BuildKey() && owner != a.finding && subject.Shows(fault, v) {
			owner = v.FindingID
		}
	}
	return owner
}

func describe(f replay.Fault) string {
	return fmt.Sprintf("%s in `%s` (%s)", f.Title(), f.Site().Function, f.Site().Position())
}

func (a *attempt) stopsFinding(ctx context.Context) (finding.Check, error) {
	variants := a.failing(a.finding)
	if len(variants) == 0 {
		return failed("No input of %s fails on the unpatched source, so nothing can show that the patch stops it.", a.finding)
	}
	for i, v := range variants {
		subject, err := a.patched(ctx, v.RevisionID)
		if err != nil {
			return finding.Check{}, err
		}
		seen, err := subject.Seek(ctx, v)
		if err != nil {
			return finding.Check{}, err
		}
		if seen.Own != nil {
			return failed("Variant %d of %d still fails: %s.", i+1, len(variants), describe(*seen.Own))
		}
		for _, other := range seen.Others {
			if owner := a.owner(subject, other); owner == 0 || owner == a.finding {
				return failed("Variant %d of %d now fails in another way: %s.", i+1, len(variants), describe(other))
			}
		}
	}
	if err := a.tryOthers(ctx); err != nil {
		return finding.Check{}, err
	}
	return passed("No variant fails any more (%d tried).", len(variants))
}

// tryOthers learns which other findings the patch stops, and where their undefined behaviour now is.
func (a *attempt) tryOthers(ctx context.Context) error {
	for _, f := range a.findings {
		variants := a.failing(f.ID)
		undefined := slices.ContainsFunc(variants, func(v store.Variant) bool { return v.Crash.V.Check != "" })
		if f.ID == a.finding || len(variants) == 0 || f.Verdict.ClearsLibrary() && !undefined {
			continue
		}
		mended := true
		for _, v := range variants {
			subject, err := a.patched(ctx, v.RevisionID)
			if err != nil {
				return err
			}
			seen, err := subject.Seek(ctx, v)
			if err != nil {
				return err
			}
			mended = mended && seen.Own == nil && seen.Blocker() == nil
			if seen.Own != nil && seen.Own.Check != "" {
				a.known = append(a.known, seen.Own.Check)
			}
			if !mended && !undefined {
				break
			}
		}
		if mended {
			a.alsoMends = append(a.alsoMends, f.ID)
		}
	}
	return nil
}

// culpable runs inputs on the patched library, and describes the first fault that counts against
// the patch: the finding's own, or one that does not happen without the patch. Inputs that are
// fresh from the fuzzer may get past the fix, so for them another finding's fault does not count.
func (a *attempt) culpable(ctx context.Context, subject replay.Subject, inputs [][]byte, fresh bool) (string, error) {
	outcomes, err := subject.Screen(ctx, inputs, true, screenBudget)
	if err != nil {
		return "", err
	}
	seen := map[string]bool{}
	for i, outcome := range outcomes {
		if !outcome.Failed() || seen[outcome.Bucket()] {
			continue
		}
		seen[outcome.Bucket()] = true
		faults, err := subject.Run(ctx, inputs[i])
		if err != nil {
			return "", err
		}
		for _, fault := range faults {
			switch owner := a.owner(subject, fault); {
			case owner == a.finding:
				return fmt.Sprintf("%s still happens, on another input of %d bytes: %s.", a.finding, len(inputs[i]), describe(fault)), nil
			case owner == 0 || !fresh:
				if old, err := a.happensUnpatched(ctx, subject, inputs[i], fault); !old {
					return fmt.Sprintf("An input of %d bytes now ends in a new fault: %s.", len(inputs[i]), describe(fault)), err
				}
			}
		}
	}
	if len(outcomes) < len(inputs) && !fresh {
		return fmt.Sprintf("Only %d of a corpus's %d inputs ran within %s.", len(outcomes), len(inputs), screenBudget), nil
	}
	return "", nil
}

func (a *attempt) happensUnpatched(ctx context.Context, patched replay.Subject, input []byte, fault replay.Fault) (bool, error) {
	subject, err := replay.Of(ctx, a.ws, patched.Revision)
	if err != nil {
		return false, err
	}
	before, err := subject.Run(ctx, input)
	return slices.ContainsFunc(before, func(f replay.Fault) bool { return f.Signature() == fault.Signature() }), err
}

// corpora calls use for each harness in use that has a corpus, until it has a complaint.
func (a *attempt) corpora(ctx context.Context, use func(harness.Harness, corpus.Corpus) (complaint string, err error)) (string, error) {
	harnesses, err := a.ws.Store.AdmittedHarnesses(ctx)
	if err != nil {
		return "", err
	}
	for _, h := range harnesses {
		if _, err := replay.Current(ctx, a.ws, h.RevisionID); err != nil {
			if _, broken := errors.AsType[*build.CompileError](err); broken { // and not by the patch
				continue
			}
			return "", err
		}
		if complaint, err := use(h, harness.Corpus(a.ws.Box, h.Name)); complaint != "" || err != nil {
			return complaint, err
		}
	}
	return "", nil
}

func load(c corpus.Corpus) ([][]byte, error) {
	files, err := c.Files()
	if err != nil {
		return nil, err
	}
	return corpus.Load(c.Box, files)
}

func (a *attempt) addsNoCrash(ctx context.Context) (finding.Check, error) {
	total := 0
	complaint, err := a.corpora(ctx, func(h harness.Harness, c corpus.Corpus) (string, error) {
		subject, err := a.patched(ctx, h.RevisionID)
		if err != nil {
			return "", err
		}
		inputs, err := load(c)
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
	return passed("None of the corpus's %d inputs meets a new fault.", total)
}

// survivesFuzzing looks near the finding's inputs for a way around the patch.
func (a *attempt) survivesFuzzing(ctx context.Context) (finding.Check, error) {
	variants := a.failing(a.finding)
	lead := slices.IndexFunc(a.findings, func(f store.Finding) bool { return f.ID == a.finding })
	v := variants[max(0, slices.IndexFunc(variants, func(v store.Variant) bool { return v.ID == a.findings[lead].VariantID }))]
	subject, err := a.patched(ctx, v.RevisionID)
	if err != nil {
		return finding.Check{}, err
	}
	seeds, err := a.seeds(ctx, subject.Revision, variants)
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
	if complaint != "" && err == nil {
		return failed("%s", complaint)
	}
	check, _ := passed("%d executions in %s, starting from the finding's inputs, found no way around it.", probed.Execs, fuzzTime)
	return check, err
}

func (a *attempt) seeds(ctx context.Context, revision harness.Revision, variants []store.Variant) (corpus.Corpus, error) {
	seeds := corpus.Corpus{Box: a.ws.Box, Dir: a.dir.Join("seeds")}
	h, err := a.ws.Store.Harness(ctx, revision.HarnessID)
	if err != nil {
		return seeds, err
	}
	inputs, err := load(harness.Corpus(a.ws.Box, h.Name))
	if err != nil {
		return seeds, err
	}
	inputs = append(inputs[:min(fuzzSeeds, len(inputs))], revision.Layout.Seed([]byte("a")))
	for _, v := range variants {
		if v.RevisionID == revision.ID {
			inputs = append(inputs, v.Input)
		}
	}
	_, err = seeds.AddAll(inputs)
	return seeds, err
}
