package synth

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
)

// statements writes one call of a harness for classes, and says whether the parts must be found
// again after it.
func (x *classGenerator) statements(f *contract.Function, input string) (body code, changed bool) {
	c := x.newCall(f, input)
	c.locals = slices.Collect(maps.Values(x.pools))
	c.order()
	invocation := x.invoke(c)
	if slices.Contains(c.needs, "") {
		return nil, false // nothing gives one of its objects any more
	}
	changed = f.Frees && input == "" && f.Role != contract.Configure && x.hasParts()
	switch r := f.Result; {
	case r.Object == "" || r.Ownership == "" || x.keeper(f) == "" && (r.Ownership == contract.Borrowed || r.Type.Pointers == 0):
		return c.finish(discarded(c, invocation)), changed
	case x.keeper(f) == "":
		return c.finish(x.pointer(f, invocation) + ";"), changed
	case changed && !x.lasts(f):
		return c.finish("auto *made = "+x.pointer(f, invocation)+";", "find_parts();", x.keep(f, "made")), false
	}
	return c.finish(x.keep(f, x.pointer(f, invocation))), changed
}

func discarded(c *call, invocation string) string {
	switch t := c.f.Result.Type; {
	case t.Pointers > 0 || t.IsScalar() || t.Base == api.Void:
		return c.discard(invocation)
	default:
		return "(void)" + invocation + ";"
	}
}

// pointer turns a call into a pointer to its object, which the harness deletes if it must.
func (x *classGenerator) pointer(f *contract.Function, invocation string) string {
	switch t := f.Result.Type; {
	case t.Name == api.SmartPointer:
		return "hold(" + invocation + ")->get()"
	case t.Reference:
		return "&" + invocation
	case t.Pointers == 0:
		return "hold(" + invocation + ")"
	case f.Result.Ownership == contract.Owned:
		return "own(" + invocation + ")"
	}
	return invocation
}

func (x *classGenerator) keep(f *contract.Function, pointer string) string {
	return x.keeper(f) + "(" + pointer + when(x.lasts(f), ", LASTING") + ");"
}

func (x *classGenerator) invoke(c *call) string {
	f := c.f
	for i := range f.Params { // a length may come before its buffer
		if p := &f.Params[i]; (p.Kind == contract.Bytes || p.Kind == contract.Output) && p.Type.Base != api.Standard {
			c.declareSpan(p)
		}
	}
	var arguments []string
	for i := range f.Params {
		if p := &f.Params[i]; p.Kind != contract.Default {
			arguments = append(arguments, x.argument(c, p))
		}
	}
	switch f.Form {
	case api.Constructor:
		return "new " + x.concrete(f.Class) + "(" + strings.Join(arguments, ", ") + ")"
	case api.Method:
		return arguments[0] + "->" + api.Unqualified(f.Name) + "(" + strings.Join(arguments[1:], ", ") + ")"
	default:
		return f.Name + "(" + strings.Join(arguments, ", ") + ")"
	}
}

// concrete returns the class to construct: the library's, or one that implements its interface.
func (x *classGenerator) concrete(class string) string {
	var methods code
	for _, m := range x.Object(class).Class.Supplied {
		var types []string
		for _, p := range m.Params[1:] {
			types = append(types, p.Type.Spelling)
		}
		methods.add("%s %s(%s)%s noexcept override {%s}", m.Result.Spelling, api.Unqualified(m.Name), strings.Join(types, ", "),
			when(m.Params[0].Type.Const, " const"), when(m.Result.Base == api.Bool, " return true; "))
	}
	if len(methods) == 0 {
		return class
	}
	var definition code
	definition.nest("struct "+placeholder+" final : "+class+" {", methods, "};")
	return x.define("idle_"+noun(class), definition.String())
}

func (x *classGenerator) argument(c *call, p *contract.Param) string {
	t, argument := p.Type, ""
	switch {
	case p.Kind == contract.Handle:
		argument = x.object(c, p)
	case p.Kind == contract.Null:
		argument = "nullptr"
	case p.Kind == contract.Out && (t.Reference || t.Base == api.Standard):
		argument = when(t.Reference, "*") + "own(new " + bare(t) + "())"
	case strings.HasPrefix(t.Name, "std::") && t.Base == api.Standard && p.Kind != contract.Choice:
		argument = when(t.Pointers == 1, "&") + standard(c, p)
	case p.Kind == contract.Number && t.Base == api.Bool:
		return c.byte() + " % 2 " + map[bool]string{false: "== 1", true: "== 0"}[p.Usual == "true"]
	default:
		plain := *p // what is passed by const reference is made like a value
		if t.Reference && p.Kind != contract.Filled {
			plain.Type.Spelling = bare(t)
			p = &plain
		}
		argument = c.argument(p)
	}
	if p.Usual != "" {
		argument = c.byte() + " % 2 ? " + argument + " : " + p.Usual
	}
	if p.Nullable && argument != "nullptr" && p.Kind != contract.Handle {
		argument = c.byte() + " % 2 ? " + argument + " : nullptr"
	}
	if !x.isAmbiguous(c.f, p) || strings.HasPrefix(argument, "("+unqualified(p.Type.Spelling)+")") {
		return argument
	}
	if strings.Contains(argument, " % ") || strings.Contains(argument, " ? ") || strings.Contains(argument, " / ") {
		argument = "(" + argument + ")"
	}
	return "(" + unqualified(p.Type.Spelling) + ")" + argument
}

