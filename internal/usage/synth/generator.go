package synth

import (
	"fmt"
	"reflect"
	"slices"

	"harrow/internal/base/ctext"
	"harrow/internal/library/api"
	"harrow/internal/library/build"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
	"harrow/internal/usage/prog"
)

// The rules that make the input's calls.
const (
	earlyCalls = "call_before_input"
	lateCalls  = "call_after_input"
)

// generator writes the grammar of a plan.
type generator struct {
	*plan
	layout  layout.Layout
	grammar *prog.Grammar
	shelf   shelf
	taken   map[string]bool // names
}

// shelf is where a harness keeps the objects that calls choose from. It sees to it that no call
// gets an object that may be gone, and that none comes to contain itself.
type shelf interface {
	// pick returns the object to pass.
	pick(c *call, p *contract.Param) prog.Value
	// keeper returns what shelves the object that a call gives, or nil if no call wants it.
	keeper(c *call) func(object prog.Value) prog.Step
	// renew returns what must follow a call that may have ended the parts of objects.
	renew() []prog.Step
}

func newGenerator(p *plan, l layout.Layout) *generator {
	g := &generator{plan: p, layout: l, taken: map[string]bool{}}
	p.calls = slices.DeleteFunc(p.calls, func(f *contract.Function) bool {
		return !slices.ContainsFunc(l.Calls, func(c layout.Call) bool { return c.Function == f.ID && c.Disabled == "" })
	})
	lib := &prog.Library{CXX: p.Language == build.CXX, Includes: p.Includes, Flags: p.Flags, Namespace: p.namespace()}
	g.grammar = &prog.Grammar{Program: prog.Program{Library: lib}, Subject: p.subject()}
	if p.classes {
		g.shelf = newPools(g)
	} else {
		g.shelf = newVariables(g)
	}
	return g
}

// fresh returns a name that nothing else in the harness has.
func (g *generator) fresh(name string) string {
	unique := name
	for n := 2; g.taken[unique] || g.Function(unique) != nil; n++ {
		unique = fmt.Sprint(name, "_", n)
	}
	g.taken[unique] = true
	return unique
}

// define adds a routine or a rule, unless there is one that differs only in name, and returns its name.
func (g *generator) define(all *[]prog.Routine, r prog.Routine) string {
	name := r.Name
	for _, other := range *all {
		if r.Name = other.Name; reflect.DeepEqual(r, other) {
			return r.Name
		}
	}
	r.Name = g.fresh(name)
	*all = append(*all, r)
	return r.Name
}

// rule adds a rule, and returns its application to the choices from an offset on.
func (g *generator) rule(r prog.Routine, at int, args ...prog.Value) prog.Value {
	return prog.Value{Op: prog.OpApply, Name: g.define(&g.grammar.Rules, r), At: at, Args: args}
}

func run(applied prog.Value) prog.Step { return prog.Step{Action: prog.Run, Value: applied} }

var (
	leave     = prog.Step{Action: prog.Leave}
	breakLoop = prog.Step{Action: prog.Break}
	intType   = prog.Type{Spelling: "int", Class: prog.Integer, Bits: 32}
)

// variable adds a shared variable, unless it is there, and returns its name.
func (g *generator) variable(v prog.Variable) string {
	if g.grammar.Variable(v.Name) == nil {
		g.grammar.Variables, g.taken[v.Name] = append(g.grammar.Variables, v), true
	}
	return v.Name
}

func (g *generator) counter(name string) string {
	return g.variable(prog.Variable{Name: name, Type: intType})
}

func (g *generator) second() prog.Value {
	return prog.Var(g.variable(prog.Variable{Name: prog.Second, Type: prog.Type{Spelling: "byte_span", Class: prog.Span}}))
}

// write returns the layout with its grammar: the library's start, the stages, and the input's calls.
func (g *generator) write() layout.Layout {
	steps, early := g.start(), g.earlyAt()
	for i, s := range g.stages {
		if i == early {
			steps = append(steps, g.slots(earlyCalls, true)...)
		}
		steps = append(steps, g.stage(i, s)...)
	}
	if early == len(g.stages) {
		steps = append(steps, g.slots(earlyCalls, true)...)
	}
	g.grammar.Steps = append(steps, g.slots(lateCalls, false)...)
	g.layout.Grammar = g.grammar
	return g.layout
}

// earlyAt returns the stage before which options are set: the first that gives input to what is made by then.
func (g *generator) earlyAt() int {
	for i, s := range g.stages {
		if s.role != contract.Create && i >= g.entry {
			return i
		}
	}
	return len(g.stages)
}

// attempt lets an exception end only some steps, in a harness of classes.
func (g *generator) attempt(step prog.Step, thrown ...prog.Step) prog.Step {
	if !g.classes {
		return step
	}
	return prog.Step{Action: prog.Try, Then: []prog.Step{step}, Else: thrown}
}

