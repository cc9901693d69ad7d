package gap

import (
	"slices"
	"sort"
	"strings"

	"harrow/internal/base/ctext"
)

// code is a stretch of tokens. Its methods take any index, and give -1 for what is not there.
type code []ctext.Token

// codeOf reads a file without its preprocessor lines.
func codeOf(text []byte) (c code) {
	directive := false
	for token := range ctext.Tokens(string(text)) {
		if directive = directive || token.Kind == ctext.Directive; !directive {
			c = append(c, token)
		}
		directive = directive && token.Kind != ctext.EndDirective
	}
	return c
}

// from returns the index of the first token on a line or after it.
func (c code) from(line int) int {
	return sort.Search(len(c), func(i int) bool { return int(c[i].Line) >= line })
}

func (c code) lines(first, last int) code { return c[c.from(first):c.from(max(first, last+1))] }

func (c code) is(i int, texts ...string) bool {
	return 0 <= i && i < len(c) && slices.Contains(texts, c[i].Text)
}

func (c code) depthChange(i int) int {
	if c.is(i, "(", "{", "[") {
		return 1
	} else if c.is(i, ")", "}", "]") {
		return -1
	}
	return 0
}

// opener returns the bracket that is open just before i, and so the partner of one that closes at i.
func (c code) opener(i int) int {
	for depth := 0; i > 0; {
		i--
		if depth += c.depthChange(i); depth > 0 {
			return i
		}
	}
	return -1
}

// next returns the first of the texts from i on, outside the brackets that open there.
func (c code) next(i int, texts ...string) int {
	for depth := 0; 0 <= i && i < len(c) && depth >= 0; i++ {
		if depth == 0 && c.is(i, texts...) {
			return i
		}
		depth += c.depthChange(i)
	}
	return -1
}

// previous is next in the other direction.
func (c code) previous(i int, texts ...string) int {
	for depth := 0; 0 <= i && i < len(c) && depth <= 0; i-- {
		if depth == 0 && c.is(i, texts...) {
			return i
		}
		depth += c.depthChange(i)
	}
	return -1
}

// split parts the code at an operator outside brackets.
func (c code) split(operator string) []code {
	at := c.next(0, operator)
	if at < 0 {
		return []code{c}
	}
	return append([]code{c[:at]}, c[at+1:].split(operator)...)
}

func (c code) same(other code) bool {
	return slices.EqualFunc(c, other, func(a, b ctext.Token) bool { return a.Text == b.Text })
}

// String returns the code on one line, without its comments.
func (c code) String() string {
	var text strings.Builder
	for i, token := range c {
		if i > 0 && token.Offset > c[i-1].Offset+len(c[i-1].Text) {
			text.WriteByte(' ')
		}
		text.WriteString(token.Text)
	}
	return strings.Join(strings.Fields(text.String()), " ")
}
