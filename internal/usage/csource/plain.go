package csource

import (
	"cmp"
	"slices"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/usage/prog"
)

// Test says what a plain file is for, and how it notices the faults that end no process by themselves.
type Test struct {
	Title                     string
	Seconds                   int  // after which it hangs
	Exits                     bool // the library must not end the process
	ASanOptions, UBSanOptions string

	// Careful puts everything on the heap and uses every result, as a harness does. That is longer,
	// but no compiler drops a call, and no stale pointer on the stack hides a leak.
	Careful bool
}

// plain is what the printer knows of a plain file.
type plain struct {
	Test
	shared   map[string]bool   // the shared variables that callbacks read, which must exist
	bound    map[string]expr   // the values of the others
	hints    map[string]string // names for the Program's variables
	hint     string            // a name for the value at hand
	supplied string            // the file that callbacks read, if they only ever read one
	holdings
}

// holdings is what a function must release.
type holdings struct {
	objects, memory []*holding
	depth           int // of blocks, other than the one that a jump leaves
	// Within that one, early takes the declarations that must precede it.
	catching bool
	early    []node
}

type holding struct {
	variable string // the Program's
	pointer  expr
	guards   []expr // without which there is nothing to release
	depth    int
	release  func()
}

// Plain prints a straight Program as a file with a main function. It also returns the lines of its calls.
func Plain(program prog.Program, t Test) (source Source, calls []string, err error) {
	p, f := newPrinter(&prog.Grammar{Program: program}), &file{}
	for _, options := range [][2]string{{"asan", t.ASanOptions}, {"ubsan", t.UBSanOptions}} {
		if options[1] != "" {
			p.define(options[0], func() {
				p.say("%sconst char *__%s_default_options(void) { return %s; }", p.linkage(), options[0], ctext.Quote(options[1]))
			})
		}
	}
	var body file
	body.nodes(p.plainFunction("int main(void)", t), 0, Origin{})
	if t.Title != "" {
		f.text("/* " + strings.NewReplacer("*/", "* /", "/*", "/ *", "\n", " ").Replace(t.Title) + " */")
	}
	p.includes(f)
	p.body(f)
	source, err = p.finish(f)
	return source, body.lines, err
}

// plainFunction defines the function that takes the Program's steps, and returns their statements.
func (p *printer) plainFunction(head string, t Test) (body []node) {
	callbacks, _ := p.UsedRoutines()
	p.plain = &plain{Test: t, shared: p.Mentioned(callbacks...), bound: map[string]expr{}, hints: map[string]string{}}
	var supplied []string
	for v := range prog.Values(p.Steps) {
		if v.Op == prog.OpSupply {
			supplied = append(supplied, v.Args[0].Root())
		}
		for i, arg := range v.Args {
			if arg.Op == prog.OpStart {
				arg = arg.Args[0]
			}
			if arg.Op == prog.OpVar && v.Op == prog.OpCall {
				p.plain.hints[arg.Name] = cmp.Or(p.plain.hints[arg.Name], p.Function(v.Name).Params[i].Name)
			}
		}
	}
	if len(supplied) == 1 {
		p.plain.supplied = supplied[0]
	}
	p.need("<stdlib.h>")
	scope := p.scope
	p.define("main", func() {
		p.scope, p.leave = scope, ""
		var before []node
		if t.Seconds > 0 {
			p.need("<unistd.h>")
			before = p.nested(func() { p.say("alarm(%d); /* a hang ends in SIGALRM */", t.Seconds) })
		}
		end := node{text: "return 0;"}
		if t.Exits {
			before, end.text = append(before, node{text: "atexit(abort); /* the library must not end the process */"}), "_Exit(0);"
		}
		body = p.nested(p.block(p.Steps))
		function := node{kind: section, text: head, body: slices.Concat(before, body, []node{end})}
		if p.CXX {
			function.text, function.tail = head+" try", " catch (...) { _Exit(0); } /* an exception is a refusal */"
		}
		p.add(function)
	})
	return body
}

func (h *plain) holdsNothing() bool { return len(h.objects)+len(h.memory) == 0 && !h.Exits }

