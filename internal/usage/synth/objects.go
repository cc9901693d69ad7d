package synth

import (
	"fmt"
	"slices"

	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
)

// variables are where a harness holds the objects of one type.
//
// Calls work on main or on a part of it. What they add to it or compare it with is other, and
// they never add to a part, so no sequence of calls can make an object contain itself.
type variables struct {
	base, main  string
	other, part string // empty if no call needs them
	borrowed    bool   // the library only ever lends this type
}

func (g *generator) main(object string) string {
	if v := g.variables[object]; v != nil {
		return v.main
	}
	return ""
}

func (g *generator) declareObjects(l layout.Layout) {
	var used []*contract.Function
	for _, call := range l.Calls {
		if call.Disabled == "" {
			used = append(used, g.Function(call.Function))
		}
	}
	for _, s := range g.stages {
		used = append(used, slices.DeleteFunc(slices.Clone(s.ways), func(f *contract.Function) bool { return f == nil })...)
	}
	for _, name := range g.scope {
		o := g.Object(name)
		some := func(test func(*contract.Function) bool) bool { return slices.ContainsFunc(used, test) }
		if !some(func(f *contract.Function) bool {
			return slices.Contains(f.Takes(), name) || f.Gives() == name && !g.drains(f)
		}) {
			continue
		}
		v := &variables{base: g.fresh(snake(o.Variable))}
		v.main = g.variable(o.Pointer, "the_"+v.base, "NULL")
		v.borrowed = !some(func(f *contract.Function) bool { return f.Gives() == name && f.Result.Ownership != contract.Borrowed })
		if some(func(f *contract.Function) bool { return needsOther(f, name) }) {
			v.other = g.variable(o.Pointer, "other_"+v.base, "NULL")
		}
		if !v.borrowed && !g.IsMachine(name) && some(func(f *contract.Function) bool {
			return f.Result.Object == name && f.Result.Ownership == contract.Borrowed
		}) {
			v.part = g.variable(o.Pointer, "part_of_"+v.base, "NULL")
		}
		g.variables[name] = v
	}
	if v := g.validator; v != nil {
		shared := v.Params[0]
		base := g.fresh(snake(shared.Name))
		g.variables[shared.Object] = &variables{base: base, main: "the_" + base}
		g.state = append(g.state, "static "+declare(unqualified(shared.Type.Spelling), "the_"+base)+";")
	}
}

func needsOther(f *contract.Function, object string) bool {
	count := 0
	for _, p := range f.Params {
		if p.Kind == contract.Handle && p.Object == object {
			count++
		}
	}
	return count > 1
}

// handle returns the object to pass.
func (c *call) handle(p *contract.Param) string {
	v := c.g.variables[p.Object]
	if name, ok := c.given[p.Object]; ok {
		return name
	}
	if v == nil {
		return "NULL"
	}
	name, twins := v.main, needsOther(c.f, p.Object)
	if twins && c.takesOther(p) {
		name = v.other
	}
	if (name != c.g.main(c.g.root) || c.input == "" && !c.plain && c.g.mayLoseRoot()) && !p.Nullable {
		c.require(name)
	}
	c.passed[p] = name
	if name == v.main && v.part != "" && !c.plain && !p.IsTaken() && (!twins || !c.f.Changes) && c.f.Param(contract.New) == nil {
		signature := declare(c.g.Object(p.Object).Pointer, placeholder) + "(uint8_t choice)"
		chooser := c.g.define(v.base+"_or_part", function(signature, code{fmt.Sprintf("return (choice & 1) && %s ? %[1]s : %s;", v.part, v.main)}))
		name = chooser + "(" + c.byte() + ")"
	}
	if p.Test != nil {
		c.require(p.Test.Of(name))
	}
	return name
}

// takesOther says which of two objects of one type is the other: the one that is given away, or else the later.
func (c *call) takesOther(p *contract.Param) bool {
	first := &c.f.Params[slices.IndexFunc(c.f.Params, func(q contract.Param) bool { return q.Kind == contract.Handle && q.Object == p.Object })]
	return (p == first) == first.IsTaken()
}

// release returns the statement that destroys an object now.
func (g *generator) release(object, name string) string {
	if destructor := g.destructor(object); destructor != nil && len(destructor.Params) == 1 && destructor.Params[0].Type.Pointers == 1 {
		c := g.newCall(destructor, "")
		c.given[object] = name
		return c.invoke() + ";"
	}
	return g.releaser(object) + "(" + name + ");"
}

// releaser defines the function that the list of owned objects calls.
func (g *generator) releaser(object string) string {
	o, destructor := g.Object(object), g.destructor(object)
	c := g.newCall(destructor, "")
	c.plain, c.given[object] = true, "object"
	for i := range destructor.Params {
		if p := &destructor.Params[i]; p.Kind == contract.Handle && p.Object == object && p.Type.Pointers == 2 {
			c.given[object] = "&object"
		} else if p.Kind == contract.Out {
			c.fixed[p] = "&" + c.local(p.Name)
			c.before.add("%s = 0;", declare(pointee(p.Type), c.fixed[p][1:]))
		}
	}
	body := code{declare(o.Pointer, "object") + " = (" + o.Pointer + ")owned;", c.invoke() + ";"}
	return g.define("destroy_"+snake(o.Variable), function("void "+placeholder+"(void *owned)", slices.Concat(c.before, body)))
}

// keep returns the statement that takes charge of a new object.
func (c *call) keep(object, made string) string {
	g, v := c.g, c.g.variables[object]
	body := code{"if (!made) return;"}
	if g.destructor(object) != nil {
		body.add("own_in(&owned_objects, made, %s);", g.releaser(object))
	}
	parameters := declare(g.Object(object).Pointer, "made")
	if v.other != "" {
		parameters += ", int first"
		body.when(v.main+" && !first", v.other+" = made;", "return;")
		body.add("%s = %s;", v.other, v.main)
		if first := c.bit(); c.f.Parses && first != "0" { // what was parsed is there to be worked on
			made += ", !(" + first + ")"
		} else {
			made += ", " + first
		}
	}
	body.add("%s = made;", v.main)
	if v.part != "" {
		body.add("%s = NULL;", v.part)
	}
	return g.define("keep_"+v.base, function("void "+placeholder+"("+parameters+")", body)) + "(" + made + ");"
}

// lend returns the statement that notes a borrowed object.
func (c *call) lend(object, result string) string {
	v := c.g.variables[object]
	if c.f.Result.Type.Const {
		return c.discard(result) // calls that change it would break the promise
	}
	switch {
	case v != nil && v.borrowed && v.other != "":
		return fmt.Sprintf("*(%s ? &%s : &%s) = %s;", c.bit(), v.other, v.main, result)
	case v != nil && v.borrowed:
		return v.main + " = " + result + ";"
	case v != nil && v.part != "":
		return v.part + " = " + result + ";"
	}
	return c.discard(result)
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

// forgetParts returns the statement that drops all borrowed objects, if there are any.
func (g *generator) forgetParts() code {
	var body code
	for _, name := range g.scope {
		switch v := g.variables[name]; {
		case v == nil:
		case v.borrowed && v.other != "":
			body.add("%s = %s = NULL;", v.main, v.other)
		case v.borrowed || g.walksAnother(name):
			body.add("%s = NULL;", v.main)
		case v.part != "":
			body.add("%s = NULL;", v.part)
		}
	}
	if len(body) < 2 {
		return body
	}
	return code{g.define("forget_parts", function("void "+placeholder+"(void)", body)) + "();"}
}
