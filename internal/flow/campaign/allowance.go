package campaign

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"harrow/internal/fuzz/harness"
	"harrow/internal/state/workspace"
)

// allowance keeps a short campaign from spending many minutes on all that is not fuzzing. The project's
// own build counts for up to a quarter of it. What there is no time for is reported, and waits for the next campaign.
type allowance struct {
	length time.Duration // 0 for no limit
	began  time.Time
	fuzzed time.Duration // before that
}

// mark is the part of the allowance by which a kind of work ends.
type mark float64

const (
	untilAdopted  mark = 0.3
	untilWritten  mark = 0.4
	untilDriven   mark = 0.62 // harnesses of the project's programs
	untilImproved mark = 0.7  // triage and revisions between rounds
	untilTriaged  mark = 0.85
	untilTested   mark = 0.92
	untilOver     mark = 1
)

func (c *Campaign) startAllowance(building time.Duration) {
	c.allowance = allowance{fuzzed: c.budget.taken()}
	if fuzzTime := c.options.Limits.FuzzTime; fuzzTime > 0 {
		c.allowance.length = 7 * max(30*time.Second, fuzzTime)
	}
	c.allowance.began = time.Now().Add(-min(building, c.allowance.length/4))
}

// left returns the time until a mark, but no less than least. It is 0 for no limit.
func (c *Campaign) left(until mark, least time.Duration) time.Duration {
	a := c.allowance
	if a.length == 0 {
		return 0
	}
	spent := time.Since(a.began) - time.Duration(c.waited.Load()) - (c.budget.taken()-a.fuzzed)/time.Duration(c.options.Jobs)
	return max(least, time.Duration(float64(a.length)*float64(until))-spent)
}

func (c *Campaign) past(until mark) bool { return c.allowance.length > 0 && c.left(until, 0) == 0 }

// stint is the work on the new harnesses of one origin. However late it is, it goes on until one is admitted.
type stint struct {
	*Campaign
	until    mark
	admitted atomic.Bool
}

func (c *Campaign) newStint(until mark) *stint { return &stint{Campaign: c, until: until} }

// spend does the work on a harness, unless that is new and the time is over.
func (s *stint) spend(ctx context.Context, h harness.Harness, work func() error) error {
	if h.State != harness.Chosen {
		return work()
	}
	if !s.wants(h) {
		return nil
	}
	if s.admitted.Load() && len(s.options.Limits.Harnesses) == 0 && s.past(s.until) {
		return s.ws.FallShort(ctx, workspace.UnfuzzedHarness, fmt.Sprintf(
			"the harness %s waits for the next campaign, since building the others took too long; a longer --fuzz-time allows more", h.Name))
	}
	if err := work(); err != nil {
		return err
	}
	h, err := s.ws.Store.Harness(ctx, h.ID)
	if h.State == harness.Admitted {
		s.admitted.Store(true)
	}
	return err
}

// allowMending fails once a new harness that fails on every input has had its time, if others can be
// fuzzed. Each try takes a triage, and what that has taught is kept for the next campaign.
func (c *Campaign) allowMending(ctx context.Context, h harness.Harness) error {
	if h.State != harness.Chosen || len(c.options.Limits.Harnesses) > 0 || !c.past(untilWritten) {
		return nil
	}
	admitted, err := c.ws.Store.AdmittedHarnesses(ctx)
	if len(admitted) == 0 || err != nil {
		return err
	}
	return errors.New("it fails on every input, and mending that waits for the next campaign; a longer --fuzz-time allows more")
}
