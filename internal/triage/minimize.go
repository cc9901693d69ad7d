package triage

import (
	"bytes"
	"context"
	"slices"
	"time"

	"harrow/internal/afl"
	"harrow/internal/replay"
	"harrow/internal/sanitizer"
)

// What one specimen may spend. Cutting calls decides the verdict; a shorter payload only reads better.
const (
	cutBudget    = 4 * time.Second
	shrinkBudget = 1500 * time.Millisecond
	// hangProbe is how long a changed copy of a hanging input must run to count as hanging. The result is confirmed in full.
	hangProbe = 150 * time.Millisecond
)

// minimize makes the input as small and plain as it can, with the same signature.
func (s *specimen) minimize(ctx context.Context) error {
	original := s.input
	if s.Revision.Layout.V.TrailerSize() == 0 && s.crashesAFL() {
		// afl-tmin cannot tell one crash from another, so it only goes first.
		smaller, err := afl.Runner{Box: s.Project.Box, Tools: s.Project.Tools}.Minimize(ctx, s.Program, original, shrinkBudget)
		if err != nil {
			return err
		}
		if kept, err := s.adopt(ctx, smaller); kept || err != nil {
			return err
		}
	}
	cut, err := s.cutChoices(ctx, original)
	if err != nil {
		return err
	}
	smaller := cut
	if s.fault.Class != sanitizer.StackOverflow { // at the very limit it would not fail on another build
		if smaller, err = s.shrinkPayload(ctx, cut); err != nil {
			return err
		}
	}
	if !bytes.Equal(smaller, cut) { // with less payload, fewer choices may do
		if smaller, err = s.cutChoices(ctx, smaller); err != nil {
			return err
		}
	}
	for _, candidate := range slices.CompactFunc([][]byte{smaller, cut}, bytes.Equal) {
		if kept, err := s.adopt(ctx, candidate); kept || err != nil {
			return err
		}
	}
	return nil
}

// crashesAFL reports whether afl-tmin sees the fault as a crash, and may take it to its limit.
func (s *specimen) crashesAFL() bool {
	return !slices.Contains([]sanitizer.Family{sanitizer.Lost, sanitizer.Time, sanitizer.Recursion, sanitizer.Memory}, s.fault.Kind().Family)
}

// adopt takes the candidate for the input, if a full run shows the same signature.
func (s *specimen) adopt(ctx context.Context, candidate []byte) (bool, error) {
	if bytes.Equal(candidate, s.input) {
		return false, nil
	}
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

// span is a range of an input's bytes.
type span struct{ from, to int }

// dispensable returns as many of the spans as the fault can do without at once. without
// builds the input that lacks them.
func (s *specimen) dispensable(ctx context.Context, spans []span, without func([]span) []byte, deadline time.Time) ([]span, error) {
	var gone []span
	for len(spans) > 0 {
		var inputs [][]byte
		for _, one := range spans {
			inputs = append(inputs, without(append(slices.Clone(gone), one)))
		}
		failing, err := s.fail(ctx, inputs, deadline)
		if err != nil {
			return nil, err
		}
		var spare []span
		for i, one := range spans {
			if failing[i] {
				spare = append(spare, one)
			}
		}
		// Each can go alone. Take the most that can go together, and ask about the others again.
		n := len(spare)
		for ; n > 1; n /= 2 {
			failing, err := s.fail(ctx, [][]byte{without(slices.Concat(gone, spare[:n]))}, deadline)
			if err != nil {
				return nil, err
			}
			if failing[0] {
				break
			}
		}
		gone, spans = append(gone, spare[:n]...), spare[n:]
	}
	return gone, nil
}

// cutChoices cuts the input to the fewest calls, then resets every option and argument that it can.
func (s *specimen) cutChoices(ctx context.Context, input []byte) ([]byte, error) {
	l := s.Revision.Layout.V
	options := len(input) - l.TrailerSize()
	if options < 0 || l.TrailerSize() == 0 {
		return input, nil
	}
	slots := options + l.Options
	deadline := time.Now().Add(cutBudget)
	cleared := func(spans []span) []byte {
		changed := slices.Clone(input)
		for _, one := range spans {
			clear(changed[one.from:one.to])
		}
		return changed
	}
	// From coarse to fine, and calls again in case one only made up for an option.
	passes := []struct{ from, to, size int }{
		{slots, len(input), len(input) - slots}, {options, slots, l.Options}, {slots, len(input), 4 * l.SlotSize},
		{slots, len(input), l.SlotSize}, {options, slots, 8}, {options, len(input), 1}, {slots, len(input), l.SlotSize},
	}
	for _, pass := range passes {
		spans := slices.DeleteFunc(divide(pass.from, pass.to, pass.size), func(one span) bool {
			return len(bytes.Trim(input[one.from:one.to], "\x00")) == 0
		})
		gone, err := s.dispensable(ctx, spans, cleared, deadline)
		if err != nil {
			return nil, err
		}
		input = cleared(gone)
	}
	return input, nil
}

// shrinkPayload deletes ever smaller pieces of the payload, and leaves the trailer in place.
func (s *specimen) shrinkPayload(ctx context.Context, input []byte) ([]byte, error) {
	const maxPieces = 128
	deadline := time.Now().Add(shrinkBudget)
	deleted := func(spans []span) []byte {
		changed := slices.Clone(input)
		for _, one := range slices.SortedFunc(slices.Values(spans), func(a, b span) int { return b.from - a.from }) {
			changed = slices.Delete(changed, one.from, one.to)
		}
		return changed
	}
	length := func() int { return len(input) - s.Revision.Layout.V.TrailerSize() }
	for size := length(); size > 0 && length() <= maxPieces*size && time.Now().Before(deadline); {
		gone, err := s.dispensable(ctx, divide(0, length(), size), deleted, deadline)
		if err != nil {
			return nil, err
		}
		if input = deleted(gone); size > 1 || len(gone) == 0 {
			size = min(size, length()) / 2
		}
	}
	return input, nil
}

func divide(from, to, size int) []span {
	var spans []span
	for ; from < to; from += size {
		spans = append(spans, span{from, min(to, from+size)})
	}
	return spans
}
