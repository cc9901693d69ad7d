package judge

import (
	"regexp"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
)

// buffer is a block of the harness, as its source declares it.
type buffer struct {
	name, size string // the variable and the expression of its size; either may be unknown
	line       int
	input      bool // it holds the payload
}

// harnessBuffer: the block that was overrun is the harness's. That is the library's fault only
// if the call said truthfully where the block ends.
func harnessBuffer(s *scene) opinion {
	block := s.Crash.Block
	if s.family != sanitizer.Bounds || block == nil || s.call.function == "" {
		return opinion{}
	}
	b, ok := s.buffer()
	if _, helped := s.helper(); !ok || helped {
		return opinion{}
	}
	arguments, found := s.harness.arguments(s.call.function, s.call.from.Line)
	switch {
	case b.input && (!s.Adopted || !found):
		return unmeasuredInput(s, arguments)
	case s.declares(b, arguments):
		return opinion{}
	case b.input && block.Size == int64(len(s.payload))+1 && !slices.ContainsFunc(arguments, arithmetic.MatchString):
		return opinion{} // a string with its terminator
	case !slices.ContainsFunc(arguments, func(a string) bool { return b.name != "" && mentions(a, b.name) }):
		return indirectBuffer(s, b)
	case b.input && len(arguments) == 1:
		return misuse(finding.High, "The harness passes `%s` to `%s` with neither a length nor a terminator.", b.name, s.call.function)
	}
	return misuse(finding.High, "The block is the harness's `%s`, of %s, and the call of `%s` at line %d does not pass that size.",
		b.name, bytes(block.Size), s.call.function, s.call.from.Line)
}

var arithmetic = regexp.MustCompile(`\w\s*[+*]\s*\w`)

// unmeasuredInput covers a generated harness, which passes the payload's true length if the
// function has a place for one. A function without must be given as much as it expects.
func unmeasuredInput(s *scene, arguments []string) opinion {
	terminated := s.Crash.Block.Size > int64(len(s.payload))
	if terminated || len(arguments) == 0 || s.needsPayload() {
		return opinion{}
	}
	if slices.ContainsFunc(arguments, measure.MatchString) {
		return opinion{}
	}
	return misuse(finding.Medium, "`%s` takes no length, so it expects a block of a certain size, and the harness gave it %s.",
		s.call.function, bytes(s.Crash.Block.Size))
}

var measure = regexp.MustCompile(`(?i)size|len|end|count`)

// indirectBuffer covers a block that reached the library in a struct or through an earlier call.
func indirectBuffer(s *scene, b buffer) opinion {
	switch {
	case b.input:
		return opinion{}
	case !s.needsPayload() || !s.plain():
		return misuse(finding.Medium, "The block is the harness's own, of %s and not the input. It is too small for what the harness asks of the library.", bytes(s.Crash.Block.Size))
	case b.name != "" && s.statesSize(b):
		return opinion{}
	}
	return doubt("The block is the harness's own, of %s and not the input. Check whether the library was told its size.", bytes(s.Crash.Block.Size))
}

// statesSize reports whether the harness uses the block's size anywhere before the call.
func (s *scene) statesSize(b buffer) bool {
	code := bare(s.harness.between(b.line+1, s.call.from.Line))
	return strings.Contains(code, "sizeof"+b.name) || strings.Contains(code, "sizeof("+b.name+")") || b.size != "" && strings.Contains(code, "="+b.size+";")
}

// declares reports whether the arguments hold the buffer and its true size, or its true end.
func (s *scene) declares(b buffer, arguments []string) bool {
	at := slices.IndexFunc(arguments, func(a string) bool { return b.name != "" && mentions(a, b.name) })
	if at < 0 {
		return false
	}
	sizes := []string{b.size, strings.TrimSuffix(b.size, "+1"), "sizeof" + b.name, "sizeof(" + b.name + ")", b.name + ".size()"}
	if size, _, guarded := strings.Cut(b.size, "?"); guarded { // as in malloc(n ? n : 1)
		sizes = append(sizes, size)
	}
	for i, argument := range arguments {
		argument = strings.TrimPrefix(strings.TrimPrefix(bare(argument), "&"), b.name+"+")
		argument, _, _ = strings.Cut(s.valueOf(argument, sizes), "-") // less than the size is no lie
		if i != at && argument != "" && slices.Contains(sizes, argument) {
			return true
		}
		if n, ok := literal(argument); ok && i == at+1 && 0 < n && n <= s.Crash.Block.Size {
			return true
		}
	}
	return false
}

// valueOf returns what a variable was last given before the call, unless it is one of the known expressions.
func (s *scene) valueOf(expression string, known []string) string {
	if slices.Contains(known, expression) || identifier.FindString(expression) != expression {
		return expression
	}
	given := regexp.MustCompile(`\b` + expression + `\s*=\s*([^=;,][^;,]*)|#\s*define\s+` + expression + `\s+(.+)`)
	all := given.FindAllStringSubmatch(s.harness.between(1, s.call.from.Line), -1)
	if expression == "" || len(all) == 0 {
		return expression
	}
	return bare(all[len(all)-1][1] + all[len(all)-1][2])
}

// buffer finds the crash's block in the harness's source. It fails if the block is the library's.
func (s *scene) buffer() (buffer, bool) {
	block, stack := s.Crash.Block, s.Crash.Allocated
	allocation, inHarness := stack.First(sanitizer.Harness)
	switch helper, _ := s.helper(); {
	case len(stack.Of(sanitizer.Project)) > 0:
		return buffer{}, false
	case helper != "":
		return buffer{input: helper == "exact_copy" || helper == "as_text"}, true
	case block.Region != sanitizer.Heap:
		return s.variable(block.Name, inHarness)
	case !inHarness: // the driver's copy of the input, or a block of the system's
		parameters := s.harness.parameters("LLVMFuzzerTestOneInput", len(s.harness))
		if len(parameters) != 2 || block.Size != int64(max(1, len(s.Input))) {
			return buffer{}, false
		}
		return buffer{name: parameters[0].name, size: parameters[1].name, input: true}, true
	}
	b := buffer{line: allocation.Line}
	for _, allocator := range []string{"malloc", "calloc"} {
		if arguments, ok := s.harness[:min(len(s.harness), b.line)].arguments(allocator, b.line); ok {
			b.name, _ = s.harness.assigned(allocator, b.line)
			b.size = strings.TrimSuffix(strings.TrimPrefix(bare(strings.Join(arguments, "*")), "1*"), "*1")
		}
	}
	_, constant := literal(b.size)
	spare := block.Size - int64(len(s.payload))
	filled := b.name == "" || regexp.MustCompile(`cpy\(`+b.name+`,`).MatchString(bare(s.harness.between(b.line, b.line+statementLines)))
	b.input = !constant && filled && (spare == 0 || spare == 1)
	return b, true
}

// variable finds a local or global of the harness by its name.
func (s *scene) variable(name string, local bool) (buffer, bool) {
	array := regexp.MustCompile(`\w[\s*]+` + regexp.QuoteMeta(name) + `\s*\[([^\]]*)\]`)
	for n := s.call.from.Line; n > 0 && (local || s.Crash.Block.Region == sanitizer.Global); n-- {
		if m := array.FindStringSubmatch(s.harness.line(n)); m != nil {
			return buffer{name: name, size: bare(m[1]), line: n}, true
		}
	}
	return buffer{name: name}, local
}
