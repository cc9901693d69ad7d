package csource

import (
	"regexp"
	"slices"
	"strings"

	"harrow/internal/usage/prog"
)

// A harness has MemorySanitizer look at all that the library hands over. In other builds that does nothing.

var (
	cString       = regexp.MustCompile(`^(const )?char \*$`)
	bytePointer   = regexp.MustCompile(`^(const )?((unsigned )?char|u?int8_t|void) \*$`)
	lengthPointer = regexp.MustCompile(`^(std::)?(s?size_t|(unsigned )?(int|long)|unsigned|u?int(32|64)_t) \*$`)
)

// lengthOut returns the place of the only parameter that can receive the length of the one block that a call hands over, or -1.
func lengthOut(f *prog.Function) int {
	var blocks, lengths []int
	if f.Free != "" && bytePointer.MatchString(f.Result.Spelling) {
		blocks = append(blocks, -1)
	}
	for i, param := range f.Params {
		if param.Free != "" && bytePointer.MatchString(strings.TrimSuffix(param.Type.Spelling, "*")) {
			blocks = append(blocks, i)
		} else if lengthPointer.MatchString(param.Type.Spelling) {
			lengths = append(lengths, i)
		}
	}
	if len(blocks) != 1 || len(lengths) != 1 {
		return -1
	}
	return lengths[0]
}

// named gives the argument that receives a length a variable, to be read after the call.
func (p *printer) named(f *prog.Function, i int, v prog.Value, arg expr) expr {
	if !p.checksOutputs || i != lengthOut(f) || v.Op != prog.OpNew {
		return arg
	}
	variable := expr{text: p.local("length"), typ: arg.typ}
	p.declare("%s = %s;", declare(arg.typ.Spelling, variable.text), arg.text)
	return variable
}

// checked returns a block of a type that a call hands over, once it has been looked at.
func (p *printer) checked(c invocation, block expr, spelling string) string {
	at := lengthOut(c.Function)
	switch {
	case !p.checksOutputs:
	case at >= 0 && bytePointer.MatchString(spelling) && (c.values[at].Op == prog.OpNew || c.values[at].Op == prog.OpVar):
		if block.text == c.text { // the length is known only afterwards
			block = expr{text: p.local("output"), typ: c.Result}
			p.declare("%s = %s;", declare(spelling, block.text), c.text)
		}
		p.say("%s;", p.helped("block_must_be_set", prog.Type{}, block, c.args[at].pointee()).text)
	case cString.MatchString(spelling) && !slices.ContainsFunc(c.Params, func(q prog.Param) bool { return lengthPointer.MatchString(q.Type.Spelling) }):
		return p.helped("fully_set", block.typ, block).text
	}
	return block.text
}
