package synth

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
)

// argument returns the expression to pass, and adds what it needs to the call.
func (c *call) argument(p *contract.Param) string {
	c.free = when(isFree(*p) || p.Kind == contract.Filled && slices.ContainsFunc(c.g.Record(p.Object).Fields, isFree), p.Name)
	defer func() { c.free = "" }()
	switch p.Kind {
	case contract.Handle:
		return c.handle(p)
	case contract.New:
		return c.receiver(p)
	case contract.Bytes, contract.Output:
		return c.g.cast(p.Type.Spelling, c.spans[p.Name]+".data")
	case contract.Length, contract.End, contract.Inside:
		return c.measure(p)
	case contract.Text:
		return c.text(p)
	case contract.Block:
		return c.g.cast(p.Type.Spelling, "as_block("+c.content(p)+")")
	case contract.File, contract.Descriptor, contract.Path:
		return c.file(p)
	case contract.Source, contract.Sink, contract.Callback:
		return c.callback(p)
	case contract.Filled:
		return when(p.Type.Pointers == 0, "*") + c.g.filler(c.g.Record(p.Object)) + "(" + c.bytes(recordBytes) + ")"
	case contract.Out:
		return c.out(p)
	case contract.Last:
		return p.Values[1]
	case contract.Choice, contract.Flags:
		return c.constant(p)
	case contract.Number:
		return c.number(p)
	default:
		return "NULL"
	}
}

// isFree reports whether a number may get values that nothing in the library speaks for. Truth values and levels do not.
func isFree(p contract.Param) bool {
	const highestLevel = 9
	return p.Kind == contract.Number && (p.Max == nil || *p.Max > highestLevel)
}

// content returns the span that a parameter's bytes come from.
func (c *call) content(p *contract.Param) string {
	switch {
	case c.input != "" && p == cmp.Or(c.f.Input(), c.f.Param(contract.Text, contract.Block)):
		return c.input
	case c.plain:
		return "payload"
	}
	return "any_bytes(" + c.bytes(2) + ")"
}

func (c *call) declareSpan(p *contract.Param) {
	if c.spans[p.Name] != "" {
		return
	}
	name := c.local(p.Name)
	c.spans[p.Name] = name
	if p.Kind == contract.Output {
		c.before.add("byte_span %s = any_room(%s);", name, c.byte())
		if c.input == "" && !c.plain && p == product(c.f) && slices.ContainsFunc(c.g.calls, readsBack) {
			c.passOn = name
		}
		return
	}
	c.before.add("byte_span %s = exact_copy(%s);", name, c.content(p))
	if v := c.g.validator; v != nil && v != c.f && p.Type.Name == v.Params[1].Type.Name {
		check := c.g.newCall(v, "")
		check.spans[v.Params[1].Name] = name
		c.before.add("if (%s) return;", check.failed(check.invoke()))
	}
}

// pointee spells what a pointer points to.
func pointee(t api.Type) string {
	if spelling, ok := strings.CutSuffix(unqualified(t.Spelling), "*"); ok {
		return strings.TrimSpace(spelling)
	}
	return "__typeof__(*(" + t.Spelling + ")0)"
}

var endward = []string{"range", "limit", "stop"}

// measure returns a buffer's length or end, or a position in it.
func (c *call) measure(p *contract.Param) string {
	buffer, span := c.f.Params[slices.IndexFunc(c.f.Params, func(q contract.Param) bool { return q.Name == p.Of })], c.spans[p.Of]
	switch {
	case span == "" && p.Kind == contract.Length && p.Type.Pointers == 0:
		return "0"
	case span == "":
		return "NULL"
	case p.Kind == contract.End && buffer.Type.IsBytes():
		return c.g.cast(p.Type.Spelling, span+".end")
	case p.Kind == contract.End:
		return fmt.Sprintf("(%s)%s.data + %[2]s.size / sizeof *(%[1]s)0", p.Type.Spelling, span)
	case p.Kind == contract.Inside:
		usual, other := ".data", ".end"
		if slices.Contains(endward, p.Name) {
			usual, other = other, usual
		}
		return c.g.cast(p.Type.Spelling, fmt.Sprintf("(%s & 1 ? %s%s : %[2]s%[4]s)", c.byte(), span, other, usual))
	}
	length := span + ".size"
	if !buffer.Type.IsBytes() {
		length += " / sizeof(" + strings.TrimPrefix(pointee(buffer.Type), "const ") + ") % 256"
	}
	if p.Min != nil {
		c.before.add("if (%s < %d) return;", length, *p.Min)
	}
	if p.Max != nil {
		c.before.add("if (%s > %d) return;", length, *p.Max)
	}
	if p.Type.Pointers == 0 {
		return length
	}
	name := c.outLocal(p)
	c.before.add("*%s = %s;", name, length)
	return name
}

func (c *call) text(p *contract.Param) string {
	var text string
	switch content := c.input != "" && p == c.f.Input(); {
	case len(p.Values) > 0 && !content && (c.input != "" || !c.f.Parses):
		text = "ONE_OF(" + c.g.list(p) + ", " + c.byte() + ")"
	case content || c.plain:
		text = "as_text(" + c.content(p) + ")"
	default:
		text = "any_text(" + c.bytes(2) + ")"
	}
	if p.Type.Name != "char" || !p.Type.Const && len(p.Values) > 0 {
		return "(" + unqualified(p.Type.Spelling) + ")" + text
	}
	return text
}

