package experiment

import (
	"context"
	"slices"

	"harrow/internal/crash/judge"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/trace"
)

// ownCode: the harness faults. That is its own doing, unless it trusted what the library gave it.
func (q *inquiry) ownCode(context.Context) {
	if q.explained() || q.falseCallback() || q.falseResult() {
		return
	}
	site, _ := q.Crash.Stack.First(sanitizer.Harness)
	f := judge.Fact{Story: judge.OwnCode, Call: site.Function, Other: name(q.focus)}
	running := q.base.Running()
	given := q.block != nil && (q.block.Made != 0 || running != nil && running.Takes(q.block) >= 0 && len(q.handovers()) == 0)
	switch {
	case q.focus == nil || q.Crash.Class == sanitizer.UncaughtException:
	case q.anyPayload() && (!given || q.givenUp()): // a result may be wrong on every payload
	case q.family == sanitizer.Stop:
		f.Story = judge.OwnCheck
	case given || q.block == nil && q.family != sanitizer.Undefined && !q.focus.Result.IsNull():
		f.Story = judge.OwnCodeOnData
	}
	q.note(f)
}

// givenUp reports whether the harness freed the faulted block, or had it released.
func (q *inquiry) givenUp() bool {
	freer := libraryCall(q.base.Call(q.block.Freed))
	return q.block.Dead && q.block.ID > 0 && (freer == nil || freer.End != trace.Running && q.alwaysEnds(freer, freer.Takes(q.block)))
}

// falseCallback: the callback stays within a length that it was told, and still overruns.
func (q *inquiry) falseCallback() bool {
	callback := q.base.Running()
	if callback == nil || !callback.Callback || q.family != sanitizer.Bounds {
		return false
	}
	for i, v := range callback.Arguments {
		if !v.Block.Is(q.block) {
			continue
		}
		room, reached := q.block.Room(v.Bits), q.base.Fault.Bits-v.Bits
		// A size and a count may stand side by side, as in fwrite.
		told, beside := uint64(1), callback.Arguments[i+1:]
		count := slices.IndexFunc(append(slices.Clone(beside), trace.Value{}), func(n trace.Value) bool { return n.Kind != trace.Number })
		for _, n := range beside[:min(count, 2)] {
			if told *= n.Bits; told > room && reached < told {
				q.note(judge.Fact{Story: judge.FalseCallback, Call: name(callback), Other: name(callback.Within), Have: int64(room), Told: int64(told)})
				return true
			}
		}
	}
	return false
}

// falseResult: a call gave out the block together with a length that is more than its size.
func (q *inquiry) falseResult() bool {
	if q.family != sanitizer.Bounds || q.block == nil || q.block.Made == 0 || q.anyPayload() {
		return false
	}
	for _, c := range slices.Backward(q.calls) {
		for _, address := range handedOut(c, q.block) {
			room := q.block.Room(address)
			for i, after := range c.After {
				p := q.param(c, i)
				told := uint64(p.number(after.First))
				isLength := p.Type.Pointers == 1 && p.Type.Name == "size_t" || p.Kind == contract.Length && p.Type.Pointers == 1
				if isLength && after.Block != nil && told > room && q.base.Fault.Bits-address < told {
					q.note(judge.Fact{Story: judge.FalseResult, Call: name(c), Have: int64(room), Told: int64(told)})
					return true
				}
			}
		}
	}
	return false
}

// handedOut returns the addresses in a block that a call returned, or left in the caller's memory.
func handedOut(c *trace.Call, b *trace.Block) (addresses []uint64) {
	if c.Result.Block.Is(b) {
		addresses = append(addresses, c.Result.Bits)
	}
	for i, after := range c.After {
		for _, field := range after.Fields {
			if field.Block.Is(b) && !c.Arguments[i].Holds(b) {
				addresses = append(addresses, field.Address)
			}
		}
	}
	return addresses
}
