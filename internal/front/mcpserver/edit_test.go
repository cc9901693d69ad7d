package mcpserver

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"harrow/internal/usage/layout"
)

func TestAnEditKeepsLineEndingsAndBytes(t *testing.T) {
	got, line, err := edit{Old: "b\nc", New: "b\nx\nc"}.apply("/* caf\xe9 */\r\nb\r\nc\r\n")
	if got != "/* caf\xe9 */\r\nb\r\nx\r\nc\r\n" || line != 2 || err != nil {
		t.Errorf("got %q at line %d, %v", got, line, err)
	}
}

func TestAnEditMovesTheCallsBelowIt(t *testing.T) {
	before := layout.Layout{Calls: []layout.Call{{FirstLine: 1}, {FirstLine: 3}, {FirstLine: 6}}}
	want := []layout.Call{{FirstLine: 1}, {FirstLine: 3}, {FirstLine: 8}}
	if diff := cmp.Diff(want, edit{Old: "a", New: "a\nb\nc"}.shift(before, 4).Calls); diff != "" || before.Calls[2].FirstLine != 6 {
		t.Error(diff, before)
	}
}
