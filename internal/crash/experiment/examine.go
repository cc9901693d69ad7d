// Package experiment finds out what a verdict needs to know. It traces a failing input, and runs
// changed copies of it to settle what the trace leaves open. The contract proposes experiments;
// a fact that clears the library rests on a run.
package experiment

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"harrow/internal/crash/judge"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/api"
	"harrow/internal/library/build"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/trace"
)

// Case is a failing input, with what is known of the library.
type Case struct {
	Index   *api.Index
	Model   *contract.Model
	Input   []byte          // best minimized
	Crash   sanitizer.Crash // with its frames attributed
	Passing [][]byte        // whole inputs of the harness that do not fail, such as its corpus
}

// firstTimeout is the CPU time that a run gets, unless the fault is seen to need more.
const firstTimeout = 300 * time.Millisecond

// inquiry is an examination under way.
type inquiry struct {
	*lab
	*surface
	Case
	judge.Facts

	family   sanitizer.Family
	base     run           // the input as it is
	focus    *trace.Call   // the call into the library that fails, or makes the lost block, or frees the harness's, or else came last; may be nil
	calls    []*trace.Call // into the library, up to the fault
	block    *trace.Block  // that is faulted or lost; may be nil
	inlet    *handover     // of the input's bytes; may be nil
	passed   []run         // the samples that got as far, and passed
	payloads [][]byte      // of those
}

// Examine returns the facts about a case. A harness that cannot be traced is a fact too: the
// error is for the machine's own failures.
func Examine(ctx context.Context, subject replay.Subject, c Case) (judge.Facts, error) {
	payload, _ := subject.Revision.Layout.Split(c.Input)
	q := &inquiry{surface: newSurface(c.Index, c.Model), Case: c, family: c.Crash.Kind().Family, Facts: judge.Facts{Payload: len(payload)}}
	subject.Program.Known = slices.DeleteFunc(slices.Clone(subject.Program.Known), func(place string) bool { return place == c.Crash.Check })
	var err error
	if q.lab, err = newLab(ctx, subject, q.surface); err == nil {
		q.examine(ctx)
		err = q.err
	}
	if replay.Unbuilt(err) {
		q.Facts.Facts, err = []judge.Fact{{Story: judge.Untraced, Other: "with the tracer, " + err.Error()}}, nil
	} else if _, dead := errors.AsType[*driver.StartError](err); dead {
		q.Facts.Facts, err = []judge.Fact{{Story: judge.Untraced, Other: "with the tracer, the harness does not start"}}, nil
	}
	q.Runs = q.runs
	q.Rename(build.EntrySymbol, "main")
	return q.Facts, err
}

func (q *inquiry) examine(ctx context.Context) {
	if why := q.retrace(ctx); why != "" {
		q.note(judge.Fact{Story: judge.Untraced, Other: why})
		return
	}
	q.describePath()
	if earlier := q.program.Earlier.Runs; earlier > 0 {
		q.note(judge.Fact{Story: judge.EarlierInputs, Have: int64(earlier)})
	}
	q.trySamples(ctx)
	// Each check may end the inquiry, by finding that the harness broke the contract.
	checks := []func(context.Context){q.lifetimes, q.bounds, q.nulls, q.handles, q.stops, q.numbers, q.steps, q.unsetField, q.unfilled, q.costs}
	if q.family == sanitizer.Lost {
		checks = []func(context.Context){q.lostBlock}
	} else if q.inHarness() {
		checks = []func(context.Context){q.lifetimes, q.ownCode}
	}
	for _, check := range append(checks, q.compiledCode, q.use) {
		if !q.settled() {
			check(ctx)
		}
	}
	q.fallBackToBan()
}

