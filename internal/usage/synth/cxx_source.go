package synth

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
)

// classGenerator writes the source of a plan for classes.
//
// Each class has a pool of objects for calls to choose from. After a call that changes an object,
// all parts and views are forgotten, and found again from the objects that last. New parts wait in
// a pool of their own until a call places them, so that nothing can come to contain itself.
type classGenerator struct {
	*generator
	stock
	pools, loosePools map[string]string // their names, by class
	space             string            // the namespace that it opens
}

// maxWalk is how many objects of a class are asked for their parts.
const maxWalk = 12

// classBody returns all of a harness between its helpers and its entry point.
func (g *generator) classBody(l layout.Layout) string {
	g.calls = slices.DeleteFunc(slices.Clone(g.calls), func(f *contract.Function) bool {
		return !slices.ContainsFunc(l.Calls, func(c layout.Call) bool { return c.Function == f.ID && c.Disabled == "" })
	})
	x := &classGenerator{g, g.stock(), map[string]string{}, map[string]string{}, g.namespace()}
	x.declarePools()
	functions := x.partFinder()
	var run code
	everySlot := func(name string, early bool) {
		definition := x.callSwitch(name, l, early)
		if definition == "" {
			return
		}
		functions = append(functions, definition)
		run.add("for (int at = OPTION_BYTES; at < CHOICE_BYTES; at += SLOT_BYTES)")
		if early || !x.hasParts() {
			run.add("    attempt(%s, choices + at);", name)
		} else {
			run.add("    if (!attempt(%s, choices + at)) find_parts();", name)
		}
	}
	for i, s := range g.stages {
		if i == g.entry && s.role != contract.Create {
			everySlot(earlyCalls, true)
		}
		name, definition := x.stage(s, i == g.entry)
		functions = append(functions, definition)
		run.add("attempt(%s, %s);", name, offset("choices", optionsOf(i, l)))
		if i == g.entry && s.role == contract.Create {
			everySlot(earlyCalls, true)
		}
		changes := slices.ContainsFunc(s.ways, func(f *contract.Function) bool { return f != nil && f.Frees })
		if x.hasParts() && (i == g.entry || i > g.entry && changes) {
			run.add("find_parts();")
		}
	}
	everySlot(lateCalls, false)
	start := g.start(l)
	functions = append(functions, function("void run_input(const uint8_t *choices)", slices.Concat(g.reset, start, run)))
	source := strings.TrimSpace(strings.Join(slices.Concat([]string{g.state.String()}, g.definitions, functions), "\n\n"))
	return when(x.space != "", "using namespace "+x.space+";\n\n") + x.unqualify(source)
}

var guarded = regexp.MustCompile(`^(if \([\w &]+\)) (.*)`)

// callSwitch defines the function that makes the call of one slot, if there are any to make.
func (x *classGenerator) callSwitch(name string, l layout.Layout, early bool) string {
	var cases code
	renews := false
	for _, call := range l.Calls {
		if call.Disabled != "" || call.Early != early {
			continue
		}
		body, changed := x.statements(x.Function(call.Function), "")
		renews = renews || changed
		label, end := fmt.Sprintf("case %d:", call.Number), "return;"
		if changed {
			end = "break;"
		}
		switch {
		case slices.ContainsFunc(body, declaration.MatchString):
			cases.nest(label+" {", append(body, end), "}")
		case len(body) == 1 && len(x.unqualify(body[0])) < lineWidth-22:
			cases.add("%s %s %s", label, body[0], end)
		case len(body) == 1 && len(x.unqualify(body[0])) > lineWidth-8 && guarded.MatchString(body[0]):
			parts := guarded.FindStringSubmatch(body[0])
			cases = append(append(cases, label), code{parts[1], "    " + parts[2], end}.indented()...)
		default:
			cases = append(append(cases, label), append(body, end).indented()...)
		}
	}
	switch {
	case len(cases) == 0:
		return ""
	case !renews:
		return switchFunction(name, "arg[0]", cases)
	}
	body := slices.Concat(code{"switch (arg[0]) {"}, cases, code{"default: return;", "}", "find_parts();"})
	return "/* A call that may have changed an object ends in break, and any other in return. */\n" + function("void "+name+"(const uint8_t *arg)", body)
}

var acronym = regexp.MustCompile(`([A-Z])([A-Z][a-z])`)

