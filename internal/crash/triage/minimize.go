package triage

import (
	"bytes"
	"context"
	"slices"
	"time"

	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
)

// What one specimen may spend. Cutting calls decides the verdict; a shorter payload only reads better.
const (
	cutBudget    = 15 * time.Second // it takes a second or so, unless the machine is busy
	shrinkBudget = 1500 * time.Millisecond
	// hangProbe is how long a changed copy of a hanging input must run to count as hanging. The result is confirmed in full.
	hangProbe = 150 * time.Millisecond
)

// minimize makes the input as small and plain as it can, with the same signature.
func (s *specimen) minimize(ctx context.Context) error {
	// At the very limit of the stack, an input would not fail on another build.
	stages := []func(context.Context, []byte) ([]byte, error){s.cutChoices}
	if s.fault.Class != sanitizer.StackOverflow {
		stages = append(stages, s.tmin, s.shrinkPayload, s.polish, s.cutChoices)
	}
	inputs := [][]byte{s.input}
	for _, stage := range stages {
		smaller, err := stage(ctx, inputs[len(inputs)-1])
		if err != nil {
			return err
		}
		inputs = slices.CompactFunc(append(inputs, smaller), bytes.Equal)
	}
	for _, candidate := range slices.Backward(inputs[1:]) {
		if kept, err := s.adopt(ctx, candidate); kept || err != nil {
			return err
		}
	}
	return nil
}

// tmin lets afl-tmin try. It would garble a trailer, sees only plain crashes, and cannot tell
// one from another.
func (s *specimen) tmin(ctx context.Context, input []byte) ([]byte, error) {
	unseen := []sanitizer.Family{sanitizer.Lost, sanitizer.Time, sanitizer.Memory}
	if s.Revision.Layout.TrailerSize() > 0 || len(input) < 2 || slices.Contains(unseen, s.fault.Kind().Family) {
		return input, nil
	}
	smaller, err := s.AFL().Minimize(ctx, s.Program, input, shrinkBudget)
	if err != nil {
		return nil, err
	}
	if failures, err := s.count(ctx, [][]byte{smaller}); failures == 0 {
		return input, err
	}
	return smaller, nil
}

// adopt takes the candidate for the input, if a full run shows the same signature.
func (s *specimen) adopt(ctx context.Context, candidate []byte) (bool, error) {
	faults, err := s.Run(ctx, candidate)
	i := slices.IndexFunc(faults, func(f replay.Fault) bool {
		return f.Signature() == s.fault.Signature() && f.Access == s.fault.Access && f.Check == s.fault.Check
	})
	if i < 0 {
		return false, err
	}
	s.input, s.fault = candidate, faults[i]
	s.trials.Runs, s.trials.Failures = 1, 1
	return true, nil
}

// fail reports for each input whether it fails as the specimen does. None does once the deadline has passed.
func (s *specimen) fail(ctx context.Context, inputs [][]byte, deadline time.Time) ([]bool, error) {
	subject := s.Subject
	if s.fault.Class == sanitizer.Timeout {
		subject.Program.Timeout = hangProbe
	}
	failing := make([]bool, len(inputs))
	leak, size := s.fault.Class == sanitizer.Leak, len(inputs)
	if leak {
		size = leaksPerScreen
	}
	for done := 0; done < len(inputs) && time.Now().Before(deadline); done += size {
		outcomes, err := subject.Screen(ctx, inputs[done:min(len(inputs), done+size)], leak, max(1, time.Until(deadline)))
		if err != nil {
			return nil, err
		}
		for i, outcome := range outcomes {
			failing[done+i] = outcome.Failed() && s.fault.Resembles(new(replay.Parse(outcome)))
		}
	}
	return failing, nil
}

// leaksPerScreen is how many inputs that leak alike the driver checks in one batch.
const leaksPerScreen = 4

// count returns how many of the inputs fail as the specimen does.
func (s *specimen) count(ctx context.Context, inputs [][]byte) (int, error) {
	failing, err := s.fail(ctx, inputs, time.Now().Add(time.Minute))
	return len(slices.DeleteFunc(failing, func(fails bool) bool { return !fails })), err
}
