package csource

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/usage/prog"
)

// allocators are the helpers that make what a harness passes, and the types of their results.
var allocators = map[prog.Op]struct {
	helper string
	typ    prog.Type
}{
	prog.OpBuffer:     {"exact_copy", spanType},
	prog.OpRoom:       {"as_room", spanType},
	prog.OpText:       {"as_text", textType},
	prog.OpBlock:      {"as_block", blockType},
	prog.OpAmple:      {"as_ample", blockType},
	prog.OpRows:       {"as_rows", blockType},
	prog.OpFile:       {"as_file", fileType},
	prog.OpOutFile:    {"output_file", fileType},
	prog.OpDescriptor: {"as_descriptor", intType},
	prog.OpPath:       {"as_path", textType},
	prog.OpString:     {"as_string", prog.PointerTo("std::string")},
	prog.OpView:       {"as_view", prog.PointerTo("std::string_view")},
	prog.OpWords:      {"as_words", prog.PointerTo("std::vector<std::string>")},
	prog.OpStream:     {"as_stream", prog.PointerTo("std::istream")},
	prog.OpOutStream:  {"output_stream", prog.PointerTo("std::ostream")},
}

func (p *printer) values(values []prog.Value) (printed []expr) {
	for _, v := range values {
		printed = append(printed, p.value(v))
	}
	return printed
}

// helped calls a helper.
func (p *printer) helped(helper string, t prog.Type, args ...expr) expr {
	if p.plain != nil && helper != "NOTE" {
		p.refuse("what only a harness's " + helper + " can do")
	}
	var texts []string
	for _, arg := range args {
		texts = append(texts, arg.text)
	}
	return call(p.need(helper), t, texts...)
}

func (p *printer) value(v prog.Value) expr {
	switch {
	case v.Op == prog.OpCall:
		return p.result(v)
	case v.Op.Allocates() && p.plain != nil:
		return p.allocatePlainly("", v)
	case v.Op.Allocates():
		return p.allocate(v)
	case v.Op.Chooses() || v.Op == prog.OpPayload || v.Op == prog.OpItem:
		return p.hole(v)
	}
	switch args := p.values(v.Args); v.Op {
	case prog.OpNull:
		if p.CXX {
			return expr{text: "nullptr"}
		}
		return expr{text: "NULL"}
	case prog.OpInt:
		return integer(v.Int)
	case prog.OpReal:
		return realNumber(v.Real)
	case prog.OpConstant:
		return constant(v.Name, v.Type)
	case prog.OpLiteral:
		return expr{text: p.literal(v.Data), typ: prog.Type{Spelling: "const char *", Class: prog.Pointer, Target: "char", Const: true}}
	case prog.OpBytes:
		return p.helped("span_of", spanType, expr{text: p.literal(v.Data)}, integer(int64(len(v.Data))))
	case prog.OpCallback:
		return expr{text: p.routine(p.Routine(v.Name)), typ: prog.PointerTo("void")}
	case prog.OpVar:
		return p.variable(v.Name)
	case prog.OpAddress:
		return addressOf(args[0].text, prog.Type{})
	case prog.OpField:
		return field(v, args[0])
	case prog.OpAs:
		args[0].typ = v.Type
		return args[0]
	case prog.OpJump:
		if p.plain == nil || p.plain.Careful { // a header that has a jmp_buf has hardly got it elsewhere
			p.need("<setjmp.h>")
		}
		return call(v.Name, prog.Type{}, args[0].text)
	case prog.OpStart, prog.OpEnd, prog.OpSize:
		return p.measure(v, args[0])
	case prog.OpPiece:
		return p.helped("next_piece", spanType, addressOf(args[0].text, prog.Type{}), args[1], args[2])
	case prog.OpRead:
		return call("fread", sizeType, args[0].text, "1", args[1].text, p.need("unread"))
	case prog.OpCount:
		return expr{text: p.pool(v.Name) + ".size", typ: sizeType}
	case prog.OpPick:
		return expr{text: p.pool(v.Name) + "[" + args[0].text + "]", typ: p.Variable(v.Name).Type}
	case prog.OpTake:
		return expr{text: p.pool(v.Name) + ".take()", typ: p.Variable(v.Name).Type}
	default:
		return p.operator(v.Op, args)
	}
}

