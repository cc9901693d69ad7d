package dict

import (
	"encoding/binary"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/ctext"
)

// value is the result of a constant expression: bytes if there are any, or else a number.
type value struct {
	bytes     string
	number    int64
	character bool // the number was written as a character
}

// tokens returns the ways an input could spell the value: a number takes the fewest of 1, 2,
// 4 or 8 bytes, in both orders.
func (v value) tokens() []Token {
	if v.bytes != "" {
		return []Token{Token(v.bytes)}
	}
	big := binary.BigEndian.AppendUint64(nil, uint64(v.number))[8-v.width():]
	little := slices.Clone(big)
	slices.Reverse(little)
	return slices.Compact([]Token{Token(big), Token(little)})
}

func (v value) width() int {
	switch n := v.number; {
	case v.bytes != "":
		return len(v.bytes)
	case 0 <= n && n < 1<<8:
		return 1
	case 0 <= n && n < 1<<16:
		return 2
	case -1<<31 <= n && n < 1<<32:
		return 4
	}
	return 8
}

// evaluate computes an integer expression, adjacent strings, or a braced list of bytes.
func (all constants) evaluate(c code) (value, bool) {
	p := parser{code: all.expand(c)}
	v := p.binary(1)
	return v, !p.failed && p.at == len(p.code)
}

type parser struct {
	code
	at     int
	failed bool
}

func (p *parser) accept(text string) bool {
	if p.text(p.at) != text {
		return false
	}
	p.at++
	return true
}

func (p *parser) require(ok bool) { p.failed = p.failed || !ok }

var precedence = map[string]int{"|": 1, "^": 2, "&": 3, "<<": 4, ">>": 4, "+": 5, "-": 5, "*": 6}

func (p *parser) binary(lowest int) value {
	left := p.operand()
	for !p.failed && precedence[p.text(p.at)] >= lowest {
		operator := p.text(p.at)
		p.at++
		right := p.binary(precedence[operator] + 1)
		p.require(left.bytes == "" && right.bytes == "")
		left = value{number: apply(operator, left.number, right.number)}
	}
	return left
}

func apply(operator string, a, b int64) int64 {
	switch operator {
	case "|":
		return a | b
	case "^":
		return a ^ b
	case "&":
		return a & b
	case "<<":
		return a << uint64(b)
	case ">>":
		return a >> uint64(b)
	case "+":
		return a + b
	case "-":
		return a - b
	}
	return a * b
}

// operand joins strings that follow each other, even where a macro's brackets part them.
func (p *parser) operand() value {
	v := p.primary()
	for v.bytes != "" && !p.failed && (p.text(p.at) == "(" || p.at < len(p.code) && p.code[p.at].Kind == ctext.String) {
		v.bytes += p.primary().bytes
	}
	return v
}

// conversion matches what, written like a call, leaves a constant's bytes as they are.
var conversion = regexp.MustCompile(`_cast$|_t$|^U?INT\d+_C$|^(unsigned|int|char|string|string_view|_T|TEXT)$|^(hton|ntoh)[sl]$`)

func (p *parser) primary() (v value) {
	if p.require(p.at < len(p.code)); p.failed {
		return v
	}
	l, ok := p.code[p.at], true
	p.at++
	switch {
	case l.Kind == ctext.Number:
		v.number, ok = ctext.Integer(l.Text)
	case l.Kind == ctext.Character:
		v.number, ok = ctext.Characters(l.Text)
		v.character = true
	case l.Kind == ctext.String:
		v.bytes = ctext.Unquote(l.Text)
		ok = v.bytes != ""
	case l.Text == "-":
		v.number = -p.primary().number
	case l.Text == "~":
		v.number = ^p.primary().number
	case l.Text == "{":
		v = p.byteList()
	case l.Text == "(" && p.skipType(")"):
		v = p.operand()
	case l.Text == "(":
		v = p.binary(1)
		ok = p.accept(")")
	case (p.text(p.at) == "(" || p.text(p.at) == "<") && conversion.MatchString(l.Text):
		p.require(!p.accept("<") || p.skipType(">"))
		v = p.primary()
	default:
		ok = false
	}
	p.require(ok)
	return v
}

// skipType moves past names, stars and the closer, if that is all there is. After expansion a
// name that remains is a type or a variable, and a variable fails either way.
func (p *parser) skipType(closer string) bool {
	end := p.at
	for end < len(p.code) && (p.code[end].Kind == ctext.Identifier || p.text(end) == "*") {
		end++
	}
	if end == p.at || p.text(end) != closer {
		return false
	}
	p.at = end + 1
	return true
}

func (p *parser) byteList() value {
	var bytes []byte
	for !p.failed && !p.accept("}") {
		item := p.binary(1)
		p.require(item.bytes == "" && item.width() == 1 && (p.accept(",") || p.text(p.at) == "}"))
		bytes = append(bytes, byte(item.number))
	}
	// A zero ends text, but is part of a binary signature.
	text := strings.TrimSuffix(string(bytes), "\x00")
	if !isPrintable(text) {
		text = string(bytes)
	}
	p.require(text != "")
	return value{bytes: text}
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}
