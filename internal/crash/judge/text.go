package judge

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// text is C or C++ source with its comments and literals blanked out. The rules read it as a
// reviewer skims it: a rule that cannot find what it looks for does not apply.
type text []string

var (
	noise      = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`)
	identifier = regexp.MustCompile(`\b[A-Za-z_]\w*`)
	cast       = regexp.MustCompile(`\((?:const |unsigned |struct )*\w+(?: const)? ?\*+ ?\)|\((?:size_t|u?int\d*(?:_t)?|unsigned|long)\)|\w+_cast<[^>]*>`)
)

func newText(source string) text {
	blanked := noise.ReplaceAllStringFunc(source, func(match string) string {
		if match[0] != '/' {
			return `""`
		}
		return strings.Repeat("\n", strings.Count(match, "\n"))
	})
	return strings.Split(blanked, "\n")
}

// between returns the lines from first to last, counted from 1, as far as they exist.
func (t text) between(first, last int) string {
	first, last = max(1, first), min(len(t), last)
	if first > last {
		return ""
	}
	return strings.Join(t[first-1:last], "\n")
}

func (t text) line(n int) string { return t.between(n, n) }

// statementLines is the most that a call or a signature is expected to spread over.
const statementLines = 12

// arguments returns the arguments of the first call, or the parameters of the first
// definition, of the function from that line on.
func (t text) arguments(function string, line int) ([]string, bool) {
	code := t.between(line, line+statementLines)
	at := regexp.MustCompile(`(?:^|\W)` + regexp.QuoteMeta(unqualified(function)) + `\s*\(`).FindStringIndex(code)
	if at == nil {
		return nil, false
	}
	var arguments []string
	depth, start := 0, at[1]
	for i := start; i < len(code); i++ {
		switch c := code[i]; {
		case c == '(' || c == '[' || c == '{':
			depth++
		case depth == 0 && (c == ',' || c == ')'):
			arguments, start = append(arguments, strings.TrimSpace(code[start:i])), i+1
			if c == ')' {
				return arguments, true
			}
		case c == ')' || c == ']' || c == '}':
			depth--
		}
	}
	return nil, false
}

// start returns the line on which the definition that holds the given line names its function.
func (t text) start(function string, line int) int {
	definition := regexp.MustCompile(`^(?:[\w:<>,*&()\[\] \t]*[\s*&:])?` + regexp.QuoteMeta(unqualified(function)) + `\s*\(`)
	for n := line; n > 0; n-- {
		if !definition.MatchString(t.line(n)) {
			continue
		}
		rest := t.between(n, n+statementLines)
		if end := strings.IndexAny(rest, ";{"); end >= 0 && rest[end] == '{' && balanced(rest[:end]) && !control.MatchString(rest) {
			return n
		}
	}
	return 0
}

var control = regexp.MustCompile(`^\s*(?:if|else|for|while|switch|return)\b`)

func balanced(code string) bool { return strings.Count(code, "(") == strings.Count(code, ")") }

// parameter is a parameter of a function's definition.
type parameter struct {
	name    string
	pointer bool
}

// parameters reads the signature of the function that holds the line.
func (t text) parameters(function string, line int) []parameter {
	start := t.start(function, line)
	if start == 0 {
		return nil
	}
	declarations, _ := t.arguments(function, start)
	var parameters []parameter
	for _, declaration := range declarations {
		declaration, _, _ = strings.Cut(declaration, "=")
		named, _, array := strings.Cut(declaration, "[")
		if words := identifier.FindAllString(named, -1); len(words) > 1 {
			parameters = append(parameters, parameter{words[len(words)-1], array || strings.ContainsAny(named, "*&")})
		}
	}
	return parameters
}

var assignment = regexp.MustCompile(`(\w+)(?:\[[^\]]*\])?\s*=[^=]`)

// assigned returns the variable that the statement at the line stores the function's result in.
func (t text) assigned(function string, line int) (string, bool) {
	code := t.between(line-1, line)
	at := strings.LastIndex(code, unqualified(function))
	if at < 0 {
		return "", false
	}
	statement := code[strings.LastIndexAny(code[:at], ";{}")+1 : at+1]
	m := assignment.FindStringSubmatch(statement)
	if m == nil {
		return "", false
	}
	return m[1], true
}

func unqualified(function string) string { return function[strings.LastIndex(function, ":")+1:] }

// mentions reports whether the code uses the variable, other than as a member's name.
func mentions(code, name string) bool {
	return regexp.MustCompile(`(?:^|[^\w.>]|[^-]>)` + regexp.QuoteMeta(name) + `\b`).MatchString(code)
}

// bare strips an expression of its casts, spaces and outer parentheses.
func bare(expression string) string {
	expression = strings.Join(strings.Fields(cast.ReplaceAllString(strings.Join(strings.Fields(expression), " "), "")), "")
	for strings.HasPrefix(expression, "(") && strings.HasSuffix(expression, ")") && !strings.Contains(expression[1:], "(") {
		expression = expression[1 : len(expression)-1]
	}
	return expression
}

func literal(expression string) (int64, bool) {
	n, err := strconv.ParseInt(strings.TrimRight(expression, "uUlL"), 0, 64)
	return n, err == nil
}

var wordBoundary = regexp.MustCompile(`[A-Z]+[a-z0-9]*|[a-z0-9]+`)

// hasWord reports whether a name in any style contains one of the lower-case words.
func hasWord(name string, words ...string) bool {
	return slices.ContainsFunc(wordBoundary.FindAllString(name, -1), func(part string) bool {
		return slices.Contains(words, strings.ToLower(part))
	})
}
