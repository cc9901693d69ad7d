package ctext

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Unquote returns the bytes that a string or character literal stands for, or "" if it is unclosed.
func Unquote(literal string) string {
	if literal == "" {
		return ""
	}
	if literal[0] == 'R' {
		open, end := strings.IndexByte(literal, '('), strings.LastIndexByte(literal, ')')
		if open < 0 || end < open {
			return ""
		}
		return literal[open+1 : end]
	}
	rest, closed := strings.CutSuffix(literal[1:], literal[:1])
	if !closed {
		return ""
	}
	var out []byte
	for {
		plain, escape, found := strings.Cut(rest, `\`)
		out = append(out, plain...)
		if !found || escape == "" {
			return string(out)
		}
		out, rest = appendEscape(out, escape)
	}
}

// appendEscape decodes what follows a backslash, and returns the text after it.
func appendEscape(out []byte, text string) ([]byte, string) {
	if i := strings.IndexByte("abefnrtv", text[0]); i >= 0 {
		return append(out, "\a\b\x1b\f\n\r\t\v"[i]), text[1:]
	}
	switch first := text[0]; {
	case lineBreakWidth(text) > 0:
		return out, text[lineBreakWidth(text):]
	case '0' <= first && first <= '7':
		value, rest := digits(text, 8, 3)
		return append(out, byte(value)), rest
	case first == 'x':
		value, rest := digits(text[1:], 16, 8)
		return append(out, byte(value)), rest
	case first == 'u':
		value, rest := digits(text[1:], 16, 4)
		return utf8.AppendRune(out, rune(value)), rest
	case first == 'U':
		value, rest := digits(text[1:], 16, 8)
		return utf8.AppendRune(out, rune(value)), rest
	}
	return append(out, text[0]), text[1:]
}

func digits(text string, base, most int) (value int, rest string) {
	for ; most > 0 && text != ""; most, text = most-1, text[1:] {
		digit, err := strconv.ParseUint(text[:1], base, 8)
		if err != nil {
			break
		}
		value = value*base + int(digit)
	}
	return value, text
}

// Integer returns the value of an integer literal. One above the range of int64 wraps round.
func Integer(text string) (int64, bool) {
	value, err := strconv.ParseUint(strings.ReplaceAll(strings.TrimRight(text, "uUlLzZ"), "'", ""), 0, 64)
	return int64(value), err == nil
}

// Characters packs the several characters of 'RIFF' as compilers do, the first one highest.
func Characters(text string) (value int64, ok bool) {
	characters := Unquote(text)
	for _, b := range []byte(characters) {
		value = value<<8 | int64(b)
	}
	return value, characters != ""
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
