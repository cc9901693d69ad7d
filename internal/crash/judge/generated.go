package judge

import (
	"slices"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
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
	name := sanitizer.Name(taker)
	overwritten, rival := false, ""
	if helper == "as_text" || s.buffersOf(name) > 1 { // else the contract had no buffers to mix up
		overwritten, rival = s.Crash.Access == sanitizer.Write && helper != "any_room", s.unclaimedSize(name)
	}
	switch {
	case !slices.Contains(measuring, helper):
		return misuse(finding.Medium, "`%s` takes the size of a block for granted, and the harness's guess of %s is too small.", name, size).blaming(taker)
	case overwritten && !s.needsPayload():
		return misuse(finding.Medium, "`%s` writes its result to a block that the harness takes for input, and so gave no room: %s.", name, size).blaming(taker)
	case overwritten:
		return doubt("`%s` writes past the end of a block that the harness takes for input. Check whether it is that, or room whose size it takes for granted.", name)
	case rival != "" && s.needsPayload() && !slices.ContainsFunc(s.steps, func(step layout.Step) bool { return chosen(step.Arguments) }):
		return doubt("The block is the harness's, of %s. Check whether `%s` takes `%s` for its size, which the harness does not.", size, name, rival)
	case rival != "":
		return misuse(finding.Medium, "The block is the harness's, of %s, and `%s` may take `%s` for its size, which the harness chose at random.", size, name, rival).blaming(taker)
	case helper == "exact_copy" && !s.needsPayload() && s.takesArray(name):
		return misuse(finding.Medium, "`%s` overruns the harness's array whatever is in it, so it likely counts in pairs or frames, not in elements.", name).blaming(taker)
	case s.plain():
		return opinion{}
	case name != s.call.function && !s.needsPayload():
		return misuse(finding.Medium, "`%s` keeps the harness's block of %s, which is too small for the later call of `%s`.", name, size, s.call.function).blaming(taker)
	case len(s.steps) > 0 && s.takes(name, contract.Number) && (!s.needsPayload() || s.Crash.Access == sanitizer.Write):
		return misuse(finding.Medium, "The block is the harness's own, of %s. That is too small for the numbers that it also gives `%s`.", size, name).blaming(taker)
	}
	return opinion{}
}

func (s *scene) buffersOf(function string) int {
	return len(slices.DeleteFunc(slices.Clone(s.request.API[function].Params), func(p contract.Param) bool { return p.Kind != contract.Output && !slices.Contains(inputs, p.Kind) }))
}

// unclaimedSize returns a parameter that is named as a size, though the contract ties it to no buffer.
func (s *scene) unclaimedSize(function string) string {
	for _, p := range s.request.API[function].Params {
		if p.Kind == contract.Number && hasWord(p.Name, "size", "len", "length", "capacity") {
			return p.Name
		}
	}
	return ""
}

func (s *scene) takesArray(function string) bool {
	return slices.ContainsFunc(s.request.API[function].Params, func(p contract.Param) bool {
		return p.Kind == contract.Bytes && p.Type.Pointers == 1 && !p.Type.IsBytes()
	})
}

// guessedBlock: the fault is far outside a block whose size the harness guessed, so the log names
// another block or none. The faulting line still names the parameter.
func guessedBlock(s *scene) opinion {
	if s.family != sanitizer.Bounds || s.Adopted || s.needsPayload() || !s.inEntry() {
		return opinion{}
	}
	for _, p := range s.request.API[s.call.function].Params {
		guessed := p.Kind == contract.Block || p.Kind == contract.Out || p.Kind == contract.Filled
		if guessed && mentions(s.source(s.site).line(s.site.Line), p.Name) {
			return misuse(finding.Medium, "`%s` takes the size of `%s` for granted, and the harness's guess is too small.", s.call.function, p.Name)
		}
	}
	return opinion{}
}
