package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"harrow/internal/state/store"
	"harrow/internal/testbed"
)

func TestAKilledFuzzerCostsOneRound(t *testing.T) {
	t.Parallel()
	u := newUser(t, maze)
	run := u.start("--rounds=1h", "--without=cmplog")
	u.awaitFinds()
	if err := syscall.Kill(descendant(run.Process.Pid, "afl-fuzz"), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	testbed.Eventually(t, "another round has begun", func() bool { return len(u.status().Harnesses[0].Rounds) > 1 })
	if first := u.status().Harnesses[0].Rounds[0]; first.NewInputs == 0 || !strings.Contains(first.Note, "killed by signal 9") {
		t.Errorf("the first round: %+v", first)
	}
	u.kill(run.Process)
}

// descendant returns the first process of that name below pid, or an id that no process has.
func descendant(pid int, name string) int {
	const none = 1 << 30
	if own, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)); strings.TrimSpace(string(own)) == name {
		return pid
	}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(children)) {
			child, _ := strconv.Atoi(field)
			if found := descendant(child, name); found != none {
				return found
			}
		}
	}
	return none
}

func TestAFullDiskStopsTheCampaignAndLosesNothing(t *testing.T) {
	t.Parallel()
	u := newUser(t, maze)
	if err := os.Mkdir(u.home, 0o700); err != nil {
		t.Fatal(err)
	}
	// The home is a small file system that exists for this script alone.
	script := `run() { harrow run "$0" --no-dashboard --jobs=1 --fuzz-time=2s; echo "status $?"; }
		head -c 198M /dev/zero > "$HARROW_HOME/ballast"; run; rm "$HARROW_HOME/ballast"; run; harrow status "$0"`
	cmd := exec.CommandContext(t.Context(), "bwrap", "--unshare-user", "--dev-bind", "/", "/", "--size", fmt.Sprint(200<<20), "--tmpfs", u.home,
		"sh", "-c", script, u.source)
	cmd.Env = u.env
	output, err := cmd.CombinedOutput()
	rest := string(output)
	for _, want := range []string{"harrow: the disk is full", "hint: make room", "status 1", "status 0", "1: " + string(store.Finished)} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%v; no %q in:\n%s", err, want, output)
		}
	}
}
