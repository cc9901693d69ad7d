package api

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// headers collects the declarations that a user of the public headers sees.
type headers struct {
	index    *Index
	types    *typeTable
	text     *sourceText
	unnamed  map[uint64]*node // tags that wait for a typedef to name them
	declared map[string]bool  // symbols
	defaults map[place]*node  // the parameters of templates that have a default argument
}

func (h *headers) visit(scope string, n *node) {
	switch n.kind {
	case "TypedefDecl", "TypeAliasDecl":
		h.typedef(scope, n)
	case "RecordDecl", "CXXRecordDecl":
		if n.name == "" {
			h.unnamed[n.id] = n
		} else if !n.is(implicit) {
			h.record(scope, n, n.value+" "+scope+n.name)
		}
	case "ClassTemplateDecl":
		if h.types.templates[scope+n.name] = true; h.types.instances[scope+n.name] != "" {
			h.noteDefaults(n)
		}
	case "ClassTemplateSpecializationDecl":
		h.instance(scope, n)
	case "EnumDecl":
		h.enum(scope, n)
	case "FunctionDecl":
		h.function(scope, n, "")
	case "VarDecl":
		if !n.is(static) {
			h.index.Globals = append(h.index.Globals, Global{Name: scope + n.name, Type: h.typeOf(n, scope)})
		}
	}
}

func (h *headers) typeOf(n *node, scope string) Type {
	t := h.types.parse(n.typ, scope)
	if t.Base == Other && n.desugared != "" {
		spelling := t.Spelling
		t = h.types.parse(n.desugared, scope)
		t.Spelling = spelling
	}
	return t
}

func (h *headers) typedef(scope string, n *node) {
	name := scope + n.name
	if tag := h.unnamed[n.child(0).target]; tag != nil {
		delete(h.unnamed, tag.id)
		tag.name = n.name
		if tag.kind == "EnumDecl" {
			h.types.tags[name] = Enumerated
			h.index.Enums[len(h.index.Enums)-1].Name = name
		} else {
			h.record(scope, tag, name)
		}
		return
	}
	target := h.types.qualify(n.typ, scope)
	if target == name { // an instance's own name
		return
	}
	h.types.typedefs[name] = target
	if n.desugared != "" && h.types.parse(n.typ, scope).Base == Other {
		h.types.typedefs[name] = h.types.qualify(n.desugared, scope)
	}
	if strings.Contains(n.typ, "(") && n.at.file != "" {
		h.types.paramNames[name] = h.text.paramNames(n.at)
	}
}

func (h *headers) enum(scope string, n *node) {
	if n.at.file == probeFile {
		h.probe(n.child(0))
		return
	}
	enum, prefix, next := Enum{}, scope, int64(0)
	if n.name == "" {
		h.unnamed[n.id] = n
	} else {
		enum.Name = scope + n.name
		h.types.tags[enum.Name] = Enumerated
	}
	if n.is(scoped) {
		prefix = enum.Name + "::"
	}
	for _, constant := range n.inner {
		if constant.kind == "EnumConstantDecl" {
			if value, ok := constantValue(constant); ok {
				next = value
			}
			enum.Values = append(enum.Values, Constant{prefix + constant.name, next})
			next++
		}
	}
	h.index.Enums = append(h.index.Enums, enum)
}

func (h *headers) probe(constant *node) {
	i, err := strconv.Atoi(strings.TrimPrefix(constant.name, probePrefix))
	if value, ok := constantValue(constant); ok && err == nil && i >= 0 && i < len(h.index.Macros) {
		h.index.Macros[i].Value = &value
	}
}

func constantValue(constant *node) (int64, bool) {
	if n := constant.child(0); n.kind == "ConstantExpr" || n.kind == "IntegerLiteral" {
		return parseInteger(n.value)
	}
	return 0, false
}

func parseInteger(text string) (int64, bool) {
	if value, err := strconv.ParseInt(text, 10, 64); err == nil {
		return value, true
	}
	value, err := strconv.ParseUint(text, 10, 64)
	return int64(value), err == nil
}

