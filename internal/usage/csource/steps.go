package csource

import (
	"cmp"
	"fmt"
	"strings"

	"harrow/internal/usage/prog"
)

func (p *printer) steps(steps []prog.Step) {
	for i, s := range steps {
		switch {
		case s.Action == prog.Catch && p.plain != nil:
			p.catchPlainly(s, steps[i+1:])
			return
		case s.Action == prog.Choose:
			p.choose(s, i+1 < len(steps))
		default:
			p.step(s)
		}
	}
}

// block returns what prints some steps as a block.
func (p *printer) block(steps []prog.Step) func() {
	if p.plain != nil {
		return func() { p.plainBlock(steps) }
	}
	return func() { p.steps(steps) }
}

func (p *printer) step(s prog.Step) {
	switch s.Action {
	case prog.Do:
		p.do(s)
	case prog.If:
		p.when(p.value(s.Value), p.block(s.Then), p.block(s.Else))
	case prog.Loop:
		count, counter := p.value(s.Value), ""
		body := p.nested(func() {
			counter = p.local("i")
			p.scope[s.Name] = expr{text: counter, typ: sizeType}
			p.block(s.Then)()
		})
		p.add(node{kind: block, text: fmt.Sprintf("for (size_t %s = 0; %[1]s < %s; %[1]s++)", counter, count.text), body: body})
	case prog.Break:
		p.say("break;")
	case prog.Leave:
		if p.leave == "" {
			p.refuse("a step that leaves")
		} else if s.Value.Op != "" {
			p.say("return %s;", p.value(s.Value).text)
		} else {
			p.say("%s", p.leave)
		}
	case prog.Exit:
		if p.plain != nil && p.plain.holdsNothing() {
			p.say("return 0;")
		} else {
			p.say("_Exit(0);")
		}
	case prog.Try:
		p.add(node{kind: attempt, body: p.nested(p.block(s.Then)), orElse: p.nested(p.block(s.Else))})
	case prog.Catch:
		p.when(call("setjmp", intType, p.value(s.Value).text), func() { p.say("%s", p.leave) }, nil)
	case prog.Run:
		p.say("%s;", p.apply(s.Value).text)
	case prog.EachSlot:
		p.choices = "arg + at"
		p.add(node{kind: section, text: "for (int at = OPTION_BYTES; at < CHOICE_BYTES; at += SLOT_BYTES)", body: p.nested(p.block(s.Then))})
		p.choices = "arg"
	case prog.EachItem:
		count := p.helped("COUNT_OF", sizeType, p.list(p.List(s.Name)))
		p.add(node{kind: block, text: "for (size_t i = 0; i < " + count.text + "; i++)", body: p.nested(p.block(s.Then))})
	default:
		p.refuse("a step of the kind " + s.Action)
	}
}

// choose prints a switch. If steps follow it, a case that leaves skips them.
func (p *printer) choose(s prog.Step, followed bool) {
	if s.Value.Count == 1 {
		p.production = &s.Cases[0]
		for _, n := range p.nested(p.block(s.Cases[0].Steps)) {
			n.production = p.production
			p.out = append(p.out, n)
		}
		p.production = nil
		return
	}
	var labels []node
	for i, c := range s.Cases {
		end := "break;"
		if last := len(c.Steps) - 1; last >= 0 && c.Steps[last].Action == prog.Leave {
			if c.Steps = c.Steps[:last]; followed {
				end = p.leave
			}
		}
		labels = append(labels, p.label(&s.Cases[i], end, p.block(c.Steps)))
	}
	if followed {
		labels = append(labels, node{kind: label, text: "default:", tail: p.leave})
	}
	p.add(node{kind: section, text: "switch (" + p.value(s.Value).text + ")", body: labels})
}

func (p *printer) label(c *prog.Case, end string, write func()) node {
	p.production = c
	defer func() { p.production = nil }()
	return node{kind: label, text: fmt.Sprintf("case %d:", c.Number), body: p.nested(write), tail: end, production: c}
}

func (p *printer) do(s prog.Step) {
	switch v := s.Value; {
	case v.Op == prog.OpCall:
		p.callStep(s)
	case s.Name != "" && v.Op.Allocates() && p.plain != nil:
		p.scope[s.Name] = p.allocatePlainly(s.Name, v)
	case s.Name != "":
		p.bind(s.Name, p.value(v))
	case v.Op == prog.OpRelease && p.plain != nil:
		p.releasePlainly(v.Args[0].Root())
	default:
		p.effect(v)
	}
}

