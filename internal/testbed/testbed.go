// Package testbed gives tests a real sandbox and toolchain. A missing tool fails the test.
package testbed

import (
	"context"
	"path/filepath"
	"sync"
	"testing"

	"harrow/internal/base/sandbox"
	"harrow/internal/base/toolchain"
)

// Files maps names to contents.
type Files map[string]string

var findTools = sync.OnceValues(func() (toolchain.Tools, error) { return toolchain.Find(context.Background()) })

// Tools returns the machine's toolchain.
func Tools(t testing.TB) toolchain.Tools {
	t.Helper()
	tools, err := findTools()
	if err != nil {
		t.Fatalf("%v; run: go run ./cmd/harrow doctor --install-tools", err)
	}
	return tools
}

// Box returns the sandbox of an empty workspace, whose path has a space and an accent.
func Box(t testing.TB) *sandbox.Box {
	t.Helper()
	return sandbox.New(filepath.Join(t.TempDir(), "café space"), sandbox.Options{})
}

// Write puts the files into a folder of the workspace.
func Write(t testing.TB, box *sandbox.Box, dir sandbox.Dir, files Files) {
	t.Helper()
	for name, text := range files {
		if err := box.WriteFile(dir.File(name), []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
}

// Run runs a command that must succeed, and returns its output.
func Run(t testing.TB, box *sandbox.Box, command sandbox.Command) string {
	t.Helper()
	result, err := box.Run(t.Context(), command)
	if err != nil || !result.OK() {
		t.Fatalf("%q: %v, status %d\n%s", command.Args, err, result.ExitCode, result.Output)
	}
	return result.Output
}
