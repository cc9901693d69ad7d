package export

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"harrow/internal/base/hint"
)

// A manifest lists the files that an export wrote, as sha256sum does. It tells a later one which have been edited.
const (
	harnessManifest = ".harrow-export"
	pagesManifest   = ".harrow-pages"
)

// folder is where an export goes. It may lie in an untrusted checkout, so no link leads outside
// and none is written through. Its first failure ends all writing.
type folder struct {
	root *os.Root
	sums map[string]string
	kept []string
	err  error
}

// fill has write put files into dir. It returns those that were left as they are, since someone has changed them.
func fill(dir, manifest string, write func(*folder) error) (kept []string, err error) {
	f := &folder{sums: map[string]string{}}
	if f.err = os.MkdirAll(dir, 0o755); f.err == nil {
		f.root, f.err = os.OpenRoot(dir)
	}
	if f.err == nil {
		listed, _ := f.root.ReadFile(manifest) // without it, every file that differs counts as edited
		for line := range strings.Lines(string(listed)) {
			if sum, name, ok := strings.Cut(strings.TrimSuffix(line, "\n"), "  "); ok {
				f.sums[name] = sum
			}
		}
		err = write(f)
		var listing bytes.Buffer
		for _, name := range slices.Sorted(maps.Keys(f.sums)) {
			fmt.Fprintf(&listing, "%s  %s\n", f.sums[name], name)
		}
		if listing.Len() > 0 || len(listed) > 0 {
			f.err = errors.Join(f.err, f.replace(manifest, listing.Bytes(), 0o644))
		}
		f.err = errors.Join(f.err, f.root.Close())
	}
	if f.err != nil {
		return nil, hint.Wrap(f.err, "--out takes a folder that you can write")
	}
	return f.kept, err
}

func sumOf(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// put writes a file that people may edit, unless they have.
func (f *folder) put(name string, data []byte, mode os.FileMode) {
	if info, err := f.root.Lstat(name); err == nil && info.Mode().IsRegular() {
		present, err := f.root.ReadFile(name)
		if err != nil || !bytes.Equal(present, data) && sumOf(present) != f.sums[name] {
			f.kept = append(f.kept, name)
			return
		}
	}
	if f.add(name, data, mode); f.err == nil {
		f.sums[name] = sumOf(data)
	}
}

// add writes a file whose name says what it holds.
func (f *folder) add(name string, data []byte, mode os.FileMode) {
	if f.err == nil {
		f.err = f.replace(name, data, mode)
	}
}

// drop deletes a file whose name says what it holds, if it is there.
func (f *folder) drop(name string) {
	if err := f.root.Remove(name); f.err == nil && !errors.Is(err, fs.ErrNotExist) {
		f.err = err
	}
}

func (f *folder) replace(name string, data []byte, mode os.FileMode) error {
	if err := f.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if err := f.root.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return f.root.WriteFile(name, data, mode)
}
