package api

import (
	"regexp"
	"slices"
	"strings"
)

// Base is what remains of a type without its pointers, references and typedefs.
type Base string

// The bases.
const (
	Other      Base = ""
	Void       Base = "void"
	Bool       Base = "bool"
	Integer    Base = "integer"
	Real       Base = "real"
	Enumerated Base = "enum"
	Struct     Base = "struct"
	Func       Base = "function"
	Standard   Base = "standard" // FILE, jmp_buf, or a class of namespace std
)

// Type is a C or C++ type.
type Type struct {
	Spelling  string     `json:"spelling"`
	Base      Base       `json:"base,omitempty"`
	Name      string     `json:"name,omitempty"`    // of the base
	Aliases   []string   `json:"aliases,omitempty"` // the typedefs on the way there
	Pointee   string     `json:"pointee,omitempty"` // what a pointer to void is seen to point to, where its typedef does not tell
	Const     bool       `json:"const,omitempty"`   // of the base
	Pointers  int        `json:"pointers,omitempty"`
	Reference bool       `json:"reference,omitempty"`
	Array     bool       `json:"array,omitempty"` // a field whose outermost pointer is really an array
	Bits      int        `json:"bits,omitempty"`
	Unsigned  bool       `json:"unsigned,omitempty"`
	Signature *Signature `json:"signature,omitempty"`
	Element   *Type      `json:"element,omitempty"` // of a vector or a smart pointer
}

// IsScalar reports whether t is a number, truth value or enumerator, passed by value.
func (t Type) IsScalar() bool {
	return t.Pointers == 0 && (!t.Reference || t.Const) && t.HasScalarBase()
}

// HasScalarBase reports whether t is a scalar or leads to one.
func (t Type) HasScalarBase() bool {
	return t.Base == Bool || t.Base == Integer || t.Base == Real || t.Base == Enumerated
}

// IsBytes reports whether t points to characters or untyped memory.
func (t Type) IsBytes() bool {
	return t.Pointers == 1 && !t.Reference && t.Pointee == "" && (t.Base == Void || t.Base == Integer && t.Bits == 8)
}

// typeTable resolves the types that clang prints. Its keys are qualified names.
type typeTable struct {
	typedefs   map[string]string
	paramNames map[string][]string // of typedefs of functions
	tags       map[string]Base
	bases      map[string][]string // of classes, direct or not
	templates  map[string]bool
	instances  map[string]string // the public name of a template's instance
}

func newTypeTable() *typeTable {
	return &typeTable{typedefs: map[string]string{}, paramNames: map[string][]string{}, tags: map[string]Base{},
		bases: map[string][]string{}, templates: map[string]bool{}, instances: map[string]string{}}
}

var (
	attributes   = regexp.MustCompile(`\s*__attribute__\(\(.*?\)\)+|\b(__restrict|restrict|volatile|_Nonnull|_Nullable)\b`)
	fixedInteger = regexp.MustCompile(`^(?:std::)?(u?)int(8|16|32|64)_t$`)
	arraySuffix  = regexp.MustCompile(`\s*\[\d*\]$`)
	stdString    = regexp.MustCompile(`^(std::)?basic_(string|string_view|istream|ostream)<char[,>]`)
)

// parse resolves a printed type, as seen from a scope such as "space::Class::".
func (tt *typeTable) parse(printed, scope string) Type {
	spelling := tt.qualify(strings.TrimSpace(attributes.ReplaceAllString(printed, "")), scope)
	t := tt.resolve(spelling, scope, 0)
	t.Spelling = spelling
	return t
}

// maxTypeDepth ends a cycle of typedefs, which `typedef struct a a` can look like.
const maxTypeDepth = 16

func (tt *typeTable) resolve(text, scope string, depth int) Type {
	text = strings.TrimSpace(attributes.ReplaceAllString(text, ""))
	switch {
	case depth > maxTypeDepth || text == "" || strings.Contains(text, "(unnamed") || strings.Contains(text, "(anonymous"):
		return Type{}
	case strings.HasSuffix(text, "&&"):
		return Type{}
	case strings.HasSuffix(text, "&"):
		t := tt.resolve(text[:len(text)-1], scope, depth+1)
		t.Reference = true
		return t
	case strings.HasSuffix(text, "*") || strings.HasSuffix(text, "*const"):
		t := tt.resolve(text[:strings.LastIndexByte(text, '*')], scope, depth+1)
		t.Pointers++
		return t
	case arraySuffix.MatchString(text):
		t := tt.resolve(arraySuffix.ReplaceAllString(text, ""), scope, depth+1)
		t.Pointers++
		t.Array = true
		return t
	case strings.Contains(text, "(") && !strings.HasSuffix(text, ">"):
		return tt.function(text, scope, depth)
	}
	text, isConst := strings.CutPrefix(text, "const ")
	t := tt.named(text, scope, depth)
	t.Const = t.Const || isConst && t.Pointers == 0
	return t
}

