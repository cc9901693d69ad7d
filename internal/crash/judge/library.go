package judge

import (
	"regexp"
	"slices"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
)

// notPublic: the fault is the project's, but the way in is not one that it offers.
func notPublic(s *scene) opinion {
	if s.request.Program {
		return hardening(finding.Medium, "The project builds a program, so `%s` is not public API. Check whether the program lets such bytes get this far.", s.entryName())
	}
	// A generated harness sees public headers only, and a C++ index leaves much out.
	if _, public := s.request.API[s.call.function]; public || !s.Adopted || s.call.function == "" || len(s.request.API) == 0 {
		return opinion{}
	}
	return hardening(finding.Medium, "The harness calls `%s`, which no public header declares.", s.call.function)
}

// unusualUse: the fault comes from the caller's choices, which nothing forbids, more than from the bytes.
func unusualUse(s *scene) opinion {
	switch {
	case s.Crash.Class == sanitizer.Exit:
		return hardening(finding.Medium, "The library ends its caller's process instead of returning an error.")
	case s.plain() && s.everyInputFails() && s.family == sanitizer.Undefined:
		return hardening(finding.Medium, "It happens whatever the bytes are, in the plainest use of `%s`.", s.entryName())
	case s.plain():
		return opinion{}
	case !s.needsPayload():
		return hardening(finding.Medium, "It takes no particular bytes, only calls and arguments that the header does not forbid.")
	case slices.ContainsFunc(s.request.API[s.call.function].Params, func(p contract.Param) bool { return p.Kind == contract.Bytes && p.Type.Base == api.Real }):
		return hardening(finding.Medium, "It takes unusual numbers from the caller of `%s`, which the header does not forbid.", s.call.function)
	case len(s.steps) > 1 || slices.ContainsFunc(s.steps, func(step layout.Step) bool { return chosen(step.Arguments) }):
		return hardening(finding.Medium, "It takes particular bytes and also particular calls or arguments, which the header does not forbid.")
	}
	return opinion{}
}

var (
	alignedLoad = regexp.MustCompile(`\b_mm\d*_(?:stream_)?load_(?:si\d+|p[sd]|epi\d+)\b`)
	maskedWord  = regexp.MustCompile(`\]\s*&\s*0x(?:ff)+\b`)
)

// vectorLoad: code that works a word or a vector at a time reads the whole aligned one that holds a block's end.
func vectorLoad(s *scene) opinion {
	block := s.Crash.Block
	near := block != nil && -s.Crash.Size < block.Offset && block.Offset < block.Size+s.Crash.Size
	if s.family != sanitizer.Bounds || s.Crash.Access != sanitizer.Read || !near {
		return opinion{}
	}
	line, word := s.source(s.site).line(s.site.Line), s.Crash.Size == 4 || s.Crash.Size == 8
	lastWord := word && block.Size%s.Crash.Size != 0 && block.Offset <= block.Size && maskedWord.MatchString(line)
	if !lastWord && !alignedLoad.MatchString(line) {
		return opinion{}
	}
	return doubt("The read is of a whole aligned word or vector, which cannot cross a page, so it is probably deliberate and harmless. " +
		"Check that the bytes outside the block are ignored; if so, exempt the function from AddressSanitizer, which stops here.")
}

// outsideBytes is the conclusion when nothing excuses the library.
func outsideBytes(s *scene) opinion {
	confidence := finding.High
	if !s.plain() || s.family == sanitizer.Time || s.family == sanitizer.Memory || !s.needsPayload() {
		confidence = finding.Medium
	}
	if s.plain() {
		return vulnerability(confidence, "The bytes alone cause it: the harness only hands them to the public API.")
	}
	return vulnerability(confidence, "Particular bytes cause it, in calls and with options that the public API offers.")
}

func (s *scene) entryName() string {
	if s.call.function != "" {
		return s.call.function
	}
	return s.site.Function // the outer frames of a deep stack are not printed
}
