// Package synthtest gives tests a small library that can be linked, and its generated harness.
package synthtest

import (
	"slices"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"harrow/internal/library/api/apitest"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
	"harrow/internal/library/source"
	"harrow/internal/testbed"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
	"harrow/internal/usage/synth"
)

// Specimen is a library with its contract.
type Specimen struct {
	*built.Library
	Model *contract.Model
}

// Archive returns the files of a txtar archive.
func Archive(t testing.TB, name string) testbed.Files {
	t.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	files := testbed.Files{}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	return files
}

// Read indexes the files, and infers their contract.
func Read(t testing.TB, files testbed.Files) Specimen {
	t.Helper()
	library := apitest.Read(t, files)
	model, err := contract.Infer(library.Index, nil)
	if err != nil {
		t.Fatal(err)
	}
	builder := &build.Builder{Box: library.Box, Tools: testbed.Tools(t), Cache: "cache"}
	return Specimen{built.New(builder, library.Library, "specimen", source.Snapshot{}, nil), model}
}

// Harness generates the harness for some entries, or with none the best.
func (s Specimen) Harness(t testing.TB, entries ...string) (synth.Target, synth.Harness) {
	t.Helper()
	target := synth.Target{Name: "specimen", Entry: entries}
	if len(entries) == 0 {
		target = synth.Targets(s.Model, synth.Focus{})[0]
	}
	h, err := synth.Generate(s.Model, target, layout.Layout{})
	if err != nil {
		t.Fatal(err)
	}
	return target, h
}

// Input returns the input that feeds a payload, and then calls some functions with plain arguments.
func Input(t testing.TB, l layout.Layout, payload string, functions ...string) []byte {
	t.Helper()
	input := l.Seed([]byte(payload))
	for slot, function := range functions {
		at := slices.IndexFunc(l.Calls, func(c layout.Call) bool { return c.Function == function })
		if at < 0 {
			t.Fatalf("the harness does not call %s", function)
		}
		input[len(payload)+l.Options+slot*l.SlotSize] = byte(l.Calls[at].Number)
	}
	return input
}
