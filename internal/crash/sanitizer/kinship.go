package sanitizer

import (
	"regexp"
	"slices"
)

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

// conduit matches the names of helpers through which a project allocates, frees or gives up.
var conduit = regexp.MustCompile(`(?i)(?:alloc\w*|strn?dup|memdup|(?:^|_|x|mem|safe)free|fatal\w*|abort|panic|die|assert\w*)$`)

// Origin returns the innermost frame of the project that is no such helper: every leak passes
// through the same line of a wrapper around malloc, and that does not make them one bug.
func (s Stack) Origin() (Frame, bool) {
	frames := s.Of(Project)
	if i := slices.IndexFunc(frames, func(f Frame) bool { return !conduit.MatchString(f.Function) }); i >= 0 {
		return frames[i], true
	}
	return frames.First(Project)
}

func samePlace(a, b Stack) bool {
	one, ok := a.Origin()
	other, _ := b.Origin()
	// An optimizer may leave a frame without its line.
	return ok && one.Position() == other.Position() && (one.Line > 0 || one.Function == other.Function)
}

// SameFault reports whether two crashes of one source are the same line's fault, whoever called it.
func (c *Crash) SameFault(other *Crash) bool {
	family, otherFamily := c.Kind().Family, other.Kind().Family
	switch {
	case c.Class == StackOverflow && other.Class == StackOverflow && len(c.Cycle()) > 0:
		return slices.ContainsFunc(c.Cycle(), func(name string) bool { return slices.Contains(other.Cycle(), name) })
	case family == Time && otherFamily == Time: // a loop is caught on any of its lines
		return c.Site().Owner == Project && c.Site().Function == other.Site().Function
	case c.Class == other.Class && (c.within(other) || other.within(c)):
		return true
	case family != otherFamily && !c.foretells(other) && !other.foretells(c):
		return false
	}
	return samePlace(c.Stack, other.Stack)
}

// within reports whether the other crash's signature only adds callers to this one's, of at least
// two functions: the harness called directly what the library also calls.
func (c *Crash) within(other *Crash) bool {
	own, longer := c.Stack.names(Project), other.Stack.names(Project)
	return len(own) > 1 && len(own) < len(longer) && slices.Equal(own, longer[:len(own)])
}

// foretells reports whether the other crash may be what follows when UBSan's warning is passed.
func (c *Crash) foretells(other *Crash) bool {
	family := other.Kind().Family
	return c.Check != "" && c.Class != "signed-integer-overflow" && (family == Bounds || family == Null)
}

// SameCause reports whether two crashes of one source trip over the same dead block: one that
// the project allocates and frees at the same places.
func (c *Crash) SameCause(other *Crash) bool {
	return samePlace(c.Allocated, other.Allocated) && samePlace(c.Freed, other.Freed) && slices.Equal(c.Freed.names(Project), other.Freed.names(Project))
}
