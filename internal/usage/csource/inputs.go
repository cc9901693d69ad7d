package csource

import (
	"bytes"
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/usage/prog"
)

// Literal spells bytes as C string literals, one for each line.
func Literal(data []byte) []string {
	const width = 80
	var lines []string
	for {
		end, spelled := 0, 0
		for ; end < len(data) && spelled < width; end++ {
			spelled += len(ctext.Quote(string(data[end:end+1]))) - len(`""`)
		}
		if lines, data = append(lines, ctext.Quote(string(data[:end]))), data[end:]; len(data) == 0 {
			return lines
		}
	}
}

// literal returns a string constant. A long one is defined at the top of the file.
func (p *printer) literal(data []byte) string {
	const short = 60
	lines := Literal(data)
	if len(lines[0]) <= short {
		return lines[0]
	}
	text := strings.Join(lines, soft)
	if p.literals[text] == "" {
		p.literals[text] = fmt.Sprint("input_", len(p.literals)+1)
	}
	return p.define(p.literals[text], func() { p.declare("static const char %s[] = %s;", p.literals[text], text) })
}

// plainBytes is the type of a plain file's buffers, which only C converts from void * unasked.
func (p *printer) plainBytes() prog.Type {
	if p.CXX {
		return textType
	}
	return blockType
}

// allocatePlainly declares what a harness would get from a helper. The variable is the Program's, if it has one.
func (p *printer) allocatePlainly(variable string, v prog.Value) (made expr) {
	h := p.plain
	if v.Op == prog.OpNew && variable == "" && !h.Careful && !p.CXX && v.Int <= 1 {
		return expr{text: "&(" + v.Of + "){0}", typ: prog.PointerTo(v.Of), level: prefix}
	}
	hint := h.hint
	if variable != "" {
		hint = cmp.Or(h.hints[variable], string(v.Op))
	}
	p.beforeJump(func() {
		var release string
		if variable != "" && variable == h.supplied {
			made, release = expr{text: p.need("unread"), typ: fileType}, "fclose"
			p.say("%s = %s;", made.text, p.opened(expr{text: p.literal(v.Args[0].Data), size: strconv.Itoa(len(v.Args[0].Data))}))
		} else {
			made, release = p.declarePlainly(hint, v)
		}
		if release != "" {
			h.memory = append(h.memory, &holding{variable: variable, pointer: made, depth: h.depth, release: func() { p.say("%s(%s);", release, made.text) }})
		}
	})
	return made
}

var blockSizes = map[prog.Op]int{prog.OpBlock: prog.BlockSize, prog.OpAmple: prog.AmpleSize}

// declarePlainly returns what it declared, and the function that releases that.
func (p *printer) declarePlainly(hint string, v prog.Value) (made expr, release string) {
	var from expr // the span or the number that it is made of
	if len(v.Args) > 0 && v.Args[0].Op == prog.OpBytes {
		data := v.Args[0].Data
		if room, isBlock := blockSizes[v.Op]; isBlock {
			data = data[:min(len(data), room/4)]
		}
		if from.size = strconv.Itoa(len(data)); v.Op != prog.OpWords {
			from.text = p.literal(data)
		}
	} else if len(v.Args) > 0 {
		from = p.value(v.Args[0])
	}
	name := p.local(hint)
	heap := func(t prog.Type, block string) (expr, string) {
		p.declare("%s = %s;", declare(t.Spelling, name), p.convert(expr{text: block, typ: blockType}, t, false).text)
		return expr{text: name, typ: t}, "free"
	}
	copied := func(t prog.Type, block, size string) (expr, string) {
		p.need("<string.h>")
		return heap(t, call("memcpy", t, block, from.text, size).text)
	}
	switch v.Op {
	case prog.OpNew:
		return p.zeroedPlainly(name, v, heap)
	case prog.OpBuffer:
		made, release = copied(p.plainBytes(), "malloc("+from.size+")", from.size)
		made.size = from.size
	case prog.OpRoom:
		if from.text == "0" {
			from = integer(prog.BlockSize)
		}
		made, release = heap(p.plainBytes(), "calloc(1, "+from.text+")")
		made.size = from.text
	case prog.OpText:
		size := strconv.Itoa(len(v.Args[0].Data) + 1)
		return copied(textType, "malloc("+size+")", size)
	case prog.OpBlock, prog.OpAmple:
		return copied(p.plainBytes(), fmt.Sprintf("calloc(1, %d)", blockSizes[v.Op]), from.size)
	case prog.OpRows:
		made, release = heap(p.plainBytes(), fmt.Sprintf("calloc(%d, sizeof(void *))", prog.RowCount))
		p.say("for (int row = 0; row < %d; row++) ((void **)%s)[row] = %s;", prog.RowCount, name, from.text)
	case prog.OpFile, prog.OpOutFile, prog.OpDescriptor, prog.OpPath:
		return p.filePlainly(name, v.Op, from)
	default:
		return p.standardPlainly(name, v, from), ""
	}
	return made, release
}

