package judge

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/usage/contract"
)

func notReproduced(s *scene) opinion {
	if s.Trials.Failures > 0 {
		return opinion{}
	}
	return opinion{verdict: finding.NonReproducible, confidence: finding.High,
		reason: "The input failed while fuzzing but never in a fresh process. State that earlier inputs left behind is the usual cause."}
}

// noStack: the process died without saying where.
func noStack(s *scene) opinion {
	if s.site.Owner != sanitizer.System {
		return opinion{}
	}
	return doubt("The log shows no frame of the project or the harness.")
}

// faultInHarness: the faulting code is the harness's own.
func faultInHarness(s *scene) opinion {
	if s.Crash.Stack.Actor() != sanitizer.Harness || s.family == sanitizer.Lost || s.family == sanitizer.Recursion && s.site.Owner == sanitizer.Project {
		return opinion{}
	}
	at, _ := s.Crash.Stack.First(sanitizer.Harness)
	inCallback := s.site.Owner == sanitizer.Project
	librarysBlock := len(s.Crash.Allocated.Of(sanitizer.Project)) > 0
	switch {
	case inCallback && (s.family == sanitizer.Memory || s.family == sanitizer.Time):
		return opinion{} // it allocates or reads on the library's behalf
	case s.family == sanitizer.Stop && s.Adopted && s.needsPayload() && s.Crash.Class != sanitizer.UncaughtException:
		return doubt("A check of the harness's own fails at line %d. Either the library's result or the check is wrong.", at.Line)
	case librarysBlock && s.needsPayload() && (inCallback || s.family == sanitizer.Bounds && s.plain()):
		return doubt("The harness faults at line %d on a block that the library gave it. Check whether the pointer and length that it was given are right.", at.Line)
	}
	return misuse(finding.High, "The faulting code is the harness's own, at line %d.", at.Line)
}

var scalarType = regexp.MustCompile(`\b(?:char|short|int|long|unsigned|float|double|bool|s?size_t|u?int\d+_t)\b`)

// handleNotSetUp: the harness passed a variable that nothing had initialized.
func handleNotSetUp(s *scene) opinion {
	if !s.Adopted || s.creates(s.call.function) || s.family == sanitizer.Lost || s.family == sanitizer.Recursion {
		return opinion{}
	}
	if s.Crash.Block != nil && s.Crash.Class != sanitizer.BadFree && s.needsPayload() {
		return opinion{} // a pointer to a real block is no garbage
	}
	arguments, _ := s.harness.arguments(s.call.function, s.call.from.Line)
	wild := s.family == sanitizer.Null || s.Crash.Class == sanitizer.WildAccess || s.Crash.Class == "misaligned-pointer-use"
	for i, argument := range arguments {
		name := strings.TrimPrefix(bare(argument), "&")
		// Later arguments are often results, which need no setting up.
		if identifier.FindString(name) != name || name == "" || i > 0 && (!wild || s.needsPayload()) {
			continue
		}
		if (wild || !s.needsPayload()) && s.untouched(name) {
			return misuse(finding.High, "The harness passes `%s` to `%s` without having the library set it up.", name, s.call.function)
		}
	}
	return opinion{}
}

// untouched reports whether a local of the harness is at most allocated and zeroed before the call.
func (s *scene) untouched(name string) bool {
	before := s.harness.between(s.harness.start(s.call.from.Function, s.call.from.Line), s.call.from.Line)
	before = before[:max(0, strings.LastIndex(before, unqualified(s.call.function)))]
	_, body, _ := strings.Cut(before, "{")
	blank := `(?:\{\s*0?\s*\}|0|NULL|nullptr|(?:\([^;]*\)\s*)?[mc]alloc\([^;]*)`
	declaration := regexp.MustCompile(`(?:^|[;{}])\s*((?:\w+[\s*]+)+)` + name + `\s*(?:=\s*` + blank + `)?\s*;`)
	at := declaration.FindStringSubmatchIndex(body)
	if at == nil || scalarType.MatchString(body[at[2]:at[3]]) {
		return false
	}
	harmless := regexp.MustCompile(`memset\([^;]*;|if\s*\(\s*(?:!\s*` + name + `|` + name + `\s*==\s*\w+)\s*\)`)
	return !mentions(harmless.ReplaceAllString(body[at[1]:], ""), name)
}

