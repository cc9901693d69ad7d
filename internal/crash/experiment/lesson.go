package experiment

import (
	"slices"
	"strings"

	"harrow/internal/crash/judge"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/trace"
)

// A lesson is as narrow as its evidence: this argument, this order, this owner. Giving a function
// up is the last resort. The first lesson that a check draws stands.

// teach records a correction of a call's function, if the harness is generated and the contract can take it.
func (q *inquiry) teach(c *trace.Call, lesson contract.Correction) {
	f := q.function(c)
	if q.Lesson != nil || !f.isPublic() || q.subject.Revision.Layout.TrailerSize() == 0 {
		return
	}
	lesson.Function = f.ID
	if f.Heeds(lesson) {
		q.Lesson = &lesson
	}
}

// hold keeps a number at a value that passes.
func (q *inquiry) hold(c *trace.Call, p param, value int64) {
	if p.isFree() {
		q.teach(c, contract.Correction{Params: []contract.ParamCorrection{{Name: p.Name, Min: &value, Max: &value}}})
	}
	q.ban(c)
}

// ban gives a function up, if the fault hinders fuzzing: undefined behaviour is passed once it is
// known, and a leak that takes several calls is rare and stops nothing.
func (q *inquiry) ban(c *trace.Call) {
	hinders := q.Crash.Check == "" && (q.family != sanitizer.Lost || len(q.subject.Revision.Layout.Steps(q.Input)) <= 1)
	doubtful := !q.settled() && !q.anyPayload() // it may be a bug, and is rare
	why := slices.IndexFunc(q.Facts.Facts, func(f judge.Fact) bool {
		return f.BlamesHarness() || f.State() == judge.Unknown && f.Story != judge.VectorRead
	})
	if c == nil || why < 0 || !hinders || doubtful {
		return
	}
	// Other calls rely on what releases and on what validates.
	if f := q.function(c); f.Role != contract.Destroy && f.Role != contract.Validate && MayBan(q.index, f.Name) {
		q.teach(c, contract.Correction{Never: q.Facts.Facts[why].String()})
	}
}

// MayBan reports whether misuse may cost a function its place in the harnesses. It may not if one
// of the project's examples or tools calls it.
func MayBan(index *api.Index, function string) bool {
	function, _, _ = strings.Cut(function, "(")
	return index.Usage.Examples[function[strings.LastIndex(function, ":")+1:]] == ""
}

// mendOwnership corrects who is taken to own the faulted block, which the harness released too soon or once too often.
func (q *inquiry) mendOwnership() {
	if !q.anyPayload() {
		return
	}
	for _, c := range slices.Backward(q.calls) {
		i := c.Takes(q.block)
		switch p := q.param(c, i); {
		case c == q.focus || q.releases(c, i):
		case i >= 0 && p.Kind == contract.Handle && !p.IsTaken() && (c.Number == q.block.Freed || p.uses.Has(api.Stored)):
			q.teach(c, contract.Correction{Params: []contract.ParamCorrection{{Name: p.Name, Transfer: contract.Taken}}})
		case c.Result.Block.Is(q.block) && q.function(c).Result.Ownership == contract.Owned && (c.Held || c.Number != q.block.Made):
			q.teach(c, contract.Correction{Result: contract.Borrowed})
		}
	}
}

// fallBackToBan gives up one of the chosen calls when no check has drawn a lesson. The fault needs
// them all, so the one goes that reaches least code.
func (q *inquiry) fallBackToBan() {
	var chosen []*trace.Call
	for _, step := range q.subject.Revision.Layout.Steps(q.Input) {
		if at := slices.IndexFunc(q.calls, func(c *trace.Call) bool { return q.function(c).ID == step.Call.Function }); at >= 0 {
			chosen = append(chosen, q.calls[at])
		}
	}
	// The maker of the object that fails goes first, since there are other ways to get one. Then
	// comes the call that fails, unless another is far smaller.
	const farSmaller = 5
	worth := func(c *trace.Call) int {
		switch {
		case q.focus == nil:
		case q.followsNothing() && len(q.focus.Arguments) > 0 && q.focus.Arguments[0].Block != nil && q.focus.Arguments[0].Block.Made == c.Number:
			return 0
		case c.Symbol == q.focus.Symbol:
			return q.function(c).Lines
		}
		return farSmaller * q.function(c).Lines
	}
	slices.SortStableFunc(chosen, func(a, b *trace.Call) int { return worth(a) - worth(b) })
	if len(chosen) == 0 && q.anyPayload() {
		chosen = append(chosen, q.focus)
	}
	for _, c := range chosen {
		q.ban(c)
	}
}
