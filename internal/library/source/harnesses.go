package source

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/ctext"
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
	aflMacro        = regexp.MustCompile(`\b__AFL_(LOOP|INIT|FUZZ_INIT)\s*\(`)
	entryDefinition = regexp.MustCompile(`\bLLVMFuzzerTestOneInput\s*\([^;{}]*\)\s*(try\s*)?\{`)
	seedFolder      = regexp.MustCompile(`(?i)(^|[_.-])(corpus|corpora|seeds?|inputs?|in|testcases)($|[_.-])`)
	fuzzFolder      = regexp.MustCompile(`(?i)^(.*/)?[^/]*(fuzz|harness)[^/]*`)
	// boilerplate are the words that say nothing about which harness a name belongs to.
	boilerplate = regexp.MustCompile(`fuzz(ers?|ing)?|harness|target|seeds?|corpus|corpora|inputs?|testcases|^in$|[^a-z0-9]`)
)

// DefinesEntry reports whether the source defines LLVMFuzzerTestOneInput.
func DefinesEntry(text []byte) bool {
	return bytes.Contains(text, []byte("LLVMFuzzerTestOneInput")) && entryDefinition.MatchString(ctext.Code(string(text)))
}

// IsSeedArchive reports whether the file is a corpus as OSS-Fuzz packs it.
func IsSeedArchive(name string) bool { return strings.HasSuffix(name, "_seed_corpus.zip") }

// AFLPrograms lists the fuzzing programs that are written for AFL alone: they loop in a main of
// their own, and have no function to which an input could be handed.
func AFLPrograms(box *sandbox.Box, root sandbox.Dir) (names []string, err error) {
	files, err := box.Files(root, ".")
	for _, f := range files {
		if IsCode(f.Name) && !IsVendored(f.Name) {
			text, _ := box.ReadFile(f.File, maxHarnessBytes) // one that is too large is no harness
			if bytes.Contains(text, []byte("__AFL_")) && !bytes.Contains(text, []byte("LLVMFuzzerTestOneInput")) && aflMacro.MatchString(ctext.Code(string(text))) {
				names = append(names, f.Name)
			}
		}
	}
	return names, err
}

// OptionsFile returns the harness's .options file, or "": the one beside it, or else any of its name.
func (h Harness) OptionsFile(box *sandbox.Box, root sandbox.Dir) (string, error) {
	name := Stem(h.File) + ".options"
	if beside := path.Join(path.Dir(h.File), name); box.Exists(root.File(beside)) {
		return beside, nil
	}
	found, err := Glob(box, root, []string{Anywhere(name)})
	if len(found) == 0 {
		return "", err
	}
	return found[0].Name, err
}

// Anywhere returns the pattern for files of this name in any folder.
func Anywhere(name string) string { return "**/" + quoteGlob(path.Base(name)) }

// Harnesses finds the files that define LLVMFuzzerTestOneInput. Each gets the seeds
// and dictionaries that are named after it, or else those nearby that no other harness claims.
func Harnesses(box *sandbox.Box, root sandbox.Dir) ([]Harness, error) {
	files, err := box.Files(root, ".")
	if err != nil {
		return nil, err
	}
	var targets, dictionaries, archives []string
	for _, f := range files {
		switch {
		case IsVendored(f.Name):
		case path.Ext(f.Name) == ".dict" && f.Size > 0:
			dictionaries = append(dictionaries, f.Name)
		case IsSeedArchive(f.Name):
			archives = append(archives, f.Name)
		case IsCode(f.Name) && f.Size <= maxHarnessBytes:
			text, err := box.ReadFile(f.File, maxHarnessBytes)
			if err != nil {
				return nil, err
			}
			if DefinesEntry(text) {
				targets = append(targets, f.Name)
			}
		}
	}
	folders := seedFolders(files)
	var harnesses []Harness
	for _, target := range targets {
		harnesses = append(harnesses, Harness{
			File:         target,
			Seeds:        slices.Concat(belonging(target, targets, archives), belonging(target, targets, folders)),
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
