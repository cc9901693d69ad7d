package synth

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/prog"
)

// argument returns the value to pass, and adds what it needs to the call.
func (c *call) argument(p *contract.Param) prog.Value {
	if p.Kind == contract.Number && p.Type.Base == api.Bool && c.g.classes {
		if p.Usual == "true" {
			return prog.Not(c.choice(2))
		}
		return c.choice(2)
	}
	v := c.ofKind(p)
	if p.Usual != "" {
		v = either(c.choice(2), v, prog.Constant(c.g.short(p.Usual), c.g.typeOf(p.Type)))
	}
	if p.Nullable && c.g.classes && v.Op != prog.OpNull && p.Kind != contract.Handle {
		v = either(c.choice(2), v, prog.Null)
	}
	return v
}

func (c *call) ofKind(p *contract.Param) prog.Value {
	if strings.HasPrefix(p.Type.Name, "std::") && p.Type.Base == api.Standard && p.Kind != contract.Null {
		return c.standard(p)
	}
	switch p.Kind {
	case contract.Handle:
		if given, ok := c.given[p.Object]; ok && !c.g.classes {
			return given
		}
		return c.g.shelf.pick(c, p)
	case contract.New:
		return c.receiver(p)
	case contract.Bytes, contract.Output:
		return prog.Make(prog.OpStart, c.spans[p.Name])
	case contract.Length, contract.End, contract.Inside:
		return c.measure(p)
	case contract.Text:
		return c.text(p)
	case contract.Block:
		return prog.Make(prog.OpBlock, c.content(p))
	case contract.Ample:
		return prog.Make(prog.OpAmple, c.content(p))
	case contract.Rows:
		return prog.Make(prog.OpRows, c.local("each_row", prog.Make(prog.OpAmple, c.content(p))))
	case contract.File, contract.Descriptor, contract.Path:
		return c.file(p)
	case contract.Source, contract.Sink, contract.Callback:
		return c.callback(p)
	case contract.Filled:
		return c.record(p)
	case contract.Out:
		return c.out(p)
	case contract.Last:
		return c.g.constant(p, p.Values[1])
	case contract.Choice, contract.Flags:
		return c.constants(p)
	case contract.Number:
		return c.number(p)
	default:
		return prog.Null
	}
}

// content returns the span that a parameter's bytes come from.
func (c *call) content(p *contract.Param) prog.Value {
	switch {
	case c.staged() && p == cmp.Or(c.f.Input(), c.f.Param(contract.Text, contract.Block)):
		return c.input
	case c.plain:
		return prog.Bytes(nil)
	}
	return c.hole(prog.Make(prog.OpAnyBytes, c.g.second()), 2)
}

func (c *call) declareSpan(p *contract.Param) {
	if _, ok := c.spans[p.Name]; ok {
		return
	}
	if p.Kind == contract.Output {
		c.spans[p.Name] = c.local(p.Name, prog.Make(prog.OpRoom, c.choice(256)))
		if !c.staged() && !c.plain && p == product(c.f) && slices.ContainsFunc(c.g.calls, readsBack) {
			c.passOn = c.spans[p.Name]
		}
		return
	}
	c.spans[p.Name] = c.local(p.Name, prog.Make(prog.OpBuffer, c.content(p)))
	if v := c.g.validator; v != nil && v != c.f && (p.Type.Name == v.Params[1].Type.Name || c.f.Parses && p.Type.IsBytes()) {
		check := c.g.newCall(v)
		check.spans[v.Params[1].Name] = c.spans[p.Name]
		c.before = append(c.before, prog.Step{Value: check.invoke(), Else: []prog.Step{leave}})
	}
}

var endward = []string{"range", "limit", "stop"}

// measure returns a buffer's length or end, or a position in it.
func (c *call) measure(p *contract.Param) prog.Value {
	buffer := c.f.Params[slices.IndexFunc(c.f.Params, func(q contract.Param) bool { return q.Name == p.Of })]
	span, ok := c.spans[p.Of]
	measured := func(op prog.Op) prog.Value {
		v := prog.Make(op, span)
		if !buffer.Type.IsBytes() {
			v.Of = strings.TrimPrefix(c.g.pointee(buffer.Type), "const ")
		}
		return v
	}
	switch {
	case !ok && p.Kind == contract.Length && p.Type.Pointers == 0:
		return prog.Int(0)
	case !ok:
		return prog.Null
	case p.Kind == contract.End:
		return measured(prog.OpEnd)
	case p.Kind == contract.Inside:
		usual, other := prog.Make(prog.OpStart, span), prog.Make(prog.OpEnd, span)
		if slices.Contains(endward, p.Name) {
			usual, other = other, usual
		}
		return either(c.choice(2), other, usual)
	}
	length := measured(prog.OpSize)
	if p.Min != nil && *p.Min > 0 {
		c.before = append(c.before, prog.When(prog.Make(prog.OpLess, length, prog.Int(*p.Min)), leave))
	}
	if p.Max != nil {
		c.before = append(c.before, prog.When(prog.Make(prog.OpLess, prog.Int(*p.Max), length), leave))
	}
	if c.g.typeOf(p.Type).Class == prog.Integer {
		return length
	}
	return c.holding(p, length)
}

