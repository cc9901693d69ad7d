package synth

import (
	"fmt"
	"slices"
	"strings"

	"harrow/internal/library/build"
	"harrow/internal/usage/contract"
)

// stage defines the function that does a stage's job in the way that the input picks.
func (g *generator) stage(s stage) (name, definition string) {
	name = "call_entry"
	if s.object != "" {
		name = g.fresh(string(s.role) + "_" + snake(g.Object(s.object).Variable))
	}
	if g.choices(s) == 1 {
		return name, function("void "+name+"(const uint8_t *arg)", g.way(s.ways[0]))
	}
	var cases code
	for i, f := range s.ways {
		if f != nil {
			cases.addCase(i, g.way(f))
		}
	}
	if g.choices(s) > len(s.ways) {
		cases.addCase(len(s.ways), code{g.stepping() + " = 1;"})
	}
	return name, switchFunction(name, fmt.Sprint("arg[0] % ", g.choices(s)), cases)
}

// choices counts a stage's ways. Instead of driving an object, the input's calls may step through it.
func (p *plan) choices(s stage) int {
	if s.role == contract.Drive && slices.ContainsFunc(p.calls, func(f *contract.Function) bool { return f.Role == contract.Step && f.Object == s.object }) {
		return len(s.ways) + 1
	}
	return len(s.ways)
}

func (g *generator) way(f *contract.Function) code {
	c := g.newCall(f, "payload")
	if f.Object != g.root {
		c.input = "second_payload"
	}
	c.order()
	stop := g.main(f.Object) + " = NULL;"
	switch {
	case f.Role == contract.Feed && f.Param(contract.Last) != nil && f.Param(contract.Bytes) != nil:
		return c.finish(c.feedInPieces()...)
	case f.Role == contract.Drive && g.Object(f.Object).Stream != nil:
		return c.finish(c.pump(g.Object(f.Object).Stream)...)
	case f.Role == contract.Pull:
		return c.finish(c.pull()...)
	case f.Role == contract.Drive || f.Role == contract.Attach || f.Role == contract.Feed && g.hasStage(contract.Drive, f.Object):
		return c.finish(c.statements(stop)...)
	}
	return c.finish(c.statements()...)
}

// inPieces settles the argument that tells the last piece.
func (c *call) inPieces() {
	if last := c.f.Param(contract.Last); last != nil && last.Values[1] == "1" {
		c.fixed[last] = "rest.size == 0"
	} else if last != nil {
		c.fixed[last] = fmt.Sprintf("rest.size ? %s : %s", last.Values[0], last.Values[1])
	}
	c.before.add("byte_span rest = %s;", c.input)
}

// inLoop makes a call that ends its loop if it fails. Its arguments are made anew each time.
func (c *call) inLoop() code {
	outerBefore, outerAfter := c.before, c.after
	c.before, c.after = nil, nil
	defer func() { c.before, c.after = outerBefore, outerAfter }()
	invocation := c.invoke()
	switch {
	case c.f.Result.Ownership == contract.Owned && c.made == "":
		return slices.Concat(c.before, c.result(invocation), c.after)
	case c.f.Result.Success == "":
		return slices.Concat(c.before, code{c.discard(invocation)}, c.after)
	case len(c.after) > 0:
		return slices.Concat(c.before, code{"int failed = " + c.failed(invocation) + ";"}, c.after, code{"if (failed) break;"})
	}
	return append(c.before, "if ("+c.failed(invocation)+") break;")
}

func (c *call) feedInPieces() (loop code) {
	c.inPieces()
	c.spans[c.f.Param(contract.Bytes).Name] = "piece"
	body := code{"byte_span piece = next_piece(&rest, " + c.byte() + ");"}
	loop.nest("do {", append(body, c.inLoop()...), "} while (rest.size > 0);")
	return loop
}

// maxRounds bounds the output of a stream, which a small input can make vast.
const maxRounds = 100

