package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"harrow/internal/base/hint"
	"harrow/internal/fuzz/parcel"
)

// Desk is a campaign's end of the queue. What it has handed out outlives it, and another desk of the same owner finds it.
type Desk struct {
	*Queue
	owner, project string
	river          *river.Client[pgx.Tx]
	stopLooking    func()

	mutex    sync.Mutex
	watchers map[int]chan Standing
	view     View
}

// Desk opens one. While any is open, River's upkeep runs in one of them.
func (q *Queue) Desk(ctx context.Context, owner, project string) (*Desk, error) {
	workers := river.NewWorkers() // the rescuer discards a job whose kind it does not know
	river.AddWorker(workers, river.WorkFunc(func(context.Context, *river.Job[ticket]) error { return errors.New("a campaign runs no rounds") }))
	client, err := river.NewClient(riverpgxv5.New(q.pool), &river.Config{
		Logger: quiet, Workers: workers, RetryPolicy: soon{}, JobTimeout: silence, RescueStuckJobsAfter: silence,
		CompletedJobRetentionPeriod: time.Minute,
		Queues:                      map[string]river.QueueConfig{"upkeep": {MaxWorkers: 1, FetchPollInterval: time.Hour}}, // stays empty; a client needs one to start
	})
	if err != nil {
		return nil, err
	}
	d := &Desk{Queue: q, owner: owner, project: project, river: client, watchers: map[int]chan Standing{}}
	if err := d.checkClock(ctx); err != nil {
		return nil, err
	}
	if err := persist(ctx, func() error { return d.begin(ctx) }); err != nil {
		return nil, err
	}
	d.stopLooking = every(ctx, lookEvery, func(ctx context.Context) { _ = d.look(ctx) }) // the view says what is wrong
	return d, nil
}

// checkClock matters since the rescuer compares the database's times with this machine's.
func (d *Desk) checkClock(ctx context.Context) error {
	var asked, there time.Time
	err := persist(ctx, func() error {
		asked = time.Now()
		return d.pool.QueryRow(ctx, statement("clock")).Scan(&there)
	})
	if apart := max(asked.Sub(there), time.Until(there)); err == nil && apart > silence/3 {
		return hint.Wrap(fmt.Errorf("the clocks here and at %s are %s apart", d.Address, apart.Round(time.Second)), "set both by NTP, or live workers are taken for dead")
	}
	return err
}

func (d *Desk) begin(ctx context.Context) error {
	if err := d.look(ctx); err != nil {
		return err
	}
	rows, _ := d.pool.Query(ctx, statement("abandoned_campaigns")) // the rows carry its error
	abandoned, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for _, owner := range abandoned {
		err = errors.Join(err, d.clear(ctx, owner))
	}
	if err != nil {
		return err
	}
	return d.river.Start(context.WithoutCancel(ctx))
}

// Close leaves all as it is, for the campaign to resume. It may be repeated.
func (d *Desk) Close() {
	d.stopLooking()
	ctx, cancel := context.WithTimeout(context.Background(), briefly)
	defer cancel()
	_ = d.river.Stop(ctx) // if it cannot resign, another desk takes over a little later
}

// Finish closes the desk, and deletes all that its owner has in the queue.
func (d *Desk) Finish(ctx context.Context) error {
	d.Close()
	return d.clear(ctx, d.owner)
}

func (q *Queue) clear(ctx context.Context, owner string) error {
	if err := q.Content.Clear(ctx, owner); err != nil {
		return err
	}
	return persist(ctx, func() error {
		_, err := q.pool.Exec(ctx, statement("clear_campaign"), owner)
		return err
	})
}

// Offer hands out a round, unless one of this number is out.
func (d *Desk) Offer(ctx context.Context, round int, job parcel.Job) error {
	encoded, err := json.Marshal(job)
	if err != nil {
		return err
	}
	return persist(ctx, func() error {
		return pgx.BeginFunc(ctx, d.pool, func(tx pgx.Tx) error {
			if added, err := tx.Exec(ctx, statement("add_round"), d.owner, round, encoded); added.RowsAffected() == 0 || err != nil {
				return err
			}
			queued, err := d.river.InsertTx(ctx, tx, ticket{d.owner, round}, &river.InsertOpts{Queue: d.platform.queue(), MaxAttempts: attempts})
			if err == nil {
				_, err = tx.Exec(ctx, statement("link_round"), d.owner, round, queued.Job.ID)
			}
			return err
		})
	})
}

// Standing is how far a round has got. The queue knows nothing of one that has the zero Job and no result.
type Standing struct {
	Round   int
	Worker  string // the last that took it
	Seconds float64
	Execs   int64
	Size    int64 // of its result; -1 for none
	Job     rivertype.JobState
	Failure string // of the last attempt
}

// Delivered reports whether there is a result.
func (s Standing) Delivered() bool { return s.Size >= 0 }

// Running reports whether a worker is at it.
func (s Standing) Running() bool { return !s.Delivered() && s.Job == rivertype.JobStateRunning }

// GivenUp reports whether every attempt has failed.
func (s Standing) GivenUp() bool { return !s.Delivered() && s.Job == rivertype.JobStateDiscarded }

// Over reports whether nothing more will come of it.
func (s Standing) Over() bool {
	return s.Delivered() || s.GivenUp() || s.Job == "" || s.Job == rivertype.JobStateCancelled || s.Job == rivertype.JobStateCompleted
}

// Watch tells how a round stands, several times a second, until stop is called.
func (d *Desk) Watch(round int) (news <-chan Standing, stop func()) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	d.watchers[round] = make(chan Standing, 1)
	return d.watchers[round], func() {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		delete(d.watchers, round)
	}
}

// Result returns the result of a round that is delivered. One that is too large is not even fetched.
func (d *Desk) Result(ctx context.Context, s Standing, planned time.Duration) (parcel.Result, error) {
	if s.Size > parcel.MaxResult {
		return parcel.Result{}, fmt.Errorf("it is too large: the limit is %d MiB", parcel.MaxResult>>20)
	}
	var encoded []byte
	err := persist(ctx, func() error {
		return d.pool.QueryRow(ctx, statement("result"), d.owner, s.Round, parcel.MaxResult).Scan(&encoded)
	})
	if err != nil {
		return parcel.Result{}, err
	}
	return parcel.Decode(encoded, planned)
}

// Forget deletes a round. A worker that is still at it stops.
func (d *Desk) Forget(ctx context.Context, round int) error {
	return persist(ctx, func() error {
		_, err := d.pool.Exec(ctx, statement("remove_round"), d.owner, round)
		return err
	})
}
