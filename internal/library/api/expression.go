package api

import (
	"slices"
	"strings"
)

// maxTerms bounds the origins kept for one expression.
const maxTerms = 32

// value lowers an expression, and returns what its value derives from.
func (l *lowering) value(n *node) []term {
	switch n.kind {
	case "DeclRefExpr":
		return l.declaration(n)
	case "CXXThisExpr":
		return []term{{root: variable}}
	case "IntegerLiteral":
		if name := l.constants.macroAt(n.spelled); name != "" {
			return []term{{root: constant, name: name}}
		}
	case "StringLiteral":
		l.keyword(n.value)
	case "MemberExpr", "ArraySubscriptExpr":
		return l.load(n)
	case "UnaryOperator":
		return l.unary(n)
	case "BinaryOperator", "CompoundAssignOperator":
		value := l.binary(n)
		return value[:min(len(value), maxTerms)]
	case "ConditionalOperator":
		l.condition(n.child(0), n)
		l.leading = false
		return slices.Concat(l.value(n.child(1)), l.value(n.child(2)))
	case "CallExpr", "CXXMemberCallExpr", "CXXOperatorCallExpr", "CXXConstructExpr", "CXXTemporaryObjectExpr", "CXXNewExpr", "CXXDeleteExpr":
		return l.call(n)
	case "AtomicExpr":
		l.stores = append(l.stores, store{into: l.value(n.child(0))})
	case "UnaryExprOrTypeTraitExpr": // sizeof evaluates nothing
	case "CStyleCastExpr", "CXXStaticCastExpr", "CXXReinterpretCastExpr", "CXXConstCastExpr", "CXXFunctionalCastExpr", "ConstantExpr":
		value := l.value(n.child(0))
		l.view(value, n.typ)
		return value
	default:
		for _, child := range n.inner {
			l.statement(child)
		}
	}
	return nil
}

// keyword keeps a string that could be a word of the library's input.
func (l *lowering) keyword(literal string) {
	const maxLength, maxCount = 24, 64
	word := strings.Trim(literal, `"`)
	if word != "" && len(word) <= maxLength && len(l.Strings) < maxCount && !strings.ContainsAny(word, ` %\/"`) {
		l.Strings = append(l.Strings, word)
	}
}

func (l *lowering) declaration(n *node) []term {
	if index, ok := l.ids[n.target]; ok {
		return []term{{root: variable, index: index}}
	}
	if n.is(enumerator) {
		return []term{{root: constant, name: n.name}}
	}
	l.mentions = append(l.mentions, reference{id: n.target, name: n.name})
	if l.constants.isPublic(n.name) {
		return []term{{root: constant, name: n.name}}
	}
	return []term{{root: global, name: n.name}}
}

// address lowers an lvalue, and returns the pointer through which it is reached. That is
// nothing for a local variable or a part of one.
func (l *lowering) address(n *node) []term {
	var pointer []term
	switch {
	case n.kind == "MemberExpr":
		l.fields[n.name] = true
		if !n.is(arrow) {
			return l.address(n.child(0))
		}
		pointer = l.value(n.child(0))
	case n.kind == "ArraySubscriptExpr":
		pointer = l.value(n.child(0))
		l.mark(l.value(n.child(1)), UncheckedIndex)
		if n.child(1).value != "0" {
			l.mark(pointer, Indexed)
		}
	case n.kind == "UnaryOperator" && n.value == "*":
		pointer = l.value(n.child(0))
	default:
		value := l.value(n)
		if n.kind == "DeclRefExpr" && len(value) == 1 && value[0].root == variable && value[0].index >= len(l.params) {
			return nil
		}
		return value
	}
	l.mark(pointer, Dereferenced)
	return pointer
}

func (l *lowering) load(n *node) []term {
	value := derive(l.address(n), loaded)
	if n.kind == "MemberExpr" {
		if len(value) == 0 {
			value = []term{{root: global, route: loaded}} // a local struct's field still tells which constants it meets
		}
		for i := range value {
			value[i].name = n.name
		}
	}
	return value
}

func (l *lowering) mark(value []term, what Use) {
	if len(value) > 0 {
		l.uses = append(l.uses, use{value: value, what: what})
	}
}

func derive(value []term, by route) []term {
	derived := slices.Clone(value)
	for i := range derived {
		if derived[i].route != same && by == pointee || derived[i].route == pointee {
			derived[i].route = loaded
		} else {
			derived[i].route = max(derived[i].route, by)
		}
	}
	return derived
}

func (l *lowering) unary(n *node) []term {
	operand := n.child(0)
	switch n.value {
	case "*":
		if strings.HasSuffix(n.typ, "*") {
			return l.load(n)
		}
		pointer := l.address(n)
		l.mark(pointer, Loaded)
		return derive(pointer, pointee)
	case "&":
		if operand.kind == "DeclRefExpr" {
			return derive(l.value(operand), offset)
		}
		return derive(l.address(operand), offset)
	case "!":
		l.tested(operand, l.value(operand), nil)
		return nil
	case "++", "--":
		return l.assign(operand, nil, true)
	}
	return derive(l.value(operand), offset)
}

