package replay

import (
	"slices"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/crash/sanitizer"
)

// function is a definition as its tokens show it. Its name plays no part.
type function struct {
	head []ctext.Token
	body []ctext.Token // with its braces
}

// functionsOf finds the definitions in a file. It needs no preprocessor: a closing brace in the
// first column ends a function, whatever an #if has done to the count.
func functionsOf(text string) (functions []function) {
	var f function
	depth, directive := 0, false
	for t := range ctext.Tokens(text) {
		switch {
		case t.Kind == ctext.Directive || directive:
			directive = t.Kind != ctext.EndDirective
		case depth > 0:
			f.body, depth = append(f.body, t), depth+nesting(t, "{", "}")
			if t.Text == "}" && (depth == 0 || text[t.Offset-1] == '\n') {
				functions, f, depth = append(functions, f), function{}, 0
			}
		case t.Text == "{" && has(f.head, "("):
			f.body, depth = []ctext.Token{t}, 1
		case t.Text == "{" || t.Text == "}" || t.Text == ";":
			f.head = nil
		default:
			f.head = append(f.head, t)
		}
	}
	return functions
}

func nesting(t ctext.Token, opening, closing string) int {
	switch t.Text {
	case opening:
		return 1
	case closing:
		return -1
	}
	return 0
}

func has(tokens []ctext.Token, texts ...string) bool {
	return slices.ContainsFunc(tokens, func(t ctext.Token) bool { return slices.Contains(texts, t.Text) })
}

func (f function) holds(line int) bool {
	return int(f.head[0].Line) <= line && line <= int(f.body[len(f.body)-1].Line)
}

var decisions = []string{"if", "else", "for", "while", "do", "switch", "case", "goto", "?", "&&", "||"}

// straight reports whether the function decides nothing.
func (f function) straight(int) bool { return !has(f.head, decisions...) && !has(f.body, decisions...) }

// endsIn reports whether every call of the function ends with the statement on a line.
func (f function) endsIn(line int) bool {
	last := len(f.body) - 2
	if last < 1 || f.body[last].Text != ";" || has(f.body, "return") {
		return false
	}
	first := last
	for !has(f.body[first-1:first], ";", "{", "}") {
		first--
	}
	return int(f.body[first].Line) <= line && !has(f.body[first:], decisions...)
}

// opensWithTests reports whether the function, up to a line, has only put its parameters to tests.
func (f function) opensWithTests(line int) bool {
	_, params := f.signature()
	for i, t := range f.body {
		asserts := strings.Contains(strings.ToLower(t.Text), "assert") && has(f.body[i+1:min(i+2, len(f.body))], "(")
		switch {
		case int(t.Line) > line:
			return true
		case t.Text == "=" || t.Text == "[" || t.Kind == ctext.Identifier && !asserts && !has(params, t.Text) && !has(f.body[i:i+1], "if", "NULL", "nullptr"):
			return false
		}
	}
	return false
}

// signature divides the head at the parameters, whose list is the last in parentheses at its level.
func (f function) signature() (result, params []ctext.Token) {
	depth, opening := 0, 0
	for i, t := range f.head {
		if depth == 0 && t.Text == ":" && i > 0 && f.head[i-1].Text == ")" { // a constructor's initializers
			break
		}
		if depth == 0 && t.Text == "(" {
			opening = i
		}
		depth += nesting(t, "(", ")")
	}
	return f.head[:opening], f.head[opening:]
}

func hasVoidPointer(tokens []ctext.Token) bool {
	for i := 1; i < len(tokens); i++ {
		if tokens[i-1].Text == "void" && tokens[i].Text == "*" {
			return true
		}
	}
	return false
}

