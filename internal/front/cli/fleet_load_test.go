package cli_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/parcel"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/queue"
	"harrow/internal/state/store"
	"harrow/internal/testbed"
)

var (
	simulated  = flag.Int("workers", 8, "how many workers TestSimulatedWorkers has")
	pace       = flag.Duration("pace", 2*time.Second, "how long their rounds are")
	laps       = flag.Int("laps", 3, "how many rounds each has")
	loaded     = flag.String("library", "", "the folder that they fuzz, instead of a tiny one")
	fleetKills = flag.Int("fleet-kills", 3, "how often TestFleetSoak kills a campaign, a worker or the database")
)

// open connects as the harrow on the PATH would.
func (f *fleet) open() *queue.Queue {
	f.t.Helper()
	var harrow struct{ Version string }
	output, err := exec.Command("harrow", "version", "--json").Output()
	if err != nil || json.Unmarshal(output, &harrow) != nil {
		f.t.Fatalf("%v: %s", err, output)
	}
	q, err := queue.Open(f.t.Context(), f.db.URL, queue.PlatformOf(harrow.Version, testbed.Tools(f.t)))
	if err != nil {
		f.t.Fatal(err)
	}
	return q
}

// recorder runs one short round for each binary, and plays its result back for all others.
type recorder struct {
	runner  *parcel.Runner
	mutex   sync.Mutex
	results map[string]parcel.Result
	played  atomic.Int64
	busy    atomic.Int64 // workers
}

func (r *recorder) run(ctx context.Context, owner string, job parcel.Job, tell func(round.Progress)) (parcel.Result, error) {
	r.busy.Add(1)
	defer r.busy.Add(-1)
	began, length := time.Now(), job.Round.Fuzz.Duration
	result, err := r.recorded(ctx, owner, job)
	for err == nil && time.Since(began) < length {
		time.Sleep(min(time.Second, length-time.Since(began)))
		tell(round.Progress{Seconds: time.Since(began).Seconds(), Execs: time.Since(began).Milliseconds()})
		err = ctx.Err()
	}
	// Every result brings something new, as real ones only do at first, so that each must be stored and measured.
	n := r.played.Add(1)
	result.Finds = append(slices.Clone(result.Finds), harness.Find{Input: fmt.Append(nil, "find ", n), Features: []corpus.Feature{corpus.Feature(1<<28 + n<<3)}})
	result.Took = length
	return result, err
}

func (r *recorder) recorded(ctx context.Context, owner string, job parcel.Job) (result parcel.Result, err error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	result, known := r.results[job.Basis]
	if !known {
		job.Round.Fuzz.Duration, job.Seeds = 2*time.Second, job.Seeds[:min(3, len(job.Seeds))] // so that it finds much
		if result, err = r.runner.Run(ctx, owner, job, func(round.Progress) {}); err == nil {
			r.results[job.Basis] = result
		}
	}
	return result, err
}