func (p *printer) operator(op prog.Op, args []expr) expr {
	switch op {
	case prog.OpNot:
		return not(args[0])
	case prog.OpAnd:
		return join(conjunction, args...)
	case prog.OpOr:
		return join(disjunction, args...)
	case prog.OpUnion:
		return join(union, args...)
	case prog.OpEqual:
		return compare(args[0], "==", args[1])
	case prog.OpLess:
		return compare(args[0], "<", args[1])
	case prog.OpSum:
		if n := args[1].number; n != nil && *n < 0 {
			return expr{text: args[0].within(arithmetic) + " - " + integer(-*n).text, typ: intType, level: arithmetic}
		}
		return expr{text: args[0].within(arithmetic) + " + " + args[1].within(prefix), typ: intType, level: arithmetic}
	case prog.OpIf:
		text := args[0].within(conjunction) + " ? " + args[1].within(union) + " : " + args[2].within(union)
		return expr{text: text, typ: cmp.Or(args[1].typ, args[2].typ), level: alternative}
	default:
		p.refuse("a value of the kind " + op)
		return expr{}
	}
}

func constant(spelling string, t prog.Type) expr {
	e := expr{text: spelling, typ: t}
	// Its own type may be any that converts to t.
	if e.typ.Spelling = ""; spelling[0] != '"' && strings.ContainsAny(spelling, " |") {
		e.level = union
	} else if strings.ContainsAny(spelling[:1], "&-(~") {
		e.level = prefix
	}
	return e
}

func field(v prog.Value, pointer expr) expr {
	e := pointer.pointee()
	if v.Name != "" {
		e = expr{text: pointer.member(v.Name)}
	}
	e.typ = v.Type
	return e
}

func (p *printer) variable(name string) expr {
	if e, ok := p.scope[name]; ok {
		return e
	}
	shared := p.Variable(name)
	switch {
	case shared == nil:
		p.refuse("no variable " + name)
		return expr{}
	case p.cells:
		return cast(shared.Type, expr{text: fmt.Sprintf("harrow_cells[%d]", slices.Index(p.Variables, *shared))})
	case p.plain != nil && !p.plain.shared[name]:
		if e, ok := p.plain.bound[name]; ok {
			return e
		}
		return p.value(prog.Null)
	}
	return expr{text: p.need(name), typ: shared.Type}
}

func (p *printer) pool(name string) string {
	p.helped("object_pool", prog.Type{})
	return p.need(name)
}

func (p *printer) allocate(v prog.Value) expr {
	switch {
	case v.Op == prog.OpNew && v.Int > 1:
		return cast(prog.PointerTo(v.Of), p.helped("zeroed", blockType, expr{text: fmt.Sprintf("%d * sizeof(%s)", v.Int, v.Of)}))
	case v.Op == prog.OpNew:
		return p.helped("NEW", prog.PointerTo(v.Of), expr{text: v.Of})
	case v.Op == prog.OpVector:
		return call(p.need("as_vector")+"<"+v.Of+">", prog.PointerTo("std::vector<"+v.Of+">"), p.value(v.Args[0]).text)
	case v.Op == prog.OpText && v.Args[0].Op == prog.OpAnyBytes:
		p.need(prog.Second)
		return p.helped("any_text", textType, p.choicesAt(v.Args[0].At))
	}
	return p.helped(allocators[v.Op].helper, allocators[v.Op].typ, p.values(v.Args)...)
}

