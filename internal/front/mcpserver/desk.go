package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/flow/agent"
	"harrow/internal/flow/campaign"
	"harrow/internal/flow/plan"
	"harrow/internal/flow/report"
	"harrow/internal/fuzz/harness"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// desk is where one call of a tool works.
type desk struct {
	agent.Assignment
	ws      *workspace.Workspace
	dir     sandbox.Dir       // keeps drafts and the shell's files between calls
	outside *campaign.Options // nil for the agent planner
	step    *step             // nil for an outside client
	before  []report.Row      // the findings as an outside client's call found them

	out        strings.Builder
	submission *agent.Submission
}

// step is what the calls of one step of the agent planner share. They come one at a time.
type step struct {
	refusals int // of patches
}

func (d *desk) say(format string, args ...any) { fmt.Fprintf(&d.out, format+"\n", args...) }

// sayFirst writes the first of many lines, and how many there were if that is not all.
func (d *desk) sayFirst(limit int, lines []string) {
	for _, line := range lines[:min(limit, len(lines))] {
		d.say("%s", line)
	}
	if len(lines) > limit {
		d.say("... and %d more", len(lines)-limit)
	}
}

// within keeps a planner's step from handing in results for another's subject, which would be lost.
func (d *desk) within(subject string) error {
	if d.outside == nil && subject != d.Subject {
		return fmt.Errorf("this step takes results for %s, not for %s", d.Subject, subject)
	}
	return nil
}

// handIn makes a result that passed its checks the planner's proposal. An outside client's goes
// to accept instead, in the campaign that is under way.
func (d *desk) handIn(ctx context.Context, submission agent.Submission, accept func(*campaign.Campaign) error) error {
	if d.outside == nil {
		d.submission = &submission
		d.say("Handed in.")
		return nil
	}
	c, err := d.campaign(ctx)
	if err != nil {
		return err
	}
	return accept(c)
}

func (d *desk) campaign(ctx context.Context) (*campaign.Campaign, error) {
	c, err := campaign.Join(ctx, d.ws, *d.outside)
	if errors.Is(err, campaign.ErrFinished) {
		return nil, hint.Wrap(err, "call start_campaign, which begins the next from what is stored")
	}
	return c, err
}

// act hands in actions on a harness that is in use.
func (d *desk) act(ctx context.Context, h harness.Harness, actions ...plan.Action) error {
	if err := d.within(h.Name); err != nil {
		return err
	}
	return d.handIn(ctx, agent.Submission{Actions: actions}, func(c *campaign.Campaign) error {
		for _, action := range actions {
			done, err := c.Act(ctx, h.ID, action)
			if err != nil {
				return err
			}
			d.say("%s", describeAction(done))
		}
		return d.sayStanding(ctx)
	})
}

// inUse returns an admitted harness and its revision.
func (d *desk) inUse(ctx context.Context, name string) (harness.Harness, harness.Revision, error) {
	h, err := store.OrZero(d.ws.Store.HarnessNamed(ctx, name))
	if err != nil {
		return h, harness.Revision{}, err
	}
	if h.State != harness.Admitted {
		return h, harness.Revision{}, hint.Wrap(fmt.Errorf("no harness in use is named %q", name), "get_status lists them; a new harness takes its seeds with it")
	}
	return d.ws.Store.InUse(ctx, h.ID)
}
