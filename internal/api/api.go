// Package api reads facts about a library from clang's syntax tree.
package api

import (
	"context"
	"errors"

	"harrow/internal/build"
	"harrow/internal/sandbox"
	"harrow/internal/toolchain"
)

// Index is everything read from one library.
type Index struct {
	Functions   []Function   `json:"functions"`   // public and linkable
	Definitions []Definition `json:"definitions"` // the call graph
}

// Function is a public function.
type Function struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// Definition is a function with a body in the library.
type Definition struct {
	Name      string `json:"name"`
	File      string `json:"file"`
	FirstLine int    `json:"first_line"`
	LastLine  int    `json:"last_line"`
}

// Read indexes the library.
func Read(ctx context.Context, box *sandbox.Box, tools toolchain.Tools, lib *build.Library, jobs int) (*Index, error) {
	return nil, errors.New("indexing is not written yet")
}

// Reach returns the definitions that the named functions may run, themselves included.
func (x *Index) Reach(names ...string) []*Definition { return nil }