// slots makes the early or the late calls that the input lists.
func (g *generator) slots(name string, early bool) []prog.Step {
	choose, renews := prog.Step{Action: prog.Choose, Value: prog.Value{Op: prog.OpChoice, Count: maxCalls + 1}}, false
	for _, call := range g.layout.Calls {
		if call.Disabled != "" || call.Early != early {
			continue
		}
		steps, changes := g.slotCall(g.Function(call.Function))
		if changes = changes && len(g.shelf.renew()) > 0; !changes {
			steps = append(steps, leave)
		}
		choose.Cases, renews = append(choose.Cases, prog.Case{Number: call.Number, Function: call.Function, Steps: steps}), renews || changes
	}
	if len(choose.Cases) == 0 {
		return nil
	}
	rule, thrown := prog.Routine{Name: name, Steps: []prog.Step{choose}}, g.shelf.renew()
	if renews {
		rule.Comment = "A call that may have ended the parts of an object ends in break, and any other in return."
		rule.Steps = append(rule.Steps, g.shelf.renew()...)
	}
	if early {
		thrown = nil
	}
	each := g.attempt(run(g.rule(rule, 0)), thrown...)
	if root := g.main(g.root); root != "" && !g.mayLoseRoot() {
		each = prog.When(prog.Var(root), each)
	}
	return []prog.Step{{Action: prog.EachSlot, Then: []prog.Step{each}}}
}

// start sets up the library, and picks what the whole input must agree on.
func (g *generator) start() (steps []prog.Step) {
	var once []prog.Step
	for _, f := range g.with(contract.Setup, "") {
		switch c := g.plainCall(f); {
		case len(f.Params) == 0:
			once = append(c.make(), once...)
		case f.Once && len(f.Params) == 1 && len(f.Params[0].Values) > 1:
			list := g.list(&f.Params[0])
			c.fixed[&f.Params[0]] = prog.Named(prog.OpItem, list)
			once = append(once, prog.Step{Action: prog.EachItem, Name: list, Then: c.make()})
		default:
			once = append(once, c.make()...)
		}
	}
	if len(once) > 0 {
		started := g.variable(prog.Variable{Name: "library_started", Type: intType, Lasting: true})
		steps = append(steps, prog.When(prog.Not(prog.Var(started)), append(once, prog.Set(started, prog.Int(1)))...))
	}
	if g.validator != nil {
		shared := &g.validator.Params[0]
		steps = append(steps, prog.Set(g.main(shared.Object), prog.Value{Op: prog.OpOneOf, Name: g.list(shared), At: g.layout.Options - slotSize}))
	}
	return steps
}

// prepare follows the making of an object of C.
func (g *generator) prepare(object string) (steps []prog.Step) {
	if o := g.Object(object); object == g.root && o.Jump != "" {
		steps = append(steps, prog.Step{Action: prog.Catch, Value: prog.Value{Op: prog.OpJump, Name: o.Jump, Of: o.Pointer, Args: []prog.Value{prog.Var(g.main(object))}}})
	}
	for _, f := range g.with(contract.Setup, object) {
		if len(f.Takes()) == 1 {
			steps = append(steps, g.plainCall(f).make()...)
		}
	}
	if o := g.Object(object); object == g.root && len(o.Settings) > 0 {
		steps = append(steps, g.adjust(o))
	}
	return steps
}

// adjust sets the fields of the root that the input has a choice for. They come from the harness's own options, the last of all.
func (g *generator) adjust(o *contract.Object) prog.Step {
	c, rule := g.newCall(nil), prog.Routine{Name: "adjust_" + g.noun(o.Name)}
	c.next = slotSize / 3
	for i := range min(len(o.Settings), slotSize-c.next) {
		field := &o.Settings[i]
		value := c.oneOf(field)
		chosen := prog.Value{Op: prog.OpChoice, Count: 256, At: value.At}
		rule.Steps = append(rule.Steps, prog.When(chosen, store(prog.Var(g.main(o.Name)), o.Pointer, field.Name, g.typeOf(field.Type), value)))
	}
	return run(g.rule(rule, g.layout.Options-slotSize))
}

// noun names an object in the harness.
func (g *generator) noun(object string) string {
	if o := g.Object(object); o != nil && o.Class == nil {
		return ctext.Snake(o.Variable)
	}
	return ctext.Snake(api.Unqualified(object))
}

// minimal returns the layout of a harness that only calls its entry.
func (g *generator) minimal() layout.Layout {
	c := g.plainCall(g.entries()[0])
	c.input = prog.Make(prog.OpPayload)
	g.grammar.Steps = c.make()
	return layout.Layout{Grammar: g.grammar}
}