// holding returns a pointer to a new variable with a value.
func (c *call) holding(p *contract.Param, v prog.Value) prog.Value {
	spelling := c.g.pointee(p.Type)
	place := c.local(p.Name, prog.Value{Op: prog.OpNew, Of: spelling})
	c.before = append(c.before, store(place, prog.PointerTo(spelling).Spelling, "", prog.Type{Spelling: spelling, Class: prog.Integer}, v))
	return place
}

func store(pointer prog.Value, spelling, field string, t prog.Type, v prog.Value) prog.Step {
	return prog.Eval(prog.Value{Op: prog.OpStore, Name: field, Of: spelling, Type: t, Args: []prog.Value{pointer, v}})
}

func (c *call) text(p *contract.Param) prog.Value {
	if content := c.staged() && p == c.f.Input(); len(p.Values) > 0 && !content && (c.staged() || !c.f.Parses) {
		return c.oneOf(p)
	}
	if c.staged() && p != c.f.Input() && !c.plain {
		return prog.Make(prog.OpText, c.hole(prog.Make(prog.OpAnyBytes, c.g.second()), 2))
	}
	return prog.Make(prog.OpText, c.content(p))
}

func (c *call) file(p *contract.Param) prog.Value {
	writes, content := c.f.Emits || c.f.Role == contract.Attach && (c.g.side == contract.Writer || c.g.isSink(c.f.Object)), prog.Bytes(nil)
	if !writes {
		content = c.content(p)
	}
	switch {
	case p.Kind == contract.Descriptor:
		return prog.Make(prog.OpDescriptor, content)
	case p.Kind == contract.Path:
		return prog.Make(prog.OpPath, content)
	case writes:
		return prog.Make(prog.OpOutFile)
	}
	return prog.Make(prog.OpFile, content)
}

// standard returns a string, a vector or a stream.
func (c *call) standard(p *contract.Param) prog.Value {
	switch t := p.Type; {
	case p.Kind == contract.Out:
		return c.g.construct(strings.TrimRight(t.Spelling, " *&"), prog.Delete)
	case t.Name == "std::ostream":
		return prog.Make(prog.OpOutStream)
	case t.Name == "std::istream":
		return prog.Make(prog.OpStream, c.content(p))
	case p.Kind == contract.Path:
		text := prog.Param{Name: p.Name, Type: prog.Type{Spelling: "const char *", Class: prog.Pointer, Target: "char", Const: true}}
		return c.g.builtIn(prog.Function{
			ID: "new std::string of text", Name: "std::string", Form: prog.Constructor, Params: []prog.Param{text},
			Result: prog.PointerTo("std::string"), Noun: "name", Release: prog.Delete,
		}, c.file(p))
	case t.Name == "std::string_view":
		return prog.Make(prog.OpView, prog.Make(prog.OpBuffer, c.content(p)))
	case t.Name == api.Vector && t.Element.Base == api.Standard:
		return prog.Make(prog.OpWords, c.content(p))
	case t.Name == api.Vector:
		return prog.Value{Op: prog.OpVector, Of: c.g.short(t.Element.Spelling), Args: []prog.Value{prog.Make(prog.OpBuffer, c.content(p))}}
	}
	return prog.Make(prog.OpString, c.content(p))
}

// receiver returns the place for a new object.
func (c *call) receiver(p *contract.Param) prog.Value {
	o := c.g.Object(p.Object)
	if p.Type.Pointers != 2 {
		c.made = c.local("made", prog.Value{Op: prog.OpNew, Of: pointee(o.Pointer), Int: int64(o.InPlace)})
		if v := o.Version; v != nil {
			c.before = append(c.before, store(c.made, o.Pointer, v.Name, c.g.typeOf(v.Type), c.g.constant(v, v.Values[0])))
		}
		return c.made
	}
	place := c.local("made", prog.Value{Op: prog.OpNew, Of: o.Pointer})
	c.made = prog.Value{Op: prog.OpField, Of: prog.PointerTo(o.Pointer).Spelling, Type: pointerTo(o), Args: []prog.Value{place}}
	return place
}

func pointerTo(o *contract.Object) prog.Type {
	return prog.Type{Spelling: o.Pointer, Class: prog.Pointer}
}

func (c *call) out(p *contract.Param) prog.Value {
	switch {
	case len(p.Values) > 0:
		return c.holding(p, prog.Constant(p.Values[0], wordType))
	case p.Type.Reference && p.Type.Pointers == 0 && !p.Type.HasScalarBase():
		return c.g.construct(c.g.pointee(p.Type), prog.Delete)
	}
	return prog.Value{Op: prog.OpNew, Of: c.g.pointee(p.Type)}
}

