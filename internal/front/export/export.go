// Package export writes a project's harnesses, dictionaries and corpora in forms that other tools take, and its pages.
package export

import (
	"context"
	"errors"
	"fmt"
	"path"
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
	revision        harness.Revision
	dictionary      []byte
	corpus          corpus.Corpus
	seeds, stoppers [][]byte // of the corpus, those that libFuzzer gets through and those that it does not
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
		all = append(all, item{Harness: h, revision: revision, dictionary: text, corpus: harness.Corpus(ws.Box, h.Name)})
	}
	return all, nil
}

// adopted reports whether the project has the harness's source itself.
func (it item) adopted() bool { return it.revision.File != "" }

// runsProgram reports whether the harness runs a program that needs a process for each input.
func (it item) runsProgram() bool { return it.revision.Terms.Alone }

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

// options returns the .options file that says what the harness expects of libFuzzer, or nil.
func (it item) options() []byte {
	var libFuzzer, asan []string
	terms := it.revision.Terms
	if terms.MaxLen > 0 {
		libFuzzer = append(libFuzzer, fmt.Sprint("max_len = ", terms.MaxLen))
	}
	if terms.ASCII {
		libFuzzer = append(libFuzzer, "only_ascii = 1")
	}
	if terms.Leaks {
		libFuzzer, asan = append(libFuzzer, "detect_leaks = 0"), append(asan, "detect_leaks = 0")
	}
	if terms.ReturnNull {
		asan = append(asan, "allocator_may_return_null = 1")
	}
	section := func(name string, lines []string) []byte {
		if len(lines) == 0 {
			return nil
		}
		return fmt.Appendf(nil, "[%s]\n%s\n", name, strings.Join(lines, "\n"))
	}
	return append(section("libfuzzer", libFuzzer), section("asan", asan)...)
}

// Result is what the user should know about an export.
type Result struct {
	Kept     []string // files that were not replaced, since someone has changed them
	Left     []string // files of an earlier export that were not deleted, for the same reason
	ToDo     []string // what is left to fill in
	Stoppers int      // inputs that are left out, since libFuzzer would stop at them
}

// Plain writes a folder for each admitted harness. Other files that dir has stay.
func Plain(ctx context.Context, ws *workspace.Workspace, dir string) (result Result, err error) {
	all, err := items(ctx, ws)
	if err != nil {
		return result, err
	}
	result.Kept, err = fill(dir, harnessManifest, func(out *folder) (err error) {
		for _, it := range all {
			err = errors.Join(err, it.writePlain(out))
		}
		return err
	})
	return result, err
}

func (it item) writePlain(out *folder) error {
	put := func(name string, data []byte) { out.put(path.Join(it.Name, name), data, 0o644) }
	put("harness.dict", it.dictionary)
	if options := it.options(); options != nil {
		put("harness.options", options)
	}
	if it.runsProgram() { // libFuzzer could not, so it does not go by the name of a harness
		put("program"+it.revision.Language.Extension(), []byte(it.revision.Source))
	} else if !it.adopted() {
		put("harness"+it.revision.Language.Extension(), []byte(it.revision.Source))
		put("flags", lines(it.revision.Flags))
	} else if helpers := it.revision.Terms.Helpers; len(helpers) > 0 {
		put("helpers", lines(helpers))
	}
	return it.eachInput(func(input []byte) error {
		out.add(path.Join(it.Name, "corpus", corpus.Name(input)), input, 0o644)
		return nil
	})
}

func lines(texts []string) (joined []byte) {
	for _, text := range texts {
		joined = fmt.Appendln(joined, text)
	}
	return joined
}
