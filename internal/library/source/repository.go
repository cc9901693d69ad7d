package source

import (
	"bytes"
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

// repository runs git on a folder of the user's. Its configuration can name programs to
// run, so git only ever sees it from inside the sandbox.
type repository struct {
	box      *sandbox.Box
	folder   string // top, or a folder below it
	top      string
	mounts   []string
	excludes string // the user's own ignore file, if any
}

// findRepository returns the checkout that holds the folder, or nil.
func findRepository(ctx context.Context, box *sandbox.Box, folder string) (*repository, error) {
	top := folder
	for !isCheckout(top) {
		if top == filepath.Dir(top) {
			return nil, nil
		}
		top = filepath.Dir(top)
	}
	stores, err := outsideStores(top)
	if err != nil {
		return nil, err
	}
	r := &repository{box: box, folder: folder, top: top, mounts: append(stores, top), excludes: userExcludes(ctx)}
	if r.excludes != "" {
		r.mounts = append(r.mounts, r.excludes)
	}
	return r, nil
}

// outsideStores returns where a worktree or a submodule keeps its history. The .git file
// that says so is the project's word, so it counts only if the other side agrees.
func outsideStores(top string) ([]string, error) {
	dotGit := filepath.Join(top, ".git")
	if info, err := os.Lstat(dotGit); err != nil || info.IsDir() {
		return nil, err
	}
	store := pointer(dotGit, "gitdir: ")
	if store != "" && pointer(filepath.Join(store, "gitdir"), "") == dotGit && filepath.Base(filepath.Dir(store)) == "worktrees" {
		return []string{filepath.Dir(filepath.Dir(store))}, nil
	}
	if store != "" && pointer(filepath.Join(store, "config"), "worktree = ") == top {
		return []string{store}, nil
	}
	return nil, hint.Wrap(fmt.Errorf("%s does not lead to a repository that owns this checkout", dotGit),
		"run: git worktree repair; or copy the files to a folder without .git")
}

// pointer returns the path that follows prefix on a line of a small file, or "".
func pointer(file, prefix string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return ""
	}
	text, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	for line := range strings.Lines(string(text)) {
		if target, ok := strings.CutPrefix(strings.TrimSpace(line), prefix); ok {
			return resolve(absolute(filepath.Dir(file), target), maxLinks)
		}
	}
	return ""
}

// userExcludes finds the ignore file of the user's own git, which is where .env tends to be listed.
func userExcludes(ctx context.Context) string {
	file, err := hostGit{dir: "/"}.run(ctx, "config", "--global", "--includes", "--path", "core.excludesFile")
	if err != nil { // it is not set
		file = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), os.Getenv("HOME")+"/.config"), "git", "ignore")
	}
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(file) {
		return ""
	}
	return file
}

func (r *repository) command(args ...string) sandbox.Command {
	// Naming the repository outright skips git's ownership check, whose job the sandbox does.
	return sandbox.Command{
		Args: slices.Concat([]string{"git", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null",
			"-c", "core.excludesFile=" + r.excludes}, args),
		Env:       []string{"GIT_DIR=" + filepath.Join(r.top, ".git"), "GIT_WORK_TREE=" + r.top, "GIT_OPTIONAL_LOCKS=0"},
		WorkDir:   r.folder,
		HostPaths: r.mounts,
	}
}

func (r *repository) run(ctx context.Context, command sandbox.Command) error {
	result, err := r.box.Run(ctx, command)
	if err != nil || result.OK() {
		return err
	}
	return hint.Wrap(fmt.Errorf("cannot read the checkout %s: %w", r.top, result.Err("git")),
		"mend the checkout, or copy the files to a folder without .git")
}

// list runs a command that prints NUL-separated entries.
func (r *repository) list(ctx context.Context, args ...string) ([]string, error) {
	var output bytes.Buffer
	command := r.command(args...)
	command.Stdout = &output
	err := r.run(ctx, command)
	return strings.FieldsFunc(output.String(), func(c rune) bool { return c == 0 }), err
}

// commit resolves a ref, or a branch that only the remote has. It is "" if there is none.
func (r *repository) commit(ctx context.Context, ref string) (string, error) {
	for _, name := range []string{ref, "origin/" + ref} {
		result, err := r.box.Run(ctx, r.command("rev-parse", "--verify", "--quiet", name+"^{commit}"))
		if id := result.Tail(1); err != nil || result.OK() && commitID.MatchString(id) {
			return id, err
		}
	}
	return "", nil
}

// unpack writes a tree below dir. Unlike git archive, it ignores export-ignore, which hides tests.
func (r *repository) unpack(ctx context.Context, tree string, dir sandbox.Dir, sub string) (err error) {
	index, err := r.box.Scratch("index")
	if err != nil {
		return err
	}
	defer r.box.Discard(index, &err)
	command := r.command("-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false",
		"read-tree", "--reset", "-u", "--no-recurse-submodules", tree)
	command.WorkDir = path.Join(r.box.Path(dir), sub)
	command.Env = append(command.Env, "GIT_WORK_TREE="+command.WorkDir, "GIT_INDEX_FILE="+r.box.FilePath(index.File("index")))
	command.Write = []sandbox.Dir{dir, index}
	return r.run(ctx, command)
}
