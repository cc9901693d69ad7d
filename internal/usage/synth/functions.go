package synth

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/prog"
)

// describe returns what Programs know of a function, and adds it to the grammar.
func (g *generator) describe(f *contract.Function) prog.Function {
	if known := g.grammar.Function(f.ID); known != nil {
		return *known
	}
	d := prog.Function{
		ID: f.ID, Name: g.short(f.Name), Shadowed: f.Shadowed, Result: g.resultType(f), Free: f.Result.Release,
		First: f.Role == contract.Setup && len(f.Params) == 0, Follows: g.predecessors(f),
	}
	if f.Gives() != "" {
		d.Noun = g.noun(f.Gives())
	}
	switch f.Form {
	case api.Method:
		d.Form, d.Name = prog.Method, api.Unqualified(f.Name)
	case api.Constructor:
		d.Form, d.Name, d.Overrides = prog.Constructor, g.short(f.Class), g.overrides(f.Class)
	case api.Free:
	}
	if operator, operand, ok := strings.Cut(f.Result.Success, " "); ok && d.Free == "" && d.Result.Class != prog.Opaque {
		d.Success = prog.Test{Operator: operator, Operand: g.short(operand)}
	}
	for i := range f.Params {
		if p := &f.Params[i]; p.Kind != contract.Default {
			d.Params = append(d.Params, g.parameter(f, p, d.Tells()))
		}
	}
	if f.Result.Object != "" && f.Result.Ownership != "" && d.Form != prog.Constructor && (d.Result.Class == prog.Pointer || d.Result.Class == prog.Smart) {
		d.Success = prog.Test{Operator: "!=", Operand: "NULL"}
	}
	switch owned := f.Result.Ownership == contract.Owned && f.Result.Object != "" && d.Result.Class == prog.Pointer; {
	case f.Role == contract.Destroy:
	case g.classes && (owned || d.Form == prog.Constructor):
		d.Release = prog.Delete
	case !g.classes && (owned || f.Param(contract.New) != nil):
		d.Release = g.releaser(f.Gives())
	case !g.classes && d.Maker() < 0:
		g.releaseContents(f, &d)
	}
	g.grammar.Functions = append(g.grammar.Functions, d)
	return d
}

// releaseContents takes what a call leaves in the caller's struct for an object that it has made there.
func (g *generator) releaseContents(f *contract.Function, d *prog.Function) {
	at := slices.IndexFunc(f.Params, func(p contract.Param) bool { return len(p.Contents) > 0 })
	if at < 0 || at >= len(d.Params) {
		return
	}
	p, holder := f.Params[at], prog.Var("holder")
	r := prog.Routine{Name: "empty_" + ctext.Snake(p.Type.Name), Releases: true, Params: []prog.Variable{{Name: holder.Name, Type: d.Params[at].Type}}}
	for _, c := range p.Contents {
		place := holder
		if c.Member != "" {
			place = prog.Make(prog.OpAddress, prog.Named(prog.OpField, c.Member, holder))
		}
		if g.Function(c.Release).Never == "" {
			r.Steps = append(r.Steps, prog.Eval(g.apply(c.Release, place)))
		}
	}
	if len(r.Steps) == 0 {
		return
	}
	d.Params[at].Passing, d.Release = prog.Filled, g.define(&g.grammar.Routines, r)
	if record := g.Record(p.Object); record != nil && record.Preset != "" && g.Function(record.Preset).Obstacle() == "" {
		d.Follows = append(d.Follows, []string{record.Preset})
	}
}

func (g *generator) parameter(f *contract.Function, p *contract.Param, tells bool) prog.Param {
	q := prog.Param{Name: p.Name, Type: g.typeOf(p.Type), Exact: g.isAmbiguous(f, p)}
	switch {
	case p.Kind == contract.Null:
		q.Type.Class = prog.Pointer
	case f.Role == contract.Destroy:
	case f.Form == api.Method && p == &f.Params[0]:
		q.Type = prog.PointerTo(when(p.Type.Const, "const ") + g.short(p.Object))
		q.Exact = strings.HasSuffix(f.ID, " const") && g.Function(strings.TrimSuffix(f.ID, " const")) != nil
	case p.Kind == contract.New && p.Type.Pointers == 2:
		q.Passing = prog.Received
	case p.Kind == contract.New, p.Kind == contract.Out && g.Record(p.Object) != nil && q.Type.Class == prog.Pointer:
		q.Passing = prog.Filled
	case p.Kind == contract.Out && len(p.Values) == 0:
		q.Free = p.Release
	case !p.IsTaken() || p.Kind != contract.File && (p.Kind != contract.Handle || g.main(p.Object) == "") || q.Type.Class != prog.Pointer:
	case p.Transfer == contract.TakenOnSuccess && tells:
		q.Passing = prog.TakenOnSuccess
	default:
		q.Passing = prog.Taken
	}
	return q
}

