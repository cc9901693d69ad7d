package experiment

import (
	"cmp"
	"context"
	"slices"

	"harrow/internal/crash/judge"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/trace"
)

// lifetimes asks who first passed the dead block on, and else who ended its life and who came back to it.
func (q *inquiry) lifetimes(context.Context) {
	if q.base.crash.Kind().Family != sanitizer.Lifetime || q.crossedDead() {
		return
	}
	var freer *trace.Call
	if q.block != nil {
		freer = libraryCall(q.base.Call(q.block.Freed))
	}
	callers := q.callersBlock()
	switch dead := q.block != nil && q.block.Dead; {
	case q.inHarness() && (!callers || freer == nil):
	case callers && (!dead || freer != nil):
		taker := cmp.Or(freer, q.focus)
		story := q.either(judge.Adopts, judge.AdoptsOnSome)
		if freer != nil && q.releases(freer, freer.Takes(q.block)) {
			story = judge.Adopts
		}
		q.note(judge.Fact{Story: story, Call: name(taker)})
		if handovers := q.handovers(); len(handovers) > 0 {
			q.ban(handovers[len(handovers)-1].call)
		}
	case callers || dead && q.block.ID > 0 && q.block.Freed == 0:
		q.note(judge.Fact{Story: q.either(judge.StillHeld, judge.StillHeldSome), Call: name(q.focus)})
		q.mendOwnership()
	case !dead || freer == nil || freer.End == trace.Running: // also a local of the library's
		switch {
		case q.anyPayload() && q.noteLink() || !dead:
		case freer != nil:
			q.note(judge.Fact{Story: judge.FreedWithin, Call: name(freer)})
		case q.block.Region == string(sanitizer.Local) && len(q.Crash.Allocated) > 0:
			q.note(judge.Fact{Story: judge.KeptLocal, Call: name(q.focus), Other: q.Crash.Allocated[0].Function})
		}
	default:
		q.freedEarlier(freer)
	}
}

// crossedDead finds the first pointer to the block that crossed the boundary when it was dead.
func (q *inquiry) crossedDead() bool {
	dead := func(v trace.Value) bool { return v.IsDead() && v.Block.Is(q.block) }
	for _, c := range q.base.Calls {
		i := slices.IndexFunc(c.Arguments, dead)
		switch {
		case i >= 0 && c.Callback:
			q.note(judge.Fact{Story: judge.DeadResult, Call: name(c.Within)})
		case i >= 0:
			q.deadArgument(c, i)
		case dead(c.Result) && !c.Callback && c.Takes(q.block) < 0 && q.block.Made != 0 && q.endedWithin(c):
			q.note(judge.Fact{Story: judge.DeadResult, Call: name(c)})
		default:
			continue
		}
		return true
	}
	return false
}

// endedWithin reports whether the library alone ended the block's life: in the call, or in one that was not given it.
func (q *inquiry) endedWithin(c *trace.Call) bool {
	freer := libraryCall(q.base.Call(q.block.Freed))
	return freer == c || freer != nil && freer.Takes(q.block) < 0 && !slices.ContainsFunc(freer.After, trace.Value.IsDead)
}

func (q *inquiry) deadArgument(c *trace.Call, argument int) {
	f := q.about(judge.DeadArgument, c, argument)
	if freer := libraryCall(q.base.Call(q.block.Freed)); freer != nil {
		f.Other = name(freer)
		taken := freer.Takes(q.block)
		// What the harness owns, it may use until it gives it up.
		if owned := taken >= 0 || q.releases(c, argument) || q.givenToOwn(); owned && !q.anyPayload() && !q.alwaysEnds(freer, taken) {
			f.Story = judge.FreedOnSome
		}
	}
	q.note(f)
	q.mendOwnership()
}

