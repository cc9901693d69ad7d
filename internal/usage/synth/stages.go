package synth

import (
	"slices"

	"harrow/internal/library/build"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/prog"
)

// stage does a stage's job in the way that the input picks, and whatever must follow that.
func (g *generator) stage(i int, s stage) []prog.Step {
	name, input := "call_entry", prog.Make(prog.OpPayload)
	if s.object != "" && (!g.classes || i != g.entry) {
		name = string(s.role) + "_" + g.noun(s.object)
	}
	choose := prog.Step{Action: prog.Choose, Value: prog.Value{Op: prog.OpChoice, Count: uint64(g.choices(s))}}
	for number, f := range s.ways {
		if f == nil {
			continue
		}
		c := g.newCall(f)
		if c.input = input; g.classes && i != g.entry || !g.classes && f.Object != g.root {
			c.input = prog.Var(prog.Second)
		}
		choose.Cases = append(choose.Cases, prog.Case{Number: number, Function: f.ID, Steps: c.way()})
	}
	if g.choices(s) > len(s.ways) {
		choose.Cases = append(choose.Cases, prog.Case{Number: len(s.ways), Steps: []prog.Step{prog.Set(g.stepping(), prog.Int(1))}})
	}
	rule := prog.Routine{Name: name, Steps: []prog.Step{choose}}
	if prog.Contains(rule.Steps, func(v *prog.Value) bool { return v.Op == prog.OpVar && v.Name == prog.Second }) {
		g.second()
	}
	steps := []prog.Step{g.attempt(run(g.rule(rule, optionsOf(i, g.layout))))}
	if g.classes {
		if i == g.entry || i > g.entry && slices.ContainsFunc(s.ways, func(f *contract.Function) bool { return f != nil && f.Frees }) {
			steps = append(steps, g.shelf.renew()...)
		}
		return steps
	}
	root := g.main(g.root)
	dropsRoot := prog.Contains(rule.Steps, func(v *prog.Value) bool { return v.Op == prog.OpAssign && v.Name == root })
	if root != "" && s.object == g.root && (s.role == contract.Create || dropsRoot && (i+1 < len(g.stages) || g.mayLoseRoot())) {
		steps = append(steps, prog.When(prog.Not(prog.Var(root)), leave))
	}
	if s.role == contract.Create {
		steps = append(steps, g.prepare(s.object)...)
	}
	return steps
}

// choices counts a stage's ways. Instead of driving an object, the input's calls may step through it.
func (p *plan) choices(s stage) int {
	if s.role == contract.Drive && slices.ContainsFunc(p.calls, func(f *contract.Function) bool { return f.Role == contract.Step && f.Object == s.object }) {
		return len(s.ways) + 1
	}
	return len(s.ways)
}

func (c *call) way() []prog.Step {
	g, f := c.g, c.f
	switch c.order(); {
	case g.classes:
	case g.takesPieces(f):
		return c.finish(c.feedInPieces())
	case f.Role == contract.Drive && g.Object(f.Object).Stream != nil:
		return c.finish(c.pump(g.Object(f.Object).Stream))
	case f.Role == contract.Pull:
		return c.finish(c.pull())
	case f.Role == contract.Drive || f.Role == contract.Attach || f.Role == contract.Feed && g.hasStage(contract.Drive, f.Object):
		return c.finish(c.steps(g.drop(f.Object))...)
	}
	return c.finish(c.steps()...)
}

// takesPieces reports whether a function may be fed again with what comes next: it is told of the
// last piece, or it does all the work itself and nothing says that it is to be called once.
func (p *plan) takesPieces(f *contract.Function) bool {
	return f.Role == contract.Feed && f.Param(contract.Bytes) != nil &&
		(f.Param(contract.Last) != nil || !f.Once && f.Gives() == "" && !p.hasStage(contract.Drive, f.Object))
}

// maxPieces is more than an input is ever cut into.
const maxPieces = 64

// inPieces settles the argument that tells the last piece, and returns what is yet to be fed.
func (c *call) inPieces() (rest prog.Value) {
	rest = c.local("rest", c.input)
	if last := c.f.Param(contract.Last); last != nil {
		c.fixed[last] = either(prog.Make(prog.OpSize, rest), c.g.constant(last, last.Values[0]), c.g.constant(last, last.Values[1]))
	}
	return rest
}

func (c *call) nextPiece(rest prog.Value) prog.Step {
	cut := prog.Make(prog.OpPiece, rest, c.choice(256), prog.Make(prog.OpSize, prog.Make(prog.OpPayload)))
	return prog.Let(c.name("piece"), prog.Make(prog.OpBuffer, cut))
}

// inLoop makes a call that ends its loop if it fails. Its arguments are made anew each time.
func (c *call) inLoop(steps func() []prog.Step) []prog.Step {
	outerBefore, outerAfter := c.before, c.after
	c.before, c.after = nil, nil
	defer func() { c.before, c.after = outerBefore, outerAfter }()
	made := steps()
	return slices.Concat(c.before, made, c.after)
}

func (c *call) untilFailure() []prog.Step {
	return c.inLoop(func() []prog.Step { return c.steps(breakLoop) })
}

func loop(rounds int64, body ...[]prog.Step) prog.Step {
	return prog.Step{Action: prog.Loop, Value: prog.Int(rounds), Then: slices.Concat(body...)}
}

func (c *call) feedInPieces() prog.Step {
	rest := c.inPieces()
	piece := c.nextPiece(rest)
	c.spans[c.f.Param(contract.Bytes).Name] = prog.Var(piece.Name)
	return loop(maxPieces, []prog.Step{piece}, c.untilFailure(), []prog.Step{prog.When(prog.Not(prog.Make(prog.OpSize, rest)), breakLoop)})
}

