package sanitizer

import "slices"

// Split returns a crash for each block that a run lost, or else the crash alone.
func (c *Crash) Split() []Crash {
	parts := []Crash{*c}
	for i, stack := range c.OtherLeaks {
		part := *c
		part.Stack, part.Size, part.OtherLeaks = stack, 0, slices.Clone(c.OtherLeaks)
		part.OtherLeaks[i] = c.Stack
		parts = append(parts, part)
	}
	return parts
}

// Way returns the innermost frames of the project, out to the first that is no conduit.
func (s Stack) Way() Stack {
	frames := s.Of(Project)
	end := 1
	for end < signatureDepth && end < len(frames) && frames[end-1].Conduit {
		end++
	}
	return frames[:min(end, len(frames))]
}

// Origin returns the last frame of the way.
func (s Stack) Origin() (Frame, bool) {
	way := s.Way()
	if len(way) == 0 {
		return Frame{}, false
	}
	return way[len(way)-1], true
}

// sameLine allows for an optimizer that leaves a frame without its line.
func sameLine(a, b Frame) bool {
	return a.Position() == b.Position() && (a.Line > 0 || a.Function == b.Function)
}

// SameWay reports whether two stacks of one source take the same way. One may be shorter, where
// the harness called directly what the library also calls.
func (s Stack) SameWay(other Stack) bool {
	a, b := s.Way(), other.Way()
	n := min(len(a), len(b))
	return n > 0 && slices.EqualFunc(a[:n], b[:n], sameLine)
}

// SameFault reports whether two crashes of one source need the same line mended, whoever called it.
func (c *Crash) SameFault(other *Crash) bool {
	family, otherFamily := c.Kind().Family, other.Kind().Family
	switch {
	case !c.Comparable(other):
		return false
	case c.sameCause(other):
		return true
	case c.Site().Owner != Project || other.Site().Owner != Project:
		return c.Signature() == other.Signature() && (c.Site().Owner == Harness || c.Message == other.Message)
	case c.Class == StackOverflow && other.Class == StackOverflow && len(c.Cycle()) > 0:
		return slices.ContainsFunc(c.Cycle(), func(name string) bool { return slices.Contains(other.Cycle(), name) })
	case family == Time && otherFamily == Time: // a loop is caught on any of its lines, and by chance only in an inner one
		one, another := c.Spinner(), other.Spinner()
		return sameLoop(one, another) && !one.Spin.apart(another.Spin) || c.Interleaves(other, sameLoop)
	case family == Memory && otherFamily == Memory && c.Size == 0 && other.Size == 0 && c.Signature() == other.Signature():
		return true // any allocation may be the last straw
	case family != otherFamily && !c.foretells(other) && !other.foretells(c), !c.Stack.SameWay(other.Stack):
		return false
	case c.hasOwnBlock() && other.hasOwnBlock() && !c.SameBlock(other): // each caller may have sized its own block wrongly
		return slices.Equal(c.Stack.names(Project), other.Stack.names(Project))
	}
	return true
}

// Spinner returns the frame of a hang's innermost loop, or else its site.
func (c *Crash) Spinner() Frame {
	if i := slices.IndexFunc(c.Stack, func(f Frame) bool { return f.Owner == Project && f.Loop > 0 }); i >= 0 {
		return c.Stack[i]
	}
	return c.Site()
}

func sameLoop(a, b Frame) bool { return a.Function == b.Function && a.Loop == b.Loop }

// Interleaves reports whether two hangs are caught in different loops, and each lies within the other's. A recursion then runs through both.
func (c *Crash) Interleaves(other *Crash, same func(own, others Frame) bool) bool {
	one, another := c.Spinner(), other.Spinner()
	return one.Loop > 0 && another.Loop > 0 && !same(one, another) &&
		slices.ContainsFunc(other.Stack, func(f Frame) bool { return same(one, f) }) && slices.ContainsFunc(c.Stack, func(f Frame) bool { return same(f, another) })
}

// foretells reports whether the other crash may be what follows when UBSan's warning is passed.
func (c *Crash) foretells(other *Crash) bool {
	family := other.Kind().Family
	return c.Check != "" && c.Class != "signed-integer-overflow" && !c.ConcernsAPointer() && (family == Bounds || family == Null)
}

// WarnsOf reports whether a check of pointers fired on the line where the other crash, of the same source, follows a bad one.
func (c *Crash) WarnsOf(other *Crash) bool {
	family := other.Kind().Family
	return c.ConcernsAPointer() && (family == Bounds || family == Null) && c.Site().Owner == Project && sameLine(c.Site(), other.Site())
}

// hasOwnBlock reports whether the crash overruns a block that is not the harness's.
func (c *Crash) hasOwnBlock() bool {
	return c.Kind().Family == Bounds && c.Block != nil && (c.Block.Region == Global || c.Allocated.Actor() == Project)
}

// OverrunsTheCallers reports whether the crash overruns a block of the harness's, such as the input.
func (c *Crash) OverrunsTheCallers() bool {
	return c.Kind().Family == Bounds && c.Block != nil && !c.hasOwnBlock()
}

// SameBlock reports whether two crashes of one source fault the same variable, or blocks that
// the same line allocates. All of the harness's blocks count as one.
func (c *Crash) SameBlock(other *Crash) bool {
	switch {
	case c.Block == nil || other.Block == nil:
		return false
	case c.OverrunsTheCallers() || other.OverrunsTheCallers():
		return c.OverrunsTheCallers() == other.OverrunsTheCallers()
	case c.Block.Region != other.Block.Region || c.Block.Name != other.Block.Name:
		return false
	}
	return c.Block.Region == Global || c.Allocated.SameWay(other.Allocated)
}

// SameDeadBlock reports whether two crashes of one source trip over a block that the project
// allocates and frees at the same places.
func (c *Crash) SameDeadBlock(other *Crash) bool {
	return c.Allocated.SameWay(other.Allocated) && c.Freed.SameWay(other.Freed) && slices.Equal(c.Freed.names(Project), other.Freed.names(Project))
}

// keeperDepth is how far from its allocation a lost block is followed.
const keeperDepth = 4

// SameKeeper reports whether two leaks of one source lose blocks that were handed up to the same
// line. Where every function hands its block on, the two innermost stand for that line.
func (c *Crash) SameKeeper(other *Crash) bool {
	keeper := func(s Stack) Stack {
		frames := s.Of(Project)
		if i := slices.IndexFunc(frames, func(f Frame) bool { return !f.Conduit }); 0 <= i && i < keeperDepth {
			return frames[i : i+1]
		}
		return frames[:min(2, len(frames))]
	}
	return c.Class == Leak && other.Class == Leak && len(keeper(c.Stack)) > 0 && slices.EqualFunc(keeper(c.Stack), keeper(other.Stack), sameLine)
}
