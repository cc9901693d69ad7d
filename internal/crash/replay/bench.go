package replay

import (
	"context"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/built"
)

const (
	steadyRuns = 3  // clean runs that clear an input which always failed
	flakyRuns  = 20 // and one which did not
	maxPassed  = 64 // places of other undefined behaviour in one run
)

// Bench looks for known findings on one build of the library.
type Bench struct {
	Library  *built.Library
	Findings []finding.Finding  // all of the project's
	InUse    []harness.Revision // whose corpora fit them

	undefined []finding.Failure // that runs have met so far, and later ones can pass at once
}

// Sighting is what came of looking for a variant's fault.
type Sighting struct {
	Own *finding.Failure // nil if it never showed
	// Others are the faults that the input met instead.
	Others []finding.Failure
	// Blocker is the one of them that kept it from running to its end, and so may hide its own.
	Blocker *finding.Failure
}

// Subject readies a variant's harness as the variant needs it, set to pass the other undefined
// behaviour that has been met. A fault in the harness is a *build.CompileError.
func (b *Bench) Subject(ctx context.Context, v finding.Variant) (Subject, error) {
	s, err := On(ctx, harness.Rig{Library: b.Library, Revision: v.Revision, Hasty: v.Checked, Oracle: v.Oracle()})
	if failed := v.Crash.Failed; failed != nil {
		s.Program.Fail.Nth = failed.Nth
	}
	s.Program.Earlier = v.Earlier
	if v.Crash.Class == sanitizer.Timeout || v.Crash.Class == sanitizer.OutOfMemory {
		s.Program.Limits = v.Trials.Limits
	}
	for _, met := range b.undefined {
		if met.Crash.Check != v.Crash.Check && !b.Shows(met, v) {
			s.Program.Known = append(s.Program.Known, met.Crash.Check)
		}
	}
	return s, err
}

// Seek runs a variant's input until it shows the variant's fault, or has run often enough
// without. Other undefined behaviour is passed, so that it cannot hide the fault.
func (b *Bench) Seek(ctx context.Context, v finding.Variant) (seen Sighting, err error) {
	s, err := b.Subject(ctx, v)
	if err != nil {
		return seen, err
	}
	if v.Oracle() == harness.Allocation {
		return b.seekAllocation(ctx, s, v)
	}
	runs, timeout := steadyRuns, s.Program.Limits.Hang()
	if v.Trials.Flaky() {
		runs = flakyRuns
	}
	if v.Crash.Class == sanitizer.Timeout {
		timeout = s.Program.Limits.Mended()
	}
	for passed := 0; runs > 0 && seen.Blocker == nil; {
		failures, err := s.RunFor(ctx, v.Input, timeout)
		if err != nil {
			return seen, err
		}
		if len(failures) > 0 && failures[0].Crash.Passable() {
			b.undefined = append(b.undefined, failures[0])
		}
		if i := slices.IndexFunc(failures, func(f finding.Failure) bool { return b.Shows(f, v) }); i >= 0 {
			seen.Own = &failures[i]
			return seen, nil
		}
		seen.Others = append(seen.Others, failures...)
		switch {
		case len(failures) == 0 || failures[0].Crash.Class == sanitizer.Leak:
			runs--
		case failures[0].Crash.Passable() && passed < maxPassed && !slices.Contains(s.Program.Known, failures[0].Crash.Check):
			s.Program.Known, passed = append(s.Program.Known, failures[0].Crash.Check), passed+1
		default:
			seen.Blocker = &failures[0]
		}
	}
	return seen, nil
}

// Shows reports whether a failure is the variant's, though the source may have changed since. Its
// lines must read the same. If the variant's own line has been edited, the signature will do,
// unless the failure reads as another variant's.
func (b *Bench) Shows(now finding.Failure, v finding.Variant) bool {
	if readsAlike(now, v.Failure, func(old sanitizer.Frame) bool { _, defined := b.definitions(old); return len(defined) == 0 }) {
		return true
	}
	if now.Crash.Signature() != v.Crash.Signature() || !now.Crash.Comparable(&v.Crash) || b.stands(v.Failure) {
		return false
	}
	return !slices.ContainsFunc(b.Findings, func(f finding.Finding) bool {
		return slices.ContainsFunc(f.Variants, func(other finding.Variant) bool { return ReadsAlike(now, other.Failure) })
	})
}

