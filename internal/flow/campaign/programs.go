package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"harrow/internal/flow/plan"
	"harrow/internal/flow/roster"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/state/store"
)

const (
	// maxPrograms is how many of the project's programs are tried on one build.
	maxPrograms = 16
	// templatePrograms is how many are tried on a library of headers, whatever has run.
	templatePrograms = 4
	// A program is tried if it can lead to leastShare of the library, where nothing has run. A short
	// campaign begins with that only if startShare of it has not, and ends once less than stopShare has not.
	leastShare, startShare, stopShare = 0.05, 0.4, 0.25
	shortCampaign                     = 5 * time.Minute
	// searchTime is how long command lines are tried for one program.
	searchTime, longSearchTime = 5 * time.Second, 20 * time.Second
	// leastForPrograms is the time that they get however late it is.
	leastForPrograms = 20 * time.Second
	// leastProgramGain is the branches without which a program's harness does not repay its slower runs.
	leastProgramGain = 10
)

// drivePrograms makes harnesses of the project's own programs, where the others have left much of the library unreached.
func (c *Campaign) drivePrograms(ctx context.Context) error {
	step := "programs/" + c.ws.BuildKey()
	if done, err := c.ws.Store.StepDone(ctx, step); done || err != nil || len(c.options.Limits.Harnesses) > 0 || c.options.Limits.Since != "" {
		return err
	}
	// A tool that found no sample to work on gets a second try, once another has written some.
	type trial struct {
		products int
		again    bool
	}
	trials, began := map[string]trial{}, time.Now()
	for {
		products, err := c.ws.Products()
		if err != nil {
			return err
		}
		programs, err := c.promisingPrograms(ctx, len(trials))
		i := slices.IndexFunc(programs, func(p roster.Program) bool {
			t, tried := trials[p.Target.Program]
			return !tried && len(trials) < maxPrograms || t.again && t.products < len(products)
		})
		switch {
		case err != nil:
			return err
		case i < 0 && len(trials) == 0:
			return nil
		case i < 0:
			return errors.Join(c.shareProducts(ctx, products), c.ws.Store.FinishStep(ctx, step, c.ID))
		case !c.ws.Box.Protects():
			return c.ws.Note(ctx, "", "the project's programs are not fuzzed without the sandbox, since they may write or run what their input says")
		case time.Since(began) > leastForPrograms && c.past(untilDriven):
			return errors.Join(c.shareProducts(ctx, products),
				c.ws.Note(ctx, "", "there was no time to try "+programs[i].Target.Program+" as a harness; the next campaign does"))
		}
		main := programs[i].Target.Program
		_, tried := trials[main]
		starved, err := c.driveProgram(ctx, programs[i])
		if err := c.tolerate(ctx, "", "trying "+main, err); err != nil {
			return err
		}
		trials[main] = trial{len(products), starved && !tried && !programs[i].Test}
	}
}

func (c *Campaign) isShort() bool {
	return c.options.Limits.FuzzTime > 0 && c.options.Limits.FuzzTime < shortCampaign
}

func (c *Campaign) promisingPrograms(ctx context.Context, tried int) ([]roster.Program, error) {
	library, err := c.ws.Library(ctx)
	if err != nil {
		return nil, err
	}
	programs, unentered, err := c.roster().Programs(ctx)
	switch {
	case library.Program: // its main is its main job
		return programs, err
	case len(library.Units) == 0 && tried < templatePrograms: // the index has only the templates that it instantiates itself
		return programs, err
	case c.isShort() && (unentered < stopShare || unentered < startShare && tried == 0):
		return nil, err
	}
	return slices.DeleteFunc(programs, func(p roster.Program) bool { return p.Share < leastShare }), err
}

// driveProgram reports whether the program found no sample to work on.
func (c *Campaign) driveProgram(ctx context.Context, p roster.Program) (starved bool, err error) {
	budget := longSearchTime
	if c.isShort() {
		budget = searchTime
	}
	draft, rejection, err := c.roster().TryProgram(ctx, p, budget)
	switch {
	case err != nil:
		return false, err
	case rejection != nil:
		return rejection.Shallow, c.logRejection(ctx, harness.Harness{Name: p.Target.Name, Target: p.Target}, rejection.Reason)
	}
	return false, c.admitProgram(ctx, p, draft)
}

func (c *Campaign) admitProgram(ctx context.Context, p roster.Program, draft harness.Draft) error {
	h, err := c.ws.Store.AddHarness(ctx, harness.Generated, p.Target)
	if err != nil {
		return err
	}
	verdict, err := c.submit(ctx, h, draft)
	if err := c.settle(ctx, h, draft.Author, verdict, err); err != nil || verdict.Rejection != nil {
		return err
	}
	library, err := c.ws.Library(ctx)
	if err != nil || verdict.Seconds > 0 || verdict.Gain >= leastProgramGain || library.Program {
		return err
	}
	return c.roster().Retire(ctx, h.ID, fmt.Sprintf("it adds only %d branches to the other harnesses", verdict.Gain))
}

// shareProducts offers what the programs have written to the harnesses, those that reach most first.
func (c *Campaign) shareProducts(ctx context.Context, products []corpus.Sample) error {
	admitted, err := c.ws.Store.AdmittedHarnesses(ctx)
	slices.SortStableFunc(admitted, harness.WidestFirst)
	for i, h := range admitted {
		if len(products) == 0 || i > 1 && c.past(untilImproved) {
			break
		}
		current, err := c.ws.Store.Revision(ctx, h.RevisionID)
		if err != nil {
			return err
		}
		action := plan.Action{Kind: store.AddSeeds, Author: plan.Builtin, Reason: "the project's programs have written files that the library may read"}
		for _, product := range products {
			action.Seeds = append(action.Seeds, current.Layout.Seed(product.Data))
		}
		if _, err := c.Act(ctx, h.ID, action); err != nil {
			return err
		}
	}
	return err
}
