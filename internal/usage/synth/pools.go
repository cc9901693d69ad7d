package synth

import (
	"slices"
	"strings"

	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/prog"
)

// pools is the shelf for classes, whose contract says where each argument must come from.
//
// Each class has a pool of objects for calls to choose from. After a call that changes an object,
// all parts and views are forgotten, and found again from the objects that last. New parts wait in
// a pool of their own until a call places them, so that nothing can come to contain itself.
type pools struct {
	*generator
	stock
	placed, loose map[string]string // their names, by class
	finder        []prog.Step
}

// maxWalk is how many objects of a class are asked for their parts.
const maxWalk = 12

// newPools gives a pool to each class that a call takes.
func newPools(g *generator) *pools {
	s := &pools{generator: g, stock: g.stock(), placed: map[string]string{}, loose: map[string]string{}}
	for _, f := range g.made() {
		for _, p := range f.Params {
			names, prefix := s.placed, ""
			if p.From == contract.Loose {
				names, prefix = s.loose, "loose_"
			}
			if p.Kind == contract.Handle && p.From != contract.Scratch && p.From != contract.Child && s.has(&p) && names[p.Object] == "" {
				t := prog.PointerTo(when(!s.mutable[p.Object], "const ") + g.short(p.Object))
				names[p.Object] = g.variable(prog.Variable{Name: s.poolName(prefix, p.Object), Type: t, Pool: true})
			}
		}
	}
	return s
}

func plural(noun string) string {
	if stem, ok := strings.CutSuffix(noun, "y"); ok && stem != "" && !strings.ContainsAny(stem[len(stem)-1:], "aeou") {
		return stem + "ies"
	}
	if strings.HasSuffix(noun, "es") || strings.HasSuffix(noun, "ns") || strings.HasSuffix(noun, "gs") {
		return noun
	}
	return noun + when(strings.HasSuffix(noun, "s") || strings.HasSuffix(noun, "x") || strings.HasSuffix(noun, "ch"), "e") + "s"
}

// poolName leaves out a first word that most classes share, and avoids the library's own names.
func (s *pools) poolName(prefix, class string) string {
	name := s.noun(class)
	first, rest, _ := strings.Cut(name, "_")
	others := slices.DeleteFunc(slices.Clone(s.scope), func(c string) bool { return strings.HasPrefix(s.noun(c), first+"_") })
	if rest != "" && rest[0] > '9' && len(s.scope) > 2 && 2*len(others) < len(s.scope) {
		name = rest
	}
	name = prefix + plural(name)
	if slices.ContainsFunc(s.Functions, func(f *contract.Function) bool {
		return f.Form != api.Method && api.Unqualified(f.Name) == name || slices.Contains(strings.Split(f.Class, "::"), name) || strings.HasPrefix(f.Name, name+"::")
	}) {
		name = "all_" + name
	}
	return s.fresh(name)
}

func (s *pools) pick(c *call, p *contract.Param) (object prog.Value) {
	pool := s.placed[p.Object]
	filled := prog.Named(prog.OpCount, pool)
	switch {
	case p.From == contract.Scratch:
		object = s.construct(p.Object, when(!p.IsTaken(), prog.Delete))
	case p.From == contract.Child:
		object = s.apply(p.Of, c.given[c.f.Class])
		c.require(object)
	case p.Nullable && p.From != contract.Loose && !s.has(p):
		return prog.Null
	case !s.has(p):
		c.impossible = true
		return prog.Null
	case p.From == contract.Loose:
		c.require(prog.Named(prog.OpCount, s.loose[p.Object]))
		object = prog.Named(prog.OpTake, s.loose[p.Object])
	case p.Nullable:
		return either(prog.Make(prog.OpAnd, filled, c.choice(2)), prog.Named(prog.OpPick, pool, c.choice(256)), prog.Null)
	default:
		index := prog.Int(0)
		if c.require(filled); !s.Object(p.Object).Class.Single {
			index = c.choice(256)
		}
		object = prog.Named(prog.OpPick, pool, index)
	}
	if p.From == contract.Copy {
		object = s.construct(p.Object, prog.Delete, object)
	}
	if p == &c.f.Params[0] && c.f.Form == api.Method {
		c.given[c.f.Class] = object
	}
	return object
}

// homes lists the pools of a function's result: that of its class and those of its bases.
func (s *pools) homes(f *contract.Function) (homes []string) {
	class := f.Result.Object
	if class == "" || f.Result.Ownership == "" {
		return nil
	}
	lineage, names := append([]string{class}, s.Object(class).Class.Bases...), s.placed
	if f.Result.Loose && slices.ContainsFunc(lineage, func(c string) bool { return s.loose[c] != "" }) {
		names = s.loose
	}
	for _, c := range lineage {
		if names[c] != "" && (!lendsConst(f) || !s.mutable[c]) {
			homes = append(homes, names[c])
		}
	}
	return homes
}