// loops returns the loops that hold all of some lines, from the outermost inwards.
func (f function) loops(lines sanitizer.Span) (around []sanitizer.Span) {
	for i := 0; i < len(f.body) && int(f.body[i].Line) <= lines.First; i++ {
		if !has(f.body[i:i+1], "for", "while", "do") {
			continue
		}
		end := statementEnd(f.body, i)
		if f.body[i].Text == "do" {
			end = statementEnd(f.body, min(end+1, len(f.body)-1))
		} else if f.endsDo(i) {
			continue
		}
		if last := int(f.body[end].Line); lines.Last <= last {
			around = append(around, sanitizer.Span{First: int(f.body[i].Line), Last: last})
		} else {
			i = end
		}
	}
	return around
}

// endsDo reports whether the token at a place follows the body of a do loop.
func (f function) endsDo(at int) bool {
	for i := range at {
		if f.body[i].Text == "do" && statementEnd(f.body, i) == at-1 {
			return true
		}
	}
	return false
}

// markLoops notes where a hang's frame spins.
func (f function) markLoops(frame *sanitizer.Frame) {
	if around := f.loops(sanitizer.Span{}.With(frame.Line)); len(around) > 0 {
		frame.Loop = around[0].First
	}
	if around := f.loops(frame.Spin.With(frame.Line)); len(around) > 0 {
		frame.Spin = around[len(around)-1]
	}
}

// statementEnd returns the place of the last token of the statement that starts at first.
func statementEnd(tokens []ctext.Token, first int) int {
	depth := 0
	for i := first; i < len(tokens)-1; i++ {
		depth += nesting(tokens[i], "(", ")") + nesting(tokens[i], "{", "}")
		if depth <= 0 && has(tokens[i:i+1], ";", "}") && tokens[i+1].Text != "else" {
			return i
		}
	}
	return len(tokens) - 1
}

// conduit says whether a function, at one of its lines, only does what its caller decided.
type conduit func(f function, line int) bool

func handsOn(f function, _ int) bool {
	result, _ := f.signature()
	return has(result, "*", "**")
}

func allocates(f function, _ int) bool {
	result, _ := f.signature()
	return hasVoidPointer(result)
}

func releases(f function, line int) bool {
	_, params := f.signature()
	return hasVoidPointer(params) || f.straight(line)
}

func givesUp(f function, line int) bool { return f.straight(line) || f.endsIn(line) }

func never(function, int) bool { return false }

// conduitOf returns what makes a conduit in a crash's own stack. Undefined behaviour is mended where it is.
func conduitOf(c *sanitizer.Crash) conduit {
	switch family := c.Kind().Family; {
	case c.Check != "":
		return never
	case family == sanitizer.Lost:
		return handsOn
	case family == sanitizer.Memory:
		return allocates
	case c.Class == sanitizer.Assertion: // which is a decision itself
		return func(f function, line int) bool { return f.endsIn(line) || f.opensWithTests(line) }
	case family == sanitizer.Stop:
		return givesUp
	case family == sanitizer.Lifetime && c.Access == "":
		return releases
	case family == sanitizer.Bounds || family == sanitizer.Null:
		return function.straight
	}
	return never
}

// mark notes in a crash's frames what tells one bug from another. read gives the definitions in a file.
func mark(c *sanitizer.Crash, read func(file string) []function) {
	each := func(stack sanitizer.Stack, is conduit) {
		for i, frame := range stack {
			if frame.Owner != sanitizer.Project {
				continue
			}
			functions := read(frame.File)
			if at := slices.IndexFunc(functions, func(f function) bool { return f.holds(frame.Line) }); at >= 0 {
				stack[i].Conduit = is(functions[at], frame.Line)
				if c.Class == sanitizer.Timeout {
					functions[at].markLoops(&stack[i])
				}
			}
		}
	}
	for _, stack := range append([]sanitizer.Stack{c.Stack}, c.OtherLeaks...) {
		each(stack, conduitOf(c))
	}
	each(c.Allocated, allocates)
	each(c.Freed, releases)
	if c.Failed != nil {
		each(c.Failed.Stack, allocates)
	}
}
