package build

import (
	"context"
	"errors"
	"time"

	"harrow/internal/sandbox"
)

// Error is a project's build that gave no library.
type Error struct {
	System  System
	Reason  string // one line
	Command string // the one that failed, if any did
	Log     string // host path of the whole log
	Tail    string // the log's most telling lines
}

func (e *Error) Error() string { return e.Reason }

// CompileError is a fault in the sources given to Link.
type CompileError struct {
	Log       string   `json:"log"`
	Lines     []int    `json:"lines,omitempty"`     // of the first source, ascending
	Undefined []string `json:"undefined,omitempty"` // demangled symbols
}

func (e *CompileError) Error() string { return e.Log }

// ErrNoTests says that a project has no tests that Harrow knows how to run.
var ErrNoTests = errors.New("the project has no tests that Harrow can run")

// TestRun is what a project's own tests said.
type TestRun struct {
	Results  []TestResult `json:"results"` // a single one, if the build system does not tell tests apart
	TimedOut bool         `json:"timed_out,omitempty"`
	Tail     string       `json:"tail"` // the end of their output
}

// TestResult is the outcome of one test. Skipped tests have none.
type TestResult struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
}

// Broken names the tests that passed before, and now fail or no longer run.
func (r TestRun) Broken(before TestRun) []string { return nil }

// Detect returns the ways to build the project in dir, the most promising first.
func Detect(box *sandbox.Box, dir sandbox.Dir) ([]Recipe, error) { return nil, errors.ErrUnsupported }

// Record builds the tree once by the recipe. A build that gives no library is an *Error.
func (b *Builder) Record(ctx context.Context, tree Tree, recipe Recipe) (*Library, error) {
	return nil, errors.ErrUnsupported
}

// Link builds the sources and the library into the program out. A fault in the sources is a *CompileError.
func (b *Builder) Link(ctx context.Context, lib *Library, variant Variant, sources []Source, out sandbox.File) error {
	return errors.ErrUnsupported
}

// Test builds a fresh copy of tree.Source with its tests, and runs them for at most limit.
// It needs no Record. The error is ErrNoTests if there are none.
func (b *Builder) Test(ctx context.Context, tree Tree, recipe Recipe, limit time.Duration) (TestRun, error) {
	return TestRun{}, errors.ErrUnsupported
}