// noun names a class in the harness.
func noun(class string) string {
	return snake(acronym.ReplaceAllString(api.Unqualified(class), "${1}_$2"))
}

func plural(noun string) string {
	if stem, ok := strings.CutSuffix(noun, "y"); ok && stem != "" && !strings.ContainsAny(stem[len(stem)-1:], "aeou") {
		return stem + "ies"
	}
	if strings.HasSuffix(noun, "es") || strings.HasSuffix(noun, "ns") || strings.HasSuffix(noun, "gs") {
		return noun
	}
	return noun + when(strings.HasSuffix(noun, "s") || strings.HasSuffix(noun, "x") || strings.HasSuffix(noun, "ch"), "e") + "s"
}

// poolName leaves out a first word that most classes share, and avoids the library's own names.
func (x *classGenerator) poolName(prefix, class string) string {
	name := noun(class)
	first, rest, _ := strings.Cut(name, "_")
	others := slices.DeleteFunc(slices.Clone(x.scope), func(c string) bool { return strings.HasPrefix(noun(c), first+"_") })
	if rest != "" && rest[0] > '9' && len(x.scope) > 2 && 2*len(others) < len(x.scope) {
		name = rest
	}
	name = prefix + plural(name)
	if slices.Contains(reserved, name) || slices.ContainsFunc(x.Functions, func(f *contract.Function) bool {
		return f.Form != api.Method && api.Unqualified(f.Name) == name || slices.Contains(strings.Split(f.Class, "::"), name) || strings.HasPrefix(f.Name, name+"::")
	}) {
		name = "all_" + name
	}
	return x.fresh(name)
}

// declarePools gives a pool to each class that a call takes.
func (x *classGenerator) declarePools() {
	declare := func(pools map[string]string, prefix, class string) {
		if pools[class] == "" {
			pools[class] = x.poolName(prefix, class)
			x.state.add("static object_pool<%s%s> %s;", when(!x.mutable[class], "const "), class, pools[class])
			x.reset.add("%s.size = 0;", pools[class])
		}
	}
	for _, f := range x.made() {
		for _, p := range f.Params {
			switch {
			case p.Kind != contract.Handle || p.From == contract.Scratch || p.From == contract.Child || !x.has(&p):
			case p.From == contract.Loose:
				declare(x.loosePools, "loose_", p.Object)
			default:
				declare(x.pools, "", p.Object)
			}
		}
	}
}

// keeper returns what puts a function's result into the pools of its class and its bases. It is
// empty if there are none.
func (x *classGenerator) keeper(f *contract.Function) string {
	class := f.Result.Object
	lineage := append([]string{class}, x.Object(class).Class.Bases...)
	pools, name := x.pools, "keep"
	if f.Result.Loose && slices.ContainsFunc(lineage, func(c string) bool { return x.loosePools[c] != "" }) {
		pools, name = x.loosePools, "keep_loose"
	}
	lineage = slices.DeleteFunc(lineage, func(c string) bool { return pools[c] == "" || lendsConst(f) && x.mutable[c] })
	switch len(lineage) {
	case 0:
		return ""
	case 1:
		return pools[lineage[0]] + ".add"
	}
	var body code
	for _, c := range lineage {
		body.add("%s.add(object, lasting);", pools[c])
	}
	overload := function(fmt.Sprintf("void %s(%s%s *object, bool lasting = false)", name, when(lendsConst(f), "const "), class), body)
	if !slices.Contains(x.definitions, overload) {
		x.definitions = append(x.definitions, overload)
	}
	return name
}

// lasts reports whether a function's result stays valid whatever else changes.
func (x *classGenerator) lasts(f *contract.Function) bool {
	return f.Result.Ownership == contract.Owned && !x.Object(f.Result.Object).Class.View
}

// fleeting lists the pools that may hold parts or views.
func (x *classGenerator) fleeting() (pools []string) {
	for _, class := range x.scope {
		if x.pools[class] != "" && slices.ContainsFunc(x.made(), func(f *contract.Function) bool { return x.IsA(f.Result.Object, class) && !x.lasts(f) }) {
			pools = append(pools, x.pools[class])
		}
		if x.loosePools[class] != "" {
			pools = append(pools, x.loosePools[class])
		}
	}
	return pools
}

func (x *classGenerator) hasParts() bool { return len(x.fleeting()) > 0 }

