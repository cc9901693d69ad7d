// Package trace shows what crosses a library's boundary when a harness runs an input: calls and
// callbacks, their arguments and results, the state and true size of what those point to, and
// which call made and freed each block. A plan can change the calls on the way, for an experiment.
//
// The hooks go into the harness's LLVM IR, so any source will do, inline functions and templates
// are seen like others, and the library's objects and all taken addresses stay as they are.
package trace

import (
	"bytes"
	_ "embed"
	"fmt"
	"regexp"
	"strings"
	"text/template"
)

// Runtime is the C source that an instrumented harness is linked with, uninstrumented itself.
//
//go:embed c/runtime.c
var Runtime []byte

var (
	//go:embed c/hooks.ll
	hooks string
	//go:embed c/functions.c.tmpl
	functionsText     string
	functionsTemplate = template.Must(template.New("functions").Parse(functionsText))
)

// Flags are for compiling the harness. They make a variable that nothing has set look blank.
var Flags = []string{"-ftrivial-auto-var-init=pattern"}

var plainSymbol = regexp.MustCompile(`^[\w.$]+$`)

// Linkable reports whether [Functions] can take the symbol.
func Linkable(symbol string) bool { return plainSymbol.MatchString(symbol) }

// Functions returns the C source of a table that goes with the Runtime, and is instrumented like
// the library. Its symbols need not be defined.
func Functions(symbols []string) ([]byte, error) {
	var source bytes.Buffer
	err := functionsTemplate.Execute(&source, symbols)
	return source.Bytes(), err
}

// Side says whose code a function is.
type Side int

// The sides.
const (
	System Side = iota
	Harness
	Library
)

// Boundary tells the sides apart.
type Boundary struct {
	OfFile  func(path string) Side   // for a function whose body the harness's compile sees
	Defines func(symbol string) bool // for any other: whether it is the library's
}

var (
	entryPoint    = regexp.MustCompile(`@LLVMFuzzerTestOneInput\b`)
	opaquePointer = regexp.MustCompile(`(?m)^  .*, ptr [%@]`)
)

// Instrument hooks the calls into the library, and the harness's own functions, in a module of
// textual IR with line tables on which no pass has run.
func Instrument(ir []byte, boundary Boundary) []byte {
	lines := strings.Split(string(ir), "\n")
	r := rewriter{boundary: boundary, files: filesOf(lines), names: map[string]string{}, atLabel: map[string]operand{}}
	r.opaque = opaquePointer.Match(ir)
	for i := 0; i < len(lines); i++ {
		i += r.rewrite(lines[i], lines[i+1:])
	}
	module := entryPoint.ReplaceAllLiteralString(r.out.String(), "@harrow_harness")
	return []byte(module + r.constants.String() + hooks)
}

type rewriter struct {
	boundary       Boundary
	files          map[string]string
	opaque         bool // pointers have no types
	out, constants strings.Builder
	names          map[string]string // the operand that gives each symbol as text
	temporaries    int

	side    Side               // of the function at hand
	atLabel map[string]operand // the results of its invokes, by the block in which they return
}

func (r *rewriter) sideOf(function string) Side {
	if file, defined := r.files[function]; defined {
		if file == "" {
			return System
		}
		return r.boundary.OfFile(file)
	}
	if Linkable(function[1:]) && r.boundary.Defines(function[1:]) {
		return Library
	}
	return System
}

func (r *rewriter) emit(format string, args ...any) { fmt.Fprintf(&r.out, format+"\n", args...) }

var (
	callLine   = regexp.MustCompile(`^  (?:%\S+ = )?(?:(?:no)?tail )?(call|invoke) `)
	labelLine  = regexp.MustCompile(`^([\w.$-]+):`)
	returnTo   = regexp.MustCompile(`to label %([\w.$-]+)`)
	clauseLine = regexp.MustCompile(`^\s+(?:cleanup|catch|filter)\b`)
)

// rewrite writes a line with its hooks, and returns how many of the following lines it took too.
func (r *rewriter) rewrite(line string, following []string) (taken int) {
	take := func(pattern *regexp.Regexp) {
		for ; taken < len(following) && pattern.MatchString(following[taken]); taken++ {
			r.emit("%s", following[taken])
		}
	}
	switch {
	case strings.HasPrefix(line, "define "):
		r.emit("%s", line)
		take(labelLine)
		r.enter(line)
	case r.side == Library:
		r.emit("%s", line)
	case callLine.MatchString(line):
		r.call(line, following)
	case strings.HasPrefix(line, "  ret ") && r.side == Harness:
		r.result("leave", parseOperand(split(line[len("  ret "):], ',')[0]))
		r.emit("%s", line)
	case strings.Contains(line, " = landingpad "):
		r.emit("%s", line)
		take(clauseLine)
		r.emit("  call void @harrow_resume()")
	default:
		r.emit("%s", line)
		if m := labelLine.FindStringSubmatch(line); m != nil {
			if result, invoked := r.atLabel[m[1]]; invoked {
				r.result("return", result)
			}
		}
	}
	return taken
}

