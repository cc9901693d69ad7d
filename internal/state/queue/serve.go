package queue

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"harrow/internal/fuzz/parcel"
	"harrow/internal/fuzz/round"
)

// Worker is a machine's end of the queue.
type Worker struct {
	Name  string
	Cores int
	Run   func(ctx context.Context, owner string, job parcel.Job, tell func(round.Progress)) (parcel.Result, error)
	Say   func(line string) // may be called by several goroutines at once
}

type server struct {
	*Queue
	Worker
	id string

	declined map[foreign]bool
	cutOff   bool
}

// foreign is a campaign of another platform.
type foreign struct {
	Project  string
	Platform Platform
}

// Serve runs rounds until ctx ends. It then hands in what those under way have found.
func (q *Queue) Serve(ctx context.Context, w Worker) error {
	s := &server{Queue: q, Worker: w, id: rand.Text()}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(s.work))
	client, err := river.NewClient(riverpgxv5.New(q.pool), &river.Config{
		ID: s.id, Logger: quiet, Workers: workers, RetryPolicy: soon{},
		Queues:     map[string]river.QueueConfig{q.platform.queue(): {MaxWorkers: w.Cores}},
		JobTimeout: -1, LeaderElectionDisabled: true, // the sandbox limits every step, and desks do the upkeep
	})
	if err != nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return err
	}
	w.Say(fmt.Sprintf("%s takes rounds from %s, %d at a time, as %s", w.Name, q.Address, w.Cores, q.platform))
	s.attend(ctx)
	stop := every(ctx, beat, s.attend)
	<-ctx.Done()
	stop()
	leaving, cancel := context.WithTimeout(context.WithoutCancel(ctx), briefly)
	defer cancel()
	_, _ = q.pool.Exec(leaving, statement("remove_worker"), s.id) // or else its silence tells
	<-client.Stopped()
	return nil
}

// attend shows campaigns that the worker is there, and says what keeps it from serving them.
func (s *server) attend(ctx context.Context) {
	var campaigns []foreign
	var batch pgx.Batch
	batch.Queue(statement("attend_worker"), s.id, s.Name, s.platform, s.Cores)
	batch.Queue(statement("foreign_campaigns"), s.platform, silence).Query(func(rows pgx.Rows) (err error) {
		campaigns, err = pgx.CollectRows(rows, pgx.RowToStructByPos[foreign])
		return err
	})
	err := s.pool.SendBatch(ctx, &batch).Close()
	switch {
	case errors.Is(err, context.Canceled):
	case err != nil && !s.cutOff:
		s.Say(fmt.Sprintf("waiting for the queue at %s: %v", s.Address, err))
	case err == nil && s.cutOff:
		s.Say("the queue answers again")
	}
	if s.cutOff = err != nil; s.cutOff {
		return
	}
	declined := map[foreign]bool{}
	for _, c := range campaigns {
		if !s.declined[c] && !declined[c] {
			s.Say(fmt.Sprintf("declining the rounds of %s: they need %s, and this is %s", c.Project, c.Platform, s.platform))
		}
		declined[c] = true
	}
	s.declined = declined
}

func (s *server) work(ctx context.Context, job *river.Job[ticket]) error {
	var progress atomic.Pointer[round.Progress]
	progress.Store(new(round.Progress))
	wanted, unwanted := context.WithCancel(ctx)
	defer unwanted()
	t := job.Args
	// One that was taken for dead goes on, since its result may still be the first.
	defer every(ctx, beat, func(ctx context.Context) {
		open, p := true, progress.Load()
		err := s.pool.QueryRow(ctx, statement("beat"), t.Owner, t.Round, job.ID, job.Attempt, s.Name, p.Seconds, p.Execs).Scan(&open)
		if err == nil && !open {
			unwanted()
		}
	})()
	switch err := s.fuzz(wanted, t, func(p round.Progress) { progress.Store(&p) }); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return river.JobSnooze(0) // it costs the round no attempt
	case wanted.Err() != nil:
		return nil
	default:
		s.Say("a round failed here, and goes back to the queue: " + err.Error())
		return fmt.Errorf("%s: %w", s.Name, err)
	}
}

func (s *server) fuzz(ctx context.Context, t ticket, tell func(round.Progress)) error {
	var project string
	var encoded []byte
	err := persist(ctx, func() error {
		return s.pool.QueryRow(ctx, statement("take_round"), t.Owner, t.Round, s.Name).Scan(&project, &encoded)
	})
	if errors.Is(err, pgx.ErrNoRows) { // another worker has delivered it, or its campaign has no use for it
		return nil
	} else if err != nil {
		return err
	}
	var job parcel.Job
	if err := json.Unmarshal(encoded, &job); err != nil {
		return fmt.Errorf("the job is damaged: %w", err)
	}
	result, err := s.Run(ctx, t.Owner, job, tell)
	if err != nil {
		return err
	}
	if err := s.deliver(ctx, t, result); err != nil {
		return err
	}
	s.Say(fmt.Sprintf("%s: a round of %.0fs at %.0f/s; new inputs: %d, crashes: %d", project, result.Took.Seconds(),
		float64(result.Execs)/max(0.1, result.Took.Seconds()), len(result.Finds), result.Crashed))
	return nil
}

// deliver waits for the database as long as it takes. A worker that is stopping tries once.
func (s *server) deliver(ctx context.Context, t ticket, result parcel.Result) error {
	encoded, err := result.Encode()
	if err != nil {
		return err
	}
	return persist(ctx, func() error {
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), 30*briefly)
		defer cancel()
		_, err := s.pool.Exec(limited, statement("deliver"), t.Owner, t.Round, s.Name, encoded)
		return err
	})
}
