package source

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"harrow/internal/base/sandbox"
)

// Glob lists the files below root, and the links to files, that match one of the patterns: see [Match].
func Glob(box *sandbox.Box, root sandbox.Dir, patterns []string) ([]sandbox.Entry, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	files, err := box.FilesAndLinks(root, ".")
	return slices.DeleteFunc(files, func(f sandbox.Entry) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, f.Name) })
	}), err
}

// Match is path.Match, where "**" also stands for any number of folders, {a,b} for either
// word, and a pattern that matches a folder matches everything below it. A malformed pattern matches nothing.
func Match(pattern, name string) bool {
	pattern = path.Clean(pattern)
	return pattern == "." || doublestar.MatchUnvalidated(pattern, name) || doublestar.MatchUnvalidated(pattern+"/**", name)
}

var quoteGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`).Replace
