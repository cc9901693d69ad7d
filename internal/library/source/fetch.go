package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
)

// Snapshot identifies what was fetched.
type Snapshot struct {
	Commit string `json:"commit,omitempty"` // empty outside git
	Dirty  bool   `json:"dirty,omitempty"`  // the files differ from the commit
	Digest string `json:"digest"`           // covers all names, modes and contents
}

// selection is the part of a host folder that belongs in a snapshot.
type selection struct {
	folder string
	names  []string
	commit string
	dirty  bool
}

// Fetch replaces the folder into with the project's files. The ref is a branch, a tag or a
// commit; without one a remote gives its default branch, and a folder its files as they are.
// A failure leaves into as it was.
func Fetch(ctx context.Context, box *sandbox.Box, origin Origin, ref string, into sandbox.Dir) (snapshot Snapshot, err error) {
	scratch, err := box.Scratch("fetch")
	if err != nil {
		return Snapshot{}, err
	}
	defer box.Discard(scratch, &err)

	chosen, err := choose(ctx, box, origin, ref, scratch.Join("checkout"))
	if err != nil {
		return Snapshot{}, err
	}
	if len(chosen.names) == 0 {
		return Snapshot{}, hint.Wrap(fmt.Errorf("%s is empty", origin.Location), "name the folder that holds the project's source")
	}
	if !slices.ContainsFunc(chosen.names, func(name string) bool { return IsCode(name) || IsHeader(name) }) {
		return Snapshot{}, hint.Wrap(fmt.Errorf("%s %w", origin.Location, ErrNoCode),
			"Harrow fuzzes C and C++ projects; files that git ignores are left out")
	}
	staged := scratch.Join("staged")
	digest, err := copyFiles(ctx, chosen.folder, chosen.names, box.Host(staged))
	if err != nil {
		return Snapshot{}, err
	}
	return Snapshot{chosen.commit, chosen.dirty, digest}, swap(box, staged, into, scratch.Join("previous"))
}

func choose(ctx context.Context, box *sandbox.Box, origin Origin, ref string, spare sandbox.Dir) (selection, error) {
	if ref != "" && !validRef.MatchString(ref) {
		return selection{}, hint.Wrap(fmt.Errorf("%q is not a git ref", ref), refCure)
	}
	if origin.Remote {
		return clone(ctx, box, origin, ref, spare)
	}
	switch info, err := os.Stat(origin.Location); {
	case errors.Is(err, fs.ErrNotExist):
		return selection{}, hint.Wrap(fmt.Errorf("the folder %s does not exist", origin.Location), spellings)
	case err != nil:
		return selection{}, err
	case !info.IsDir():
		return selection{}, hint.Wrap(fmt.Errorf("%s is not a folder", origin.Location), spellings)
	}
	if ref != "" {
		return extract(ctx, box, origin.Location, ref, spare)
	}
	chosen, err := workingFiles(ctx, box, origin.Location)
	chosen.names = withoutWorkspaces(box, chosen.folder, chosen.names)
	return chosen, err
}

// Copy replaces the folder to with a copy of from, keeping modes, times and inner links.
func Copy(box *sandbox.Box, from, to sandbox.Dir) error {
	names, err := walk(box.Host(from), nil)
	if err != nil {
		return err
	}
	if err := box.Remove(to); err != nil {
		return err
	}
	_, err = copyFiles(context.Background(), box.Host(from), names, box.Host(to))
	return err
}

func swap(box *sandbox.Box, staged, into, aside sandbox.Dir) error {
	if err := os.MkdirAll(filepath.Dir(box.Host(into)), 0o700); err != nil {
		return err
	}
	if err := os.Rename(box.Host(into), box.Host(aside)); errors.Is(err, fs.ErrNotExist) {
		return os.Rename(box.Host(staged), box.Host(into))
	} else if err != nil {
		return err
	}
	if err := os.Rename(box.Host(staged), box.Host(into)); err != nil {
		return errors.Join(err, os.Rename(box.Host(aside), box.Host(into)))
	}
	return nil
}
