package campaign

import (
	"context"
	"errors"
	"fmt"

	"harrow/internal/flow/plan"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
	"harrow/internal/state/workspace"
)

// maxRecipes ends the search of a planner that never gives up.
const maxRecipes = 16

// Rebuild builds and indexes the fetched source outside any campaign, unless that is done. What is asked of
// known findings needs the library that they were found in, so a project whose own build has
// broken since is an error, and not built in another way.
func Rebuild(ctx context.Context, ws *workspace.Workspace, planner plan.Planner) error {
	current, err := ws.Built(ctx)
	if err == nil && !current {
		var relied build.System
		if last, err := ws.Library(ctx); err == nil && !last.Guessed() { // a first build has none
			relied = last.Recipe.System
		}
		err = tryRecipes(ctx, ws, planner, relied)
	}
	if err == nil {
		_, err = ws.Model(ctx)
	}
	return err
}

// ensureBuilt builds the fetched source unless that is done. A library that an earlier run left
// incomplete is not done: what it lacked may have been installed since.
func ensureBuilt(ctx context.Context, ws *workspace.Workspace, planner plan.Planner) (rebuilt bool, err error) {
	current, err := ws.Built(ctx)
	if err != nil {
		return false, err
	}
	if current {
		if library, err := ws.Library(ctx); err != nil || library.Complete() || ws.BuiltAnew() {
			return false, err
		}
	}
	before := ws.BuildKey()
	err = tryRecipes(ctx, ws, planner, "")
	return !current || ws.BuildKey() != before, err
}

// tryRecipes tries the planner's recipes in turn. If all fail, the error is that of the first, which
// was the likeliest. If a system is relied on, neither a later one nor guesswork stands in for it.
func tryRecipes(ctx context.Context, ws *workspace.Workspace, planner plan.Planner, relied build.System) error {
	var request plan.BuildRequest
	var refused []built.Refusal
	for range maxRecipes {
		proposal, err := planner.Build(ctx, request)
		if err != nil {
			return err
		}
		if proposal.Recipe == nil || proposal.Recipe.System == build.Bare && len(refused) > 0 && relied != "" {
			break
		}
		err = ws.Build(ctx, *proposal.Recipe, refused)
		failure, failed := errors.AsType[*build.Error](err)
		if !failed || proposal.Recipe.System == relied {
			return err
		}
		request.Failures = append(request.Failures, plan.BuildFailure{Recipe: *proposal.Recipe, Err: err})
		refused = append(refused, built.Refusal{Recipe: *proposal.Recipe, Reason: failure.Reason, Output: failure.Tail, Log: failure.Log})
	}
	if len(request.Failures) == 0 {
		return errors.New("the planner knows no way to build the project")
	}
	return request.Failures[0].Err
}

// noteRefusals shows why the likelier recipes failed, if the library comes from another.
func (c *Campaign) noteRefusals(ctx context.Context) error {
	library, err := c.ws.Library(ctx)
	if err != nil {
		return err
	}
	for _, refusal := range library.Refused {
		text := fmt.Sprintf("%s; the %s build is used instead\n%s\nwhole log: %s", refusal, library.Recipe.System, refusal.Output, refusal.Log)
		if err := c.ws.Note(ctx, "", text); err != nil {
			return err
		}
	}
	return nil
}
