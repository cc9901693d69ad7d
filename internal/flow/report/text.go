package report

import (
	"regexp"
	"strings"
	"unicode"
)

// Prose is plain text in which `code` may stand in backticks, and blank lines part paragraphs.
type Prose string

// Span is a run of prose in one style.
type Span struct {
	Text string
	Code bool
}

var (
	paragraphBreak = regexp.MustCompile(`\n\s*\n`)
	codeSpan       = regexp.MustCompile("`[^`]+`")
)

// Paragraphs divides the prose into printable spans, each on one line.
func (p Prose) Paragraphs() [][]Span {
	var paragraphs [][]Span
	for _, text := range paragraphBreak.Split(strings.TrimSpace(string(p)), -1) {
		text = Line(text)
		var spans []Span
		done := 0
		for _, at := range codeSpan.FindAllStringIndex(text, -1) {
			spans = append(spans, Span{text[done:at[0]], false}, Span{text[at[0]+1 : at[1]-1], true})
			done = at[1]
		}
		paragraphs = append(paragraphs, append(spans, Span{text[done:], false}))
	}
	return paragraphs
}

// Printable replaces whatever could steer a terminal or reorder a line. Newlines and tabs stay.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// Line makes the text printable, on one line.
func Line(text string) string { return strings.Join(strings.Fields(Printable(text)), " ") }
