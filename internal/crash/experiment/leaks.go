package experiment

import (
	"context"
	"slices"

	"harrow/internal/crash/judge"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/trace"
)

// leaked returns the case's among the lost blocks: one of its size, made during its call.
func (q *inquiry) leaked() *trace.Block {
	entry, _, _ := q.Crash.Stack.Entry()
	deep := entry.Function == "" && len(q.Crash.Stack.Of(sanitizer.Project)) > 0
	likeness := func(b *trace.Block) (n int) {
		if maker := libraryCall(q.base.Call(b.Made)); name(maker) == entry.Function && !deep {
			n += 4
		} else if maker != nil && len(q.Crash.Stack.Of(sanitizer.Project)) > 0 {
			n += 2
		}
		if b.Size > 0 && uint64(q.Crash.Size)%b.Size == 0 {
			n++
		}
		return n
	}
	if len(q.base.Lost) == 0 {
		return nil
	}
	return slices.MaxFunc(q.base.Lost, func(a, b *trace.Block) int { return likeness(a) - likeness(b) })
}

// lostBlock: a leak is the library's if it remains when the harness has released all that it was given.
func (q *inquiry) lostBlock(ctx context.Context) {
	if q.block == nil {
		q.note(judge.Fact{Story: judge.Untraced, Other: "the lost block is not among those that the trace lists"})
		return
	}
	if maker := q.base.Call(q.block.Made); q.block.Made == 0 || maker != nil && maker.Callback && !maker.Result.Block.Is(q.block) {
		q.blameHolder(judge.Fact{Story: judge.OwnLeak}, q.block)
		return
	}
	var held []*trace.Block
	var keep []trace.Edit
	for _, b := range q.base.Lost {
		if q.giver(b) != nil && !q.released(b) || b.Made == 0 {
			held, keep = append(held, b), append(keep, trace.Keep(b))
		}
	}
	story := judge.NeverHanded
	if len(held) > 0 {
		story = judge.StillLeaks
		if q.try(ctx, []trace.Plan{{Input: q.Input, Edits: keep}}, func(_ int, r run) bool {
			return r.Ended && !slices.ContainsFunc(r.Lost, func(b *trace.Block) bool { return b.ID == q.block.ID })
		}) {
			b := held[max(0, slices.Index(held, q.block))]
			q.blameHolder(judge.Fact{Story: judge.Unreleased, Call: name(q.giver(b))}, b)
			return
		}
	}
	if q.plainFree() || q.skippedRelease(ctx) || q.repeated() || q.detached() {
		return
	}
	q.note(judge.Fact{Story: story, Call: name(q.focus)})
}

// giver returns the call from which the harness got a block to look after, or nil. It got none
// that the library keeps in another object, or has taken back out of the caller's struct.
func (q *inquiry) giver(b *trace.Block) *trace.Call {
	for _, c := range q.calls {
		if c.Result.Block.Is(b) && c.Takes(b) < 0 {
			fresh := libraryCall(q.base.Call(b.Made)) == c
			if f := q.function(c); f.Result.Ownership == contract.Owned && !c.Held || fresh && !c.Held && !f.declared.Returns.Kept && !q.takesCare(c) {
				return c
			}
			// An older block that a call hands out for good has been taken out of its owner.
			last := !slices.ContainsFunc(q.calls, func(later *trace.Call) bool { return later.Number > c.Number && later.Takes(b) >= 0 })
			if !fresh && b.Is(q.block) && last && !c.Held && (q.isChosen(c) || q.anyPayload()) && !q.takesCare(c) {
				return c
			}
		}
		for i, after := range c.After {
			if after.Holds(b) && !c.Arguments[i].Holds(b) && q.stillHolds(after.Block, b) {
				return c
			}
		}
	}
	return nil
}

// takesCare reports whether on other payloads the library frees a function's result without being given it.
func (q *inquiry) takesCare(giver *trace.Call) bool {
	return slices.ContainsFunc(q.passed, func(r run) bool {
		return slices.ContainsFunc(r.Calls, func(c *trace.Call) bool {
			b := c.Result.Block
			return c.Symbol == giver.Symbol && b != nil && r.Frees[b.Base] != 0 &&
				!slices.ContainsFunc(r.Calls, func(later *trace.Call) bool { return !later.Callback && later.Takes(b) >= 0 })
		})
	})
}

