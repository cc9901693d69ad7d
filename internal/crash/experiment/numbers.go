package experiment

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"harrow/internal/crash/judge"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/api"
	"harrow/internal/usage/trace"
)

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
			free := v.Kind == trace.Number && p.Type.Base == api.Integer && p.isFree()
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
	switch {
	case q.overtaxed(ctx) || q.oneNumber(ctx) || q.plain():
	case q.Samples.Dependence() != judge.Particular:
		q.allNumbers(ctx, judge.DoubtfulMix)
	case q.isArithmetic():
		q.oddReal(ctx)
	}
}

func (q *inquiry) isArithmetic() bool {
	return slices.Contains([]sanitizer.Class{"signed-integer-overflow", "float-cast-overflow", "invalid-shift-base", "invalid-shift-exponent", "integer-divide-by-zero", "FPE"}, q.Crash.Class)
}

// oddReal: it takes a particular payload, and also a real number that is negative or far from 1. Most payloads may never use that number.
func (q *inquiry) oddReal(ctx context.Context) {
	const far = 1000
	var edits []trace.Edit
	var facts []judge.Fact
	for _, c := range slices.Backward(q.calls) {
		for i, v := range c.Arguments {
			if p, real := q.param(c, i), math.Float64frombits(v.Bits); v.Kind == trace.Real && p.isFree() && (real < 1.0/far || real > far) {
				edits = append(edits, trace.SetArgument(c, i, math.Float64bits(1)))
				facts = append(facts, judge.Fact{Story: judge.DoubtfulReal, Call: name(c), Param: p.Name, Other: fmt.Sprintf("%g", real)})
			}
		}
	}
	if i := q.cure(ctx, edits...); i >= 0 {
		q.note(facts[i])
	}
}

// overtaxed: whatever the payload, a generated harness's numbers break the library's arithmetic, or
// describe more than the harness's own block holds.
func (q *inquiry) overtaxed(ctx context.Context) bool {
	switch {
	case !q.chose() || !q.anyPayload():
		return false
	case q.isArithmetic():
		return q.allNumbers(ctx, judge.OutOfRange)
	}
	return q.family == sanitizer.Bounds && q.block != nil && len(q.handovers()) > 0 && q.callersBlock() && !q.toldExactly() && q.allNumbers(ctx, judge.NeedsMoreRoom)
}

// allNumbers sets every number that the harness chose for one call to 1, from the call that fails back, and notes the story if that cures the input.
func (q *inquiry) allNumbers(ctx context.Context, story judge.Story) bool {
	const most = 8
	var plans []trace.Plan
	var facts []judge.Fact
	var calls []*trace.Call
	for _, c := range slices.Backward(q.calls) {
		plan, given := trace.Plan{Input: q.Input}, []string(nil)
		for i, v := range c.Arguments {
			switch p := q.param(c, i); {
			case !p.isFree():
			case v.Kind == trace.Real && math.Float64frombits(v.Bits) != 1:
				plan.Edits, given = append(plan.Edits, trace.SetArgument(c, i, math.Float64bits(1))), append(given, fmt.Sprintf("%s = %g", p.Name, math.Float64frombits(v.Bits)))
			// A zero that was stored earlier is one that the library has accepted.
			case v.Kind == trace.Number && (v.Bits > 1 || v.Bits == 0 && c == q.focus && story == judge.OutOfRange):
				plan.Edits, given = append(plan.Edits, trace.SetArgument(c, i, 1)), append(given, fmt.Sprintf("%s = %d", p.Name, p.number(v.Bits)))
			}
		}
		if len(given) > 0 && len(plans) < most {
			plans, calls, facts = append(plans, plan), append(calls, c), append(facts, judge.Fact{Story: story, Call: name(c), Other: strings.Join(given, ", ")})
		}
	}
	return q.try(ctx, plans, func(i int, r run) bool {
		gone := q.cured(r) && (!q.refused(r, calls[i]) || q.Crash.Check != "")
		if story == judge.OutOfRange { // so many ones may be refused, or break another rule
			gone = !q.alike(r) && slices.ContainsFunc(r.Calls, func(c *trace.Call) bool { return c.Symbol == q.focus.Symbol && c.Number >= q.focus.Number })
		}
		if !gone {
			return false
		}
		q.note(facts[i])
		q.ban(calls[i])
		return true
	})
}

// oneNumber reports whether a single number is the cause.
func (q *inquiry) oneNumber(ctx context.Context) bool {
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
		// A value that is vetted and refused only keeps the call from running. So does any that makes an earlier call fail.
		n := suspects[at]
		return q.cured(r) && (!n.vetted() && n.call == q.focus || !q.refused(r, n.call))
	}) {
		return false
	}
	n, f := suspects[i], q.about(judge.DoubtfulNumber, suspects[i].call, suspects[i].argument)
	f.Have, f.Told = values[i], n.value
	switch small := -1<<10 < n.value && n.value < 1<<10; {
	case q.exhausts() && (q.anyPayload() || !small):
		f.Story = judge.AskedFor
	case q.refusesLarge(ctx, n):
		f.Story = judge.AcceptedNumber
	case n.call != q.focus && q.anyPayload() && q.Has(judge.OwnBlock) && !n.uses.Has(api.UncheckedIndex): // it was accepted, and the library sized the block
	case !n.vetted() && n.value != 0 && (q.anyPayload() || n.call == q.focus && n.uses.Has(api.UncheckedIndex)):
		f.Story = judge.TrustedNumber
	case !q.anyPayload() && q.Samples.Passed > 0 && (n.vetted() || small && n.value >= 0 && !n.uses.Has(api.UncheckedIndex)):
		f.Story = judge.UsableNumber
	}
	if q.note(f); f.State() != judge.Unusual {
		q.hold(n.call, n.param, values[i])
	}
	return true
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
