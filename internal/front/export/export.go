// Package export writes a project's harnesses, dictionaries and corpora in forms that other tools take.
package export

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/dict"
	"harrow/internal/fuzz/harness"
	"harrow/internal/state/workspace"
)

// item is an admitted harness with all that it takes along.
type item struct {
	harness.Harness
	revision   harness.Revision
	dictionary []byte
	corpus     corpus.Corpus
}

func items(ctx context.Context, ws *workspace.Workspace) ([]item, error) {
	harnesses, err := ws.Store.AdmittedHarnesses(ctx)
	if err != nil {
		return nil, err
	}
	if len(harnesses) == 0 {
		return nil, hint.Wrap(fmt.Errorf("%s has no admitted harness", ws.Name), "`harrow status` shows how far it got")
	}
	var all []item
	for _, h := range harnesses {
		revision, err := ws.Store.Revision(ctx, h.RevisionID)
		if err != nil {
			return nil, err
		}
		dictionary, err := ws.Store.Dictionary(ctx, h)
		if err != nil {
			return nil, err
		}
		// libFuzzer refuses an empty dictionary, so a comment comes first.
		text := append([]byte("# Tokens for libFuzzer's -dict and afl-fuzz's -x.\n"), dict.Format(dictionary.Tokens(dict.Capacity))...)
		all = append(all, item{h, revision, text, harness.Corpus(ws.Box, h.Name)})
	}
	return all, nil
}

// adopted reports whether the project has the harness's source itself.
func (it item) adopted() bool { return it.revision.File != "" }

func (it item) eachInput(use func([]byte) error) error {
	files, err := it.corpus.Files()
	if err != nil {
		return err
	}
	for input, err := range corpus.Each(it.corpus.Box, files) {
		if err == nil {
			err = use(input)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writeFile replaces a file below dir. That may lie in an untrusted checkout, so what has the
// file's name is removed first, and no link leads outside.
func writeFile(dir, name string, data []byte, mode os.FileMode) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	if err = root.MkdirAll(filepath.Dir(name), 0o755); err == nil {
		if err = root.Remove(name); err == nil || errors.Is(err, os.ErrNotExist) {
			err = root.WriteFile(name, data, mode)
		}
	}
	return errors.Join(err, root.Close())
}

func unwritable(err error) error {
	if err == nil {
		return nil
	}
	return hint.Wrap(err, "--out takes a folder that you can write")
}

// Plain writes a folder for each admitted harness. Files that dir already has stay, unless they
// have the name of one that is written.
func Plain(ctx context.Context, ws *workspace.Workspace, dir string) error {
	all, err := items(ctx, ws)
	if err != nil {
		return err
	}
	for _, it := range all {
		if err := it.writePlain(dir); err != nil {
			return unwritable(err)
		}
	}
	return nil
}

func (it item) writePlain(dir string) error {
	write := func(name string, data []byte) error { return writeFile(dir, filepath.Join(it.Name, name), data, 0o644) }
	if err := it.eachInput(func(input []byte) error { return write(filepath.Join("corpus", corpus.Name(input)), input) }); err != nil {
		return err
	}
	if err := write("harness.dict", it.dictionary); err != nil || it.adopted() {
		return err
	}
	var flags strings.Builder
	for _, flag := range it.revision.Flags {
		flags.WriteString(flag + "\n")
	}
	return errors.Join(write("harness"+it.revision.Language.Extension(), []byte(it.revision.Source)), write("flags", []byte(flags.String())))
}