// predecessors lists what a shortened Program must still call before a function.
func (g *generator) predecessors(f *contract.Function) (lists [][]string) {
	ids := func(fits func(*contract.Function) bool) {
		var list []string
		for _, other := range g.made() {
			if fits(other) {
				list = append(list, other.ID)
			}
		}
		if len(list) > 0 {
			lists = append(lists, list)
		}
	}
	ids(func(other *contract.Function) bool { return slices.Contains(f.After, other.ID) })
	ids(func(other *contract.Function) bool { return other.Name == f.Closes })
	if f.Role == contract.Drive || f.Role == contract.Pull || f.Role == contract.Step || g.Advances(f) && g.writes(f.Object) {
		ids(func(other *contract.Function) bool { return other.Role == contract.Attach && other.Object == f.Object })
	}
	return lists
}

// writes reports whether the harness uses an object as a writer.
func (p *plan) writes(object string) bool {
	return p.isSink(object) || object == p.root && p.side == contract.Writer
}

// overrides returns the methods of an interface that the harness implements.
func (g *generator) overrides(class string) (methods []prog.Override) {
	for _, m := range g.Object(class).Class.Supplied {
		method := prog.Override{Name: api.Unqualified(m.Name), Result: g.typeOf(m.Result), Const: m.Params[0].Type.Const}
		for _, p := range m.Params[1:] {
			method.Params = append(method.Params, g.short(p.Type.Spelling))
		}
		methods = append(methods, method)
	}
	return methods
}

// construct calls a constructor that the index need not list: the default one, or that of a copy.
func (g *generator) construct(class, release string, from ...prog.Value) prog.Value {
	d := prog.Function{
		ID: "new " + class + when(release == "", " to give away"), Name: g.short(class), Form: prog.Constructor,
		Result: prog.PointerTo(g.short(class)), Noun: ctext.Snake(api.Unqualified(class)), Release: release,
	}
	if len(from) > 0 {
		d.ID, d.Params = "copy of "+class, []prog.Param{{Name: "original", Type: prog.Type{Spelling: "const " + d.Name, Class: prog.Reference}}}
	}
	return g.builtIn(d, from...)
}

func (g *generator) builtIn(d prog.Function, args ...prog.Value) prog.Value {
	if g.grammar.Function(d.ID) == nil {
		g.grammar.Functions = append(g.grammar.Functions, d)
	}
	return prog.Named(prog.OpCall, d.ID, args...)
}

// apply calls a function on arguments that are at hand.
func (g *generator) apply(name string, args ...prog.Value) prog.Value {
	at := slices.IndexFunc(g.Functions, func(f *contract.Function) bool { return f.ID == name })
	if at < 0 {
		at = slices.IndexFunc(g.Functions, func(f *contract.Function) bool { return f.Name == name })
	}
	return prog.Named(prog.OpCall, g.describe(g.Functions[at]).ID, args...)
}

func (g *generator) typeOf(t api.Type) prog.Type {
	typ := prog.Type{Spelling: g.short(unqualified(strings.TrimRight(t.Spelling, " &")))}
	switch {
	case t.Reference && !t.IsScalar():
		typ.Spelling, typ.Class = g.short(strings.TrimRight(t.Spelling, " &")), prog.Reference
	case t.Pointers > 0:
		if typ.Class, typ.Const = prog.Pointer, t.Const; t.Pointers == 1 && t.Base == api.Void {
			typ.Target = "void"
		} else if t.Pointers == 1 && t.Base == api.Integer {
			typ.Target = t.Name
		}
	case t.Base == api.Integer:
		typ.Class, typ.Bits, typ.Unsigned = prog.Integer, t.Bits, t.Unsigned
	case t.Base != api.Void:
		typ.Class = cmp.Or(map[api.Base]prog.Class{api.Bool: prog.Bool, api.Real: prog.Real, api.Enumerated: prog.Enum}[t.Base], prog.Object)
	}
	return typ
}

