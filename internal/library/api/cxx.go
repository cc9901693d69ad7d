package api

import (
	"regexp"
	"slices"
	"strings"
)

// The standard templates that an [Type.Element] completes.
const (
	Vector       = "std::vector"
	SmartPointer = "std::unique_ptr" // or a shared one
)

var wrapper = regexp.MustCompile(`^(?:std::)?(vector|unique_ptr|shared_ptr)<(.*)>$`)

// wrapped resolves a vector or a smart pointer.
func (tt *typeTable) wrapped(text, scope string, depth int) (Type, bool) {
	m := wrapper.FindStringSubmatch(text)
	if m == nil || len(SplitArguments(m[2])) == 0 {
		return Type{}, false
	}
	spelling := SplitArguments(m[2])[0]
	element := tt.resolve(spelling, scope, depth+1)
	element.Spelling = spelling
	if m[1] == "vector" {
		return Type{Base: Standard, Name: Vector, Element: &element}, true
	}
	return Type{Base: Standard, Name: SmartPointer, Element: &element}, true
}

// withDefault adds what a parameter's declaration says of its default argument.
func withDefault(p Param, declaration *node) Param {
	argument := declaration.child(0)
	value, known := (&constantTable{}).valueOf(argument)
	p.Optional, p.NullDefault = declaration.is(initialized), known && value == 0
	if argument.kind == "DeclRefExpr" {
		p.Default = argument.name
	} else if argument.kind == "CXXBoolLiteralExpr" && !p.NullDefault {
		p.Default = "true"
	}
	return p
}

// implement notes each pure virtual method in its class, and lets it stand for its longest
// implementation, since it has no body of its own to learn from.
func (x *Index) implement(code *program) {
	methods := map[string][]*body{}
	for _, b := range code.sorted() {
		if len(b.params) > 0 && b.params[0] == "this" {
			methods[Unqualified(b.Name)] = append(methods[Unqualified(b.Name)], b)
		}
	}
	for i := range x.Functions {
		f := &x.Functions[i]
		if !f.Pure || code.bodies[f.Symbol] != nil {
			continue
		}
		if at := slices.IndexFunc(x.Records, func(r Record) bool { return r.Name == f.Class }); at >= 0 {
			x.Records[at].Pure = append(x.Records[at].Pure, Function{Name: f.Name, Signature: f.Signature})
		}
		longest := 0
		for _, b := range methods[Unqualified(f.Name)] {
			if len(b.params) == len(f.Params) && b.Lines() > longest {
				f.Symbol, longest = b.Symbol, b.Lines()
			}
		}
	}
}

// isConstMethod tells from a method's printed type whether it leaves its object alone.
func isConstMethod(printed string) bool {
	_, qualifiers := parenthesized(printed[max(strings.IndexByte(printed, '('), 0):])
	return strings.HasPrefix(qualifiers, "const")
}