func (h *headers) record(scope string, n *node, spelling string) {
	name := scope + n.name
	h.types.tags[name] = Struct
	if !n.is(complete) {
		return
	}
	r := Record{Name: name, Spelling: spelling, Union: n.value == "union", Abstract: n.is(abstract), Trivial: n.is(trivial)}
	for _, base := range n.bases {
		r.Bases = append(r.Bases, h.types.parse(base, scope).Name)
		h.types.bases[name] = slices.Concat(h.types.bases[name], r.Bases[len(r.Bases)-1:], h.types.bases[r.Bases[len(r.Bases)-1]])
	}
	public, constructors := n.value != "class", 0
	for _, member := range n.inner {
		switch {
		case member.kind == "AccessSpecDecl":
			public = member.value == "public"
		case member.is(implicit) || member.declarationDetail == nil:
		case member.kind == "CXXDestructorDecl":
			r.Class, r.Sealed = true, !public || member.is(deleted)
		case isFunction(member):
			r.Class = true
			if member.kind == "CXXConstructorDecl" {
				constructors++
			}
			if public {
				h.function(name+"::", member, name)
			}
		case !public:
			r.Class = true
		case member.kind == "FieldDecl":
			r.Fields = append(r.Fields, Param{Name: member.name, Type: h.typeOf(member, name+"::")})
		case n.kind == "RecordDecl": // C has no nested scopes
			h.visit(scope, member)
		case member.kind != "VarDecl":
			h.visit(name+"::", member)
		}
	}
	if (r.Class || n.kind == "CXXRecordDecl" && !r.Trivial) && constructors == 0 {
		h.index.Functions = append(h.index.Functions, Function{
			Name: name + "::" + n.name, Form: Constructor, Class: name, File: n.at.file, Line: int(n.at.line),
			Signature: Signature{Result: h.types.parse(name+" *", "")},
		})
	}
	h.index.Records = append(h.index.Records, r)
}

func (h *headers) function(scope string, n *node, class string) {
	symbol := symbolOf(n)
	signature := h.types.parse(n.typ, scope).Signature
	if n.is(implicit|deleted) || n.kind == "CXXConversionDecl" || signature == nil || h.declared[symbol] {
		return
	}
	h.declared[symbol] = true
	f := Function{
		Name: scope + n.name, Symbol: symbol, Class: class, File: n.at.file, Line: int(n.at.line),
		Signature: Signature{Result: signature.Result, Variadic: signature.Variadic},
		Comment:   h.text.comment(n.at, n.lastLine), NoReturn: strings.Contains(n.typ, "noreturn"), Virtual: n.is(virtual), Pure: n.is(pure),
	}
	if n.kind == "CXXConstructorDecl" {
		f.Form, f.Result = Constructor, h.types.parse(class+" *", "")
	} else if hasThis(n) {
		this := class + " *"
		if isConstMethod(n.typ) {
			this = "const " + this
		}
		f.Form, f.Params = Method, []Param{{Name: "this", Type: h.types.parse(this, "")}}
	}
	for _, child := range n.inner {
		switch child.kind {
		case "ParmVarDecl":
			f.Params = append(f.Params, withDefault(Param{Name: child.name, Type: h.typeOf(child, scope)}, cmp.Or(h.defaults[child.at], child)))
		case "DeprecatedAttr":
			f.Deprecated = true
		case "C11NoReturnAttr", "CXX11NoReturnAttr":
			f.NoReturn = true
		}
	}
	h.index.Functions = append(h.index.Functions, f)
}

func hasThis(n *node) bool { return n.kind != "FunctionDecl" && !n.is(static) }

// symbolOf names a function uniquely in the library.
func symbolOf(n *node) string {
	symbol := cmp.Or(n.symbol, n.name)
	if n.kind == "FunctionDecl" && n.is(static) {
		return n.at.file + ":" + symbol
	}
	return symbol
}

// identify gives each function an ID that tells it from its overloads.
func identify(functions []Function) {
	overloads := map[string]int{}
	for _, f := range functions {
		overloads[f.Name]++
	}
	for i := range functions {
		f := &functions[i]
		if f.ID = f.Name; overloads[f.Name] == 1 {
			continue
		}
		var types []string
		for _, p := range f.Params {
			types = append(types, p.Type.Spelling)
		}
		suffix := ""
		if f.Form == Method {
			if types = slices.Delete(types, 0, 1); f.Params[0].Type.Const {
				suffix = " const"
			}
		}
		f.ID += "(" + strings.Join(types, ", ") + ")" + suffix
	}
}
