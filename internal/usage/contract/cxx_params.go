package contract

import (
	"slices"
	"strings"

	"harrow/internal/library/api"
)

var namesFile = vocabulary(`file filename fname filepath load open save`)

// standardType: strings are text, vectors are bytes and streams are files, unless they receive a result.
func (in *inference) standardType(f *Function) {
	for _, p := range open(f.Params) {
		t := p.Type
		receives := !t.Const && (t.Reference || t.Pointers == 1)
		switch {
		case t.Base != api.Standard || t.Pointers > 1 || t.Pointers == 1 && t.Reference:
		case t.Name == "std::istream":
			p.Kind = File
		case t.Name == "std::ostream":
			p.Kind, f.Emits = File, true
		case receives && (t.Name == "std::string" || t.Name == "std::string_view" || t.Name == api.Vector):
			p.Kind = Out
		case t.Name == "std::string" && p.words.has(pathName) && (p.words + " " + f.words).has(namesFile):
			p.Kind = Path
		case t.Name == "std::string" || t.Name == "std::string_view":
			p.Kind = Text
		case t.Name == api.Vector && t.Element.Pointers == 0 && (t.Element.Base == api.Integer || t.Element.Base == api.Real || t.Element.Name == "std::string"):
			p.Kind = Bytes
		}
	}
}

// reference: a reference to a number receives one.
func (in *inference) reference(f *Function) {
	for _, p := range open(f.Params) {
		if p.Type.Reference && !p.Type.Const && p.Type.Pointers == 0 && p.Type.HasScalarBase() {
			p.Kind = Out
		}
	}
}

var countsOthers = vocabulary(`^(number\sof|num) (count|max|last)$`)

// typedConstant: where C++ wants an enumerator, the type says so. Flags are the constants that
// start with the same word as the default.
func (in *inference) typedConstant(f *Function) {
	onlyNumbers := true
	for i, p := range open(f.Params) {
		values, usual := in.enumerators(p.Type), f.facts.Params[i].Default
		switch {
		case !p.Type.IsScalar():
		case len(values) > 0:
			if last := len(values) - 1; last > 0 && split(values[last]).has(countsOthers) {
				values = values[:last]
			}
			if at := slices.IndexFunc(values, func(v string) bool { return api.Unqualified(v) == usual }); at > 0 {
				values[0], values[at] = values[at], values[0]
			}
			p.Kind, p.Values, p.Type.Spelling = Choice, values, p.Type.Name // as written, it may only be known inside its class
		case p.words.has(flagsName) && len(in.namesakes(usual)) > 1:
			p.Kind, p.Values = Flags, in.namesakes(usual)
		case p.Type.Name == "char" && f.Param(Text) != nil:
			p.Kind, p.Min, p.Max = Number, new(int64(1)), new(int64(127)) // to be looked for in the text, which a NUL ends
		case p.Type.Base == api.Enumerated || p.is(api.Masked) || slices.ContainsFunc(p.facts.Constants, func(c string) bool { return in.constant[c].group > 0 }):
			onlyNumbers = false
		}
	}
	if onlyNumbers {
		in.number(f)
	}
}

var combination = vocabulary(`default full all minimal none`)

// namesakes returns the integer constants whose names start with the same word as one of them.
func (in *inference) namesakes(name string) (names []string) {
	const maxFlags = 24
	first, _, _ := strings.Cut(string(split(name)), " ")
	for _, g := range in.index.Globals {
		if w := split(g.Name); isInteger(g.Type) && g.Type.Const && first != "" && strings.HasPrefix(string(w), first+" ") && !w.has(combination) {
			names = append(names, g.Name)
		}
	}
	return names[:min(len(names), maxFlags)]
}

// defaultArgument: where no rule knows what to pass, the header does. A default of null shows
// that null is allowed, and any other that it may not be.
func (in *inference) defaultArgument(f *Function) {
	omitted := false
	for i := range f.Params {
		p, declared := &f.Params[i], f.facts.Params[i]
		p.Optional = declared.Optional
		nullable := p.Type.Pointers > 0 && declared.NullDefault
		switch {
		case omitted && p.Kind == Length:
			f.forbid("%s comes after an argument that is left out", p.Name)
		case omitted, declared.Optional && !nullable && (p.Kind == "" || p.Kind == Null):
			p.Kind, p.Object, p.Of, omitted = Default, "", "", true
		case nullable && p.Kind == "":
			p.Kind = Null
		case nullable:
			p.Nullable = p.Kind == Handle || p.Kind == Text || p.Kind == File
		case p.Kind == Null && !p.is(api.NullChecked) && (p.Type.Base != api.Void || !p.words.has(contextName)):
			p.Kind = "" // what methods do with a pointer is too often out of sight
		case p.Kind == Text && declared.Optional && p.Type.Const && isCharacters(p.Type):
			p.Usual = `""`
		case p.Kind == Number || p.Kind == Flags:
			p.Usual = in.qualified(declared.Default)
		}
	}
}

// qualified returns a default argument as a harness can spell it, or nothing.
func (in *inference) qualified(name string) string {
	if i := slices.IndexFunc(in.index.Globals, func(g api.Global) bool { return api.Unqualified(g.Name) == name }); i >= 0 {
		return in.index.Globals[i].Name
	}
	return when(name == "true", name)
}
