package judge

import (
	"slices"

	"harrow/internal/crash/sanitizer"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
)

// scene is one variant, with what several rules need worked out.
type scene struct {
	Variant
	request *Request
	family  sanitizer.Family
	site    sanitizer.Frame
	harness text
	sources map[string]text // the project's files, as far as they were read

	call    call // the one in which the fault happened
	payload []byte
	steps   []layout.Step // the chosen calls that the fault cannot do without
	options bool          // whether it takes a set-up choice that is not the default
}

// call is the harness calling into the library.
type call struct {
	function string
	from     sanitizer.Frame
}

func callIn(stack sanitizer.Stack) call {
	callee, caller, _ := stack.Entry()
	caller.Offset = 0 // the compiler may have emitted one statement twice
	return call{callee.Function, caller}
}

// differs reports whether two known calls are different statements of the harness.
func (c call) differs(other call) bool { return c.function != "" && other.function != "" && c != other }

func newScene(request *Request, v Variant) *scene {
	s := &scene{
		Variant: v, request: request, family: v.Crash.Kind().Family, site: v.Crash.Site(),
		harness: newText(v.Source), sources: map[string]text{}, call: callIn(v.Crash.Stack), steps: v.Layout.Steps(v.Input),
	}
	payload, trailer := v.Layout.Split(v.Input)
	s.payload, s.options = payload, chosen(trailer[:min(len(trailer), v.Layout.Options)])
	return s
}

// source returns the file of a frame of the project.
func (s *scene) source(frame sanitizer.Frame) text {
	if _, read := s.sources[frame.File]; !read {
		s.sources[frame.File] = newText(s.request.Sources[frame.File])
	}
	return s.sources[frame.File]
}

// chosen reports whether any choice is not the neutral one. Triage has reset all that it could.
func chosen(choices []byte) bool {
	return slices.ContainsFunc(choices, func(b byte) bool { return b != 0 })
}

// plain reports whether the harness did nothing but feed the bytes.
func (s *scene) plain() bool { return len(s.steps) == 0 && !s.options }

// onlyWays reports whether the options pick functions, and leave all their arguments plain.
func (s *scene) onlyWays() bool {
	_, trailer := s.Layout.Split(s.Input)
	for i, choice := range trailer[:min(len(trailer), s.Layout.Options)] {
		if choice != 0 && i%max(1, s.Layout.SlotSize) != 0 {
			return false
		}
	}
	return true
}

// onlyOptions reports whether the fault is outside the steps, which do no more than set options.
func (s *scene) onlyOptions() bool {
	_, inStep := s.step(s.Crash.Stack)
	return !inStep && !s.releases(s.call.function) && !slices.ContainsFunc(s.steps, func(step layout.Step) bool { return !step.Call.Early })
}

// needsPayload reports whether it takes particular bytes. No bytes at all are particular only
// to a call that is there to take them.
func (s *scene) needsPayload() bool {
	return s.Trials.NeedsPayload() && (len(s.payload) > 0 || len(s.steps) < 2 && len(s.earlier()) == 0)
}

// step returns the needed step that a stack passes through.
func (s *scene) step(stack sanitizer.Stack) (layout.Step, bool) {
	for _, frame := range stack.Of(sanitizer.Harness) {
		if at, ok := s.Layout.CallAt(frame.Line); ok {
			for _, step := range slices.Backward(s.steps) {
				if step.Call.Number == at.Number {
					return step, true
				}
			}
		}
	}
	return layout.Step{}, false
}

// suspect returns the function to drop when a rule names none. It is never the one that
// cleans up, which only meets the damage.
func (s *scene) suspect() string {
	if len(s.steps) > 0 {
		last, ok := s.step(s.Crash.Stack)
		if !ok {
			last = s.steps[len(s.steps)-1]
		}
		// The fault needs every step, so a far smaller one can go in place of a library's workhorse.
		const farSmaller = 5
		worth := func(step layout.Step) int { return s.function(step).Lines }
		if least := slices.MinFunc(s.steps, func(a, b layout.Step) int { return worth(a) - worth(b) }); farSmaller*worth(least) < worth(last) {
			return least.Call.Function
		}
		return last.Call.Function
	}
	if s.releases(s.call.function) || s.needsPayload() && s.options {
		return ""
	}
	return s.call.function
}

// hinders reports whether a misuse is worth the loss of a call to a generated harness. Undefined
// behaviour is passed once it is known, and a leak that takes several calls is rare and stops nothing.
func (s *scene) hinders() bool {
	return !s.Adopted && s.Crash.Check == "" && (s.family != sanitizer.Lost || len(s.steps) <= 1)
}

// takes reports whether the contract gives the function a parameter of any of the kinds.
func (s *scene) takes(function string, kinds ...contract.Kind) bool {
	return slices.ContainsFunc(s.request.API[function].Params, func(p contract.Param) bool { return slices.Contains(kinds, p.Kind) })
}

// byHarness reports whether the harness acted on its own. In a callback, such as an
// allocator, it acts for the library.
func byHarness(stack sanitizer.Stack) bool {
	return len(stack.Of(sanitizer.Project)) == 0 && len(stack.Of(sanitizer.Harness)) > 0
}

// inEntry reports whether the fault is in the very function that the harness called.
func (s *scene) inEntry() bool {
	return s.site.Owner == sanitizer.Project && s.site.Function == s.call.function
}

func (s *scene) releases(function string) bool {
	return s.request.API[function].Releases ||
		hasWord(unqualified(function), "free", "destroy", "delete", "release", "close", "dispose", "cleanup", "fini", "unref", "decref")
}

func (s *scene) creates(function string) bool {
	return s.request.API[function].Creates || hasWord(unqualified(function), "init", "initialize", "create", "new", "open", "setup")
}
