package triage

import (
	"bytes"
	"slices"

	"harrow/internal/usage/layout"
)

// predicate reports for each input whether it fails as the one that is being reduced does. Once it
// has run out of budget none does, which ends every search here.
type predicate func(inputs ...[]byte) []bool

// span is a range of an input's bytes.
type span struct{ from, to int }

// dispensable returns as many of the spans as the fault can do without at once. without
// builds the input that lacks them.
func dispensable(spans []span, without func([]span) []byte, fail predicate) (gone []span) {
	for len(spans) > 0 {
		var inputs [][]byte
		for _, one := range spans {
			inputs = append(inputs, without(append(slices.Clone(gone), one)))
		}
		var spare []span
		for i, fails := range fail(inputs...) {
			if fails {
				spare = append(spare, spans[i])
			}
		}
		// Each can go alone. Take the most that can go together, and ask about the others again.
		n := len(spare)
		for n > 1 && !fail(without(slices.Concat(gone, spare[:n])))[0] {
			n /= 2
		}
		gone, spans = append(gone, spare[:n]...), spare[n:]
	}
	return gone
}

// cutChoices cuts the input to the fewest calls, then resets every option and argument that it can.
func cutChoices(l layout.Layout, input []byte, fail predicate) []byte {
	options := len(input) - l.TrailerSize()
	if options < 0 || l.TrailerSize() == 0 {
		return input
	}
	slots := options + l.Options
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
		input = cleared(dispensable(spans, cleared, fail))
	}
	return input
}

// shrinkPayload deletes ever smaller pieces of the payload, and leaves the trailer in place.
func shrinkPayload(l layout.Layout, input []byte, fail predicate) []byte {
	const maxPieces = 128
	deleted := func(spans []span) []byte {
		changed := slices.Clone(input)
		for _, one := range slices.SortedFunc(slices.Values(spans), func(a, b span) int { return b.from - a.from }) {
			changed = slices.Delete(changed, one.from, one.to)
		}
		return changed
	}
	length := func() int { return len(input) - l.TrailerSize() }
	for size := length(); size > 0 && length() <= maxPieces*size; {
		gone := dispensable(divide(0, length(), size), deleted, fail)
		if input = deleted(gone); size > 1 || len(gone) == 0 {
			size = min(size, length()) / 2
		}
	}
	return input
}

// polish deletes from a short payload what pieces of even size miss: runs that start anywhere.
func polish(l layout.Layout, input []byte, fail predicate) []byte {
	const short, longestRun = 48, 8
	for {
		length := len(input) - l.TrailerSize()
		var candidates [][]byte
		for run := longestRun; run > 0 && length <= short; run-- {
			for from := 0; from+run <= length; from++ {
				candidates = append(candidates, slices.Concat(input[:from], input[from+run:]))
			}
		}
		i := slices.Index(fail(candidates...), true)
		if i < 0 {
			return input
		}
		input = candidates[i]
	}
}

func divide(from, to, size int) []span {
	var spans []span
	for ; from < to; from += size {
		spans = append(spans, span{from, min(to, from+size)})
	}
	return spans
}