// TestSimulatedWorkers also measures what a fleet costs its campaign: docs/fleet.md has the command.
func TestSimulatedWorkers(t *testing.T) {
	t.Parallel()
	f := newFleet(t, maze, fmt.Sprint("max_connections=", 3**simulated+20))
	if *loaded != "" {
		f.source = *loaded
		f.must("run", "--fuzz-time=10s") // so that building is not measured
	}
	q := f.open()
	defer q.Close()
	runner, err := parcel.NewRunner(t.Context(), f.workers, 1<<30, testbed.Tools(t), q.Content)
	if err != nil {
		t.Fatal(err)
	}
	r := &recorder{runner: runner, results: map[string]parcel.Result{}}
	ctx, stop := context.WithCancel(t.Context())
	var group sync.WaitGroup
	defer group.Wait()
	defer stop()
	for n := range *simulated {
		own := f.open()
		group.Go(func() {
			defer own.Close()
			if err := own.Serve(ctx, queue.Worker{Name: fmt.Sprint("simulated ", n), Cores: 1, Run: r.run, Say: func(string) {}}); err != nil {
				t.Error(err)
			}
		})
	}
	fuzzTime := *pace * time.Duration(*simulated**laps)
	run := f.run(fmt.Sprint("--fuzz-time=", fuzzTime), fmt.Sprint("--rounds=", *pace), "--without=cmplog")
	f.await("a round is out", "SELECT count(*) FROM harrow_rounds")
	process, err := procfs.NewProc(run.Process.Pid)
	if err != nil {
		t.Fatal(err)
	}
	spent := func() (seconds float64, peak uint64) {
		stat, _ := process.Stat() // it is not reaped before the last look
		status, _ := process.NewStatus()
		return stat.CPUTime() + float64(stat.CUTime+stat.CSTime)/100, status.VmHWM
	}
	for lap := 1; lap < *laps; lap++ { // in the last there is not time for everyone
		var busy, looks int64
		before, _ := spent()
		for began := time.Now(); time.Since(began) < *pace; time.Sleep(100 * time.Millisecond) {
			busy, looks = busy+r.busy.Load(), looks+1
		}
		after, peak := spent()
		t.Logf("lap %d: workers were busy %.1f%% of the time; the campaign and its commands took %.1f%% of a core; it held at most %d MB",
			lap, 100*float64(busy)/float64(looks)/float64(*simulated), 100*(after-before)/pace.Seconds(), peak/1e6)
		if peak > 500e6 {
			t.Error("that is too much memory")
		}
	}
	f.finishes(run)
	most := run.ProcessState.SysUsage().(*syscall.Rusage).Maxrss / 1000
	t.Logf("%d rounds; the largest process of the whole run held %d MB", len(f.balance(fuzzTime)), most)
}

// TestFleetSoak kills the parts of a fleet at random moments. Every campaign that finishes meanwhile must balance.
func TestFleetSoak(t *testing.T) {
	t.Parallel()
	library := testbed.Files{"tests/data/crash.bin": "a\xe5"}
	for name, text := range maze {
		library[name] = text
	}
	f, random := newFleet(t, library), rand.New(rand.NewPCG(3, 4))
	fuzzTime := time.Duration(min(30, 3+*fleetKills)) * time.Second
	args := []string{fmt.Sprint("--fuzz-time=", fuzzTime), "--rounds=1s", "--without=cmplog,tokens,splice"}
	workers, run := []*exec.Cmd{f.hire(), f.hire()}, f.run(args...)
	f.await("a result arrives", "SELECT count(*) FROM delivered")
	struck, counted, balanced := map[string]int{}, 0, 0
	balance := func() {
		if f.lastCampaign().ID == balanced { // the next was killed before it began
			return
		}
		balanced++
		counted += len(f.balance(fuzzTime))
		f.db.Exec("TRUNCATE delivered")
		if found := f.findings(); len(found) != 1 || found[0].ID != 1 {
			t.Fatalf("after %v the findings are %+v", struck, found)
		}
	}
	stopCampaign := func() {
		if f.kill(run.Process); f.lastCampaign().State == store.Finished {
			balance()
		}
	}
	for range *fleetKills {
		time.Sleep(time.Duration(random.Int64N(int64(2 * time.Second))))
		if last := f.lastCampaign(); last.State == store.Finished && last.ID != balanced {
			stopCampaign()
			run = f.run(args...)
		}
		switch n := random.IntN(10); {
		case n < 4:
			struck["campaign"]++
			stopCampaign()
			run = f.run(args...)
		case n < 9:
			struck["worker"]++
			_, _ = workers[n%2].Process.Kill(), workers[n%2].Wait() // one that starts while the database is down ends by itself
			workers[n%2] = f.hire()
			// This spares the wait for River's rescuer. It also hands out the live worker's round again, so that results race.
			f.db.Exec("UPDATE river_job SET state = 'available', max_attempts = max_attempts + 1 WHERE state = 'running'")
		default:
			struck["database"]++
			f.db.Crash()
			f.db.Resume()
		}
	}
	stopCampaign()
	f.hire()
	f.finishes(f.run(args...))
	balance()
	t.Logf("kills: %v; %d rounds count, in %d campaigns", struck, counted, balanced)
}
