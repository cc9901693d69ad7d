package prog

import (
	"slices"
	"strconv"
)

// Event is one value that a run evaluated. Variables, pools and conditionals have no events: they
// only hand on what an earlier event gave.
type Event struct {
	Value    *Value
	Operands []int // the events that gave them; -1 for a variable that nothing had set
	End      End
	Result   int64
	Bytes    []byte // what it copied
}

// End is how an evaluation ended.
type End int

// The ends.
const (
	Unfinished End = iota // it crashed, hung or unwound
	Succeeded             // or it returned, and does not tell
	Failed
	Threw
)

// Straighten returns the Program that makes the calls of a run in a straight line, with the same
// arguments. A call that worked is checked, so that on a library which now refuses it, nothing is
// misused afterwards.
func Straighten(lib *Library, trace []Event) Program {
	p, mentioned := Program{Library: lib}, lib.Mentioned(lib.Routines...)
	values := make([]Value, len(trace))
	for i, e := range trace {
		v, name := *e.Value, "v"+strconv.Itoa(i)
		v.Args = nil
		for _, operand := range e.Operands {
			if operand < 0 {
				v.Args = append(v.Args, Null)
			} else {
				v.Args = append(v.Args, values[operand])
			}
		}
		if v.Op.Copies() {
			v.Args = []Value{Bytes(e.Bytes)}
		}
		switch values[i] = v; {
		case v.Op == OpCall:
			p.Steps, values[i] = append(p.Steps, callStep(lib.Function(v.Name), name, v, e.End)), Var(name)
		case v.Op.Allocates():
			p.Steps, values[i] = append(p.Steps, Let(name, v)), Var(name)
		case v.Op == OpStore || v.Op == OpRelease:
			p.Steps = append(p.Steps, Eval(v))
		case v.Op == OpSupply || v.Op == OpAssign && mentioned[v.Name]:
			p.Steps = append(p.Steps, Step{Value: v, Needed: true})
		case v.Op == OpJump:
			p.Steps = append(p.Steps, Step{Action: Catch, Value: v, Needed: true})
		case slices.Contains([]Op{OpNot, OpEqual, OpLess, OpSum, OpCount}, v.Op) || v.Op == OpSize && v.Of != "":
			values[i] = Int(e.Result)
		}
	}
	return p.tidy()
}

func callStep(f *Function, name string, call Value, end End) Step {
	s := Step{Name: name, Value: call, Needed: f.First}
	if end == Threw {
		return Step{Action: Try, Then: []Step{Eval(call)}}
	}
	if f.Tells() && end == Succeeded {
		s.Else = []Step{{Action: Exit}}
	}
	return s
}

// tidy drops what nothing depends on: allocations, names, checks, and what only routines that are
// not there would read.
func (p Program) tidy() Program {
	callbacks, releases := p.UsedRoutines()
	mentioned := p.Mentioned(slices.Concat(callbacks, releases)...)
	reads := slices.ContainsFunc(callbacks, func(r Routine) bool {
		return Contains(r.Steps, func(v *Value) bool { return v.Op == OpRead })
	})
	used, followed := map[string]bool{}, false
	var kept []Step
	for _, s := range slices.Backward(p.Steps) {
		op := s.Value.Op
		if s.Action == Do && (op.Allocates() && !used[s.Name] || op == OpSupply && !reads) ||
			s.Action == Catch && !followed || s.Action == Do && op == OpAssign && !mentioned[s.Value.Name] && !used[s.Value.Name] {
			continue
		}
		if s.Action == Do && op == OpCall {
			if !used[s.Name] {
				s.Name = ""
			}
			idle := s.Name == "" && p.Function(s.Value.Name).Result.Class == Pointer
			if (!followed || idle) && len(s.Else) == 1 && s.Else[0].Action == Exit {
				s.Else = nil
			}
		}
		for v := range Values([]Step{s}) {
			followed = followed || v.Op == OpCall || v.Op == OpStore || v.Op == OpRelease
			if v.Op == OpVar {
				used[v.Name] = true
			}
		}
		kept = append(kept, s)
	}
	slices.Reverse(kept)
	return Program{p.Library, kept}
}
