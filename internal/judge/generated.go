package judge

import (
	"slices"

	"harrow/internal/contract"
	"harrow/internal/finding"
	"harrow/internal/sanitizer"
)

// The helpers of package synth allocate through one function. Those that are measuring make a
// block whose true size, or terminator, the library is given too.
const allocator = "zeroed"

var measuring = []string{"exact_copy", "as_text", "any_room"}

// helper returns the function of a generated harness that asked for the crash's block.
func (s *scene) helper() (string, bool) {
	frames := s.Crash.Allocated.Of(sanitizer.Harness, sanitizer.Project)
	if s.Adopted || len(frames) < 2 || frames[0].Function != allocator || frames[0].Owner != sanitizer.Harness {
		return "", false
	}
	return frames[1].Function, true
}

// generatedBuffer: a block of a generated harness was overrun. That is the library's fault if it
// was told the block's size, and nothing else that the harness chose speaks for a larger one.
func generatedBuffer(s *scene) opinion {
	helper, ok := s.helper()
	if s.family != sanitizer.Bounds || s.Crash.Block == nil || !ok {
		return opinion{}
	}
	taker, size := s.call.function, bytes(s.Crash.Block.Size)
	if step, ok := s.step(s.Crash.Allocated); ok {
		taker = step.Call.Function
	}
	switch name := sanitizer.Name(taker); {
	case !slices.Contains(measuring, helper):
		return misuse(finding.Medium, "`%s` takes the size of a block for granted, and the harness's guess of %s is too small.", name, size).blaming(taker)
	case s.plain():
		return opinion{}
	case name != s.call.function && !s.needsPayload():
		return misuse(finding.Medium, "`%s` keeps the harness's block of %s, which is too small for the later call of `%s`.", name, size, s.call.function).blaming(taker)
	case len(s.steps) > 0 && s.takes(name, contract.Number) && (!s.needsPayload() || s.Crash.Access == sanitizer.Write):
		return misuse(finding.Medium, "The block is the harness's own, of %s. That is too small for the numbers that it also gives `%s`.", size, name).blaming(taker)
	}
	return opinion{}
}