// function parses "R (A, B)" and "R (*)(A, B)".
func (tt *typeTable) function(text, scope string, depth int) Type {
	open := strings.IndexByte(text, '(')
	result, rest := text[:open], text[open:]
	t := Type{Base: Func}
	first, after := parenthesized(rest)
	if strings.HasPrefix(first, "*") {
		if strings.Contains(first, "(") || !strings.HasPrefix(after, "(") {
			return Type{}
		}
		t.Pointers = strings.Count(first, "*")
		first, _ = parenthesized(after)
	}
	t.Signature = &Signature{Result: tt.resolve(result, scope, depth+1)}
	t.Signature.Result.Spelling = strings.TrimSpace(result)
	for _, param := range SplitArguments(first) {
		if param == "..." {
			t.Signature.Variadic = true
		} else if param != "void" {
			paramType := tt.resolve(param, scope, depth+1)
			paramType.Spelling = param
			t.Signature.Params = append(t.Signature.Params, Param{Type: paramType})
		}
	}
	return t
}

func (tt *typeTable) named(text, scope string, depth int) Type {
	tagged := Other
	for keyword, base := range map[string]Base{"struct ": Struct, "union ": Struct, "class ": Struct, "enum ": Enumerated} {
		if rest, ok := strings.CutPrefix(text, keyword); ok {
			text, tagged = rest, base
		}
	}
	if t, ok := builtin(text); ok {
		return t
	}
	if t, ok := tt.wrapped(text, scope, depth); ok {
		return t
	}
	for _, name := range candidates(scope, text) {
		if target, ok := tt.typedefs[name]; ok && tagged == Other {
			t := tt.resolve(target, scopeOf(name), depth+1)
			t.Aliases = slices.Insert(t.Aliases, 0, name)
			if names := tt.paramNames[name]; t.Signature != nil && len(names) == len(t.Signature.Params) {
				for i := range names {
					t.Signature.Params[i].Name = names[i]
				}
			}
			return t
		}
		if base, ok := tt.tags[name]; ok {
			return Type{Base: base, Name: name}
		}
	}
	return Type{Base: tagged, Name: text}
}

// candidates lists what a name may mean in a scope, innermost first.
func candidates(scope, name string) []string {
	names := []string{scope + name}
	for scope != "" {
		scope = scopeOf(strings.TrimSuffix(scope, "::"))
		names = append(names, scope+name)
	}
	return names
}

// scopeOf returns "a::b::" for "a::b::c".
func scopeOf(name string) string {
	if i := strings.LastIndex(name, "::"); i >= 0 {
		return name[:i+2]
	}
	return ""
}

// Unqualified returns a name without its namespaces and classes.
func Unqualified(name string) string { return name[len(scopeOf(name)):] }

func builtin(name string) (Type, bool) {
	if m := fixedInteger.FindStringSubmatch(name); m != nil {
		bits := map[string]int{"8": 8, "16": 16, "32": 32, "64": 64}[m[2]]
		return Type{Base: Integer, Name: name, Bits: bits, Unsigned: m[1] == "u"}, true
	}
	if m := stdString.FindStringSubmatch(name); m != nil {
		return Type{Base: Standard, Name: "std::" + m[2]}, true
	}
	bits := 0
	switch strings.TrimPrefix(strings.TrimPrefix(name, "unsigned "), "signed ") {
	case "void":
		return Type{Base: Void}, true
	case "bool", "_Bool":
		return Type{Base: Bool, Name: "bool"}, true
	case "float", "double", "long double":
		return Type{Base: Real, Name: name}, true
	case "FILE", "_IO_FILE", "std::FILE":
		return Type{Base: Standard, Name: "FILE"}, true
	case "jmp_buf", "va_list", "__va_list_tag", "std::string", "std::string_view", "std::istream", "std::ostream":
		return Type{Base: Standard, Name: name}, true
	case "size_t", "std::size_t":
		return Type{Base: Integer, Name: "size_t", Bits: 64, Unsigned: true}, true
	case "char":
		bits = 8
	case "short":
		bits = 16
	case "int", "unsigned", "wchar_t":
		bits = 32
	case "long", "long long", "ssize_t", "ptrdiff_t", "std::ptrdiff_t":
		bits = 64
	}
	return Type{Base: Integer, Name: name, Bits: bits, Unsigned: strings.HasPrefix(name, "unsigned")}, bits > 0
}

// parenthesized splits "(inside) rest".
func parenthesized(text string) (inside, rest string) {
	depth := 0
	for i, c := range text {
		switch c {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return text[1:i], strings.TrimSpace(text[i+1:])
			}
		}
	}
	return "", ""
}

// SplitArguments splits a list at the commas outside any brackets.
func SplitArguments(list string) []string {
	var parts []string
	depth, start := 0, 0
	for i, c := range list + "," {
		switch {
		case c == '(' || c == '<' || c == '[':
			depth++
		case c == ')' || c == ']' || c == '>' && (i == 0 || list[i-1] != '-'):
			depth--
		case c == ',' && depth == 0:
			if part := strings.TrimSpace(list[start:i]); part != "" {
				parts = append(parts, part)
			}
			start = i + 1
		}
	}
	return parts
}
