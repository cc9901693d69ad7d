// Package built holds a library that has been built, as a value that never changes. Several
// can exist at once, each in its own tree: the project's, and a patched copy, say.
package built

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"harrow/internal/base/sandbox"
	"harrow/internal/base/toolchain"
	"harrow/internal/base/turn"
	"harrow/internal/library/build"
	"harrow/internal/library/source"
)

// MaxSourceFile is the largest file of code that Harrow reads itself.
const MaxSourceFile = 16 << 20

// Library is one snapshot of the source, built by one recipe with one toolchain.
type Library struct {
	*build.Library
	Key      string // differs between builds whose programs could differ
	Snapshot source.Snapshot
	// Refused are the recipes that failed before this one was tried.
	Refused []Refusal
	Limits  Limits

	Box     *sandbox.Box
	Tools   toolchain.Tools
	builder *build.Builder
	links   turn.Taker
}

// Refusal is a recipe that gave no library.
type Refusal struct {
	Recipe build.Recipe `json:"recipe"`
	Reason string       `json:"reason"`
	Output string       `json:"output,omitempty"` // its most telling lines
	Log    string       `json:"log,omitempty"`    // the host path of them all
}

func (r Refusal) String() string {
	return fmt.Sprintf("the %s build failed: %s", r.Recipe.System, r.Reason)
}

// New returns a recorded library, ready to be linked with the builder that recorded it.
func New(builder *build.Builder, recorded *build.Library, key string, snapshot source.Snapshot, refused []Refusal) *Library {
	return &Library{Library: recorded, Key: key, Snapshot: snapshot, Refused: refused, Box: builder.Box, Tools: builder.Tools, builder: builder}
}

// Partial reports whether the library is a fallback that cannot be taken for all that the
// likeliest recipe would have built.
func (l *Library) Partial() bool { return len(l.Refused) > 0 && !l.StandsFor(l.Refused[0].Recipe) }

// Complete reports whether all was built that should have been.
func (l *Library) Complete() bool {
	return !l.Partial() && !slices.ContainsFunc(l.Omissions, build.Omission.Incomplete)
}

// Builder returns the builder, for what takes more than linking.
func (l *Library) Builder() *build.Builder { return l.builder }

// Again builds another tree with the same tools and settings. A build that gives no library is a *build.Error.
func (l *Library) Again(ctx context.Context, tree build.Tree, recipe build.Recipe) (*Library, error) {
	recorded, err := l.builder.Record(ctx, tree, recipe)
	if err != nil {
		return nil, err
	}
	again := New(l.builder, recorded, "", source.Snapshot{}, slices.Clone(l.Refused))
	again.Limits = l.Limits
	return again, nil
}

// ProgramsDir holds what is linked with a tree's library, and what running that has shown.
func ProgramsDir(tree build.Tree) sandbox.Dir { return tree.Work.Join("programs") }

// LinkOnce builds the program out, unless it is there. sources is only asked if it is not.
func (l *Library) LinkOnce(ctx context.Context, variant build.Variant, out sandbox.File, sources func() ([]build.Source, error)) error {
	defer l.links.Take(l.Box.FilePath(out))()
	if l.Box.Exists(out) {
		return nil
	}
	all, err := sources()
	if err != nil {
		return err
	}
	return l.builder.Link(ctx, l.Library, variant, all, out)
}

// ReadSource reads a file of the project, generated ones included.
func (l *Library) ReadSource(name string) ([]byte, error) { return ReadSource(l.Box, l.Tree, name) }

// ReadSource reads a file of a tree, generated ones included while its build is there.
func ReadSource(box *sandbox.Box, tree build.Tree, name string) ([]byte, error) {
	text, err := box.ReadFile(tree.Root().File(name), MaxSourceFile)
	if errors.Is(err, fs.ErrNotExist) {
		return box.ReadFile(tree.Source.File(name), MaxSourceFile)
	}
	return text, err
}
