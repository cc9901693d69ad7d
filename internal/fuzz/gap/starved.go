package gap

import (
	"regexp"
	"slices"

	"harrow/internal/base/ctext"
)

// These go by names. They only order the gaps, and keep a planner from paying to look at each.
var (
	allocator   = regexp.MustCompile(`(?i)alloc(_?[a-z]+)?$|(str|mem)n?dup|^new$`)
	outOfMemory = regexp.MustCompile(`(?i)no_?mem|out.?of.?mem|(not enough|insufficient|no).memory|err(or)?_?mem(ory)?(\b|_)|mem(ory)?_?err|bad_alloc|(\b|_)oom(\b|_)|alloc\w*.(fail|err)|(t|to) alloc`)
)

// starves reports whether a condition of a function, at an index, holds only when an allocation
// has failed. behind is the code that it guards.
func (c code) starves(condition code, at int, behind code) bool {
	condition = condition.bare()
	if either := condition.split("||"); len(either) > 1 {
		return !slices.ContainsFunc(either, func(part code) bool { return !c.starves(part, at, behind) })
	}
	if both := condition.split("&&"); len(both) > 1 {
		return slices.ContainsFunc(both, func(part code) bool { return c.starves(part, at, behind) })
	}
	tested := condition.failing()
	return len(tested) > 0 && (tested.allocates() || c[:at].lastValueOf(tested).allocates() ||
		slices.ContainsFunc(behind, func(t ctext.Token) bool { return outOfMemory.MatchString(t.Text) }))
}

var hint = regexp.MustCompile(`(?i)unlikely$`)

// bare takes away the parentheses around an expression, and a hint to the compiler.
func (c code) bare() code {
	for len(c) > 2 && c.is(len(c)-1, ")") {
		open := c.opener(len(c) - 1)
		if open != 0 && (open != 1 || !hint.MatchString(c[0].Text)) {
			break
		}
		c = c[open+1 : len(c)-1]
	}
	return c
}

// failing returns what a condition finds to be null or negative, or nothing.
func (c code) failing() code {
	null, last := []string{"NULL", "nullptr", "0"}, len(c)-1
	switch {
	case c.is(0, "!"):
		return c[1:].bare()
	case c.is(last-1, "==", "<") && c.is(last, null...):
		return c[:last-1].bare()
	case c.is(0, null...) && c.is(1, "=="):
		return c[2:].bare()
	}
	return nil
}

// allocates reports whether an expression's value comes from an allocator.
func (c code) allocates() bool {
	for i, token := range c {
		if token.Kind == ctext.Identifier && (c.is(i+1, "(") || token.Text == "new") && token.Text != "sizeof" {
			return allocator.MatchString(token.Text)
		}
	}
	return false
}

// lastValueOf returns what was last assigned to a variable or a field.
func (c code) lastValueOf(name code) code {
	for i := len(c) - 1; i >= len(name); i-- {
		if c.is(i, "=") && c[i-len(name):i].same(name) && !c.is(i-len(name)-1, ".", "->") {
			return c[i+1 : max(i+1, c.next(i, ";"))]
		}
	}
	return nil
}

// starveLabels marks those of a function's doors to which only starved ones jump.
func (c code) starveLabels(doors []door) {
	jumps := func(in code, label string) (count int) {
		for i := range in {
			if in.is(i, "goto") && in.is(i+1, label) {
				count++
			}
		}
		return count
	}
	for i, target := range doors {
		if target.guard.label == "" {
			continue
		}
		starved := 0
		for _, d := range doors {
			if d.starved {
				starved += jumps(d.code, target.guard.label)
			}
		}
		doors[i].starved = starved > 0 && starved == jumps(c, target.guard.label)
	}
}
