package replay

import (
	"fmt"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/built"
)

// Lines returns the lines of source text, as a compiler counts them.
func Lines(text string) []string {
	text = strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n")
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

// sources reads the files that a crash names, each once. One that cannot be read is empty.
type sources struct {
	library *built.Library
	texts   map[string]string
	parsed  map[string][]function
}

func (s Subject) sources() sources {
	return sources{s.Library, map[string]string{s.sourceName(): s.Revision.Source}, map[string][]function{}}
}

func (s sources) text(file string) string {
	if _, read := s.texts[file]; !read {
		text, _ := s.library.ReadSource(file)
		s.texts[file] = string(text)
	}
	return s.texts[file]
}

func (s sources) functions(file string) []function {
	if _, read := s.parsed[file]; !read {
		s.parsed[file] = functionsOf(s.text(file))
	}
	return s.parsed[file]
}

// excerpts cuts out the source around a crash's telling frames, and one line for each other call.
func excerpts(crash *sanitizer.Crash, files sources) []finding.Excerpt {
	c := cutter{files: files}
	own := crash.Stack.Of(sanitizer.Project, sanitizer.Harness)
	if len(own) == 0 {
		return nil
	}
	site := crash.Site()
	if own[0].Owner == sanitizer.Harness && len(crash.Cycle()) == 0 {
		site = own[0] // a callback
	}
	role := finding.Faults
	if crash.Class == sanitizer.Leak {
		role = finding.Allocates
	}
	c.cut(role, site, 14, 5)
	// The check that is missing is as often in the caller as on the line that faults.
	if callers := own[slices.Index(own, site)+1:]; len(callers) > 0 && (callers[0].Owner == sanitizer.Project || site.Owner == sanitizer.Harness) {
		c.cut(finding.Calls, callers[0], 14, 3)
	}
	c.cut(finding.Frees, origin(crash.Freed), 6, 3)
	c.cut(finding.Allocates, origin(crash.Allocated), 6, 3)
	if crash.Failed != nil {
		c.cut(finding.Starves, origin(crash.Failed.Stack), 6, 8)
	}
	for _, frame := range own {
		c.cut(finding.Passes, frame, 0, 0)
		c.cut(finding.Passes, loopOf(frame), 0, 0)
	}
	return c.excerpts
}

func origin(stack sanitizer.Stack) sanitizer.Frame {
	frame, ok := stack.Origin()
	if !ok {
		frame, _ = stack.First(sanitizer.Harness)
	}
	return frame
}

type cutter struct {
	files    sources
	excerpts []finding.Excerpt
}

func (c *cutter) cut(role finding.Role, frame sanitizer.Frame, before, after int) {
	taken := slices.ContainsFunc(c.excerpts, func(e finding.Excerpt) bool { return e.File == frame.File && e.Mark == frame.Line })
	if taken || frame.Line < 1 {
		return
	}
	lines := Lines(c.files.text(frame.File))
	if frame.Line > len(lines) {
		return
	}
	first, last := max(1, frame.Line-before), min(len(lines), frame.Line+after)
	for _, f := range c.files.functions(frame.File) {
		if f.holds(frame.Line) {
			first, last = max(first, int(f.head[0].Line)), min(last, int(f.body[len(f.body)-1].Line))
		}
	}
	excerpt := finding.Excerpt{Role: role, Function: frame.Function, File: frame.File, First: first, Mark: frame.Line}
	for _, line := range lines[first-1 : last] {
		excerpt.Lines = append(excerpt.Lines, clipped(line))
	}
	c.excerpts = append(c.excerpts, excerpt)
}

// clipped returns a line as an excerpt keeps it, and as JSON gives it back.
func clipped(line string) string {
	return fmt.Sprintf("%.200s", strings.ToValidUTF8(strings.TrimRight(line, " \t"), "\uFFFD"))
}
