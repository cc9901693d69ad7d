package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
)

// Commit is one of a project's. Its texts are the project's own.
type Commit struct {
	Hash    string   `json:"hash"`
	Author  string   `json:"author"`
	Date    string   `json:"date"`
	Subject string   `json:"subject"`
	Parents []string `json:"-"`
}

// History reads a project's commits. It never writes to the user's checkout.
type History struct{ repo *repository }

// OpenHistory returns the history of a folder, or clones that of a remote, up to ref, into spare.
func OpenHistory(ctx context.Context, box *sandbox.Box, origin Origin, ref string, spare sandbox.Dir) (History, error) {
	folder := origin.Location
	if origin.Remote {
		if err := box.Remove(spare); err != nil {
			return History{}, err
		}
		if _, err := clone(ctx, box, origin, ref, spare); err != nil {
			return History{}, err
		}
		folder = resolve(box.Host(spare), maxLinks)
		if _, err := (hostGit{folder, strings.Join(schemes, ":")}).run(ctx, "fetch", "--quiet", "--tags", fmt.Sprint("--depth=", math.MaxInt32), "origin"); err != nil {
			return History{}, fmt.Errorf("cannot fetch the history of %s: %w", origin.Location, err)
		}
	}
	repo, err := findRepository(ctx, box, folder)
	if repo == nil && err == nil {
		err = hint.Wrap(fmt.Errorf("%s is not a git checkout, so it has no history", folder), "run Harrow on a clone of the project")
	}
	return History{repo}, err
}

// Resolve returns the hash of a branch, tag or commit.
func (h History) Resolve(ctx context.Context, ref string) (string, error) {
	if !validRef.MatchString(ref) {
		return "", hint.Wrap(fmt.Errorf("%q is not a git ref", ref), "name a branch, a tag or a commit")
	}
	hash, err := h.repo.commit(ctx, ref)
	if hash == "" && err == nil {
		err = hint.Wrap(fmt.Errorf("the repository has no ref %s", ref), "name a branch, a tag or a commit; in a shallow clone, fetch it first, or run: git fetch --unshallow")
	}
	return hash, err
}

// Before lists a commit and its ancestors, each before its parents, as far as they change the
// project's folder. It leaves out good, unless that is "", and the ancestors of that.
func (h History) Before(ctx context.Context, hash, good string) (commits []Commit, err error) {
	args := []string{"log", "-z", "--topo-order", "--parents", "--no-show-signature", "--encoding=UTF-8", "--format=%H%n%P%n%an%n%as%n%s", hash}
	if good != "" {
		args = append(args, "^"+good)
	}
	entries, err := h.repo.list(ctx, append(args, "--", ".")...)
	for _, entry := range entries {
		if lines := strings.SplitN(entry, "\n", 5); len(lines) == 5 {
			commits = append(commits, Commit{Hash: lines[0], Parents: strings.Fields(lines[1]), Author: lines[2], Date: lines[3], Subject: lines[4]})
		}
	}
	return commits, err
}

// Fork returns the newest commit that two share, or "" if none is known.
func (h History) Fork(ctx context.Context, a, b string) (string, error) {
	result, err := h.repo.box.Run(ctx, h.repo.command("merge-base", a, b))
	if hash := result.Tail(1); result.OK() && commitID.MatchString(hash) {
		return hash, err
	}
	return "", err
}

// Shallow reports whether the oldest commits are missing.
func (h History) Shallow(ctx context.Context) (bool, error) {
	answer, err := h.line(ctx, "rev-parse", "--is-shallow-repository")
	return answer == "true", err
}

// FirstTag returns the oldest tag that holds a commit, or "".
func (h History) FirstTag(ctx context.Context, hash string) (string, error) {
	return h.line(ctx, "for-each-ref", "--count=1", "--sort=version:refname", "--sort=creatordate", "--format=%(refname:lstrip=2)", "--contains", hash, "refs/tags")
}

func (h History) line(ctx context.Context, args ...string) (string, error) {
	output, err := h.repo.list(ctx, args...)
	return strings.TrimSpace(cmp.Or(output...)), err
}

// ErrNoCode is a snapshot without any C or C++ source.
var ErrNoCode = errors.New("holds no C or C++ source")

// Fetch replaces the folder into with the project's files at a commit.
func (h History) Fetch(ctx context.Context, hash string, into sandbox.Dir) error {
	_, err := Fetch(ctx, h.repo.box, Origin{Location: h.repo.folder}, hash, into)
	return err
}
