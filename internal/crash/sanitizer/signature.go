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
	names := c.Stack.names(Project)
	if len(names) == 0 {
		names = c.Stack.names(Harness)
	}
	if len(names) == 0 {
		return string(c.Class)
	}
	return string(c.Class) + ": " + strings.Join(names, " < ")
}

// names lists the innermost functions of an owner that a stack passes through.
func (s Stack) names(owner Owner) []string {
	var names []string
	for _, frame := range s.Of(owner) {
		// How deep a recursive function happened to be is no part of the bug.
		if len(names) < signatureDepth && frame.Function != "" && !slices.Contains(names, frame.Function) {
			names = append(names, frame.Function)
		}
	}
	return names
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

// Resembles reports whether another crash of the same binary, which needs no symbols, has the
// same class and passes through the same instructions where this one's signature comes from.
func (c *Crash) Resembles(other *Crash) bool {
	if c.Class != other.Class || c.Check != other.Check || !c.Comparable(other) || !other.Freed.follows(c.Freed) {
		return false
	}
	switch site := slices.Index(c.Stack, c.Site()); {
	case site < 0:
		return slices.Equal(c.Stack.offsets(), other.Stack.offsets())
	case c.Class == StackOverflow: // where the stack ran out is chance
		return slices.Contains(other.Stack.offsets(), c.Stack[site].Offset)
	case c.Class == Timeout: // only the callers of the loop stand still
		callers := slices.IndexFunc(c.Stack[site:], func(f Frame) bool { return f.Offset != c.Stack[site].Offset })
		return slices.Contains(other.Stack.offsets(), c.Stack[site+max(0, callers)].Offset)
	}
	return slices.ContainsFunc(append([]Stack{other.Stack}, other.OtherLeaks...), func(s Stack) bool { return s.follows(c.Stack) })
}

// telling returns the range of frames from the innermost of the project or the harness to the last
// that a signature names, or to the harness's if that comes first.
func (s Stack) telling() (first, end int) {
	first = slices.IndexFunc(s, func(f Frame) bool { return f.Owner != System })
	if first < 0 {
		return 0, 0
	}
	var names []string
	for i, frame := range s[first:] {
		if frame.Owner == Project && !slices.Contains(names, frame.Function) {
			names = append(names, frame.Function)
		}
		if len(names) == signatureDepth || frame.Owner == Harness && len(names) > 0 {
			return first, first + i + 1
		}
	}
	return first, min(len(s), first+signatureDepth)
}

// follows reports whether the stack has a known one's telling frames, going by addresses alone.
// An offset has few bits, so it counts only at the same depth.
func (s Stack) follows(known Stack) bool {
	first, end := known.telling()
	have, want := s.offsets(), known[first:end].offsets()
	depth := len(known[:end].offsets()) - len(want)
	return depth+len(want) <= len(have) && slices.Equal(have[depth:depth+len(want)], want)
}

// offsets lists one address per physical frame: inlined calls share theirs.
func (s Stack) offsets() []uint16 {
	offsets := make([]uint16, len(s))
	for i, frame := range s {
		offsets[i] = frame.Offset
	}
	return slices.Compact(offsets)
}

// Wanders reports whether it is chance where a fault is caught: the stack, the time or the memory ran out.
func (c *Crash) Wanders() bool {
	family := c.Kind().Family
	return family == Recursion || family == Time || family == Memory
}
