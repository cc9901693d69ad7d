package cli_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
	"harrow/internal/testbed"
	"harrow/internal/testbed/postgres"
)

// fleet is a user with a queue, which keeps an account of the results that workers deliver.
type fleet struct {
	*user
	db      *postgres.Server
	workers string // their home
	logs    []*bytes.Buffer
}

const account = `CREATE TABLE delivered (round bigint);
CREATE FUNCTION deliver() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO delivered VALUES (NEW.round); RETURN NEW; END $$;
CREATE TRIGGER deliver AFTER UPDATE OF result ON harrow_rounds FOR EACH ROW EXECUTE FUNCTION deliver();`

func newFleet(t *testing.T, library testbed.Files, settings ...string) *fleet {
	f := &fleet{user: newUser(t, library), db: postgres.Start(t, settings...), workers: t.TempDir()}
	f.open().Close()
	f.db.Exec(account)
	return f
}

// hire starts a worker with one core.
func (f *fleet) hire() *exec.Cmd {
	f.t.Helper()
	cmd, log := exec.Command("harrow", "worker", "--queue", f.db.URL, "--jobs=1"), new(bytes.Buffer)
	cmd.Env, cmd.Stderr, f.logs = []string{"PATH=" + os.Getenv("PATH"), "HARROW_HOME=" + f.workers}, log, append(f.logs, log)
	if err := cmd.Start(); err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() {
		_, _ = cmd.Process.Signal(syscall.SIGTERM), cmd.Wait() // it may have ended
		if f.t.Failed() {
			f.t.Logf("worker %d:\n%s", cmd.Process.Pid, log)
		}
	})
	return cmd
}

func (f *fleet) run(args ...string) *exec.Cmd {
	cmd := f.start(append(args, "--queue", f.db.URL)...)
	f.logs = append(f.logs, cmd.Stderr.(*bytes.Buffer))
	return cmd
}

func (f *fleet) finishes(run *exec.Cmd) {
	f.t.Helper()
	if err := run.Wait(); err != nil {
		f.t.Fatalf("%v\n%s", err, run.Stderr)
	}
}

func (f *fleet) await(what, query string) {
	f.t.Helper()
	testbed.Eventually(f.t, what, func() bool {
		time.Sleep(300 * time.Millisecond)
		return f.db.Number(query) > 0
	})
}

func (f *fleet) awaitCensus(what string, holds func(store.Census) bool) {
	f.t.Helper()
	testbed.Eventually(f.t, what, func() bool {
		time.Sleep(300 * time.Millisecond)
		census := f.status().Queue
		return census != nil && holds(*census)
	})
}

// balance checks a finished campaign: each result that was delivered counts once, and the queue is empty.
func (f *fleet) balance(fuzzTime time.Duration) (remote []workspace.RoundStatus) {
	f.t.Helper()
	status, seconds := f.status(), 0.0
	for _, h := range status.Harnesses {
		for _, r := range h.Rounds {
			if r.Campaign != status.Campaign {
				continue
			}
			if seconds += r.Seconds; r.Worker != "" && r.Seconds > 0 {
				remote = append(remote, r)
			}
		}
	}
	if status.State != store.Finished || status.Coverage.Lines == 0 || status.Queue != nil {
		f.t.Errorf("the status is %+v", status)
	}
	if all, distinct := f.db.Number("SELECT count(*) FROM delivered"), f.db.Number("SELECT count(DISTINCT round) FROM delivered"); all != distinct || int(all) != len(remote) {
		f.t.Errorf("%d results of %d rounds were delivered, and %d count", all, distinct, len(remote))
	}
	if want := fuzzTime.Seconds(); seconds < want-1.5 || seconds > want+15 { // on a busy machine the last rounds each get 5 s more to end
		f.t.Errorf("the rounds took %.1fs of %s", seconds, fuzzTime)
	}
	if left := f.db.Leftovers(); left != 0 {
		f.t.Errorf("%d rows are left in the queue", left)
	}
	return remote
}

func nameOf(worker *exec.Cmd) string {
	host, _ := os.Hostname() // the worker would not have started
	return fmt.Sprint(host, ":", worker.Process.Pid)
}