func (p *printer) zeroedPlainly(name string, v prog.Value, heap func(prog.Type, string) (expr, string)) (expr, string) {
	pointer, zero := prog.PointerTo(v.Of), " = {0}"
	if p.CXX {
		zero = "{}"
	}
	switch {
	case p.plain.Careful:
		return heap(pointer, fmt.Sprintf("calloc(%d, sizeof(%s))", max(v.Int, 1), v.Of))
	case v.Int > 1:
		p.declare("%s[%d]%s;", declare(v.Of, name), v.Int, zero)
		return expr{text: name, typ: pointer}, ""
	}
	p.declare("%s%s;", declare(v.Of, name), zero)
	return addressOf(name, pointer), ""
}

// opened returns a stream that reads a span.
func (p *printer) opened(span expr) string {
	p.need(gnu)
	return call("fmemopen", fileType, "(void *)"+span.text, span.size, `"rb"`).text
}

func (p *printer) filePlainly(name string, op prog.Op, from expr) (expr, string) {
	p.need("<stdio.h>")
	switch op {
	case prog.OpOutFile:
		p.declare(`FILE *%s = fopen("/dev/null", "wb");`, name)
		return expr{text: name, typ: fileType}, "fclose"
	case prog.OpFile:
		p.declare("FILE *%s = %s;", name, p.opened(from))
		return expr{text: name, typ: fileType}, "fclose"
	default:
	}
	for _, needed := range []string{gnu, "<sys/mman.h>", "<unistd.h>"} {
		p.need(needed)
	}
	descriptor := name
	if op == prog.OpPath {
		descriptor = p.local("descriptor")
	}
	p.declare(`int %s = memfd_create("input", 0);`, descriptor)
	p.say("if (%s < 0) abort();", call("pwrite", intType, descriptor, from.text, from.size, "0").text)
	if op == prog.OpDescriptor {
		return expr{text: name, typ: intType}, "close"
	}
	p.declare("char %s[32];", name)
	p.say(`snprintf(%s, sizeof %[1]s, "/proc/self/fd/%%d", %s);`, name, descriptor)
	return expr{text: name, typ: textType}, ""
}

// standardPlainly declares an object of the standard library of C++.
func (p *printer) standardPlainly(name string, v prog.Value, from expr) expr {
	class, header, arguments := "std::string", "<string>", "("+from.text+","+soft+from.size+")"
	switch v.Op {
	case prog.OpView:
		class, header = "std::string_view", "<string_view>"
	case prog.OpVector:
		class, header = "std::vector<"+v.Of+">", "<vector>"
		arguments = fmt.Sprintf("((%s *)%s, (%[1]s *)%[2]s + %s / sizeof(%[1]s))", v.Of, from.text, from.size)
	case prog.OpWords:
		var words []string
		for _, word := range bytes.FieldsFunc(v.Args[0].Data, func(r rune) bool { return strings.ContainsRune(" \t\n\v\f\r", r) }) {
			words = append(words, fmt.Sprintf("std::string(%s, %d)", p.literal(word), len(word)))
		}
		p.need(header)
		class, header, arguments = "std::vector<std::string>", "<vector>", "{"+strings.Join(words, ","+soft)+"}"
	case prog.OpStream:
		class, header, arguments = "std::istringstream", "<sstream>", "(std::string"+arguments+")"
	case prog.OpOutStream:
		class, header, arguments = "std::ostringstream", "<sstream>", ""
	default:
	}
	p.need(header)
	p.declare("%s %s%s;", class, name, arguments)
	return addressOf(name, prog.PointerTo(class))
}
