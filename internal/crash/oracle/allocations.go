package oracle

import (
	"cmp"
	"context"
	"slices"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
)

const (
	// trialsPerBatch bounds how many trials share the driver's few leak checks.
	trialsPerBatch = 48
	// A library with more faults than mostApart, or more than fewApart at a quarter of its sites, does not claim to handle failure.
	mostApart, fewApart = 8, 5
	// examples is how many of such a library's faults are followed. In C++, where each takes far longer, it is one.
	examples = 3
)

// trial is an input whose first allocation at a site fails.
type trial struct {
	input []byte
	site  driver.Site
}

// fault is a trial that has gone wrong.
type fault struct {
	Lead
	crash sanitizer.Crash
}

// unchecked reports whether the code went on as if it had the memory.
func (f fault) unchecked() bool {
	return f.crash.Kind().Family == sanitizer.Null || f.crash.Class == sanitizer.Assertion || f.crash.Class == sanitizer.WildAccess
}

// tally is what came of failing allocations of one kind.
type tally struct {
	tried, faulted, unchecked int     // sites
	faults                    []fault // one for each place
}

// allocations has each site of the library's allocations fail, on the corpus's inputs that reach it.
func (s *search) allocations(ctx context.Context) error {
	if len(s.Samples[0].Rig.Library.Units) == 0 {
		s.remark("is left out: the library is all headers, so its allocations cannot be told from the harness's")
		return nil
	}
	var returning, throwing tally
	hangs := 0
	// To a program, failing is a way to end.
	err := s.each(ctx, func(sample Sample) (bool, error) { return sample.Rig.Revision.Terms.Program == "", nil },
		func(subject replay.Subject, inputs [][]byte, budget time.Duration) error {
			trials, sites, err := census(ctx, subject, inputs, (budget+2)/3)
			if err != nil {
				return err
			}
			tried, places := 0, map[string]bool{}
			err = failEach(ctx, subject, trials, min(budget, s.left(1)), func(one trial, outcome driver.Outcome) {
				t := &returning
				if one.site.Throws() {
					t = &throwing
				}
				f := fault{Lead{Subject: subject, Input: one.input, Outcome: outcome}, replay.Parse(outcome)}
				f.Subject.Program.Fail.Site = one.site
				faulted := outcome.Failed() && f.crash.Failed != nil && !f.crash.Deliberate()
				if faulted && f.crash.Wanders() {
					hangs, faulted = hangs+1, false
				}
				if tried++; tried <= sites {
					t.count(faulted, f.unchecked())
				}
				if faulted && !places[f.crash.Place()] {
					places[f.crash.Place()], t.faults = true, append(t.faults, f)
				}
			})
			s.ran, s.all = s.ran+min(tried, sites), s.all+sites
			return err
		})
	if hangs > 0 {
		s.remark("does not follow %d runs that ran out of time, stack or memory", hangs)
	}
	if err == nil {
		err = s.weigh(ctx, returning, s.Neglect.Tried > 0, examples)
	}
	if err == nil { // code that lets std::bad_alloc pass makes no claim by that
		err = s.weigh(ctx, throwing, true, 1)
	}
	return err
}

func (t *tally) count(faulted, unchecked bool) {
	if t.tried++; faulted {
		t.faulted++
	}
	if faulted && unchecked {
		t.unchecked++
	}
}

