package sandbox_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/testbed"
)

func shell(script string) []string { return []string{"sh", "-c", script} }

func TestOnlyTheStepsFoldersAreThere(t *testing.T) {
	box := testbed.Box(t)
	testbed.Write(t, box, "in", testbed.Files{"file": "given"})
	testbed.Write(t, box, "other", testbed.Files{"file": "withheld"})
	t.Setenv("HARROW_TEST_SECRET", "withheld")
	output := testbed.Run(t, box, sandbox.Command{
		Args: shell(`cat in/file other/file /proc/1/environ; env; echo x > in/new; echo x > new; echo x > out/new; ls ~ /home /root; true`),
		Read: []sandbox.Dir{"in"}, Write: []sandbox.Dir{"out"}, WorkDir: box.Path("."),
	})
	if !strings.Contains(output, "given") || strings.Contains(output, "withheld") {
		t.Errorf("the command saw:\n%s", output)
	}
	for file, want := range map[sandbox.File]bool{{Dir: "in", Name: "new"}: false, {Dir: ".", Name: "new"}: false, {Dir: "out", Name: "new"}: true} {
		if box.Exists(file) != want {
			t.Errorf("%v: written is %v", file, !want)
		}
	}
}

func TestWatchdog(t *testing.T) {
	for limit, c := range map[sandbox.Limit]sandbox.Command{
		sandbox.TimeLimit:    {Args: shell("trap '' TERM INT; sleep 600"), Limits: sandbox.Limits{Time: 200 * time.Millisecond}},
		sandbox.ProcessLimit: {Args: shell("for i in $(seq 40); do sleep 600 & done; wait"), Limits: sandbox.Limits{Processes: 20}},
		sandbox.MemoryLimit:  {Args: shell("{ head -c 100M /dev/zero; sleep 600; } | tail"), Limits: sandbox.Limits{Memory: 32 << 20}},
		sandbox.DiskLimit:    {Args: shell("head -c 4M /dev/zero > /tmp/big; sleep 600"), Limits: sandbox.Limits{Disk: 1 << 20}},
		sandbox.OutputLimit:  {Args: shell("head -c 1100M /dev/zero; sleep 600")},
	} {
		t.Run(string(limit), func(t *testing.T) {
			t.Parallel()
			result, err := testbed.Box(t).Run(t.Context(), c)
			if err != nil || result.Breach.Limit != limit || len(result.Output) > 300<<10 {
				t.Errorf("got breach %q, %d bytes of output and error %v", result.Breach.Limit, len(result.Output), err)
			}
		})
	}
}

func TestNoProcessOutlivesItsCommand(t *testing.T) {
	for _, disabled := range []bool{false, true} {
		mark := fmt.Sprintf("600.%d%d", os.Getpid(), time.Now().Nanosecond())
		box := sandbox.New(t.TempDir(), sandbox.Options{Disabled: disabled})
		ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
		_, err := box.Run(ctx, sandbox.Command{Args: shell("sleep " + mark + " & sleep " + mark)})
		cancel()
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want the context's error", err)
		}
		testbed.Eventually(t, "the children are gone", func() bool { return len(testbed.Processes(mark)) == 0 })
	}
}

func TestHostReadsOnlyRegularFilesInside(t *testing.T) {
	box := testbed.Box(t)
	secret := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(secret, []byte("withheld"), 0o600); err != nil {
		t.Fatal(err)
	}
	testbed.Run(t, box, sandbox.Command{
		Args:  []string{"sh", "-c", `ln -s "$0" link; ln -s "${0%/*}" folder; mkfifo fifo; truncate -s 1G huge; echo fine > plain; mkdir shut; chmod 0 shut`, secret},
		Write: []sandbox.Dir{"out"}, WorkDir: box.Path("out"),
	})
	out := sandbox.Dir("out")
	for _, name := range []string{"link", "folder/secret", "fifo", "huge", "../../secret"} {
		if data, err := box.ReadFile(out.File(name), 1<<20); err == nil {
			t.Errorf("read %s: %q", name, data)
		}
	}
	if entries, err := box.Files(out, "."); err != nil || len(entries) != 2 {
		t.Errorf("listed %v, %v; want huge and plain", entries, err)
	}
	if err := box.WriteFile(out.File("folder/secret"), nil); err == nil {
		t.Error("wrote through a link to a folder")
	}
	if err := errors.Join(box.WriteFile(out.File("link"), nil), box.WriteFile(out.File("fifo"), nil), box.Remove(out)); err != nil {
		t.Error(err)
	}
	if text, err := os.ReadFile(secret); string(text) != "withheld" {
		t.Errorf("the file outside now has %q, %v", text, err)
	}
}
