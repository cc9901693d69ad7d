package experiment

import (
	"context"
	"math"
	"slices"

	"harrow/internal/crash/judge"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/trace"
)

// followsNothing reports whether the fault is the use of a pointer that leads to no block at all.
func (q *inquiry) followsNothing() bool {
	return q.family == sanitizer.Null || slices.Contains(
		[]sanitizer.Class{sanitizer.WildAccess, "invalid-null-argument", "nullptr-with-offset", "nullptr-with-nonzero-offset"}, q.Crash.Class)
}

// nulls: the null pointer that the library follows is one that the harness passed.
func (q *inquiry) nulls(ctx context.Context) {
	if !q.followsNothing() {
		return
	}
	calls := append([]*trace.Call{q.focus}, q.earlier()...)
	for _, c := range calls[:min(len(calls), 6)] {
		for i, v := range c.Arguments {
			p := q.param(c, i)
			if !v.IsNull() || p.Type.Signature != nil && c != q.focus {
				continue
			}
			tested := p.uses.Has(api.NullChecked) && !p.uses.Has(api.Dereferenced)
			// Zeros are no object and no function, so for those no run can show a cure.
			needed := c == q.focus && q.family == sanitizer.Null &&
				((p.Kind == contract.Handle || p.Type.Base == api.Struct) && p.uses.Has(api.Dereferenced) || p.Type.Signature != nil && !p.uses.Has(api.NullChecked) && q.anyPayload())
			if !needed && (p.Type.Signature != nil || q.cure(ctx, trace.FillNull(c, i)) < 0) {
				continue
			}
			empty := i+1 < len(c.Arguments) && c.Arguments[i+1].Kind == trace.Number && c.Arguments[i+1].Bits == 0 && q.family == sanitizer.Undefined
			if !needed && (tested || empty || p.uses.Has(api.NullChecked) && !q.anyPayload()) {
				q.note(q.about(judge.NullAllowed, c, i))
				return
			}
			q.note(q.about(judge.NullArgument, c, i))
			if p.Nullable {
				q.teach(c, contract.Correction{Params: []contract.ParamCorrection{{Name: p.Name, Nullable: new(false)}}})
			}
			q.ban(c)
			return
		}
	}
}

// handles: an argument is not the kind of object that the function takes. Its kind is its
// declared type, and then where it was made.
func (q *inquiry) handles(context.Context) {
	if !akin(q.family, sanitizer.Bounds) {
		return
	}
	for i, v := range q.focus.Arguments {
		p, f := q.param(q.focus, i), q.about("", q.focus, i)
		if v.Block == nil || p.Type.Pointers != 1 {
			continue
		}
		if v.Block.Made == 0 {
			if makers := q.model.With(contract.Create, p.Object); p.Kind == contract.Handle && q.blankAtFirst(v.Block) != nil && len(makers) > 0 &&
				q.model.Object(p.Object).InPlace == 0 && (q.anyPayload() || q.followsNothing()) {
				f.Story, f.Other = judge.HomeMade, makers[0].Name
				q.note(f)
				return
			}
			continue
		}
		at := slices.IndexFunc(q.calls, func(c *trace.Call) bool { return c.Result.Bits == v.Bits && c.Result.Block.Is(v.Block) })
		if at < 0 || p.Type.Base != api.Void {
			continue
		}
		made := q.function(q.calls[at]).Result.Type
		switch f.Other = name(q.calls[at]); {
		case made.Base == api.Void && len(made.Aliases) > 0 && len(p.Type.Aliases) > 0 &&
			!slices.Contains(made.Aliases, p.Type.Aliases[0]) && !slices.Contains(p.Type.Aliases, made.Aliases[0]):
			f.Story = judge.OtherKind
		case q.anyPayload() && !q.plain() && (len(p.Type.Aliases) == 0 || len(made.Aliases) == 0):
			f.Story = judge.UntypedHandle
		default:
			continue
		}
		q.note(f)
		q.ban(q.focus)
		return
	}
}

// number is an argument that the harness was free to choose.
type number struct {
	call     *trace.Call
	argument int
	param
	value int64
}

// vetted reports whether the library's code looks at the number before it relies on it.
func (n number) vetted() bool {
	return n.uses.Has(api.Compared|api.Masked) && !n.uses.Has(api.UncheckedIndex)
}

