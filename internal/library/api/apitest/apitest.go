// Package apitest indexes small libraries for tests, without building them.
package apitest

import (
	"maps"
	"path"
	"slices"
	"testing"

	"harrow/internal/base/sandbox"
	"harrow/internal/library/api"
	"harrow/internal/library/build"
	"harrow/internal/testbed"
)

// Library is a C or C++ library in a sandbox of its own.
type Library struct {
	*build.Library
	Box   *sandbox.Box
	Index *api.Index
}

// Read indexes the files. Headers and sources at the top are the library; the others are its tests.
func Read(t testing.TB, files testbed.Files) Library {
	t.Helper()
	box, tree := testbed.Box(t), build.Tree{Source: "source", Work: "work"}
	testbed.Write(t, box, tree.Source, files)
	testbed.Write(t, box, tree.Root(), files)
	root := box.Path(tree.Root())
	lib := &build.Library{Tree: tree, Language: build.C, IncludeDirs: []string{root}}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		switch {
		case path.Dir(name) != ".":
		case path.Ext(name) == ".h":
			lib.Headers = append(lib.Headers, build.Header{File: name, Include: name})
		case path.Ext(name) == ".c":
			lib.Units = append(lib.Units, build.Unit{File: name, WorkDir: root, Language: build.C})
		case path.Ext(name) == ".cc":
			lib.Language, lib.Flags = build.CXX, []string{"-std=gnu++17"}
			lib.Units = append(lib.Units, build.Unit{File: name, WorkDir: root, Language: build.CXX, Flags: lib.Flags})
		}
	}
	index, err := api.Read(t.Context(), box, testbed.Tools(t), lib, 1)
	if err != nil {
		t.Fatal(err)
	}
	return Library{lib, box, index}
}
