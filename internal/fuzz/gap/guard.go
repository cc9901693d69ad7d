package gap

import (
	"fmt"
	"slices"

	"harrow/internal/fuzz/cover"
)

// guard is what decides whether a run of unreached lines is entered.
type guard struct {
	text      string
	condition code   // of an `if` that has never held
	at        int    // where that begins in the function
	label     string // that only a goto leads to
}

// guardOf reads the guard of a run in a function, which has these lines.
func (c code) guardOf(run, lines []cover.Line) guard {
	at := c.from(run[0].Number)
	for c.is(at, "}") && at+1 < c.from(run[len(run)-1].Number+1) {
		at++
	}
	before := at - 1
	if c.is(before, "{") {
		before--
	}
	switch head := c.header(c.opener(before) - 1); {
	case c.is(at, "case", "default"):
		return c.caseGuard(at)
	case c.is(at, "else"):
		return c.elseGuard(at)
	case c.is(at+1, ":"):
		return guard{text: "goto " + c[at].Text, label: c[at].Text}
	case c.is(before, "else"):
		return c.elseGuard(before)
	case c.is(before, ":") && c.previous(before, "case", "default") >= 0:
		return c.caseGuard(c.previous(before, "case", "default"))
	case c.is(before, ")") && len(head) > 0:
		g := guard{text: head.String()}
		if head.is(0, "if") {
			g.condition, g.at = head[2:len(head)-1], c.opener(before)
		}
		return g
	}
	return c.lastUntaken(run[0].Number, lines)
}

// header returns a keyword at i with the parentheses that follow it, or nothing.
func (c code) header(i int) code {
	if end := c.next(i+2, ")"); i >= 0 && c.is(i+1, "(") && end >= 0 {
		return c[i : end+1]
	}
	return nil
}

func (c code) elseGuard(at int) guard {
	if head := c.header(c.previous(at, "if")); len(head) > 0 {
		return guard{text: "else of " + head.String()}
	}
	return guard{}
}

func (c code) caseGuard(at int) guard {
	label := c[at:max(at+1, c.next(at, ":"))]
	if head := c.header(c.opener(c.opener(at)-1) - 1); head.is(0, "switch") {
		return guard{text: label.String() + " of " + head.String()}
	}
	return guard{text: label.String()}
}

// lastUntaken is for code that follows a branch which always leaves, and for the rest of a condition.
func (c code) lastUntaken(before int, lines []cover.Line) guard {
	for i, line := range slices.Backward(lines) {
		// A branch that has a gap of its own is not what keeps this one shut.
		if line.Number >= before || line.Taken == line.Branches || !ran(lines[i+1]) && lines[i+1].Number < before {
			continue
		}
		if head := c.branchOn(line.Number); len(head) > 0 && int(head[len(head)-1].Line) < before && !head.is(0, "switch") {
			return guard{text: fmt.Sprintf("to get past %s, at line %d", head, head[0].Line)}
		} else if len(head) > 0 {
			return guard{text: "more of " + head.String()}
		}
		if shown := c.lines(line.Number, line.Number); len(shown) > 0 {
			return guard{text: fmt.Sprintf("the other way at line %d, %s", line.Number, shown)}
		}
	}
	return guard{}
}

// branchOn returns the header of a branch or a loop that has a part on the line, or nothing.
func (c code) branchOn(line int) code {
	for i := c.from(line+1) - 1; i >= 0; i-- {
		if c.is(i, "if", "while", "for", "switch") {
			if head := c.header(i); len(head) > 0 && int(head[len(head)-1].Line) >= line {
				return head
			}
			break
		}
	}
	return nil
}
