package source

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/testbed"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir string, files testbed.Files) {
	t.Helper()
	testbed.Write(t, sandbox.New(dir, sandbox.Options{}), ".", files)
}

func folder(t *testing.T, files testbed.Files) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "mon projét")
	must(t, os.Mkdir(dir, 0o700))
	write(t, dir, files)
	return dir
}

func git(t *testing.T, dir string, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "git", slices.Concat([]string{"-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.invalid",
		"-c", "protocol.file.allow=always"}, args)...)
	cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "PATH=" + os.Getenv("PATH")}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}

func commit(t *testing.T, dir string, files testbed.Files) (id string) {
	t.Helper()
	write(t, dir, files)
	git(t, dir, "add", ".")
	git(t, dir, "commit", "--message=Change")
	return git(t, dir, "rev-parse", "HEAD")
}

func checkout(t *testing.T, files testbed.Files) (dir, id string) {
	t.Helper()
	dir = folder(t, nil)
	git(t, dir, "init", "--initial-branch=main")
	return dir, commit(t, dir, files)
}

func fetch(t *testing.T, box *sandbox.Box, spelling, ref string) (Snapshot, error) {
	origin, err := Parse(spelling)
	if err != nil {
		return Snapshot{}, err
	}
	return Fetch(t.Context(), box, origin, ref, "source")
}

// expectFiles checks all regular files of the snapshot, written as NAME=CONTENT.
func expectFiles(t *testing.T, box *sandbox.Box, want ...string) {
	t.Helper()
	entries, err := box.Files("source", ".")
	must(t, err)
	var got []string
	for _, entry := range entries {
		text, err := box.ReadFile(entry.File, 1<<10)
		must(t, err)
		if entry.Name != ".gitmodules" {
			got = append(got, entry.Name+"="+string(text))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("files: got %q, want %q", got, want)
	}
}

func TestFolder(t *testing.T) {
	dir := folder(t, testbed.Files{"a.c": "a", "run.sh": "r", "state/fuzz_context.db": "", "state/b.c": ""})
	outside := folder(t, testbed.Files{"secret": "s"})
	must(t, os.Chmod(dir+"/run.sh", 0o700))
	must(t, os.Symlink(dir+"/a.c", dir+"/inner.c"))
	must(t, os.Symlink(outside+"/secret", dir+"/outer.c"))
	must(t, syscall.Mkfifo(dir+"/pipe", 0o600))
	box := testbed.Box(t)
	first, err := fetch(t, box, dir, "")
	must(t, err)
	expectFiles(t, box, "a.c=a", "run.sh=r")
	if target, _ := os.Readlink(box.Host("source/inner.c")); target != "a.c" {
		t.Errorf("the inner link leads to %q", target)
	}
	if _, err := os.Lstat(box.Host("source/outer.c")); err == nil {
		t.Error("a link leads out of the snapshot")
	}
	if info, err := os.Stat(box.Host("source/run.sh")); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("the script is not executable: %v", err)
	}

	if again, err := fetch(t, box, dir+"/.", ""); err != nil || again != first || first.Commit != "" {
		t.Errorf("the same files gave %+v, then %+v, %v", first, again, err)
	}
	must(t, os.Rename(dir+"/run.sh", dir+"/go.sh"))
	if changed, err := fetch(t, box, dir, ""); err != nil || changed.Digest == first.Digest {
		t.Errorf("a new name kept the digest: %v", err)
	}
	expectFiles(t, box, "a.c=a", "go.sh=r")
}

func TestCheckout(t *testing.T) {
	dir, id := checkout(t, testbed.Files{".gitignore": ".env", "a.c": "old", "lib/gone.c": "g"})
	write(t, dir, testbed.Files{".env": "secret"})
	box := testbed.Box(t)
	if got, err := fetch(t, box, dir, ""); err != nil || got.Commit != id || got.Dirty {
		t.Errorf("clean: %+v, %v", got, err)
	}

	write(t, dir, testbed.Files{"a.c": "new", "lib/é.c": "added"})
	must(t, os.Remove(dir+"/lib/gone.c"))
	if got, err := fetch(t, box, dir, ""); err != nil || got.Commit != id || !got.Dirty {
		t.Errorf("changed: %+v, %v", got, err)
	}
	expectFiles(t, box, ".gitignore=.env", "a.c=new", "lib/é.c=added")

	_, err := fetch(t, box, dir+"/lib", "")
	must(t, err)
	expectFiles(t, box, "é.c=added")

	status := git(t, dir, "status", "--porcelain")
	if got, err := fetch(t, box, dir, "main"); err != nil || got.Commit != id || got.Dirty {
		t.Errorf("at a ref: %+v, %v", got, err)
	}
	expectFiles(t, box, ".gitignore=.env", "a.c=old", "lib/gone.c=g")
	if after := git(t, dir, "status", "--porcelain"); after != status {
		t.Errorf("the checkout went from %q to %q", status, after)
	}
}

