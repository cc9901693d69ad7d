package judge

import (
	"regexp"
	"slices"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
)

// harnessLeak: the harness allocated the lost block itself.
func harnessLeak(s *scene) opinion {
	if s.family != sanitizer.Lost || !byHarness(s.Crash.Stack) {
		return opinion{}
	}
	return misuse(finding.High, "The harness allocates the block itself, at line %d, and never frees it.", s.site.Line)
}

// unreleasedResult: the library handed the lost block over, and the harness dropped it.
func unreleasedResult(s *scene) opinion {
	if s.family != sanitizer.Lost {
		return opinion{}
	}
	if !s.Adopted {
		return lostBySteps(s)
	}
	arguments, found := s.harness.arguments(s.call.function, s.call.from.Line)
	result, kept := s.harness.assigned(s.call.function, s.call.from.Line)
	if !found {
		return opinion{}
	}
	var holders []string
	if s.request.API[s.call.function].Hands {
		if !kept {
			return misuse(finding.Medium, "The harness discards the pointer that `%s` returns.", s.call.function)
		}
		holders = append(holders, result)
	} else if len(arguments) > 0 && s.offersRelease() && (s.creates(s.call.function) || !s.needsPayload()) {
		for _, argument := range arguments {
			holders = append(holders, identifier.FindAllString(bare(argument), 1)...)
		}
	}
	if len(holders) == 0 || slices.ContainsFunc(holders, s.releasedLater) {
		return opinion{}
	}
	return misuse(finding.High, "The harness never releases what `%s` gave it at line %d.", s.call.function, s.call.from.Line)
}

func (s *scene) offersRelease() bool {
	for name := range s.request.API {
		if s.releases(name) {
			return true
		}
	}
	return false
}

var callee = regexp.MustCompile(`(\w+)\s*\(([^;]*)|(delete)\b([^;]*)`)

// releasedLater reports whether the harness passes the variable to a releasing function after the call.
func (s *scene) releasedLater(variable string) bool {
	for rest := s.harness.between(s.call.from.Line, len(s.harness)); ; {
		at := callee.FindStringSubmatchIndex(rest)
		if at == nil {
			return false
		}
		m := callee.FindStringSubmatch(rest[at[0]:])
		if s.releases(m[1]+m[3]) && mentions(m[2]+m[4], variable) {
			return true
		}
		rest = rest[at[0]+len(m[1]+m[3]):]
	}
}

// lostBySteps covers generated harnesses, which release whatever their contract says they own.
// A leak that takes a chosen call then shows that the contract is wrong about that call.
func lostBySteps(s *scene) opinion {
	function := s.request.API[s.call.function]
	step, inStep := s.step(s.Crash.Stack)
	if function.Hands && !function.Owned && !s.needsPayload() && (inStep || len(s.steps) == 0) {
		return misuse(finding.Medium, "The harness takes what `%s` returns to be borrowed, and does not release it.", s.call.function)
	}
	if function.Mutable && !function.Owned && len(s.steps) == 0 {
		return doubt("`%s` returns a pointer that the harness takes to be borrowed. Check whether the caller is meant to release it.", s.call.function)
	}
	if len(s.steps) == 0 && s.everyInputFails() {
		return misuse(finding.Low, "The block is lost whatever the bytes are, so the harness likely misses a call that cleans up after `%s`.", s.call.function)
	}
	if len(s.steps) == 0 || s.onlyOptions() && s.needsPayload() {
		return opinion{}
	}
	if inStep && len(s.steps) > 1 && s.onlySets() {
		return hardening(finding.Low, "`%s` keeps the block in its object, and a later setter drops it without freeing it. The caller never had the pointer.", s.call.function)
	}
	culprit := s.steps[len(s.steps)-1].Call.Function
	if inStep && len(s.steps) == 1 && s.Trials.OrdinaryFailures == 0 &&
		!function.Hands && !s.takes(s.call.function, contract.Out, contract.New, contract.Filled) {
		return hardening(finding.Low, "`%s` loses the block on some inputs only, and hands out no pointer that the caller could free.", step.Call.Function)
	}
	return misuse(finding.Low, "The block is lost only if the harness also calls `%s`, which likely repeats a step or passes ownership in a way that the harness does not follow.", culprit).blaming(culprit)
}

