package replay

import (
	"context"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
	"harrow/internal/state/store"
)

const (
	steadyRuns = 3  // clean runs that clear an input which always failed
	flakyRuns  = 20 // and one which did not
	maxPassed  = 16 // places of other undefined behaviour in one run
)

// Sighting is what came of looking for a variant's fault on some build.
type Sighting struct {
	Own *Fault // nil if it never showed
	// Others are the faults that the input met instead. Each may hide the variant's own.
	Others []Fault
	Runs   int
}

// Blocker returns the other fault that kept the input from running to its end, or nil.
func (s Sighting) Blocker() *Fault {
	i := slices.IndexFunc(s.Others, func(f Fault) bool { return f.Check == "" && f.Class != sanitizer.Leak })
	if i < 0 {
		return nil
	}
	return &s.Others[i]
}

// Seek runs a variant's input until it shows the variant's fault, or has run often enough
// without. Other undefined behaviour is passed, so that it cannot hide the fault.
func (s Subject) Seek(ctx context.Context, v store.Variant) (Sighting, error) {
	var seen Sighting
	runs := steadyRuns
	if v.Trials.V.Flaky() {
		runs = flakyRuns
	}
	timeout := driver.DefaultTimeout
	if v.Crash.V.Class == sanitizer.Timeout {
		timeout /= 5 // a faster machine must not look like a fix
	}
	s.Program.Known = nil
	for seen.Runs < runs && seen.Blocker() == nil {
		faults, err := s.run(ctx, v.Input, timeout)
		if err != nil {
			return seen, err
		}
		if i := slices.IndexFunc(faults, func(f Fault) bool { return s.Shows(f, v) }); i >= 0 {
			seen.Own = &faults[i]
			return seen, nil
		}
		seen.Others = append(seen.Others, faults...)
		switch {
		case len(faults) == 0 || faults[0].Check == "":
			seen.Runs++
		case len(s.Program.Known) < maxPassed:
			s.Program.Known = append(s.Program.Known, faults[0].Check)
		default:
			seen.Others[len(seen.Others)-1].Check = "" // it is not passed, so it blocks
		}
	}
	return seen, nil
}

// Shows reports whether a fault is the variant's, though the source may have changed since:
// it has the same signature, or is of the same family on a line that reads the same.
func (s Subject) Shows(f Fault, v store.Variant) bool {
	old := &v.Crash.V
	if slices.ContainsFunc(old.Split(), func(c sanitizer.Crash) bool { return c.Signature() == f.Signature() }) {
		return true
	}
	switch family := old.Kind().Family; {
	case family != f.Kind().Family:
		return false
	case family == sanitizer.Time || family == sanitizer.Recursion || family == sanitizer.Memory:
		return f.SameFault(old) || family == sanitizer.Memory && old.Size == 0 && f.Size == 0 // any allocation may be the last straw
	}
	line := markedLine(s.Excerpts(&f.Crash), &f.Crash)
	return line != "" && line == markedLine(v.Excerpts.V, old)
}

// markedLine returns the text of the line that a crash originates in.
func markedLine(excerpts []finding.Excerpt, crash *sanitizer.Crash) string {
	frame := origin(crash.Stack)
	for _, e := range excerpts {
		if e.File == frame.File && e.Mark == frame.Line {
			return strings.Join(strings.Fields(e.Lines[e.Mark-e.First]), "")
		}
	}
	return ""
}
