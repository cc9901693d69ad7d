package experiment

import (
	"context"
	"regexp"
	"slices"
	"strconv"

	"harrow/internal/crash/judge"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/trace"
)

var reportedAddress = regexp.MustCompile(`ERROR: AddressSanitizer: .*? (0x[0-9a-f]+)`)

// faultedBlock returns the block that the failing run faults or loses, or nil.
func (q *inquiry) faultedBlock() *trace.Block {
	if q.leaks {
		return q.leaked()
	}
	if b := q.base.crash.Block; b != nil && b.Region != sanitizer.Heap && q.base.Fault.Bits != 0 {
		return &trace.Block{
			Region: string(b.Region), Base: q.base.Fault.Bits - uint64(b.Offset), Size: uint64(b.Size),
			Dead: q.base.crash.Kind().Family == sanitizer.Lifetime,
		}
	}
	m := reportedAddress.FindStringSubmatch(q.base.log)
	if q.base.Fault.Block != nil || m == nil || q.family != sanitizer.Lifetime {
		return q.base.Fault.Block
	}
	// The runtime is not told the address of a free that fails.
	address, _ := strconv.ParseUint(m[1], 0, 64) // at worst 0, which is in no block
	for _, c := range slices.Backward(q.base.Calls) {
		for _, v := range append(slices.Clone(c.Arguments), c.Result) {
			if b := v.Block; b != nil && address-b.Base < b.Size {
				return b
			}
		}
	}
	return nil
}

// callersBlock reports whether the faulted block is the harness's. The trace tells for what was
// allocated during it, and the sanitizer's report for a local, or a block from before.
func (q *inquiry) callersBlock() bool {
	switch {
	case q.block != nil && q.block.ID > 0:
		return q.block.Made == 0
	case len(q.Crash.Allocated) > 0:
		return len(q.Crash.Allocated.Of(sanitizer.Project)) == 0
	}
	return len(q.handovers()) > 0
}

// handover is a pointer to the faulted block on its way across the boundary.
type handover struct {
	call     *trace.Call
	argument int
	field    *trace.Field // if the argument points to a struct that holds it
	room     uint64
}

// handovers lists how the harness gave the faulted block to the library, latest first.
func (q *inquiry) handovers() (all []handover) {
	for _, c := range slices.Backward(q.calls) {
		for i, v := range c.Arguments {
			if v.Block.Is(q.block) {
				all = append(all, handover{c, i, nil, q.block.Room(v.Bits)})
			}
			for _, field := range v.Fields {
				if field.Block.Is(q.block) && !v.Block.Is(q.block) {
					all = append(all, handover{c, i, &field, q.block.Room(field.Address)})
				}
			}
		}
	}
	const most = 6
	if len(all) > most { // the first says what the block is, and the last few what became of it
		all = append(all[:most-1], all[len(all)-1])
	}
	return all
}

// bounds: an overrun of the caller's block is the library's only if it was told the true size.
func (q *inquiry) bounds(ctx context.Context) {
	if q.base.crash.Kind().Family != sanitizer.Bounds || q.block == nil {
		return
	}
	if size := q.Crash.Size; q.Crash.Access == sanitizer.Read && size >= 16 && size <= 64 && size&(size-1) == 0 &&
		q.base.Fault.Bits%uint64(size) == 0 && q.base.Fault.Bits-q.block.Base < q.block.Size {
		q.note(judge.Fact{Story: judge.VectorRead, Have: size})
	}
	handovers := q.handovers()
	if maker := q.base.Call(q.block.Made); maker != nil {
		q.note(judge.Fact{Story: judge.OwnBlock, Call: name(libraryCall(maker))})
		return
	}
	if !q.callersBlock() || q.toldByCallback() || q.strayMark(ctx, handovers) {
		return
	}
	if len(handovers) == 0 {
		// An access far from a block has strayed there, and says nothing of that block.
		if q.block.ID > 0 && q.base.Fault.Bits <= q.block.Base+q.block.Size && q.base.Fault.Bits >= q.block.Base {
			q.note(judge.Fact{Story: judge.Unseen, Call: name(q.focus), Have: int64(q.block.Size)})
		}
		return
	}
	for _, settles := range []func(context.Context, handover) bool{q.toldBeside, q.toldFalsely, q.toldOtherwise} {
		if slices.ContainsFunc(handovers, func(h handover) bool { return settles(ctx, h) }) {
			return
		}
	}
	h := handovers[len(handovers)-1]
	q.noteRoom(q.either(judge.NoSize, judge.NoSizeOnSome), h, 0)
	q.ban(h.call)
}

