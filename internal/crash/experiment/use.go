package experiment

import (
	"context"
	"slices"

	"harrow/internal/crash/judge"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/trace"
)

// chosenCalls counts the calls that the input picks, other than those that set an option.
func (q *inquiry) chosenCalls() (count int) {
	for _, step := range q.subject.Revision.Layout.Steps(q.Input) {
		if f := q.model.Function(step.Call.Function); f == nil || f.Role != contract.Configure {
			count++
		}
	}
	return count
}

// use records what is unusual about a use that broke no rule.
func (q *inquiry) use(ctx context.Context) {
	if q.focus == nil {
		return
	}
	steps := q.chosenCalls()
	mangled := identity(q.focus.Symbol) != q.focus.Symbol // an index of C++ leaves out much that is public
	switch {
	case q.subject.Revision.Terms.Program != "": // the project itself makes the calls
		q.note(judge.Fact{Story: judge.CommandLine, Other: q.subject.Revision.Terms.Invocation(q.Input)})
		if q.anyPayload() && q.subject.Revision.Terms.Commands.HasOptions(q.Input) {
			q.note(judge.Fact{Story: judge.OwnChoice})
		}
	case q.subject.Library.Program:
		q.note(judge.Fact{Story: judge.Program, Call: name(q.focus)})
	case !q.function(q.focus).isPublic() && q.focus.Symbol != "" && !mangled && q.subject.Revision.File != "":
		q.note(judge.Fact{Story: judge.NotPublic, Call: name(q.focus)})
	case q.unproven():
		q.note(judge.Fact{Story: judge.Unproven, Call: name(q.focus)})
	case steps > 1:
		q.note(judge.Fact{Story: judge.SeveralCalls, Have: int64(steps)})
	case !q.plain() && q.anyPayload():
		q.note(judge.Fact{Story: judge.OwnChoice})
	}
	if q.inlet != nil && q.inlet.call == q.focus && !q.InputBlock && !q.leaks {
		q.toldBeside(ctx, *q.inlet)
	}
	if bears := akin(q.family, sanitizer.Bounds) || len(q.Facts.Facts) == 0; bears && q.focus.End == trace.Running && !slices.ContainsFunc(q.focus.Arguments, trace.Value.IsDead) {
		q.note(judge.Fact{Story: judge.AllAlive, Call: name(q.focus)})
	}
}

// chose reports whether the harness's choices may be the cause. If no payload gets through a generated one, even its plain use is in doubt.
func (q *inquiry) chose() bool {
	return !q.plain() || q.subject.Revision.Layout.Grammar != nil && q.Samples.Dependence() == judge.Always
}

// toldExactly reports whether the faulted block came with its true length, or a terminator.
func (q *inquiry) toldExactly() bool { return q.Has(judge.TrueLength) || q.Has(judge.Terminated) }

// unproven reports whether all that speaks against the library is that it fails under the harness's
// choices. A use that no payload gets through may be one that its documents rule out.
func (q *inquiry) unproven() bool {
	overrunsItsOwn := q.family == sanitizer.Bounds && q.block != nil && q.block.Made == q.focus.Number // one call both sizes the block and uses it
	if !q.chose() || overrunsItsOwn || q.Samples.Passed > 0 || q.Crash.Check != "" && q.Samples.Dependence() == judge.Untested {
		return false
	}
	telling := []judge.Story{judge.AcceptedNumber, judge.UsableNumber, judge.NullAllowed, judge.NullDefault, judge.TrueLength, judge.Terminated}
	return !slices.ContainsFunc(q.Facts.Facts, func(f judge.Fact) bool {
		return f.BlamesLibrary() || f.State() == judge.Unknown || slices.Contains(telling, f.Story)
	})
}
