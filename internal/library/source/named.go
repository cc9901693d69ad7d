package source

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"harrow/internal/base/sandbox"
)

// Withheld is a file that a pattern names, and that may not enter a snapshot.
type Withheld struct{ File, Reason string }

// AddNamed completes the snapshot of a local folder with the files that the patterns name and
// that it lacks, as it does those that git ignores. It returns the snapshot as it then is.
//
// The patterns may be the project's own, so they bring in no hidden file, where secrets tend to be.
func AddNamed(ctx context.Context, box *sandbox.Box, origin Origin, into sandbox.Dir, snapshot Snapshot, patterns []string) (Snapshot, []Withheld, error) {
	if origin.Remote {
		return snapshot, nil, nil
	}
	folder := resolve(origin.Location, maxLinks)
	var added []string
	var withheld []Withheld
	seen := map[string]bool{}
	for patterns = slices.Clone(patterns); len(patterns) > 0; patterns = patterns[1:] {
		names, err := matching(box, folder, patterns[0])
		if err != nil {
			return snapshot, nil, err
		}
		for _, name := range names {
			if seen[name] {
				continue
			}
			seen[name] = true
			_, absent := os.Lstat(box.HostFile(into.File(name)))
			target, _ := filepath.Rel(folder, resolve(filepath.Join(folder, name), maxLinks)) // both are absolute
			switch {
			case !filepath.IsLocal(target):
				withheld = append(withheld, Withheld{name, "is a link that leaves the project"})
				continue
			case absent != nil && strings.Contains("/"+name, "/."):
				withheld = append(withheld, Withheld{name, "is hidden, and git ignores it"})
				continue
			case absent != nil:
				added = append(added, name)
			}
			if target != name {
				patterns = append(patterns, quoteGlob(target))
			}
		}
	}
	if len(added) == 0 {
		return snapshot, withheld, nil
	}
	digest, err := copyFiles(ctx, folder, added, box.Host(into))
	snapshot.Digest = fmt.Sprintf("%x", sha256.Sum256([]byte(snapshot.Digest+digest)))
	return snapshot, withheld, err
}

// matching lists the files and links of a host folder that the pattern names or leads through.
// It enters only the folders that can hold one.
func matching(box *sandbox.Box, folder, pattern string) ([]string, error) {
	base, _ := doublestar.SplitPattern(path.Clean(pattern))
	workspace := isWorkspace(box)
	names, err := walk(folder, func(dir string) bool {
		name := strings.TrimPrefix(dir, folder+"/")
		parent, _ := path.Split(name)
		tooDeep := !strings.Contains(pattern, "**") && strings.Count(parent, "/") >= strings.Count(pattern, "/")
		return !within(name, base) && !within(base, name) || tooDeep && !Match(pattern, name) || workspace(dir)
	})
	return slices.DeleteFunc(names, func(name string) bool {
		info, err := os.Lstat(filepath.Join(folder, name))
		return err != nil || info.IsDir() || !Match(pattern, name) && !within(name, base)
	}), err
}
