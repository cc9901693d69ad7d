package experiment

import (
	"slices"

	"harrow/internal/crash/judge"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/trace"
)

// repeat returns a later call, on the same object, of a function that took part in making the lost block.
func (q *inquiry) repeat() *trace.Call {
	makers := q.Crash.Stack.Of(sanitizer.Project)
	for _, c := range q.calls {
		if c.Number <= q.focus.Number || len(c.Arguments) == 0 {
			continue
		}
		object := c.Arguments[0].Block
		same := q.focus.Takes(object) >= 0 || q.focus.Result.Block.Is(object)
		if same && slices.ContainsFunc(makers, func(f sanitizer.Frame) bool { return f.Function == name(c) }) || q.rebuilds(c) {
			return c
		}
	}
	return nil
}

// rebuilds reports whether a call of the harness's choosing reads an input into an object by the very code that
// made the lost block, where that is most of what the block's maker does.
func (q *inquiry) rebuilds(c *trace.Call) bool {
	f := q.function(c)
	same := slices.ContainsFunc(c.Arguments, func(v trace.Value) bool {
		return v.Block != nil && !v.Input && (v.Block.Made == q.focus.Number || q.focus.Takes(v.Block) >= 0)
	})
	if !same || !f.Parses || !q.isChosen(c) || !q.function(q.focus).Parses {
		return false
	}
	own := q.index.Definitions.Reach(c.Symbol)
	return slices.ContainsFunc(q.Crash.Stack.Of(sanitizer.Project), func(frame sanitizer.Frame) bool {
		d, lines := q.definition(frame), 0
		if !slices.Contains(own, d) {
			return false
		}
		for _, below := range q.index.Definitions.Reach(d.Symbol) {
			lines += below.Lines()
		}
		return 2*lines > q.function(q.focus).Lines
	})
}

// repeated: the harness makes a step twice, which may be why the block of the first time is lost.
func (q *inquiry) repeated() bool {
	if q.focus == nil || q.plain() && !q.anyPayload() {
		return false
	}
	again := q.repeat()
	if again == nil {
		return false
	}
	f, steps, rebuilds := q.function(again), q.advances(again), q.rebuilds(again)
	switch maker := q.setUpBy(again); {
	case q.failed(again) && !q.failed(q.focus) && (!steps || maker == nil): // a call that is refused should lose nothing
		return false
	case q.anyPayload() && (f.Role == contract.Create || f.Once || q.function(q.focus).Role == contract.Create && (steps || rebuilds)):
		q.note(judge.Fact{Story: judge.SetUpTwice, Call: name(again), Other: name(q.focus)})
	case steps && q.isChosen(again) && maker != nil:
		q.note(judge.Fact{Story: judge.PartOfSetUp, Call: name(again), Other: name(maker)})
	case f.Role == contract.Attach || rebuilds || steps && (q.anyPayload() || q.isChosen(again)):
		q.note(judge.Fact{Story: judge.RepeatedStep, Call: name(again)})
	default:
		return false
	}
	return true
}

// setUpBy returns the call that made a step's object, if that runs the step itself.
func (q *inquiry) setUpBy(step *trace.Call) *trace.Call {
	for _, c := range q.calls {
		runs := func(d *api.Definition) bool { return d.Symbol == step.Symbol }
		if c.Result.Block.Is(step.Arguments[0].Block) && q.function(c).Role == contract.Create && slices.ContainsFunc(q.index.Definitions.Reach(c.Symbol), runs) {
			return c
		}
	}
	return nil
}
