package campaign

import (
	"context"
	"fmt"
	"slices"
	"time"

	"harrow/internal/flow/plan"
	"harrow/internal/flow/roster"
	"harrow/internal/fuzz/harness"
	"harrow/internal/state/store"
)

const (
	// maxPrograms is how many of the project's programs one build has tried.
	maxPrograms = 8
	// A program is tried if it can lead to this part of the library, where nothing has run. A short campaign asks for more.
	someOfLibrary, muchOfLibrary = 20, 3
	shortCampaign                = 5 * time.Minute
	// searchTime is how long command lines are tried for one program.
	searchTime, longSearchTime = 5 * time.Second, 20 * time.Second
	// leastProgramGain is the branches without which a program's harness does not repay its slower runs.
	leastProgramGain = 10
)

// drivePrograms makes harnesses of the project's own programs, where the others have left much of the library unreached.
func (c *Campaign) drivePrograms(ctx context.Context) error {
	step := "programs/" + c.ws.BuildKey()
	if done, err := c.ws.Store.StepDone(ctx, step); done || err != nil || len(c.options.Limits.Harnesses) > 0 || c.options.Limits.Since != "" {
		return err
	}
	tried, idle := map[string]bool{}, []string(nil)
	for n := range maxPrograms {
		p, found, err := c.nextProgram(ctx, tried)
		if err != nil {
			return err
		}
		if !found {
			break
		}
		if !c.ws.Box.Protects() {
			return c.ws.Note(ctx, "", "the project's programs are not fuzzed without the sandbox, since they may write or run what their input says")
		}
		if n > 0 && c.past(untilDriven) {
			return c.ws.Note(ctx, "", "there was no time to try "+p.Target.Program+" as a harness; the next campaign does")
		}
		tried[p.Target.Program] = true
		kept, err := c.driveProgram(ctx, p)
		if err := c.tolerate(ctx, "", "trying "+p.Target.Program, err); err != nil {
			return err
		}
		if !kept {
			idle = append(idle, p.Target.Program)
			continue
		}
		for _, main := range idle { // what this one wrote may be the sample that they lacked
			delete(tried, main)
		}
		idle = nil
	}
	return c.ws.Store.FinishStep(ctx, step, c.ID)
}

func (c *Campaign) isShort() bool {
	return c.options.Limits.FuzzTime > 0 && c.options.Limits.FuzzTime < shortCampaign
}

func (c *Campaign) nextProgram(ctx context.Context, tried map[string]bool) (roster.Program, bool, error) {
	library, err := c.ws.Library(ctx)
	if err != nil {
		return roster.Program{}, false, err
	}
	programs, lines, err := c.roster().Programs(ctx)
	part := someOfLibrary
	if c.isShort() {
		part = muchOfLibrary
	}
	// The index has no template that is not instantiated, and a program's main is its project's main job.
	unweighed := len(library.Units) == 0 && len(tried) < maxPrograms/2 || library.Program
	i := slices.IndexFunc(programs, func(p roster.Program) bool {
		return !tried[p.Target.Program] && (unweighed || part*p.Lines >= lines && p.Lines > 0)
	})
	if i < 0 || err != nil {
		return roster.Program{}, false, err
	}
	return programs[i], true, nil
}

// driveProgram reports whether the program's harness is now in use.
func (c *Campaign) driveProgram(ctx context.Context, p roster.Program) (kept bool, err error) {
	budget := longSearchTime
	if c.isShort() {
		budget = searchTime
	}
	before, err := c.ws.Products()
	if err != nil {
		return false, err
	}
	draft, why, err := c.roster().TryProgram(ctx, p, budget)
	if err != nil {
		return false, err
	}
	if why != "" {
		return false, c.logRejection(ctx, harness.Harness{Name: p.Target.Name, Target: p.Target}, why)
	}
	h, err := c.ws.Store.AddHarness(ctx, harness.Generated, p.Target)
	if err != nil {
		return false, err
	}
	verdict, err := c.submit(ctx, h, draft)
	if err := c.settle(ctx, h, draft.Author, verdict, err); err != nil || verdict.Rejection != nil {
		return false, err
	}
	if library, err := c.ws.Library(ctx); err != nil {
		return false, err
	} else if verdict.Seconds == 0 && verdict.Gain < leastProgramGain && !library.Program {
		return false, c.roster().Retire(ctx, h.ID, fmt.Sprintf("it adds only %d branches to the other harnesses", verdict.Gain))
	}
	return true, c.shareProducts(ctx, h, len(before))
}

// shareProducts offers what a program has written to the harnesses of the library's API, unless the time is over.
func (c *Campaign) shareProducts(ctx context.Context, maker harness.Harness, had int) error {
	products, err := c.ws.Products()
	if len(products) == had || c.isShort() || err != nil {
		return err
	}
	admitted, err := c.ws.Store.AdmittedHarnesses(ctx)
	for _, h := range slices.DeleteFunc(admitted, func(h harness.Harness) bool { return h.Target.Program != "" }) {
		current, err := c.ws.Store.Revision(ctx, h.RevisionID)
		if err != nil {
			return err
		}
		action := plan.Action{Kind: store.AddSeeds, Author: plan.Builtin, Reason: maker.Name + " has written files that the library may read"}
		for _, product := range products {
			action.Seeds = append(action.Seeds, current.Layout.Seed(product.Data))
		}
		if _, err := c.Act(ctx, h.ID, action); err != nil {
			return err
		}
	}
	return err
}
