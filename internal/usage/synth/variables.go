package synth

import (
	"slices"

	"harrow/internal/base/ctext"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/prog"
)

// variables is the shelf for objects of C, where nothing says which calls link one object into another.
//
// Calls work on the main object of a type or on a part of it. What they add to it or compare it with
// is the other, and they never add to a part, so no sequence of calls can make an object contain itself.
type variables struct {
	*generator
	of map[string]*holders
}

// holders are the variables for one type.
type holders struct {
	base, main  string
	other, part string // empty if no call needs them
	borrowed    bool   // the library only ever lends this type
}

func newVariables(g *generator) *variables {
	s := &variables{g, map[string]*holders{}}
	used := g.made()
	some := func(test func(*contract.Function) bool) bool { return slices.ContainsFunc(used, test) }
	for _, name := range g.scope {
		if !some(func(f *contract.Function) bool {
			return slices.Contains(f.Takes(), name) || f.Gives() == name && !g.drains(f)
		}) {
			continue
		}
		h := &holders{base: g.fresh(g.noun(name))}
		declare := func(prefix string) string {
			return g.variable(prog.Variable{Name: prefix + h.base, Type: pointerTo(g.Object(name))})
		}
		h.main = declare("the_")
		h.borrowed = !some(func(f *contract.Function) bool { return f.Gives() == name && f.Result.Ownership != contract.Borrowed })
		if some(func(f *contract.Function) bool { return needsOther(f, name) }) {
			h.other = declare("other_")
		}
		if !h.borrowed && !g.IsMachine(name) && some(func(f *contract.Function) bool {
			return f.Result.Object == name && f.Result.Ownership == contract.Borrowed
		}) {
			h.part = declare("part_of_")
		}
		s.of[name] = h
	}
	if v := g.validator; v != nil {
		shared := v.Params[0]
		base := g.fresh(ctext.Snake(shared.Name))
		s.of[shared.Object] = &holders{base: base, main: g.variable(prog.Variable{Name: "the_" + base, Type: g.typeOf(shared.Type), Lasting: true})}
	}
	return s
}

// main returns the variable of the object of C that calls work on, if there is one.
func (g *generator) main(object string) string {
	if s, ok := g.shelf.(*variables); ok && s.of[object] != nil {
		return s.of[object].main
	}
	return ""
}

// drop keeps all further calls from an object.
func (g *generator) drop(object string) prog.Step { return prog.Set(g.main(object), prog.Null) }

func needsOther(f *contract.Function, object string) bool {
	return len(slices.DeleteFunc(f.Takes(), func(taken string) bool { return taken != object })) > 1
}

func (s *variables) pick(c *call, p *contract.Param) prog.Value {
	h := s.of[p.Object]
	if h == nil {
		return prog.Null
	}
	name, twins := h.main, needsOther(c.f, p.Object)
	if twins && c.takesOther(p) {
		name = h.other
	}
	object := prog.Var(name)
	if (name != s.main(s.root) || !c.staged() && !c.plain && s.mayLoseRoot()) && !p.Nullable {
		c.require(object)
	}
	if name == h.main && h.part != "" && !c.plain && !p.IsTaken() && (!twins || !c.f.Changes) && c.f.Param(contract.New) == nil {
		part := prog.Var(h.part)
		chosen := either(prog.Make(prog.OpAnd, prog.Value{Op: prog.OpChoice, Count: 2}, part), part, object)
		object = c.hole(s.rule(prog.Routine{Name: h.base + "_or_part", Result: pointerTo(s.Object(p.Object)), Steps: []prog.Step{{Action: prog.Leave, Value: chosen}}}, 0), 1)
	}
	if p.Test != nil {
		test := s.apply(p.Test.Function, object)
		if p.Test.Value != "" {
			test = prog.Make(prog.OpEqual, test, prog.Constant(p.Test.Value, wordType))
		}
		c.require(test)
	}
	return object
}

// takesOther says which of two objects of one type is the other: the one that is given away, or else the later.
func (c *call) takesOther(p *contract.Param) bool {
	first := &c.f.Params[slices.IndexFunc(c.f.Params, func(q contract.Param) bool { return q.Kind == contract.Handle && q.Object == p.Object })]
	return (p == first) == first.IsTaken()
}