// onlySets reports whether the fault is in a setter, and every step is one that hands nothing out, or makes the object.
func (s *scene) onlySets() bool {
	sets := func(name string) bool {
		return hasWord(unqualified(name), "set") && !s.request.API[name].Hands && !s.takes(name, contract.Out, contract.New, contract.Callback)
	}
	return sets(s.call.function) && !slices.ContainsFunc(s.steps, func(step layout.Step) bool {
		return !sets(sanitizer.Name(step.Call.Function)) && !s.function(step).Creates
	})
}

// freedByHarness: the harness freed the block, and it was used or freed again.
func freedByHarness(s *scene) opinion {
	if s.family != sanitizer.Lifetime || !byHarness(s.Crash.Freed) {
		return opinion{}
	}
	freed, _ := s.Crash.Freed.First(sanitizer.Harness)
	o := misuse(finding.High, "The harness frees the block itself, at line %d, while it is still in use.", freed.Line)
	if step, ok := s.step(s.Crash.Freed); ok {
		return o.blaming(step.Call.Function)
	}
	return o
}

// usedAfterRelease: the harness ended an object's life and came back to it.
func usedAfterRelease(s *scene) opinion {
	release := callIn(s.Crash.Freed)
	if s.family != sanitizer.Lifetime || !s.releases(release.function) || release == s.call {
		return opinion{}
	}
	// With more arguments it removes something from a container, which must stay usable.
	if arguments, _ := s.harness.arguments(release.function, release.from.Line); s.Adopted && len(arguments) > 1 {
		return opinion{}
	}
	o := misuse(finding.High, "The harness releases the object with `%s` at line %d, and uses it again afterwards.", release.function, release.from.Line)
	if step, ok := s.step(s.Crash.Freed); ok {
		return o.blaming(step.Call.Function)
	}
	return o
}

// staleReference: one chosen call freed a block that a later call still used. Either side may
// have kept the pointer; it was the harness if the later call met it at once.
func staleReference(s *scene) opinion {
	step, freedByStep := s.step(s.Crash.Freed)
	if s.family != sanitizer.Lifetime || len(s.steps) == 0 {
		return opinion{}
	}
	if !freedByStep {
		step = s.steps[len(s.steps)-1]
	}
	if !callIn(s.Crash.Freed).differs(s.call) && s.Crash.Stack.Actor() == sanitizer.Project && (len(s.steps) == 1 && freedByStep || s.onlyOptions()) {
		return opinion{} // one call tripped over its own feet
	}
	if freedByStep && s.holdsOneObject() {
		return doubt("`%s` frees the block, and the harness holds nothing but the one object. Check whether that call ends the object's life, or leaves a dangling pointer in it.", step.Call.Function)
	}
	return misuse(finding.Medium, "`%s` frees a block that the harness still reaches through another handle or a borrowed pointer.",
		step.Call.Function).blaming(step.Call.Function)
}

// holdsOneObject reports whether every step takes the same one object, and none hands out a pointer.
func (s *scene) holdsOneObject() bool {
	var objects []string
	for _, step := range s.steps {
		f := s.function(step)
		handles := slices.DeleteFunc(slices.Clone(f.Params), func(p contract.Param) bool { return p.Kind != contract.Handle })
		if len(handles) != 1 || handles[0].Name == "this" || f.Hands || f.Creates { // methods pick from a pool of parts
			return false
		}
		objects = append(objects, handles[0].Object)
	}
	return len(slices.Compact(objects)) == 1
}

// foreignFree: the library was made to free, or to keep, memory that is the harness's.
func foreignFree(s *scene) opinion {
	if s.family != sanitizer.Lifetime || len(s.Crash.Allocated.Of(sanitizer.Project)) > 0 || len(s.Crash.Allocated) == 0 {
		return opinion{}
	}
	if s.Crash.Block != nil && s.Crash.Block.Region == sanitizer.Heap && s.needsPayload() && !s.releases(s.call.function) && s.plain() {
		return doubt("The library frees the caller's block, but only on some inputs. Check who is meant to own it.")
	}
	return misuse(finding.Medium, "The block is the harness's own. The library takes ownership of it, or keeps it for longer than the harness allows for.")
}
