package campaign_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"harrow/internal/flow/campaign"
	"harrow/internal/flow/plan"
	"harrow/internal/flow/rules"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/store"
	"harrow/internal/testbed/staged"
	"harrow/internal/usage/synth"
)

// pile is a library with a dozen ways to add one item, and a branch that only a high pile takes.
func pile(height int) fstest.MapFS {
	header := "typedef struct pile pile;\npile *pile_parse(const char *text, unsigned long size);\nvoid pile_free(pile *p);\n"
	source := fmt.Sprintf(`#include <stdlib.h>
#include "pile.h"
struct pile { int height, toppled; };
pile *pile_parse(const char *text, unsigned long size) { return size ? calloc(1, sizeof(pile)) : NULL; }
void pile_free(pile *p) { free(p); }
static void add(pile *p) {
    if (++p->height > %d)
        p->toppled = 1;
}
`, height)
	for i := range 12 {
		header += fmt.Sprintf("void pile_add%d(pile *p);\n", i)
		source += fmt.Sprintf("void pile_add%d(pile *p) { add(p); }\n", i)
	}
	return fstest.MapFS{"pile.h": {Data: []byte(header)}, "pile.c": {Data: []byte(source)}}
}

func TestARivalReplacesAStalledHarnessOnlyIfItReachesMore(t *testing.T) {
	for _, c := range []struct {
		height, slots int
		outcome       string
	}{{16, 32, "kept"}, {1000, 16, "rejected: it measures no better"}} {
		t.Run(c.outcome, func(t *testing.T) {
			t.Parallel()
			ctx, p := t.Context(), staged.New(t, pile(c.height))
			planner, limits := rules.New(p.Workspace), campaign.DefaultLimits()
			limits.FuzzTime = 10 * time.Second
			run, err := campaign.Begin(ctx, p.Workspace, campaign.Options{Planner: planner, Limits: limits, Jobs: 1})
			staged.Must(t, err)
			target := synth.Target{Name: "pile", Entry: []string{"pile_parse"}}
			first, err := planner.Harness(ctx, plan.HarnessRequest{Target: target})
			staged.Must(t, err)
			if rejection, err := run.Submit(ctx, target, first); rejection != nil || err != nil {
				t.Fatal(rejection, err)
			}
			h, err := p.Store.HarnessNamed(ctx, target.Name)
			staged.Must(t, err)

			request := plan.ImproveRequest{Harness: h, Round: round.Round{CampaignID: run.ID}}
			advice, err := planner.Improve(ctx, request)
			if err != nil || len(advice.Actions) != 1 {
				t.Fatalf("%d actions (%v)", len(advice.Actions), err)
			}
			done, err := run.Act(ctx, h.ID, advice.Actions[0])
			staged.Must(t, err)
			_, current, err := p.Store.InUse(ctx, h.ID)
			if err != nil || !strings.HasPrefix(done.Outcome, c.outcome) || current.Layout.Slots != c.slots {
				t.Errorf("%q, with %d slots (%v)", done.Outcome, current.Layout.Slots, err)
			}
			request.History = []store.Action{done}
			if advice, err := planner.Improve(ctx, request); err != nil || len(advice.Actions) > 0 {
				t.Errorf("it is tried again (%v)", err)
			}
		})
	}
}

func TestHarnessesThatAShortCampaignHasNoTimeForWaitAndAreNamed(t *testing.T) {
	t.Parallel()
	ctx, p := t.Context(), staged.New(t, pile(2))
	run, err := campaign.Begin(ctx, p.Workspace, campaign.Options{Planner: rules.New(p.Workspace), Limits: campaign.DefaultLimits(), Jobs: 1})
	staged.Must(t, err)
	for _, name := range []string{"first", "second"} {
		_, err := p.Store.AddHarness(ctx, harness.Generated, synth.Target{Name: name, Entry: []string{"pile_parse"}})
		staged.Must(t, err)
	}
	staged.Must(t, run.SpendAll(ctx, time.Nanosecond))
	status, err := p.Status(ctx)
	if err != nil || len(status.Harnesses) != 1 || len(status.Incomplete) != 1 || !strings.Contains(status.Incomplete[0].Detail, "second waits") {
		t.Fatalf("%+v (%v)", status, err)
	}
	staged.Must(t, run.SpendAll(ctx, time.Nanosecond))
	if admitted, err := p.Store.AdmittedHarnesses(ctx); len(admitted) != 2 || err != nil {
		t.Errorf("after another turn, %d are admitted (%v)", len(admitted), err)
	}
}