// census lists a trial for each site, with the shortest input that gets there. Further ones follow with
// the longest, which holds more when the allocation fails.
func census(ctx context.Context, subject replay.Subject, inputs [][]byte, budget time.Duration) (trials []trial, sites int, err error) {
	subject.Program.Alone = subject.Revision.Terms.Alone
	outcomes, err := subject.Notes(ctx, inputs, budget)
	var longest []trial
	index := map[driver.Note]int{}
	for i, outcome := range outcomes {
		for _, note := range outcome.Notes {
			t := trial{inputs[i], driver.Site(note)}
			switch at, seen := index[note]; {
			case outcome.Failed():
			case !seen:
				index[note], trials, longest = len(trials), append(trials, t), append(longest, t)
			case len(t.input) < len(trials[at].input):
				trials[at] = t
			case len(t.input) > len(longest[at].input):
				longest[at] = t
			}
		}
	}
	sites = len(trials)
	for i, t := range longest {
		if len(t.input) > len(trials[i].input) {
			trials = append(trials, t)
		}
	}
	return trials, sites, err
}

// failEach runs trials in order, until the budget is spent, unless that is 0.
func failEach(ctx context.Context, subject replay.Subject, trials []trial, budget time.Duration, visit func(trial, driver.Outcome)) error {
	deadline := time.Now().Add(budget)
	for batch := range slices.Chunk(trials, trialsPerBatch) {
		if budget > 0 {
			if budget = time.Until(deadline); budget <= 0 {
				break
			}
		}
		inputs, sites := make([][]byte, len(batch)), make([]driver.Site, len(batch))
		for i, t := range batch {
			inputs[i], sites[i] = t.input, t.site
		}
		outcomes, err := subject.FailEach(ctx, inputs, sites, budget)
		if err != nil {
			return err
		}
		for i, outcome := range outcomes {
			visit(batch[i], outcome)
		}
	}
	return nil
}

// weigh makes leads of the faults: of each, if the library as a rule handles a failure, and else of a few, which stand for all.
func (s *search) weigh(ctx context.Context, t tally, unclaimed bool, few int) error {
	// The plainest use speaks most clearly, and a crash more than a leak.
	rank := func(f fault) int {
		if f.crash.Class == sanitizer.Leak {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(t.faults, func(a, b fault) int {
		return cmp.Or(len(a.Subject.Revision.Layout.Steps(a.Input))-len(b.Subject.Revision.Layout.Steps(b.Input)), rank(a)-rank(b))
	})
	var leads []Lead
	var crashes []sanitizer.Crash
	harnesses := 0
	for i, f := range t.faults {
		if i == 4*mostApart || len(leads) > mostApart || unclaimed && len(leads) == few {
			break
		}
		crash, own, err := f.confirm(ctx)
		switch {
		case err != nil:
			return err
		case !own:
		case crash.Stack.Actor() == sanitizer.Harness:
			harnesses++
		case !slices.ContainsFunc(crashes, func(known sanitizer.Crash) bool { return known.SameFault(&crash) }):
			leads, crashes = append(leads, f.Lead), append(crashes, crash)
		}
	}
	if harnesses > 0 {
		s.remark("does not report %d places at which a harness itself does not handle a failure", harnesses)
	}
	if unclaimed || len(leads) > mostApart || len(leads) > fewApart && 4*t.faulted > t.tried || len(leads) > 1 && 2*t.unchecked > t.tried {
		leads = leads[:min(len(leads), few)]
		for i := range leads {
			leads[i].Neglect = finding.Neglect{Tried: t.tried, Faulted: max(1, t.faulted)}
		}
	}
	s.Leads = append(s.Leads, leads...)
	return nil
}

// confirm runs a fault with symbols, and reports whether it takes the failed allocation. A corpus keeps inputs that leak anyway.
func (f fault) confirm(ctx context.Context) (crash sanitizer.Crash, own bool, err error) {
	if f.crash.Class == sanitizer.Leak {
		control := f.Subject
		control.Program.Fail = driver.Allocation{}
		if outcomes, err := control.Screen(ctx, [][]byte{f.Input}, true, 0); err != nil || outcomes[0].Failed() {
			return crash, false, err
		}
	}
	failures, err := f.Subject.Run(ctx, f.Input)
	if len(failures) == 0 || failures[0].Crash.Failed == nil {
		return crash, false, err
	}
	return failures[0].Crash, true, err
}
