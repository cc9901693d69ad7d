package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"harrow/internal/base/hint"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/flow/plan"
	"harrow/internal/flow/report"
	"harrow/internal/flow/roster"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

const (
	// maxFailures is how many rounds in a row may fail before a harness sits out the campaign.
	maxFailures = 2
	// adviceWait is how long a core waits for the planner. The rules answer within it, so the
	// next round has their advice; a model thinks on while fuzzing continues.
	adviceWait = 3 * time.Second
)

// scheduler hands out the cores. All its state belongs to the goroutine of its loop: tasks
// report back by returning a function for the loop to call.
type scheduler struct {
	*Campaign
	dispatcher
	policy   policy
	free     int
	pending  int // tasks under way, with a core or without
	reports  chan func() error
	chores   []task // waiting for a core, ahead of any round
	running  map[int]contender
	advising map[int]bool
	failures map[int]int
	trouble  string // the last failed round's
}

// task is work for another goroutine. The loop calls what it returns.
type task func(context.Context) (report func() error)

// fuzzAll runs rounds until every harness is done or the time is spent. If extend is set, new
// harnesses are written once fuzzing is under way.
func (c *Campaign) fuzzAll(ctx context.Context, extend bool) (err error) {
	if err := c.enter(ctx, store.StageFuzz); err != nil {
		return err
	}
	s := &scheduler{
		Campaign: c, free: c.options.Jobs, reports: make(chan func() error),
		policy:  policy{limits: c.options.Limits, cmpLog: !slices.Contains(c.options.Without, round.CmpLog)},
		running: map[int]contender{}, advising: map[int]bool{}, failures: map[int]int{},
	}
	if s.policy.cmpLog {
		if s.policy.cmpLog, err = c.roster().RepaysCmpLog(ctx); err != nil {
			return err
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	var tick <-chan time.Time
	if c.options.Queue != nil {
		if err = s.enlist(ctx); s.fleet != nil {
			defer s.fleet.Close()
		}
		tick = time.Tick(dispatchEvery)
	}
	if err == nil {
		err = s.fill(ctx)
	}
	if extend && err == nil {
		s.start(ctx, failsWith(c.extend))
	}
	for s.pending > 0 {
		if err != nil {
			stop()
		}
		select {
		case report := <-s.reports:
			s.pending--
			err = cmp.Or(err, report())
		case <-tick:
		}
		if err == nil {
			err = s.fill(ctx)
		}
	}
	if err == nil && s.fleet != nil {
		err = s.discharge(ctx)
	}
	if err != nil {
		return err
	}
	return s.verdict(ctx)
}

func failsWith(work func(context.Context) error) task {
	return func(ctx context.Context) func() error {
		err := work(ctx)
		return func() error { return err }
	}
}

// start runs a task that needs no core.
func (s *scheduler) start(ctx context.Context, t task) {
	s.pending++
	go func() { s.reports <- t(ctx) }()
}

func (s *scheduler) startOnCore(ctx context.Context, t task) {
	s.free--
	s.start(ctx, func(ctx context.Context) func() error {
		report := t(ctx)
		return func() error {
			s.free++
			return report()
		}
	})
}

// fill gives every free core something to do, if there is anything.
func (s *scheduler) fill(ctx context.Context) error {
	for ; s.free > 0 && len(s.chores) > 0; s.chores = s.chores[1:] {
		s.startOnCore(ctx, s.chores[0])
	}
	if s.fleet != nil {
		return s.dispatch(ctx)
	}
	for s.free > 0 {
		contenders, err := s.contenders(ctx)
		if err != nil {
			return err
		}
		next, ok := s.next(contenders, s.free)
		if !ok {
			return nil
		}
		spec := s.spec(next.harness, next.kind, next.duration)
		s.occupy(spec, 0)
		s.startOnCore(ctx, s.round(spec))
	}
	return nil
}

// next chooses the round for one of the free cores, and takes its time from the budget.
func (s *scheduler) next(contenders []contender, free int) (choice, bool) {
	s.policy.late = s.past(untilImproved)
	next, ok := s.policy.choose(contenders, time.Now())
	if !ok {
		return next, false
	}
	if s.options.Limits.FuzzTime > 0 {
		next.duration = min(next.duration, max(shortestFirst, s.budget.share(free)))
	}
	next.duration = s.budget.take(next.duration)
	return next, next.duration > 0
}

// occupy notes that a round begins.
func (s *scheduler) occupy(spec roster.Spec, overhang time.Duration) {
	state := s.running[spec.Harness]
	if state.cores++; spec.Kind != round.Parallel {
		state.until, state.overhang = time.Now().Add(spec.Duration), overhang
	}
	s.running[spec.Harness] = state
}

// vacate notes how a round has ended, and reports whether it went well.
func (s *scheduler) vacate(ctx context.Context, spec roster.Spec, result roster.Result, cause error) (bool, error) {
	state := s.running[spec.Harness]
	if state.cores--; spec.Kind != round.Parallel {
		state.until, state.overhang = time.Time{}, 0
	}
	s.running[spec.Harness] = state
	if cause != nil || result.Failed {
		return false, s.failed(ctx, spec, result, cause)
	}
	s.failures[spec.Harness] = 0
	return true, nil
}

func (s *scheduler) wantsAdvice(spec roster.Spec) bool {
	return spec.Kind.Leads() && !s.advising[spec.Harness] && !s.budget.spent() && !s.past(untilImproved)
}

func (s *scheduler) contenders(ctx context.Context) ([]contender, error) {
	harnesses, err := s.ws.Store.AdmittedHarnesses(ctx)
	if err != nil {
		return nil, err
	}
	rounds, err := s.ws.Store.CampaignRounds(ctx, s.ID)
	var contenders []contender
	for _, h := range harnesses {
		if s.failures[h.ID] < maxFailures && s.wants(h) && !s.aim.resting[h.ID] {
			c := s.running[h.ID]
			c.Harness = h
			c.ladder = slices.DeleteFunc(slices.Clone(rounds), func(r round.Round) bool { return r.HarnessID != h.ID })
			c.opened = len(c.ladder) > 0 && c.ladder[0].ID == rounds[0].ID && round.Duration(rounds[0].Planned) == opening(s.options.Limits)
			contenders = append(contenders, c)
		}
	}
	return contenders, err
}

func (s *scheduler) round(spec roster.Spec) task {
	return func(ctx context.Context) func() error {
		result, err := s.fuzz(ctx, spec)
		return func() error {
			ok, err := s.vacate(ctx, spec, result, err)
			if ok && s.wantsAdvice(spec) {
				s.consult(ctx, result.Round)
			}
			return err
		}
	}
}

func (s *scheduler) failed(ctx context.Context, spec roster.Spec, result roster.Result, cause error) error {
	h, err := s.ws.Store.Harness(ctx, spec.Harness)
	if err := cmp.Or(err, s.tolerate(ctx, h.Name, "a round", cause)); err != nil {
		return cmp.Or(cause, err)
	}
	if s.trouble = result.Note; cause != nil {
		s.trouble = cause.Error()
	}
	if spec.Kind.OnCmpLog() { // the harness may be fine without it
		s.policy.cmpLog = false
		return s.ws.Note(ctx, h.Name, "CmpLog is left out from here on: "+s.trouble)
	}
	if state := s.running[h.ID]; spec.Kind == round.Parallel { // the round that it joined is the one that counts
		if !state.until.IsZero() {
			state.until, state.overhang = time.Now(), 0
		}
		s.running[h.ID] = state
		return nil
	}
	if s.failures[h.ID]++; s.failures[h.ID] == maxFailures {
		return s.ws.FallShort(ctx, workspace.UnfuzzedHarness, fmt.Sprintf("the harness %s sits out the rest of the campaign, since %d rounds in a row failed", h.Name, maxFailures))
	}
	return nil
}

// consult asks the planner in the background, and queues its actions as a chore. Until it has
// answered or adviceWait is over, the core that ran the round stays free for them.
func (s *scheduler) consult(ctx context.Context, r round.Round) {
	s.advising[r.HarnessID] = true
	queued := make(chan struct{})
	s.startOnCore(ctx, func(context.Context) func() error {
		select {
		case <-queued:
		case <-time.After(adviceWait):
		}
		return func() error { return nil }
	})
	s.start(ctx, func(ctx context.Context) func() error {
		proposal, err := s.advise(ctx, r)
		return func() error {
			s.chores = append(s.chores, s.carryOut(r.HarnessID, proposal))
			close(queued)
			return s.tolerate(ctx, "", "asking the planner", err)
		}
	})
}

func (s *scheduler) carryOut(harnessID int, proposal plan.ImproveProposal) task {
	return func(ctx context.Context) func() error {
		var err error
		for _, action := range proposal.Actions {
			done, failure := s.Act(ctx, harnessID, action)
			if err = s.tolerate(ctx, done.Harness, string(action.Kind), failure); err != nil {
				break
			}
		}
		return func() error {
			s.advising[harnessID] = false
			return err
		}
	}
}

// verdict fails a campaign in which nothing could be fuzzed.
func (s *scheduler) verdict(ctx context.Context) error {
	if contenders, err := s.contenders(ctx); len(contenders) > 0 || err != nil {
		return err
	}
	harnesses, err := s.ws.Store.Harnesses(ctx)
	if err != nil {
		return err
	}
	if len(harnesses) > 0 { // one that fails on every input may have met a real bug, and that is a result
		if err := s.Conclude(ctx); err != nil {
			return err
		}
		rows, err := report.Findings(ctx, s.ws)
		if err != nil || s.trouble == "" && len(report.Failing(rows, sanitizer.Low, false)) > 0 {
			return err
		}
	}
	if s.trouble != "" {
		return errors.Join(s.enter(ctx, store.StageFuzz),
			hint.Wrap(errors.New("no harness could be fuzzed: "+s.trouble), "`harrow doctor` checks the toolchain; running again resumes"))
	}
	cause, view := errors.New("found no entry point: no public function takes bytes from outside"), "`harrow api` shows what Harrow understood"
	if len(harnesses) > 0 {
		cause, view = fmt.Errorf("no harness was admitted; %s: %s", harnesses[0].Name, harnesses[0].Reason), "`harrow status` gives each one's reason"
	}
	return errors.Join(s.enter(ctx, store.StageHarnesses),
		hint.Wrap(cause, "%s; correct a contract or name a harness in harrow.yaml (docs/configuration.md)", view))
}
