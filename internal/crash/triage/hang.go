package triage

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/harness"
)

const (
	// hangProbe is long enough to see where an input spins. Only a new place is run to the limit.
	hangProbe = 200 * time.Millisecond
	// slowPerPlace is how many inputs must come to an end before a place counts as only slow.
	slowPerPlace = 3
)

// Hang settles a suspect that ran out of time, unless it spins in a new place and there is no time
// to confirm that. An optimizer may drop a loop that does nothing, so one that ends at once is also tried without.
func (s *Session) Hang(ctx context.Context, rig harness.Rig, suspect finding.Suspect) error {
	for _, rig.Hasty = range []bool{false, true} {
		subject, err := replay.On(ctx, rig)
		if err != nil {
			return err
		}
		failures, err := subject.RunFor(ctx, suspect.Input, hangProbe)
		switch {
		case err != nil:
			return err
		case len(failures) == 0:
			continue
		case failures[0].Crash.Class == sanitizer.Timeout:
			return s.spinning(ctx, newSpecimen(subject, suspect.Input, failures[0], 1), suspect)
		}
		_, err = s.follow(ctx, &subject, suspect, failures, 1)
		return err
	}
	return s.settle(ctx, suspect, 0)
}

func (s *Session) spinning(ctx context.Context, sp *specimen, suspect finding.Suspect) error {
	spinner := sp.Crash.Spinner()
	place := bucketOf(sp.subject, fmt.Sprint("spins ", spinner.Function, spinner.Loop, spinner.Spin, sp.Trials.Steps == 0))
	// A harness's own hang stands only for inputs that use the library as it did.
	for _, side := range []string{"", sp.Revision.Harness} {
		f, _ := s.owner(sp.Variant, side)
		if live := f.On(s.BuildKey); len(live) > 0 && (side == "" || sp.Trials.Steps > 0 || !s.lacksPlain(f)) {
			return s.settle(ctx, suspect, live[0].ID)
		}
	}
	if variantID, ok := s.buckets[place]; ok {
		return s.settle(ctx, suspect, variantID)
	}
	if !s.Affords(sp.subject.Program.Limits.Hang()) {
		return nil
	}
	failures, err := sp.confirm(ctx)
	if err != nil {
		return err
	}
	step := Step{Settled: suspect.ID}
	if len(failures) > 0 && failures[0].Crash.Class == sanitizer.Timeout {
		sp.Failure, sp.Trials.Steps = failures[0], len(sp.Revision.Layout.Steps(sp.Input))
		if step.Hit, err = s.file(ctx, sp); err != nil {
			return err
		}
		s.remember(place, step.Hit)
		return s.Record(ctx, step)
	}
	if len(failures) > 0 { // it only takes long to get to its fault
		if step.Hit, err = s.follow(ctx, &sp.subject, suspect, failures, 1); err != nil {
			return err
		}
	}
	if s.slow == nil {
		s.slow = map[bucket]int{}
	}
	if s.slow[place]++; s.slow[place] == slowPerPlace {
		s.remember(place, step.Hit)
		step.Note = fmt.Sprintf("%d slow inputs that spend their time in %s all came to an end, so this triage runs no more of them to the limit", slowPerPlace, spinner.Function)
	}
	if len(failures) > 0 {
		step = Step{Note: step.Note} // it has been settled
	}
	return s.Record(ctx, step)
}

// confirm runs a spinning input to the limit: a short one that spins in the same place if that
// hangs too, which then becomes the specimen's.
func (sp *specimen) confirm(ctx context.Context) (failures []finding.Failure, err error) {
	l, fail := sp.Revision.Layout, sp.predicate(ctx, 2*shrinkBudget, &err)
	short := shrinkPayload(l, cutChoices(l, sp.Input, fail), fail)
	if err != nil {
		return nil, err
	}
	if !bytes.Equal(short, sp.Input) {
		hang := sp.subject.Program.Limits.Hang()
		for _, limit := range []time.Duration{hangProbe, hang} {
			if failures, err = sp.subject.RunFor(ctx, short, limit); len(failures) == 0 || !failures[0].Crash.SameFault(&sp.Crash) {
				break
			} else if limit == hang {
				sp.Input = short
				return failures, nil
			}
		}
	}
	if err != nil {
		return nil, err
	}
	return sp.subject.Run(ctx, sp.Input)
}
