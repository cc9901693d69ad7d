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

// followsNothing reports whether the fault is the use of a pointer that leads to no block at all.
func (q *inquiry) followsNothing() bool {
	return q.family == sanitizer.Null || slices.Contains(
		[]sanitizer.Class{sanitizer.WildAccess, "null-pointer-use", "invalid-null-argument", "nullptr-with-offset", "nullptr-with-nonzero-offset"}, q.Crash.Class)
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
			needed := c == q.focus && (q.family == sanitizer.Null || q.Crash.Class == "null-pointer-use") &&
				((p.Kind == contract.Handle || p.Type.Base == api.Struct) && p.uses.Has(api.Dereferenced) || p.Type.Signature != nil && !p.uses.Has(api.NullChecked) && q.anyPayload())
			if c != q.focus && q.anyPayload() { // it was only stored, and whatever it allows for there is not this use
				needed = q.moves(ctx, trace.FillNull(c, i)) >= 0
			}
			if !needed && (p.Type.Signature != nil || q.cure(ctx, trace.FillNull(c, i)) < 0) {
				continue
			}
			if p.nullDefault {
				q.note(q.about(judge.NullDefault, c, i))
				return
			}
			empty := i+1 < len(c.Arguments) && c.Arguments[i+1].Kind == trace.Number && c.Arguments[i+1].Bits == 0 && q.family == sanitizer.Undefined
			if !needed && (tested || empty || p.uses.Has(api.NullChecked) && !q.anyPayload()) {
				q.note(q.about(judge.NullAllowed, c, i))
				return
			}
			if !needed && q.Samples.Dependence() == judge.Particular { // the block may only have steered round the fault
				q.note(q.about(judge.NullOnSome, c, i))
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

// unsetField: the null pointer that the library follows lies in a struct that the harness left blank,
// and what the harness stores there outlasts the library's own setting up.
func (q *inquiry) unsetField(ctx context.Context) {
	if !q.followsNothing() || !q.anyPayload() {
		return
	}
	for _, v := range q.focus.Arguments {
		at := slices.IndexFunc(q.calls, func(c *trace.Call) bool { return c.Takes(v.Block) >= 0 })
		if at < 0 || v.Block.Made != 0 {
			continue
		}
		first := q.calls[at]
		i := first.Takes(v.Block)
		if !first.Arguments[i].Blank || q.param(first, i).Type.Base != api.Struct {
			continue
		}
		if offset, found := q.nullField(ctx, first, i); found {
			f := q.about(judge.UnsetField, first, i)
			if f.Have = offset; q.Crash.Failed != nil { // that allocation may have been meant for the field
				f.Story = judge.UnsetOrLost
			}
			q.note(f)
			return
		}
	}
}

// unfilled: on a particular payload, the null pointer lies in an object that is passed beside the payload's,
// and that nothing has touched since it was made. Other payloads may never look at that object.
func (q *inquiry) unfilled(ctx context.Context) {
	if !q.followsNothing() || q.explained() || q.Crash.Failed != nil || !q.isChosen(q.focus) || q.Inlet != nil && q.Inlet.Call == name(q.focus) {
		return
	}
	for i, v := range q.focus.Arguments {
		if i == 0 || v.Block == nil || q.param(q.focus, i).Type.Base != api.Struct {
			continue
		}
		maker := q.base.Call(v.Block.Made)
		if maker == nil || q.function(maker).Input() != nil || slices.ContainsFunc(q.earlier(), func(c *trace.Call) bool { return c.Takes(v.Block) >= 0 }) {
			continue
		}
		if offset, found := q.nullField(ctx, q.focus, i); found {
			f := q.about(judge.Unfilled, q.focus, i)
			f.Other, f.Have = name(maker), offset
			q.note(f)
			return
		}
	}
}

// nullField returns the offset in what an argument points to at which a block ends the fault.
func (q *inquiry) nullField(ctx context.Context, c *trace.Call, argument int) (offset int64, found bool) {
	const words = 24
	v := c.Arguments[argument]
	edits := make([]trace.Edit, min(words, v.Block.Room(v.Bits)/8))
	for word := range edits {
		edits[word] = trace.FillField(c, argument, 8*uint64(word))
	}
	word := q.moves(ctx, edits...)
	return 8 * int64(word), word >= 0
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
