package trace

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file reads as much of LLVM's textual IR as the hooks need, in the forms that clang prints
// before any pass has run. Pointers are typed up to LLVM 14, and `ptr` afterwards.

// operand is an argument, a parameter or a result.
type operand struct {
	typ, attributes, value string
}

func (o operand) String() string {
	return strings.Join(strings.Fields(o.typ+" "+o.attributes), " ") + " " + o.value
}

var integerType = regexp.MustCompile(`^i(?:1|8|16|32|64)$`)

func (o operand) kind() Kind {
	switch {
	case strings.Contains(o.attributes, "sret("):
		return ResultRoom
	case o.typ == "ptr" || strings.HasSuffix(o.typ, "*"):
		return Pointer
	case integerType.MatchString(o.typ):
		return Number
	case o.typ == "float" || o.typ == "double":
		return Real
	}
	return Opaque
}

// split cuts text at the separators that are outside all brackets and quotes.
func split(text string, separator byte) (parts []string) {
	depth, start, quoted := 0, 0, false
	for i := 0; i <= len(text); i++ {
		switch {
		case i == len(text) || text[i] == separator && depth == 0 && !quoted:
			if part := strings.TrimSpace(text[start:i]); part != "" {
				parts = append(parts, part)
			}
			start = i + 1
		case text[i] == '"':
			quoted = !quoted
		case quoted:
		case strings.IndexByte("([{<", text[i]) >= 0:
			depth++
		case strings.IndexByte(")]}>", text[i]) >= 0:
			depth--
		}
	}
	return parts
}

var expressionFlag = regexp.MustCompile(`^(?:inbounds|nuw|nsw|nusw|inrange\(.*)$`)

// parseOperand reads "TYPE ATTRIBUTES VALUE". The dots of a variadic function have no value.
func parseOperand(text string) operand {
	words := split(text, ' ')
	if len(words) < 2 {
		return operand{typ: text}
	}
	value := len(words) - 1
	if words[value][0] == '(' { // a constant expression
		for value--; value > 1 && expressionFlag.MatchString(words[value]); {
			value--
		}
		value = max(1, value)
	}
	attributes := 1
	for attributes < value && words[attributes][0] == '(' { // a pointer to a function
		attributes++
	}
	return operand{strings.Join(words[:attributes], " "), strings.Join(words[attributes:value], " "), strings.Join(words[value:], " ")}
}

// signature is a line that calls or defines a function.
type signature struct {
	before, after string // the text around the name and its list
	result        operand
	function      string // @symbol or %pointer
	operands      []operand
	variadic      string // the list of parameter types, which only a variadic call spells out
}

var (
	applied   = regexp.MustCompile(`^([@%](?:"[^"]*"|[\w.$-]+))\((.*)\),?$`)
	typeStart = regexp.MustCompile(`^(?:[%{<\[]|(?:void|ptr|i\d+|half|float|double|x86_fp80|fp128)\**$)`)
)

func parseSignature(line string) (s signature, ok bool) {
	words := split(line, ' ')
	at := slices.IndexFunc(words, applied.MatchString)
	if at < 2 {
		return s, false
	}
	m := applied.FindStringSubmatch(words[at])
	s.function = m[1]
	s.before, s.after, _ = strings.Cut(line, m[1]+"("+m[2]+")")
	for _, text := range split(m[2], ',') {
		s.operands = append(s.operands, parseOperand(text))
	}
	if words = words[:at]; words[1] == "=" {
		s.result.value, words = words[0], words[2:]
	}
	start := slices.IndexFunc(words, typeStart.MatchString)
	if start < 0 {
		return s, false
	}
	if last := len(words) - 1; last > start && strings.HasSuffix(words[last], ")") {
		s.variadic, words = words[last], words[:last]
	}
	s.result.typ = strings.Join(words[start:], " ")
	return s, true
}

func (s signature) String() string {
	operands := make([]string, len(s.operands))
	for i, o := range s.operands {
		operands[i] = o.String()
	}
	return s.before + s.function + "(" + strings.Join(operands, ", ") + ")" + s.after
}

// typedPointer spells the type of a pointer to the function.
func (s signature) typedPointer() string {
	if s.variadic != "" {
		return s.result.typ + " " + s.variadic + "*"
	}
	types := make([]string, len(s.operands))
	for i, o := range s.operands {
		types[i] = o.typ
	}
	return s.result.typ + " (" + strings.Join(types, ", ") + ")*"
}

var (
	fileNode       = regexp.MustCompile(`^(!\d+) = !DIFile\(filename: "([^"]*)", directory: "([^"]*)"`)
	subprogramNode = regexp.MustCompile(`^(!\d+) = distinct !DISubprogram\(.*? file: (!\d+)`)
	debugNode      = regexp.MustCompile(`!dbg (!\d+)`)
	escape         = regexp.MustCompile(`\\(?:[0-9A-F]{2}|\\)`)
)

// filesOf returns the source file of each function that a module defines.
func filesOf(lines []string) map[string]string {
	paths, subprograms, files := map[string]string{}, map[string]string{}, map[string]string{}
	for _, line := range lines {
		if !strings.HasPrefix(line, "!") {
			continue
		}
		if m := fileNode.FindStringSubmatch(line); m != nil {
			if paths[m[1]] = unescape(m[2]); !strings.HasPrefix(m[2], "/") {
				paths[m[1]] = unescape(m[3] + "/" + m[2])
			}
		} else if m := subprogramNode.FindStringSubmatch(line); m != nil {
			subprograms[m[1]] = m[2]
		}
	}
	for _, line := range lines {
		if !strings.HasPrefix(line, "define ") {
			continue
		}
		if s, ok := parseSignature(line); ok {
			files[s.function] = ""
			if m := debugNode.FindStringSubmatch(s.after); m != nil {
				files[s.function] = paths[subprograms[m[1]]]
			}
		}
	}
	return files
}

func unescape(text string) string {
	return escape.ReplaceAllStringFunc(text, func(code string) string {
		b, err := strconv.ParseUint(code[1:], 16, 8)
		if err != nil {
			return code[1:]
		}
		return string([]byte{byte(b)})
	})
}
