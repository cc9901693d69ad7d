package triage

import (
	"bytes"
	"context"
	"slices"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
)

// What one specimen may spend. Cutting calls decides the verdict; a shorter payload only reads better.
const (
	cutBudget    = 3 * time.Second
	shrinkBudget = 600 * time.Millisecond
	// patience is how many budgets a stage may take by the clock, since a late crash cannot time itself.
	patience = 5

	// tminSize is the smallest input that is worth starting afl-tmin for.
	tminSize = 256
	// longHistory is how many runs before each try leave no time to change the input.
	longHistory = 5000
	// hangTrial is how long a changed copy of a hanging input must run to count as hanging.
	hangTrial = 50 * time.Millisecond
)

// cost is what a failing run is charged. Runs are counted, so a busy machine gives the same input.
func (sp *specimen) cost() time.Duration {
	switch c := &sp.Crash; {
	case c.Class == sanitizer.OutOfMemory && c.Size == 0: // it fills the heap
		return time.Second
	case c.Class == sanitizer.Timeout:
		return hangTrial
	case c.Class == sanitizer.Leak || c.Class == sanitizer.StackOverflow:
		return 40 * time.Millisecond
	}
	return 8*time.Millisecond + time.Duration(sp.Earlier.Runs)*100*time.Microsecond
}

func (sp *specimen) affordableRuns() int {
	if sp.cost() >= time.Second {
		return 2
	}
	return replays
}

// predicate returns one that tells the specimen's fault, until the budget is spent or *failed is set.
func (sp *specimen) predicate(ctx context.Context, budget time.Duration, failed *error) predicate {
	const largestBatch, batchCost = 64, 15 * time.Millisecond
	subject, leak, deadline := sp.subject, sp.Crash.Class == sanitizer.Leak, time.Now().Add(patience*budget)
	if sp.Crash.Class == sanitizer.Timeout {
		subject.Program.Timeout = hangTrial
	}
	return func(inputs ...[]byte) []bool {
		failing := make([]bool, len(inputs))
		for done := 0; done < len(inputs) && budget > 0 && *failed == nil && time.Now().Before(deadline); {
			size := min(len(inputs)-done, largestBatch, 1+int(budget/sp.cost()))
			if leak {
				size = min(size, replay.LeaksPerScreen)
			}
			outcomes, err := subject.Screen(ctx, inputs[done:done+size], leak, max(1, time.Until(deadline)))
			for i, outcome := range outcomes {
				if !outcome.Failed() {
					budget -= outcome.CPU
				} else {
					failing[done+i], budget = sp.Crash.Resembles(new(replay.Parse(outcome))), budget-sp.cost()
				}
			}
			*failed, done, budget = err, done+size, budget-batchCost
		}
		return failing
	}
}

// fails reports whether an input fails as the specimen does.
func (sp *specimen) fails(ctx context.Context, input []byte) (fails bool, err error) {
	fails = sp.predicate(ctx, time.Minute, &err)(input)[0]
	return fails, err
}

// minimize makes the input as small and plain as it can be, with the same fault.
func (sp *specimen) minimize(ctx context.Context) (err error) {
	if err := sp.shortenHistory(ctx); err != nil || sp.Earlier.Runs > longHistory {
		return err
	}
	l, inputs := sp.Revision.Layout, [][]byte{sp.Input}
	last := func() []byte { return inputs[len(inputs)-1] }
	keep := func(input []byte) { inputs = slices.CompactFunc(append(inputs, input), bytes.Equal) }
	keep(cutChoices(l, last(), sp.predicate(ctx, cutBudget, &err)))
	if sp.Crash.Class != sanitizer.StackOverflow && err == nil { // at the very limit of the stack, an input would not fail on another build
		smaller, failure := sp.tmin(ctx, last())
		if failure != nil {
			return failure
		}
		keep(smaller)
		keep(shrinkPayload(l, last(), sp.predicate(ctx, 2*shrinkBudget, &err)))
		keep(polish(l, last(), sp.predicate(ctx, shrinkBudget, &err)))
		keep(cutChoices(l, last(), sp.predicate(ctx, shrinkBudget, &err)))
	}
	for _, candidate := range slices.Backward(inputs[1:]) {
		if err != nil {
			break
		}
		var kept bool
		if kept, err = sp.adopt(ctx, candidate); kept {
			break
		}
	}
	return err
}

// tmin lets afl-tmin try. It would garble a trailer, sees only plain crashes, and cannot tell
// one from another.
func (sp *specimen) tmin(ctx context.Context, input []byte) ([]byte, error) {
	unseen := []sanitizer.Family{sanitizer.Lost, sanitizer.Time, sanitizer.Memory}
	if sp.Revision.Layout.TrailerSize() > 0 || len(input) < tminSize || sp.Earlier.Runs > 0 || sp.Oracle() != "" || slices.Contains(unseen, sp.Crash.Kind().Family) {
		return input, nil
	}
	smaller, err := sp.subject.AFL().Minimize(ctx, sp.subject.Program, input, 2*shrinkBudget)
	if err != nil {
		return nil, err
	}
	if fails, err := sp.fails(ctx, smaller); !fails {
		return input, err
	}
	return smaller, nil
}

// adopt takes the candidate for the input, if a full run shows the same fault.
func (sp *specimen) adopt(ctx context.Context, candidate []byte) (bool, error) {
	failures, err := sp.subject.Run(ctx, candidate)
	i := slices.IndexFunc(failures, func(f finding.Failure) bool {
		return f.Crash.SameFault(&sp.Crash) && f.Crash.Class == sp.Crash.Class && f.Crash.Access == sp.Crash.Access && f.Crash.Check == sp.Crash.Check
	})
	if i < 0 {
		return false, err
	}
	sp.Input, sp.Failure = candidate, failures[i]
	sp.Trials.Runs, sp.Trials.Failures = 1, 1
	return true, nil
}
