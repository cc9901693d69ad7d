package contract

import (
	"slices"
	"strings"

	"harrow/internal/library/api"
)

func callsOutside(d *api.Definition, part string) bool {
	return slices.ContainsFunc(d.External, func(name string) bool { return strings.Contains(name, part) })
}

// catches reports whether a function sets a place for errors to unwind to, and does not send them on.
func (in *inference) catches(d *api.Definition) bool {
	return callsOutside(d, "setjmp") && !slices.ContainsFunc(d.Calls, func(i int) bool { return callsOutside(&in.index.Definitions[i], "longjmp") })
}

// throws reports whether f can reach a longjmp without passing a function that catches it.
func (in *inference) throws(f *Function) bool {
	seen := map[int]bool{}
	var from func(d *api.Definition) bool
	from = func(d *api.Definition) bool {
		return !in.catches(d) && (callsOutside(d, "longjmp") || slices.ContainsFunc(d.Calls, func(i int) bool {
			first := !seen[i]
			seen[i] = true
			return first && from(&in.index.Definitions[i])
		}))
	}
	return from(in.definition(f))
}

func (in *inference) callsDirectly(from, to *Function) bool {
	return slices.ContainsFunc(in.definition(from).Calls, func(i int) bool { return in.index.Definitions[i].Symbol == to.Symbol })
}

// protectedParser: a function that catches the errors of a parser which it calls is the way to call that one.
func (in *inference) protectedParser(f *Function) {
	if f.Param(Text, Bytes, Path) == nil || !in.catches(in.definition(f)) {
		return
	}
	for _, g := range in.Functions {
		if g.Parses && g.Object == f.Object && in.callsDirectly(f, g) && in.throws(g) {
			f.Parses, f.words = true, f.words+" "+g.words
		}
	}
}

// unwinding: its errors leave by longjmp, and the library gives callers no place to jump to. What
// feeds the object is spared, unless another function calls it and catches them: the graph cannot
// show that a callback only runs under protection. Where most functions unwind, as on an
// interpreter's stack, the others work on what only those could have put there.
func (in *inference) unwinding(f *Function) {
	if f.Object == "" || f.Role == Create || f.Role == Destroy || f.Never != "" || !in.unwinds(f.Object) {
		return
	}
	catcher := find(in.Functions, func(g *Function) bool { return g.Parses && in.catches(in.definition(g)) && in.callsDirectly(g, f) })
	switch {
	case f.Role != Feed && in.throws(f):
		f.forbid("its errors unwind past its caller")
	case f.Role == Feed && catcher != nil && in.throws(f):
		f.forbid("its errors unwind past its caller; %s catches them", catcher.Name)
	case f.Role != Feed && (f.Changes && f.Param(Callback) == nil || f.Param(Number, Choice, Flags) != nil):
		f.forbid("it may need state that only calls whose errors unwind could set up")
	}
}

// unwinds reports whether a third of an object's functions may leave by a longjmp that callers cannot catch.
func (in *inference) unwinds(object string) bool {
	if _, known := in.unwinders[object]; !known {
		all := slices.DeleteFunc(slices.Clone(in.Functions), func(f *Function) bool { return f.Object != object })
		throwing := slices.DeleteFunc(slices.Clone(all), func(f *Function) bool { return !in.throws(f) })
		in.unwinders[object] = 3*len(throwing) > len(all) && in.jumpMacro(object) == "" && len(in.With(Feed, object)) > 0
	}
	return in.unwinders[object]
}

var labelName = vocabulary(`\w*name`)

// label: a parser that takes a name beside its text only puts that in its messages.
func (in *inference) label(f *Function) {
	isLabel := func(p Param) bool {
		return p.Kind == Text && p.Type.Const && p.words.has(labelName) && !p.is(api.CString|api.Indexed)
	}
	if !f.Parses || f.Param(Bytes) != nil || !slices.ContainsFunc(f.Params, func(p Param) bool { return p.Kind == Text && !isLabel(p) }) {
		return
	}
	for i, p := range f.Params {
		if isLabel(p) {
			f.Params[i].Kind, f.Params[i].Values = Choice, []string{`"input"`}
		}
	}
}
