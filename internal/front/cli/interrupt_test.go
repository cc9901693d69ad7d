package cli_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"harrow/internal/flow/report"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/state/store"
	"harrow/internal/testbed"
)

func TestInterruptKeepsFindsAndResumes(t *testing.T) {
	t.Parallel()
	u := newUser(t, maze)
	run := u.start("--rounds=1h")
	finds := u.awaitFinds()

	second := u.command("run")
	if _ = second.Run(); second.ProcessState.ExitCode() != 1 || !strings.Contains(fmt.Sprint(second.Stderr), "another Harrow is working") {
		t.Errorf("a second run: %v\n%s", second.ProcessState, second.Stderr)
	}
	if state := u.status().State; state != store.Running {
		t.Errorf("the state is %s during the run", state)
	}
	if err := run.Process.Signal(syscall.SIGINT); err != nil {
		t.Fatal(err)
	}
	if _ = run.Wait(); run.ProcessState.ExitCode() != 130 {
		t.Fatalf("%v\n%s", run.ProcessState, run.Stderr)
	}
	status := u.status()
	if round := status.Harnesses[0].Rounds[0]; status.State != store.Interrupted || round.NewInputs < len(finds) {
		t.Fatalf("the state is %s, with %d of %d finds kept", status.State, round.NewInputs, len(finds))
	}

	run = u.start("--rounds=1h")
	testbed.Eventually(t, "the first round is measured, and another runs", func() bool {
		rounds := u.status().Harnesses[0].Rounds
		return len(rounds) > 1 && rounds[0].LinePercent > 0
	})
	if status := u.status(); status.Campaign != 1 {
		t.Errorf("after resuming: %+v", status)
	}
	u.kill(run.Process)
}

// kill ends a run without warning, and waits until nothing of it is left.
func (u *user) kill(process *os.Process) {
	u.t.Helper()
	_ = process.Kill() // it may have finished
	if _, err := process.Wait(); err != nil {
		u.t.Fatal(err)
	}
	testbed.Eventually(u.t, "no process is left", func() bool { return len(testbed.Processes(u.home)) == 0 })
}

func TestAKilledRoundIsPickedUp(t *testing.T) {
	t.Parallel()
	u := newUser(t, maze)
	run := u.start("--rounds=1h")
	u.awaitFinds()
	u.kill(run.Process)
	var names []string
	for _, file := range u.awaitFinds() {
		if input, _ := os.ReadFile(file); len(input) > 0 { // the kill may have cut a write short
			names = append(names, corpus.Name(input))
		}
	}
	u.must("clean") // which stores them first, and minimizes nothing
	for _, name := range names {
		if len(u.files("harnesses/*/corpus/"+name)) != 1 {
			t.Errorf("the corpus lacks %s", name)
		}
	}
}

var kills = flag.Int("kills", 4, "how often TestSoak kills Harrow")

// TestSoak kills campaigns at random moments, in each stage in turn. After every second kill the campaign must finish.
func TestSoak(t *testing.T) {
	t.Parallel()
	stages := []store.Stage{store.StageBuild, store.StageFuzz, store.StageHarnesses, store.StageAnalyse, store.StageFetch, store.StageIndex, store.StageRecheck, store.StageReport}
	library := testbed.Files{"tests/data/crash.bin": "a\xe5"} // so that the finding does not depend on luck
	for name, text := range maze {
		library[name] = text
	}
	u, random := newUser(t, library), rand.New(rand.NewPCG(1, 2))
	struck := map[store.Stage]int{}
	var known []report.Row
	for kill := range *kills {
		if kill%2 == 0 { // changed source takes the next campaign through every stage again
			if err := os.WriteFile(filepath.Join(u.source, "maze.c"), fmt.Appendf(nil, "%s// %d\n", maze["maze.c"], kill), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		stage := stages[(kill+kill/len(stages))%len(stages)]
		struck[u.killIn(stage, random)]++
		if len(u.files(store.FileName)) == 0 {
			continue
		}
		if kill%2 == 1 {
			u.must("run", "--fuzz-time=2s")
			if status := u.status(); status.State != store.Finished || status.Coverage.Lines == 0 {
				t.Fatalf("after kill %d: %+v", kill, status)
			}
		}
		found := u.findings()
		sameID := func(a, b report.Row) bool { return a.ID == b.ID && a.Signature == b.Signature && a.Status == b.Status }
		if len(found) > 1 || kill%2 == 1 && len(found) == 0 || len(known) > 0 && !slices.EqualFunc(known, found, sameID) {
			t.Fatalf("after kill %d the findings went from %v to %v", kill, known, found)
		}
		known = found
	}
	t.Logf("kills by stage: %v", struck)
}

// killIn starts a run, and kills it a moment after it is seen to have come as far as the stage. It returns the stage that was struck.
func (u *user) killIn(stage store.Stage, random *rand.Rand) store.Stage {
	u.t.Helper()
	before := u.lastCampaign()
	run := u.start("--fuzz-time=2s")
	order := []store.Stage{store.StageFetch, store.StageBuild, store.StageIndex, store.StageHarnesses, store.StageRecheck, store.StageFuzz, store.StageAnalyse, store.StageReport}
	testbed.Eventually(u.t, "the stage is reached", func() bool {
		now := u.lastCampaign()
		begun := now.ID != before.ID || before.State != store.Finished
		return stage == store.StageFetch || begun && slices.Index(order, now.Stage) >= slices.Index(order, stage)
	})
	spread := map[store.Stage]time.Duration{store.StageFetch: 80, store.StageBuild: 200, store.StageHarnesses: 1000, store.StageFuzz: 2500}[stage]
	time.Sleep(time.Duration(random.Float64() * float64(spread*time.Millisecond)))
	u.kill(run.Process)
	after := u.lastCampaign()
	switch {
	case after.ID == before.ID && before.State == store.Finished, after.ID == 0:
		return store.StageFetch
	case after.State == store.Finished:
		return store.StageReport
	}
	return after.Stage
}

// lastCampaign also proves that the database opens.
func (u *user) lastCampaign() (campaign store.Campaign) {
	u.t.Helper()
	for _, path := range u.files(store.FileName) {
		db, err := store.Open(u.t.Context(), path)
		if err != nil {
			u.t.Fatal(err)
		}
		if campaign, err = store.OrZero(db.LastCampaign(u.t.Context())); err != nil || db.Close() != nil {
			u.t.Fatal(err)
		}
	}
	return campaign
}
