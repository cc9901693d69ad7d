package contract

import (
	"slices"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/library/api"
)

var versionName = vocabulary(`ver version`)

// headerVersion: a string that tells the library which header the caller was built with.
func (in *inference) headerVersion(f *Function) {
	for i, p := range open(f.Params) {
		if !isCharacters(p.Type) || !p.Type.Const || !p.words.has(versionName) || f.Role != Create {
			continue
		}
		for _, m := range in.index.Macros {
			if in.isStringMacro(m.Name) && split(m.Name).has(versionName) && (p.Values == nil || slices.Contains(in.passed(f, i), m.Name)) {
				p.Kind, p.Values = Choice, []string{m.Name}
			}
		}
	}
}

// wrappingMacro: callers go through a macro that adds the header's version, the size of a struct,
// or a null for text of which nothing else is known.
func (in *inference) wrappingMacro(f *Function) {
	for _, m := range in.index.Macros {
		list, wraps := strings.CutPrefix(m.Body, f.Name+"(")
		if !wraps || len(m.Params) == 0 {
			continue
		}
		arguments := api.SplitArguments(strings.TrimSuffix(list, ")"))
		for i, p := range open(f.Params[:min(len(arguments), len(f.Params))]) {
			fixed := !slices.ContainsFunc(slices.Collect(ctext.Identifiers(arguments[i])), oneOf(m.Params...))
			if fixed && safeValue.MatchString(arguments[i]) && (p.words.has(versionName) || strings.Contains(arguments[i], "sizeof")) {
				p.Kind, p.Values = Choice, []string{arguments[i]}
			} else if arguments[i] == "NULL" && isCharacters(p.Type) && p.Type.Const && p.facts.Uses == 0 {
				p.Kind = Null
			}
		}
	}
}

// usualText: options that are strings get the ones that the project passes.
func (in *inference) usualText(f *Function) {
	const maxValues = 16
	for i := range f.Params {
		p := &f.Params[i]
		if p.Kind != Text || f.Role != Create && f.Role != Configure {
			continue
		}
		passed := slices.DeleteFunc(slices.Clone(in.passed(f, i)), func(value string) bool {
			return value != "NULL" && value[0] != '"' && !in.isStringMacro(value) || value == "NULL" && !p.mayBeNull()
		})
		switch {
		case f.Parses && f.Input() == p && len(in.With(Create, f.Object)) > 1:
		case f.Role == Create && !in.IsMachine(f.Object) && !f.Parses:
		default:
			if at := slices.Index(passed, "NULL"); at > 0 {
				passed[0], passed[at] = passed[at], passed[0]
			} else if at < 0 && p.is(api.NullChecked) && p.mayBeNull() && !f.Parses {
				passed = slices.Insert(passed, 0, "NULL")
			}
			if len(passed) == 1 && passed[0] == "NULL" {
				passed = append(passed, `""`)
			}
			if len(passed) > 0 {
				p.Values = passed[:min(len(passed), maxValues)]
			}
		}
	}
}

func (in *inference) isStringMacro(name string) bool {
	return slices.ContainsFunc(in.index.Macros, func(m api.Macro) bool { return m.Name == name && m.Params == nil && m.Body[0] == '"' })
}
