package triage

import (
	"bytes"
	"context"
	"slices"
	"time"

	"harrow/internal/crash/sanitizer"
)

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
	l := s.Revision.Layout
	options := len(input) - l.TrailerSize()
	if options < 0 || l.TrailerSize() == 0 {
		return input, nil
	}
	slots := options + l.Options
	deadline := time.Now().Add(cutBudget)
	if s.fault.Class == sanitizer.Timeout {
		deadline = time.Now().Add(cutBudget / 3)
	}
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
	length := func() int { return len(input) - s.Revision.Layout.TrailerSize() }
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

// polish deletes from a short payload what pieces of even size miss: runs that start anywhere.
func (s *specimen) polish(ctx context.Context, input []byte) ([]byte, error) {
	const short, longestRun = 48, 8
	deadline := time.Now().Add(shrinkBudget / 2)
	for time.Now().Before(deadline) {
		length := len(input) - s.Revision.Layout.TrailerSize()
		var candidates [][]byte
		for run := longestRun; run > 0 && length <= short; run-- {
			for from := 0; from+run <= length; from++ {
				candidates = append(candidates, slices.Concat(input[:from], input[from+run:]))
			}
		}
		failing, err := s.fail(ctx, candidates, deadline)
		i := slices.Index(failing, true)
		if i < 0 {
			return input, err
		}
		input = candidates[i]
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