func (s *variables) keeper(c *call) func(prog.Value) prog.Step {
	h, result := s.of[c.f.Gives()], c.f.Result
	into := func(name string) func(prog.Value) prog.Step {
		return func(object prog.Value) prog.Step { return prog.Set(name, object) }
	}
	switch {
	case h == nil || s.describe(c.f).Result.Class == prog.Opaque && c.made.Op == "":
		return nil
	case c.made.Op != "" || result.Ownership == contract.Owned:
		return s.owner(c, h)
	case result.Ownership != contract.Borrowed || c.f.Frees || result.Type.Const: // calls that change it would break the promise
		return nil
	case h.borrowed && h.other != "":
		params := []prog.Variable{{Name: "lent", Type: pointerTo(s.Object(result.Object))}, {Name: "second", Type: intType}}
		choose := prog.Step{Action: prog.If, Value: prog.Var("second"), Then: []prog.Step{prog.Set(h.other, prog.Var("lent"))}, Else: []prog.Step{prog.Set(h.main, prog.Var("lent"))}}
		return func(object prog.Value) prog.Step {
			return run(s.rule(prog.Routine{Name: "note_" + h.base, Params: params, Steps: []prog.Step{choose}}, 0, object, c.bit()))
		}
	case h.borrowed:
		return into(h.main)
	case h.part != "":
		return into(h.part)
	}
	return nil
}

// owner returns what shelves a new object.
func (s *variables) owner(c *call, h *holders) func(prog.Value) prog.Step {
	made, main := prog.Var("made"), prog.Var(h.main)
	rule := prog.Routine{Name: "keep_" + h.base, Params: []prog.Variable{{Name: made.Name, Type: pointerTo(s.Object(c.f.Gives()))}}}
	steps := []prog.Step{prog.Set(h.main, made)}
	if h.part != "" {
		steps = append(steps, prog.Set(h.part, prog.Null))
	}
	if h.other != "" {
		rule.Params = append(rule.Params, prog.Variable{Name: "first", Type: intType})
		steps = []prog.Step{{
			Action: prog.If, Value: prog.Make(prog.OpOr, prog.Var("first"), prog.Not(main)),
			Then: slices.Insert(steps, 0, prog.Set(h.other, main)), Else: []prog.Step{prog.Set(h.other, made)},
		}}
	}
	if rule.Steps = slices.Insert(steps, 0, prog.When(prog.Not(made), leave)); len(steps) == 1 && h.other == "" {
		rule.Steps = []prog.Step{prog.When(made, steps...)}
	}
	return func(object prog.Value) prog.Step {
		switch {
		case h.other == "" && h.part == "" && (c.made.Op == prog.OpVar || c.staged() && c.f.Role == contract.Create):
			return prog.Set(h.main, object)
		case h.other == "":
			return run(s.rule(rule, 0, object))
		}
		first := c.bit()
		if c.f.Parses && !c.staged() { // what was parsed is there to be worked on
			first = prog.Not(first)
		}
		return run(s.rule(rule, 0, object, first))
	}
}

// renew drops all borrowed objects.
func (s *variables) renew() (steps []prog.Step) {
	for _, name := range s.scope {
		switch h := s.of[name]; {
		case h == nil:
		case h.borrowed && h.other != "":
			steps = append(steps, s.drop(name), prog.Set(h.other, prog.Null))
		case h.borrowed || s.walksAnother(name):
			steps = append(steps, s.drop(name))
		case h.part != "":
			steps = append(steps, prog.Set(h.part, prog.Null))
		}
	}
	return steps
}

// releaser adds the routine that destroys an object, and returns its name. It is empty if nothing does.
func (g *generator) releaser(object string) string {
	destructor := g.destructor(object)
	if destructor == nil {
		return ""
	}
	c := g.plainCall(destructor)
	self := prog.Var(c.name("object"))
	c.given[object] = self
	for i := range destructor.Params {
		if p := &destructor.Params[i]; p.Kind == contract.Handle && p.Object == object && p.Type.Pointers == 2 {
			c.given[object] = prog.Make(prog.OpAddress, self)
		}
	}
	return g.define(&g.grammar.Routines, prog.Routine{
		Name: "destroy_" + g.noun(object), Releases: true, Params: []prog.Variable{{Name: self.Name, Type: pointerTo(g.Object(object))}}, Steps: c.regardless(),
	})
}

// regardless returns the steps of a call that no missing argument keeps from being made.
func (c *call) regardless() []prog.Step {
	invocation := c.invoke()
	return append(c.before, prog.Eval(invocation))
}

// mayLoseRoot reports whether a call can give the root away, after which the others go on without it.
func (p *plan) mayLoseRoot() bool {
	return slices.ContainsFunc(p.calls, func(f *contract.Function) bool {
		return f.Object != p.root && slices.ContainsFunc(f.Params, func(q contract.Param) bool { return q.Object == p.root && q.IsTaken() })
	})
}

// walksAnother reports whether an object is made from the data of another, as an iterator is.
func (p *plan) walksAnother(object string) bool {
	return object != p.root && slices.ContainsFunc(p.with(contract.Create, object), func(f *contract.Function) bool {
		return slices.ContainsFunc(f.Params, func(q contract.Param) bool {
			return q.Kind == contract.Handle && q.Object != object && !q.IsTaken() && !p.IsMachine(q.Object)
		})
	})
}
