package source

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/sandbox"
)

// Harness is a fuzz target that the project brings. Names are relative to its root.
type Harness struct {
	File         string   `json:"file" yaml:"file"`
	Flags        []string `json:"flags,omitempty" yaml:"flags"`
	Seeds        []string `json:"seeds,omitempty" yaml:"seeds"`               // patterns for [Glob]
	Dictionaries []string `json:"dictionaries,omitempty" yaml:"dictionaries"` // patterns for [Glob]
}

const maxHarnessBytes = 1 << 20

var (
	comment         = regexp.MustCompile(`(?s)/\*.*?\*/|//[^\n]*|"(?:[^"\\\n]|\\.)*"`)
	entryDefinition = regexp.MustCompile(`\bLLVMFuzzerTestOneInput\s*\([^;{}]*\)\s*(try\s*)?\{`)
	seedFolder      = regexp.MustCompile(`(?i)(^|[_.-])(corpus|corpora|seeds?|inputs?|in|testcases)($|[_.-])`)
	fuzzFolder      = regexp.MustCompile(`(?i)^(.*/)?[^/]*(fuzz|harness)[^/]*`)
	// boilerplate are the words that say nothing about which harness a name belongs to.
	boilerplate = regexp.MustCompile(`fuzz(ers?|ing)?|harness|target|seeds?|corpus|corpora|inputs?|testcases|^in$|[^a-z0-9]`)
)

// Harnesses finds the files that define LLVMFuzzerTestOneInput. Each gets the seed folders
// and dictionaries that are named after it, or else those nearby that no other harness claims.
func Harnesses(box *sandbox.Box, root sandbox.Dir) ([]Harness, error) {
	files, err := box.Files(root, ".")
	if err != nil {
		return nil, err
	}
	var targets, dictionaries []string
	for _, f := range files {
		switch {
		case IsVendored(f.Name):
		case path.Ext(f.Name) == ".dict" && f.Size > 0:
			dictionaries = append(dictionaries, f.Name)
		case IsCode(f.Name) && f.Size <= maxHarnessBytes:
			text, err := box.ReadFile(f.File, maxHarnessBytes)
			if err != nil {
				return nil, err
			}
			if entryDefinition.Match(text) && entryDefinition.Match(comment.ReplaceAll(text, nil)) {
				targets = append(targets, f.Name)
			}
		}
	}
	folders := seedFolders(files)
	var harnesses []Harness
	for _, target := range targets {
		harnesses = append(harnesses, Harness{
			File:         target,
			Seeds:        belonging(target, targets, folders),
			Dictionaries: belonging(target, targets, dictionaries),
		})
	}
	return harnesses, nil
}

// seedFolders lists the innermost folders that are, or lie directly in, a folder of seeds.
func seedFolders(files []sandbox.Entry) (folders []string) {
	for _, f := range files {
		if f.Size == 0 || IsCode(f.Name) || apparatus.MatchString(f.Name) || IsVendored(f.Name) {
			continue
		}
		parts := strings.Split(path.Dir(f.Name), "/")
		if i := slices.IndexFunc(parts, seedFolder.MatchString); i >= 0 {
			folders = append(folders, path.Join(parts[:min(i+2, len(parts))]...))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func belonging(target string, targets, aids []string) []string {
	home := fuzzFolder.FindString(path.Dir(target))
	if home == "" {
		home = path.Dir(target)
	}
	var named, shared []string
	for _, aid := range aids {
		claims := func(harness string) bool { return subject(harness) != "" && subject(harness) == subject(aid) }
		switch {
		case claims(target):
			named = append(named, quoteGlob(aid))
		case within(home, aid) && !slices.ContainsFunc(targets, claims):
			shared = append(shared, quoteGlob(aid))
		}
	}
	if len(named) > 0 {
		return named
	}
	return shared
}

func subject(name string) string {
	return boilerplate.ReplaceAllString(strings.ToLower(Stem(name)), "")
}
