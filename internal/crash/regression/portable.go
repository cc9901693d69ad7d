package regression

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/library/buildsh"
	"harrow/internal/library/built"
	"harrow/internal/library/source"
)

// generatedDir lies beside a portable script.
const generatedDir = "generated"

// Portable returns the files, by name, that fit a finding's test to a machine which has clang and none of
// the project's build tools: the sources that those generate, and another script. If the test does not fail
// that way, the error is a *finding.Refusal. Calls must take turns.
func Portable(ctx context.Context, bench *replay.Bench, f finding.Finding) (files map[string][]byte, err error) {
	box := bench.Library.Box
	k, err := prepare(ctx, bench.Library, f.Lead())
	if err != nil {
		return nil, err
	}
	if len(k.Steps) == 0 { // the test is portable as it is
		return nil, nil
	}
	if files, err = generated(bench.Library); err != nil {
		return nil, err
	}
	dir, err := box.Scratch("portable")
	if err != nil {
		return nil, err
	}
	defer box.Discard(dir, &err)
	for name, text := range files {
		if err := box.WriteFile(dir.Join("test").File(name), text); err != nil {
			return nil, err
		}
	}
	k.Steps, k.dir = []string{k.Words("cp", "-R", path.Join(buildsh.Here, generatedDir)+"/.", buildsh.Tree)}, dir.Join("library")
	test, err := k.try(ctx, bench, f, f.Regression, dir.Join("test"), true)
	if err != nil {
		return nil, err
	}
	files[finding.ScriptName] = []byte(test.Script)
	return files, nil
}

// generated reads the sources that the build has written or changed.
func generated(library *built.Library) (map[string][]byte, error) {
	box, files := library.Box, map[string][]byte{}
	entries, err := box.Files(library.Tree.Root(), ".")
	for _, entry := range entries {
		compiled := source.IsCode(entry.Name) || source.IsHeader(entry.Name) || slices.Contains([]string{".inc", ".inl", ".def", ".tab"}, path.Ext(entry.Name))
		if !compiled || strings.Contains(entry.Name, "CMakeFiles/") {
			continue
		}
		text, err := box.ReadFile(entry.File, built.MaxSourceFile)
		if err != nil {
			return nil, err
		}
		if old, err := box.ReadFile(library.Tree.Source.File(entry.Name), built.MaxSourceFile); err != nil || !bytes.Equal(old, text) {
			files[path.Join(generatedDir, entry.Name)] = text
		}
	}
	return files, err
}
