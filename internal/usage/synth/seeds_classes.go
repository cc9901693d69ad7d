package synth

import (
	"bytes"
	"slices"

	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
	"harrow/internal/usage/prog"
)

// classProviders picks calls that give f the objects which no stage makes, and open what it closes.
func (s *seeder) classProviders(f *contract.Function, depth int) (calls []layout.Call) {
	const maxDepth = 2
	pick := func(fits func(*contract.Function) bool) {
		found := slices.DeleteFunc(slices.Clone(s.plan.calls), func(g *contract.Function) bool { return !fits(g) })
		if len(found) == 0 || depth == maxDepth {
			return
		}
		g := found[s.random.IntN(len(found))]
		if at := slices.IndexFunc(s.calls, func(c layout.Call) bool { return c.Function == g.ID }); at >= 0 {
			calls = append(append(calls, s.classProviders(g, depth+1)...), s.calls[at])
		}
	}
	for _, p := range f.Params {
		if p.Kind == contract.Handle && (p.From == contract.Loose || p.From != contract.Child && !s.isStaged(p.Object)) {
			pick(func(g *contract.Function) bool {
				return s.IsA(g.Result.Object, p.Object) && g.Result.Loose == (p.From == contract.Loose) && (g.Result.Loose || !slices.Contains(needs(g), p.Object))
			})
		}
	}
	pick(func(g *contract.Function) bool { return g.Name == f.Closes || slices.Contains(f.After, g.ID) })
	return calls
}

// pairs adds seeds of two payloads, if a stage feeds the second to an object of its own.
func (s *seeder) pairs() {
	const count = 1000
	if !slices.ContainsFunc(s.stages[:s.entry], func(st stage) bool { return st.role == contract.Feed }) {
		return
	}
	for range count {
		first, _, _ := bytes.Cut(s.payload(), []byte(prog.Marker))
		s.add(slices.Concat(first, []byte(prog.Marker), s.payload()), s.trailer())
	}
}
