package api

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"harrow/internal/base/ctext"
)

// templateCall is a way in which the project calls a function template with text and other literals.
// Nothing else tells what a template of any arguments is meant for.
type templateCall struct {
	name  string // qualified
	types string // of the arguments, with commas between them
}

const (
	callPrefix = "harrow_call_"
	textType   = "const char *"
	// Each call is instantiated, and takes a place in a harness.
	maxTemplateCalls, maxCallsOfTemplate = 32, 12
)

var templateDeclaration = regexp.MustCompile(`^template < .*? (\w+) \( `)

// findTemplates reads preprocessed source for function templates, and returns their scopes by their names. The shortest wins.
func findTemplates(source string) map[string]string {
	scopes := map[string]string{}
	for scope, statement := range declarations(source) {
		m := templateDeclaration.FindStringSubmatch(statement)
		if m == nil {
			continue
		}
		if known, ok := scopes[m[1]]; !ok || len(scope) < len(known) {
			scopes[m[1]] = scope
		}
	}
	return scopes
}

// templateCalls returns the commonest calls of the templates in the project's tests and examples.
func templateCalls(scopes map[string]string, users []user) (calls []templateCall) {
	counts := map[templateCall]int{}
	for _, u := range users {
		for i, t := range u.tokens {
			scope, isTemplate := scopes[t.Text]
			if !isTemplate || t.Kind != ctext.Identifier || i == 0 || u.tokens[i-1].Text == "." || u.tokens[i-1].Text == "->" {
				continue
			}
			if types := literalTypes(u.tokens[i+1:]); slices.Contains(types, textType) {
				counts[templateCall{scope + t.Text, strings.Join(types, ",")}]++
			}
		}
	}
	taken := map[string]int{}
	for _, c := range slices.SortedFunc(maps.Keys(counts), func(a, b templateCall) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a.name, b.name), strings.Compare(a.types, b.types))
	}) {
		if taken[c.name]++; taken[c.name] <= maxCallsOfTemplate && len(calls) < maxTemplateCalls {
			calls = append(calls, c)
		}
	}
	return calls
}

// literalTypes returns the types of the arguments that the tokens start with, or nil unless all are literals.
func literalTypes(tokens []token) (types []string) {
	for i := 0; i+2 < len(tokens) && tokens[i].Text == map[bool]string{true: "(", false: ","}[i == 0]; i += 2 {
		if tokens[i+1].Text == "-" && tokens[i+1].Kind != ctext.String && i+3 < len(tokens) {
			i++
		}
		kind := literalType(tokens[i+1].Token)
		if kind == "" {
			return nil
		}
		if types = append(types, kind); tokens[i+2].Text == ")" {
			return types
		}
	}
	return nil
}

func literalType(t ctext.Token) string {
	_, isInteger := ctext.Integer(t.Text)
	switch suffix := strings.ToLower(t.Text[len(strings.TrimRight(t.Text, "uUlL")):]); {
	case t.Kind == ctext.String:
		return textType
	case t.Text == "true" || t.Text == "false":
		return "bool"
	case t.Kind != ctext.Number:
		return ""
	case !isInteger && strings.HasSuffix(t.Text, "f"):
		return "float"
	case !isInteger:
		return "double"
	case strings.Contains(suffix, "u"):
		return "unsigned long long"
	case suffix != "":
		return "long long"
	}
	return "int"
}

// callers returns source that makes each call, so that clang instantiates its template.
func callers(calls []templateCall) string {
	var source strings.Builder
	for n, c := range calls {
		var params, arguments []string
		for i, spelling := range strings.Split(c.types, ",") {
			params, arguments = append(params, fmt.Sprintf("%s a%d", spelling, i)), append(arguments, fmt.Sprint("a", i))
		}
		fmt.Fprintf(&source, "void %s%d(%s) { %s(%s); }\n", callPrefix, n, strings.Join(params, ", "), c.name, strings.Join(arguments, ", "))
	}
	return source.String()
}

// templateCall declares the function that one of the callers has instantiated, if it compiled. u has seen all of the headers.
func (h *headers) templateCall(calls []templateCall, u *unit, caller *node) {
	n, err := strconv.Atoi(strings.TrimPrefix(caller.name, callPrefix))
	if err != nil || n >= len(calls) {
		return
	}
	c := calls[n]
	for _, made := range lower(caller, u.constants).calls {
		callee := u.declared[made.callee.id]
		at := slices.IndexFunc(u.bodies, func(b *body) bool { return b.Symbol == callee.symbol })
		if at < 0 || callee.name != Unqualified(c.name) || h.declared[callee.symbol] {
			continue
		}
		h.declared[callee.symbol] = true
		f := Function{Name: c.name, Symbol: callee.symbol, File: u.bodies[at].File, Line: u.bodies[at].FirstLine, Instance: true}
		f.Result = h.types.parse("void", "")
		for i, spelling := range strings.Split(c.types, ",") {
			f.Params = append(f.Params, Param{Name: fmt.Sprint("argument_", i+1), Type: h.types.parse(spelling, "")})
		}
		h.index.Functions = append(h.index.Functions, f)
	}
}
