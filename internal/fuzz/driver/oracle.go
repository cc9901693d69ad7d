package driver

import (
	"bytes"
	_ "embed"
	"fmt"
	"regexp"

	"harrow/internal/base/sandbox"
	"harrow/internal/library/build"
)

// Runtime is code that an oracle adds to a harness. It includes no header, so a regression test can begin with it.
type Runtime struct {
	name   string
	Source string
	Link   []string
}

var (
	//go:embed runtime/failing.c
	failingSource string
	//go:embed runtime/escapes.cc
	escapesSource string
	//go:embed runtime/unseen.c
	unseenSource string
)

// Failing returns the runtime that lets an allocation of the library fail.
func Failing() Runtime { return wrapping("failing.c", failingSource) }

// Unseen returns the runtime that tells MemorySanitizer of writes which it does not intercept.
func Unseen() Runtime { return wrapping("unseen.c", unseenSource) }

func wrapping(name, source string) Runtime {
	wrap := "-Wl"
	for _, match := range regexp.MustCompile(`(?m)^(?:HARROW_WRAP\([^,]+, |int __wrap_)(\w+)`).FindAllStringSubmatch(source, -1) {
		wrap += ",--wrap=" + match[1]
	}
	return Runtime{name, source, []string{wrap}}
}

// Escapes returns the runtime that watches which exceptions get to the harness. Each handler must call harrow_caught.
func Escapes() Runtime { return Runtime{"escapes.cc", escapesSource, nil} }

// Install puts the runtime into the workspace, and returns it ready for linking.
func (r Runtime) Install(box *sandbox.Box) (build.Source, error) {
	file := sourceDir.File(r.name)
	return build.Source{File: file, Plain: true, First: true, Link: r.Link, Flags: []string{"-fexceptions"}}, install(box, file, []byte(r.Source))
}

// install leaves a file alone that is as it should be, since a compiler may be reading it.
func install(box *sandbox.Box, file sandbox.File, text []byte) error {
	if present, err := box.ReadFile(file, int64(len(text))); err == nil && bytes.Equal(present, text) {
		return nil
	}
	return box.WriteFile(file, text)
}

// Note is a number that an oracle's code has noted during a run.
type Note uint32

// Site stands for the innermost calls that lead to an allocation, in one binary. A run with the Failing runtime notes its sites.
type Site Note

// Throws reports whether a failure there is a std::bad_alloc.
func (s Site) Throws() bool { return s&1 == 1 }

// Allocation picks the one of the library's that fails, in a binary with the Failing runtime. The zero value picks none.
type Allocation struct {
	Nth  int  `json:"nth,omitempty"`  // from 1
	Site Site `json:"site,omitempty"` // or the first there, which stays the same when the input is cut
	// Ends has the run end well as soon as the call into the library returns.
	Ends bool `json:"ends,omitempty"`
}

func (a Allocation) env() []string {
	return []string{fmt.Sprint("HARROW_FAIL_NTH=", a.Nth), fmt.Sprint("HARROW_FAIL_SITE=", a.Site), fmt.Sprint("HARROW_FAIL_ENDS=", bit(a.Ends))}
}

// failedAllocation matches what the driver prints when it has one fail.
var failedAllocation = regexp.MustCompile(`(?m)^==harrow: allocation \d+ of the library fails\n(?:\s*#\d+ .*\n)*\n?`)
