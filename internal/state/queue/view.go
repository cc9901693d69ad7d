package queue

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/jackc/pgx/v5"

	"harrow/internal/state/store"
)

// lookEvery is how often a desk asks, once for all its rounds.
const lookEvery = 200 * time.Millisecond

// View is what a desk saw when it last looked.
type View struct {
	store.Census
	Share int // how many rounds the campaign should have out
}

// View returns the latest.
func (d *Desk) View() View {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return d.view
}

type attendant struct {
	Name     string
	Platform Platform
	Cores    int
}

// sight is the database's answers to one look.
type sight struct {
	rounds                     []Standing
	workers                    []attendant
	depth, othersRounds, peers int
}

func (d *Desk) look(ctx context.Context) error {
	d.mutex.Lock()
	watchers := maps.Clone(d.watchers) // first, or a round that is offered meanwhile would seem lost
	d.mutex.Unlock()

	s, err := d.ask(ctx)
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if err != nil {
		d.view = View{store.Census{WaitsFor: fmt.Sprintf("the queue at %s, which does not answer", d.Address), Workers: []store.Worker{}}, 1}
		return err
	}
	d.view = d.viewOf(s)
	standings := map[int]Standing{}
	for _, standing := range s.rounds {
		standings[standing.Round] = standing
	}
	for round, watcher := range watchers {
		standing, known := standings[round]
		if !known {
			standing = Standing{Round: round, Size: -1}
		}
		select {
		case watcher <- standing:
		default: // it gets the next
		}
	}
	return nil
}

func (d *Desk) ask(ctx context.Context) (s sight, err error) {
	var batch pgx.Batch
	batch.Queue(statement("attend_campaign"), d.owner, d.project, d.platform)
	batch.Queue(statement("rounds"), d.owner, d.platform.queue()).Query(func(rows pgx.Rows) (err error) {
		s.rounds, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Standing])
		return err
	})
	batch.Queue(statement("workers"), silence).Query(func(rows pgx.Rows) (err error) {
		s.workers, err = pgx.CollectRows(rows, pgx.RowToStructByPos[attendant])
		return err
	})
	batch.Queue(statement("demand"), d.owner, d.platform.queue()).QueryRow(func(row pgx.Row) error {
		return row.Scan(&s.depth, &s.othersRounds, &s.peers)
	})
	err = d.pool.SendBatch(ctx, &batch).Close()
	return s, err
}

func (d *Desk) viewOf(s sight) View {
	census := store.Census{Depth: s.depth, Workers: []store.Worker{}}
	busy := map[string]store.Worker{}
	for _, r := range s.rounds {
		if w := busy[r.Worker]; r.Running() {
			census.Running++
			busy[r.Worker] = store.Worker{Rounds: w.Rounds + 1, ExecsPerSecond: w.ExecsPerSecond + float64(r.Execs)/max(1, r.Seconds)}
		} else if !r.Over() {
			census.Waiting++
		}
	}
	cores := 0
	for _, a := range s.workers {
		w := busy[a.Name]
		if w.Name, w.Cores = a.Name, a.Cores; a.Platform == d.platform {
			cores += a.Cores
		} else {
			w.Declines = fmt.Sprintf("it is %s, and the campaign needs %s", a.Platform, d.platform)
		}
		census.Workers = append(census.Workers, w)
	}
	if cores == 0 {
		census.WaitsFor = fmt.Sprintf("a worker: start `harrow worker --queue URL` for %s, on a machine that has %s", d.Address, d.platform)
	}
	return View{census, share(cores, s.peers, s.othersRounds)}
}

// share is an equal part of the cores, or all that the other campaigns leave. It is never nothing,
// so where campaigns outnumber cores they take turns in the order in which they asked.
func share(cores, peers, othersRounds int) int {
	return max(1, (cores+peers)/(peers+1), cores-othersRounds)
}