// givenToOwn reports whether a call handed the faulted block to the harness as an object to release.
func (q *inquiry) givenToOwn() bool {
	return slices.ContainsFunc(q.calls, func(c *trace.Call) bool {
		f := q.function(c)
		return c.Result.Block.Is(q.block) && f.Result.Ownership == contract.Owned ||
			f.Param(contract.New) != nil && len(handedOut(c, q.block)) > 0
	})
}

// alwaysEnds reports whether a function is there to end the life of an argument: it does so on other payloads, or the contract says so.
func (q *inquiry) alwaysEnds(freer *trace.Call, argument int) bool {
	if argument < 0 {
		return slices.ContainsFunc(freer.After, trace.Value.IsDead) // it went with its owner
	}
	ends, keeps := 0, 0
	for _, r := range q.passed {
		for _, c := range r.Calls {
			if c.Symbol != freer.Symbol || argument >= len(c.After) || c.Arguments[argument].Block == nil {
				continue
			}
			if c.After[argument].IsDead() {
				ends++
			} else {
				keeps++
			}
		}
	}
	p := q.param(freer, argument)
	return ends > 0 && keeps == 0 || q.releases(freer, argument) || p.IsTaken()
}

// emptied reports whether a call freed all that the caller's struct pointed to.
func emptied(c *trace.Call, argument int) bool {
	librarys := func(f trace.Field) bool { return f.Block.Made != 0 && !f.Block.Dead }
	return slices.ContainsFunc(c.Arguments[argument].Fields, librarys) && !slices.ContainsFunc(c.After[argument].Fields, librarys)
}

// freedEarlier: one call freed a block of the library's, and a later one that was not given it still reached it.
func (q *inquiry) freedEarlier(freer *trace.Call) {
	f := judge.Fact{Story: judge.LeftDangling, Call: name(q.focus), Other: name(freer)}
	shared, ended := false, false
	for i, after := range freer.After {
		again := q.focus.Takes(after.Block)
		switch {
		// An object of the library's that outlives the call has not been released, whatever the call's name.
		case again >= 0 && q.releases(freer, i) && after.Block.Made == 0:
			f.Story, f.Param = judge.AfterRelease, q.param(q.focus, again).Name
		case again >= 0 && len(freer.Arguments) == 1 && (q.releases(freer, i) || emptied(freer, i) && q.anyPayload()):
			f.Story, f.Param = judge.MaybeReleased, q.param(q.focus, again).Name
		case again >= 0:
			shared = true
		case after.IsDead() || q.releases(freer, i):
			ended = true
		}
	}
	// An object that the freeing call never saw may be a view that it has made stale.
	view := slices.ContainsFunc(q.focus.Arguments, func(v trace.Value) bool {
		return v.Block != nil && freer.Takes(v.Block) < 0 && (v.Holds(q.block) || !shared && v.Block.Made != 0)
	})
	switch {
	case f.Story != judge.LeftDangling:
	case ended && !shared:
		f.Story = q.either(judge.StillHeld, judge.StillHeldSome)
		q.mendOwnership()
	case view:
		f.Story = judge.StaleView
	}
	if q.note(f); f.Story != judge.LeftDangling {
		q.ban(freer)
	}
}

// link returns the last call that was given two of the library's objects and may keep one in the other, or nil.
func (q *inquiry) link() *trace.Call {
	for _, c := range slices.Backward(q.calls) {
		objects, keeps := 0, false
		for i, v := range c.Arguments {
			if v.Block != nil && v.Block.Made != 0 {
				p := q.param(c, i)
				objects, keeps = objects+1, keeps || p.uses.Has(api.Stored|api.Copied) || p.IsTaken()
			}
		}
		if objects > 1 && keeps && c != q.focus && q.function(c).Role != contract.Create {
			return c
		}
	}
	return nil
}

func (q *inquiry) noteLink() bool {
	link := q.link()
	if link == nil || q.plain() {
		return false
	}
	q.note(judge.Fact{Story: judge.Linked, Call: name(q.focus), Other: name(link)})
	q.ban(link)
	return true
}
