package prog

import (
	"reflect"
	"slices"
	"strconv"
)

// Roll turns the steps that a straight Program repeats into loops.
func Roll(p Program) Program {
	const longestBody, fewestRounds = 12, 3
	lastUse := map[string]int{}
	for i := range p.Steps {
		for v := range Values(p.Steps[i : i+1]) {
			if v.Op == OpVar {
				lastUse[v.Name] = i
			}
		}
	}
	// body returns the steps with their own variables numbered, or nil if something of theirs outlives them.
	body := func(from, to int) []Step {
		if to > len(p.Steps) || !p.keepsNothing(p.Steps[from:to]) {
			return nil
		}
		steps, names := slices.Clone(p.Steps[from:to]), map[string]string{}
		for i, s := range steps {
			if s.Name == "" {
				continue
			}
			if lastUse[s.Name] >= to {
				return nil
			}
			steps[i].Name = "each" + strconv.Itoa(i)
			names[s.Name] = steps[i].Name
		}
		return Rewrite(steps, func(v Value) Value {
			if v.Op == OpVar && names[v.Name] != "" {
				v.Name = names[v.Name]
			}
			return v
		})
	}
	rolled := Program{Library: p.Library}
	for at := 0; at < len(p.Steps); {
		best, covered := p.Steps[at], 1
		for size := 1; size <= longestBody; size++ {
			first, rounds := body(at, at+size), 1
			for first != nil && reflect.DeepEqual(first, body(at+rounds*size, at+(rounds+1)*size)) {
				rounds++
			}
			if rounds >= fewestRounds && rounds*size > covered {
				best, covered = Step{Action: Loop, Value: Int(int64(rounds)), Then: first}, rounds*size
			}
		}
		rolled.Steps, at = append(rolled.Steps, best), at+covered
	}
	return rolled
}

// keepsNothing reports whether steps release or give away every object that they make, and
// allocate nothing but variables.
func (l *Library) keepsNothing(steps []Step) bool {
	held := map[string]bool{}
	for _, s := range steps {
		v := s.Value
		switch {
		case s.Needed || s.Action != Do || v.Op.Allocates() && v.Op != OpNew:
			return false
		case v.Op == OpRelease && !held[v.Args[0].Root()]:
			return false
		case v.Op == OpRelease:
			delete(held, v.Args[0].Root())
		case v.Op == OpCall:
			f := l.Function(v.Name)
			for i, param := range f.Params {
				if param.Passing.IsTaken() && (param.Passing != Taken || !held[v.Args[i].Root()]) {
					return false
				}
				if param.Passing == Taken {
					delete(held, v.Args[i].Root())
				}
			}
			if f.Maker() >= 0 && f.Release != "" {
				held[l.fills(s)] = true
			} else if f.Release != "" || f.Result.Class == Object || f.Result.Class == Smart {
				held[s.Name] = true
			}
		}
	}
	return len(held) == 0
}
