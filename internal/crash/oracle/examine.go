package oracle

import (
	"bytes"
	"context"
	"regexp"
	"slices"

	"harrow/internal/crash/experiment"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/build"
)

const maxSamples = 24

// Examine is experiment.Examine for a fault that any binary may have shown. The tracer
// needs ASan and a call that is still running, so most of an oracle's faults go by their reports and by samples.
func Examine(ctx context.Context, subject replay.Subject, c experiment.Case) (facts judge.Facts, err error) {
	crash := &c.Crash
	if crash.Failed != nil {
		return afterFailure(ctx, subject, c)
	} else if (finding.Failure{Crash: c.Crash}).Oracle() == "" {
		return experiment.Examine(ctx, subject, c)
	}
	payload, trailer := subject.Revision.Layout.Split(c.Input)
	facts.Payload = len(payload)
	entry, _, _ := crash.Stack.Entry()
	origin, _ := crash.Allocated.First(sanitizer.Project, sanitizer.Harness)
	fact := judge.Fact{Call: entry.Function, Other: origin.Function}
	vector := slices.IndexFunc(crash.Stores, func(f sanitizer.Frame) bool {
		return slices.ContainsFunc(subject.Library.Units, func(u build.Unit) bool { return u.Intrinsics && u.File == f.File })
	})
	switch {
	case crash.Class == sanitizer.RoundTrip:
		facts.Facts = []judge.Fact{{Story: judge.Undone, Other: crash.Message}}
		return facts, nil
	case crash.Escaped:
		fact.Story, fact.Other = judge.Escapes, crash.Message
	case vector >= 0:
		fact.Story, fact.Other = judge.UnsetInVector, crash.Stores[vector].Function
	case origin.Owner != sanitizer.Project:
		fact.Story = judge.UnsetByCaller
	case crash.HandedOut:
		fact.Story = judge.UnsetOutput
	case crash.Stack.Actor() == sanitizer.Harness:
		fact.Story = judge.UnsetRead
	default:
		fact.Story = judge.UnsetOwn
	}
	facts.Facts = []judge.Fact{fact}
	facts.Samples, err = sample(ctx, subject, c)
	// The tracer's experiments would tell a skipped step from a bug. Without them, only other payloads can.
	chosen := slices.ContainsFunc(trailer, func(choice byte) bool { return choice != 0 })
	switch steps := len(subject.Revision.Layout.Steps(c.Input)); {
	case !chosen:
	case facts.Samples.Passed == 0 && !crash.HandedOut:
		facts.Facts = append(facts.Facts, judge.Fact{Story: judge.Unproven, Call: entry.Function})
	case steps > 1:
		facts.Facts = append(facts.Facts, judge.Fact{Story: judge.SeveralCalls, Have: int64(steps)})
	case facts.Samples.Dependence() >= judge.Common && !crash.HandedOut:
		facts.Facts = append(facts.Facts, judge.Fact{Story: judge.OwnChoice})
	}
	return facts, err
}

// sample makes the same calls with other payloads.
func sample(ctx context.Context, subject replay.Subject, c experiment.Case) (samples judge.Samples, err error) {
	own, trailer := subject.Revision.Layout.Split(c.Input)
	var inputs [][]byte
	for _, payload := range payloads(Sample{subject.Rig, c.Passing}) {
		if len(inputs) < maxSamples && !bytes.Equal(payload, own) {
			inputs = append(inputs, slices.Concat(payload, trailer))
		}
	}
	outcomes, err := subject.Screen(ctx, inputs, false, 0)
	for _, outcome := range outcomes {
		if samples.Tried++; !outcome.Failed() {
			samples.Passed++
		} else if c.Crash.Resembles(new(replay.Parse(outcome))) {
			samples.Failed++
		}
	}
	return samples, err
}

// afterFailure examines a fault that takes a failed allocation. The same calls pass without that, so
// within the call that allocates, the harness has had no chance to do wrong. Afterwards it may have.
func afterFailure(ctx context.Context, subject replay.Subject, c experiment.Case) (facts judge.Facts, err error) {
	failed := c.Crash.Failed
	callee, _, _ := failed.Stack.Entry()
	subject.Program.Fail = driver.Allocation{Nth: failed.Nth, Ends: true}
	cut, err := subject.Screen(ctx, [][]byte{c.Input}, false, 0)
	if err != nil {
		return facts, err
	}
	if cut[0].Failed() && replay.Parse(cut[0]).Class == c.Crash.Class && c.Crash.Stack.Actor() == sanitizer.Project {
		payload, _ := subject.Revision.Layout.Split(c.Input)
		facts = judge.Facts{Payload: len(payload), Facts: []judge.Fact{{Story: judge.SameCall, Call: callee.Function}}}
	} else {
		subject.Program.Fail.Ends = false
		facts, err = experiment.Examine(ctx, subject, c)
		// Under other payloads another allocation has that number, and fuzzing fails none.
		facts.Samples, facts.Lesson = judge.Samples{}, nil
	}
	origin, _ := failed.Stack.Origin()
	facts.Facts = slices.Insert(facts.Facts, 0, judge.Fact{Story: judge.FailedAllocation, Call: callee.Function, Other: origin.Function, Have: int64(failed.Nth)})
	return facts, err
}

var elementAddress = regexp.MustCompile(`(^|[(,=?:]|return)\s*(\([^()]*\)\s*)?&\s*(\w|\.|->|\(\*\w+\))+\[`)

// Qualify adds what the variant itself holds, and no experiment shows.
func Qualify(f *judge.Facts, v finding.Variant) {
	if n := v.Trials.Neglect; n.Tried > 0 && !slices.ContainsFunc(f.Facts, judge.Fact.BlamesHarness) {
		f.Facts = append(f.Facts, judge.Fact{Story: judge.Neglected, Have: int64(n.Faulted), Told: int64(n.Tried)})
	}
	if c := &v.Crash; c.Class == sanitizer.ContainerOverflow && c.Access == "" && elementAddress.MatchString(v.Code(c.Site())) {
		f.Facts = append(f.Facts, judge.Fact{Story: judge.OnlyAddress})
	}
}