// chosen lists the numbers that may be to blame, latest first.
func (q *inquiry) chosen() (numbers []number) {
	const most = 16
	for _, c := range slices.Backward(q.calls) {
		for i, v := range c.Arguments {
			p := q.param(c, i)
			n := number{c, i, p, p.number(v.Bits)}
			free := v.Kind == trace.Number && p.Type.Base == api.Integer && (p.Kind == contract.Number || p.Kind == "")
			again := slices.ContainsFunc(numbers, func(m number) bool { return m.call.Symbol == c.Symbol && m.argument == i && m.value == n.value })
			if free && !again && len(numbers) < most && !q.ordinary(n) && (i == 0 || !measures(c.Arguments[i-1], v.Bits)) {
				numbers = append(numbers, n)
			}
		}
	}
	return numbers
}

// ordinary reports whether a number is a part of plain use, on which other payloads pass.
func (q *inquiry) ordinary(n number) bool {
	if q.anyPayload() {
		return false
	}
	if q.subject.Revision.Layout.TrailerSize() > 0 { // the samples share its choices
		index := n.call == q.focus && n.uses.Has(api.UncheckedIndex)
		return !index && (q.plain() || n.value == 0 || n.value == 1 || n.Min != nil && n.value == *n.Min)
	}
	return slices.ContainsFunc(q.passed, func(r run) bool {
		return slices.ContainsFunc(r.Calls, func(c *trace.Call) bool {
			return c.Symbol == n.call.Symbol && n.argument < len(c.Arguments) && n.number(c.Arguments[n.argument].Bits) == n.value
		})
	})
}

// numbers: the input passes with a plain value in place of one of the harness's.
func (q *inquiry) numbers(ctx context.Context) {
	var edits []trace.Edit
	var suspects []number
	var values []int64
	for _, n := range q.chosen() {
		for _, plain := range []int64{0, 1} {
			if n.value != plain {
				edits, suspects, values = append(edits, trace.SetArgument(n.call, n.argument, uint64(plain))), append(suspects, n), append(values, plain)
			}
		}
	}
	i := -1
	if !q.try(ctx, q.plans(edits...), func(at int, r run) bool {
		i = at
		// A value that is vetted and refused only keeps the call from running.
		return q.cured(r) && (!suspects[at].vetted() || !q.refused(r, suspects[at].call))
	}) {
		return
	}
	n, f := suspects[i], q.about(judge.DoubtfulNumber, suspects[i].call, suspects[i].argument)
	f.Have, f.Told = values[i], n.value
	switch small := -1<<10 < n.value && n.value < 1<<10; {
	case q.exhausts() && (q.anyPayload() || !small):
		f.Story = judge.AskedFor
	case q.refusesLarge(ctx, n):
		f.Story = judge.AcceptedNumber
	case !n.vetted() && n.value != 0 && (q.anyPayload() || n.call == q.focus && n.uses.Has(api.UncheckedIndex)):
		f.Story = judge.TrustedNumber
	case !q.anyPayload() && q.Samples.Passed > 0 && (n.vetted() || small && n.value >= 0 && !n.uses.Has(api.UncheckedIndex)):
		f.Story = judge.UsableNumber
	}
	if q.note(f); f.State() != judge.Unusual {
		q.hold(n.call, n.param, values[i])
	}
}

// refusesLarge reports whether the function copes with values far out of range. If so it vets the number, and let this one through.
func (q *inquiry) refusesLarge(ctx context.Context, n number) bool {
	largest := uint64(math.MaxInt32)
	if 0 < n.Type.Bits && n.Type.Bits < 32 {
		largest = 1<<(n.Type.Bits-1) - 1
	}
	plans := q.plans(trace.SetArgument(n.call, n.argument, largest), trace.SetArgument(n.call, n.argument, largest-largest/3))
	passes := 0
	q.try(ctx, plans, func(_ int, r run) bool {
		if r.crash == nil {
			passes++
		}
		return r.crash != nil
	})
	// A stray index may land in some other block by chance, and a number may be stored to no effect.
	return passes == len(plans) && !n.uses.Has(api.UncheckedIndex)
}
