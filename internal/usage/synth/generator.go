package synth

import (
	"fmt"
	"slices"
	"strings"

	"harrow/internal/library/build"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
)

// The functions that make the input's calls.
const (
	earlyCalls = "call_before_input"
	lateCalls  = "call_after_input"
)

// generator writes the source of a plan.
type generator struct {
	*plan
	state       code              // variables of the whole harness
	reset       code              // what each input starts with
	definitions []string          // lists, callbacks and the like, each before its first use
	defined     map[string]string // their names, by their content
	taken       map[string]bool   // names
	variables   map[string]*variables
	numbers     map[place][]layout.Number
}

// place is where a function is called: in a stage, or else in a slot.
type place struct {
	function string
	staged   bool
}

func newGenerator(p *plan) *generator {
	return &generator{plan: p, defined: map[string]string{}, taken: map[string]bool{}, variables: map[string]*variables{}, numbers: map[place][]layout.Number{}}
}

// fresh returns a name that nothing else in the harness has.
func (g *generator) fresh(name string) string {
	unique := name
	for n := 2; g.taken[unique] || g.Function(unique) != nil; n++ {
		unique = fmt.Sprint(name, "_", n)
	}
	g.taken[unique] = true
	return unique
}

// placeholder stands for the name in the text of a definition.
const placeholder = "\x00"

// define adds a definition, unless there is an equal one, and returns its name.
func (g *generator) define(name, text string) string {
	if _, ok := g.defined[text]; !ok {
		g.defined[text] = g.fresh(name)
		g.definitions = append(g.definitions, strings.ReplaceAll(text, placeholder, g.defined[text]))
	}
	return g.defined[text]
}

// variable adds a variable that is zero when an input starts, unless it is there.
func (g *generator) variable(spelling, name, zero string) string {
	if line := "static " + declare(spelling, name) + ";"; !slices.Contains(g.state, line) {
		g.state = append(g.state, line)
		g.reset.add("%s = %s;", name, zero)
	}
	return name
}

// cast converts untyped memory, which only C does unasked.
func (g *generator) cast(spelling, expression string) string {
	if g.Language == build.CXX {
		return "(" + unqualified(spelling) + ")" + expression
	}
	return expression
}

// body returns all of a harness between its helpers and its entry point.
func (g *generator) body(l layout.Layout) string {
	if g.classes {
		return g.classBody(l)
	}
	g.declareObjects(l)
	var functions []string
	early, late := g.callSwitch(l, true), g.callSwitch(l, false)
	everySlot := func(name string, cases code) (loop code) {
		if len(cases) > 0 {
			functions = append(functions, switchFunction(name, "arg[0]", cases))
			loop.add("for (int at = OPTION_BYTES; at < CHOICE_BYTES%s; at += SLOT_BYTES)", when(g.root != "" && !g.mayLoseRoot(), " && "+g.main(g.root)))
			loop.add("    %s(choices + at);", name)
		}
		return loop
	}
	run, configured := g.start(l), false
	for i, s := range g.stages {
		if s.role != contract.Create && !configured {
			run, configured = append(run, everySlot(earlyCalls, early)...), true
		}
		name, definition := g.stage(s)
		functions = append(functions, definition)
		run.add("%s(%s);", name, offset("choices", optionsOf(i, l)))
		if s.role == contract.Create {
			run = append(run, g.prepare(s.object)...)
		} else if s.object == g.root && g.root != "" && (i+1 < len(g.stages) || g.mayLoseRoot()) && strings.Contains(definition, g.main(g.root)+" = NULL") {
			run.add("if (!%s) return;", g.main(g.root))
		}
	}
	if !configured {
		run = append(run, everySlot(earlyCalls, early)...)
	}
	run = append(run, everySlot(lateCalls, late)...)
	functions = append(functions, function("void run_input(const uint8_t *choices)", append(g.reset, run...)))
	return strings.TrimSpace(strings.Join(slices.Concat([]string{g.state.String()}, g.definitions, functions), "\n\n"))
}

// locateNumbers tells the layout what the written calls make of their choices.
func (g *generator) locateNumbers(l *layout.Layout) {
	for i, call := range l.Calls {
		l.Calls[i].Numbers = g.numbers[place{call.Function, false}]
	}
	for i, s := range g.stages {
		stage := layout.Stage{At: optionsOf(i, *l), Choices: g.choices(s)}
		for way, f := range s.ways {
			if f != nil && len(g.numbers[place{f.ID, true}]) > 0 {
				stage.Ways = append(stage.Ways, layout.Call{Number: way, Function: f.ID, Numbers: g.numbers[place{f.ID, true}]})
			}
		}
		if len(stage.Ways) > 0 {
			l.Stages = append(l.Stages, stage)
		}
	}
}

func offset(pointer string, by int) string {
	if by == 0 {
		return pointer
	}
	return fmt.Sprint(pointer, " + ", by)
}

func switchFunction(name, selector string, cases code) string {
	return function("void "+name+"(const uint8_t *arg)", slices.Concat(code{"switch (" + selector + ") {"}, cases, code{"}"}))
}

func (g *generator) callSwitch(l layout.Layout, early bool) (cases code) {
	for _, call := range l.Calls {
		if call.Disabled == "" && call.Early == early {
			cases.addCase(call.Number, g.slotCall(g.Function(call.Function)))
		}
	}
	return cases
}

// start sets up the library, and picks what the whole input must agree on.
func (g *generator) start(l layout.Layout) (run code) {
	var once code
	for _, f := range g.with(contract.Setup, "") {
		switch {
		case len(f.Params) == 0:
			once = slices.Insert(once, 0, f.Name+"();")
		case f.Once && len(f.Params) == 1 && len(f.Params[0].Values) > 1:
			once.add("for (size_t i = 0; i < COUNT_OF(%s); i++) %s(%[1]s[i]);", g.list(&f.Params[0]), f.Name)
		default:
			once = append(once, g.setup(f)...)
		}
	}
	if len(once) > 0 {
		g.state = append(g.state, "static int library_started;")
		run.when("!library_started", append(once, "library_started = 1;")...)
	}
	if g.validator != nil && g.variables[g.validator.Params[0].Object] != nil {
		shared := &g.validator.Params[0]
		run.add("%s = ONE_OF(%s, choices[%d]);", g.main(shared.Object), g.list(shared), l.Options-slotSize)
	}
	return run
}

// setup calls a function that needs no choices.
func (g *generator) setup(f *contract.Function) code {
	c := g.newCall(f, "")
	c.plain = true
	return c.finish(c.discard(c.invoke()))
}

// prepare follows the making of an object.
func (g *generator) prepare(object string) (run code) {
	name := g.main(object)
	if object == g.root {
		run.add("if (!%s) return;", name)
		if jump := g.Object(object).Jump; jump != "" {
			run.add("if (setjmp(%s(%s))) return;", jump, name)
		}
	}
	for _, f := range g.with(contract.Setup, object) {
		if len(f.Takes()) == 1 {
			run = append(run, g.setup(f)...)
		}
	}
	return run
}