func (g *generator) resultType(f *contract.Function) prog.Type {
	r, t := f.Result, g.typeOf(f.Result.Type)
	if pools, ok := g.shelf.(*pools); ok && r.Object != "" && r.Ownership != "" {
		class := when(lendsConst(f), "const ") + g.short(r.Object)
		switch {
		case t.Class == prog.Pointer || f.Form == api.Constructor:
			return prog.PointerTo(class)
		case len(pools.homes(f)) == 0:
		case r.Type.Name == api.SmartPointer:
			return prog.Type{Spelling: class, Class: prog.Smart}
		default:
			return prog.Type{Spelling: class, Class: t.Class}
		}
	}
	if t.Class == prog.Object || t.Class == prog.Reference {
		return prog.Type{Class: prog.Opaque}
	}
	return t
}

// isAmbiguous reports whether an argument needs its exact type to pick the right overload.
func (g *generator) isAmbiguous(f *contract.Function, p *contract.Param) bool {
	if f.ID == f.Name || p.Kind != contract.Null && (p.Type.Base == api.Struct || p.Type.Base == api.Standard || p.Type.Base == api.Enumerated || p.Kind == contract.Out) {
		return false
	}
	at := slices.IndexFunc(f.Params, func(q contract.Param) bool { return q.Name == p.Name })
	passed := slices.IndexFunc(append(slices.Clone(f.Params), contract.Param{Kind: contract.Default}), func(q contract.Param) bool { return q.Kind == contract.Default })
	return slices.ContainsFunc(g.Functions, func(other *contract.Function) bool {
		if other.Name != f.Name || len(other.Params) < passed {
			return false
		}
		t := other.Params[at].Type
		if p.Kind == contract.Text && p.Type.Const && !p.Nullable { // its char * prefers only a char *
			return t.IsBytes() && !t.Const && t.Name == "char"
		}
		return t.Spelling != p.Type.Spelling
	})
}

// unqualified drops the const of the variable itself from a type.
func unqualified(spelling string) string {
	if !strings.Contains(spelling, "*") {
		return strings.TrimPrefix(spelling, "const ")
	}
	return strings.TrimSuffix(spelling, "const")
}

// pointee spells what a pointer or a reference leads to.
func (g *generator) pointee(t api.Type) string {
	spelling := g.short(unqualified(t.Spelling))
	switch {
	case t.Reference:
		return strings.TrimRight(spelling, " &")
	case t.Pointers == 1 && (t.Base == api.Integer || t.Base == api.Real) && !strings.HasSuffix(spelling, "*"):
		return t.Name
	}
	return pointee(spelling)
}

func pointee(pointer string) string {
	if spelling, ok := strings.CutSuffix(pointer, "*"); ok {
		return strings.TrimSpace(spelling)
	}
	return "__typeof__(*(" + pointer + ")0)"
}

// namespace returns the outermost one of the entries, if they are in any.
func (p *plan) namespace() string {
	space, _, qualified := strings.Cut(p.entries()[0].Name, "::")
	return when(p.classes && qualified && !slices.ContainsFunc(p.Functions, func(f *contract.Function) bool { return f.Class == space }), space)
}

var qualifiedName = regexp.MustCompile(`[\w:]+`)

// short drops the namespace that the harness opens from one of the library's names or types.
// Functions in lower case and other plain words keep it, since the C library may have them too.
func (g *generator) short(spelling string) string {
	space := g.grammar.Namespace
	return qualifiedName.ReplaceAllStringFunc(spelling, func(name string) string {
		rest, inside := strings.CutPrefix(name, space+"::")
		first, _, _ := strings.Cut(rest, "::")
		if space != "" && inside && (first != strings.ToLower(first) || strings.Contains(first, "_") && g.Object(space+"::"+first) != nil) {
			return rest
		}
		return name
	})
}