func TestTwoWorkersShareACampaign(t *testing.T) {
	t.Parallel()
	f := newFleet(t, maze)
	run := f.run("--rounds=3s", "--plateau=0") // too short for an opening round, so all is found by workers
	f.await("a round is out", "SELECT count(*) FROM harrow_rounds")
	f.awaitCensus("it waits", func(c store.Census) bool { return c.Depth == 1 && strings.Contains(c.WaitsFor, "harrow worker") })
	time.Sleep(time.Second) // for the terminal to say so
	f.kill(run.Process)
	_ = run.Wait() // for its output
	if !strings.Contains(fmt.Sprint(run.Stderr), "waiting for a worker") {
		t.Errorf("with no worker the run said:\n%s", run.Stderr)
	}

	run = f.run("--fuzz-time=18s", "--rounds=4s") // another campaign, which calls that round off
	f.await("the old round is gone", "SELECT count(*) FROM harrow_rounds HAVING min(round) > 1 UNION ALL SELECT 0 ORDER BY 1 DESC LIMIT 1")
	workers := []*exec.Cmd{f.hire(), f.hire()}
	f.awaitCensus("both fuzz", func(c store.Census) bool {
		return len(c.Workers) == 2 && c.Workers[0].Rounds+c.Workers[1].Rounds == 2
	})
	if text := f.must("status"); !strings.Contains(text, nameOf(workers[0])) || !strings.Contains(text, "waiting of all campaigns") {
		t.Errorf("the status is:\n%s", text)
	}
	f.finishes(run)
	execs := map[string]int64{}
	for _, r := range f.balance(18 * time.Second) {
		execs[r.Worker] += r.Execs
	}
	for _, worker := range workers {
		if execs[nameOf(worker)] == 0 {
			t.Errorf("the executions by worker are %v", execs)
		}
		if err := worker.Process.Signal(syscall.SIGTERM); err != nil || worker.Wait() != nil {
			t.Errorf("a worker ended with %v", worker.ProcessState)
		}
	}
	if found := f.findings(); len(found) != 1 || found[0].Function != "maze_parse" {
		t.Errorf("the findings are %+v", found)
	}
	f.keptThePassword()
}

func (f *fleet) keptThePassword() {
	f.t.Helper()
	for _, log := range f.logs {
		if strings.Contains(log.String(), postgres.Password) {
			f.t.Errorf("the password was printed:\n%s", log)
		}
	}
	for _, home := range []string{f.home, f.workers} {
		err := filepath.WalkDir(home, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			data, err := os.ReadFile(name)
			if bytes.Contains(data, []byte(postgres.Password)) {
				f.t.Errorf("the password is in %s", name)
			}
			return err
		})
		if err != nil {
			f.t.Fatal(err)
		}
	}
}

func TestAFleetOutlivesEachOfItsParts(t *testing.T) {
	t.Parallel()
	const fuzzing = "SELECT count(*) FROM harrow_rounds WHERE worker != '' AND result IS NULL"
	f := newFleet(t, maze)
	args := []string{"--fuzz-time=14s", "--rounds=3s", "--without=cmplog,tokens,splice"}
	worker, run := f.hire(), f.run(args...)

	f.await("a round runs", fuzzing)
	f.kill(run.Process)
	f.await("its result arrives with no campaign there", "SELECT count(*) FROM harrow_rounds WHERE result IS NOT NULL")
	run = f.run(args...)

	f.await("another round runs", fuzzing)
	f.db.Crash()
	f.awaitCensus("the run says so", func(c store.Census) bool { return strings.Contains(c.WaitsFor, "does not answer") })
	time.Sleep(3 * time.Second) // so that the round ends meanwhile
	f.db.Resume()
	f.await("its result arrives", "SELECT count(*) - 1 FROM delivered")

	f.await("a third round runs", fuzzing)
	lost := f.db.Number("SELECT max(round) FROM harrow_rounds WHERE worker != '' AND result IS NULL")
	if err := worker.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	killed, successor := time.Now(), f.hire()
	f.await("it is handed out again", fmt.Sprintf(`SELECT (SELECT count(*) FROM harrow_rounds WHERE round = %d AND worker = '%s')
		+ (SELECT count(*) FROM delivered WHERE round = %[1]d)`, lost, nameOf(successor)))
	if waited := time.Since(killed); waited > time.Minute {
		t.Errorf("that took %s", waited)
	} else {
		t.Logf("the killed worker's round was handed out again after %s", waited)
	}
	f.finishes(run)
	f.balance(14 * time.Second)
	if status := f.status(); status.Campaign != 1 || len(status.Incomplete) > 0 {
		t.Errorf("the status is %+v", status)
	}
}