func (c *call) file(p *contract.Param) string {
	writes := c.f.Emits || c.f.Role == contract.Attach && (c.g.side == contract.Writer || c.g.isSink(c.f.Object))
	content := `span_of("", 0)`
	if !writes {
		content = c.content(p)
	}
	file := "as_file(" + content + ")"
	switch {
	case p.Kind == contract.Descriptor:
		return "as_descriptor(" + content + ")"
	case p.Kind == contract.Path:
		return "as_path(" + content + ")"
	case writes:
		file = "output_file()"
	}
	if !p.IsTaken() {
		return file
	}
	c.passed[p] = c.local(p.Name)
	c.before.add("FILE *%s = %s;", c.passed[p], file)
	return c.passed[p]
}

// receiver returns the place for a new object.
func (c *call) receiver(p *contract.Param) string {
	o := c.g.Object(p.Object)
	c.made = "made"
	if p.Type.Pointers == 2 {
		c.before.add("%s = NULL;", declare(o.Pointer, c.made))
		return "&" + c.made
	}
	c.before.add("%s = (%s)zeroed(%ssizeof *made);", declare(o.Pointer, c.made), o.Pointer, when(o.InPlace > 1, fmt.Sprint(o.InPlace, " * ")))
	return c.made
}

func (c *call) out(p *contract.Param) string {
	if p.Release == "" && len(p.Values) == 0 {
		return "NEW_OUT(" + unqualified(p.Type.Spelling) + ")"
	}
	name := c.outLocal(p)
	if len(p.Values) > 0 {
		c.before.add("*%s = %s;", name, p.Values[0])
	} else {
		c.after.add("%s(*%s);", p.Release, name)
	}
	return name
}

func (c *call) outLocal(p *contract.Param) string {
	name, spelling := c.local(p.Name), unqualified(p.Type.Spelling)
	c.before.add("%s = NEW_OUT(%s);", declare(spelling, name), spelling)
	return name
}

func (c *call) constant(p *contract.Param) string {
	switch {
	case p.Kind == contract.Flags && c.plain:
		return "0"
	case p.Kind == contract.Flags:
		return c.g.cast(p.Type.Spelling, "SOME_OF("+c.g.list(p)+", "+c.bytes((min(len(p.Values), 64)+7)/8)+")")
	case p.Object != "" && c.g.main(p.Object) != "":
		return c.g.main(p.Object)
	case len(p.Values) == 1 || c.plain:
		return p.Values[0]
	}
	return "ONE_OF(" + c.g.list(p) + ", " + c.byte() + ")"
}

// list defines the array of a parameter's values.
func (g *generator) list(p *contract.Param) string {
	element := "const " + unqualified(p.Type.Spelling)
	switch {
	case p.Kind == contract.Flags:
		element = "const uint64_t"
	case p.Kind == contract.Text:
		element = "const char *const"
	case strings.Contains(p.Type.Spelling, "*"):
		element = unqualified(p.Type.Spelling) + "const"
	}
	values := p.Values[:min(len(p.Values), 64)]
	return g.define(snake(p.Name)+"_values", fmt.Sprintf("static %s %s[] = {%s};", element, placeholder, strings.Join(values, ", ")))
}

func (c *call) number(p *contract.Param) string {
	low, high := int64(0), int64(math.MaxUint8)
	if p.Min != nil {
		low, high = *p.Min, max(*p.Min, *p.Min+math.MaxUint8)
	}
	if p.Max != nil {
		low, high = min(low, *p.Max), *p.Max
	}
	unbounded, from := p.Min == nil && p.Max == nil, when(low != 0, fmt.Sprint(low, " + "))
	var number string
	switch count := uint64(high-low) + 1; {
	case c.plain || count == 1:
		number = fmt.Sprint(low)
	case unbounded && p.Type.Base == api.Real:
		number = "any_real(" + c.bytes(2) + ")"
	case unbounded || count == 0:
		number = "any_number(" + c.bytes(2) + ")"
	case count == 256:
		number = from + c.byte()
	case count < 256:
		number = fmt.Sprintf("%s%s %% %d", from, c.byte(), count)
	default:
		number = fmt.Sprintf("%s(int64_t)((uint64_t)any_number(%s) %% %du)", from, c.bytes(2), count)
	}
	if p.Type.Base == api.Enumerated {
		return "(" + unqualified(p.Type.Spelling) + ")(" + number + ")"
	}
	return number
}

// recordBytes is how many choices the fields of a struct share.
const recordBytes = 8

// filler defines the function that makes a struct for the library to read.
func (g *generator) filler(r *contract.Record) string {
	body := code{fmt.Sprintf("%s *made = NEW_OUT(%[1]s *);", r.Spelling)}
	c := g.newCall(g.Function(r.Preset), "")
	c.next, c.size = 0, recordBytes
	preset := c.f != nil && c.f.Obstacle() == ""
	if preset {
		c.fixed[&c.f.Params[0]] = "made"
		body.add("%s", c.discard(c.invoke()))
	}
	for i := range r.Fields {
		field := &r.Fields[i]
		assignment := fmt.Sprintf("made->%s = %s;", field.Name, c.argument(field))
		if preset && field.Kind != contract.Callback { // zero keeps the default
			body.when(fmt.Sprintf("arg[%d]", c.next-1), assignment)
		} else {
			body.add("%s", assignment)
		}
	}
	body.add("return made;")
	return g.define("fill_"+snake(r.Name), function(r.Spelling+" *"+placeholder+"(const uint8_t *arg)", body))
}