// toldByCallback: a callback gave the library the block, and stored a length beside it.
func (q *inquiry) toldByCallback() bool {
	for _, c := range slices.Backward(q.base.Calls) {
		addresses := handedOut(c, q.block)
		if !c.Callback || len(addresses) == 0 {
			continue
		}
		room, told := q.block.Room(addresses[0]), []uint64{c.Result.Bits}
		for _, after := range c.After {
			told = append(told, after.First)
		}
		if room > 0 && slices.Contains(told, room) {
			q.note(judge.Fact{Story: judge.TrueSupply, Call: name(c.Within), Other: name(c), Have: int64(room)})
			return true
		}
	}
	return false
}

// strayMark: the call that fails runs through a block that it has from earlier, towards a pointer that lies in another.
func (q *inquiry) strayMark(ctx context.Context, handovers []handover) bool {
	if len(handovers) == 0 || q.focus.Takes(q.block) >= 0 || q.subject.Revision.Layout.TrailerSize() == 0 {
		return false
	}
	for i, v := range q.focus.Arguments {
		p := q.param(q.focus, i)
		if v.Block != nil && p.Type.IsBytes() && !p.uses.Has(api.Dereferenced|api.CString) && q.cure(ctx, trace.SetArgument(q.focus, i, q.block.Base)) == 0 {
			q.note(q.about(judge.StrayMark, q.focus, i))
			q.ban(q.focus)
			return true
		}
	}
	return false
}

func (q *inquiry) noteRoom(story judge.Story, h handover, told int64) {
	f := q.about(story, h.call, h.argument)
	f.Have, f.Told, f.Field = int64(h.room), told, h.field != nil
	q.note(f)
}

// fits reports whether so many elements are no more than there is room for.
func fits(count, element, room uint64) bool {
	if element == 0 {
		return count == 0 || room%count == 0
	}
	return count <= room/element
}

// toldBeside: the length that the contract pairs with the block is true, or the one that follows it is exact.
func (q *inquiry) toldBeside(ctx context.Context, h handover) bool {
	if h.field != nil {
		const narrow = 1<<32 - 1 // whichever width a length has
		told := h.room > 0 && slices.Contains([]uint64{h.field.Next & narrow, h.field.Previous & narrow, h.field.Next - h.field.Address}, h.room)
		if told {
			q.noteRoom(judge.TrueLength, h, int64(h.room))
		}
		return told
	}
	buffer, start := q.param(h.call, h.argument), h.call.Arguments[h.argument]
	for i, v := range h.call.Arguments {
		p, told := q.param(h.call, i), v.Bits
		paired := buffer.Name != "" && p.Of == buffer.Name && (p.Kind == contract.Length || p.Kind == contract.End)
		switch {
		case i == h.argument:
			continue
		case v.Block.Is(start.Block):
			told = (v.Bits - start.Bits) / max(1, buffer.element())
		case v.Kind == trace.Pointer && paired && v.Block != nil:
			told = uint64(p.number(v.First))
		case v.Kind != trace.Number:
			continue
		}
		// One byte more is a terminator, or what the allocator gives for none.
		exact := told*buffer.element() == h.room || buffer.element() == 1 && told+1 == h.room && (told == 0 || start.Terminated)
		if paired && fits(told, buffer.element(), h.room) || i == h.argument+1 && exact && (told > 1 || p.Kind != contract.Number) {
			story := judge.TrueLength
			// Where no payload passes, nothing shows that this is how the function is meant to be called.
			misread := q.Samples.Dependence() == judge.Always || q.anyPayload() && (buffer.element() != 1 || q.function(h.call).hasDimensions())
			if start.Block.Is(q.block) && q.anyPayload() && q.ignores(ctx, h, i) {
				story = judge.NoLength
			} else if start.Block.Is(q.block) && misread && !q.plain() {
				story = judge.OtherUnits
			} else if start.Block.Is(q.block) && q.measuredOtherwise(ctx, h.call) {
				story = judge.OtherExtent
			} else if start.Block.Is(q.block) && (buffer.element() != 1 || q.Crash.Access == sanitizer.Write) && q.scales(ctx, h.call, i) {
				story = judge.ScaledLength
			}
			if q.noteRoom(story, h, int64(told)); story == judge.NoLength && buffer.Type.Name == "char" && q.Crash.Access != sanitizer.Write {
				q.teach(h.call, contract.Correction{Params: []contract.ParamCorrection{{Name: buffer.Name, Kind: contract.Text}, {Name: p.Name, Kind: contract.Number, Min: new(int64(1)), Max: new(int64(1))}}})
			}
			if story != judge.TrueLength {
				q.ban(h.call)
			}
			return true
		}
	}
	return false
}

