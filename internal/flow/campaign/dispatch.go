package campaign

import (
	"context"
	"slices"
	"time"

	"harrow/internal/flow/roster"
	"harrow/internal/fuzz/round"
)

const (
	// dispatchEvery is how often the scheduler looks for workers that have come or fallen idle.
	dispatchEvery = 200 * time.Millisecond
	// longestOverhang bounds how long a worker fuzzes on after the round that it joined.
	longestOverhang = time.Minute
)

// dispatcher is the scheduler's state for rounds that run on a queue's workers. They take none of
// this machine's cores, which are left to triage and the planner's actions.
type dispatcher struct {
	fleet    *roster.Fleet
	out      int       // rounds
	rested   time.Time // until then the rounds are not read again
	shown    time.Time
	triaging bool // for a round that joined another
}

// enlist joins the queue, and takes up the rounds that an earlier process handed out.
func (s *scheduler) enlist(ctx context.Context) (err error) {
	if s.fleet, err = s.roster().Fleet(ctx, s.options.Queue); err != nil {
		return err
	}
	s.policy.staggered, s.shown = true, time.Now()
	outstanding, err := s.fleet.Outstanding(ctx, s.ID)
	if err != nil {
		return err
	}
	for _, r := range outstanding {
		spec := s.spec(r.HarnessID, r.Kind, round.Duration(r.Planned))
		s.budget.settle(round.Duration(r.Seconds), r.Planned) // its whole time is set aside again
		s.handOut(ctx, spec, spec.Duration, func(ctx context.Context) (roster.Result, error) { return s.fleet.Await(ctx, r) })
	}
	return nil
}

// discharge leaves the queue, and measures each corpus here: workers' counters also hold inputs that it has dropped since.
func (s *scheduler) discharge(ctx context.Context) error {
	if err := s.fleet.Finish(ctx); err != nil {
		return err
	}
	contenders, err := s.contenders(ctx)
	for _, c := range contenders {
		if err == nil && len(c.ladder) > 0 {
			_, _, err = s.roster().Tidy(ctx, c.ID, 0)
			err = s.tolerate(ctx, c.Name, "measuring", err)
		}
	}
	return err
}

// dispatch hands out rounds until the campaign has its share of the workers.
func (s *scheduler) dispatch(ctx context.Context) error {
	view, began := s.fleet.View(), time.Now()
	if since := began.Sub(s.shown); since >= time.Second {
		if s.shown = began; view.Running == 0 && (view.Waiting > 0 || view.WaitsFor != "") {
			s.waited.Add(int64(since))
		}
		if err := s.fleet.Show(ctx); err != nil {
			return err
		}
	}
	if s.out >= view.Share || s.budget.spent() || s.pending > 0 && began.Before(s.rested) {
		return nil
	}
	contenders, err := s.contenders(ctx)
	if err != nil {
		return err
	}
	s.rested = time.Now().Add(min(5*time.Since(began), 5*time.Second)) // a large fleet makes many rounds to read
	for s.out < view.Share {
		next, ok := s.next(contenders, view.Share-s.out)
		if !ok {
			break
		}
		c := &contenders[slices.IndexFunc(contenders, func(c contender) bool { return c.ID == next.harness })]
		spec := s.spec(next.harness, next.kind, next.duration)
		spec.Fleet = s.fleet
		s.handOut(ctx, spec, s.policy.length(*c, len(contenders)), func(ctx context.Context) (roster.Result, error) { return s.roster().Run(ctx, spec) })
		state := s.running[c.ID]
		c.cores, c.until, c.overhang = state.cores, state.until, state.overhang
	}
	return nil
}

// handOut starts a round whose time has been taken from the budget. Those that join it may last as long as usual.
func (s *scheduler) handOut(ctx context.Context, spec roster.Spec, usual time.Duration, run func(context.Context) (roster.Result, error)) {
	s.out++
	s.occupy(spec, min(usual, longestOverhang))
	s.start(ctx, func(ctx context.Context) func() error {
		result, err := run(ctx)
		s.budget.settle(spec.Duration, result.Seconds)
		return func() error {
			s.out--
			if ok, err := s.vacate(ctx, spec, result, err); !ok {
				return err
			}
			s.digestLater(spec, result.Round)
			return nil
		}
	})
}

// digestLater queues what follows a round as a chore, unless the like is queued, so that no worker waits for it.
func (s *scheduler) digestLater(spec roster.Spec, r round.Round) {
	leads := spec.Kind.Leads() && !s.advising[spec.Harness]
	switch {
	case r.Execs == 0:
		return
	case leads:
		s.advising[spec.Harness] = true
	case s.triaging || r.Crashes+r.Hangs == 0:
		return
	default:
		s.triaging = true
	}
	s.chores = append(s.chores, func(ctx context.Context) func() error {
		err := s.digest(ctx, spec, r)
		return func() error {
			if !leads {
				s.triaging = false
			} else if s.advising[spec.Harness] = false; err == nil && s.wantsAdvice(spec) {
				s.consult(ctx, r)
			}
			return s.tolerate(ctx, "", "triage", err)
		}
	})
}