// partFinder defines the function that drops all parts and views, and walks to the first few again.
func (x *classGenerator) partFinder() []string {
	if !x.hasParts() {
		return nil
	}
	var body, walk code
	for _, pool := range x.fleeting() {
		body.add("%s.forget_parts();", pool)
	}
	for _, class := range x.scope {
		var steps code
		led := map[string]bool{} // one way to each other class is enough
		for _, f := range x.calls {
			if !f.Navigates || f.Params[0].Object != class || !x.has(&f.Params[0]) || !x.isWorthWalking(f) || led[f.Result.Object] && !x.IsA(class, f.Result.Object) {
				continue
			}
			led[f.Result.Object] = true
			steps.add("%s", x.keep(f, x.step(f, x.pools[class]+".all[i]")))
		}
		if len(steps) > 0 {
			walk.when("i < "+x.pools[class]+".size", steps...)
		}
	}
	if len(walk) > 0 {
		body.nest(fmt.Sprintf("for (size_t i = 0; i < %d; i++) try {", maxWalk), walk, "} catch (...) {}")
	}
	return []string{"/* A change to an object may end the life of any part, so they are all looked up again. */\n" + function("void find_parts()", body)}
}

// isWorthWalking leaves out steps to what no call takes, and those that only wrappers need.
func (x *classGenerator) isWorthWalking(f *contract.Function) bool {
	if x.pools[f.Result.Object] == "" || x.keeper(f) == "" {
		return false
	}
	wraps := func(class string) bool {
		return slices.ContainsFunc(x.With(contract.Create, class), func(g *contract.Function) bool { return g.Navigates })
	}
	if f.Form == api.Method {
		return !wraps(f.Class)
	}
	return slices.ContainsFunc(x.made(), func(g *contract.Function) bool { return g.Class != f.Class && slices.Contains(needs(g), f.Class) })
}

// step returns the pointer to which a navigation leads from an object.
func (x *classGenerator) step(f *contract.Function, from string) string {
	if f.Form == api.Constructor {
		return x.pointer(f, "new "+f.Class+"("+when(f.Params[0].Type.Pointers == 0, "*")+from+")")
	}
	invocation := from + "->" + api.Unqualified(f.Name) + "()"
	if x.Object(f.Result.Object).Class.MayBeEmpty && f.Result.Ownership == contract.Owned && f.Result.Type.Pointers == 0 {
		return "unless_empty(" + invocation + ")"
	}
	return x.pointer(f, invocation)
}

func (x *classGenerator) stage(s stage, isEntry bool) (name, definition string) {
	name, input := "call_entry", "payload"
	if !isEntry {
		name, input = x.fresh(string(s.role)+"_"+noun(s.object)), "second_payload"
	}
	if len(s.ways) == 1 {
		body, _ := x.statements(s.ways[0], input)
		return name, function("void "+name+"(const uint8_t *arg)", body)
	}
	var cases code
	for i, f := range s.ways {
		if f != nil {
			body, _ := x.statements(f, input)
			cases.addCase(i, body)
		}
	}
	return name, switchFunction(name, fmt.Sprint("arg[0] % ", len(s.ways)), cases)
}

// namespace returns the outermost one of the entries, if they are in any.
func (p *plan) namespace() string {
	space, _, qualified := strings.Cut(p.entries()[0].Name, "::")
	return when(qualified && !slices.ContainsFunc(p.Functions, func(f *contract.Function) bool { return f.Class == space }), space)
}

var qualifiedName = regexp.MustCompile(`[\w:]+\(?`)

// unqualify drops the namespace that the harness opens. Functions in lower case and other plain
// words keep it, since the C library may have them too.
func (x *classGenerator) unqualify(source string) string {
	return qualifiedName.ReplaceAllStringFunc(source, func(name string) string {
		short, inside := strings.CutPrefix(name, x.space+"::")
		first, _, _ := strings.Cut(strings.TrimSuffix(short, "("), "::")
		if x.space != "" && inside && (first != strings.ToLower(first) || strings.Contains(first, "_") && x.Object(x.space+"::"+first) != nil) {
			return short
		}
		return name
	})
}

// classHeaders lists the headers of C++ that some source needs.
func classHeaders(source string) (headers []string) {
	for header, names := range map[string]string{"string": `string\b`, "string_view": "string_view", "vector": "vector", "sstream": "[io]stringstream", "utility": "move"} {
		if regexp.MustCompile("std::" + names).MatchString(source) {
			headers = append(headers, header)
		}
	}
	return headers
}
