// Package dict owns fuzzing tokens: it reads and writes AFL++ dictionaries, and mines tokens
// from the text of C and C++ sources. It touches no file and runs no command.
package dict

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/hint"
)

// Token is a run of bytes worth putting into an input. It need not be UTF-8, so store and
// serialize tokens through [Format].
type Token string

const (
	// MaxLength is the longest token that afl-fuzz loads.
	MaxLength = 128
	// Capacity is the length of a short list of the best tokens. afl-fuzz samples a longer one.
	Capacity = 256

	maxNamedLines = 5 // a file that is no dictionary at all gets a short error
	byteOrderMark = "\xef\xbb\xbf"
)

// entry is an optional label and level, the quoted value, and an optional comment.
var entry = regexp.MustCompile(`^[^"]*"((?:[^"\\]|\\.)*)"\s*#.*$|^[^"]*"(.*)"$`)

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

// Parse reads a dictionary in the syntax of AFL++ and libFuzzer. Levels are ignored, and an
// empty value is skipped. The tokens of the good lines are returned even when the error names bad ones.
func Parse(text []byte) ([]Token, error) {
	var tokens []Token
	var faults []string
	for i, line := range lineEnd.Split(strings.TrimPrefix(string(text), byteOrderMark), -1) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		token, err := parseEntry(line)
		if err != nil {
			faults = append(faults, fmt.Sprintf("line %d: %v", i+1, err))
		} else if token != "" {
			tokens = append(tokens, token)
		}
	}
	if len(faults) == 0 {
		return tokens, nil
	}
	if more := len(faults) - maxNamedLines; more > 0 {
		faults = append(faults[:maxNamedLines], fmt.Sprintf("and %d more", more))
	}
	return tokens, hint.Wrap(errors.New(strings.Join(faults, "; ")),
		`write one token a line, as name="value" or "value", with \\, \" and \xNN as escapes`)
}

func parseEntry(line string) (Token, error) {
	match := entry.FindStringSubmatch(line)
	if match == nil {
		return "", errors.New("no value in double quotes at the end of the line")
	}
	var token []byte
	for rest := match[1] + match[2]; rest != ""; {
		value, width := rest[0], 1
		if value == '\\' {
			if value, width = dictionaryEscape(rest); width == 0 {
				return "", fmt.Errorf("bad escape at %.4q", rest)
			}
		}
		token, rest = append(token, value), rest[width:]
	}
	if len(token) > MaxLength {
		return "", fmt.Errorf("the token has %d bytes and the limit is %d", len(token), MaxLength)
	}
	return Token(token), nil
}

// dictionaryEscape decodes the escape that text starts with. Its width is 0 if it is bad.
// C's one-letter escapes are not part of the syntax, but people write them and mean C's.
func dictionaryEscape(text string) (value byte, width int) {
	if len(text) >= 4 && text[1] == 'x' {
		if decoded, err := hex.DecodeString(text[2:4]); err == nil {
			return decoded[0], 4
		}
	}
	if len(text) >= 2 {
		if value, ok := letterEscapes[text[1]]; ok {
			return value, 2
		}
	}
	return 0, 0
}

var letterEscapes = map[byte]byte{
	'\\': '\\', '"': '"', '\'': '\'', 'a': '\a', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v',
}

// Format writes a dictionary that afl-fuzz and libFuzzer accept. It is printable ASCII, since
// any other byte makes afl-fuzz loop for ever. Repeated, empty and overlong tokens are left out.
func Format(tokens []Token) []byte {
	out := bytes.NewBuffer([]byte{}) // never nil, which a database takes for NULL
	for _, token := range Merge(len(tokens), tokens) {
		out.WriteByte('"')
		for _, b := range []byte(token) {
			switch {
			case b == '"' || b == '\\':
				out.Write([]byte{'\\', b})
			case b < ' ' || b > '~':
				fmt.Fprintf(out, `\x%02x`, b)
			default:
				out.WriteByte(b)
			}
		}
		out.WriteString("\"\n")
	}
	return out.Bytes()
}

// Merge joins lists in order, and keeps the first limit distinct tokens that a dictionary can hold.
func Merge(limit int, lists ...[]Token) []Token {
	var merged []Token
	seen := map[Token]bool{}
	for _, token := range slices.Concat(lists...) {
		if len(merged) < limit && token != "" && len(token) <= MaxLength && !seen[token] {
			seen[token] = true
			merged = append(merged, token)
		}
	}
	return merged
}
