package cli_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"harrow/internal/base/sandbox"
	"harrow/internal/flow/report"
	"harrow/internal/state/workspace"
	"harrow/internal/testbed"
)

// user runs harrow as a separate process, on one library and with a home of their own.
type user struct {
	t            *testing.T
	home, source string
	env          []string
}

func newUser(t *testing.T, library testbed.Files) *user {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "chez moi, à côté")
	testbed.Write(t, sandbox.New(dir, sandbox.Options{}), "lib", library)
	u := &user{t: t, home: filepath.Join(dir, "home"), source: filepath.Join(dir, "lib")}
	u.env = []string{"PATH=" + os.Getenv("PATH"), "HARROW_HOME=" + u.home, "HOME=" + dir}
	return u
}

// command puts the library after the verb. Its Stderr is a *bytes.Buffer.
func (u *user) command(verb string, args ...string) *exec.Cmd {
	if verb == "run" {
		args = append([]string{"--no-dashboard", "--jobs=1"}, args...)
	}
	cmd := exec.CommandContext(u.t.Context(), "harrow", append([]string{verb, u.source}, args...)...)
	cmd.Env, cmd.Stderr = u.env, new(bytes.Buffer)
	return cmd
}

// must runs a command that has to succeed, and returns its standard output.
func (u *user) must(verb string, args ...string) string {
	u.t.Helper()
	cmd := u.command(verb, args...)
	output, err := cmd.Output()
	if err != nil {
		u.t.Fatalf("harrow %s %q: %v\n%s", verb, args, err, cmd.Stderr)
	}
	return string(output)
}

func (u *user) start(args ...string) *exec.Cmd {
	u.t.Helper()
	cmd := u.command("run", args...)
	if err := cmd.Start(); err != nil {
		u.t.Fatal(err)
	}
	return cmd
}

func decoded[T any](u *user, verb string) (value T) {
	u.t.Helper()
	stdout := u.must(verb, "--json")
	if err := json.Unmarshal([]byte(stdout), &value); err != nil {
		u.t.Fatal(err)
	}
	return value
}

func (u *user) status() workspace.Status { return decoded[workspace.Status](u, "status") }

func (u *user) findings() []report.Row { return decoded[[]report.Row](u, "findings") }

// files matches a pattern below the project's folder.
func (u *user) files(pattern string) []string {
	u.t.Helper()
	names, err := filepath.Glob(filepath.Join(u.home, "*", pattern))
	if err != nil {
		u.t.Fatal(err)
	}
	return names
}

// awaitFinds waits until a running afl-fuzz has kept an input of its own, and returns its files.
func (u *user) awaitFinds() (finds []string) {
	u.t.Helper()
	testbed.Eventually(u.t, "afl-fuzz has found something", func() bool {
		finds = u.files("work/rounds/*/afl/default/queue/id*src*")
		return len(finds) > 0
	})
	return finds
}

// maze has paths enough for afl-fuzz to find at once, and one shallow bug.
var maze = testbed.Files{
	"maze.h": "#include <stddef.h>\nint maze_parse(const unsigned char *data, size_t size);\n",
	"maze.c": `#include "maze.h"
int maze_parse(const unsigned char *data, size_t size) {
    int score = 0;
    for (size_t i = 0; i < size && i < 64; i++) {
        if (data[i] % 16 == 3) score += 2;
        else if (data[i] % 16 == 7 && score > 4) score *= -1;
        else if (data[i] % 16 == 9 && score < 0) score = 1;
        else if (data[i] == 0xE5 && i == 1) return data[size];
    }
    return score;
}
`,
}
