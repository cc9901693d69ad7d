package synth

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"harrow/internal/usage/layout"
)

// code is lines of source, without the indentation of what surrounds them.
type code []string

func (c *code) add(format string, args ...any) { *c = append(*c, fmt.Sprintf(format, args...)) }

// nest adds a block under its opening line.
func (c *code) nest(opening string, inner code, closing string) {
	*c = append(append(append(*c, opening), inner.indented()...), closing)
}

// when adds statements under a condition.
func (c *code) when(condition string, inner ...string) {
	if len(inner) == 1 {
		c.add("if (%s) %s", condition, inner[0])
	} else {
		c.nest("if ("+condition+") {", inner, "}")
	}
}

func (c code) indented() code {
	indented := make(code, len(c))
	for i, line := range c {
		indented[i] = "    " + line
	}
	return indented
}

func (c code) String() string { return strings.Join(c, "\n") }

const lineWidth = 110

var declaration = regexp.MustCompile(`^\w[\w:<>]*[ *&][\w *&:<>]*\w( = |;|\{)`)

// addCase adds a case of a switch.
func (c *code) addCase(number int, body code) {
	switch label := fmt.Sprintf("case %d:", number); {
	case slices.ContainsFunc(body, declaration.MatchString):
		c.nest(label+" {", append(body, "break;"), "}")
	case len(body) == 1 && len(body[0]) < lineWidth-20 && !strings.HasPrefix(body[0], "if"):
		c.add("%s %s break;", label, body[0])
	default:
		*c = append(append(*c, label), append(body, "break;").indented()...)
	}
}

// function returns a static function's definition.
func function(signature string, body code) string {
	if len(body) == 1 && len(signature)+len(body[0]) < lineWidth-12 && !strings.HasPrefix(body[0], "if") {
		return "static " + signature + " { " + body[0] + " }"
	}
	var c code
	c.nest("static "+signature+" {", body, "}")
	return c.String()
}

// declare joins a type and a name.
func declare(spelling, name string) string {
	if strings.HasSuffix(spelling, "*") || strings.HasSuffix(spelling, "&") {
		return spelling + name
	}
	return spelling + " " + name
}

// unqualified drops the const of the variable itself from a type.
func unqualified(spelling string) string {
	if !strings.Contains(spelling, "*") {
		return strings.TrimPrefix(spelling, "const ")
	}
	return strings.TrimSuffix(spelling, "const")
}

var commaOrString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|, `)

// fold breaks long lines after commas.
func fold(source string) string {
	var folded []string
	for line := range strings.SplitSeq(source, "\n") {
		indent := line[:len(line)-len(strings.TrimLeft(line, " "))] + "    "
		for len(line) > lineWidth && !strings.ContainsAny(line[:2], "#*") {
			cut := 0
			for _, at := range commaOrString.FindAllStringIndex(line, -1) {
				if line[at[0]] == ',' && (at[0] < lineWidth || cut == 0) {
					cut = at[1]
				}
			}
			if cut == 0 {
				break
			}
			folded, line = append(folded, line[:cut-1]), indent+line[cut:]
		}
		folded = append(folded, line)
	}
	return strings.Join(folded, "\n")
}

var (
	identifier = regexp.MustCompile(`[A-Za-z_]\w*`)
	caseLabel  = regexp.MustCompile(`^    case (\d+):`)
	comment    = regexp.MustCompile(`(?s)/\*.*?\*/`)
	lastName   = regexp.MustCompile(`(\w+);$`)
)

// caseEnd returns the index after the last line of the case that starts at first.
func caseEnd(source []string, first int) int {
	end := first + 1
	for end < len(source) && strings.HasPrefix(source[end], "     ") {
		end++
	}
	if strings.HasSuffix(source[first], "{") {
		end++
	}
	return min(end, len(source))
}

// locateCalls notes the lines of each call's case.
func locateCalls(source string, calls []layout.Call) {
	lines, inCalls := strings.Split(source, "\n"), false
	for i, line := range lines {
		if strings.HasPrefix(line, "static") {
			inCalls = strings.Contains(line, " "+earlyCalls+"(") || strings.Contains(line, " "+lateCalls+"(")
		}
		if m := caseLabel.FindStringSubmatch(line); m != nil && inCalls {
			if at := slices.IndexFunc(calls, func(c layout.Call) bool { return strconv.Itoa(c.Number) == m[1] }); at >= 0 {
				calls[at].FirstLine, calls[at].LastLine = i+1, caseEnd(lines, i)
			}
		}
	}
}

// helpersFor returns the paragraphs of the runtime that a body needs, and whether it has a second payload.
func helpersFor(body string, cxx bool) (helpers string, divides bool, err error) {
	var paragraphs []string
	for _, name := range []string{"c/runtime.c", "c/runtime.cc"} {
		runtime, err := files.ReadFile(name)
		if err != nil {
			return "", false, err
		}
		if cxx || name == "c/runtime.c" {
			paragraphs = append(paragraphs, strings.Split(strings.TrimSpace(string(runtime)), "\n\n")[1:]...)
		}
	}
	needed := map[string]bool{}
	need := func(text string) {
		for _, name := range identifier.FindAllString(comment.ReplaceAllString(text, ""), -1) {
			needed[name] = true
		}
	}
	need(body + " payload span_of release_all owned_memory")
	if divides = needed["second_payload"] || needed["any_bytes"] || needed["any_text"]; divides {
		need("divide_payload")
	}
	var kept []string
	for _, paragraph := range slices.Backward(paragraphs) {
		text := strings.TrimSpace(comment.ReplaceAllString(paragraph, ""))
		name := definedName.FindStringSubmatch(text)
		if strings.HasPrefix(text, "typedef") || strings.HasPrefix(text, "static struct") {
			name = lastName.FindStringSubmatch(text)
		}
		if needed[name[1]] {
			need(text)
			kept = append(kept, paragraph)
		}
	}
	slices.Reverse(kept)
	return strings.Join(kept, "\n\n"), divides, nil
}

func systemHeaders(source string) []string {
	headers := []string{"stdint.h", "stdio.h", "stdlib.h", "string.h"}
	for call, names := range map[string][]string{"isalnum(": {"ctype.h"}, "setjmp(": {"setjmp.h"}, "memfd_create(": {"sys/mman.h", "unistd.h"}} {
		if strings.Contains(source, call) {
			headers = append(headers, names...)
		}
	}
	headers = append(headers, classHeaders(source)...)
	slices.Sort(headers)
	return headers
}

var (
	wordBreak = regexp.MustCompile(`([a-z\d])([A-Z][a-z])`)
	nonWord   = regexp.MustCompile(`[^a-z\d]+`)
)

// snake turns any name into lower-case words with underscores.
func snake(name string) string {
	return strings.Trim(nonWord.ReplaceAllString(strings.ToLower(wordBreak.ReplaceAllString(name, "${1}_$2")), "_"), "_")
}
