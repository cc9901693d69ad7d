package judge

import (
	"slices"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
)

// A generated harness makes up its calls, so the state in which a fault happens may be one that no
// caller is meant to reach. These rules ask how it came about.

// inputs are the kinds through which outside bytes get in.
var inputs = []contract.Kind{contract.Bytes, contract.Text, contract.Block, contract.Source, contract.File, contract.Descriptor, contract.Path}

// earlier returns the needed steps other than the one in which the fault happened.
func (s *scene) earlier() []layout.Step {
	last, inStep := s.step(s.Crash.Stack)
	return slices.DeleteFunc(slices.Clone(s.steps), func(step layout.Step) bool { return inStep && step.Slot == last.Slot })
}

// function returns what is known of a step's function.
func (s *scene) function(step layout.Step) Function {
	return s.request.API[sanitizer.Name(step.Call.Function)]
}

func (s *scene) isFed(step layout.Step) bool {
	return s.takes(sanitizer.Name(step.Call.Function), inputs...)
}

func (s *scene) makesBlank(step layout.Step) bool {
	return s.function(step).Creates && !s.isFed(step) && !s.takes(sanitizer.Name(step.Call.Function), contract.Handle)
}

// preparation returns the last earlier step that leaves an object in a state which no parser made.
func (s *scene) preparation() (layout.Step, bool) {
	for _, step := range slices.Backward(s.earlier()) {
		if f := s.function(step); f.Changes && !f.Creates || s.makesBlank(step) {
			return step, true
		}
	}
	return layout.Step{}, false
}

func (s *scene) everyInputFails() bool {
	return s.Trials.Ordinary > 0 && s.Trials.OrdinaryFailures == s.Trials.Ordinary
}

// followsNothing reports whether the fault is the use of a pointer that leads to no block at all.
func (s *scene) followsNothing() bool {
	return s.family == sanitizer.Null || s.Crash.Class == sanitizer.WildAccess || s.Crash.Class == "invalid-null-argument"
}

// missingState: a null pointer that no input is needed for means that a call came before the
// one that prepares for it.
func missingState(s *scene) opinion {
	if !s.followsNothing() || s.Adopted {
		return opinion{}
	}
	if step, ok := s.preparation(); ok && s.makesBlank(step) && (!s.needsPayload() || !s.takes(s.call.function, inputs...)) {
		return misuse(finding.Medium, "`%s` is given the blank object that `%s` makes, with nothing that fills it in between.", s.call.function, step.Call.Function).blaming(step.Call.Function)
	}
	if s.needsPayload() || s.family != sanitizer.Null {
		return opinion{}
	}
	if s.plain() && s.Trials.OrdinaryFailures < s.Trials.Ordinary {
		return opinion{}
	}
	if s.plain() {
		return doubt("The pointer is null whatever the bytes are. Check whether `%s` needs an argument or an earlier call that the harness does not supply.", s.call.function)
	}
	return misuse(finding.Medium, "The pointer is null whatever the bytes are: `%s` assumes an argument or an earlier call that the harness does not supply.", s.call.function)
}

// blankArgument: the null pointer is in a second object, which another call was meant to fill.
func blankArgument(s *scene) opinion {
	frames := s.calledFrames()
	if s.family != sanitizer.Null || s.Adopted || len(frames) == 0 {
		return opinion{}
	}
	for _, name := range s.request.API[s.call.function].Blanks {
		if s.flows(frames[0], name) && len(s.earlier()) == 0 {
			return misuse(finding.Medium, "`%s` looks into `%s`, which is as its constructor left it: no call has filled it.", s.call.function, name)
		}
	}
	return opinion{}
}

// madeUpState: no particular bytes are needed, only the state that the harness's own calls leave an
// object in. A lone call that is given bytes or numbers stands for itself, and is left to other rules.
func madeUpState(s *scene) opinion {
	if s.needsPayload() || len(s.steps) == 0 || s.family == sanitizer.Lost {
		return opinion{}
	}
	before, prepared := s.preparation()
	always := s.Trials.OrdinaryFailures == s.Trials.Ordinary || slices.ContainsFunc(s.steps, s.makesBlank)
	bare := always && !slices.ContainsFunc(s.steps, s.isFed)
	first := s.steps[0]
	alone := bare && len(s.earlier()) == 0 && len(first.ChosenNumbers()) == 0
	switch {
	case bare && prepared:
		return misuse(finding.Low, "No outside bytes take part. It fails once the harness has called `%s`, which likely has a condition that no rule saw.", before.Call.Function).blaming(before.Call.Function)
	case alone && s.family == sanitizer.Bounds && s.Crash.Block != nil:
		return doubt("It fails on every input, with no bytes or numbers of its own. Check whether `%s` assumes an earlier call, or has never run under a sanitizer.", first.Call.Function)
	case alone:
		return misuse(finding.Medium, "It fails on every input, with no bytes or numbers of its own: `%s` assumes an earlier call that the harness does not make.", first.Call.Function)
	case prepared:
		return doubt("It takes no particular bytes, but a call of `%s` first. Check whether `%s` is allowed after that.", before.Call.Function, s.entryName())
	}
	return opinion{}
}

// storedNumber: the set-up or an earlier call took a number of the harness's on trust. Its range is often only
// in a manual, or depends on the input. One that the call looked at and accepted excuses nothing.
func storedNumber(s *scene) opinion {
	for _, step := range slices.Concat(s.Layout.SetUp(s.Input), s.earlier()) {
		function := s.function(step)
		if step.Slot >= 0 && s.takes(sanitizer.Name(step.Call.Function), contract.Output) {
			continue // its numbers went into bytes, which a later call read
		}
		for _, name := range step.ChosenNumbers() {
			switch {
			case slices.Contains(function.Checks, name) || hasWord(name, "flags"):
			case s.needsPayload():
				return doubt("It takes particular bytes, but also the `%s` that the harness chose for `%s`, which never checks it. Check whether that value is allowed.", name, step.Call.Function)
			default:
				o := misuse(finding.Medium, "`%s` trusts its caller with `%s`, and the harness chose that at random.", step.Call.Function, name)
				if isFree(function, name) {
					o.param = name
				}
				return o.blaming(step.Call.Function)
			}
		}
	}
	return opinion{}
}

// unknownOrder: readers and writers have an order of calls, and are seldom fit for use once one has failed.
func unknownOrder(s *scene) opinion {
	for _, step := range s.earlier() {
		if s.function(step).Advances && !s.releases(s.call.function) {
			return doubt("It takes a call of `%s` first. Check whether `%s` may follow that, even if it failed.", step.Call.Function, s.entryName())
		}
	}
	return opinion{}
}
