// Package harness owns the life of a harness: building a revision, admitting or rejecting a
// draft, and keeping its corpus, dictionary and coverage.
package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// Dir is the folder of a harness's lasting files.
func Dir(name string) sandbox.Dir { return sandbox.Dir("harnesses").Join(name) }

// Corpus returns a harness's lasting corpus.
func Corpus(ws *workspace.Workspace, name string) corpus.Corpus {
	return corpus.Corpus{Box: ws.Box, Dir: Dir(name).Join("corpus")}
}

// fingerprint is equal for revisions that build the same, stored or not.
func fingerprint(r store.Revision) string {
	return corpus.Name(fmt.Appendf(nil, "%q %q %q %q", r.Source, r.Language, r.Flags.V, r.File))
}

// SourceFile is where a revision is compiled from, and so how stack traces name it.
func SourceFile(r store.Revision) sandbox.File {
	return workspace.WorkDir.Join("revisions", fingerprint(r)).File("harness" + r.Language.Extension())
}

// Binary returns a revision built against the current library, building it if need be.
func Binary(ctx context.Context, ws *workspace.Workspace, r store.Revision, variant build.Variant) (sandbox.File, error) {
	library, err := ws.Library(ctx)
	if err != nil {
		return sandbox.File{}, err
	}
	return Link(ctx, ws, library, r, variant, binDir(r))
}

func binDir(r store.Revision) sandbox.Dir { return workspace.BinDir.Join(fingerprint(r)) }

// Prune deletes the binaries of all revisions but those in use. Any other is linked again when it is needed.
func Prune(ctx context.Context, ws *workspace.Workspace) error {
	admitted, err := ws.Store.AdmittedHarnesses(ctx)
	if err != nil {
		return err
	}
	used := map[sandbox.Dir]bool{}
	for _, h := range admitted {
		r, err := ws.Store.Revision(ctx, h.RevisionID)
		if used[binDir(r)] = true; err != nil {
			return err
		}
	}
	binaries, err := ws.Box.Files(workspace.BinDir, ".")
	for _, binary := range binaries {
		if dir := workspace.BinDir.Join(path.Dir(binary.Name)); !used[dir] {
			err = errors.Join(err, ws.Box.Remove(dir))
		}
	}
	return err
}

// Link builds a revision against any library into dir, as NAME.afl, NAME.cov or NAME.cmplog,
// unless dir has it. A fault in the revision is a *build.CompileError.
func Link(ctx context.Context, ws *workspace.Workspace, library *build.Library, r store.Revision, variant build.Variant, dir sandbox.Dir) (sandbox.File, error) {
	h, err := store.OrZero(ws.Store.Harness(ctx, r.HarnessID))
	if err != nil {
		return sandbox.File{}, err
	}
	binary := dir.File(cmp.Or(h.Name, "draft") + "." + string(variant))
	defer ws.Turn(ws.Box.FilePath(binary))()
	if ws.Box.Exists(binary) {
		return binary, nil
	}
	return binary, link(ctx, ws, library, r, variant, binary)
}

func link(ctx context.Context, ws *workspace.Workspace, library *build.Library, r store.Revision, variant build.Variant, binary sandbox.File) error {
	main, err := driver.Install(ws.Box)
	if err != nil {
		return err
	}
	source := build.Source{File: SourceFile(r), Flags: r.Flags.V}
	if err := ws.Box.WriteFile(source.File, []byte(r.Source)); err != nil {
		return err
	}
	if r.File != "" { // the project's own harness may include its neighbours and the library's insides
		source.Internal = true
		source.Flags = slices.Concat(source.Flags, []string{"-iquote", ws.Box.Path(library.Tree.Root().Join(path.Dir(r.File)))})
	}
	return ws.Builder.Link(ctx, library, variant, []build.Source{source, main}, binary)
}