// wordType holds any integer constant.
var wordType = prog.Type{Spelling: "int64_t", Class: prog.Integer, Bits: 64}

func (g *generator) constant(p *contract.Param, spelling string) prog.Value {
	return prog.Constant(g.short(spelling), g.elementType(p))
}

func (g *generator) elementType(p *contract.Param) prog.Type {
	switch p.Kind {
	case contract.Flags:
		return prog.Type{Spelling: "uint64_t", Class: prog.Integer, Bits: 64, Unsigned: true}
	case contract.Text:
		return prog.Type{Spelling: "const char *", Class: prog.Pointer, Target: "char", Const: true}
	default:
		return g.typeOf(p.Type)
	}
}

func (c *call) constants(p *contract.Param) prog.Value {
	switch {
	case p.Kind == contract.Flags && c.plain:
		return prog.Int(0)
	case p.Kind == contract.Flags:
		return c.hole(prog.Named(prog.OpSomeOf, c.g.list(p)), (min(len(p.Values), maxValues)+7)/8)
	case p.Object != "" && c.g.main(p.Object) != "":
		return prog.Var(c.g.main(p.Object))
	case len(p.Values) == 1:
		return c.g.constant(p, p.Values[0])
	}
	return c.oneOf(p)
}

func (c *call) oneOf(p *contract.Param) prog.Value {
	if c.plain {
		return c.g.constant(p, p.Values[0])
	}
	return c.hole(prog.Named(prog.OpOneOf, c.g.list(p)), 1)
}

const maxValues = 64

// list adds a parameter's values to the grammar, unless they are there, and returns their name.
func (g *generator) list(p *contract.Param) string {
	list := prog.List{Type: g.elementType(p)}
	for _, value := range p.Values[:min(len(p.Values), maxValues)] {
		list.Values = append(list.Values, g.short(value))
	}
	for _, other := range g.grammar.Lists {
		if other.Type == list.Type && slices.Equal(other.Values, list.Values) {
			return other.Name
		}
	}
	list.Name = g.fresh(ctext.Snake(p.Name) + "_values")
	g.grammar.Lists = append(g.grammar.Lists, list)
	return list.Name
}

func (c *call) number(p *contract.Param) prog.Value {
	low, high := int64(0), int64(math.MaxUint8)
	if p.Min != nil {
		low, high = *p.Min, max(*p.Min, *p.Min+math.MaxUint8)
	}
	if p.Max != nil {
		low, high = min(low, *p.Max), *p.Max
	}
	switch count, unbounded := uint64(high-low)+1, p.Min == nil && p.Max == nil; {
	case c.plain || count == 1:
		return prog.Int(low)
	case unbounded && p.Type.Base == api.Real:
		return c.hole(prog.Make(prog.OpFraction), 2)
	case unbounded || count == 0:
		return c.hole(prog.Make(prog.OpNumber), 2)
	case count <= 256:
		return c.hole(prog.Value{Op: prog.OpChoice, Int: low, Count: count}, 1)
	default:
		return c.hole(prog.Value{Op: prog.OpNumber, Int: low, Count: count}, 2)
	}
}

// recordBytes is how many choices the fields of a struct share.
const recordBytes = 8

// record returns a struct for the library to read.
func (c *call) record(p *contract.Param) prog.Value {
	g, r := c.g, c.g.Record(p.Object)
	spelling := g.short(r.Spelling)
	made, pointer := c.local(p.Name, prog.Value{Op: prog.OpNew, Of: spelling}), prog.PointerTo(spelling)
	filler, filled := c.follower(g.Function(r.Preset)), made
	if !c.plain {
		filler.next, filler.size, filler.locals = 0, recordBytes, map[string]bool{}
		filled = prog.Var(filler.name("made"))
	}
	var steps []prog.Step
	preset := filler.f != nil && filler.f.Obstacle() == ""
	if preset {
		filler.fixed[&filler.f.Params[0]] = filled
		steps = append(steps, prog.Eval(filler.invoke()))
	} else {
		filler.f = c.f
	}
	for i := range r.Fields {
		field := &r.Fields[i]
		switch set := store(filled, pointer.Spelling, field.Name, g.typeOf(field.Type), filler.argument(field)); {
		case !preset || field.Kind == contract.Callback:
			steps = append(steps, set)
		case !c.plain: // zero keeps the default
			steps = append(steps, prog.When(prog.Value{Op: prog.OpChoice, Count: 256, At: max(filler.next-1, 0)}, set))
		}
	}
	if steps = append(filler.before, steps...); !c.plain {
		rule := prog.Routine{Name: "fill_" + ctext.Snake(r.Name), Params: []prog.Variable{{Name: filled.Name, Type: pointer}}, Steps: steps}
		steps = []prog.Step{run(c.hole(g.rule(rule, 0, made), recordBytes))}
	}
	c.before = append(c.before, steps...)
	return made
}
