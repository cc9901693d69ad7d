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

// Excerpts cuts out the source around a crash's telling frames, and one line for each other call.
func (s Subject) Excerpts(crash *sanitizer.Crash) []finding.Excerpt {
	c := cutter{subject: s, files: map[string][]string{s.sourceName(): Lines(s.Revision.Source)}}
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
	if callers := own[slices.Index(own, site)+1:]; len(callers) > 0 {
		c.cut(finding.Calls, callers[0], 14, 3)
	}
	c.cut(finding.Frees, origin(crash.Freed), 6, 3)
	c.cut(finding.Allocates, origin(crash.Allocated), 6, 3)
	for _, frame := range own {
		c.cut(finding.Passes, frame, 0, 0)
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
	subject  Subject
	files    map[string][]string
	excerpts []finding.Excerpt
}

func (c *cutter) cut(role finding.Role, frame sanitizer.Frame, before, after int) {
	taken := slices.ContainsFunc(c.excerpts, func(e finding.Excerpt) bool { return e.File == frame.File && e.Mark == frame.Line })
	if taken || frame.Line < 1 {
		return
	}
	lines, read := c.files[frame.File]
	if !read {
		// A file that cannot be read has no lines to show.
		text, _ := c.subject.Library.Box.ReadFile(c.subject.Library.Tree.Root().File(frame.File), built.MaxSourceFile)
		lines = Lines(string(text))
		c.files[frame.File] = lines
	}
	if frame.Line > len(lines) {
		return
	}
	// A closing brace in the first column ends a function, and the excerpt with it.
	first, last := frame.Line, frame.Line
	for first > max(1, frame.Line-before) && !strings.HasPrefix(lines[first-2], "}") {
		first--
	}
	for first < frame.Line && strings.TrimSpace(lines[first-1]) == "" {
		first++
	}
	for last < min(len(lines), frame.Line+after) && !strings.HasPrefix(lines[last-1], "}") {
		last++
	}
	excerpt := finding.Excerpt{Role: role, Function: frame.Function, File: frame.File, First: first, Mark: frame.Line}
	for _, line := range lines[first-1 : last] {
		excerpt.Lines = append(excerpt.Lines, fmt.Sprintf("%.200s", strings.TrimRight(line, " \t")))
	}
	c.excerpts = append(c.excerpts, excerpt)
}
