package source

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
)

const (
	cloneTime = 30 * time.Minute
	refCure   = "--ref takes a branch, a tag or a commit of the repository"
)

var (
	validRef    = regexp.MustCompile(`^[^-+\s:*][^\s:*]*$`) // neither an option nor a refspec
	commitID    = regexp.MustCompile(`^[0-9a-fA-F]{4,64}$`)
	credentials = regexp.MustCompile(`://[^/@\s]+@`)
	// repositoryVariable would point git at the user's repository when Harrow runs from a hook.
	repositoryVariable = regexp.MustCompile(`^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE)=`)
)

// clone fetches a remote into dir. It runs on the host, where the network and the user's
// keys are, in a repository of our own making.
func clone(ctx context.Context, box *sandbox.Box, origin Origin, ref string, dir sandbox.Dir) (selection, error) {
	if err := box.Make(dir); err != nil {
		return selection{}, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, cloneTime, fmt.Errorf("git took more than %s", cloneTime))
	defer cancel()
	git := hostGit{box.Host(dir), strings.Join(schemes, ":")}
	commit, err := git.checkOut(ctx, cmp.Or(origin.URL, origin.Location), cmp.Or(ref, "HEAD"))
	if err != nil {
		cure := "check the address, and that git can clone it without asking for a password; a folder is named as ./FOLDER"
		if ref != "" {
			cure += "\n" + refCure
		}
		return selection{}, hint.Wrap(fmt.Errorf("cannot clone %s: %w", origin.Location, err), "%s", cure)
	}
	// The project chooses these addresses, so they may not name local files or helper programs.
	git.protocols = "https:ssh"
	if _, err := git.run(ctx, "submodule", "update", "--quiet", "--init", "--recursive", "--checkout"); err != nil {
		return selection{}, hint.Wrap(fmt.Errorf("cannot fetch the submodules of %s: %w", origin.Location, err),
			"submodules are fetched over https and ssh alone; clone the project yourself and name the folder")
	}
	names, err := walk(git.dir, nil)
	return selection{folder: git.dir, names: names, commit: commit}, err
}

type hostGit struct{ dir, protocols string }

func (g hostGit) checkOut(ctx context.Context, url, ref string) (commit string, err error) {
	format, err := g.objectFormat(ctx, url, ref)
	if err != nil {
		return "", err
	}
	for _, args := range [][]string{{"init", "--quiet", "--template=", "--object-format=" + format}, {"remote", "add", "--", "origin", url}} {
		if _, err := g.run(ctx, args...); err != nil {
			return "", err
		}
	}
	target := "FETCH_HEAD"
	_, err = g.run(ctx, "fetch", "--quiet", "--depth=1", "origin", ref)
	if err != nil && commitID.MatchString(ref) { // servers do not resolve an abbreviated commit
		target = ref
		_, err = g.run(ctx, "fetch", "--quiet", "--tags", "origin")
	}
	if err != nil {
		return "", err
	}
	if commit, err = g.run(ctx, "rev-parse", "--verify", target+"^{commit}"); err != nil {
		return "", fmt.Errorf("it has no commit %s: %w", ref, err)
	}
	_, err = g.run(ctx, "checkout", "--quiet", "--detach", commit)
	return commit, err
}

// objectFormat asks the remote which hash names its objects. A repository can fetch only from its like.
func (g hostGit) objectFormat(ctx context.Context, url, ref string) (string, error) {
	// Without a repository of its own, git would read the settings of one that encloses the workspace.
	refs, err := g.run(ctx, "--git-dir="+os.DevNull, "ls-remote", "--", url, "HEAD", ref)
	if id, _, _ := strings.Cut(refs, "\t"); len(id) == 2*sha256.Size {
		return "sha256", err
	}
	return "sha1", err
}

func (g hostGit) run(ctx context.Context, args ...string) (string, error) {
	settings := []string{"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "core.autocrlf=false", "-c", "gc.auto=0"}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	cmd.Dir = g.dir
	cmd.Env = append(slices.DeleteFunc(os.Environ(), repositoryVariable.MatchString),
		"GIT_ALLOW_PROTOCOL="+g.protocols, "GIT_LFS_SKIP_SMUDGE=1", "LC_ALL=C",
		"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never")
	// Without a terminal, ssh cannot prompt either.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	runtime.LockOSThread() // the parent-death signal follows the thread, which a sandboxed command might take over and end
	defer runtime.UnlockOSThread()
	output, err := cmd.Output()
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return "", errors.New(complaint(string(exit.Stderr)))
	}
	return strings.TrimSpace(string(output)), err
}

// complaint is the first thing that git said, which is the cause; the rest are its effects.
func complaint(stderr string) string {
	first, _, _ := strings.Cut(strings.TrimSpace(stderr), "\n")
	return credentials.ReplaceAllString(strings.TrimPrefix(strings.TrimSpace(first), "fatal: "), "://")
}
