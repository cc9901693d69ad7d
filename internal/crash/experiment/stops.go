package experiment

import (
	"context"
	"slices"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/crash/judge"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
	"harrow/internal/usage/trace"
)

// stops: the library ends the call on purpose, because of what its caller did.
func (q *inquiry) stops(ctx context.Context) {
	f := judge.Fact{Call: name(q.focus), Other: q.Crash.Message}
	switch {
	case q.Crash.Class == sanitizer.Assertion:
		if p, v, named := q.assertedNumber(); named {
			f.Story = judge.Precondition
			q.note(f)
			if v == 0 {
				q.teach(q.focus, contract.Correction{Params: []contract.ParamCorrection{{Name: p.Name, Min: new(int64(1))}}})
			}
			return
		}
		if q.breaksAssertion() {
			f.Story = judge.Precondition
			if q.Samples.Dependence() == judge.Particular { // a parser may have built a bad object
				f.Story = judge.AssertsOnSome
			}
		} else if q.isChosen(q.focus) {
			if spoiler := q.spoiler(ctx); spoiler != nil {
				f.Story, f.Other = judge.Spoiled, name(spoiler)
			}
		}
	case q.Crash.Class == sanitizer.UncaughtException:
		// One that the standard library throws, or that meets a noexcept, is no way of saying no.
		thrown := slices.IndexFunc(q.Crash.Stack, func(f sanitizer.Frame) bool { return f.Function == "__cxa_throw" })
		if thrown >= 0 && thrown+1 < len(q.Crash.Stack) && q.Crash.Stack[thrown+1].Owner == sanitizer.Project && identity(q.focus.Symbol) != q.focus.Symbol {
			f.Story = judge.Uncaught
		}
	case q.family != sanitizer.Stop:
	case jumps(q.definition(q.Crash.Site())):
		f.Story, f.Other = judge.MaybeUnhandled, q.Crash.Site().Function
		for i, v := range q.focus.Arguments {
			if p := q.param(q.focus, i); v.IsNull() && strings.Contains(p.Type.Spelling, "jmp_buf") {
				f.Story, f.Param = judge.Unhandled, p.Name
			}
		}
	case q.anyPayload():
		f.Story = judge.UsualStop
	}
	if f.Story != "" {
		q.note(f)
	}
}

// assertedNumber returns a number that the harness passed, if the function that it called asserts something of its parameters alone and that is one.
func (q *inquiry) assertedNumber() (p param, value uint64, named bool) {
	if q.Crash.Site().Function != name(q.focus) || strings.ContainsAny(q.Crash.Message, "[*.") || strings.Contains(q.Crash.Message, "->") {
		return p, 0, false
	}
	words := slices.Collect(ctext.Identifiers(q.Crash.Message))
	for i, v := range q.focus.Arguments {
		if own := q.param(q.focus, i); slices.Contains(words, own.Name) {
			if words = slices.DeleteFunc(words, func(word string) bool { return word == own.Name }); v.Kind == trace.Number && !own.uses.Has(api.Reassigned) {
				p, value, named = own, v.Bits, true
			}
		}
	}
	return p, value, named && !slices.ContainsFunc(words, func(word string) bool { _, known := q.constant(word); return !known })
}

// breaksAssertion reports whether the failed assertion may be about the call, and not about the payload.
func (q *inquiry) breaksAssertion() bool {
	stated, fed := false, q.advances(q.focus)
	for i, v := range q.focus.Arguments {
		p := q.param(q.focus, i)
		if q.Inlet != nil && q.Inlet.Call == name(q.focus) && (p.Name == q.Inlet.Param || p.Of == q.Inlet.Param) || v.Input && p.Type.IsBytes() {
			fed = true
		} else {
			stated = stated || p.uses.Has(api.Asserted|api.StateAsserted)
		}
	}
	steps := q.subject.Revision.Layout.Steps(q.Input)
	if q.Crash.Site().Function == name(q.focus) && (stated && (!fed || q.anyPayload()) || !fed && q.isChosen(q.focus)) {
		return true
	}
	return q.anyPayload() && !q.plain() && (!fed || len(steps) > 1)
}

// isChosen reports whether the input picks a call's function, which a plain one would not run.
func (q *inquiry) isChosen(c *trace.Call) bool {
	return slices.ContainsFunc(q.subject.Revision.Layout.Steps(q.Input), func(s layout.Step) bool { return s.Call.Function == q.function(c).ID })
}

// jumps reports whether a function has a way to report an error by jumping to its caller's handler.
func jumps(d *api.Definition) bool {
	return d != nil && slices.ContainsFunc(d.External, func(callee string) bool {
		return slices.Contains([]string{"longjmp", "_longjmp", "siglongjmp", "__builtin_longjmp"}, callee)
	})
}
