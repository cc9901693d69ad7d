package judge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
)

// scene is a variant that is being put into words.
type scene struct {
	Variant
	family sanitizer.Family
	site   sanitizer.Frame
}

// explain says what happened and where, and guesses at nothing: why the code allows it is for a
// reader, or a model, to say.
func explain(v Variant, verdict finding.Verdict, confidence finding.Confidence) finding.Analysis {
	s := scene{v, v.Crash.Kind().Family, v.Crash.Site()}
	a := finding.Analysis{Variant: v.ID, Verdict: verdict, Confidence: confidence, RootCause: "Unknown: there is no stack to go by."}
	if verdict == finding.NonReproducible {
		a.Rule, a.Evidence = "not-reproduced", []string{fmt.Sprintf("The input failed while fuzzing, and in none of %d fresh processes.", v.Trials.Runs)}
		return a
	}
	for _, f := range evidence(v.Facts.Facts, verdict) {
		a.Rule, a.Evidence = cmp.Or(a.Rule, string(f.Story)), append(a.Evidence, f.String())
	}
	if v.Facts.Samples.Tried > 0 {
		a.Evidence = append(a.Evidence, v.Facts.Samples.String())
	}
	if lesson := v.Facts.Lesson; lesson != nil && !v.Adopted && !verdict.BlamesLibrary() && len(a.Evidence) > 0 {
		a.Misuses = []finding.Misuse{{Harness: v.Harness, Variant: v.ID, Function: lesson.Function, Correction: lesson, Why: a.Evidence[0]}}
	}
	if s.site.Owner != sanitizer.System {
		a.RootCause, a.Reachability, a.Exploitability = s.rootCause(), s.reachability(), s.exploitability(verdict)
	}
	return a
}

// evidence orders the facts with the one that decided first. Of several unknown ones it keeps one.
func evidence(facts []Fact, verdict finding.Verdict) []Fact {
	weight := func(f Fact) int {
		if f.BlamesHarness() || verdict == finding.NeedsInvestigation && f.State() == Unknown {
			return int(Unsound) + 1
		}
		return int(f.State())
	}
	facts = slices.SortedStableFunc(slices.Values(facts), func(a, b Fact) int { return weight(b) - weight(a) })
	if len(facts) == 0 {
		return nil
	}
	return append(facts[:1], slices.DeleteFunc(facts[1:], func(f Fact) bool { return f.State() == Unknown })...)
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
	case s.oracleCause() != "":
		return s.oracleCause()
	case c.Check != "":
		return fmt.Sprintf("%s has undefined behaviour: `%s`.", site, c.Message)
	case s.family == sanitizer.Bounds && c.Block != nil && c.Access != "":
		return fmt.Sprintf("%s %ss %s%s %s.", site, c.Access, bytes(c.Size), s.through(), s.placement())
	case s.family == sanitizer.Lifetime && len(c.Freed) > 0:
		verb := "frees"
		if c.Access != "" {
			verb = fmt.Sprintf("%ss %s of", c.Access, bytes(c.Size))
		}
		freed, known := c.Freed.First(sanitizer.Project, sanitizer.Harness)
		if !known {
			return fmt.Sprintf("%s %s %s, which has already been freed.", site, verb, s.block())
		}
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
		return fmt.Sprintf("%s is still running when the time limit ends, on %s of input.", site, bytes(int64(s.Facts.Payload)))
	case s.family == sanitizer.Memory && c.Size > 0:
		return fmt.Sprintf("%s asks for %s at once, on %s of input.", site, bytes(c.Size), bytes(int64(s.Facts.Payload)))
	case s.family == sanitizer.Memory:
		return fmt.Sprintf("%s is allocating when the heap passes its limit, on %s of input.", site, bytes(int64(s.Facts.Payload)))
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
	if s.Facts.InputBlock && b != nil {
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
	var sentences []string
	if inlet := s.Facts.Inlet; inlet != nil {
		sentences = append(sentences, fmt.Sprintf("The input goes in as `%s` of `%s`.", inlet.Param, inlet.Call))
	}
	const shown = 10
	switch calls := s.Facts.Calls; {
	case len(calls) == 1:
		sentences = append(sentences, fmt.Sprintf("The harness calls only `%s`.", calls[0]))
	case len(calls) > shown:
		sentences = append(sentences, "The harness's last calls are `"+strings.Join(calls[len(calls)-shown:], "`, `")+"`.")
	case len(calls) > 1:
		sentences = append(sentences, "The harness calls `"+strings.Join(calls, "`, then `")+"`.")
	}
	if entry, _, ok := s.Crash.Stack.Entry(); ok {
		sentences = append(sentences, fmt.Sprintf("It happens during a call of `%s`.", entry.Function))
	} else if s.site.Owner == sanitizer.Harness {
		sentences = append(sentences, "No code of the library is running when it happens.")
	}
	return strings.Join(sentences, " ")
}

var harms = map[sanitizer.Family]string{
	sanitizer.Lifetime:  "Memory is used outside its lifetime. If an attacker can have it reused first, this can corrupt other objects, so treat it as possible code execution.",
	sanitizer.Null:      "The process crashes: a denial of service, and usually no more.",
	sanitizer.Undefined: "This touches no memory by itself. The compiler may assume that it cannot happen, and a wrong value may defeat a later check.",
	sanitizer.Stop:      "The process ends: a denial of service.",
	sanitizer.Unset:     "What lay in that memory before decides what happens, or gets out: a possible leak of information.",
	sanitizer.Wrong:     "Data is changed or lost on its way, with no error.",
	sanitizer.Lost:      "Each such input loses memory, which can wear down a long-running process.",
	sanitizer.Recursion: "The process crashes: a denial of service. Sanitizers enlarge frames, so an ordinary build needs deeper nesting.",
	sanitizer.Time:      "The input holds a core for seconds or for ever: a denial of service.",
	sanitizer.Memory:    "The input claims gigabytes: a denial of service where memory is limited.",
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
	case c.Class == "out-of-bounds-index":
		harm = "The index lies outside the array as it is declared. Unless the block was made larger on purpose, the access reaches whatever follows."
	case s.family == sanitizer.Bounds:
		harm = "The access goes to an address that the program did not intend. It crashes the process, and may do worse if the address can be steered."
	case c.Class == sanitizer.Assertion:
		harm += " Built with `NDEBUG`, the code runs on past the broken assumption."
	}
	if c.Access != "" && c.Size > 0 {
		harm += fmt.Sprintf(" The sanitizer stopped at the first bad %s, of %s; more may follow.", c.Access, bytes(c.Size))
	}
	switch dependence := s.Facts.Samples.Dependence(); {
	case c.Failed != nil:
		return harm + " It happens only when memory runs out."
	case dependence == Always:
		return harm + " Every payload that gets as far causes it."
	case dependence == Common:
		return harm + " Many payloads cause it."
	case dependence == Untested:
		return harm
	case s.Facts.InputBlock:
		return harm + " The input decides whether it happens and the size of the block, but not what lies beyond the block."
	case s.Facts.Payload == 0:
		return harm + " An empty input causes it."
	}
	return harm + fmt.Sprintf(" The input decides whether it happens, and %s of it suffice.", bytes(int64(s.Facts.Payload)))
}