// bind declares a variable.
func (p *printer) bind(name string, e expr) expr {
	variable := expr{text: p.local(cmp.Or(name, "result")), typ: e.typ}
	p.declare("%s = %s;", declare(e.typ.Spelling, variable.text), e.text)
	p.scope[name] = variable
	return variable
}

func (p *printer) effect(v prog.Value) {
	if v.Op == prog.OpRead {
		p.say("%s = (int)%s;", p.need("noted"), p.value(v).text)
		return
	}
	switch args := p.values(v.Args); v.Op {
	case prog.OpAssign:
		if _, local := p.scope[v.Name]; p.plain != nil && !local && !p.plain.shared[v.Name] {
			p.plain.bound[v.Name] = args[0]
			return
		}
		variable := p.variable(v.Name)
		p.say("%s = %s;", variable.text, p.convert(args[0], variable.typ, false).text)
	case prog.OpStore:
		place := field(v, args[0])
		if v.Type.Spelling == "" && p.CXX && v.Type.Class == prog.Pointer {
			place.typ.Spelling = "decltype(" + place.text + ")"
		}
		p.say("%s = %s;", place.text, p.convert(args[1], place.typ, false).text)
	case prog.OpRelease:
		p.say("%s;", p.helped("RELEASE", prog.Type{}, args[0], expr{text: p.routine(p.Routine(v.Name))}).text)
	case prog.OpPassOn:
		args[0] = addressOf(args[0].text, prog.Type{})
		p.say("%s;", p.helped("pass_on", prog.Type{}, args...).text)
	case prog.OpSupply:
		if args[0].text != p.need("unread") {
			p.say("unread = %s;", args[0].text)
		}
	case prog.OpTouch:
		if len(args) == 1 {
			p.need("<string.h>")
			if p.checksOutputs {
				p.say("%s((const char *)%s, SIZE_MAX);", p.need("text_must_be_set"), args[0].text)
			}
			p.when(args[0], func() { p.say("%s = (int)strlen((const char *)%s);", p.need("noted"), args[0].text) }, nil)
			return
		}
		if p.checksOutputs {
			p.say("%s;", p.helped("must_be_set", prog.Type{}, args...).text)
		}
		p.when(join(conjunction, args...), func() {
			p.say("%s = ((const char *)%s)[0] + ((const char *)%[2]s)[%s - 1];", p.need("noted"), args[0].text, args[1].text)
		}, nil)
	case prog.OpAdd:
		p.say("%s.add(%s%s);", p.pool(v.Name), args[0].text, strings.Repeat(","+soft+"LASTING", int(v.Int)))
	case prog.OpForget:
		p.say("%s.forget_parts();", p.pool(v.Name))
	default:
		p.refuse("a step that evaluates a value of the kind " + v.Op)
	}
}

func (p *printer) chooses(r *prog.Routine) bool {
	return prog.Contains(r.Steps, func(v *prog.Value) bool {
		return v.Op.Chooses() && (v.Op != prog.OpApply || p.chooses(p.Rule(v.Name)))
	})
}

// routine defines a routine or a rule, and returns its name.
func (p *printer) routine(r *prog.Routine) string {
	return p.define(r.Name, func() {
		var params []string
		if p.plain != nil { // what main holds is none of its business
			defer func(outer holdings) { p.plain.holdings = outer }(p.plain.holdings)
			p.plain.holdings = holdings{depth: 1}
		}
		body := p.nested(func() {
			for _, param := range r.Params {
				if r.Releases {
					params = []string{"void *thing"}
					p.scope[param.Name] = cast(param.Type, expr{text: "thing"})
					if prog.Contains(r.Steps, func(v *prog.Value) bool { return v.Op == prog.OpAddress && v.Args[0].Op == prog.OpVar }) {
						p.bind(param.Name, p.scope[param.Name])
					}
					continue
				}
				p.scope[param.Name] = expr{text: p.local(param.Name), typ: param.Type}
				params = append(params, declare(param.Type.Spelling, p.scope[param.Name].text))
			}
			p.steps(r.Steps)
		})
		if p.chooses(r) {
			params = append(params, "const uint8_t *arg")
		}
		if r.Comment != "" {
			p.say("/* %s */", r.Comment)
		}
		head := declare(cmp.Or(r.Result.Spelling, "void"), r.Name) + "(" + cmp.Or(strings.Join(params, ","+soft), "void") + ")"
		p.add(node{kind: block, text: "static " + head, body: body})
	})
}
