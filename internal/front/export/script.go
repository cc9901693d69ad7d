package export

import (
	"path"
	"slices"
	"strings"

	"harrow/internal/library/build"
	"harrow/internal/library/buildsh"
	"harrow/internal/library/built"
)

// script is what build.sh says.
type script struct {
	*buildsh.Recital
	Name            string
	Lite            bool
	Fuzzers         []fuzzer
	Link, Libraries string
}

// fuzzer is a harness and its helpers, as shell words.
type fuzzer struct {
	Name    string
	Sources []string
	Options bool // it has a file of them
}

func newScript(name string, library *built.Library, all []item) (*script, error) {
	recital, err := buildsh.New(library.Box, library.Library)
	if err != nil {
		return nil, err
	}
	s := &script{Recital: recital, Name: targetName(name)}
	added := addedLibraries(library.Library)
	link := slices.DeleteFunc(slices.Clone(library.Link), func(arg string) bool { return arg == "-lm" || slices.Contains(added, arg) })
	if slices.ContainsFunc(all, item.adopted) { // it may include a unit to reach its static functions
		link = append(link, "-Wl,--allow-multiple-definition")
	}
	s.Link, s.Libraries = s.Words(link...), s.Words(added...)
	for _, it := range all {
		f := fuzzer{Name: it.Name, Options: it.options() != nil}
		file, at := library.Tree.Root().File(it.revision.File), ""
		if !it.adopted() {
			file.Name = it.Name + it.revision.Language.Extension()
			at = path.Join(buildsh.Here, file.Name)
		}
		for _, source := range it.revision.Sources(library, file) {
			f.Sources = append(f.Sources, s.Source(library.Box, library.Library, source, at))
		}
		s.Fuzzers = append(s.Fuzzers, f)
	}
	return s, nil
}

// addedLibraries lists the system libraries that do not come with the C library.
func addedLibraries(library *build.Library) []string {
	return slices.DeleteFunc(slices.Clone(library.Link), func(arg string) bool {
		isFile := path.IsAbs(arg) && strings.HasPrefix(path.Base(arg), "lib")
		return !isFile && !strings.HasPrefix(arg, "-l") || slices.Contains([]string{"-lm", "-lpthread", "-ldl", "-lrt"}, arg)
	})
}
