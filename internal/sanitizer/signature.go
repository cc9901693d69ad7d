package sanitizer

import (
	"cmp"
	"slices"
	"strings"
)

// signatureDepth is how many functions name a bug. More would split it by its callers.
const signatureDepth = 3

// Signature names the bug by its class and the innermost functions of the project, as in
// "heap-buffer-overflow: peek < token < parse". It holds no line, address or path.
func (c *Crash) Signature() string {
	if cycle := c.Cycle(); len(cycle) > 0 {
		return string(c.Class) + ": " + strings.Join(cycle, " + ")
	}
	frames := c.Stack.Of(Project)
	if len(frames) == 0 {
		frames = c.Stack.Of(Harness)
	}
	var names []string
	for _, frame := range frames {
		// How deep a recursive function happened to be is no part of the bug.
		if len(names) < signatureDepth && frame.Function != "" && !slices.Contains(names, frame.Function) {
			names = append(names, frame.Function)
		}
	}
	if len(names) == 0 {
		return string(c.Class)
	}
	return string(c.Class) + ": " + strings.Join(names, " < ")
}

// Cycle returns the functions whose recursion exhausted the stack, sorted. Whatever was
// running at the last moment is not among them.
func (c *Crash) Cycle() []string {
	if c.Class != StackOverflow {
		return nil
	}
	const repeats = 4
	counts := map[string]int{}
	var cycle []string
	for _, frame := range c.Stack.Of(Project, Harness) {
		if counts[frame.Function]++; counts[frame.Function] == repeats {
			cycle = append(cycle, frame.Function)
		}
	}
	slices.Sort(cycle)
	return cycle
}

// Site returns the frame that a reader looks at first: the innermost of the project, or else
// of the harness. For recursion it is a call in the cycle.
func (c *Crash) Site() Frame {
	frames := c.Stack.Of(Project)
	if len(frames) == 0 {
		frames = c.Stack.Of(Harness)
	}
	if len(frames) == 0 {
		return Frame{}
	}
	site := frames[0]
	if cycle := c.Cycle(); len(cycle) > 0 {
		counts := map[Frame]int{}
		for _, frame := range frames {
			if frame.Function == cycle[0] {
				counts[frame]++
				if cmp.Or(cmp.Compare(counts[frame], counts[site]), cmp.Compare(site.Line, frame.Line)) > 0 {
					site = frame
				}
			}
		}
	}
	return site
}