// enter hooks a function of the harness, which is a callback whenever the library calls it.
func (r *rewriter) enter(line string) {
	clear(r.atLabel)
	s, ok := parseSignature(line)
	if r.side = Library; !ok { // which is left alone
		return
	}
	if r.side = r.sideOf(s.function); r.side != Harness {
		return
	}
	r.emit("  call void @harrow_enter(i64 %s)", r.name(s.function))
	for _, parameter := range s.operands {
		if parameter.value != "" {
			r.argument(parameter)
		}
	}
	r.emit("  call void @harrow_begin()")
}

func (r *rewriter) call(line string, following []string) {
	s, ok := parseSignature(line)
	invoked := callLine.FindStringSubmatch(line)[1] == "invoke"
	switch {
	case ok && s.function[0] == '%':
		pointer := operand{typ: r.pointer(s.typedPointer()), value: s.function}
		r.emit("  call void @harrow_call(i64 0, i64 %s)", r.word(pointer))
	case ok && r.sideOf(s.function) == Library:
		r.emit("  call void @harrow_call(i64 %s, i64 0)", r.name(s.function))
	default:
		if r.emit("%s", line); !invoked && strings.Contains(s.function, "setjmp") {
			r.emit("  call void @harrow_resume()")
		}
		return
	}
	for i, argument := range s.operands {
		s.operands[i].value = r.argument(argument)
	}
	r.emit("  call void @harrow_begin()\n%s", s)
	if !invoked {
		r.result("return", s.result)
	} else if m := returnTo.FindStringSubmatch(strings.Join(following[:min(1, len(following))], "")); m != nil {
		r.atLabel[m[1]] = s.result
	}
}

// argument passes an operand through the runtime, and returns the value to use in its place.
func (r *rewriter) argument(o operand) string {
	passed := r.temporary("call i64 @harrow_argument(i64 %d, i64 %s)", o.kind(), r.word(o))
	switch {
	case o.kind() == Opaque:
		return o.value
	case o.typ == "float":
		return r.temporary("fptrunc double %s to float", r.temporary("bitcast i64 %s to double", passed))
	case o.typ == "double":
		return r.temporary("bitcast i64 %s to double", passed)
	case o.kind() != Number:
		return r.temporary("inttoptr i64 %s to %s", passed, o.typ)
	case o.typ == "i64":
		return passed
	}
	return r.temporary("trunc i64 %s to %s", passed, o.typ)
}

func (r *rewriter) result(hook string, o operand) {
	r.emit("  call void @harrow_%s(i64 %d, i64 %s)", hook, o.kind(), r.word(o))
}

// word widens an operand to 64 bits.
func (r *rewriter) word(o operand) string {
	switch {
	case o.kind() == Opaque:
		return "0"
	case o.typ == "float":
		return r.temporary("bitcast double %s to i64", r.temporary("fpext float %s to double", o.value))
	case o.typ == "double":
		return r.temporary("bitcast double %s to i64", o.value)
	case o.kind() != Number:
		return r.temporary("ptrtoint %s %s to i64", o.typ, o.value)
	case o.typ == "i64":
		return o.value
	case o.typ == "i1" || strings.Contains(o.attributes, "zeroext"):
		return r.temporary("zext %s %s to i64", o.typ, o.value)
	}
	return r.temporary("sext %s %s to i64", o.typ, o.value)
}

func (r *rewriter) temporary(format string, args ...any) string {
	r.temporaries++
	name := fmt.Sprint("%harrow.", r.temporaries)
	r.emit("  %s = %s", name, fmt.Sprintf(format, args...))
	return name
}

func (r *rewriter) pointer(typed string) string {
	if r.opaque {
		return "ptr"
	}
	return typed
}

// name returns the address of a function's symbol as a C string.
func (r *rewriter) name(function string) string {
	symbol := function[1:]
	if !Linkable(symbol) {
		symbol = ""
	}
	if r.names[symbol] == "" {
		global, array := fmt.Sprint("@harrow.name.", len(r.names)), fmt.Sprintf("[%d x i8]", len(symbol)+1)
		fmt.Fprintf(&r.constants, "%s = private constant %s c\"%s\\00\"\n", global, array, symbol)
		r.names[symbol] = fmt.Sprintf("ptrtoint (%s %s to i64)", r.pointer(array+"*"), global)
	}
	return r.names[symbol]
}
