package export

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"

	"harrow/internal/base/hint"
	"harrow/internal/front/dashboard"
	"harrow/internal/state/workspace"
)

// staging holds the new pages until all are drawn, and known to overwrite nothing of the user's.
const staging = ".harrow-pages.new"

// pageName matches all that a copy of the pages can hold. Nothing else is deleted, whatever a manifest says.
var pageName = regexp.MustCompile(`^(?:[\w-]+\.html|(?:assets|graphs|files/F\d+)/\w[\w.-]*)$`)

// Pages writes a static copy of the dashboard in place of any earlier one, which may be another project's.
// If that would overwrite a file that no export wrote, or one that has been edited, it changes nothing.
func Pages(ctx context.Context, ws *workspace.Workspace, dir string) (result Result, err error) {
	_, err = fill(dir, pagesManifest, func(out *folder) (err error) {
		if out.err = out.root.RemoveAll(staging); out.err != nil {
			return nil
		}
		defer func() { err = errors.Join(err, out.root.RemoveAll(staging)) }()
		fresh := map[string]string{}
		err = dashboard.Copy(ctx, ws, func(name string, content []byte) error {
			out.add(path.Join(staging, name), content, 0o644)
			fresh[name] = sumOf(content)
			return out.err
		})
		if err != nil {
			return err
		}
		earlier, edited := out.earlierPages()
		for _, name := range slices.Sorted(maps.Keys(fresh)) {
			if _, err := out.root.Lstat(name); !errors.Is(err, fs.ErrNotExist) && !earlier[name] && out.sumOnDisk(name) != fresh[name] {
				return hint.Wrap(fmt.Errorf("the pages would overwrite %s, which is not as an earlier export left it", path.Join(dir, name)),
					"move that file away, or give --out a folder of its own")
			}
		}
		result.Left = slices.DeleteFunc(edited, func(name string) bool { return fresh[name] != "" })
		out.swapPages(earlier, fresh)
		return nil
	})
	return result, err
}

// sumOnDisk is empty for anything but a plain file.
func (f *folder) sumOnDisk(name string) string {
	if info, err := f.root.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, err := f.root.ReadFile(name)
	if err != nil {
		return ""
	}
	return sumOf(content)
}

// earlierPages returns the files that are as an earlier export left them, and those that have been edited.
func (f *folder) earlierPages() (intact map[string]bool, edited []string) {
	sums := f.sums
	if len(sums) == 0 {
		sums = f.unlistedPages()
	}
	intact = map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(sums)) {
		switch sum := f.sumOnDisk(name); {
		case sum == "" || !pageName.MatchString(name):
		case sum == sums[name]:
			intact[name] = true
		default:
			edited = append(edited, name)
		}
	}
	return intact, edited
}

// unlistedPages knows a copy by its pages' footer, since the first release wrote no manifest.
func (f *folder) unlistedPages() map[string]string {
	sums := map[string]string{}
	pages, _ := fs.Glob(f.root.FS(), "*.html") // the pattern is well formed
	for _, page := range pages {
		if f.sumOnDisk(page) == "" {
			continue
		}
		content, _ := f.root.ReadFile(page) // it has just been read
		if links, ok := dashboard.Copied(content); ok {
			for _, name := range append(slices.DeleteFunc(links, func(link string) bool { return path.Ext(link) == ".html" }), page) {
				if _, known := sums[name]; !known {
					sums[name] = f.sumOnDisk(name)
				}
			}
		}
	}
	return sums
}

// swapPages deletes the earlier files, and moves the fresh ones in. What has been edited stays on the manifest, to be named again.
func (f *folder) swapPages(earlier map[string]bool, fresh map[string]string) {
	for name := range earlier {
		if f.drop(name); f.err != nil {
			return
		}
		delete(f.sums, name)
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if info, err := f.root.Lstat(dir); err == nil && info.IsDir() {
				_ = f.root.Remove(dir) // it fails unless the folder is empty
			}
		}
	}
	for name, sum := range fresh {
		if f.err = errors.Join(f.root.MkdirAll(path.Dir(name), 0o755), f.root.Rename(path.Join(staging, name), name)); f.err != nil {
			return
		}
		f.sums[name] = sum
	}
}
