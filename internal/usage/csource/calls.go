package csource

import (
	"slices"
	"strings"

	"harrow/internal/usage/prog"
)

// invocation is a call whose arguments have been printed.
type invocation struct {
	*prog.Function
	expr
	values []prog.Value
	args   []expr // before any cast
	passed []string
}

func (p *printer) invoke(v prog.Value) invocation {
	c := invocation{Function: p.Function(v.Name), values: v.Args}
	name := c.Name
	for i, param := range c.Params {
		if p.plain != nil {
			p.plain.hint = param.Name
		}
		arg := p.named(c.Function, i, v.Args[i], p.value(v.Args[i]))
		c.args = append(c.args, arg)
		switch {
		case i > 0 || c.Form != prog.Method:
			c.passed = append(c.passed, p.convert(arg, param.Type, param.Exact).text)
		case param.Exact:
			name = cast(param.Type, arg).member(name)
		default:
			name = arg.member(name)
		}
	}
	if c.Shadowed {
		name = "(" + name + ")"
	}
	if len(c.Overrides) > 0 {
		name = p.subclass(c.Function)
	}
	if c.expr = call(name, c.Result.Held(), c.passed...); c.Form == prog.Constructor {
		c.text, c.level = "new "+c.text, prefix
	}
	p.called = append(p.called, c.ID)
	return c
}

// subclass defines a class that implements an interface by doing nothing.
func (p *printer) subclass(f *prog.Function) string {
	name := "idle_" + f.Noun
	return p.define(name, func() {
		methods := p.nested(func() {
			for _, m := range f.Overrides {
				qualifier, body := "", ""
				if m.Const {
					qualifier = " const"
				}
				if m.Result.Class == prog.Bool {
					body = " return true; "
				}
				p.say("%s %s(%s)%s noexcept override {%s}", m.Result.Spelling, m.Name, strings.Join(m.Params, ","+soft), qualifier, body)
			}
		})
		p.add(node{kind: section, text: "struct " + name + " final : " + f.Name, body: methods, tail: ";"})
	})
}

// ownsResult reports whether the Program must end what the call returns.
func (c invocation) ownsResult() bool { return c.Release != "" && c.Maker() < 0 }

// made returns the object that the call makes through a parameter.
func (c invocation) made() expr {
	at := c.Maker()
	if c.Params[at].Passing == prog.Received {
		return c.args[at].pointee()
	}
	return c.args[at]
}

// result returns a call as a value within another, so it must take and fill nothing.
func (p *printer) result(v prog.Value) expr {
	c := p.invoke(v)
	if slices.ContainsFunc(c.Params, func(q prog.Param) bool { return q.Passing != prog.Lent || q.Free != "" }) || c.Free != "" {
		p.refuse("a call of " + c.ID + " within a value")
	}
	if p.plain != nil && (c.Release != "" || c.Result.Class == prog.Object || c.Result.Class == prog.Smart) {
		return p.keepPlainly("", c)
	}
	return p.held(c)
}

// held returns a call's result in the way that a harness holds it.
func (p *printer) held(c invocation) expr {
	switch e := c.expr; {
	case c.ownsResult() && c.Release == prog.Delete:
		return p.helped("own", e.typ, e)
	case c.ownsResult():
		return p.helped("OWN", e.typ, e, expr{text: p.routine(p.Routine(c.Release))})
	case c.Result.Class == prog.Object:
		return p.helped("hold", e.typ, e)
	case c.Result.Class == prog.Smart:
		return expr{text: p.helped("hold", e.typ, e).member("get()"), typ: e.typ}
	case c.Result.Class == prog.Reference:
		return expr{text: "&" + e.text, typ: e.typ, level: prefix}
	default:
		return e
	}
}

// callStep makes a call, settles who owns what, and takes the step's branches.
func (p *printer) callStep(s prog.Step) {
	c := p.invoke(s.Value)
	if p.plain != nil {
		p.plainCall(s, c)
		return
	}
	hasParam := func(test func(prog.Param) bool) bool { return slices.ContainsFunc(c.Params, test) }
	tidies := hasParam(func(q prog.Param) bool { return q.Passing == prog.Taken || q.Free != "" })
	gains := c.Release != "" && c.Maker() >= 0 || hasParam(func(q prog.Param) bool { return q.Passing == prog.TakenOnSuccess })
	branches := c.Tells() && (gains || len(s.Then)+len(s.Else) > 0)
	result := c.expr
	switch {
	case s.Name != "" || branches && tidies:
		result = p.bind(s.Name, p.held(c))
	case branches:
		result = p.held(c)
	case c.ownsResult():
		p.say("(void)%s;", p.held(c).text)
	default:
		p.discard(c)
	}
	p.freeOuts(c)
	handOver := func(passing prog.Passing) {
		for i, param := range c.Params {
			if param.Passing == passing {
				p.say("%s;", p.helped("HAND_OVER", prog.Type{}, c.args[i]).text)
			}
		}
	}
	handOver(prog.Taken)
	worked := func() {
		if handOver(prog.TakenOnSuccess); c.Release != "" && c.Maker() >= 0 {
			owned := p.helped("OWN", prog.Type{}, c.made(), expr{text: p.routine(p.Routine(c.Release))})
			if len(s.Then) == 1 && s.Then[0].Value.Op == prog.OpAssign && s.Then[0].Value.Args[0].Root() == c.values[c.Maker()].Root() {
				p.say("%s = %s;", p.variable(s.Then[0].Value.Name).text, owned.text)
				return
			}
			p.say("(void)%s;", owned.text)
		}
		p.steps(s.Then)
	}
	if !branches {
		worked()
	} else if failed := func() { p.steps(s.Else) }; len(s.Else) == 1 && (s.Else[0].Action == prog.Break || s.Else[0].Action == prog.Leave) {
		p.when(not(passes(result, c.Success)), failed, nil)
		worked()
	} else {
		p.when(passes(result, c.Success), worked, failed)
	}
}

// freeOuts frees what a call has left in its parameters.
func (p *printer) freeOuts(c invocation) {
	for i, param := range c.Params {
		if param.Free != "" {
			p.say("%s(%s);", param.Free, p.checked(c, c.args[i].pointee(), strings.TrimSuffix(param.Type.Spelling, "*")))
		}
	}
}

// discard makes a statement of a call whose result is of no further use.
func (p *printer) discard(c invocation) {
	switch class := c.Result.Class; {
	case c.Free != "":
		p.say("%s(%s);", c.Free, p.checked(c, c.expr, c.Result.Spelling))
	case class == prog.Void || p.plain != nil && !p.plain.Careful:
		p.say("%s;", c.text)
	case class == prog.Enum:
		p.say("%s;", p.helped("NOTE", intType, cast(intType, c.expr)).text)
	case slices.Contains([]prog.Class{prog.Integer, prog.Bool, prog.Real, prog.Pointer}, class):
		p.say("%s;", p.helped("NOTE", intType, c.expr).text)
	default:
		p.say("(void)%s;", c.text)
	}
}
