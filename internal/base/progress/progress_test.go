package progress

import (
	"slices"
	"testing"
)

func TestATaskWaitsForItsOldestPart(t *testing.T) {
	var got []Report
	task := Begin(With(t.Context(), func(r Report) { got = append(got, r) }), "compiling", 3)
	first, second := task.Part("a.c"), task.Part("b.c")
	first()
	task.End()
	second()
	want := []Report{
		{What: "compiling", Total: 3},
		{What: "compiling", Total: 3, WaitsFor: "a.c"},
		{What: "compiling", Done: 1, Total: 3, WaitsFor: "b.c"},
		{What: "compiling", Done: 1, Total: 3, Ended: true},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
