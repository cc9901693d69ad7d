package source

import (
	"path"
	"slices"
	"strings"

	"harrow/internal/base/sandbox"
)

// Glob lists the files below root that match one of the patterns: see [Match].
func Glob(box *sandbox.Box, root sandbox.Dir, patterns []string) ([]sandbox.Entry, error) {
	if len(patterns) == 0 {
		return nil, nil
	}
	files, err := box.Files(root, ".")
	return slices.DeleteFunc(files, func(f sandbox.Entry) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, f.Name) })
	}), err
}

// Match is path.Match, where "**" also stands for any number of folders, and a pattern that
// matches a folder matches everything below it.
func Match(pattern, name string) bool {
	if pattern = path.Clean(pattern); pattern == "." {
		return true
	}
	parts := strings.Split(name, "/")
	// reached[i] says that the pattern so far can cover parts[:i].
	reached := make([]bool, len(parts)+1)
	reached[0] = true
	for element := range strings.SplitSeq(pattern, "/") {
		next := make([]bool, len(reached))
		for i := range next {
			if element == "**" {
				next[i] = reached[i] || i > 0 && next[i-1]
			} else if i > 0 && reached[i-1] {
				next[i], _ = path.Match(element, parts[i-1]) // a malformed pattern matches nothing
			}
		}
		reached = next
	}
	return slices.Contains(reached, true)
}

var quoteGlob = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`).Replace
