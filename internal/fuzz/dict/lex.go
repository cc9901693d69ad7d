package dict

import "strings"

type kind uint8

const (
	punctuation kind = iota
	identifier
	number
	stringLiteral
	charLiteral
	directive    // the # that opens a preprocessor line
	endDirective // the end of that line
)

// lexeme is a token in the compiler's sense. A literal's text has its quotes but no prefix,
// except for the R of a raw string.
type lexeme struct {
	text string
	line int32
	kind kind
}

// code is a run of lexemes.
type code []lexeme

// text returns the text at i, or "" outside the run, so that callers can look around freely.
func (c code) text(i int) string {
	if i < 0 || i >= len(c) {
		return ""
	}
	return c[i].text
}

// maxExpression bounds every search for the end of an expression, so that work stays linear.
const maxExpression = 256

// scan walks from i by step, over balanced brackets, and returns the index of the first
// lexeme that stops it or is an unmatched bracket. That may be just outside the run.
func (c code) scan(i, step int, stops func(text string) bool) int {
	for depth, left := 0, maxExpression; i >= 0 && i < len(c) && left > 0; i, left = i+step, left-1 {
		switch c[i].text {
		case "(", "[", "{":
			depth += step
		case ")", "]", "}":
			depth -= step
		}
		if depth < 0 || c[i].kind == endDirective || depth == 0 && stops(c[i].text) {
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

type lexer struct {
	source      string
	at          int
	line        int32
	inDirective bool
}

// lex appends the lexemes of any text to into. It does not preprocess, so it sees every branch of an #if.
func lex(into code, source string) code {
	l := lexer{source: strings.TrimPrefix(source, byteOrderMark), line: 1}
	for l.at < len(l.source) {
		start := l.at
		k, significant := l.next()
		text := l.source[start:l.at]
		if significant {
			into = append(into, lexeme{text, l.line, k})
		}
		if k != identifier && k != number {
			l.line += int32(strings.Count(text, "\n"))
		}
	}
	return into
}

// next moves past one lexeme, or past something that separates lexemes.
func (l *lexer) next() (k kind, significant bool) {
	rest := l.source[l.at:]
	width := 1
	switch first := rest[0]; {
	case first == '\n':
		k, significant, l.inDirective = endDirective, l.inDirective, false
	case first <= ' ':
	case first == '\\':
		width += lineBreakWidth(rest[1:])
	case strings.HasPrefix(rest, "//"):
		width = lineCommentWidth(rest)
	case strings.HasPrefix(rest, "/*"):
		width = widthThrough(rest, 2, "*/")
	case first == '#' && !l.inDirective:
		k, significant, l.inDirective = directive, true, true
	case strings.HasPrefix(rest, `R"`):
		k, significant, width = stringLiteral, true, rawStringWidth(rest)
	case first == '"':
		k, significant, width = stringLiteral, true, quotedWidth(rest)
	case first == '\'':
		k, significant, width = charLiteral, true, quotedWidth(rest)
	case isDigit(first):
		k, significant, width = number, true, wordWidth(rest, ".'")
	case isWordByte(first):
		k, width = identifier, wordWidth(rest, "")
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