// measuredOtherwise reports whether a generated harness's call has numbers of its own choice that say how much to
// take: with one of them at 0 it passes, and with that one large it fails alike on a sample that passes.
func (q *inquiry) measuredOtherwise(ctx context.Context, c *trace.Call) bool {
	const large = 1 << 12
	if q.subject.Revision.Layout.TrailerSize() == 0 || !q.function(c).hasDimensions() || len(q.passed) == 0 {
		return false
	}
	for i, v := range c.Arguments {
		if v.Kind != trace.Number || v.Bits == 0 || q.param(c, i).Kind != contract.Number || q.cure(ctx, trace.SetArgument(c, i, 0)) < 0 {
			continue
		}
		_, trailer := q.subject.Revision.Layout.Split(q.Input)
		sample := trace.Plan{Input: slices.Concat(q.payloads[0], trailer), Edits: []trace.Edit{trace.SetArgument(c, i, large)}}
		if q.try(ctx, []trace.Plan{sample}, func(_ int, r run) bool { return q.alike(r) }) {
			return true
		}
	}
	return false
}

// ignores reports whether a generated harness's block is overrun even if what it takes for the length says that there is nothing to read.
func (q *inquiry) ignores(ctx context.Context, h handover, length int) bool {
	told := h.call.Arguments[length]
	return q.subject.Revision.File == "" && told.Kind == trace.Number && told.Bits > 0 &&
		q.try(ctx, q.plans(trace.SetArgument(h.call, length, 0)), func(_ int, r run) bool { return q.alike(r) && r.Fault.Block != nil && r.Fault.Block.ID == q.block.ID })
}

// scales reports whether the room that a call needs grows with a length, and faster. A slip by a few
// elements ends with a somewhat smaller length, and a length that is ignored ends with none.
func (q *inquiry) scales(ctx context.Context, c *trace.Call, length int) bool {
	const least = 4
	told := c.Arguments[length]
	return told.Kind == trace.Number && told.Bits >= least &&
		q.cure(ctx, trace.SetArgument(c, length, told.Bits-told.Bits/least), trace.SetArgument(c, length, 1)) == 1
}

