package synth

import (
	"cmp"
	"reflect"
	"slices"

	"harrow/internal/base/ctext"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/prog"
)

// call is one call being written.
type call struct {
	g     *generator
	f     *contract.Function
	input prog.Value // the span that its input is, in a stage; otherwise the fuzzer chooses
	plain bool       // it has no choices to go by

	next   int // the first of its choices that nothing uses yet
	size   int // of its choices
	locals map[string]bool

	needs      []prog.Value // conditions without which it is skipped
	impossible bool         // nothing gives one of its objects
	before     []prog.Step
	after      []prog.Step

	given  map[string]prog.Value          // objects that are not on the shelf
	fixed  map[*contract.Param]prog.Value // arguments that are settled already
	spans  map[string]prog.Value          // by the name of a buffer parameter
	passOn prog.Value                     // the output that later calls get to read
	made   prog.Value                     // the object that it makes through a parameter
}

func (g *generator) newCall(f *contract.Function) *call {
	return &call{
		g: g, f: f, next: 1, size: slotSize, locals: map[string]bool{},
		given: map[string]prog.Value{}, fixed: map[*contract.Param]prog.Value{}, spans: map[string]prog.Value{},
	}
}

func (g *generator) plainCall(f *contract.Function) *call {
	c := g.newCall(f)
	c.plain = true
	return c
}

// follower returns a call that shares c's scope and goes on with its choices.
func (c *call) follower(f *contract.Function) *call {
	next := c.g.newCall(f)
	next.next, next.size, next.locals, next.plain = c.next, c.size, c.locals, c.plain
	return next
}

func (c *call) staged() bool { return c.input.Op != "" }

// hole reserves bytes of choices for a value. A call with too many parameters uses some twice.
func (c *call) hole(v prog.Value, bytes int) prog.Value {
	if c.next+bytes > c.size {
		c.next = 1
	}
	v.At = c.next
	c.next += bytes
	return v
}

// choice returns a number below count, which is at most 256.
func (c *call) choice(count uint64) prog.Value {
	if c.plain {
		return prog.Int(0)
	}
	return c.hole(prog.Value{Op: prog.OpChoice, Count: count}, 1)
}

// bit returns a choice between two, which a stage does not have.
func (c *call) bit() prog.Value {
	if c.staged() {
		return prog.Int(0)
	}
	return c.choice(2)
}

// either returns a value that depends on a condition.
func either(condition, then, otherwise prog.Value) prog.Value {
	if condition.Op == prog.OpInt && condition.Int == 0 {
		return otherwise
	}
	return prog.Make(prog.OpIf, condition, then, otherwise)
}

// name returns a name for a local variable.
func (c *call) name(hint string) string {
	name := cmp.Or(ctext.Snake(hint), "value")
	for c.locals[name] || c.g.taken[name] || name == prog.Second {
		name += "_"
	}
	c.locals[name] = true
	return name
}

// local declares a variable before the call.
func (c *call) local(hint string, v prog.Value) prog.Value {
	name := c.name(hint)
	c.before = append(c.before, prog.Let(name, v))
	return prog.Var(name)
}

func (c *call) require(condition prog.Value) {
	if !slices.ContainsFunc(c.needs, func(other prog.Value) bool { return reflect.DeepEqual(other, condition) }) {
		c.needs = append(c.needs, condition)
	}
}

// invoke returns the call as a value, and adds what its arguments need.
func (c *call) invoke() prog.Value {
	for i := range c.f.Params { // a length may come before its buffer
		if p := &c.f.Params[i]; (p.Kind == contract.Bytes || p.Kind == contract.Output) && p.Type.Base != api.Standard {
			c.declareSpan(p)
		}
	}
	d := c.g.describe(c.f)
	invocation := prog.Named(prog.OpCall, d.ID)
	for i, param := range d.Params {
		p := &c.f.Params[i]
		argument, ok := c.fixed[p]
		if !ok {
			argument = c.argument(p)
		}
		if (param.Passing != prog.Lent || param.Free != "") && argument.Root() == "" {
			argument = c.local(p.Name, argument)
		}
		invocation.Args = append(invocation.Args, argument)
	}
	return invocation
}

// tells reports whether the call's result is a status.
func (c *call) tells() bool {
	d := c.g.describe(c.f)
	return d.Tells() && c.f.Result.Ownership == ""
}

// steps makes the call, and shelves what it gives. onFailure follows if its status says so.
func (c *call) steps(onFailure ...prog.Step) []prog.Step {
	s := prog.Eval(c.invoke())
	if c.tells() {
		s.Else = onFailure
	}
	switch keep := c.g.shelf.keeper(c); {
	case keep == nil:
	case c.made.Op != "":
		s.Then = []prog.Step{keep(c.made)}
	case c.isSimple():
		s = keep(s.Value)
	default:
		s.Name = c.name("made")
		return []prog.Step{s, keep(prog.Var(s.Name))}
	}
	return []prog.Step{s}
}

