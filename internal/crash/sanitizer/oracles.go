package sanitizer

import (
	"regexp"
	"slices"
	"strings"
)

// FailedAllocation is the allocation that was made to fail before a crash.
type FailedAllocation struct {
	Nth   int   `json:"nth"` // of the library's, from 1
	Stack Stack `json:"stack"`
}

// escapingException is how the opening line of an exception's report names it.
const escapingException = "escaping-exception "

var (
	failedLine     = regexp.MustCompile(`(?m)^==harrow: allocation (\d+) of the library fails\r?\n((?:\s*#\d+ .*\n)*)`)
	unsetVariable  = regexp.MustCompile(`created by an allocation of '([^']*)' in the stack frame`)
	standardBounds = regexp.MustCompile(`size\(\)|empty\(\)|_M_len|_M_extent|_Nm`)
	standardNull   = regexp.MustCompile(`get\(\) != (?:pointer\(\)|nullptr)`)
)

func failedAllocation(log string) *FailedAllocation {
	m := failedLine.FindStringSubmatch(log)
	if m == nil {
		return nil
	}
	failed := &FailedAllocation{Nth: int(number(m[1]))}
	if stacks := stacksOf(strings.Split(m[2], "\n")); len(stacks) > 0 {
		failed.Stack = stacks[0].frames
	}
	return failed
}

// announces reports whether a report is an oracle's, which an abort follows.
func (c *Crash) announces() bool { return c.Class == RoundTrip || c.Escaped }

// readOrigin reads where the unset memory of MemorySanitizer's report comes from. Where the harness only
// checks what it was handed, the fault is where those bytes were last stored, or else made.
func (c *Crash) readOrigin(stacks []headedStack, text string) {
	var stored Stack
	for _, s := range stacks {
		if strings.Contains(s.heading, "was created by") {
			c.Allocated = s.frames
		} else if strings.Contains(s.heading, "was stored to memory") && len(s.frames) > 0 {
			if c.Stores = append(c.Stores, s.frames[0]); stored == nil {
				stored = s.frames
			}
		}
	}
	if m := unsetVariable.FindStringSubmatch(text); m != nil {
		c.Block = &Block{Region: Local, Name: m[1]}
	}
	if c.HandedOut = strings.Contains(text, "__msan_check_mem_is_initialized"); c.HandedOut && len(stored) > 0 {
		c.Stack = stored
	} else if c.HandedOut && len(c.Allocated) > 0 {
		c.Stack = slices.Clone(c.Allocated)
	}
}

// standardCheck returns the class of a failed assertion. libstdc++'s own stop what would be a bad access.
func standardCheck(line, condition string) Class {
	switch {
	case !strings.Contains(line, "/include/c++/"):
	case standardBounds.MatchString(condition):
		return ContainerOverflow
	case standardNull.MatchString(condition):
		return NullDereference
	}
	return Assertion
}

// Comparable reports whether two crashes both need a failed allocation, or neither does.
func (c *Crash) Comparable(other *Crash) bool { return (c.Failed == nil) == (other.Failed == nil) }

// sameCause reports whether two crashes of one source and family use the same unset memory, or follow the same failed allocation.
func (c *Crash) sameCause(other *Crash) bool {
	switch {
	case c.Kind().Family != other.Kind().Family:
		return false
	case c.Class == Uninitialized:
		return c.Allocated.SameWay(other.Allocated) && (c.Block == nil || other.Block == nil || c.Block.Name == other.Block.Name)
	}
	return c.Failed != nil && other.Failed != nil && c.Failed.Stack.SameWay(other.Failed.Stack)
}

// SameFunctions reports whether two allocations are made by the same functions, though the source may have changed.
func (f *FailedAllocation) SameFunctions(other *FailedAllocation) bool {
	return slices.Equal(f.Stack.names(Project), other.Stack.names(Project))
}

// Deliberate reports whether the program ended itself, other than by an assertion, which a release leaves out.
func (c *Crash) Deliberate() bool { return c.Kind().Family == Stop && c.Class != Assertion }

// Place is equal for crashes of one binary that stop at the same instructions. It needs no symbols.
func (c *Crash) Place() string {
	const depth = 7 // past the interceptors, and libc's abort and assert
	var place strings.Builder
	place.WriteString(string(c.Class))
	for _, stack := range []Stack{c.Stack, c.Allocated} {
		offsets := stack.offsets()
		for _, offset := range offsets[:min(depth, len(offsets))] {
			place.WriteRune(rune(offset))
		}
	}
	return place.String()
}
