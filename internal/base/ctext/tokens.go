// Package ctext reads C and C++ as text, where no compiler is at hand or needed: the tokens
// of a file, the values of literals, and the words of a name.
package ctext

import (
	"iter"
	"strings"
)

// Kind is a class of tokens.
type Kind uint8

// The kinds.
const (
	Punctuation Kind = iota
	Identifier       // or a keyword
	Number
	String
	Character
	Directive    // the # that opens a preprocessor line
	EndDirective // the line break that ends it
)

// Token is a token in the compiler's sense. A literal's text has its quotes but no prefix,
// except for the R of a raw string.
type Token struct {
	Text   string
	Offset int // of Text in the source
	Line   int32
	Kind   Kind
}

type lexer struct {
	source      string
	at          int
	line        int32
	inDirective bool
}

// Tokens yields the tokens of any text, without its comments. It does not preprocess, so it
// sees every branch of an #if.
func Tokens(source string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		l := lexer{source: source, line: 1, at: len(source) - len(strings.TrimPrefix(source, "\uFEFF"))}
		for l.at < len(source) {
			start := l.at
			k, significant := l.next()
			text := source[start:l.at]
			if significant && !yield(Token{text, start, l.line, k}) {
				return
			}
			if k != Identifier && k != Number {
				l.line += int32(strings.Count(text, "\n"))
			}
		}
	}
}

// Code returns the source with spaces for its comments and for what its strings hold. Lines and
// offsets stay as they are.
func Code(source string) string {
	code := []byte(source)
	for i, b := range code {
		if b != '\n' {
			code[i] = ' '
		}
	}
	for t := range Tokens(source) {
		if t.Kind == String {
			code[t.Offset], code[t.Offset+len(t.Text)-1] = '"', '"'
		} else {
			copy(code[t.Offset:], t.Text)
		}
	}
	return string(code)
}

// Identifiers yields the identifiers and keywords that stand outside comments and literals.
func Identifiers(source string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for t := range Tokens(source) {
			if t.Kind == Identifier && !yield(t.Text) {
				return
			}
		}
	}
}

// next moves past one token, or past something that separates tokens.
func (l *lexer) next() (k Kind, significant bool) {
	rest := l.source[l.at:]
	width := 1
	switch first := rest[0]; {
	case first == '\n':
		k, significant, l.inDirective = EndDirective, l.inDirective, false
	case first <= ' ':
	case first == '\\':
		width += lineBreakWidth(rest[1:])
	case strings.HasPrefix(rest, "//"):
		width = lineCommentWidth(rest)
	case strings.HasPrefix(rest, "/*"):
		width = widthThrough(rest, 2, "*/")
	case first == '#' && !l.inDirective:
		k, significant, l.inDirective = Directive, true, true
	case strings.HasPrefix(rest, `R"`):
		k, significant, width = String, true, rawStringWidth(rest)
	case first == '"':
		k, significant, width = String, true, quotedWidth(rest)
	case first == '\'':
		k, significant, width = Character, true, quotedWidth(rest)
	case isDigit(first):
		k, significant, width = Number, true, wordWidth(rest, ".'")
	case isWordByte(first):
		k, width = Identifier, wordWidth(rest, "")
		if significant = !isEncodingPrefix(rest, width); !significant {
			width = len(strings.TrimSuffix(rest[:width], "R"))
		}
	default:
		significant, width = true, operatorWidth(rest)
	}
	l.at += width
	return k, significant
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }
func isWordByte(b byte) bool {
	return isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'z' || b == '_' || b >= 0x80
}

func wordWidth(text, alsoAllowed string) (width int) {
	for width < len(text) && (isWordByte(text[width]) || strings.IndexByte(alsoAllowed, text[width]) >= 0) {
		width++
	}
	return width
}

func isEncodingPrefix(text string, width int) bool {
	switch strings.TrimSuffix(text[:width], "R") {
	case "L", "u", "U", "u8":
		return width < len(text) && (text[width] == '"' || text[width] == '\'')
	}
	return false
}

func operatorWidth(text string) int {
	switch text[:min(2, len(text))] {
	case "==", "!=", "<=", ">=", "<<", ">>", "&&", "||", "++", "--", "->", "::", "##":
		return 2
	}
	return 1
}

func lineBreakWidth(text string) int {
	switch {
	case strings.HasPrefix(text, "\n"):
		return 1
	case strings.HasPrefix(text, "\r\n"):
		return 2
	}
	return 0
}

func lineCommentWidth(text string) int {
	for i := range len(text) {
		if text[i] == '\n' && !strings.HasSuffix(text[:i], "\\") && !strings.HasSuffix(text[:i], "\\\r") {
			return i
		}
	}
	return len(text)
}

func widthThrough(text string, from int, closer string) int {
	if i := strings.Index(text[from:], closer); i >= 0 {
		return from + i + len(closer)
	}
	return len(text)
}

func rawStringWidth(text string) int {
	const longestOpening = len(`R"(`) + 16
	open := strings.IndexByte(text[:min(len(text), longestOpening)], '(')
	if open < 0 {
		return 1 + quotedWidth(text[1:])
	}
	return widthThrough(text, open, ")"+text[2:open]+`"`)
}

// quotedWidth stops at the end of the line, since a lone apostrophe is common in #if 0 and #error.
func quotedWidth(text string) int {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i += max(1, lineBreakWidth(text[i+1:]))
		case '\n':
			return i
		case text[0]:
			return i + 1
		}
	}
	return len(text)
}
