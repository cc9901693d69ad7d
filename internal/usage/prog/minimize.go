package prog

import "slices"

// Minimize returns a Program with as few of p's steps as it takes for a predicate to hold, which
// must hold of p. It only asks about Programs that use nothing before it is made, and keep the
// order that functions demand.
func Minimize(p Program, holds func(Program) bool) Program {
	filled := p.filled()
	for size := len(p.Steps); size > 0; {
		before := len(p.Steps)
		for end := len(p.Steps); end > 0; end = min(end-size, len(p.Steps)) {
			from := max(0, end-size)
			staying := slices.DeleteFunc(slices.Clone(p.Steps[from:end]), isCuttable)
			if len(staying) == end-from {
				continue
			}
			if cut := (Program{p.Library, slices.Concat(p.Steps[:from], staying, p.Steps[end:])}).mend(filled).tidy(); holds(cut) {
				p = cut
			}
		}
		if size > 1 || len(p.Steps) == before {
			size = min(size, len(p.Steps)+1) / 2
		}
	}
	return p
}

// isCuttable leaves allocations alone, which go with their last use.
func isCuttable(s Step) bool { return !s.Needed && !s.Value.Op.Allocates() }

// filled returns the variables in which calls make objects.
func (p Program) filled() map[string]bool {
	names := map[string]bool{}
	for _, s := range p.Steps {
		if name := p.fills(s); name != "" {
			names[name] = true
		}
	}
	return names
}

func (l *Library) fills(s Step) string {
	if s.Action == Do && s.Value.Op == OpCall {
		if i := l.Function(s.Value.Name).Maker(); i >= 0 {
			return s.Value.Args[i].Name
		}
	}
	return ""
}

// mend drops the steps that a cut has left without a variable, an object or a predecessor.
func (p Program) mend(filled map[string]bool) Program {
	declared, made, called := map[string]bool{}, map[string]bool{}, map[string]bool{}
	wasCalled := func(id string) bool { return called[id] }
	var kept []Step
	for _, s := range p.Steps {
		fills, own := p.fills(s), declaredIn(slices.Concat(s.Then, s.Else))
		own[s.Name] = true
		broken := Contains([]Step{s}, func(v *Value) bool {
			return v.Op == OpVar && !own[v.Name] && p.Variable(v.Name) == nil && (!declared[v.Name] || filled[v.Name] && !made[v.Name] && v.Name != fills)
		})
		// The steps of a harness's production see to their order themselves.
		if s.Action == Do && s.Value.Op == OpCall {
			broken = broken || slices.ContainsFunc(p.Function(s.Value.Name).Follows, func(ids []string) bool { return !slices.ContainsFunc(ids, wasCalled) })
		}
		if broken {
			continue
		}
		for _, id := range Called([]Step{s}) {
			called[id] = true
		}
		kept, declared[s.Name], made[fills] = append(kept, s), true, true
	}
	return Program{p.Library, kept}
}

func declaredIn(steps []Step) map[string]bool {
	names := map[string]bool{}
	var visit func([]Step)
	visit = func(steps []Step) {
		for _, s := range steps {
			names[s.Name] = true
			visit(s.Then)
			visit(s.Else)
		}
	}
	visit(steps)
	delete(names, "")
	return names
}

// Shrink deletes as much of each span of bytes as a predicate lets it, in at most 32 pieces.
func Shrink(p Program, holds func(Program) bool) Program {
	const maxPieces = 32
	var spans [][]byte
	for v := range Values(p.Steps) {
		if v.Op == OpBytes {
			spans = append(spans, v.Data)
		}
	}
	with := func(spans [][]byte) Program {
		return Program{p.Library, Rewrite(p.Steps, func(v Value) Value {
			if v.Op == OpBytes {
				v.Data, spans = spans[0], spans[1:]
			}
			return v
		})}
	}
	for i := range slices.Backward(spans) {
		for size := len(spans[i]); size > 0 && len(spans[i]) <= maxPieces*size; size /= 2 {
			for end := len(spans[i]); end > 0; end -= size {
				shorter := slices.Clone(spans)
				if shorter[i] = slices.Concat(spans[i][:max(0, end-size)], spans[i][end:]); holds(with(shorter)) {
					spans = shorter
				}
			}
		}
	}
	return with(spans)
}

// Simplify makes a straight Program read better, as far as a predicate lets it: bytes that the
// library only reads become string constants, variables that it only writes lose their names, and
// flags go.
func Simplify(p Program, holds func(Program) bool) Program {
	for i := len(p.Steps) - 1; i >= 0; i-- {
		if simpler, ok := p.inline(i); ok && holds(simpler) {
			p = simpler
		}
	}
	for flag := 0; ; flag++ {
		simpler, ok := p.withoutFlag(flag)
		if !ok {
			return p
		}
		if holds(simpler) {
			p, flag = simpler, flag-1
		}
	}
}

// withoutFlag drops the n-th of all the flags in a Program's unions, if there are that many.
func (p Program) withoutFlag(n int) (Program, bool) {
	dropped := false
	steps := Rewrite(p.Steps, func(v Value) Value {
		if v.Op != OpUnion || dropped {
			return v
		}
		if dropped = n < len(v.Args); dropped {
			return Join(OpUnion, slices.Delete(v.Args, n, n+1)...)
		}
		n -= len(v.Args)
		return v
	})
	return Program{p.Library, steps}, dropped
}

// inline moves what a step allocates into the one call that is lent it.
func (p Program) inline(at int) (Program, bool) {
	s := p.Steps[at]
	made, passed := s.Value, Var(s.Name)
	switch {
	case s.Action != Do:
		return p, false
	case (made.Op == OpBuffer || made.Op == OpText) && made.Args[0].Op == OpBytes:
		if made.Op == OpBuffer {
			passed = Make(OpStart, passed)
		}
		made = Value{Op: OpLiteral, Data: made.Args[0].Data}
	case made.Op != OpNew:
		return p, false
	}
	isOurs := func(v Value) bool { return v.Op == OpVar && v.Name == s.Name }
	uses := 0
	steps := Rewrite(slices.Delete(slices.Clone(p.Steps), at, at+1), func(v Value) Value {
		if v.Op == OpSize && v.Of == "" && isOurs(v.Args[0]) {
			return Int(int64(len(made.Data)))
		}
		for i, arg := range v.Args {
			if v.Op != OpCall || arg.Op != passed.Op || !isOurs(arg) && (arg.Op != OpStart || !isOurs(arg.Args[0])) {
				continue
			}
			if param := p.Function(v.Name).Params[i]; param.Passing == Lent && param.Free == "" && (made.Op == OpNew || param.Type.isText()) {
				v.Args[i] = made
				uses++
			}
		}
		return v
	})
	return Program{p.Library, steps}, uses == 1 && !Contains(steps, func(v *Value) bool { return isOurs(*v) })
}
