package repro

import (
	"context"
	"errors"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"harrow/internal/base/sandbox"
	"harrow/internal/testbed"
	"harrow/internal/testbed/synthtest"
	"harrow/internal/usage/csource"
)

var update = flag.Bool("update", false, "rewrite the reproducers in testdata")

// confirming builds a file as a maintainer would, and looks for a report.
func confirming(t *testing.T, s synthtest.Specimen, report string) func(context.Context, string) (bool, error) {
	return func(ctx context.Context, source string) (bool, error) {
		testbed.Write(t, s.Box, s.Tree.Root(), testbed.Files{"test.c": source})
		command := sandbox.Command{Env: []string{"ASAN_OPTIONS=symbolize=0"}, WorkDir: s.Box.Path(s.Tree.Root()), Write: []sandbox.Dir{s.Tree.Work}}
		command.Args = []string{s.Tools.Clang, "-Wall", "-Werror", "-fsanitize=address,undefined", "-fuse-ld=lld", "-I.", "test.c", "notes.c", "-o", "test"}
		testbed.Run(t, s.Box, command)
		command.Args = []string{"./test"}
		result, err := s.Box.Run(ctx, command)
		return strings.Contains(result.Output, report), err
	}
}

func TestWrite(t *testing.T) {
	s := synthtest.Read(t, synthtest.Archive(t, "testdata/notes.txtar"))
	_, h := s.Harness(t)
	input := func(payload string, calls ...string) []byte { return synthtest.Input(t, h.Layout, payload, calls...) }
	wide := input("some text", "notes_count", "notes_width")
	wide[len(wide)-h.Layout.TrailerSize()+h.Layout.Options+h.Layout.SlotSize+1] = 1

	for name, c := range map[string]struct {
		input             []byte
		report, undefined string
	}{
		"over-read": {input: input(`some text \`, "notes_count"), report: "heap-buffer-overflow"},
		"repeated":  {input: input("some text", slices.Repeat([]string{"notes_count", "notes_grow"}, 7)...), report: "heap-buffer-overflow"},
		"leak":      {input: input("some text", "notes_grow", "notes_forget", "notes_count"), report: "detected memory leaks"},
		"undefined": {input: wide, report: "shift exponent", undefined: "notes.c:23"},
	} {
		t.Run(name, func(t *testing.T) {
			r, err := Write(t.Context(), Request{
				Library: s.Library, Layout: h.Layout, Input: c.input, Undefined: c.undefined, Test: csource.Test{Title: name}, Confirm: confirming(t, s, c.report),
			})
			if err != nil {
				t.Fatal(err)
			}
			golden := "testdata/" + name + ".c"
			if *update {
				err = os.WriteFile(golden, []byte(r.Source), 0o600)
			}
			want, readErr := os.ReadFile(golden)
			if diff := cmp.Diff(string(want), r.Source); diff != "" || errors.Join(err, readErr) != nil {
				t.Error(diff, err, readErr)
			}
			if !strings.Contains(r.Source, "    "+strings.Join(r.Calls, "\n    ")+"\n    return 0;") {
				t.Errorf("the calls are %q", r.Calls)
			}
		})
	}

	sourceOnly := h.Layout
	sourceOnly.Grammar = nil
	for name, r := range map[string]Request{
		"a harness that is only source": {Layout: sourceOnly, Input: input(`\`)},
		"an input that passes":          {Layout: h.Layout, Input: input("fine")},
		"a file that does not fail":     {Layout: h.Layout, Input: input(`\`), Confirm: func(context.Context, string) (bool, error) { return false, nil }},
	} {
		r.Library = s.Library
		if _, err := Write(t.Context(), r); !errors.Is(err, ErrNoProgram) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