// maxRounds bounds the output of a stream, which a small input can make vast.
const maxRounds = 100

func (c *call) pump(s *contract.Stream) prog.Step {
	rest := c.inPieces()
	room := c.local("room", prog.Make(prog.OpRoom, c.choice(256)))
	stream, spelling, count := prog.Var(c.g.main(c.f.Object)), c.g.Object(c.f.Object).Pointer, prog.Type{Class: prog.Integer}
	offer := func(start, size string, span prog.Value) []prog.Step {
		return []prog.Step{
			store(stream, spelling, start, prog.Type{Class: prog.Pointer}, prog.Make(prog.OpStart, span)),
			store(stream, spelling, size, count, prog.Make(prog.OpSize, span)),
		}
	}
	piece, unread := c.nextPiece(rest), prog.Value{Op: prog.OpField, Name: s.InSize, Of: spelling, Type: count, Args: []prog.Value{stream}}
	refill := prog.When(prog.Not(unread), slices.Insert(offer(s.In, s.InSize, prog.Var(piece.Name)), 0, piece)...)
	return loop(maxRounds, []prog.Step{refill}, offer(s.Out, s.OutSize, room), c.untilFailure())
}

// A sequence with an end marker is read to its end, within reason. Of one without, a few items will do.
const (
	maxItems      = 10000
	unmarkedItems = 4
)

// drains reports whether f's items are destroyed as they come, instead of being kept for calls.
func (p *plan) drains(f *contract.Function) bool {
	return f.Role == contract.Pull && p.Object(f.Gives()).EndValue != ""
}

// pull reads item after item, and passes each on to a writer if there is one.
func (c *call) pull() prog.Step {
	g, o, rounds := c.g, c.g.Object(c.f.Gives()), int64(unmarkedItems)
	body := c.inLoop(func() []prog.Step {
		s := prog.Step{Value: c.invoke(), Else: []prog.Step{breakLoop}}
		if c.made.Op == "" {
			s.Name = c.name("made")
			c.made = prog.Var(s.Name)
		}
		return []prog.Step{s}
	})
	var dispose, end []prog.Step
	if release := g.describe(c.f).Release; !g.drains(c.f) {
		dispose = append(dispose, g.shelf.keeper(c)(c.made))
	} else if rounds = maxItems; release != "" {
		dispose = append(dispose, prog.Eval(prog.Named(prog.OpRelease, release, c.made)))
	}
	if g.drains(c.f) {
		marker := prog.Value{Op: prog.OpField, Name: o.EndField, Of: o.Pointer, Type: wordType, Args: []prog.Value{c.made}}
		last := prog.Let(c.name("last"), prog.Make(prog.OpEqual, marker, prog.Constant(o.EndValue, wordType)))
		body, end = append(body, last), append(end, prog.When(prog.Var(last.Name), breakLoop))
	}
	if forward := g.forwarder(o.Name); forward != nil {
		writer := c.follower(forward)
		writer.given[o.Name] = c.made
		condition := prog.Make(prog.OpAnd, prog.Var(g.main(forward.Object)), prog.Not(writer.bit()))
		dispose = []prog.Step{{Action: prog.If, Value: condition, Then: writer.steps(g.drop(forward.Object)), Else: dispose}}
	}
	return loop(rounds, body, dispose, end)
}

// forwarder finds the function that hands an item to a writer for good.
func (g *generator) forwarder(item string) *contract.Function {
	for _, f := range g.calls {
		if len(f.Params) == 2 && g.isSink(f.Params[0].Object) && f.Params[1].Object == item && f.Params[1].Transfer == contract.Taken {
			return f
		}
	}
	return nil
}

// child makes an object from the root, feeds it the second payload and destroys it.
func (g *generator) child(f *contract.Function) []prog.Step {
	c := g.newCall(f)
	made := prog.Step{Value: c.invoke(), Name: c.name("child"), Else: []prog.Step{leave}}
	feeders := g.ways(g.root, contract.Feed)
	feed := c.follower(feeders[slices.IndexFunc(feeders, func(f *contract.Function) bool { return f != nil })])
	feed.input, feed.given[g.root] = g.second(), prog.Var(made.Name)
	steps := slices.Concat([]prog.Step{made}, feed.regardless(), feed.after)
	if release := g.describe(f).Release; release != "" {
		steps = append(steps, prog.Eval(prog.Named(prog.OpRelease, release, prog.Var(made.Name))))
	}
	c.needs = append(c.needs, feed.needs...)
	return c.finish(steps...)
}

// isMinimal reports whether the entry takes a buffer, and needs no helpers to be called and cleaned up after.
func (p *plan) isMinimal() bool {
	f := p.entries()[0]
	if f.Param(contract.Bytes) == nil || !f.Param(contract.Bytes).Type.IsBytes() || p.validator != nil || p.IsMachine(f.Object) || p.Language == build.CXX ||
		len(p.with(contract.Setup, "")) > 0 && slices.ContainsFunc(p.with(contract.Setup, ""), func(f *contract.Function) bool { return f.Once }) {
		return false
	}
	if d := p.destructor(f.Object); f.Object != "" && (d == nil || len(d.Params) > 1 || d.Params[0].Type.Pointers > 1) {
		return false
	}
	buffers := 0
	for _, q := range f.Params {
		switch q.Kind {
		case contract.Bytes:
			buffers++
		case contract.Length:
			if q.Type.Pointers > 0 || q.Min != nil || q.Max != nil {
				return false
			}
		case contract.End, contract.Null, contract.Choice, contract.Flags, contract.Number, contract.Last:
		default:
			return false
		}
	}
	return buffers == 1
}
