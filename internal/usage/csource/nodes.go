package csource

import (
	"fmt"
	"slices"
	"strings"

	"harrow/internal/usage/prog"
)

// node is a statement whose lines are not yet laid out.
type node struct {
	kind         kind
	text         string // the statement, or what precedes its block
	guard        expr
	body, orElse []node
	tail         string // what follows its block
	calls        []string
	production   *prog.Case
}

type kind int

const (
	statement kind = iota
	declaration
	conditional // it and those above may be broken anywhere, and the others share a line only if that fits
	block       // it has braces, on one line if its body is one short statement
	section     // it has braces, and never shares a line
	label       // a case, which ends in tail
	attempt     // a try, whose handler is orElse
)

const (
	lineWidth = 120
	indent    = "    "
	// A long line is broken at its firm space, and then at soft ones.
	firm, soft = "\x1e", "\x1f"
)

func (p *printer) add(n node) {
	n.calls, p.called = append(n.calls, p.called...), nil
	p.out = append(p.out, n)
}

func (p *printer) say(format string, args ...any) { p.add(node{text: fmt.Sprintf(format, args...)}) }

func (p *printer) declare(format string, args ...any) {
	p.add(node{kind: declaration, text: fmt.Sprintf(format, args...)})
}

// when adds statements under a condition. One condition within another is joined to it.
func (p *printer) when(guard expr, then, orElse func()) {
	n := node{kind: conditional, guard: guard, calls: p.called}
	p.called = nil
	if n.body = p.nested(then); orElse != nil {
		n.orElse = p.nested(orElse)
	}
	if len(n.body) == 0 {
		n.guard, n.body, n.orElse = not(guard), n.orElse, nil
	}
	if inner := n.body; len(inner) == 1 && inner[0].kind == conditional && len(n.orElse)+len(inner[0].orElse) == 0 {
		n.guard, n.body, n.calls = join(conjunction, n.guard, inner[0].guard), inner[0].body, append(n.calls, inner[0].calls...)
	}
	if len(n.body) == 0 {
		n = node{text: "(void)" + guard.within(prefix) + ";", calls: n.calls}
	}
	p.add(n)
}

// flat returns a statement as one line, if that is good style.
func (n node) flat() (string, bool) {
	only := func(nodes []node) (string, bool) {
		if len(nodes) != 1 || nodes[0].kind != statement {
			return "", false
		}
		return nodes[0].text, true
	}
	body, simple := only(n.body)
	switch n.kind {
	case conditional:
		return "if (" + n.guard.text + ")" + firm + body, simple && len(n.orElse) == 0
	case block:
		if len(n.body) == 0 {
			return n.text + " {}" + n.tail, true
		}
		return n.text + " { " + body + " }" + n.tail, simple
	case attempt:
		if handler, ok := only(n.orElse); ok || len(n.orElse) == 0 {
			return "try { " + body + " } catch (...) {" + strings.TrimSuffix(" "+handler+" ", "  ") + "}", simple
		}
	case label:
		if len(n.body) == 0 {
			return n.text + " " + n.tail, true
		}
		body, simple = n.body[0].flat()
		return n.text + " " + body + " " + n.tail, simple && len(n.body) == 1 && n.body[0].kind != declaration
	case statement, declaration:
		return n.text, true
	case section:
	}
	return "", false
}

func (n node) allCalls() []string {
	calls := slices.Clone(n.calls)
	for _, inner := range slices.Concat(n.body, n.orElse) {
		calls = append(calls, inner.allCalls()...)
	}
	return calls
}

func (f *file) nodes(nodes []node, depth int, origin Origin) {
	for _, n := range nodes {
		f.node(n, depth, origin)
	}
}

func (f *file) node(n node, depth int, origin Origin) {
	if n.production != nil {
		origin.Case = n.production
	}
	own := origin
	if text, ok := n.flat(); ok && (n.kind <= conditional || depth*len(indent)+len(text) <= lineWidth) {
		own.Calls = n.allCalls()
		f.line(text, depth, own)
		return
	}
	own.Calls = n.calls
	head, end := n.text+" {", "}"+n.tail
	switch n.kind {
	case conditional:
		head = "if (" + n.guard.text + ") {"
	case label:
		if end = "} " + n.tail; !slices.ContainsFunc(n.body, func(inner node) bool { return inner.kind == declaration }) {
			head, end, n.body = n.text, "", append(slices.Clone(n.body), node{text: n.tail})
		}
	case attempt:
		if head = "try {"; len(n.orElse) == 0 {
			end = "} catch (...) {}"
		}
	default:
	}
	f.line(head, depth, own)
	for _, inner := range n.body {
		if inner.kind == label {
			f.node(inner, depth, origin)
		} else {
			f.node(inner, depth+1, origin)
		}
	}
	if len(n.orElse) > 0 {
		f.line(map[kind]string{conditional: "} else {", attempt: "} catch (...) {"}[n.kind], depth, origin)
		f.nodes(n.orElse, depth+1, origin)
	}
	if end != "" {
		f.line(end, depth, origin)
	}
}

// line adds text, broken where it is too long.
func (f *file) line(text string, depth int, origin Origin) {
	margin := strings.Repeat(indent, depth)
	if head, rest, ok := strings.Cut(text, firm); ok && len(margin)+len(text) > lineWidth {
		f.line(head, depth, origin)
		f.line(rest, depth+1, origin)
		return
	}
	parts := strings.Split(strings.ReplaceAll(text, firm, " "), soft)
	line := margin + parts[0]
	for _, part := range parts[1:] {
		if len(line)+1+len(part) <= lineWidth {
			line += " " + part
			continue
		}
		f.lines, f.origins, line = append(f.lines, line), append(f.origins, origin), margin+indent+part
	}
	f.lines, f.origins = append(f.lines, line), append(f.origins, origin)
}
