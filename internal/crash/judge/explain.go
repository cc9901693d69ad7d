package judge

import (
	"fmt"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
)

// explain puts the measured facts into words. It says what happened and where, and guesses at
// nothing: why the code allows it is for a reader, or a model, to say.
func (s *scene) explain(rule string, o opinion) finding.Analysis {
	a := finding.Analysis{Variant: s.ID, Verdict: o.verdict, Confidence: o.confidence, Rule: rule, Evidence: []string{o.reason}}
	if s.Trials.Failures == 0 || s.site.Owner == sanitizer.System {
		a.RootCause = "Unknown: there is no stack to go by."
		return a
	}
	a.Evidence = append(a.Evidence, s.evidence()...)
	a.RootCause, a.Reachability, a.Exploitability = s.rootCause(), s.reachability(), s.exploitability(o.verdict)
	return a
}

func (s *scene) evidence() []string {
	var facts []string
	if s.Crash.Stack.Actor() == sanitizer.Project {
		facts = append(facts, "The faulting code is the library's.")
	}
	if b, ok := s.ownBuffer(); ok && b.input {
		facts = append(facts, "The block is an exact-size copy of the input.")
	} else if frame, ok := s.Crash.Allocated.First(sanitizer.Project); ok {
		facts = append(facts, fmt.Sprintf("The block is the library's, from `%s`.", frame.Function))
	}
	if t := s.Trials; t.Ordinary > 0 {
		facts = append(facts, fmt.Sprintf("With other bytes in place of the input's, the same calls fail in %d of %d tries.", t.OrdinaryFailures, t.Ordinary))
	}
	return facts
}

func (s *scene) ownBuffer() (buffer, bool) {
	if s.Crash.Block == nil {
		return buffer{}, false
	}
	return s.buffer()
}

func at(frame sanitizer.Frame) string {
	return fmt.Sprintf("`%s` (%s)", frame.Function, frame.Position())
}

func bytes(n int64) string {
	if n == 1 {
		return "1 byte"
	}
	return fmt.Sprintf("%d bytes", n)
}

func (s *scene) rootCause() string {
	c := &s.Crash
	site := at(s.site)
	switch {
	case c.Check != "":
		return fmt.Sprintf("%s has undefined behaviour: `%s`.", site, c.Message)
	case s.family == sanitizer.Bounds && c.Block != nil && c.Access != "":
		return fmt.Sprintf("%s %ss %s%s %s.", site, c.Access, bytes(c.Size), s.through(), s.placement())
	case s.family == sanitizer.Lifetime && len(c.Freed) > 0:
		verb := "frees"
		if c.Access != "" {
			verb = fmt.Sprintf("%ss %s of", c.Access, bytes(c.Size))
		}
		freed, _ := c.Freed.First(sanitizer.Project, sanitizer.Harness)
		return fmt.Sprintf("%s %s %s, which %s has already freed.", site, verb, s.block(), at(freed))
	case s.family == sanitizer.Null:
		return fmt.Sprintf("%s follows a null pointer%s.", site, s.through())
	case c.Class == sanitizer.Assertion:
		return fmt.Sprintf("%s asserts `%s`, which does not hold.", site, c.Message)
	case c.Class == sanitizer.UncaughtException:
		return fmt.Sprintf("`%s` is thrown under %s, and nothing catches it.", c.Message, site)
	case s.family == sanitizer.Lost:
		return fmt.Sprintf("%s allocates %s that nothing frees or points to when the run ends.", site, bytes(c.Size))
	case len(c.Cycle()) > 0:
		return fmt.Sprintf("The recursion through `%s` goes on until the stack is exhausted; one of its calls is in %s.", strings.Join(c.Cycle(), "`, `"), site)
	case s.family == sanitizer.Time:
		return fmt.Sprintf("%s is still running when the time limit ends, on %s of input.", site, bytes(int64(len(s.payload))))
	case s.family == sanitizer.Memory && c.Size > 0:
		return fmt.Sprintf("%s asks for %s at once, on %s of input.", site, bytes(c.Size), bytes(int64(len(s.payload))))
	case s.family == sanitizer.Memory:
		return fmt.Sprintf("%s is allocating when the heap passes its limit, on %s of input.", site, bytes(int64(len(s.payload))))
	}
	return fmt.Sprintf("%s ends the run%s: %s.", site, s.through(), c.Kind().Title)
}