// retrace runs the input as it is. It says why that shows nothing, or returns "".
func (q *inquiry) retrace(ctx context.Context) string {
	q.leaks = q.family == sanitizer.Lost
	for _, timeout := range []time.Duration{firstTimeout, 5 * firstTimeout, 2 * q.program.Limits.Hang()} {
		q.program.Timeout = timeout
		if q.leaks { // looking for them counts too
			q.program.Timeout += firstTimeout
		}
		if !q.try(ctx, []trace.Plan{{Input: q.Input}}, func(_ int, r run) bool { q.base = r; return true }) {
			return "the harness did not run"
		}
		if q.base.crash == nil || q.base.crash.Class != sanitizer.Timeout || q.family == sanitizer.Time {
			break
		}
	}
	if q.base.crash == nil || !akin(q.base.crash.Kind().Family, q.family) {
		return "the input does not fail alike when it is traced"
	}
	for _, c := range q.base.Calls {
		if !c.Callback {
			q.calls = append(q.calls, c)
		}
	}
	q.block = q.faultedBlock()
	q.focus = q.focusOf(q.base)
	_, _, inLibrary := q.Crash.Stack.Entry()
	// A stack that is cut off, or another thread's, does not show the harness.
	inLibrary = inLibrary || !q.leaks && len(q.Crash.Stack.Of(sanitizer.Project)) > 0
	if inLibrary && (q.focus == nil || !q.leaks && q.focus.End != trace.Running) {
		return "the call that fails was not traced"
	}
	onStack := func(f sanitizer.Frame) bool { return f.Function == name(q.focus) }
	if q.base.crash.Class != q.Crash.Class && !q.exhausts() && !q.inHarness() && !slices.ContainsFunc(q.Crash.Stack, onStack) {
		return "the input meets another fault when it is traced"
	}
	if q.block != nil && q.block.Dead && q.block.Made == 0 && q.inHarness() { // other payloads tell something only if they reach the call that frees
		q.focus = cmp.Or(libraryCall(q.base.Call(q.block.Freed)), q.focus)
	}
	return ""
}

// akin reports whether one fault can show as either family, depending on what lies in memory.
func akin(a, b sanitizer.Family) bool {
	stray := []sanitizer.Family{sanitizer.Bounds, sanitizer.Lifetime, sanitizer.Null}
	return a == b || slices.Contains(stray, a) && slices.Contains(stray, b)
}

// libraryCall returns a call itself, or the call that a callback runs in.
func libraryCall(c *trace.Call) *trace.Call {
	if c != nil && c.Callback {
		return c.Within
	}
	return c
}

func (q *inquiry) focusOf(r run) *trace.Call {
	if q.leaks {
		if q.block == nil {
			return nil
		}
		return libraryCall(r.Call(q.block.Made))
	}
	if c := r.Running(); c != nil {
		return libraryCall(c)
	}
	for _, c := range slices.Backward(r.Calls) {
		if c.Within == nil {
			return c
		}
	}
	return nil
}

// alike reports whether a run has the case's fault.
func (q *inquiry) alike(r run) bool {
	switch {
	case r.crash == nil:
		return false
	case q.leaks:
		return slices.ContainsFunc(r.Lost, func(b *trace.Block) bool { return name(libraryCall(r.Call(b.Made))) == name(q.focus) })
	}
	return akin(r.crash.Kind().Family, q.base.crash.Kind().Family) && r.crash.Check == q.base.crash.Check &&
		(q.inHarness() || name(q.focusOf(r)) == name(q.focus))
}

// cured reports whether an edited run got through the call that fails.
func (q *inquiry) cured(r run) bool {
	if q.alike(r) || q.focus == nil || q.leaks && !r.Ended {
		return false
	}
	return slices.ContainsFunc(r.Calls, func(c *trace.Call) bool {
		return c.Symbol == q.focus.Symbol && c.Number >= q.focus.Number && c.End != trace.Running
	})
}

// cure returns the place of the first edit that cures the input, or -1.
func (q *inquiry) cure(ctx context.Context, edits ...trace.Edit) int {
	found := -1
	q.try(ctx, q.plans(edits...), func(i int, r run) bool {
		if q.cured(r) {
			found = i
		}
		return found >= 0
	})
	return found
}