// plainBlock takes steps, and then releases what they made and still own.
func (p *printer) plainBlock(steps []prog.Step) {
	h := p.plain
	h.depth++
	p.steps(steps)
	for _, held := range []*[]*holding{&h.objects, &h.memory} {
		for last := len(*held) - 1; last >= 0 && (*held)[last].depth == h.depth; last = len(*held) - 1 {
			one := (*held)[last]
			*held = (*held)[:last]
			p.guarded(one.guards, one.release)
		}
	}
	h.depth--
}

func (p *printer) guarded(guards []expr, write func()) {
	if len(guards) == 0 {
		write()
	} else {
		p.when(join(conjunction, guards...), write, nil)
	}
}

// catchPlainly takes the remaining steps unless the library unwinds. Their variables outlive them.
func (p *printer) catchPlainly(s prog.Step, rest []prog.Step) {
	h, outer, jump := p.plain, p.out, p.value(s.Value)
	h.catching, h.early, p.out = true, nil, nil
	p.steps(rest)
	inner := p.out
	h.catching, p.out = false, append(outer, h.early...)
	p.add(node{kind: conditional, guard: not(call("setjmp", intType, jump.text)), body: inner})
}

// mayBeSkipped reports whether a jump can lead past the statement at hand to the releases.
func (h *plain) mayBeSkipped() bool { return h.catching && h.depth == 1 }

// beforeJump prints declarations where a jump cannot skip them.
func (p *printer) beforeJump(write func()) {
	if !p.plain.mayBeSkipped() {
		write()
		return
	}
	out := p.out
	p.out = p.plain.early
	write()
	p.plain.early, p.out = p.out, out
}

// lasting declares a variable that the releases can read.
func (p *printer) lasting(hint string, e expr) expr {
	variable := expr{text: p.local(hint), typ: e.typ}
	if p.plain.mayBeSkipped() {
		p.beforeJump(func() { p.declare("static %s;", declare(e.typ.Spelling, variable.text)) })
		p.say("%s = %s;", variable.text, e.text)
	} else {
		p.declare("%s = %s;", declare(e.typ.Spelling, variable.text), e.text)
	}
	return variable
}

// keepPlainly declares a variable for a call's result, and takes charge of what the Program owns.
func (p *printer) keepPlainly(name string, c invocation) (kept expr) {
	hint, owned, class := cmp.Or(c.Noun, "result"), c.ownsResult(), c.Result.Class
	switch automatic := !p.plain.Careful && !p.plain.catching; {
	case c.Form == prog.Constructor && owned && automatic:
		kept, owned = addressOf(p.local(hint), c.typ), false
		arguments := "{}"
		if len(c.passed) > 0 {
			arguments = call("", c.typ, c.passed...).text
		}
		if len(c.Overrides) > 0 {
			p.declare("%s %s%s;", p.subclass(c.Function), kept.object, arguments)
		} else {
			p.declare("%s %s%s;", c.Name, kept.object, arguments)
		}
	case class == prog.Smart:
		variable := p.local(hint)
		p.declare("auto %s = %s;", variable, c.text)
		kept = expr{text: variable + ".get()", typ: c.typ}
	case class == prog.Object && automatic:
		kept = addressOf(p.local(hint), c.typ)
		p.declare("auto %s = %s;", kept.object, c.text)
	case class == prog.Object:
		kept, owned = p.lasting(hint, expr{text: "new auto(" + c.text + ")", typ: c.typ}), true
	case class == prog.Reference:
		kept = addressOf(p.local(hint), c.typ)
		p.declare("%s &%s = %s;", c.Result.Spelling, kept.object, c.text)
	case owned:
		kept = p.lasting(hint, c.expr)
	default:
		kept = p.bind(hint, c.expr)
	}
	if p.scope[name] = kept; owned {
		p.holdObject(name, kept, cmp.Or(c.Release, prog.Delete))
	}
	return kept
}

func (p *printer) holdObject(variable string, pointer expr, release string) *holding {
	held := &holding{variable: variable, pointer: pointer, depth: p.plain.depth, release: func() {
		if release == prog.Delete {
			p.say("delete %s;", pointer.text)
			return
		}
		r := p.Routine(release)
		p.scope[r.Params[0].Name] = pointer
		p.steps(r.Steps)
	}}
	p.plain.objects = append(p.plain.objects, held)
	return held
}

