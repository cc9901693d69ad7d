package sandbox

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// ScratchDir holds what no later step needs. It may be emptied whenever nothing runs.
const ScratchDir Dir = "work/scratch"

// Errors for files that the host will not read.
var (
	ErrNotRegular = errors.New("not a regular file")
	ErrTooLarge   = errors.New("file too large")
)

// Make creates the folder. Workspaces hold unpublished bugs, so they are private.
func (b *Box) Make(d Dir) error { return os.MkdirAll(b.Host(d), 0o700) }

// Scratch creates a new, empty folder. Pair it with a deferred [Box.Discard].
func (b *Box) Scratch(purpose string) (Dir, error) {
	d := ScratchDir.Join(purpose + "-" + rand.Text()[:10])
	return d, b.Make(d)
}

// Discard removes the folder, and adds a failure to *err. It is meant to be deferred.
func (b *Box) Discard(d Dir, err *error) {
	if failure := b.Remove(d); failure != nil {
		*err = errors.Join(*err, failure)
	}
}

// Remove deletes the folder, even where a command took away its own permissions.
func (b *Box) Remove(d Dir) error {
	if os.RemoveAll(b.Host(d)) == nil {
		return nil
	}
	// Whatever still resists is reported by the second attempt.
	_ = filepath.WalkDir(b.Host(d), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(b.Host(d))
}

// inside runs use on d as an os.Root, which no name or link can leave.
func (b *Box) inside(d Dir, use func(*os.Root) error) error {
	root, err := os.OpenRoot(b.Host(d))
	if err != nil {
		return err
	}
	return errors.Join(use(root), root.Close())
}

// ReadFile reads a regular file of at most limit bytes. Links are followed only as far as
// they stay inside f.Dir, so f.Dir must be the mounted folder itself or one that no command
// writes, never a subfolder that a command could have swapped for a link.
func (b *Box) ReadFile(f File, limit int64) (data []byte, err error) {
	err = b.inside(f.Dir, func(root *os.Root) (err error) {
		file, err := root.OpenFile(f.Name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // opening a FIFO would block
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		info, err := file.Stat()
		switch {
		case err != nil:
			return err
		case !info.Mode().IsRegular():
			return fmt.Errorf("%s: %w", f.Name, ErrNotRegular)
		case info.Size() > limit:
			return fmt.Errorf("%s: %w: the limit is %d bytes", f.Name, ErrTooLarge, limit)
		}
		data = make([]byte, info.Size())
		n, err := io.ReadFull(file, data)
		if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) { // it shrank meanwhile
			data, err = data[:n], nil
		}
		return err
	})
	return data, err
}

// WriteFile replaces the file in one step, creating folders on the way. Whatever had its
// name is unlinked, never written through.
func (b *Box) WriteFile(f File, data []byte) error { return b.write(f, data, 0o600) }

// WriteProgram is WriteFile for a script or an executable.
func (b *Box) WriteProgram(f File, data []byte) error { return b.write(f, data, 0o700) }

// partialPrefix marks a file still being written. Files never lists one.
const partialPrefix = ".partial-"

func (b *Box) write(f File, data []byte, mode fs.FileMode) error {
	if err := b.Make(f.Dir); err != nil {
		return err
	}
	return b.inside(f.Dir, func(root *os.Root) error {
		folder := path.Dir(f.Name)
		if err := root.MkdirAll(folder, 0o700); err != nil {
			return err
		}
		partial := path.Join(folder, partialPrefix+rand.Text())
		err := root.WriteFile(partial, data, mode)
		if err == nil {
			err = root.Rename(partial, f.Name)
		}
		if err != nil {
			_ = root.Remove(partial) // it may not exist, and err says what matters
		}
		return err
	})
}

// RemoveFile deletes the file if it exists.
func (b *Box) RemoveFile(f File) error {
	return ignoreMissing(b.inside(f.Dir, func(root *os.Root) error { return root.RemoveAll(f.Name) }))
}

// Exists reports whether f is a regular file.
func (b *Box) Exists(f File) bool {
	regular := false
	err := b.inside(f.Dir, func(root *os.Root) error {
		info, err := root.Stat(f.Name)
		regular = err == nil && info.Mode().IsRegular()
		return err
	})
	return err == nil && regular
}

// Entry is a regular file found by [Box.Files].
type Entry struct {
	File
	Size int64
}

// FilesOf drops the entries' sizes.
func FilesOf(entries []Entry) []File {
	files := make([]File, len(entries))
	for i, entry := range entries {
		files[i] = entry.File
	}
	return files
}

// Files lists the regular files at any depth below the subfolder sub of d ("." for all), in
// lexical order. Links are not followed. A missing folder has no files.
func (b *Box) Files(d Dir, sub string) ([]Entry, error) { return b.list(d, sub, noLinks) }

// FilesAndLinks is Files, but also follows the links that stay inside d. In a folder that a
// link led to, links to further folders are not followed, so there are no cycles.
func (b *Box) FilesAndLinks(d Dir, sub string) ([]Entry, error) { return b.list(d, sub, allLinks) }

// following says which links a walk follows.
type following int

const (
	noLinks following = iota
	fileLinks
	allLinks
)

func (b *Box) list(d Dir, sub string, follow following) (entries []Entry, err error) {
	err = b.inside(d, func(root *os.Root) error { return walk(root, d, sub, follow, &entries) })
	return entries, ignoreMissing(err)
}

// walk stands in for fs.WalkDir, which refuses names that are not UTF-8 and blocks on a FIFO.
func walk(root *os.Root, d Dir, folder string, follow following, found *[]Entry) error {
	handle, err := root.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	if err != nil {
		return ignoreMissing(err)
	}
	infos, err := handle.Readdir(-1)
	if err := errors.Join(err, handle.Close()); err != nil {
		return err
	}
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	for _, info := range infos {
		name := path.Join(folder, info.Name())
		below := follow
		if info.Mode().Type() == fs.ModeSymlink && follow != noLinks {
			// A link that dangles or leads outside is no file.
			if target, err := root.Stat(name); err == nil && (follow == allLinks || !target.IsDir()) {
				info, below = target, fileLinks
			}
		}
		switch {
		case info.IsDir():
			if err := walk(root, d, name, below, found); err != nil {
				return err
			}
		case info.Mode().IsRegular() && !strings.HasPrefix(info.Name(), partialPrefix):
			*found = append(*found, Entry{d.File(name), info.Size()})
		}
	}
	return nil
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
