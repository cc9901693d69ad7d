package experiment

import (
	"cmp"
	"context"
	"slices"

	"harrow/internal/crash/judge"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
	"harrow/internal/usage/trace"
)

// steps asks whether the harness went on after a step had failed, or left one out. A step counts as
// skipped only if nothing had set the object up, or if other payloads need it too.
func (q *inquiry) steps(ctx context.Context) {
	if q.failedStep(); q.settled() || q.exhausts() {
		return
	}
	for _, v := range q.focus.Arguments {
		if first := q.blankAtFirst(v.Block); first != nil && q.skipped(first, q.putBack(ctx, first, first.Takes(v.Block), setsUp)) {
			return
		}
	}
	// A call that happens to steer round a memory error is no step, unless nothing works without it.
	always := q.Samples.Dependence() == judge.Always
	untested := q.Samples.Dependence() == judge.Untested && !q.plain()
	if !q.anyPayload() && !untested || q.family == sanitizer.Lifetime || !always && !q.followsNothing() {
		return
	}
	for i := range q.focus.Arguments {
		step := q.putBack(ctx, q.focus, i, func(f *function) bool { return f.Role != contract.Destroy && (always || f.Role != contract.Configure) })
		if step == nil {
			continue
		}
		if spoiler := q.spoiler(ctx); spoiler != nil {
			q.note(judge.Fact{Story: judge.Spoiled, Call: name(q.focus), Other: name(spoiler)})
			q.teachStep(q.focus, step)
		} else {
			q.skipped(q.focus, step)
		}
		return
	}
	// An overrun that several calls cause with any payload may as well come from their order.
	stray := q.followsNothing() && q.family != sanitizer.Undefined && (always || !q.plain()) || q.family == sanitizer.Bounds && always && q.chosenCalls() > 1 && !q.toldExactly()
	if stray && !q.explained() && q.Crash.Failed == nil { // or else the same calls are known to pass
		q.note(judge.Fact{Story: judge.Unprepared, Call: name(q.focus)})
	}
}

// setsUp proposes the functions that store into their object.
func setsUp(f *function) bool {
	return f.Role == contract.Create || f.Role != contract.Destroy && len(f.Params) == 1 && f.declared.Params[0].Facts.Uses.Has(api.Assigned|api.Cleared|api.Filled)
}

// blankAtFirst returns the first call that was given a block of the caller's as an object, if nothing had been stored in that.
func (q *inquiry) blankAtFirst(b *trace.Block) *trace.Call {
	at := slices.IndexFunc(q.calls, func(c *trace.Call) bool { return c.Takes(b) >= 0 })
	if at < 0 || b.Made != 0 {
		return nil
	}
	first := q.calls[at]
	i := first.Takes(b)
	if p := q.param(first, i); !first.Arguments[i].Blank || p.Type.Base != api.Struct || p.Kind == contract.New || p.Kind == contract.Out {
		return nil
	}
	return first
}

func (q *inquiry) failedStep() {
	if q.function(q.focus).Role == contract.Destroy {
		return
	}
	for _, c := range q.earlier() {
		f := judge.Fact{Call: name(q.focus), Other: name(c)}
		switch setUp := q.function(c).Param(contract.New); {
		case !q.failed(c) || q.endsSoAlways(c):
			continue
		case setUp != nil && slices.Contains(q.function(q.focus).Takes(), setUp.Object) && q.function(c).Role == contract.Create:
			f.Story = judge.FailedSetUp
		case c.End == trace.Unwound && !q.function(c).CXX && q.function(q.focus).Changes, q.advances(c) && q.advances(q.focus):
			f.Story = judge.FailedStep
		default:
			continue
		}
		q.note(f)
		return
	}
}

// endsSoAlways reports whether a call has the same result whenever the harness passes. The contract is then wrong to call that a failure.
func (q *inquiry) endsSoAlways(call *trace.Call) bool {
	var results []uint64
	for _, r := range q.passed {
		for _, c := range r.Calls {
			if c.Symbol == call.Symbol && c.End == trace.Returned {
				results = append(results, c.Result.Bits)
			}
		}
	}
	return call.End == trace.Returned && slices.Equal(slices.Compact(results), []uint64{call.Result.Bits})
}