// measure returns the start, the end or the size of a span.
func (p *printer) measure(v prog.Value, span expr) expr {
	start, size := expr{text: span.within(postfix) + ".data", typ: blockType}, expr{text: span.within(postfix) + ".size", typ: sizeType}
	if p.plain != nil {
		start, size = expr{text: span.text, typ: p.plainBytes()}, expr{text: span.size, typ: prog.Type{Class: prog.Integer}, level: arithmetic}
	}
	switch {
	case v.Op == prog.OpStart:
		return start
	case v.Op == prog.OpSize && v.Of == "":
		return size
	case v.Op == prog.OpSize:
		return expr{text: fmt.Sprintf("%s / sizeof(%s) %% 256", size.within(prefix), v.Of), typ: sizeType, level: arithmetic}
	case v.Of != "":
		pointer := prog.PointerTo(v.Of)
		return expr{text: fmt.Sprintf("%s + %s / sizeof(%s)", cast(pointer, start).text, size.within(prefix), v.Of), typ: pointer, level: arithmetic}
	case p.plain != nil:
		return expr{text: p.convert(start, textType, true).text + " + " + size.text, typ: textType, level: arithmetic}
	}
	return expr{text: span.within(postfix) + ".end", typ: blockType}
}

func (p *printer) choicesAt(at int) expr {
	if at == 0 {
		return expr{text: p.choices}
	}
	return expr{text: fmt.Sprint(p.choices, " + ", at)}
}

func (p *printer) hole(v prog.Value) expr {
	choice := expr{text: fmt.Sprintf("%s[%d]", p.choices, v.At), typ: prog.Type{Class: prog.Integer}}
	switch list := p.List(v.Name); v.Op {
	case prog.OpPayload:
		if p.plain != nil {
			return expr{text: "data", size: "size", typ: spanType}
		}
		return expr{text: p.need("payload"), typ: spanType}
	case prog.OpChoice:
		if v.Count < 256 {
			choice = expr{text: fmt.Sprint(choice.text, " % ", v.Count), typ: intType, level: arithmetic}
		}
	case prog.OpNumber:
		if choice = p.helped("any_number", choice.typ, p.choicesAt(v.At)); v.Count > 0 {
			choice.text, choice.level = fmt.Sprintf("(int64_t)((uint64_t)%s %% %du)", choice.text, v.Count), prefix
		}
	case prog.OpFraction:
		return p.helped("any_real", realType, p.choicesAt(v.At))
	case prog.OpOneOf:
		return p.helped("ONE_OF", list.Type, p.list(list), choice)
	case prog.OpSomeOf:
		return p.helped("SOME_OF", list.Type, p.list(list), p.choicesAt(v.At))
	case prog.OpItem:
		return expr{text: p.list(list).text + "[i]", typ: list.Type}
	case prog.OpAnyBytes:
		p.need(prog.Second)
		return p.helped("any_bytes", spanType, p.choicesAt(v.At))
	default:
		return p.apply(v)
	}
	if v.Int != 0 {
		choice = expr{text: integer(v.Int).text + " + " + choice.text, typ: prog.Type{Class: prog.Integer}, level: arithmetic}
	}
	return choice
}

func (p *printer) apply(v prog.Value) expr {
	rule := p.Rule(v.Name)
	var args []string
	for i, arg := range p.values(v.Args) {
		args = append(args, p.convert(arg, rule.Params[i].Type, false).text)
	}
	if p.chooses(rule) {
		args = append(args, p.choicesAt(v.At).text)
	}
	return call(p.routine(rule), rule.Result, args...)
}

func (p *printer) list(l *prog.List) expr {
	return expr{text: p.define(l.Name, func() {
		element := "const " + l.Type.Spelling
		if l.Type.Class == prog.Pointer {
			element = declare(l.Type.Spelling, "const")
		}
		p.declare("static %s %s[] = {%s};", element, l.Name, strings.Join(l.Values, ","+soft))
	})}
}
