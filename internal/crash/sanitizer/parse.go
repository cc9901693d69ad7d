package sanitizer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	errorLine     = regexp.MustCompile(`==\d+== ?(?:ERROR: \w+|WARNING: MemorySanitizer): (.*)$`)
	undefinedLine = regexp.MustCompile(`^(.+?:\d+)(?::\d+)?: runtime error: (.*)$`)
	summaryLine   = regexp.MustCompile(`(?m)^SUMMARY: \w+: ([A-Za-z][\w-]*) `)
	accessLine    = regexp.MustCompile(`(?m)^(?:(READ|WRITE) of size (\d+)|==\d+==The signal is caused by a (READ|WRITE))`)
	assertionLine = regexp.MustCompile("Assertion [`'](.*)' failed")
	exceptionLine = regexp.MustCompile(`terminat\w+ (?:called after throwing an instance of '(.*)'|(?:with|due to) uncaught exception of type (\S+?):?(?: |$))`)
	requestedSize = regexp.MustCompile(`(?:allocation size|allocate|malloc\() ?(0x[0-9a-f]+|\d+)`)
	faultAddress  = regexp.MustCompile(`unknown address (0x[0-9a-f]+)`)
	leakHeading   = regexp.MustCompile(`^(Direct|Indirect) leak of (\d+) byte`)
	// Addresses and registers differ from run to run and tell a reader nothing.
	messageNoise = regexp.MustCompile(`(?: on (?:unknown )?(?:address )?| at pc | \(pc |: )0x[0-9a-f]+.*$| \(thread T\d+\)$`)
)

// openings names the faults whose first line does not start with their class.
var openings = []struct {
	prefix string
	class  Class
}{
	{"attempting double-free", DoubleFree},
	{"attempting free on address", BadFree},
	{"detected memory leaks", Leak},
	{"requested allocation size", OutOfMemory},
	{"allocator is out of memory", OutOfMemory},
	{"out of memory", OutOfMemory},
	{"calloc parameters overflow", OutOfMemory},
	{"reallocarray parameters overflow", OutOfMemory},
	{"ABRT", Abort},
	{"deadly signal", Abort},
}

// report is the part of a log from one opening line to the next.
type report struct {
	before []string // what the program printed since the previous opening line
	lines  []string
}

// Parse finds the fault that ended a run. That is the log's last: earlier ones were survived.
// A log that is cut off or garbled gives as much as can be read.
func Parse(log string) (Crash, bool) {
	reports := split(log)
	if len(reports) == 0 {
		return Crash{}, false
	}
	last := len(reports) - 1
	crash := reports[last].crash()
	if last > 0 && crash.Class == Abort { // it may only carry out the sentence of UBSan, or of an oracle
		if earlier := reports[last-1].crash(); slices.ContainsFunc(crash.Stack, inUBSan) || earlier.announces() {
			crash = earlier
		}
	}
	crash.Failed = failedAllocation(log)
	if crash.Class == Timeout {
		for _, earlier := range reports[:last] {
			if sample := earlier.crash(); sample.Class == Timeout {
				crash.Stack = shared(crash.Stack, sample.Stack)
			}
		}
	}
	return crash, true
}

func inUBSan(f Frame) bool { return strings.HasPrefix(f.Function, "__ubsan") }

// shared returns the outer calls that two samples of one run have in common.
func shared(a, b Stack) Stack {
	if len(a) == 0 { // the timer struck where the stack cannot be walked
		return b
	}
	n := 0
	for n < min(len(a), len(b)) && a[len(a)-1-n].Function == b[len(b)-1-n].Function {
		n++
		if frame, line := &a[len(a)-n], b[len(b)-n].Line; frame.Line != line {
			frame.Spin = frame.Spin.With(frame.Line).With(line)
			break
		}
	}
	if n == 0 { // too deep for the outer frames to be printed
		return a
	}
	return a[len(a)-n:]
}

func split(log string) []report {
	var reports []report
	var lines []string
	closeLast := func() {
		if len(reports) > 0 {
			reports[len(reports)-1].lines = lines
		}
	}
	for line := range strings.Lines(log) {
		line = strings.TrimRight(line, "\r\n")
		if opens(line) {
			closeLast()
			reports, lines = append(reports, report{before: lines}), nil
		}
		lines = append(lines, line)
	}
	closeLast()
	return reports
}

func opens(line string) bool {
	return (strings.Contains(line, "ERROR: ") || strings.Contains(line, "WARNING: ")) && errorLine.MatchString(line) ||
		strings.Contains(line, "runtime error: ") && undefinedLine.MatchString(line)
}

