package roster

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"sync"

	"golang.org/x/sync/semaphore"

	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/parcel"
	"harrow/internal/fuzz/round"
	"harrow/internal/library/build"
	"harrow/internal/state/queue"
	"harrow/internal/state/store"
)

// Fleet is the venue whose rounds run on a queue's workers. A result stays in the queue until its
// round is stored as done, and storing it is safe to repeat, so a kill loses and doubles nothing.
type Fleet struct {
	roster Roster
	desk   *queue.Desk
	packer parcel.Packer
	held   *semaphore.Weighted // bytes of the results that are in memory
	shown  store.Census

	mutex sync.Mutex
	inbox map[int][]*delivery // by harness
}

// Fleet joins a queue, under the name that the project has there if it never finished.
func (r Roster) Fleet(ctx context.Context, q *queue.Queue) (*Fleet, error) {
	owner, err := r.ws.Store.JoinFleet(ctx, rand.Text())
	if err != nil {
		return nil, err
	}
	desk, err := q.Desk(ctx, owner, r.ws.Name)
	if err != nil {
		return nil, err
	}
	return &Fleet{
		roster: r, desk: desk, packer: parcel.Packer{Box: r.ws.Box, Content: q.Content, Owner: owner},
		held: semaphore.NewWeighted(parcel.MaxResult), inbox: map[int][]*delivery{},
	}, nil
}

// View says how the queue stands.
func (f *Fleet) View() queue.View { return f.desk.View() }

// Show stores that for the project's readers. One goroutine may call it.
func (f *Fleet) Show(ctx context.Context) error {
	census := f.View().Census
	if reflect.DeepEqual(census, f.shown) {
		return nil
	}
	f.shown = census
	return f.roster.ws.Store.SetCensus(ctx, store.AsJSON(&census))
}

// Close leaves the rounds that are out to the workers, and their results to the next run.
func (f *Fleet) Close() { f.desk.Close() }

// Finish deletes all that the project has in the queue.
func (f *Fleet) Finish(ctx context.Context) error {
	if err := f.desk.Finish(ctx); err != nil {
		return err
	}
	return f.roster.ws.Store.LeaveFleet(ctx)
}

// Outstanding returns the campaign's rounds that an earlier process handed out. Of other campaigns'
// it stores what has arrived, and calls the rest off.
func (f *Fleet) Outstanding(ctx context.Context, campaign int) (out []round.Round, err error) {
	rounds, err := f.roster.ws.Store.UnfinishedRounds(ctx)
	failures := make([]error, len(rounds))
	var group sync.WaitGroup
	for i, ran := range rounds {
		if ran.Out() && ran.CampaignID == campaign {
			out = append(out, ran)
		} else if ran.Out() {
			group.Go(func() { _, failures[i] = f.collect(ctx, ran, false) })
		}
	}
	group.Wait()
	return out, errors.Join(append(failures, err)...)
}

// Await waits for a round that is out, and stores it.
func (f *Fleet) Await(ctx context.Context, ran round.Round) (Result, error) {
	return f.collect(ctx, ran, true)
}

// basis is equal for rigs whose binaries have the same edges and counters.
func basis(ctx context.Context, rig harness.Rig) (string, error) {
	program, err := rig.Program(ctx)
	return fmt.Sprint(rig.Library.Key, " ", rig.Revision.ID, " ", program.Binary.Name), err
}

func (f *Fleet) prepare(ctx context.Context, order round.Order, job round.Job) (play, error) {
	whole := parcel.Job{Round: job}
	var err error
	if whole.Basis, err = basis(ctx, order.Rig); err != nil {
		return nil, err
	}
	if whole.Replay, err = order.Rig.Program(ctx); err != nil {
		return nil, err
	}
	if whole.Coverage, err = order.Rig.Binary(ctx, build.Coverage); err != nil {
		return nil, err
	}
	if whole, err = f.packer.Pack(ctx, whole, order.Seeds); err != nil {
		return nil, err
	}
	return func(ctx context.Context, ran round.Round) (Result, error) {
		if err := f.desk.Offer(ctx, ran.ID, whole); err != nil {
			return f.fail(ctx, ran, fmt.Errorf("the queue did not take it: %w", err))
		}
		return f.Await(ctx, ran)
	}, nil
}

func (f *Fleet) collect(ctx context.Context, ran round.Round, patient bool) (Result, error) {
	standing, err := f.follow(ctx, ran.ID, patient)
	switch ran.Worker = standing.Worker; {
	case err != nil:
		return Result{Round: ran}, err
	case standing.GivenUp():
		f.packer.Doubt()
		return f.fail(ctx, ran, fmt.Errorf("no worker could run it; the last was %s", standing.Failure))
	case !standing.Delivered():
		return f.callOff(ctx, ran, "it was called off")
	}
	weight := min(standing.Size, parcel.MaxResult)
	if err := f.held.Acquire(ctx, weight); err != nil {
		return Result{Round: ran}, err
	}
	defer f.held.Release(weight)
	result, err := f.desk.Result(ctx, standing, round.Duration(ran.Planned))
	if err != nil {
		return f.fail(ctx, ran, fmt.Errorf("the result of %s is refused, since %w", ran.Worker, err))
	}
	if ran, err = f.receive(ctx, ran, result); err != nil {
		return Result{Round: ran}, err
	}
	return Result{ran, result.Failed}, f.desk.Forget(ctx, ran.ID)
}

// follow publishes a round's progress until it is over. If it is not patient, it only looks once.
func (f *Fleet) follow(ctx context.Context, roundID int, patient bool) (queue.Standing, error) {
	news, stop := f.desk.Watch(roundID)
	defer stop()
	var shown store.SetRoundProgressParams
	for {
		select {
		case <-ctx.Done():
			return queue.Standing{}, ctx.Err()
		case standing := <-news:
			if standing.Over() || !patient {
				return standing, nil
			}
			progress := store.SetRoundProgressParams{ID: roundID}
			if standing.Running() {
				progress.Worker, progress.Seconds, progress.Execs = standing.Worker, standing.Seconds, standing.Execs
			}
			if progress != shown {
				shown, _ = progress, f.roster.ws.Store.SetRoundProgress(ctx, progress) // it is for show
			}
		}
	}
}

func (f *Fleet) fail(ctx context.Context, ran round.Round, cause error) (Result, error) {
	if ctx.Err() != nil { // the round is not at fault, and stays out
		return Result{Round: ran}, ctx.Err()
	}
	result, err := f.callOff(ctx, ran, fmt.Sprintf("%.1000s", cause))
	result.Failed = true
	return result, err
}

// callOff ends a round of which nothing came, so that its time goes to others.
func (f *Fleet) callOff(ctx context.Context, ran round.Round, why string) (Result, error) {
	ran, err := f.roster.callOff(ctx, ran, why)
	if err == nil {
		err = f.desk.Forget(ctx, ran.ID)
	}
	return Result{Round: ran}, err
}
