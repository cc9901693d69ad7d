package build

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/library/source"
)

// markers are the files that announce each system, the fastest system first.
var markers = []struct {
	system System
	names  []string
}{
	{CMake, []string{"CMakeLists.txt"}},
	{Meson, []string{"meson.build"}},
	{Autotools, append([]string{"configure.ac", "configure.in"}, configureScripts...)},
	{Make, makefiles},
}

var (
	configureScripts = []string{"configure", "configure.sh", "Configure"}
	makefiles        = []string{"GNUmakefile", "makefile", "Makefile"}
)

// sideline matches folders of code that goes with a library without being part of it.
var sideline = regexp.MustCompile(`(?i)(^|/)(contrib|tools?|apps?|programs?|cli|bin|scripts?|bindings?|wrappers?|python|java|` +
	`android|ios|win(32|64|dows)?|msvc|dos|os2|vms|\.[^/]+)/`)

// maxRootDepth is how far below the top a build's root is looked for.
const maxRootDepth = 2

// Detect returns the ways to build the project in dir, the most promising first.
// The last is always Bare.
func Detect(box *sandbox.Box, dir sandbox.Dir) ([]Recipe, error) {
	files, err := listNames(box, dir, ".")
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(files, func(name string) bool { return source.IsCode(name) || source.IsHeader(name) }) {
		return nil, hint.Wrap(errors.New("the project holds no C or C++ source"), "Harrow fuzzes C and C++ projects")
	}
	var recipes []Recipe
	for _, marker := range markers {
		if root, ok := buildRoot(files, marker.names); ok {
			recipes = append(recipes, Recipe{System: marker.system, Dir: root})
		}
	}
	// A build at the top speaks for the whole project, and one further down may be a part.
	slices.SortStableFunc(recipes, func(a, b Recipe) int { return cmp.Compare(depth(a.Dir), depth(b.Dir)) })
	return append(recipes, Recipe{System: Bare}), nil
}

// buildRoot returns the highest folder with one of the names, and of those the one with most code.
func buildRoot(files, names []string) (root string, ok bool) {
	var roots []string
	for _, name := range files {
		folder := strings.TrimSuffix(path.Dir(name), ".")
		if slices.Contains(names, path.Base(name)) && depth(folder) <= maxRootDepth && !isAside(name) {
			roots = append(roots, folder)
		}
	}
	if len(roots) == 0 {
		return "", false
	}
	code := func(folder string) int {
		return len(filter(files, func(name string) bool { return source.IsCode(name) && strings.HasPrefix(name, folder+"/") }))
	}
	return slices.MinFunc(roots, func(a, b string) int {
		return cmp.Or(cmp.Compare(depth(a), depth(b)), cmp.Compare(code(b), code(a)))
	}), true
}

// isAside reports whether the file's folder says that it is not of the project's library.
func isAside(name string) bool {
	return source.InExerciseFolder(name) || source.IsVendored(name) || sideline.MatchString(name)
}

func depth(folder string) int {
	if folder == "" {
		return 0
	}
	return strings.Count(folder, "/") + 1
}