// stillHolds reports whether the caller's struct pointed to the block when it was last seen, and no call had been asked to release it.
func (q *inquiry) stillHolds(holder, b *trace.Block) bool {
	for _, c := range slices.Backward(q.calls) {
		if i := c.Takes(holder); i >= 0 && c.End != trace.Running {
			return c.After[i].Holds(b) && !q.releases(c, i) && !q.cleansUp(c, i)
		}
	}
	return false
}

// cleansUp reports whether a function, on other payloads, frees all that its argument holds.
func (q *inquiry) cleansUp(last *trace.Call, argument int) bool {
	return slices.ContainsFunc(q.passed, func(r run) bool {
		return slices.ContainsFunc(r.Calls, func(c *trace.Call) bool {
			return c.Symbol == last.Symbol && argument < len(c.After) && emptied(c, argument)
		})
	})
}

// released reports whether the harness passed a block to what should have freed it.
func (q *inquiry) released(b *trace.Block) bool {
	return slices.ContainsFunc(q.calls, func(c *trace.Call) bool {
		i := c.Takes(b)
		p := q.param(c, i)
		return i >= 0 && (q.releases(c, i) || !p.IsTaken() && q.alwaysEnds(c, i))
	})
}

// blameHolder notes that the harness kept a block, unless it may have been right to leave it to a call.
func (q *inquiry) blameHolder(f judge.Fact, b *trace.Block) {
	for _, c := range slices.Backward(q.calls) {
		i := c.Takes(b)
		if p := q.param(c, i); i >= 0 && p.IsTaken() && (p.Transfer == contract.Taken || !q.failed(c)) {
			if !q.anyPayload() || p.uses.Has(api.Stored|api.Freed) && q.Samples.Dependence() != judge.Always {
				f = q.about(judge.MaybeTaken, c, i)
			} else {
				q.teach(c, contract.Correction{Params: []contract.ParamCorrection{{Name: p.Name, Transfer: contract.Lent}}})
			}
			q.note(f)
			q.ban(c)
			return
		}
	}
	q.note(f)
	if giver := q.giver(b); giver != nil {
		if result := q.function(giver).Result; giver.Result.Block.Is(b) && result.Ownership != contract.Owned && !result.Type.Const {
			q.teach(giver, contract.Correction{Result: contract.Owned})
		}
		q.ban(giver)
	}
}

// plainFree: the lost block was made with a result that is no text, and the harness released that
// with something that knows nothing of what it holds.
func (q *inquiry) plainFree() bool {
	if q.focus == nil || q.focus.Result.Block == nil || q.focus.Result.Block.Is(q.block) || q.function(q.focus).Result.Type.Name == "char" {
		return false
	}
	result := q.focus.Result.Block
	number, freed := q.base.Frees[result.Base]
	if freer := q.base.Call(number); !freed || result.Made != q.focus.Number || freer != nil && q.param(freer, freer.Takes(result)).Type.Spelling != "void *" {
		return false
	}
	story := judge.PlainFreeSome
	switch q.Samples.Dependence() {
	case judge.Particular: // so that free is enough, as a rule
		return false
	case judge.Always:
		story = judge.PlainFree
	default:
	}
	q.note(judge.Fact{Story: story, Call: name(q.focus)})
	q.ban(q.focus)
	return true
}

// detached: the harness gave the lost block itself to a call, which may have taken it out of its owner.
func (q *inquiry) detached() bool {
	for _, c := range slices.Backward(q.calls) {
		if i := c.Takes(q.block); i >= 0 && !q.released(q.block) && (q.isChosen(c) || q.anyPayload()) {
			q.note(q.about(judge.MaybeDetached, c, i))
			return true
		}
	}
	return false
}

// skippedRelease: other payloads leak too, and one more call before the last on an object ends that.
func (q *inquiry) skippedRelease(ctx context.Context) bool {
	if !q.anyPayload() || q.focus == nil || q.repeat() != nil {
		return false
	}
	for _, object := range append(slices.Clone(q.focus.Arguments), q.focus.Result) {
		for _, last := range slices.Backward(q.calls) {
			if i := last.Takes(object.Block); i >= 0 {
				frees := func(f *function) bool {
					return len(f.Params) == 1 && f.declared.Params[0].Facts.Uses.Has(api.ContentFreed)
				}
				if last != q.focus && q.skipped(last, q.putBack(ctx, last, i, frees)) {
					q.ban(q.focus)
					return true
				}
				break
			}
		}
	}
	return false
}