// isSimple reports whether the call may stand within a value.
func (c *call) isSimple() bool {
	d := c.g.describe(c.f)
	return d.Free == "" && !slices.ContainsFunc(d.Params, func(p prog.Param) bool { return p.Passing != prog.Lent || p.Free != "" })
}

// make returns all the steps of a call whose result is of no further use.
func (c *call) make() []prog.Step { return c.finish(prog.Eval(c.invoke())) }

// finish puts what the arguments need around the steps.
func (c *call) finish(steps ...prog.Step) []prog.Step {
	if c.passOn.Op != "" {
		damaged := c.hole(prog.Value{Op: prog.OpChoice, Count: 256}, 2)
		damage := damaged
		damage.At++
		c.after = append(c.after, prog.Eval(prog.Make(prog.OpPassOn, c.g.second(), c.passOn, damaged, damage)))
	}
	switch steps = slices.Concat(c.before, steps, c.after); {
	case c.impossible:
		return nil
	case len(c.needs) == 0:
		return steps
	case len(steps) == 1 || c.plain:
		return []prog.Step{prog.When(prog.Join(prog.OpAnd, c.needs...), steps...)}
	}
	var missing []prog.Value
	for _, condition := range c.needs {
		missing = append(missing, prog.Not(condition))
	}
	return slices.Insert(steps, 0, prog.When(prog.Join(prog.OpOr, missing...), leave))
}

// slotCall writes a call that the input lists, and says whether the shelf must be renewed after it.
func (g *generator) slotCall(f *contract.Function) (steps []prog.Step, changes bool) {
	if !g.classes && g.isChild(f) {
		return g.child(f), false
	}
	c := g.newCall(f)
	var onFailure []prog.Step
	switch {
	case g.classes:
	case f.Role == contract.Step && g.hasStage(contract.Drive, f.Object):
		c.require(prog.Var(g.stepping()))
		onFailure = append(onFailure, prog.Set(g.stepping(), prog.Int(0)))
	case f.Role == contract.Use && f.Changes && f.Result.Type.Pointers == 0 && (g.writes(f.Object) || g.decodes(f)):
		onFailure = append(onFailure, g.drop(f.Object)) // a writer or a decoder that has failed is only fit to be destroyed
	}
	c.order()
	changes = f.Frees && f.Role != contract.Configure
	if pools, ok := g.shelf.(*pools); ok && changes && len(pools.homes(f)) > 0 && !pools.lasts(f) {
		made := prog.Let(c.name("made"), c.invoke()) // a part, which must not be forgotten with the older ones
		return c.finish(slices.Concat([]prog.Step{made}, pools.renew(), []prog.Step{pools.keeper(c)(prog.Var(made.Name))})...), false
	}
	return c.finish(c.steps(onFailure...)...), changes
}

// decodes reports whether a function interprets bytes for the harness's one object of its kind, and makes nothing else of them.
func (g *generator) decodes(f *contract.Function) bool {
	return f.Parses && f.Param(contract.Bytes) != nil && len(f.Takes()) == 1 && f.Gives() == "" && g.main(f.Object) != ""
}

func (g *generator) stepping() string { return g.counter("stepping") }

// order keeps a call from coming too early, or twice.
func (c *call) order() {
	called := func(id string) string { return c.g.counter("called_" + ctext.Snake(id)) }
	var earlier []prog.Value
	for _, id := range c.f.After {
		earlier = append(earlier, prog.Var(called(id)))
	}
	if len(earlier) > 0 {
		c.require(prog.Join(prog.OpOr, earlier...))
	}
	var marks []string
	if c.f.Once && c.f.Role == contract.Create { // whichever makes it
		marks = append(marks, called("create "+c.f.Object))
	} else if c.f.Once {
		marks = append(marks, called(c.f.ID))
	}
	if c.f.Once {
		c.require(prog.Not(prog.Var(marks[0])))
	}
	if slices.ContainsFunc(c.g.calls, func(f *contract.Function) bool { return slices.Contains(f.After, c.f.ID) }) {
		marks = append(marks, called(c.f.ID))
	}
	for _, mark := range slices.Compact(marks) {
		c.after = append(c.after, prog.Set(mark, prog.Int(1)))
	}
	c.balance()
}

// balance counts what is open, so that nothing is closed too often.
func (c *call) balance() {
	depth := func(opener string) string { return c.g.counter(ctext.Snake(api.Unqualified(opener)) + "_depth") }
	add := func(name string, n int64) prog.Step {
		return prog.Set(name, prog.Make(prog.OpSum, prog.Var(name), prog.Int(n)))
	}
	if c.f.Closes != "" {
		c.require(prog.Var(depth(c.f.Closes)))
		c.before = append(c.before, add(depth(c.f.Closes), -1))
	} else if slices.ContainsFunc(c.g.calls, func(f *contract.Function) bool { return f.Closes == c.f.Name }) {
		c.after = append(c.after, add(depth(c.f.Name), 1))
	}
}
