package sanitizer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ianlancetaylor/demangle"
)

var (
	decoration = regexp.MustCompile(`\(anonymous namespace\)::|\[abi:\w+\]| \[clone [^\]]*\]| \(\.[\w.]+\)|^(?:non-)?virtual thunk to `)
	operator   = regexp.MustCompile(`^operator(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[-+*/%^&|~!=<>,]{1,2}| [^(]+)`)
	closure    = regexp.MustCompile(`^(?:\$_\d+|'lambda\d*'|)$`)
	// A symbol does not say which namespaces are inline, but their names give them away.
	versioned = regexp.MustCompile(`^(?:__\w+|_?[vV]\d\w*|\w+_v\d[\d_]*|abi_?\d\w*|lts_\d+)$`)
)

// Name reduces a symbol to what a programmer calls the function. It drops whatever depends on
// the compiler or the instantiation: return and parameter types, template arguments, anonymous
// and inline namespaces, the numbers of lambdas, and the suffixes of clones.
func Name(symbol string) string {
	plain := withoutBrackets(decoration.ReplaceAllString(demangle.Filter(symbol, demangle.NoClones), ""))
	plain, _, _ = strings.Cut(plain, ".") // .llvm.123, .part.0, .cold
	scopes := strings.Split(plain, "::")
	if len(scopes) == 1 {
		return plain
	}
	function := scopes[len(scopes)-1]
	scopes = slices.DeleteFunc(scopes[:len(scopes)-1], func(scope string) bool {
		return versioned.MatchString(scope) && scope != "__ubsan"
	})
	if i := slices.IndexFunc(scopes, closure.MatchString); i >= 0 {
		scopes, function = scopes[:i], "lambda"
	}
	return strings.Join(append(scopes, function), "::")
}

// withoutBrackets removes everything bracketed, then the return type and qualifiers that
// spaces set apart. Operators keep their own brackets and spaces.
func withoutBrackets(symbol string) string {
	var name []byte
	depth, called := 0, false
	for i := 0; i < len(symbol); i++ {
		if depth == 0 && (i == 0 || symbol[i-1] == ':' || symbol[i-1] == ' ') {
			if op := operator.FindString(symbol[i:]); op != "" {
				name, i = append(name, op...), i+len(op)-1
				called = true
				continue
			}
		}
		switch c := symbol[i]; {
		case c == '<' || c == '(' || c == '{':
			called = called || c == '(' && depth == 0 && string(name) != "decltype"
			depth++
		case c == '>' || c == ')' || c == '}':
			depth = max(0, depth-1)
		case depth > 0:
		case c == ' ' && called:
			for i+1 < len(symbol) && !strings.ContainsRune(":(<", rune(symbol[i+1])) {
				i++ // const, volatile, &
			}
		case c == ' ':
			name = name[:0]
		default:
			name = append(name, c)
		}
	}
	return string(name)
}
