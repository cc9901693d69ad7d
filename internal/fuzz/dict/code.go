package dict

import (
	"slices"

	"harrow/internal/base/ctext"
)

// code is a run of lexemes, the tokens of C as opposed to those of a dictionary.
type code []ctext.Token

// lex appends the lexemes of any text to into.
func lex(into code, source string) code { return slices.AppendSeq(into, ctext.Tokens(source)) }

// text returns the text at i, or "" outside the run, so that callers can look around freely.
func (c code) text(i int) string {
	if i < 0 || i >= len(c) {
		return ""
	}
	return c[i].Text
}

// maxExpression bounds every search for the end of an expression, so that work stays linear.
const maxExpression = 256

// scan walks from i by step, over balanced brackets, and returns the index of the first
// lexeme that stops it or is an unmatched bracket. That may be just outside the run.
func (c code) scan(i, step int, stops func(text string) bool) int {
	for depth, left := 0, maxExpression; i >= 0 && i < len(c) && left > 0; i, left = i+step, left-1 {
		switch c[i].Text {
		case "(", "[", "{":
			depth += step
		case ")", "]", "}":
			depth -= step
		}
		if depth < 0 || c[i].Kind == ctext.EndDirective || depth == 0 && stops(c[i].Text) {
			break
		}
	}
	return i
}

// list splits what the bracket at open encloses at its commas, and returns the index of the
// closing bracket. A list that is unclosed, or too long to be of interest, has no items.
func (c code) list(open int) (items []code, end int) {
	for start := open + 1; start < open+maxExpression; start = end + 1 {
		end = c.scan(start, 1, func(text string) bool { return text == "," })
		if end > start {
			items = append(items, c[start:end])
		}
		switch c.text(end) {
		case ",":
		case ")", "}":
			return items, end
		default:
			return nil, open
		}
	}
	return nil, open
}