func (c *call) pump(s *contract.Stream) (loop code) {
	c.inPieces()
	c.before.add("byte_span room = any_room(%s);", c.byte())
	field := func(name string) string { return c.g.main(c.f.Object) + "->" + name }
	assign := func(name, span string) string {
		return fmt.Sprintf("%s = %s;", field(name), c.g.cast("decltype("+field(name)+")", span+".data"))
	}
	var body code
	body.when(field(s.InSize)+" == 0", "byte_span piece = next_piece(&rest, "+c.byte()+");", assign(s.In, "piece"), field(s.InSize)+" = piece.size;")
	body = append(body, assign(s.Out, "room"), field(s.OutSize)+" = room.size;")
	body = append(body, c.inLoop()...)
	loop.nest(fmt.Sprintf("for (int i = 0; i < %d; i++) {", maxRounds), body, "}")
	return loop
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
func (c *call) pull() (loop code) {
	g, o := c.g, c.g.Object(c.f.Gives())
	body, count, dispose := c.inLoop(), unmarkedItems, ""
	if !g.drains(c.f) {
		dispose = c.keep(o.Name, "made")
	} else if count = maxItems; g.destructor(o.Name) != nil {
		dispose = g.release(o.Name, "made")
	}
	if g.drains(c.f) {
		body.add("int last = made->%s == %s;", o.EndField, o.EndValue)
	}
	if forward := g.forwarder(o.Name); forward != nil {
		writer := g.newCall(forward, "")
		writer.next, writer.given[o.Name] = c.next, "made"
		condition := fmt.Sprintf("%s && !(%s)", g.main(forward.Object), writer.bit())
		body.nest("if ("+condition+") {", writer.statements(g.main(forward.Object)+" = NULL;"), "} else {")
		body = append(body, "    "+dispose, "}")
	} else if dispose != "" {
		body = append(body, dispose)
	}
	if g.drains(c.f) {
		body.add("if (last) break;")
	}
	loop.nest(fmt.Sprintf("for (int i = 0; i < %d; i++) {", count), body, "}")
	return loop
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
func (g *generator) child(f *contract.Function) code {
	c := g.newCall(f, "")
	lines := code{declare(g.Object(g.root).Pointer, "child") + " = " + c.invoke() + ";", "if (!child) return;"}
	feeders := g.ways(g.root, contract.Feed)
	feed := g.newCall(feeders[slices.IndexFunc(feeders, func(f *contract.Function) bool { return f != nil })], "second_payload")
	feed.next, feed.locals, feed.given[g.root] = c.next, c.locals, "child"
	statement := feed.discard(feed.invoke())
	c.needs = append(c.needs, feed.needs...)
	return c.finish(slices.Concat(feed.before, lines, code{statement}, feed.after, code{g.release(g.root, "child")})...)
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

// minimal writes the statements of a harness that only calls its entry.
func (g *generator) minimal() string {
	c := g.newCall(g.entries()[0], "")
	c.plain = true
	for i := range c.f.Params {
		switch p := &c.f.Params[i]; {
		case p.Kind == contract.Bytes:
			c.spans[p.Name], c.fixed[p] = "input", when(p.Type.Name != "char", "("+unqualified(p.Type.Spelling)+")")+"input"
		case p.Kind == contract.End && c.spans[p.Of] != "":
			c.fixed[p] = when(p.Type.Name != "char", "("+unqualified(p.Type.Spelling)+")") + "(input + size)"
		case p.Kind == contract.Length && p.Of == c.f.Param(contract.Bytes).Name:
			c.fixed[p] = "size"
		}
	}
	var lines code
	if c.f.Result.Ownership == contract.Owned && c.f.Result.Object != "" {
		o := g.Object(c.f.Result.Object)
		lines.add("%s = %s;", declare(o.Pointer, "result"), c.invoke())
		lines.when("result", g.release(o.Name, "result"))
	} else if statement := c.discard(c.invoke()); strings.HasPrefix(statement, "NOTE(") {
		lines.add("volatile int nonzero = %s != 0;", strings.TrimSuffix(strings.TrimPrefix(statement, "NOTE("), ");"))
		lines.add("(void)nonzero;")
	} else {
		lines.add("%s", statement)
	}
	return lines.indented().String()
}