func (l *lowering) binary(n *node) []term {
	left, right := n.child(0), n.child(1)
	if n.value == "=" {
		value := l.value(right)
		l.view(value, left.typ)
		return l.assign(left, value, false)
	}
	if n.kind == "CompoundAssignOperator" {
		return l.assign(left, derive(l.value(right), offset), true)
	}
	a := l.value(left)
	l.leading = l.leading && n.value != "&&" && n.value != "||"
	b := l.value(right)
	switch n.value {
	case ",":
		return b
	case "&&", "||":
		l.tested(left, a, nil)
		l.tested(right, b, nil)
		return nil
	case "==", "!=", "<", ">", "<=", ">=":
		l.compare(left, a, right, b)
		l.compare(right, b, left, a)
		return nil
	case "&":
		if l.testAs == Asserted && l.opening {
			l.mark(a, StateAsserted)
		}
		l.uses = append(l.uses, use{a, Masked, constantNames(b)}, use{b, Masked, constantNames(a)})
		return slices.DeleteFunc(slices.Concat(a, b), func(t term) bool { return t.root != constant }) // a mask is a bound
	case "<<", ">>", "/", "%":
		l.mark(b, UncheckedIndex)
	case "+", "-":
		if strings.HasSuffix(n.typ, "*") && strings.ContainsAny(left.typ, "*[") || strings.HasSuffix(n.typ, "*") && !strings.HasSuffix(right.typ, "*") {
			l.mark(a, Indexed)
			l.mark(b, UncheckedIndex)
			return derive(a, offset)
		}
		if n.value == "-" && right.kind == "IntegerLiteral" {
			l.mark(a, Lessened)
		}
	}
	return derive(slices.Concat(a, b), offset)
}

func (l *lowering) compare(n *node, value []term, other *node, otherValue []term) {
	if zero, ok := l.constants.valueOf(other); ok && zero == 0 && len(otherValue) == 0 {
		l.tested(n, value, nil)
	} else {
		l.tested(&node{}, value, constantNames(otherValue))
	}
}

// assign lowers an assignment; an update also reads the target.
func (l *lowering) assign(target *node, value []term, update bool) []term {
	if index, ok := l.ids[target.target]; ok && target.kind == "DeclRefExpr" {
		self := []term{{root: variable, index: index}}
		switch {
		case update && strings.HasSuffix(target.typ, "*"):
			l.mark(self, Indexed)
			return self
		case !update && index < len(l.params):
			l.mark(self, Reassigned)
		}
		l.binds = append(l.binds, bind{index, value})
		return self
	}
	s := store{into: l.address(target), value: value}
	if target.kind == "MemberExpr" {
		s.field = target.name
	}
	l.stores = append(l.stores, s)
	return value
}

func (l *lowering) call(n *node) []term {
	c := call{failing: l.failing, delegates: l.leading && n.kind == "CXXMemberCallExpr"}
	args := n.inner
	switch callee := n.child(0); n.kind {
	case "CXXNewExpr":
		c.callee.name = "operator new"
	case "CXXDeleteExpr":
		c.callee.name = "operator delete"
	case "CXXConstructExpr", "CXXTemporaryObjectExpr":
		class := Unqualified(strings.TrimPrefix(n.typ, "const "))
		l.mentions = append(l.mentions, reference{name: class, virtual: true}, reference{name: "~" + class, virtual: true})
	default:
		for callee.kind == "UnaryOperator" { // (*pointer)(...)
			callee = callee.child(0)
		}
		c.callee.name, args = callee.name, args[min(1, len(args)):]
		if n.kind == "CXXMemberCallExpr" {
			c.callee.id, c.args = callee.target, [][]term{l.value(callee.child(0))}
			l.mark(c.args[0], Dereferenced)
		} else if callee.is(function) {
			c.callee.id = callee.target
		} else {
			l.mark(l.value(callee), Dereferenced)
			c.frees, c.allocates = l.hook(callee.name, n.typ, args)
		}
	}
	if !strings.Contains(c.callee.name, "assert") { // its message is no keyword
		for _, arg := range args {
			c.args = append(c.args, l.value(arg))
		}
	}
	if c.callee.name == "__builtin_expect" && len(c.args) > 0 {
		return c.args[0]
	}
	l.calls = append(l.calls, c)
	return []term{{root: callResult, index: len(l.calls) - 1}}
}

// constantTable knows the public constants, also where a body shows only their values.
type constantTable struct {
	macros map[place]string // by the line of their definition
	values map[string]int64 // by unqualified name
}

func newConstantTable(index *Index) *constantTable {
	c := &constantTable{map[place]string{}, map[string]int64{}}
	for _, m := range index.Macros {
		if m.Value != nil {
			// A build may compile the original of a header that it installs a copy of.
			c.macros[place{file: baseName(m.File), line: int32(m.Line)}], c.values[m.Name] = m.Name, *m.Value
		}
	}
	for _, enum := range index.Enums {
		for _, constant := range enum.Values {
			c.values[Unqualified(constant.Name)] = constant.Value
		}
	}
	return c
}

func baseName(file string) string { return file[strings.LastIndexByte(file, '/')+1:] }

func (c *constantTable) macroAt(spelled place) string {
	return c.macros[place{file: baseName(spelled.file), line: spelled.line}]
}

func (c *constantTable) isPublic(name string) bool {
	_, ok := c.values[name]
	return ok
}

// valueOf evaluates the simplest constant expressions.
func (c *constantTable) valueOf(n *node) (int64, bool) {
	switch {
	case n.kind == "IntegerLiteral":
		return parseInteger(n.value)
	case n.kind == "GNUNullExpr" || n.kind == "CXXNullPtrLiteralExpr" || n.kind == "CXXBoolLiteralExpr" && n.value == "false":
		return 0, true
	case n.kind == "CXXBoolLiteralExpr":
		return 1, true
	case n.is(enumerator):
		value, ok := c.values[n.name]
		return value, ok
	case n.kind == "CStyleCastExpr":
		return c.valueOf(n.child(0))
	case n.kind == "UnaryOperator" && n.value == "-":
		value, ok := c.valueOf(n.child(0))
		return -value, ok
	}
	return 0, false
}
