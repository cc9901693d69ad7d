package prog

import "slices"

// Brief returns a straight Program without the care that a maintainer's test would not take. Its
// callbacks do not read what they are shown. Its first calls, which only set up and are given nothing
// that a mended library could refuse, are neither checked nor caught.
func Brief(p Program) Program {
	lib := *p.Library
	lib.Routines = slices.Clone(lib.Routines)
	for i, r := range lib.Routines {
		lib.Routines[i].Steps = slices.DeleteFunc(slices.Clone(r.Steps), func(s Step) bool { return s.Value.Op == OpTouch })
	}
	var setUp, catches []Step
	rest := p.Steps
	for ; len(rest) > 1 && rest[0].setsUp(p.Library); rest = rest[1:] {
		if s := rest[0]; s.Action == Catch {
			catches = append(catches, s)
		} else {
			s.Else = nil
			setUp = append(setUp, s)
		}
	}
	return Program{&lib, slices.Concat(setUp, catches, rest)}
}

// setsUp reports whether a step starts the library or makes something, and holds no bytes or numbers.
func (s Step) setsUp(lib *Library) bool {
	makes := s.Action == Catch || s.Action == Do && (s.Value.Op == OpNew || s.Value.Op == OpAssign)
	if f := lib.Function(s.Value.Name); s.Action == Do && s.Value.Op == OpCall {
		makes = f.First || f.Release != ""
	}
	return makes && !Contains([]Step{s}, func(v *Value) bool {
		return slices.Contains([]Op{OpInt, OpReal, OpBytes, OpLiteral}, v.Op) || v.Op == OpConstant && v.Type.Class != Pointer
	})
}
