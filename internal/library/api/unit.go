package api

import (
	"maps"
	"slices"
	"strings"
)

// unit collects the definitions of one translation unit.
type unit struct {
	constants *constantTable
	bodies    []*body
	tables    []*body // the initializers of globals
	declared  map[uint64]reference
	statics   map[string]string // a definition need not repeat the word static
}

func newUnit(constants *constantTable) *unit {
	return &unit{constants: constants, declared: map[uint64]reference{}, statics: map[string]string{}}
}

func (u *unit) visit(scope string, n *node) {
	switch {
	case n.declarationDetail == nil || n.at.file == "" || n.at.file == probeFile && !strings.Contains(n.kind, "Specialization"):
	case isFunction(n):
		u.function(scope, n)
	case n.kind == "VarDecl":
		u.global(n)
	case strings.Contains(n.kind, "Record") || strings.Contains(n.kind, "Specialization"):
		for _, member := range n.inner {
			u.visit(scope+n.name+"::", member)
		}
	case strings.HasSuffix(n.kind, "TemplateDecl") || n.kind == "FriendDecl":
		for _, instance := range n.inner {
			u.visit(scope, instance)
		}
	}
}

func (u *unit) function(scope string, n *node) {
	if n.symbol == "" { // an uninstantiated template
		return
	}
	symbol, ok := u.statics[n.symbol]
	if !ok {
		symbol = symbolOf(n)
	}
	if n.is(static) {
		u.statics[n.symbol] = symbol
	}
	if ok { // nor need a method's
		n.marks |= static
	}
	overrides := slices.ContainsFunc(n.inner, func(child *node) bool { return child.kind == "OverrideAttr" })
	u.declared[n.id] = reference{name: n.name, symbol: symbol, virtual: n.is(virtual) || overrides}
	defined := slices.ContainsFunc(n.inner, func(child *node) bool { return child.kind == "CompoundStmt" || child.kind == "CXXTryStmt" })
	if !defined || n.is(implicit) {
		return
	}
	b := lower(n, u.constants)
	b.Name, b.Symbol, b.Digest = qualifiedName(scope, n), symbol, fingerprint(n)
	b.File, b.FirstLine, b.LastLine = n.at.file, int(n.at.line), int(max(n.lastLine, n.at.line))
	u.bodies = append(u.bodies, b)
}

func (u *unit) global(n *node) {
	symbol := "&" + n.name
	if n.is(static) {
		symbol = n.at.file + ":" + symbol
	}
	u.declared[n.id] = reference{name: n.name, symbol: symbol}
	if n.is(initialized) {
		l := lowering{body: &body{fields: map[string]bool{}}, constants: u.constants, ids: map[uint64]int{}}
		l.value(n.child(0))
		l.Symbol = symbol
		u.tables = append(u.tables, l.body)
	}
}

// resolve replaces clang's identifiers, which mean nothing outside the unit, by symbols.
func (u *unit) resolve() {
	resolve := func(r *reference) {
		if known, ok := u.declared[r.id]; ok {
			*r = known
		}
	}
	for _, b := range slices.Concat(u.bodies, u.tables) {
		for i := range b.calls {
			resolve(&b.calls[i].callee)
		}
		for i := range b.mentions {
			resolve(&b.mentions[i])
		}
	}
}

// program is the definitions of all units.
type program struct {
	bodies map[string]*body // by symbol
	tables map[string]*body
}

func (p *program) add(u *unit) {
	u.resolve()
	for _, b := range u.bodies {
		if known := p.bodies[b.Symbol]; known == nil || b.File < known.File {
			p.bodies[b.Symbol] = b
		}
	}
	for _, b := range u.tables {
		p.tables[b.Symbol] = b
	}
}

// sorted returns the bodies in the order of their source, in which callees tend to come first.
func (p *program) sorted() []*body {
	return slices.SortedFunc(maps.Values(p.bodies), func(a, b *body) int {
		if a.File != b.File {
			return strings.Compare(a.File, b.File)
		}
		if a.FirstLine != b.FirstLine {
			return a.FirstLine - b.FirstLine
		}
		return strings.Compare(a.Symbol, b.Symbol)
	})
}

// graph links the bodies. A virtual call may reach every method of its name.
func (p *program) graph(bodies []*body, publicFields map[string]bool) Graph {
	bySymbol, byName := map[string]int{}, map[string][]int{}
	for i, b := range bodies {
		bySymbol[b.Symbol] = i
		byName[Unqualified(b.Name)] = append(byName[Unqualified(b.Name)], i)
	}
	graph := make(Graph, len(bodies))
	for i, b := range bodies {
		d := b.Definition
		references := slices.Clone(b.mentions)
		for _, c := range b.calls {
			references = append(references, c.callee)
			if _, ok := bySymbol[c.callee.symbol]; !ok && c.callee.name != "" {
				d.External = append(d.External, c.callee.name)
			}
		}
		seen := map[string]bool{}
		for next := 0; next < len(references); next++ {
			r := references[next]
			if callee, ok := bySymbol[r.symbol]; ok {
				d.Calls = append(d.Calls, callee)
			} else if table := p.tables[r.symbol]; table != nil && !seen[r.symbol] {
				seen[r.symbol] = true
				references, d.Strings = append(references, table.mentions...), append(d.Strings, table.Strings...)
			}
			if r.virtual {
				d.Calls = append(d.Calls, byName[r.name]...)
			}
		}
		for field := range b.fields {
			if publicFields[field] {
				d.Fields = append(d.Fields, field)
			}
		}
		d.Calls, d.External, d.Fields, d.Strings = unique(d.Calls), unique(d.External), unique(d.Fields), unique(d.Strings)
		graph[i] = d
	}
	return graph
}