// isAmbiguous reports whether an argument needs its exact type to pick the right overload.
func (x *classGenerator) isAmbiguous(f *contract.Function, p *contract.Param) bool {
	if f.ID == f.Name || p.Kind != contract.Null && (p.Type.Base == api.Struct || p.Type.Base == api.Standard || p.Type.Base == api.Enumerated || p.Kind == contract.Out) {
		return false
	}
	at := slices.IndexFunc(f.Params, func(q contract.Param) bool { return q.Name == p.Name })
	return slices.ContainsFunc(x.Functions, func(g *contract.Function) bool {
		if g.Name != f.Name || len(g.Params) < len(f.Params)-countDefaults(f) {
			return false
		}
		other := g.Params[at].Type
		if p.Kind == contract.Text && p.Type.Const && !p.Nullable { // its char * prefers only a char *
			return other.IsBytes() && !other.Const && other.Name == "char"
		}
		return other.Spelling != f.Params[at].Type.Spelling
	})
}

func countDefaults(f *contract.Function) int {
	if i := slices.IndexFunc(f.Params, func(p contract.Param) bool { return p.Kind == contract.Default }); i >= 0 {
		return len(f.Params) - i
	}
	return 0
}

// bare spells a type without its const, pointer or reference.
func bare(t api.Type) string {
	return strings.TrimRight(strings.TrimPrefix(unqualified(t.Spelling), "const "), " *&")
}

// standard returns a string, a vector or a stream.
func standard(c *call, p *contract.Param) string {
	switch t := p.Type; {
	case t.Name == "std::ostream":
		return "output_stream()"
	case t.Name == "std::istream":
		return "as_stream(" + c.content(p) + ")"
	case p.Kind == contract.Path:
		return "*hold(std::string(" + c.file(p) + "))"
	case t.Name == "std::string_view":
		return "as_view(" + c.content(p) + ")"
	case t.Name == api.Vector && t.Element.Base == api.Standard:
		return "as_words(" + c.content(p) + ")"
	case t.Name == api.Vector:
		return "as_vector<" + t.Element.Spelling + ">(" + c.content(p) + ")"
	}
	return "as_string(" + c.content(p) + ")"
}

// object returns the object to pass, as the parameter wants it.
func (x *classGenerator) object(c *call, p *contract.Param) string {
	pool, pointer := x.pools[p.Object], ""
	switch {
	case p.From == contract.Scratch && p.IsTaken():
		pointer = "new " + p.Object + "()"
	case p.From == contract.Scratch:
		pointer = "own(new " + p.Object + "())"
	case p.From == contract.Child:
		pointer = c.given[c.f.Class] + "->" + api.Unqualified(x.Function(p.Of).Name) + "()"
		c.require(pointer)
	case p.From == contract.Loose:
		c.require(x.loosePools[p.Object])
		pointer = x.loosePools[p.Object] + ".take()"
	case p.Nullable && !x.has(p):
		return "nullptr"
	case p.Nullable:
		return fmt.Sprintf("%s && %s %% 2 ? %[1]s[%[3]s] : nullptr", pool, c.byte(), c.byte())
	default:
		c.require(when(x.has(p), pool))
		if pointer = pool + "[0]"; !x.Object(p.Object).Class.Single {
			pointer = pool + "[" + c.byte() + "]"
		}
	}
	if p.From == contract.Copy {
		pointer = "hold(*" + pointer + ")"
	}
	if p == &c.f.Params[0] && c.f.Form == api.Method {
		c.given[c.f.Class] = pointer
		if strings.HasSuffix(c.f.ID, " const") && x.mutable[p.Object] && x.Function(strings.TrimSuffix(c.f.ID, " const")) != nil {
			return "read_only(" + pointer + ")"
		}
	}
	return when(p.Type.Pointers == 0, "*") + pointer
}
