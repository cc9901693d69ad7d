package mcpserver

import (
	"fmt"
	"slices"
	"strings"

	"harrow/internal/usage/layout"
)

// edit is a change to a text. Models count lines badly, so it is found by its content.
type edit struct {
	Old string `json:"old" jsonschema:"text that occurs exactly once, without line numbers"`
	New string `json:"new" jsonschema:"what replaces it"`
}

// apply returns the edited text, and the line on which the replaced text began.
func (e edit) apply(text string) (edited string, line int, err error) {
	if !strings.Contains(e.Old, "\r") && strings.Count(text, "\r\n")*2 > strings.Count(text, "\n") { // tools show no CR
		e.Old, e.New = strings.ReplaceAll(e.Old, "\n", "\r\n"), strings.ReplaceAll(e.New, "\n", "\r\n")
	}
	if count := strings.Count(text, e.Old); count != 1 {
		return "", 0, fmt.Errorf("the old text of an edit must occur once, but this occurs %d times: %.200q", count, e.Old)
	}
	before, after, _ := strings.Cut(text, e.Old)
	return before + e.New + after, 1 + strings.Count(before, "\n"), nil
}

// shift returns the layout of a harness after an edit at the line, so that a crash in it is
// still laid to the right call. Its grammar no longer says what it does.
func (e edit) shift(l layout.Layout, line int) layout.Layout {
	growth := strings.Count(e.New, "\n") - strings.Count(e.Old, "\n")
	l.Calls, l.Grammar = slices.Clone(l.Calls), nil
	for i := range l.Calls {
		call := &l.Calls[i]
		if call.FirstLine > line {
			call.FirstLine = max(line, call.FirstLine+growth)
		}
	}
	return l
}
