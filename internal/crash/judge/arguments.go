package judge

import (
	"regexp"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/usage/contract"
)

// uncheckedArgument: a number that the harness chose reaches the fault, and the library either
// never looks at it on the way or documents what it may be.
func uncheckedArgument(s *scene) opinion {
	step, ok := s.step(s.Crash.Stack)
	arithmetic := s.family == sanitizer.Undefined // where zero is as wrong as any other number
	if !ok || !arithmetic && (s.family != sanitizer.Bounds && s.family != sanitizer.Null || !chosen(step.Arguments)) {
		return opinion{}
	}
	frames := s.calledFrames()
	if len(frames) == 0 {
		return opinion{}
	}
	entry, public := frames[0], s.request.API[frames[0].Function]
	parameters := s.source(entry).parameters(entry.Function, entry.Line)
	for i, p := range parameters {
		declared := contract.Param{Name: p.name}                                           // the header may call it something else
		if skipped := len(public.Params) - len(parameters); skipped == 0 || skipped == 1 { // a method's object comes first
			declared = public.Params[i+skipped]
		}
		plain := declared.Kind == contract.Number && len(step.ChosenNumbers()) > 0 && !slices.Contains(step.ChosenNumbers(), declared.Name)
		if plain || p.pointer || !slices.Contains([]contract.Kind{contract.Number, contract.Choice, ""}, declared.Kind) {
			continue
		}
		var o opinion
		if s.trusted(frames, p.name) {
			o = misuse(finding.Medium, "`%s` trusts its caller with `%s`, which it never compares with anything, and the harness chose it at random.", entry.Function, p.name)
		} else if sentence := condition(public.Doc, declared.Name); sentence != "" && chosen(step.Arguments) && s.flows(entry, p.name) && !s.checks(entry, p.name) {
			o = misuse(finding.Low, "The header sets a condition on `%s`, which the harness chose at random: %s", declared.Name, sentence)
		}
		if o.verdict != "" {
			if isFree(public, declared.Name) {
				o.param = declared.Name
			}
			return o
		}
	}
	return opinion{}
}

// isFree reports whether a parameter is a number that no correction holds at zero yet.
func isFree(f Function, name string) bool {
	return slices.ContainsFunc(f.Params, func(p contract.Param) bool {
		return p.Name == name && p.Kind == contract.Number && (p.Max == nil || *p.Max != 0)
	})
}

// calledFrames returns the library's frames from the function that the harness called down to the fault.
func (s *scene) calledFrames() sanitizer.Stack {
	own := s.Crash.Stack.Of(sanitizer.Project, sanitizer.Harness)
	frames := own[:max(0, slices.IndexFunc(own, func(f sanitizer.Frame) bool { return f.Owner == sanitizer.Harness }))]
	slices.Reverse(frames)
	return frames
}

// trusted follows a parameter of the first frame from call to call, and reports whether it
// arrives on the last one's line without having been compared.
func (s *scene) trusted(frames sanitizer.Stack, name string) bool {
	frame := frames[0]
	if s.checks(frame, name) || !s.flows(frame, name) {
		return false
	}
	if len(frames) == 1 {
		return true
	}
	arguments, _ := s.source(frame).arguments(frames[1].Function, frame.Line)
	parameters := s.source(frames[1]).parameters(frames[1].Function, frames[1].Line)
	if len(arguments) != len(parameters) || len(arguments) == 0 { // a macro, or a call through a pointer
		return !s.needsPayload()
	}
	for i, argument := range arguments {
		if mentionsAny(argument, s.derived(frame, name)) && s.trusted(frames[1:], parameters[i].name) {
			return true
		}
	}
	return false
}

// checks reports whether a function tests the size of a variable before it gets to the frame's line.
func (s *scene) checks(frame sanitizer.Frame, name string) bool {
	code := s.source(frame)
	compared := regexp.MustCompile(`\b` + name + `\s*(?:<[^<]|>[^>])|(?:[^<]<|[^->]>)=?\s*(?:\(\w+\)\s*)?` + name + `\b`)
	return compared.MatchString(code.between(code.start(frame.Function, frame.Line), frame.Line))
}

// flows reports whether the variable, or one computed from it, is used in the frame's statement.
func (s *scene) flows(frame sanitizer.Frame, name string) bool {
	code := s.source(frame)
	rest, _, _ := strings.Cut(code.between(frame.Line+1, frame.Line+2), ";")
	if line := strings.TrimSpace(code.line(frame.Line)); !strings.HasSuffix(line, ",") && !strings.HasSuffix(line, "(") {
		rest = ""
	}
	return mentionsAny(code.line(frame.Line)+rest, s.derived(frame, name))
}

// derived lists a variable, and those that a function computes from it before the frame's line.
func (s *scene) derived(frame sanitizer.Frame, name string) []string {
	code, names := s.source(frame), []string{name}
	for n := code.start(frame.Function, frame.Line) + 1; n < frame.Line; n++ {
		line := code.line(n)
		if m := assignment.FindStringSubmatchIndex(line); m != nil && mentionsAny(line[m[1]-1:], names) {
			names = append(names, line[m[2]:m[3]])
		}
	}
	return names
}

func mentionsAny(code string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return mentions(code, name) })
}

var precondition = regexp.MustCompile(`(?i)\b(?:must|should|shall|at most|at least|no more than|less than|between|range|within|valid)\b`)

// condition returns the sentence of a comment that restricts a parameter, or "".
func condition(doc, name string) string {
	for sentence := range strings.SplitSeq(strings.Join(strings.Fields(doc), " "), ". ") {
		if mentions(sentence, name) && precondition.MatchString(sentence) {
			return sentence
		}
	}
	return ""
}
