package dict

import (
	"slices"
	"strconv"
	"strings"

	"harrow/internal/base/ctext"
)

// definition is what a name stands for: a macro, an enumerator or a constant variable.
type definition struct {
	parameters []string // nil unless it is a function-like macro
	body       code
}

// constants holds the definitions of a whole project. Scopes and #if are ignored, and the
// first definition of a name counts: a wrong token costs next to nothing.
type constants map[string]definition

// collect returns the definitions in all the sources.
func collect(sources []Source) constants {
	all := constants{}
	var c code
	for _, source := range sources {
		c = lex(c[:0], string(source.Text))
		eachDefinition(c, func(name string, d definition) {
			if _, known := all[name]; !known {
				all[name] = definition{d.parameters, slices.Clone(d.body)}
			}
		})
	}
	return all
}

func eachDefinition(c code, found func(string, definition)) {
	for i, l := range c {
		switch {
		case l.Kind == ctext.Directive && c.text(i+1) == "define" && i+3 < len(c):
			found(c[i+2].Text, macroAt(c, i+2))
		case l.Text == "enum":
			eachEnumerator(c, i, found)
		case l.Text == "=":
			if name, ok := constantDeclaredAt(c, i); ok {
				found(name, definition{body: c[i+1 : c.scan(i+1, 1, endsDeclarator)]})
			}
		}
	}
}

func endsDeclarator(text string) bool { return text == "," || text == ";" }

func macroAt(c code, name int) (d definition) {
	start := name + 1
	// Spaces are gone, so "F(x) x" differs from "N (1)" in having names alone and then a body.
	if c.text(start) == "(" {
		items, end := c.list(start)
		onlyNames := !slices.ContainsFunc(items, func(item code) bool { return len(item) > 1 || item[0].Kind != ctext.Identifier })
		if onlyNames && end > start && end+1 < len(c) && c[end+1].Kind != ctext.EndDirective && !isCast(c, start, end) {
			d.parameters, start = []string{}, end+1
			for _, item := range items {
				d.parameters = append(d.parameters, item[0].Text)
			}
		}
	}
	d.body = c[start:c.scan(start, 1, func(string) bool { return false })]
	return d
}

// isCast tells "N (type)1" from "F(x) 1 + x": a parameter is used again.
func isCast(c code, open, end int) bool {
	again := slices.ContainsFunc(c[end:c.scan(end+1, 1, func(string) bool { return false })],
		func(l ctext.Token) bool { return l.Text == c.text(open+1) })
	return end == open+2 && !again
}

// eachEnumerator defines an enumerator without a value as the last one that has one, plus a count.
func eachEnumerator(c code, keyword int, found func(string, definition)) {
	at := keyword + 1
	for at < len(c) && (c[at].Kind == ctext.Identifier && c[at].Text != "enum" || c[at].Text == ":" || c[at].Text == "::") {
		at++
	}
	base, count := ctext.Token{Text: "0", Kind: ctext.Number}, 0
	for opener := "{"; c.text(at) == opener; opener = "," {
		name := skipDirectives(c, at+1)
		if name >= len(c) || c[name].Kind != ctext.Identifier {
			return
		}
		at = c.scan(name, 1, func(text string) bool { return text == "," || text == "#" })
		if c.text(name+1) == "=" {
			base, count = c[name], 0
			found(c[name].Text, definition{body: c[name+2 : max(at, name+2)]})
		} else {
			found(c[name].Text, definition{body: code{base, {Text: "+"}, {Text: strconv.Itoa(count), Kind: ctext.Number}}})
		}
		at, count = skipDirectives(c, at), count+1
	}
}

func skipDirectives(c code, at int) int {
	for at < len(c) && c[at].Kind == ctext.Directive {
		at = c.scan(at, 1, func(string) bool { return false }) + 1
	}
	return at
}

// constantDeclaredAt recognizes "name[...] = " before a string or a list, and "const TYPE name = ".
func constantDeclaredAt(c code, equals int) (name string, ok bool) {
	at := equals - 1
	if c.text(at) == "]" {
		at = c.scan(at-1, -1, func(string) bool { return false }) - 1
		ok = c.text(equals+1) == "{" || strings.HasPrefix(c.text(equals+1), `"`)
	} else {
		const longestType = 6
		for i := at - 1; i >= max(0, at-longestType) && !strings.ContainsAny(c[i].Text, ";(){},"); i-- {
			ok = ok || c[i].Text == "const" || c[i].Text == "constexpr"
		}
		// A pointer to constant bytes is itself a variable, unless it starts at a literal.
		ok = ok && (c.text(at-1) != "*" || strings.HasPrefix(c.text(equals+1), `"`))
	}
	return c.text(at), ok && at >= 0 && c[at].Kind == ctext.Identifier
}

// expansion replaces names by their definitions, on a budget, since macros can recurse or double.
type expansion struct {
	constants
	out    code
	budget int
}

// expand returns nil once the budget is spent, or for a macro that is called wrongly.
func (all constants) expand(c code) code {
	e := expansion{constants: all, budget: 4 * maxExpression}
	if !e.add(c) {
		return nil
	}
	return e.out
}

func (e *expansion) add(c code) bool {
	if e.budget -= 1 + len(c); e.budget < 0 {
		return false
	}
	for i := 0; i < len(c); i++ {
		if c[i].Kind != ctext.Identifier {
			e.out = append(e.out, c[i])
			continue
		}
		d, defined := e.constants[c[i].Text]
		switch {
		case c.text(i+1) == "::": // a scope
			i++
		case !defined || c.text(i-1) == "." || c.text(i-1) == "->":
			e.out = append(e.out, c[i])
		case d.parameters == nil:
			if !e.addGrouped(d.body) {
				return false
			}
		default:
			arguments, end := c.list(i + 1)
			if c.text(i+1) != "(" || len(arguments) != len(d.parameters) || !e.addGrouped(d.substitute(arguments)) {
				return false
			}
			i = end
		}
	}
	return true
}

// addGrouped brackets a sum, as an enumerator's or a variable's value is one operand.
func (e *expansion) addGrouped(body code) bool {
	if len(body) <= 1 {
		return e.add(body)
	}
	e.out = append(e.out, ctext.Token{Text: "("})
	ok := e.add(body)
	e.out = append(e.out, ctext.Token{Text: ")"})
	return ok
}

func (d definition) substitute(arguments []code) (out code) {
	for _, l := range d.body {
		if i := slices.Index(d.parameters, l.Text); i >= 0 {
			out = append(out, arguments[i]...)
		} else {
			out = append(out, l)
		}
	}
	return out
}
