package source

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
)

// A snapshot is copied again for every build, so a mistaken "/" or home folder is refused.
const (
	maxBytes = 4 << 30
	maxFiles = 500_000
)

func tooLarge(folder, limit string) error {
	return hint.Wrap(fmt.Errorf("%s holds more than %s", folder, limit),
		"name the library's own folder, or have git ignore what is not source")
}

// walk lists what lies below a host folder, bar .git and the folders that skip names.
// Empty folders are listed too, since some builds write into them.
func walk(folder string, skip func(dir string) bool) (names []string, err error) {
	err = filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return unreadable(err)
		case name == folder:
			return nil
		case entry.IsDir() && (entry.Name() == ".git" || skip != nil && skip(name)):
			return filepath.SkipDir
		case entry.Name() == ".git":
			return nil
		case len(names) == maxFiles:
			return tooLarge(folder, fmt.Sprint(maxFiles, " files"))
		}
		relative, err := filepath.Rel(folder, name)
		names = append(names, relative)
		return err
	})
	return names, err
}

func unreadable(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return hint.Wrap(err, "make it readable, or move it out of the project")
	}
	return err
}

// isWorkspace recognizes Harrow's own state, which CI keeps inside the checkout.
func isWorkspace(box *sandbox.Box) func(dir string) bool {
	own := resolve(box.Host(""), maxLinks)
	return func(dir string) bool {
		_, err := os.Lstat(filepath.Join(dir, "fuzz_context.db"))
		return err == nil || dir == own
	}
}

func withoutWorkspaces(box *sandbox.Box, folder string, names []string) []string {
	workspace, known := isWorkspace(box), map[string]bool{".": false}
	var inside func(dir string) bool
	inside = func(dir string) bool {
		if _, ok := known[dir]; !ok {
			known[dir] = inside(path.Dir(dir)) || workspace(filepath.Join(folder, dir))
		}
		return known[dir]
	}
	return slices.DeleteFunc(names, func(name string) bool { return inside(path.Dir(name)) })
}

// copier copies between two roots, which no name or link can leave.
type copier struct {
	from, to *os.Root
	digest   hash.Hash
}

// copyFiles copies the named entries of one host folder to another, and returns their digest.
func copyFiles(ctx context.Context, from string, names []string, to string) (digest string, err error) {
	if err := os.MkdirAll(to, 0o700); err != nil {
		return "", err
	}
	c := copier{digest: sha256.New()}
	if c.from, err = os.OpenRoot(from); err != nil {
		return "", unreadable(err)
	}
	defer func() { err = errors.Join(err, c.from.Close()) }()
	if c.to, err = os.OpenRoot(to); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, c.to.Close()) }()

	entries, err := c.weigh(slices.Compact(slices.Sorted(slices.Values(names))))
	if err != nil {
		return "", err
	}
	for _, e := range entries {
		if err := errors.Join(ctx.Err(), c.copy(e)); err != nil {
			return "", unreadable(err)
		}
	}
	return hex.EncodeToString(c.digest.Sum(nil)), nil
}

type entry struct {
	name string
	info fs.FileInfo
}

// weigh looks the names up, and refuses too much before anything is copied.
func (c *copier) weigh(names []string) (entries []entry, err error) {
	if len(names) > maxFiles {
		return nil, tooLarge(c.from.Name(), fmt.Sprint(maxFiles, " files"))
	}
	var total int64
	for _, name := range names {
		info, err := c.from.Lstat(name)
		if errors.Is(err, fs.ErrPermission) {
			return nil, unreadable(err)
		}
		if err != nil { // git still lists a file that was deleted, or whose folder became a link
			continue
		}
		if total += info.Size(); total > maxBytes {
			return nil, tooLarge(c.from.Name(), fmt.Sprint(maxBytes>>30, " GiB"))
		}
		entries = append(entries, entry{name, info})
	}
	return entries, nil
}

func (c *copier) copy(e entry) error {
	if err := c.to.MkdirAll(path.Dir(e.name), 0o755); err != nil {
		return err
	}
	switch e.info.Mode().Type() {
	case fs.ModeDir:
		return c.to.MkdirAll(e.name, 0o755)
	case fs.ModeSymlink:
		return c.link(e.name)
	case 0:
		return c.file(e)
	default:
		return nil // FIFOs, sockets and devices are not source
	}
}

// link keeps a link that stays inside the folder, in relative form.
func (c *copier) link(name string) error {
	folder := resolve(c.from.Name(), maxLinks)
	target := resolve(filepath.Join(folder, name), maxLinks)
	if !within(folder, target) {
		return nil
	}
	relative, err := filepath.Rel(filepath.Dir(filepath.Join(folder, name)), target)
	if err != nil {
		return err
	}
	c.digest.Write(fmt.Appendf(nil, "link %q %q\n", name, relative))
	return c.to.Symlink(relative, name)
}

func within(folder, name string) bool {
	relative, err := filepath.Rel(folder, name)
	return err == nil && filepath.IsLocal(relative)
}

func (c *copier) file(e entry) (err error) {
	in, err := c.from.OpenFile(e.name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, in.Close()) }()
	// Like git, keep of the mode only whether it is executable: the rest is the user's umask.
	mode := fs.FileMode(0o644)
	if e.info.Mode()&0o100 != 0 {
		mode = 0o755
	}
	out, err := c.to.OpenFile(e.name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	c.digest.Write(fmt.Appendf(nil, "file %q %o %d\n", e.name, mode, e.info.Size()))
	_, err = io.Copy(io.MultiWriter(out, c.digest), io.LimitReader(in, e.info.Size()))
	// Make regenerates what looks older than its inputs, often with tools that are not installed.
	return errors.Join(err, out.Close(), c.to.Chtimes(e.name, e.info.ModTime(), e.info.ModTime()))
}