// Owner returns the finding that a failure shows, or 0. The preferred one is asked first.
func (b *Bench) Owner(now finding.Failure, preferred finding.ID) (owner finding.ID) {
	for _, f := range b.Findings {
		shows := slices.ContainsFunc(f.Variants, func(v finding.Variant) bool { return b.Shows(now, v) })
		if shows && (f.ID == preferred || owner == 0 && f.Status != finding.Fixed) {
			owner = f.ID
		}
	}
	return owner
}

// ReadsAlike reports whether a failure is of an earlier one's family, on lines that read the same.
func ReadsAlike(now, then finding.Failure) bool {
	return readsAlike(now, then, func(sanitizer.Frame) bool { return false })
}

func readsAlike(now, then finding.Failure, renamed func(old sanitizer.Frame) bool) bool {
	alike := func(frame, old sanitizer.Frame) bool {
		code := squeezed(now.Code(frame))
		return code == squeezed(then.Code(old)) && (frame.Function == old.Function || code != "" && renamed(old))
	}
	a, b := &now.Crash, &then.Crash
	switch family := a.Kind().Family; {
	case family != b.Kind().Family || !a.Comparable(b):
		return false
	case family == sanitizer.Recursion || a.Site().Owner != sanitizer.Project:
		return a.SameFault(b)
	case family == sanitizer.Time && (a.Spinner().Loop == 0 || b.Spinner().Loop == 0):
		return a.Signature() == b.Signature() || a.Spinner().Function == b.Spinner().Function
	case family == sanitizer.Time:
		same := func(frame, old sanitizer.Frame) bool { return alike(loopOf(frame), loopOf(old)) }
		return same(a.Spinner(), b.Spinner()) || a.Interleaves(b, same)
	case family == sanitizer.Memory && a.Size == 0 && b.Size == 0: // any allocation may be the last straw
		return true
	case a.Check != "" && b.Check != "" && a.Catcher() != b.Catcher():
		return false
	}
	way, old := a.Stack.Way(), b.Stack.Of(sanitizer.Project)
	n := min(len(way), len(old))
	return n > 0 && slices.EqualFunc(way[:n], old[:n], alike)
}

// loopOf returns the place at which a frame's loop begins.
func loopOf(frame sanitizer.Frame) sanitizer.Frame {
	frame.Line = frame.Loop
	return frame
}

func squeezed(line string) string { return strings.Join(strings.Fields(line), "") }

// stands reports whether today's source still has every line of a failure's way.
func (b *Bench) stands(then finding.Failure) bool {
	way := then.Crash.Stack.Way()
	return len(way) > 0 && !slices.ContainsFunc(way, func(frame sanitizer.Frame) bool { return len(b.find(then, frame)) == 0 })
}

// definitions returns the lines of a frame's file as it is today, and the functions there that have its name.
func (b *Bench) definitions(frame sanitizer.Frame) ([]string, []function) {
	text, _ := b.Library.ReadSource(frame.File) // one that is gone has none
	name := frame.Function[strings.LastIndexAny(frame.Function, ":~")+1:]
	named := strings.HasPrefix(name, "operator") || name == "lambda" // these have no token of their own
	return Lines(string(text)), slices.DeleteFunc(functionsOf(string(text)), func(f function) bool { return !named && !has(f.head, name) })
}

// find returns the numbers of the lines that read today as a frame's did, in functions of its name.
func (b *Bench) find(then finding.Failure, frame sanitizer.Frame) (numbers []int) {
	lines, functions := b.definitions(frame)
	code := squeezed(then.Code(frame))
	for _, f := range functions {
		for n := int(f.head[0].Line); code != "" && f.holds(n) && n <= len(lines); n++ {
			if squeezed(clipped(lines[n-1])) == code {
				numbers = append(numbers, n)
			}
		}
	}
	return numbers
}