// assertedPrecondition: an assertion about a parameter fails in the function that the harness called.
func assertedPrecondition(s *scene) opinion {
	if s.Crash.Class != sanitizer.Assertion {
		return opinion{}
	}
	// One deep in a function checks the library's own work, and a lone call that is only fed bytes cannot be blamed for it.
	opening := s.opens()
	lone := len(s.steps) == 1 && !chosen(s.steps[0].Arguments) || len(s.steps) == 0 && s.onlyWays()
	onlyFed := lone && s.takes(s.call.function, contract.Bytes, contract.Text) && !s.assertsOn(contract.Handle)
	if !s.needsPayload() && !s.plain() && (opening || !onlyFed) {
		return misuse(finding.Medium, "The library asserts `%s`, and the harness's choice of calls and arguments breaks that whatever the bytes are.", s.Crash.Message)
	}
	if !s.inEntry() || !opening || s.needsPayload() && s.plain() || !s.Adopted && s.assertsOn(contract.Out) {
		return opinion{}
	}
	for _, p := range s.source(s.site).parameters(s.site.Function, s.site.Line) {
		if mentions(s.Crash.Message, p.name) {
			return misuse(finding.High, "`%s` states the precondition `%s`, and the harness breaks it.", s.call.function, s.Crash.Message)
		}
	}
	return opinion{}
}

// assertsOn reports whether the failed assertion names a parameter of a kind, other than the first, of the function that the harness called.
func (s *scene) assertsOn(kind contract.Kind) bool {
	params := s.request.API[s.call.function].Params
	return s.inEntry() && slices.ContainsFunc(params, func(p contract.Param) bool {
		return p.Kind == kind && p.Name != params[0].Name && mentions(s.Crash.Message, p.Name)
	})
}

// opens reports whether the site is in no block of its function, and follows no loop or assigned call.
func (s *scene) opens() bool {
	code := s.source(s.site)
	before := code.between(code.start(s.site.Function, s.site.Line), s.site.Line-1)
	return strings.Count(before, "{")-strings.Count(before, "}") <= 1 && !work.MatchString(before)
}

var work = regexp.MustCompile(`\b(?:for|while)\b|[;}]\s*\w+\s*=\s*\w+\(`)

var throws = regexp.MustCompile(`(?i)\bthrow|exception`)

// reportedError: the exception is the library's way of saying no.
func reportedError(s *scene) opinion {
	if s.Crash.Class != sanitizer.UncaughtException || !throws.MatchString(s.source(s.site).line(s.site.Line)) {
		return opinion{}
	}
	if slices.ContainsFunc(s.Crash.Stack, func(f sanitizer.Frame) bool { return f.Function == "__clang_call_terminate" }) {
		return opinion{} // it met a noexcept, so no caller could have caught it
	}
	if throws.MatchString(s.request.API[s.call.function].Doc) {
		return misuse(finding.High, "`%s` is documented to throw, and the harness does not catch `%s`.", s.call.function, s.Crash.Message)
	}
	return hardening(finding.Low, "The library throws `%s` on purpose, but the header does not say that `%s` can throw.", s.Crash.Message, s.call.function)
}

// requestedWork: the time or memory is what the harness's own choices asked for.
func requestedWork(s *scene) opinion {
	exhausting := s.family == sanitizer.Time || s.family == sanitizer.Memory || s.family == sanitizer.Recursion
	step, inStep := s.step(s.Crash.Stack)
	numbered := inStep && chosen(step.Arguments) && s.takes(s.call.function, contract.Number)
	_, prepared := s.preparation()
	if !exhausting || s.plain() || s.needsPayload() && !numbered && (len(s.steps) < 2 || len(s.steps) == 2 && !prepared) {
		return opinion{}
	}
	o := misuse(finding.Medium, "The harness's own calls and arguments ask for this much work, or tie the object into a loop.")
	if len(s.steps) > 1 && s.family != sanitizer.Memory {
		return o.blaming(s.steps[0].Call.Function) // the last one only walks what the first one built
	}
	return o
}

// unusedLimit: the library lets callers bound the resource that ran out.
func unusedLimit(s *scene) opinion {
	words := map[sanitizer.Family][]string{
		sanitizer.Time:      {"time", "timeout", "steps"},
		sanitizer.Memory:    {"mem", "memory", "alloc", "size"},
		sanitizer.Recursion: {"depth", "nesting", "recursion"},
	}[s.family]
	for _, name := range slices.Sorted(maps.Keys(s.request.API)) {
		lower := strings.ToLower(name)
		bounds := hasWord(name, "set") && (strings.Contains(lower, "limit") || hasWord(name, "max"))
		if bounds && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(lower, word) }) {
			return hardening(finding.Low, "By default nothing bounds this. The library offers `%s`, which may be how callers are meant to.", name)
		}
	}
	return opinion{}
}