// through names the libc function, if any, that made the access for the site.
func (s *scene) through() string {
	i := slices.Index(s.Crash.Stack, s.site)
	if i < 1 || s.Crash.Stack[i-1].Function == "" {
		return ""
	}
	name := s.Crash.Stack[i-1].Function
	for _, prefix := range []string{"__interceptor_", "__asan_"} {
		name = strings.TrimPrefix(name, prefix)
	}
	return " in `" + name + "`"
}

func (s *scene) placement() string {
	switch b := s.Crash.Block; {
	case b.Offset < 0:
		return fmt.Sprintf("starting %s before %s", bytes(-b.Offset), s.block())
	case b.Offset > b.Size:
		return fmt.Sprintf("at offset %d, beyond %s", b.Offset, s.block())
	}
	return "past the end of " + s.block()
}

func (s *scene) block() string {
	b := s.Crash.Block
	if own, ok := s.ownBuffer(); ok && own.input {
		return fmt.Sprintf("the caller's input buffer (%s)", bytes(b.Size))
	}
	switch {
	case b == nil:
		return "a block"
	case b.Region == sanitizer.Heap:
		return fmt.Sprintf("a heap block of %s", bytes(b.Size))
	}
	return fmt.Sprintf("the %s variable `%s` (%s)", b.Region, b.Name, bytes(b.Size))
}

func (s *scene) reachability() string {
	if s.site.Owner == sanitizer.Harness {
		return "No code of the library is running when it happens."
	}
	sentence := fmt.Sprintf("It happens during a call of `%s`", s.entryName())
	if s.call.function == "" {
		sentence = fmt.Sprintf("It happens under `%s`; the stack is too deep for its outer calls to be printed", s.entryName())
	}
	if s.Layout.TrailerSize() > 0 && s.plain() {
		sentence += ", with default options and no other call"
	}
	if s.options {
		sentence += ", with at least one option that is not the default"
	}
	var names []string
	for _, step := range s.steps {
		names = append(names, "`"+step.Call.Function+"`")
	}
	if len(names) > 0 {
		return sentence + ". After feeding the input, the fewest calls that still cause it are " + strings.Join(names, ", then ") + "."
	}
	return sentence + "."
}

var harms = map[sanitizer.Family]string{
	sanitizer.Lifetime:  "Memory is used outside its lifetime. If an attacker can have it reused first, this can corrupt other objects, so treat it as possible code execution.",
	sanitizer.Null:      "The process crashes: a denial of service, and usually no more.",
	sanitizer.Undefined: "This touches no memory by itself. The compiler may assume that it cannot happen, and a wrong value may defeat a later check.",
	sanitizer.Stop:      "The process ends: a denial of service.",
	sanitizer.Lost:      "Each such input loses memory, which can wear down a long-running process.",
	sanitizer.Recursion: "The process crashes: a denial of service. Sanitizers enlarge frames, so an ordinary build needs deeper nesting.",
	sanitizer.Time:      "A small input holds a core for seconds or for ever: a denial of service.",
	sanitizer.Memory:    "A small input claims gigabytes: a denial of service where memory is limited.",
}

func (s *scene) exploitability(verdict finding.Verdict) string {
	if verdict == finding.HarnessBug {
		return "None for users of the library, if the verdict is right."
	}
	c := &s.Crash
	harm := harms[s.family]
	switch {
	case s.family == sanitizer.Bounds && c.Access == sanitizer.Write:
		harm = "An out-of-bounds write corrupts whatever lies next to the block. Treat it as possible code execution."
	case s.family == sanitizer.Bounds && c.Block != nil && c.Access == sanitizer.Read:
		harm = "An out-of-bounds read changes no memory. It can crash the process, or disclose neighbouring memory if what is read reaches the output."
	case s.family == sanitizer.Bounds:
		harm = "The access goes to an address that the program did not intend. It crashes the process, and may do worse if the address can be steered."
	case c.Class == sanitizer.Assertion:
		harm += " Built with `NDEBUG`, the code runs on past the broken assumption."
	}
	if c.Access != "" && c.Size > 0 {
		harm += fmt.Sprintf(" The sanitizer stopped at the first bad %s, of %s; more may follow.", c.Access, bytes(c.Size))
	}
	if !s.needsPayload() {
		return harm + " The input's bytes have little say in it."
	}
	if own, ok := s.ownBuffer(); ok && own.input {
		return harm + " The input decides whether it happens and the size of the block, but not what lies beyond the block."
	}
	if len(s.payload) == 0 {
		return harm + " An empty input causes it."
	}
	return harm + fmt.Sprintf(" The input decides whether it happens, and %s of it suffice.", bytes(int64(len(s.payload))))
}