func (s *pools) keeper(c *call) func(prog.Value) prog.Step {
	homes, lasts := s.homes(c.f), s.lasts(c.f)
	if len(homes) == 0 {
		return nil
	}
	from := s.describe(c.f).Result.Held()
	add := func(pool string, object prog.Value) prog.Step {
		if to := s.grammar.Variable(pool).Type; to.Spelling != from.Spelling {
			object = prog.Value{Op: prog.OpAs, Of: from.Spelling, Type: to, Args: []prog.Value{object}}
		}
		v := prog.Named(prog.OpAdd, pool, object)
		if lasts {
			v.Int = 1
		}
		return prog.Eval(v)
	}
	if len(homes) == 1 {
		return func(object prog.Value) prog.Step { return add(homes[0], object) }
	}
	rule := prog.Routine{Name: "keep_" + when(c.f.Result.Loose, "loose_") + s.noun(c.f.Result.Object), Params: []prog.Variable{{Name: "object", Type: from}}}
	for _, pool := range homes {
		rule.Steps = append(rule.Steps, add(pool, prog.Var("object")))
	}
	return func(object prog.Value) prog.Step { return run(s.rule(rule, 0, object)) }
}

// lasts reports whether a function's result stays valid whatever else changes.
func (s *pools) lasts(f *contract.Function) bool {
	return f.Result.Ownership == contract.Owned && f.Result.Object != "" && !s.Object(f.Result.Object).Class.View
}

// renew drops all parts and views, and walks to the first few again.
func (s *pools) renew() []prog.Step {
	if s.finder != nil {
		return s.finder
	}
	var steps, walk []prog.Step
	for _, class := range s.scope {
		fleeting := slices.ContainsFunc(s.made(), func(f *contract.Function) bool { return s.IsA(f.Result.Object, class) && !s.lasts(f) })
		for _, pool := range []string{when(fleeting, s.placed[class]), s.loose[class]} {
			if pool != "" {
				steps = append(steps, prog.Eval(prog.Named(prog.OpForget, pool)))
			}
		}
		if led := s.walkFrom(class); len(led) > 0 {
			walk = append(walk, prog.When(prog.Make(prog.OpLess, prog.Var("i"), prog.Named(prog.OpCount, s.placed[class])), led...))
		}
	}
	if s.finder = []prog.Step{}; len(steps) == 0 {
		return nil
	}
	if len(walk) > 0 {
		steps = append(steps, prog.Step{Action: prog.Loop, Name: "i", Value: prog.Int(maxWalk), Then: []prog.Step{{Action: prog.Try, Then: walk}}})
	}
	const comment = "A change to an object may end the life of any part, so they are all looked up again."
	s.finder = []prog.Step{run(s.rule(prog.Routine{Name: "find_parts", Comment: comment, Steps: steps}, 0))}
	return s.finder
}

// walkFrom shelves the parts to which the i-th object of a class leads.
func (s *pools) walkFrom(class string) (steps []prog.Step) {
	led, locals := map[string]bool{}, map[string]bool{} // one way to each other class is enough
	for _, f := range s.calls {
		if !f.Navigates || f.Params[0].Object != class || !s.has(&f.Params[0]) || !s.isWorthWalking(f) || led[f.Result.Object] && !s.IsA(class, f.Result.Object) {
			continue
		}
		c := s.plainCall(f)
		c.fixed[&f.Params[0]], c.locals, led[f.Result.Object] = prog.Named(prog.OpPick, s.placed[class], prog.Var("i")), locals, true
		if f.Form == api.Constructor || !s.Object(f.Result.Object).Class.MayBeEmpty || s.describe(f).Result.Class != prog.Object {
			walked := c.steps()
			steps = slices.Concat(steps, c.before, walked)
			continue
		}
		view, spelling := prog.Let(c.name("view"), c.invoke()), s.describe(f).Result.Held()
		empty := prog.Function{ID: spelling.Spelling + " is empty", Name: "empty", Form: prog.Method, Params: []prog.Param{{Type: spelling}}, Result: intType}
		steps = append(slices.Concat(steps, c.before), view, prog.When(prog.Not(s.builtIn(empty, prog.Var(view.Name))), s.keeper(c)(prog.Var(view.Name))))
	}
	return steps
}

// isWorthWalking leaves out steps to what no call takes, and those that only wrappers need.
func (s *pools) isWorthWalking(f *contract.Function) bool {
	if s.placed[f.Result.Object] == "" || len(s.homes(f)) == 0 {
		return false
	}
	if f.Form == api.Method {
		return !slices.ContainsFunc(s.With(contract.Create, f.Class), func(g *contract.Function) bool { return g.Navigates })
	}
	return slices.ContainsFunc(s.made(), func(g *contract.Function) bool { return g.Class != f.Class && slices.Contains(needs(g), f.Class) })
}