// toldFalsely: a number promises more than there is, and the input passes once it does not. A base
// or a mode may steer round a bug too, so that alone does not make the number a length.
func (q *inquiry) toldFalsely(ctx context.Context, h handover) bool {
	if h.field != nil {
		return q.toldFalselyInField(ctx, h)
	}
	buffer := q.param(h.call, h.argument)
	truth := uint64(1)
	if buffer.element() > 0 {
		truth = h.room / buffer.element()
	}
	var doubtful []int64
	for i, v := range h.call.Arguments {
		p := q.param(h.call, i)
		another := p.Kind == contract.Length && p.Of != buffer.Name || i > 0 && i-1 != h.argument && measures(h.call.Arguments[i-1], v.Bits)
		if v.Kind != trace.Number || v.Bits <= truth || another || p.Kind == contract.Choice || p.Kind == contract.Flags || p.Type.Base == api.Enumerated {
			continue
		}
		refused := false
		if !q.try(ctx, q.plans(trace.SetArgument(h.call, i, truth)), func(_ int, r run) bool { refused = q.refused(r, h.call); return q.cured(r) }) {
			continue
		}
		if p.Kind != contract.Length && (refused || !q.anyPayload()) {
			doubtful = append(doubtful, p.number(v.Bits))
			continue
		}
		q.noteRoom(judge.FalseLength, h, p.number(v.Bits))
		if p.Kind == contract.Number && (buffer.Kind == contract.Bytes || buffer.Kind == contract.Output || buffer.Kind == contract.Text) {
			q.teach(h.call, contract.Correction{Params: []contract.ParamCorrection{{Name: p.Name, Kind: contract.Length, Of: buffer.Name}}})
		} else {
			q.hold(h.call, p, 0)
		}
		return true
	}
	if len(doubtful) > 0 {
		q.noteRoom(judge.MaybeLength, h, doubtful[0])
	}
	return len(doubtful) > 0
}

// toldFalselyInField takes the word behind a pointer for its length, unless other payloads pass with more than the room there.
func (q *inquiry) toldFalselyInField(ctx context.Context, h handover) bool {
	told := func(f trace.Field) uint64 { return f.Next & (1<<32 - 1) }
	if told(*h.field) <= h.room || h.field.Next>>32 != 0 && !isFill(h.field.Next>>32) || q.cure(ctx, trace.SetField(h.call, h.argument, h.field.Offset+8, h.room)) < 0 {
		return false
	}
	exceeds := func(c *trace.Call) bool {
		return c.Symbol == h.call.Symbol && h.argument < len(c.Arguments) && slices.ContainsFunc(c.Arguments[h.argument].Fields, func(f trace.Field) bool {
			return f.Offset == h.field.Offset && told(f) > f.Block.Room(f.Address)
		})
	}
	story := judge.FalseLength
	if !q.anyPayload() && slices.ContainsFunc(q.passed, func(r run) bool { return slices.ContainsFunc(r.Calls, exceeds) }) {
		story = judge.MaybeLength
	}
	q.noteRoom(story, h, int64(told(*h.field)))
	return true
}

// isFill reports whether half a word is padding that nothing has stored to.
func isFill(half uint64) bool { return half == 0xaaaaaaaa || half == 0xbebebebe || half == 0xffffffff }

// measures reports whether a number is the room behind a pointer.
func measures(pointer trace.Value, number uint64) bool {
	return pointer.Block != nil && pointer.Block.Room(pointer.Bits) == number
}

// toldOtherwise: some other number is the block's size, or a terminator or a type marks its end.
func (q *inquiry) toldOtherwise(_ context.Context, h handover) bool {
	if h.field != nil {
		return false
	}
	p, v := q.param(h.call, h.argument), h.call.Arguments[h.argument]
	// Where every payload overruns it, the function may want a fixed size, or an array, after all.
	particular := q.Samples.Dependence() == judge.Particular || q.plain() && q.Samples.Dependence() != judge.Always
	// Reading past an empty string may as well mean that a fixed number of characters is wanted.
	text := p.uses.Has(api.CString) || p.Kind == contract.Text && (h.room > 1 || q.plain())
	before := v.Bits == q.block.Base && q.base.Fault.Bits == v.Bits-1 // no size would have helped
	switch {
	case h.room > 1 && slices.ContainsFunc(h.call.Arguments, func(n trace.Value) bool { return n.Kind == trace.Number && n.Bits == h.room }):
		q.noteRoom(judge.TrueLength, h, int64(h.room))
	case v.Terminated && q.Crash.Access != sanitizer.Write && (text && (particular || q.plain()) || p.Kind == contract.Text && before):
		q.noteRoom(judge.Terminated, h, 0)
	case v.Bits == q.block.Base && particular && (p.Kind == contract.Handle || p.Kind == contract.New || p.Name == "" && !v.Input && h.argument == 0 && identity(h.call.Symbol) != h.call.Symbol):
		q.noteRoom(judge.WholeObject, h, 0)
	default:
		return false
	}
	return true
}
