package api

import (
	"slices"
	"strings"
)

// body is a function reduced to how values flow through it. Order is ignored.
type body struct {
	Definition
	params    []string
	variables int // parameters first
	binds     []bind
	uses      []use
	stores    []store
	calls     []call
	results   []term
	mentions  []reference // functions and globals
	fields    map[string]bool
	views     map[int]string // the types that its variables are declared or cast to point to
	final     *int64         // the constant of the first unconditional return
	finalCall int            // or its call, counted from 1
	negative  bool
	aborts    bool // it opens with an assertion that cannot hold
}

// reference names a declaration. It is resolved to a symbol at the end of its unit.
type reference struct {
	id           uint64
	name, symbol string
	virtual      bool
}

// root is where a value starts.
type root uint8

const (
	variable root = iota
	callResult
	global
	constant
)

// route is how a value derives from its root.
type route uint8

const (
	same    route = iota
	offset        // by arithmetic, or as the address of a part
	loaded        // read through it
	pointee       // all that it points to, read as one struct
)

type term struct {
	root  root
	route route
	index int    // of the variable or the call
	name  string // of the constant, or of the field that was read last
}

type bind struct {
	variable int
	value    []term
}

type use struct {
	value     []term
	what      Use
	constants []string
}

type store struct {
	into, value []term
	field       string
}

type call struct {
	callee    reference
	args      [][]term
	failing   bool // it is in a branch that gives up
	delegates bool // it is the method call with which the function begins
	// Of a call through a pointer, what its shape says: the argument that it frees, counted from 1,
	// and whether it returns new memory.
	frees     int
	allocates bool
}

// lowering turns a syntax tree into a body.
type lowering struct {
	*body
	constants *constantTable
	ids       map[uint64]int
	failing   bool
	opening   bool // nothing but declarations and assertions came before
	leading   bool // it is the first statement after those, and no branch
	testAs    Use  // what a comparison means here
}

func lower(n *node, constants *constantTable) *body {
	l := lowering{body: &body{fields: map[string]bool{}}, constants: constants, ids: map[uint64]int{}, testAs: Compared}
	if hasThis(n) {
		l.params, l.variables = []string{"this"}, 1
	}
	for _, child := range n.inner {
		switch child.kind {
		case "ParmVarDecl":
			l.declare(child)
			l.params = append(l.params, child.name)
		case "CXXCtorInitializer":
			l.stores = append(l.stores, store{into: []term{{root: variable}}, value: l.value(child.child(0)), field: child.name})
		case "CompoundStmt", "CXXTryStmt":
			l.outermost(child)
		}
	}
	return l.body
}

func (l *lowering) declare(n *node) int {
	l.ids[n.id] = l.variables
	l.view([]term{{root: variable, index: l.variables}}, n.typ)
	l.variables++
	return l.variables - 1
}

func (l *lowering) outermost(block *node) {
	l.opening = true
	returned := false
	for _, statement := range block.inner {
		l.leading = l.opening && (statement.kind == "ReturnStmt" || statement.kind == "CXXMemberCallExpr")
		l.opening = l.opening && (statement.kind == "DeclStmt" || isAssertion(statement))
		l.statement(statement)
		if statement.kind != "ReturnStmt" || returned {
			continue
		}
		returned = true
		if value, ok := l.constants.valueOf(statement.child(0)); ok {
			l.final = &value
		} else if strings.HasSuffix(statement.child(0).kind, "CallExpr") {
			l.finalCall = len(l.calls)
		}
	}
}

func (l *lowering) statement(n *node) {
	switch n.kind {
	case "VarDecl":
		if n.is(static) {
			l.value(n.child(0))
		} else {
			declared := bind{l.declare(n), l.value(n.child(0))}
			l.view(declared.value, n.typ)
			l.binds = append(l.binds, declared)
		}
	case "ReturnStmt":
		l.results = append(l.results, l.value(n.child(0))...)
		value, _ := l.constants.valueOf(n.child(0))
		l.negative = l.negative || value < 0
	case "IfStmt":
		l.branch(n)
	case "ForStmt", "WhileStmt", "DoStmt":
		l.loop(n)
	case "SwitchStmt":
		l.uses = append(l.uses, use{l.value(n.child(-2)), Compared, l.cases(n.child(-1))})
		l.statement(n.child(-1))
	default:
		l.value(n)
	}
}

func (l *lowering) branch(n *node) {
	l.condition(n.child(0), n)
	for _, arm := range n.inner[min(1, len(n.inner)):] {
		was := l.failing
		last := arm.child(-1).kind
		l.failing = was || arm.kind == "CompoundStmt" && (last == "ReturnStmt" || last == "GotoStmt")
		l.statement(arm)
		l.failing = was
	}
}

func (l *lowering) loop(n *node) {
	condition := map[string]int{"ForStmt": 2, "WhileStmt": len(n.inner) - 2, "DoStmt": 1}[n.kind]
	for i, part := range n.inner {
		if i == condition {
			l.test(part, LoopBound)
		} else {
			l.statement(part)
		}
	}
}

// condition lowers what decides an if statement or a conditional expression.
func (l *lowering) condition(n, parent *node) {
	if slices.ContainsFunc(parent.inner, failsAssertion) {
		for n.kind == "CXXStaticCastExpr" {
			n = n.child(0)
		}
		value, known := l.constants.valueOf(n)
		l.aborts = l.aborts || l.opening && known && value == 0
		l.test(n, Asserted)
	} else {
		l.test(n, Compared)
	}
}

func (l *lowering) test(n *node, as Use) {
	was := l.testAs
	l.testAs = as
	l.tested(n, l.value(n), nil)
	l.testAs = was
}

// tested records that the value of n decides something.
func (l *lowering) tested(n *node, value []term, constants []string) {
	for n.kind == "CStyleCastExpr" {
		n = n.child(0)
	}
	what := l.testAs
	if what == Asserted && l.opening {
		what |= StateAsserted
		for _, t := range value { // a test that another function makes, as in assert(is_array(v))
			if t.root == callResult && len(l.calls[t.index].args) == 1 {
				l.mark(derive(l.calls[t.index].args[0], loaded), StateAsserted)
			}
		}
	} else if what != Asserted && len(constants) == 0 && (n.kind == "DeclRefExpr" || n.kind == "MemberExpr") {
		what |= NullChecked
	}
	l.uses = append(l.uses, use{value, what, constants})
}

func (l *lowering) cases(n *node) []string {
	var names []string
	if n.kind == "CaseStmt" {
		names = constantNames(l.value(n.child(0)))
	}
	for _, child := range n.inner {
		if child.kind == "CaseStmt" || child.kind == "DefaultStmt" {
			names = append(names, l.cases(child)...)
		}
	}
	return names
}

func failsAssertion(n *node) bool {
	return n.kind == "CallExpr" && strings.Contains(strings.ToLower(n.child(0).name), "assert")
}

func isAssertion(n *node) bool {
	if n.kind == "IfStmt" || n.kind == "ConditionalOperator" {
		return slices.ContainsFunc(n.inner, failsAssertion)
	}
	return slices.ContainsFunc(n.inner, isAssertion) && !strings.HasSuffix(n.kind, "ForStmt") && n.kind != "WhileStmt" && n.kind != "SwitchStmt"
}

func constantNames(value []term) []string {
	var names []string
	for _, t := range value {
		if t.root == constant {
			names = append(names, t.name)
		}
	}
	return names
}
