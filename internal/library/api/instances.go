package api

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/ctext"
)

// instance is a public name for a class template with its arguments, as Document is in
// `typedef BasicDocument<char> Document`. It is how users meet a library of templates.
type instance struct {
	scope, alias string
	template     string // unqualified
	written      string
}

// maxInstances bounds the work, since each is instantiated whole.
const maxInstances = 24

var aliasDeclaration = regexp.MustCompile(`^(?:typedef ((\w+) < .*>) (\w+)|using (\w+) = ((\w+) < .*>)) $`)

// declarations yields the statements of preprocessed source that lie in no body, each with its
// namespaces. A statement ends at its semicolon or brace, and has a space after each token.
func declarations(source string) iter.Seq2[string, string] {
	return func(yield func(scope, statement string) bool) {
		var scopes []string // of the open braces: "name::", or inBody
		const inBody = "{"
		var statement strings.Builder
		for t := range ctext.Tokens(source) {
			if t.Text != "{" && t.Text != "}" && t.Text != ";" {
				statement.WriteString(t.Text + " ")
				continue
			}
			text := statement.String()
			statement.Reset()
			name, opensNamespace := strings.CutPrefix(strings.TrimPrefix(text, "inline "), "namespace ")
			if t.Text != "}" && !slices.Contains(scopes, inBody) && !yield(strings.Join(scopes, ""), text) {
				return
			}
			switch {
			case t.Text == "}":
				scopes = scopes[:max(len(scopes)-1, 0)]
			case t.Text == "{" && opensNamespace && name != "":
				scopes = append(scopes, strings.ReplaceAll(name, " ", "")+"::")
			case t.Text == "{":
				scopes = append(scopes, inBody)
			}
		}
	}
}

// findInstances reads preprocessed source for the first such name of each template.
func findInstances(source string) (instances []instance) {
	for scope, statement := range declarations(source) {
		if m := aliasDeclaration.FindStringSubmatch(statement); m != nil {
			found := instance{scope, m[3] + m[4], m[2] + m[6], m[1] + m[5]}
			if !slices.ContainsFunc(instances, func(i instance) bool { return i.scope == found.scope && i.template == found.template }) {
				instances = append(instances, found)
			}
		}
	}
	slices.SortStableFunc(instances, func(a, b instance) int { return strings.Count(a.scope, "::") - strings.Count(b.scope, "::") })
	return instances[:min(len(instances), maxInstances)]
}

// instantiations returns source that makes clang write out the instances. A member that does not
// suit the arguments is an error, which costs only that member.
func instantiations(instances []instance) string {
	var source strings.Builder
	for _, i := range instances {
		line := "template class " + i.written + ";"
		if i.scope != "" {
			line = fmt.Sprintf("namespace %s { %s }", strings.TrimSuffix(i.scope, "::"), line)
		}
		source.WriteString(line + "\n")
	}
	return source.String()
}

// instance records an instantiated class under its public name.
func (h *headers) instance(scope string, n *node) {
	alias, ok := h.types.instances[scope+n.name]
	if !ok || n.at.file != probeFile {
		return
	}
	class := *n
	class.kind, class.name = "CXXRecordDecl", Unqualified(alias)
	class.inner = slices.Clone(n.inner)
	for i, member := range class.inner {
		if member.kind == "CXXConstructorDecl" {
			renamed := *member
			renamed.name, class.inner[i] = class.name, &renamed
		}
	}
	h.record(scope, &class, alias)
}

// noteDefaults keeps a template's default arguments, which an instance lacks until a call uses them.
func (h *headers) noteDefaults(n *node) {
	if n.kind == "ParmVarDecl" && n.is(initialized) {
		h.defaults[n.at] = n
	}
	for _, member := range n.inner {
		if member.declarationDetail != nil {
			h.noteDefaults(member)
		}
	}
}

var typeName = regexp.MustCompile(`[A-Za-z_]\w*(?:::[A-Za-z_]\w*)*`)

// qualify spells a printed type so that it means the same outside its scope. From version 16 clang
// prints a type as it was written. An instance of a template gets its public name.
func (tt *typeTable) qualify(printed, scope string) string {
	if scope == "" && len(tt.instances) == 0 {
		return printed
	}
	var spelled strings.Builder
	for {
		at := typeName.FindStringIndex(printed)
		if at == nil {
			return spelled.String() + printed
		}
		before, name := printed[:at[0]], printed[at[0]:at[1]]
		if printed = printed[at[1]:]; !strings.HasSuffix(before, "::") {
			name = tt.lookUp(name, scope)
		}
		if alias, ok := tt.instances[name]; ok {
			name, printed = alias, afterArguments(printed)
		}
		spelled.WriteString(before + name)
	}
}

// lookUp returns what a name stands for in a scope, with all its own scopes.
func (tt *typeTable) lookUp(name, scope string) string {
	for _, candidate := range candidates(scope, name) {
		_, isTag := tt.tags[candidate]
		if _, isTypedef := tt.typedefs[candidate]; isTag || isTypedef || tt.templates[candidate] {
			return candidate
		}
		// It may be inherited.
		for _, base := range tt.bases[strings.TrimSuffix(strings.TrimSuffix(candidate, name), "::")] {
			_, isTag := tt.tags[base+"::"+name]
			if _, isTypedef := tt.typedefs[base+"::"+name]; isTag || isTypedef {
				return base + "::" + name
			}
		}
	}
	if t, _ := builtin("std::" + name); t.Base == Standard && name != "FILE" || wrapper.MatchString(name+"<>") && !strings.Contains(name, "::") {
		return "std::" + name // by a using directive
	}
	return name
}

// afterArguments skips the template arguments that the text starts with, if any.
func afterArguments(text string) string {
	depth := 0
	for i, c := range text {
		switch {
		case c == '<':
			depth++
		case depth == 0:
			return text[i:]
		case c == '>':
			depth--
		}
	}
	return ""
}
