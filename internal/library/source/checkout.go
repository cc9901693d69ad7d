package source

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
)

// workingFiles selects a folder's files as they are now. Checkouts at any depth, submodules
// among them, contribute what git does not ignore.
func workingFiles(ctx context.Context, box *sandbox.Box, folder string) (selection, error) {
	repo, err := findRepository(ctx, box, folder)
	if err != nil {
		return selection{}, err
	}
	chosen := selection{folder: folder}
	if repo != nil {
		if chosen, err = repo.workingFiles(ctx); err != nil {
			return selection{}, err
		}
	}
	// A folder that its enclosing checkout ignores altogether is a project of its own.
	if repo == nil || len(chosen.names) == 0 && repo.top != folder {
		if chosen, err = plainFiles(box, folder); err != nil {
			return selection{}, err
		}
	}
	for _, name := range slices.Clone(chosen.names) {
		if !isCheckout(filepath.Join(folder, name)) {
			continue
		}
		inner, err := workingFiles(ctx, box, filepath.Join(folder, name))
		if err != nil {
			return selection{}, err
		}
		for _, innerName := range inner.names {
			chosen.names = append(chosen.names, path.Join(name, innerName))
		}
		chosen.dirty = chosen.commit != "" && (chosen.dirty || inner.dirty)
	}
	return chosen, nil
}

// plainFiles lists a folder outside git. A checkout within it is named but not entered.
func plainFiles(box *sandbox.Box, folder string) (selection, error) {
	var checkouts []string
	workspace := isWorkspace(box)
	names, err := walk(folder, func(dir string) bool {
		if isCheckout(dir) {
			checkouts = append(checkouts, strings.TrimPrefix(dir, folder+"/"))
			return true
		}
		return workspace(dir)
	})
	return selection{folder: folder, names: append(names, checkouts...)}, err
}

func (r *repository) workingFiles(ctx context.Context) (selection, error) {
	tracked, err := r.list(ctx, "ls-files", "-z", "--cached")
	if err != nil {
		return selection{}, err
	}
	added, err := r.list(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return selection{}, err
	}
	added = withoutWorkspaces(r.box, r.folder, added)
	chosen := selection{folder: r.folder}
	for _, name := range slices.Concat(tracked, added) {
		if name = path.Clean(name); filepath.IsLocal(name) && name != "." {
			chosen.names = append(chosen.names, name)
		}
	}
	if len(tracked) == 0 {
		return chosen, nil
	}
	if chosen.commit, err = r.commit(ctx, "HEAD"); err != nil || chosen.commit == "" {
		return chosen, err
	}
	changed, err := r.list(ctx, "status", "--porcelain", "-z", "--untracked-files=no", "--ignore-submodules=dirty", ".")
	chosen.dirty = len(changed)+len(added) > 0
	return chosen, err
}

// extract writes a checkout's files as of ref into dir, leaving the checkout untouched.
func extract(ctx context.Context, box *sandbox.Box, folder, ref string, dir sandbox.Dir) (selection, error) {
	commit, err := extractInto(ctx, box, folder, ref, dir, ".")
	if err != nil {
		return selection{}, err
	}
	names, err := walk(box.Host(dir), nil)
	return selection{folder: box.Host(dir), names: names, commit: commit}, err
}

func extractInto(ctx context.Context, box *sandbox.Box, folder, ref string, dir sandbox.Dir, sub string) (commit string, err error) {
	repo, err := findRepository(ctx, box, folder)
	if err != nil {
		return "", err
	}
	if repo == nil {
		return "", hint.Wrap(fmt.Errorf("%s is not a git checkout", folder), "leave out --ref to take the files as they are")
	}
	if commit, err = repo.commit(ctx, ref); err != nil || commit == "" {
		return "", cmp.Or(err, hint.Wrap(fmt.Errorf("%s has no ref %s", folder, ref), refCure))
	}
	tree := commit + ":" + strings.TrimPrefix(strings.TrimPrefix(folder, repo.top), "/")
	if err := repo.unpack(ctx, tree, dir, sub); err != nil {
		return "", err
	}
	entries, err := repo.list(ctx, "ls-tree", "-z", "-r", "--full-tree", tree)
	for _, entry := range entries {
		link, isSubmodule := strings.CutPrefix(entry, "160000 commit ")
		pinned, name, _ := strings.Cut(link, "\t")
		if !isSubmodule || !filepath.IsLocal(name) || !isCheckout(filepath.Join(folder, name)) {
			continue // one that the user never fetched stays empty, as it is in the checkout
		}
		if _, err := extractInto(ctx, box, filepath.Join(folder, name), pinned, dir, path.Join(sub, name)); err != nil {
			return "", err
		}
	}
	return commit, err
}

// isCheckout reports whether dir is the top of a checkout, reached through no link.
func isCheckout(dir string) bool {
	info, err := os.Lstat(filepath.Join(dir, ".git"))
	if err == nil && info.IsDir() {
		_, err = os.Lstat(filepath.Join(dir, ".git", "HEAD"))
	}
	return err == nil && resolve(dir, maxLinks) == dir
}