// moves returns the place of the first edit after which the failing call runs, and does not have this very fault; or -1.
func (q *inquiry) moves(ctx context.Context, edits ...trace.Edit) int {
	found, place := -1, func(r run) string { return driver.Outcome{Log: r.log}.Bucket() }
	q.try(ctx, q.plans(edits...), func(i int, r run) bool {
		if c := r.Call(q.focus.Number); c != nil && c.Symbol == q.focus.Symbol && (r.crash == nil || place(r) != place(q.base)) && !q.refused(r, q.focus) {
			found = i
		}
		return found >= 0
	})
	return found
}

func (q *inquiry) plans(edits ...trace.Edit) []trace.Plan {
	plans := make([]trace.Plan, len(edits))
	for i, edit := range edits {
		plans[i] = trace.Plan{Input: q.Input, Edits: []trace.Edit{edit}}
	}
	return plans
}

func (q *inquiry) note(f judge.Fact) { q.Facts.Facts = append(q.Facts.Facts, f) }

// settled reports whether the harness has been shown to be at fault.
func (q *inquiry) settled() bool {
	return slices.ContainsFunc(q.Facts.Facts, judge.Fact.BlamesHarness)
}

// explained reports whether anything has been found that is not sound.
func (q *inquiry) explained() bool {
	return slices.ContainsFunc(q.Facts.Facts, func(f judge.Fact) bool { return f.State() != judge.Sound })
}

// about returns a fact on one argument of a call.
func (q *inquiry) about(story judge.Story, c *trace.Call, argument int) judge.Fact {
	return judge.Fact{Story: story, Call: name(c), Param: q.param(c, argument).Name}
}

// either picks the first story if other payloads fail too, and else the second.
func (q *inquiry) either(anyPayload, thisPayload judge.Story) judge.Story {
	if q.anyPayload() {
		return anyPayload
	}
	return thisPayload
}

// anyPayload reports whether the calls are the cause, more than the bytes.
func (q *inquiry) anyPayload() bool { return q.Samples.Dependence() >= judge.Common }

// plain reports whether the harness made no choice of its own. One that was not generated never does.
func (q *inquiry) plain() bool {
	_, trailer := q.subject.Revision.Layout.Split(q.Input)
	return !slices.ContainsFunc(trailer, func(choice byte) bool { return choice != 0 })
}

func (q *inquiry) exhausts() bool {
	return q.family == sanitizer.Time || q.family == sanitizer.Memory || q.family == sanitizer.Recursion
}

// inHarness reports whether the faulting code is the harness's. An allocator or a reader that the library keeps busy is not.
func (q *inquiry) inHarness() bool {
	return q.Crash.Stack.Actor() == sanitizer.Harness && (!q.exhausts() || q.Crash.Site().Owner != sanitizer.Project) ||
		q.Crash.Stack.Actor() == sanitizer.System && q.base.Running() == nil
}

// earlier lists the calls before the focus that share a block with it, latest first.
func (q *inquiry) earlier() (calls []*trace.Call) {
	for _, c := range slices.Backward(q.calls) {
		if c.Number < q.focus.Number && c.End != trace.Running && slices.ContainsFunc(q.focus.Arguments, func(v trace.Value) bool { return c.Takes(v.Block) >= 0 }) {
			calls = append(calls, c)
		}
	}
	return calls
}

// describePath records how the input gets to the fault.
func (q *inquiry) describePath() {
	const most = 40
	for _, c := range q.calls {
		if name(c) != "" {
			q.Calls = append(q.Calls, name(c))
		}
		for i, v := range c.Arguments {
			p, inlet := q.param(c, i), q.function(c).Input()
			if v.Input && p.Type.IsBytes() || inlet != nil && inlet.Name == p.Name && !p.Type.IsBytes() {
				if q.Inlet == nil || v.Block.Is(q.block) {
					q.Inlet, q.inlet = &judge.Inlet{Call: name(c), Param: p.Name}, nil
					if v.Input {
						q.inlet = &handover{c, i, nil, v.Block.Room(v.Bits)}
					}
				}
				q.InputBlock = q.InputBlock || v.Input && v.Block.Is(q.block)
			}
		}
	}
	q.Calls = slices.Compact(q.Calls)
	q.Calls = q.Calls[max(0, len(q.Calls)-most):]
}