// putBack tries, before a call, each proposed function that needs nothing but one of its arguments
// and numbers. It returns the first that cures the input, or nil.
func (q *inquiry) putBack(ctx context.Context, before *trace.Call, argument int, proposed func(*function) bool) (cure *function) {
	const most = 48
	object := q.param(before, argument).Type
	if object.Pointers != 1 || object.Base != api.Struct || before.Arguments[argument].Block == nil {
		return nil
	}
	var steps []*function
	for _, symbol := range q.symbols {
		f := q.public[identity(symbol)]
		if len(f.Params) == 0 || f == q.function(before) || f.Form == api.Constructor || f.declared.NoReturn || f.Result.Type.Base == api.Struct && f.Result.Type.Pointers == 0 {
			continue
		}
		own := f.Params[0].Type
		needsMore := slices.ContainsFunc(f.Params[1:], func(p contract.Param) bool { return !p.Type.IsScalar() || p.Type.Base == api.Real || p.Type.Reference })
		if own.Name == object.Name && own.Pointers == 1 && !own.Const && !needsMore && proposed(f) && !f.Forbidden() {
			steps = append(steps, f)
		}
	}
	// Those that the contract wants first come first, and then those that need least.
	after := q.function(before).After
	slices.SortStableFunc(steps, func(a, b *function) int {
		return cmp.Or(slices.Index(after, b.ID)-slices.Index(after, a.ID), len(a.Params)-len(b.Params))
	})
	steps = steps[:min(len(steps), most)]
	edits := make([]trace.Edit, len(steps))
	for i, f := range steps {
		edits[i] = trace.StepBefore(before, argument, f.place, 1)
	}
	q.try(ctx, q.plans(edits...), func(i int, r run) bool {
		// A step that only makes the call give up has prepared nothing.
		if q.cured(r) && r.crash == nil && (q.leaks || !q.refused(r, q.focus)) {
			cure = steps[i]
		}
		return cure != nil
	})
	return cure
}

// skipped notes that the harness has left a step out, and reports whether there is one.
func (q *inquiry) skipped(before *trace.Call, step *function) bool {
	if step == nil {
		return false
	}
	q.note(judge.Fact{Story: judge.SkippedStep, Call: name(before), Other: step.Name})
	q.teachStep(before, step)
	return true
}

func (q *inquiry) teachStep(before *trace.Call, step *function) {
	if !q.leaks && step.Obstacle() == "" && len(q.function(before).After) == 0 {
		q.teach(before, contract.Correction{After: []string{step.ID}})
	}
}

// spoiler returns a call of the harness's choosing without which the input gets through the call that
// fails, or nil. A step that cures the input may then only undo what that call has broken.
func (q *inquiry) spoiler(ctx context.Context) (found *trace.Call) {
	l := q.subject.Revision.Layout
	var suspects []*trace.Call
	var plans []trace.Plan
	for _, c := range q.earlier() {
		f := q.function(c)
		steps := slices.DeleteFunc(l.Steps(q.Input), func(s layout.Step) bool { return s.Call.Function != f.ID })
		if len(steps) > 0 && c.Symbol != q.focus.Symbol && f.Role != contract.Configure && f.Role != contract.Create {
			suspects, plans = append(suspects, c), append(plans, trace.Plan{Input: l.Without(q.Input, steps...)})
		}
	}
	q.try(ctx, plans, func(i int, r run) bool {
		if r.crash == nil && slices.ContainsFunc(r.Calls, func(c *trace.Call) bool { return c.Symbol == q.focus.Symbol && !q.failed(c) }) {
			found = suspects[i]
		}
		return found != nil
	})
	return found
}

// refused reports whether a call of the failing run says, in an edited one, that it did not work.
func (q *inquiry) refused(r run, call *trace.Call) bool {
	at := slices.IndexFunc(r.Calls, func(c *trace.Call) bool { return c.Symbol == call.Symbol && c.Number >= call.Number })
	return at >= 0 && q.failed(r.Calls[at])
}
