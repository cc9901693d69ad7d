package sanitizer

import (
	"regexp"
	"strings"
)

var (
	frameLine    = regexp.MustCompile(`^\s*#(\d+) 0x[0-9a-f]*?([0-9a-f]{1,3}) +(?:in )?(.*?)(?: \(BuildId: \w+\))?\s*$`)
	moduleSuffix = regexp.MustCompile(`(?:^| )\((?:/.*\+0x[0-9a-f]+|\S+\+0x[0-9a-f]+|<unknown module>)\)$`)
	lineSuffix   = regexp.MustCompile(`^(.*?):(\d{1,9})(?::(\d{1,9}))?$`)
)

// headedStack is a stack with the line that introduced it.
type headedStack struct {
	heading string
	frames  Stack
}

// stacksOf finds the stacks of a report. Lines that other threads printed into one are skipped.
func stacksOf(lines []string) []headedStack {
	var stacks []headedStack
	heading := ""
	for _, line := range lines {
		m := frameLine.FindStringSubmatch(line)
		if m == nil {
			heading = line
			continue
		}
		if m[1] == "0" || len(stacks) == 0 {
			stacks = append(stacks, headedStack{heading: heading})
		}
		last := &stacks[len(stacks)-1]
		frame := frameOf(m[3])
		frame.Offset = uint16(number("0x" + m[2]))
		last.frames = append(last.frames, frame)
	}
	return stacks
}

// frameOf reads "function path:line:column" or "function (module+offset)". Functions and
// paths may both hold spaces, but the path of any file that matters is absolute.
func frameOf(text string) Frame {
	if at := moduleSuffix.FindStringIndex(text); at != nil {
		return Frame{Function: Name(text[:at[0]])}
	}
	cut := strings.Index(text, " /")
	if cut < 0 {
		cut = strings.LastIndex(text, " ")
	}
	if cut < 0 {
		return Frame{Function: Name(text)}
	}
	frame := position(text[cut+1:])
	frame.Function = Name(text[:cut])
	return frame
}

func position(text string) Frame {
	m := lineSuffix.FindStringSubmatch(text)
	if m == nil {
		return Frame{File: text}
	}
	return Frame{File: m[1], Line: int(number(m[2])), Column: int(number(m[3]))}
}
