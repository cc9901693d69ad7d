package csource

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"harrow/internal/usage/prog"
)

// expr is a printed value.
type expr struct {
	text  string
	typ   prog.Type
	level level

	opposite string // its negation, at the level of a comparison, if there is a better one than !
	object   string // the variable that it is the address of
	size     string // of a span in a plain file, whose text is its start
	number   *int64 // its value, if it is a literal
}

// level says how loosely an expression binds.
type level int

const (
	postfix level = iota
	prefix
	arithmetic
	comparison
	union
	conjunction
	disjunction
	alternative
)

var (
	intType   = prog.Type{Spelling: "int", Class: prog.Integer, Bits: 32}
	sizeType  = prog.Type{Spelling: "size_t", Class: prog.Integer, Bits: 64, Unsigned: true}
	realType  = prog.Type{Spelling: "double", Class: prog.Real}
	spanType  = prog.Type{Spelling: "byte_span", Class: prog.Span}
	blockType = prog.Type{Spelling: "void *", Class: prog.Pointer, Target: "void"}
	textType  = prog.Type{Spelling: "char *", Class: prog.Pointer, Target: "char"}
	fileType  = prog.PointerTo("FILE")
)

// within returns the text for a place that allows a level.
func (e expr) within(allowed level) string {
	if e.level > allowed {
		return "(" + e.text + ")"
	}
	return e.text
}

func call(name string, t prog.Type, args ...string) expr {
	return expr{text: name + "(" + strings.Join(args, ","+soft) + ")", typ: t}
}

func cast(t prog.Type, e expr) expr {
	return expr{text: "(" + t.Spelling + ")" + e.within(prefix), typ: t, level: prefix}
}

func addressOf(variable string, t prog.Type) expr {
	return expr{text: "&" + variable, typ: t, level: prefix, object: variable}
}

func (e expr) pointee() expr {
	if e.object != "" {
		return expr{text: e.object}
	}
	return expr{text: "*" + e.within(prefix), level: prefix}
}

func (e expr) member(name string) string {
	if e.object != "" {
		return e.object + "." + name
	}
	return e.within(postfix) + "->" + name
}

func not(e expr) expr {
	if e.opposite != "" {
		return expr{text: e.opposite, typ: intType, level: comparison}
	}
	return expr{text: "!" + e.within(prefix), typ: intType, level: prefix, opposite: e.within(comparison)}
}

func compare(left expr, operator string, right expr) expr {
	opposite := map[string]string{"==": "!=", "!=": "==", ">=": "<", "<": ">="}[operator]
	a, b := left.within(arithmetic), right.within(arithmetic)
	return expr{text: a + " " + operator + " " + b, typ: intType, level: comparison, opposite: a + " " + opposite + " " + b}
}

// passes returns the condition that a result passes a test.
func passes(result expr, test prog.Test) expr {
	if test.Operator == "!=" && (test.Operand == "0" || test.Operand == "NULL") {
		return result
	}
	return compare(result, test.Operator, expr{text: test.Operand})
}

func join(l level, operands ...expr) expr {
	var texts []string
	for _, e := range operands {
		if e.level == l {
			texts = append(texts, e.text)
		} else {
			texts = append(texts, e.within(comparison))
		}
	}
	operator := map[level]string{union: " |", conjunction: " &&", disjunction: " ||"}[l]
	return expr{text: strings.Join(texts, operator+soft), typ: intType, level: l}
}

func integer(n int64) expr {
	e := expr{text: strconv.FormatInt(n, 10), typ: intType, number: &n}
	if n == math.MinInt64 {
		e.text = fmt.Sprint("(", n+1, " - 1)")
	} else if n < 0 {
		e.level = prefix
	}
	return e
}

func realNumber(x float64) expr {
	text := strconv.FormatFloat(x, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return expr{text: text, typ: realType, level: prefix}
}

// narrowed returns a number as it arrives in a parameter of a type.
func (p *printer) narrowed(n int64, t prog.Type) expr {
	switch spare := 64 - t.Bits; {
	case t.Class == prog.Bool && p.CXX:
		return expr{text: strconv.FormatBool(n != 0), typ: t}
	case t.Class == prog.Bool && n != 0:
		n = 1
	case t.Class != prog.Integer || t.Bits == 0:
	case t.Unsigned:
		n = int64(uint64(n) << spare >> spare)
	default:
		n = n << spare >> spare
	}
	return integer(n)
}

// convert returns a value as a type wants it, with a cast if the language does not do that unasked.
func (p *printer) convert(e expr, to prog.Type, exact bool) expr {
	if e.number != nil {
		e = p.narrowed(*e.number, to)
	}
	from := e.typ
	switch to.Class {
	case prog.Object, prog.Reference:
		return e.pointee()
	case prog.Enum:
		exact = exact || from.Class != prog.Enum && p.CXX
	case prog.Pointer:
		exact = exact || from.Target == "void" && to.Target != "void" && p.CXX ||
			from.Target == "char" && (to.Target != "char" && to.Target != "void" || from.Const && !to.Const)
	default:
	}
	if exact && from.Spelling != to.Spelling || exact && e.number != nil && e.text != strconv.Itoa(int(int32(*e.number))) {
		return cast(to, e)
	}
	return e
}

// declare joins a type and a name.
func declare(spelling, name string) string {
	if strings.Contains(spelling, "(*") && !strings.HasPrefix(spelling, "__typeof__") { // its name would go inside
		spelling = "__typeof__(" + spelling + ")"
	}
	if strings.HasSuffix(spelling, "*") || strings.HasSuffix(spelling, "&") {
		return spelling + name
	}
	return spelling + " " + name
}
