package judge

import (
	"fmt"

	"harrow/internal/crash/sanitizer"
)

// The stories of the oracles, and of the containers' bounds checks.
const (
	UnsetOwn      Story = "unset-own"
	UnsetOutput   Story = "unset-output"
	UnsetRead     Story = "unset-read"
	UnsetByCaller Story = "unset-by-caller"
	UnsetInVector Story = "unset-in-vector"

	FailedAllocation Story = "failed-allocation"
	SameCall         Story = "same-call"
	Neglected        Story = "neglected"

	Undone      Story = "round-trip"
	Escapes     Story = "escapes"
	OnlyAddress Story = "only-address"
)

var oracleMeanings = map[Story]meaning{
	UnsetOwn:      {out, Unsound, "The memory is the library's own, made in {other}, and the library uses it before anything has set it."},
	UnsetOutput:   {out, Unsound, "The memory is the library's own, made in {other}, and the library hands it to its caller before anything has set it."},
	UnsetRead:     {out, Unknown, "The harness reads memory that the library made in {other} and never set. Unknown: whether the library promises to set it."},
	UnsetByCaller: {in, Unknown, "The memory is not the library's: it is made in {other}. Unknown: whether the caller or the library should have set it."},
	UnsetInVector: {out, Unknown, "The unset bytes pass through {other}, in a file that uses vector instructions. Unknown: whether those mask them away, which MemorySanitizer does not always follow."},

	FailedAllocation: {in, Unusual, "It takes a failed allocation: number {have} of the library's, made in {other} during {call}. Experiment: without that the input passes."},
	SameCall:         {in, Sound, "Experiment: the fault comes before {call} returns, so the harness cannot have ignored the failure."},
	Neglected:        {in, Sound, "The library does not handle failed allocations as a rule: it crashed or leaked after {have} of the {told} that were tried. This finding stands for them all."},

	Undone:      {out, Unsound, "Experiment: the round trip holds for most other payloads, and none shows it to be lossy. Here {why}."},
	Escapes:     {out, Unsound, "The standard library throws {other}, and that leaves {call}. The library refuses payloads in other ways, and was not seen to throw this type itself."},
	OnlyAddress: {in, Unusual, "The line takes the address of an element, which is undefined past the end but may touch no memory."},
}

// oracleCause is rootCause for the faults that only an oracle sees, or is empty.
func (s *scene) oracleCause() string {
	c := &s.Crash
	memory := "memory"
	if c.Block != nil {
		memory = "the variable `" + c.Block.Name + "`"
	}
	if origin, known := c.Allocated.First(sanitizer.Project, sanitizer.Harness); known {
		memory += " from " + at(origin)
	}
	switch {
	case c.HandedOut:
		return fmt.Sprintf("%s hands out %s, of which some is never set.", at(s.site), memory)
	case c.Class == sanitizer.Uninitialized:
		return fmt.Sprintf("%s depends on %s that is never set%s.", at(s.site), memory, s.through())
	case c.Class == sanitizer.RoundTrip:
		return fmt.Sprintf("What %s makes of the input does not come back: %s.", at(s.site), c.Message)
	case c.Class == sanitizer.ContainerOverflow && c.Access == "":
		return fmt.Sprintf("%s goes past the end of a container, whose check `%s` fails.", at(s.site), c.Message)
	}
	return ""
}
