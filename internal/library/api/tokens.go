package api

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

type tokenKind uint8

const (
	punctuation tokenKind = iota
	word
	digits
	quoted // its text is the string's bytes
)

type token struct {
	kind   tokenKind
	text   string
	column int
}

var (
	lexeme  = regexp.MustCompile(`(?s)^(?:/\*.*?\*/|//[^\n]*|#\s*include[^\n]*|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|.)`)
	escapes = regexp.MustCompile(`(?s)\\(x[0-9a-fA-F]{1,2}|[0-7]{1,3}|u[0-9a-fA-F]{4}|\r\n|.)`)
)

// tokenize splits C or C++ source, drops comments and joins adjacent strings.
func tokenize(source string) []token {
	var tokens []token
	lineStart := 0
	for at := 0; at < len(source); {
		t, length := nextToken(source[at:])
		t.column = at - lineStart
		if source[at] == '\n' {
			lineStart = at + 1
		}
		at += length
		switch last := len(tokens) - 1; {
		case t.kind == quoted && last >= 0 && tokens[last].kind == quoted:
			if len(tokens[last].text) <= maxLiteral {
				tokens[last].text += t.text
			}
		case t.kind == quoted || t.text != "":
			tokens = append(tokens, t)
		}
	}
	return tokens
}

func nextToken(source string) (t token, length int) {
	if rest, ok := strings.CutPrefix(source, `R"`); ok {
		if delimiter, rest, ok := strings.Cut(rest, "("); ok {
			if text, rest, ok := strings.Cut(rest, ")"+delimiter+`"`); ok {
				return token{kind: quoted, text: text}, len(source) - len(rest)
			}
		}
	}
	for length < len(source) && isWordByte(source[length]) {
		length++
	}
	switch first := source[0]; {
	case '0' <= first && first <= '9':
		return token{kind: digits, text: source[:length]}, length
	case length > 0:
		return token{kind: word, text: source[:length]}, length
	case first <= ' ' || first == '\\':
		return token{}, 1
	case !strings.ContainsRune(`/#"'`, rune(first)):
		return token{text: source[:1]}, 1
	}
	text := lexeme.FindString(source)
	if len(text) > 1 && text[0] == '"' {
		return token{kind: quoted, text: unescape(text[1 : len(text)-1])}, len(text)
	}
	if len(text) > 1 {
		return token{}, len(text)
	}
	return token{text: text}, 1
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func unescape(text string) string {
	return escapes.ReplaceAllStringFunc(text, func(escape string) string {
		body := escape[1:]
		if value, err := strconv.ParseUint(body, 8, 16); err == nil {
			return string([]byte{byte(value)})
		}
		if value, err := strconv.ParseUint(body[1:], 16, 16); err == nil {
			if body[0] == 'u' {
				return string(rune(value))
			}
			return string([]byte{byte(value)})
		}
		if i := strings.Index("abefnrtv", body); i >= 0 {
			return "\a\b\x1b\f\n\r\t\v"[i : i+1]
		}
		return strings.Trim(body, "\r\n")
	})
}

// Quote returns a C string literal for any bytes.
func Quote(text string) string {
	var literal strings.Builder
	for _, c := range []byte(text) {
		switch {
		case c == '"' || c == '\\' || c == '?': // two question marks could start a trigraph
			literal.WriteString(`\` + string(c))
		case c == '\n':
			literal.WriteString(`\n`)
		case c < ' ' || c > '~':
			fmt.Fprintf(&literal, `\%03o`, c)
		default:
			literal.WriteByte(c)
		}
	}
	return `"` + literal.String() + `"`
}