func (h *plain) holding(variable string) *holding {
	for _, held := range slices.Concat(h.objects, h.memory) {
		if held.variable == variable && variable != "" {
			return held
		}
	}
	return nil
}

// disown notes that the Program no longer owns what a variable holds: if a condition holds, or with none for certain.
func (p *printer) disown(variable string, condition *expr) {
	h, held := p.plain, p.plain.holding(variable)
	switch null := p.value(prog.Null); {
	case held == nil:
		if condition != nil {
			p.say("(void)%s;", condition.within(prefix))
		}
	case condition == nil && !h.mayBeSkipped():
		isIt := func(other *holding) bool { return other == held }
		h.objects, h.memory = slices.DeleteFunc(h.objects, isIt), slices.DeleteFunc(h.memory, isIt)
	case held.pointer.object != "":
		held.guards = append(held.guards, not(p.lasting("gone", *cmp.Or(condition, new(integer(1))))))
	default:
		forget := func() { p.say("%s = %s;", held.pointer.text, null.text) }
		if held.guard(held.pointer); condition == nil {
			forget()
		} else {
			p.when(*condition, forget, nil)
		}
	}
}

func (h *holding) guard(condition expr) {
	if !slices.ContainsFunc(h.guards, func(e expr) bool { return e.text == condition.text }) {
		h.guards = append(h.guards, condition)
	}
}

func (p *printer) releasePlainly(variable string) {
	if held := p.plain.holding(variable); held != nil {
		p.guarded(held.guards, held.release)
		p.disown(variable, nil)
	}
}

// plainCall makes a call, and follows who owns what.
func (p *printer) plainCall(s prog.Step, c invocation) {
	checked := c.Tells() && len(s.Else) == 1 && s.Else[0].Action == prog.Exit
	certain := checked || !c.Tells()
	makes := c.Release != "" && c.Maker() >= 0
	var mayTake []string
	for i, param := range c.Params {
		if param.Passing == prog.TakenOnSuccess {
			mayTake = append(mayTake, c.values[i].Root())
		}
	}
	// The result is read where it stands, unless it is read twice or something comes between.
	reads := 0
	if c.Tells() && len(s.Then)+len(s.Else) > 0 {
		reads++
	}
	if !certain {
		if reads += len(mayTake); makes {
			reads += 2
		}
	}
	frees := slices.ContainsFunc(c.Params, func(q prog.Param) bool { return q.Free != "" || q.Passing == prog.Taken && p.plain.catching })
	worked := passes(c.expr, c.Success)
	switch {
	case s.Name != "" || c.ownsResult():
		result := p.keepPlainly(s.Name, c)
		if worked = passes(result, c.Success); c.ownsResult() && (!certain || p.plain.mayBeSkipped()) && c.Release != prog.Delete {
			p.plain.objects[len(p.plain.objects)-1].guard(result)
		}
	case reads > 1 || reads == 1 && frees:
		worked = p.lasting("worked", expr{text: compare(c.expr, c.Success.Operator, expr{text: c.Success.Operand}).text, typ: intType})
	case reads == 0:
		p.discard(c)
	}
	p.freeOuts(c)
	for i, param := range c.Params {
		if param.Passing == prog.Taken {
			p.disown(c.values[i].Root(), nil)
		}
	}
	if checked {
		p.when(not(worked), p.block(s.Else), nil)
	}
	for _, variable := range mayTake {
		if certain {
			p.disown(variable, nil)
		} else {
			p.disown(variable, &worked)
		}
	}
	if makes {
		held := p.holdObject(c.values[c.Maker()].Name, c.made(), c.Release)
		if !certain {
			held.guard(worked)
		}
		if c.Params[c.Maker()].Passing == prog.Received {
			held.guard(c.made())
		} else if certain && p.plain.mayBeSkipped() {
			held.guard(p.lasting("made", integer(1)))
		}
	}
	if certain {
		p.steps(s.Then)
	} else if len(s.Then)+len(s.Else) > 0 {
		p.when(worked, p.block(s.Then), p.block(s.Else))
	}
}
