package campaign

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"harrow/internal/fuzz/harness"
	"harrow/internal/state/workspace"
)

// allowance keeps a short campaign from spending many minutes on building harnesses that would
// each get a second or two. It runs from when the first is ready, which pays for the library too.
type allowance struct {
	ws     *workspace.Workspace
	length time.Duration // 0 for no limit
	ends   atomic.Pointer[time.Time]
}

func (c *Campaign) newAllowance() *allowance {
	a := &allowance{ws: c.ws}
	if fuzzTime := c.options.Limits.FuzzTime; fuzzTime > 0 {
		a.length = max(time.Minute, 2*fuzzTime)
	}
	return a
}

// spend does the work on a harness, unless that is new and the time is over.
func (a *allowance) spend(ctx context.Context, h harness.Harness, work func() error) error {
	if ends := a.ends.Load(); ends != nil && h.State == harness.Chosen && time.Now().After(*ends) {
		return a.ws.FallShort(ctx, workspace.UnfuzzedHarness, fmt.Sprintf(
			"the harness %s waits for the next campaign, since building the others took over %s; a longer --fuzz-time allows more", h.Name, a.length))
	}
	if err := work(); err != nil || a.length == 0 || h.State != harness.Chosen {
		return err
	}
	h, err := a.ws.Store.Harness(ctx, h.ID)
	if h.State == harness.Admitted {
		a.ends.CompareAndSwap(nil, new(time.Now().Add(a.length)))
	}
	return err
}
