package queue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"harrow/internal/base/hint"
	"harrow/internal/fuzz/parcel"
	"harrow/internal/fuzz/round"
	"harrow/internal/testbed"
	"harrow/internal/testbed/postgres"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func connect(t *testing.T, db *postgres.Server, platform Platform) *Queue {
	t.Helper()
	q, err := Open(t.Context(), db.URL, platform)
	must(t, err)
	t.Cleanup(q.Close)
	return q
}

func desk(t *testing.T, q *Queue, owner string) *Desk {
	t.Helper()
	d, err := q.Desk(t.Context(), owner, "lib"+owner)
	must(t, err)
	t.Cleanup(d.Close)
	return d
}

// serve starts a worker, and returns what it has said so far.
func serve(t *testing.T, q *Queue, cores int, run func(context.Context) (parcel.Result, error)) (said func() string) {
	var mutex sync.Mutex
	var lines []string
	var group sync.WaitGroup
	group.Go(func() {
		err := q.Serve(t.Context(), Worker{
			Name: "worker", Cores: cores,
			Run: func(ctx context.Context, _ string, _ parcel.Job, _ func(round.Progress)) (parcel.Result, error) {
				return run(ctx)
			},
			Say: func(line string) {
				mutex.Lock()
				defer mutex.Unlock()
				lines = append(lines, line)
			},
		})
		if err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(group.Wait)
	return func() string {
		mutex.Lock()
		defer mutex.Unlock()
		return strings.Join(lines, "\n")
	}
}

// outcome waits for the end of round 1.
func outcome(t *testing.T, d *Desk) (s Standing) {
	t.Helper()
	news, stop := d.Watch(1)
	defer stop()
	testbed.Eventually(t, "the round is over", func() bool {
		s = <-news
		return s.Over()
	})
	return s
}

func TestQueue(t *testing.T) {
	db := postgres.Start(t)
	for name, test := range map[string]func(*testing.T, *postgres.Server, *Queue){
		"twice": aResultCountsOnce, "refused": badResultsAreRefused, "declined": anotherPlatformDeclines,
		"fair": campaignsShareWorkers, "failing": aFailingRoundIsGivenUp, "abandoned": anAbandonedCampaignIsSwept,
	} {
		t.Run(name, func(t *testing.T) { // one after another, since each would see the others' workers
			test(t, db, connect(t, db, Platform(name)))
		})
	}
	t.Run("owning the database is enough", func(t *testing.T) {
		db.Exec("CREATE USER plain PASSWORD '" + postgres.Password + "'")
		db.Exec("CREATE DATABASE plain OWNER plain")
		q, err := Open(t.Context(), strings.NewReplacer("//harrow:", "//plain:", "/postgres?", "/plain?").Replace(db.URL), "plain")
		must(t, err)
		defer q.Close()
		d := desk(t, q, "plain")
		must(t, errors.Join(d.Offer(t.Context(), 1, parcel.Job{}), d.Finish(t.Context())))
	})
	t.Run("password", func(t *testing.T) {
		for _, url := range []string{
			strings.Replace(db.URL, postgres.Password, "secret", 1),
			"postgres://harrow:secret@127.0.0.1:port/harrow", "postgres://harrow:1/secret@127.0.0.1/harrow", "postgres://harrow:a@secret@127.0.0.1/harrow",
			"postgres://harrow:secret%@127.0.0.1/harrow", "harrow:secret@127.0.0.1", "mysql://harrow:secret@127.0.0.1/harrow",
		} {
			_, err := Open(t.Context(), url, "")
			if err == nil || hint.Of(err) == "" || strings.Contains(err.Error()+hint.Of(err), "secret") {
				t.Errorf("%s gives %v", url, err)
			}
		}
	})
}

func aResultCountsOnce(t *testing.T, db *postgres.Server, q *Queue) {
	d := desk(t, q, "twice")
	must(t, errors.Join(d.Offer(t.Context(), 1, parcel.Job{}), d.Offer(t.Context(), 1, parcel.Job{})))
	if jobs := db.Number("SELECT count(*) FROM river_job WHERE args ->> 'owner' = 'twice'"); jobs != 1 {
		t.Errorf("a round that was offered twice has %d jobs", jobs)
	}
	for i, name := range []string{"first", "second"} {
		s := server{Queue: q, Worker: Worker{Name: name}}
		must(t, s.deliver(t.Context(), ticket{"twice", 1}, parcel.Result{Execs: int64(i + 1)}))
	}
	standing := outcome(t, d)
	if result, err := d.Result(t.Context(), standing, time.Second); err != nil || result.Execs != 1 || standing.Worker != "first" {
		t.Errorf("got %+v of %s, and %v", result, standing.Worker, err)
	}
	must(t, d.Forget(t.Context(), 1))
	must(t, (&server{Queue: q}).deliver(t.Context(), ticket{"twice", 1}, parcel.Result{}))
	if outcome(t, d).Delivered() {
		t.Error("a late result brought the round back")
	}
}

func badResultsAreRefused(t *testing.T, db *postgres.Server, q *Queue) {
	d := desk(t, q, "refused")
	serve(t, q, 1, func(context.Context) (parcel.Result, error) { return parcel.Result{Execs: 1}, nil })
	must(t, d.Offer(t.Context(), 1, parcel.Job{}))
	outcome(t, d)
	for _, c := range []struct{ result, want string }{
		{"set_byte(result, 40, get_byte(result, 40) # 1)", "damaged"}, {"''", "damaged"},
		{fmt.Sprintf("convert_to(repeat('x', %d), 'UTF8')", parcel.MaxResult+1), "too large"},
	} {
		db.Exec("UPDATE harrow_rounds SET result = " + c.result + " WHERE owner = 'refused'")
		if _, err := d.Result(t.Context(), outcome(t, d), time.Second); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives %v", c.result, err)
		}
	}
}

func anotherPlatformDeclines(t *testing.T, db *postgres.Server, q *Queue) {
	d := desk(t, q, "picky")
	must(t, d.Offer(t.Context(), 1, parcel.Job{}))
	said := serve(t, connect(t, db, "Harrow 0 on vax"), 1, func(context.Context) (parcel.Result, error) {
		t.Error("it took the round")
		return parcel.Result{}, nil
	})
	testbed.Eventually(t, "both ends say why", func() bool {
		view := d.View()
		return strings.Contains(said(), "declining the rounds of libpicky: they need declined, and this is Harrow 0 on vax") &&
			len(view.Workers) == 1 && strings.Contains(view.Workers[0].Declines, "vax") && view.Waiting == 1 && view.WaitsFor != ""
	})
}

func campaignsShareWorkers(t *testing.T, _ *postgres.Server, q *Queue) {
	first, second := desk(t, q, "first"), desk(t, q, "second")
	serve(t, q, 4, func(ctx context.Context) (parcel.Result, error) {
		<-ctx.Done()
		return parcel.Result{}, ctx.Err()
	})
	testbed.Eventually(t, "one campaign may have all cores", func() bool { return first.View().Share == 4 })
	for round := range 4 {
		must(t, first.Offer(t.Context(), round, parcel.Job{}))
	}
	testbed.Eventually(t, "another is still due half", func() bool { return first.View().Running == 4 && second.View().Share == 2 })
	must(t, errors.Join(second.Offer(t.Context(), 0, parcel.Job{}), second.Offer(t.Context(), 1, parcel.Job{})))
	testbed.Eventually(t, "the first is due no more", func() bool { return first.View().Share == 2 && first.View().Depth == 2 })
	must(t, errors.Join(first.Forget(t.Context(), 0), first.Forget(t.Context(), 1)))
	testbed.Eventually(t, "each has half", func() bool { return first.View().Running == 2 && second.View().Running == 2 })
}

func aFailingRoundIsGivenUp(t *testing.T, db *postgres.Server, q *Queue) {
	d := desk(t, q, "failing")
	must(t, d.Offer(t.Context(), 1, parcel.Job{}))
	db.Exec(fmt.Sprintf("UPDATE river_job SET attempt = %d WHERE args ->> 'owner' = 'failing'", attempts-2))
	serve(t, q, 1, func(context.Context) (parcel.Result, error) { return parcel.Result{}, errors.New("no libz here") })
	if s := outcome(t, d); !s.GivenUp() || s.Failure != "worker: no libz here" {
		t.Errorf("got %+v", s)
	}
}

func anAbandonedCampaignIsSwept(t *testing.T, db *postgres.Server, q *Queue) {
	for _, owner := range []string{"old", "paused"} {
		d := desk(t, q, owner)
		must(t, errors.Join(d.Offer(t.Context(), 1, parcel.Job{}), q.Content.Put(t.Context(), owner, []parcel.Blob{{Hash: "empty"}})))
		d.Close()
	}
	db.Exec("UPDATE harrow_campaigns SET seen = now() - interval '8 days' WHERE owner = 'old'")
	desk(t, q, "new")
	for owner, want := range map[string]int64{"old": 0, "paused": 3} {
		if rows := db.Number(fmt.Sprintf(`SELECT count(*) FROM (SELECT owner FROM harrow_content UNION ALL SELECT owner FROM harrow_rounds
			UNION ALL SELECT args ->> 'owner' FROM river_job) AS left_there WHERE owner = '%s'`, owner)); rows != want {
			t.Errorf("%s has %d rows", owner, rows)
		}
	}
}