func TestWorktree(t *testing.T) {
	dir, id := checkout(t, testbed.Files{"a.c": "a"})
	other := filepath.Join(t.TempDir(), "other")
	git(t, dir, "worktree", "add", other)
	box := testbed.Box(t)
	if got, err := fetch(t, box, other, ""); err != nil || got.Commit != id {
		t.Errorf("got %+v, %v", got, err)
	}
	expectFiles(t, box, "a.c=a")
}

func TestRemote(t *testing.T) {
	dir, first := checkout(t, testbed.Files{"a.c": "1"})
	git(t, dir, "tag", "--annotate", "--message=One", "v1")
	git(t, dir, "branch", "old")
	second := commit(t, dir, testbed.Files{"a.c": "2"})
	write(t, dir, testbed.Files{"a.c": "uncommitted"})
	box := testbed.Box(t)
	for ref, want := range map[string]string{"": second, "v1": first, "old": first, first: first, first[:8]: first} {
		if got, err := fetch(t, box, "file://"+dir, ref); err != nil || got.Commit != want {
			t.Fatalf("ref %q: got %+v, %v", ref, got, err)
		}
		expectFiles(t, box, map[string]string{first: "a.c=1", second: "a.c=2"}[want])
	}
}

func TestSubmodules(t *testing.T) {
	inner, _ := checkout(t, testbed.Files{".gitignore": "key", "b.c": "b"})
	dir, _ := checkout(t, testbed.Files{"a.c": "a"})
	git(t, dir, "submodule", "add", inner, "sub")
	commit(t, dir, nil)
	write(t, dir, testbed.Files{"sub/key": "secret", "sub/b.c": "changed"})
	box := testbed.Box(t)

	if got, err := fetch(t, box, dir, ""); err != nil || !got.Dirty {
		t.Errorf("got %+v, %v", got, err)
	}
	expectFiles(t, box, "a.c=a", "sub/.gitignore=key", "sub/b.c=changed")
	_, err := fetch(t, box, dir, "main")
	must(t, err)
	expectFiles(t, box, "a.c=a", "sub/.gitignore=key", "sub/b.c=b")

	if _, err = fetch(t, box, "file://"+dir, ""); !strings.Contains(hint.Of(err), "https and ssh alone") {
		t.Errorf("a remote's submodule named a local folder, and gave: %v", err)
	}
}

func TestBadSourcesKeepTheSnapshot(t *testing.T) {
	dir, _ := checkout(t, testbed.Files{"a.c": "a"})
	box := testbed.Box(t)
	_, err := fetch(t, box, dir, "")
	must(t, err)
	for _, c := range []struct{ spelling, ref, want string }{
		{" ", "", "the source is empty"},
		{dir + "/absent", "", "does not exist"},
		{dir + "/a.c", "", "is not a folder"},
		{folder(t, nil), "", "is empty"},
		{folder(t, testbed.Files{"main.py": ""}), "", "no C or C++"},
		{folder(t, testbed.Files{"a.c": ""}), "main", "not a git checkout"},
		{folder(t, testbed.Files{"a.c": "", ".git": "gitdir: " + dir + "/.git"}), "", "does not lead to a repository that owns"},
		{dir, "absent", "has no ref absent"},
		{dir, "--all", "is not a git ref"},
		{"file://" + dir, "absent", "cannot clone"},
		{"file://" + dir + "/absent", "", "cannot clone"},
		{"ftp://example.invalid/a", "", "does not name a git repository"},
		{"https://example.invalid", "", "does not name a git repository"},
		{"https://exa mple.invalid/a", "", "not a valid URL"},
	} {
		if _, err := fetch(t, box, c.spelling, c.ref); err == nil || !strings.Contains(err.Error(), c.want) || hint.Of(err) == "" {
			t.Errorf("%q at %q: got %v, want %q and a hint", c.spelling, c.ref, err, c.want)
		}
		expectFiles(t, box, "a.c=a")
	}
}

func TestSpellingsOfOneProject(t *testing.T) {
	dir := folder(t, testbed.Files{"owner/local/a.c": "", ".git/HEAD": ""})
	must(t, os.Symlink(dir, dir+"/link"))
	t.Chdir(dir)
	dir = resolve(dir, maxLinks)
	for location, spellings := range map[string][]string{
		dir:                  {".", dir + "/", ".git", "link", "owner/.."},
		dir + "/owner/local": {"owner/local", "./owner/local"},
		"https://github.com/owner/repo": {"owner/repo", "Owner/Repo.git", "git@github.com:owner/repo.git", "ssh://git@github.com:22/owner/repo",
			"https://user:token@GitHub.com/owner/repo.git/"},
	} {
		for _, spelling := range spellings {
			if got, err := Parse(spelling); err != nil || got.Location != location || got.Remote != strings.HasPrefix(location, "https") {
				t.Errorf("%q: got %+v, %v, want %s", spelling, got, err, location)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, spelling := range []string{"a/b", "git@host.example:a/b.git", "https://u:p@host.example/a/", "file:///a b", "://", "https://[/", "-x"} {
		f.Add(spelling)
	}
	f.Fuzz(func(t *testing.T, spelling string) {
		origin, err := Parse(spelling)
		if err == nil && (origin.Name == "" || origin.Remote && credentials.MatchString(origin.Location)) {
			t.Errorf("%q gave %+v", spelling, origin)
		}
	})
}