func (r report) crash() Crash {
	text := strings.Join(r.lines, "\n")
	var c Crash
	if m := errorLine.FindStringSubmatch(r.lines[0]); m != nil {
		c = fatal(m[1], text)
	} else {
		c = undefined(undefinedLine.FindStringSubmatch(r.lines[0]), text)
	}
	stacks := stacksOf(r.lines)
	if c.Class == Leak {
		c.readLeaks(stacks)
		return c
	}
	for i, s := range stacks {
		switch {
		case strings.Contains(s.heading, "freed by thread"):
			c.Freed = s.frames
		case strings.Contains(s.heading, "allocated by thread"), strings.Contains(s.heading, "located in stack of thread"):
			c.Allocated = s.frames
		case i == 0:
			c.Stack = s.frames
		}
	}
	c.Block = blockOf(text)
	if c.Class == Uninitialized {
		c.readOrigin(stacks, strings.Join(r.before[max(0, len(r.before)-2):], "\n")+text)
	}
	if c.Class == Abort {
		c.explainAbort(r.before)
	}
	if len(c.Stack) == 0 && c.Check != "" {
		c.Stack = Stack{position(c.Check)}
	}
	return c
}

// fatal reads a report of ASan, LSan or the driver.
func fatal(opening, text string) Crash {
	c := Crash{Class: classOf(opening, text), Message: messageNoise.ReplaceAllString(opening, "")}
	if thrown, escapes := strings.CutPrefix(opening, escapingException); escapes {
		return Crash{Class: UncaughtException, Message: thrown, Escaped: true}
	}
	if c.Class == RoundTrip {
		c.Message = strings.TrimPrefix(opening, string(RoundTrip)+": ")
	}
	if m := accessLine.FindStringSubmatch(text); m != nil {
		c.Access, c.Size = Access(strings.ToLower(m[1]+m[3])), number(m[2])
	}
	if m := requestedSize.FindStringSubmatch(opening); m != nil && c.Class == OutOfMemory {
		c.Size = number(m[1])
	}
	const pageSize = 4096
	if m := faultAddress.FindStringSubmatch(opening); m != nil && c.Class == WildAccess && number(m[1]) < pageSize {
		// The kernel reports address 0 for a pointer that is not canonical, too.
		if !strings.Contains(text, "dereference of a high value address") {
			c.Class = NullDereference
		}
	}
	return c
}

func classOf(opening, text string) Class {
	for _, known := range openings {
		if strings.HasPrefix(opening, known.prefix) {
			return known.class
		}
	}
	word, _, _ := strings.Cut(opening, " ")
	class := Class(strings.TrimSuffix(word, ":"))
	if _, known := kinds[class]; known {
		return class
	}
	if m := summaryLine.FindStringSubmatch(text); m != nil {
		return Class(m[1])
	}
	return UnknownCrash
}

// undefined reads a report of UBSan, whose class is only in its last line.
func undefined(opening []string, text string) Crash {
	c := Crash{Class: UndefinedBehavior, Check: opening[1], Message: opening[2]}
	if m := summaryLine.FindStringSubmatch(text); m != nil {
		c.Class = Class(m[1])
	}
	switch {
	case strings.HasPrefix(c.Message, "store to"):
		c.Access = Write
	case strings.HasPrefix(c.Message, "load of") && strings.Contains(c.Message, " of type"):
		c.Access = Read
	}
	return c
}

// explainAbort looks for the last words of the C or C++ library.
func (c *Crash) explainAbort(before []string) {
	const lastWords = 12
	for _, line := range slices.Backward(before[max(0, len(before)-lastWords):]) {
		if m := assertionLine.FindStringSubmatch(line); m != nil {
			c.Class, c.Message = standardCheck(line, m[1]), m[1]
			return
		}
		if m := exceptionLine.FindStringSubmatch(line); m != nil {
			c.Class, c.Message = UncaughtException, m[1]+m[2]
			return
		}
	}
}

// readLeaks keeps the direct leaks. Blocks that only point to each other have none, and
// then any of them will do.
func (c *Crash) readLeaks(stacks []headedStack) {
	for _, s := range stacks {
		m := leakHeading.FindStringSubmatch(s.heading)
		switch {
		case m == nil:
		case c.Stack == nil:
			c.Stack, c.Size = s.frames, number(m[2])
		case m[1] == "Direct":
			c.OtherLeaks = append(c.OtherLeaks, s.frames)
		}
	}
}

// number reads a decimal or 0x number. One that is too large gives the largest there is.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 0, 64)
	return n
}
