// Package build turns a source tree into programs. It runs the project's own build once,
// with plain clang, to record how the library is compiled; then it replays those commands
// for each instrumented variant and links harnesses against the result.
package build

import (
	"strings"

	"harrow/internal/base/sandbox"
)

// Language is the language of a unit or a harness.
type Language string

// The languages.
const (
	C   Language = "c"
	CXX Language = "c++"
)

// assembly is the language of the odd unit that is neither.
const assembly Language = "assembler-with-cpp"

// Extension returns the usual file name extension, with its dot.
func (l Language) Extension() string {
	if l == CXX {
		return ".cc"
	}
	return ".c"
}

// Tree is one source snapshot and the folder where it is built.
type Tree struct {
	Source sandbox.Dir `json:"source"` // never written by a build
	Work   sandbox.Dir `json:"work"`   // everything derived from it
}

// Root is the copy of the source in which the build ran. The project's files have the same
// names below it as in the repository, and generated files lie there too.
func (t Tree) Root() sandbox.Dir { return t.Work.Join(rootName) }

const (
	rootName = "tree"
	// buildFolder, below Root, takes the output of builds that run out of source.
	buildFolder = "harrow-build"
	// installFolder, below Root, is the DESTDIR of the trial installation.
	installFolder = buildFolder + "/harrow-installed"
)

// System is a kind of build.
type System string

// The build systems.
const (
	CMake     System = "cmake"
	Autotools System = "autotools"
	Meson     System = "meson"
	Make      System = "make"
	Bare      System = "bare"   // no build system: compile the sources as they are
	Script    System = "script" // commands from harrow.yaml or a planner
)

// Recipe is one way to try building a project.
type Recipe struct {
	System   System   `json:"system"`
	Dir      string   `json:"dir,omitempty"`      // the build's root inside the project
	Options  []string `json:"options,omitempty"`  // for the configure step
	Commands []string `json:"commands,omitempty"` // shell commands, for Script
	Flags    []string `json:"flags,omitempty"`    // added to every compile
	Link     []string `json:"link,omitempty"`     // added to every link
	Headers  []string `json:"headers,omitempty"`  // public headers, instead of those found
}

// Library is what recording a build learned. Absolute paths are the sandbox's.
type Library struct {
	Tree        Tree     `json:"tree"`
	Recipe      Recipe   `json:"recipe"`
	Language    Language `json:"language"` // CXX if any public header needs it
	Units       []Unit   `json:"units"`    // the library's own: no tests, examples or tools
	Headers     []Header `json:"headers"`  // the public ones, in an order in which they can be included
	IncludeDirs []string `json:"include_dirs"`
	Flags       []string `json:"flags"` // the -D and -std options that users of the headers need
	Link        []string `json:"link"`  // system libraries
	// Steps are the commands of the project's own build and trial installation, which ran in
	// Recipe.Dir. Some may have failed.
	Steps [][]string `json:"steps,omitempty"`
	// Program is set if the project builds no library. Units are then its program's, with
	// main renamed, and Headers are its internal ones.
	Program bool `json:"program,omitempty"`
	// Executables are the project's own programs, built or not.
	Executables []Executable `json:"executables,omitempty"`
	// Omissions are the parts of the project that were left out, those that make a run incomplete first.
	Omissions []Omission `json:"omissions,omitempty"`
	// Digest tells apart the libraries that one source gives on machines with different tools and packages.
	Digest string `json:"digest,omitempty"`
}

// Unit is one recorded compile command, without its compiler, input, output and dependency flags.
type Unit struct {
	File       string   `json:"file"` // below Tree.Root
	WorkDir    string   `json:"work_dir"`
	Flags      []string `json:"flags"`
	Language   Language `json:"language"`
	Intrinsics bool     `json:"intrinsics,omitempty"` // it includes immintrin.h
}

// Header is a public header.
type Header struct {
	File    string `json:"file"`              // below Tree.Root
	Include string `json:"include,omitempty"` // as users spell it; empty if it is only reached through another
}

// Mounts lists the folders that a command needs in order to compile against the library.
func (l *Library) Mounts() []sandbox.Dir { return []sandbox.Dir{l.Tree.Work} }

// Relative turns a path that a compiler, sanitizer or coverage tool printed into the name
// of a project file below Tree.Root. Trees share objects, so the path may be another tree's.
func (l *Library) Relative(box *sandbox.Box, printed string) (name string, ok bool) {
	if name, ok = box.Within(l.Tree.Root(), printed); ok {
		return name, true
	}
	if inside, ok := box.Within("", printed); ok {
		if _, name, ok = strings.Cut(inside, "/"+rootName+"/"); ok {
			return name, true
		}
	}
	return printed, false
}
