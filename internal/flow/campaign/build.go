package campaign

import (
	"context"
	"errors"

	"harrow/internal/flow/plan"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// maxRecipes ends the search of a planner that never gives up.
const maxRecipes = 16

// announcer is told when a stage begins.
type announcer func(context.Context, store.Stage) error

// Rebuild builds and indexes the fetched source outside any campaign, unless that is done.
func Rebuild(ctx context.Context, ws *workspace.Workspace, planner plan.Planner) error {
	_, err := ensureBuilt(ctx, ws, planner, func(context.Context, store.Stage) error { return nil })
	return err
}

// ensureBuilt builds and indexes the fetched source unless that is done, trying the planner's
// recipes in turn. If all fail, the error is that of the first, which was the likeliest.
func ensureBuilt(ctx context.Context, ws *workspace.Workspace, planner plan.Planner, announce announcer) (rebuilt bool, err error) {
	if built, err := ws.Built(ctx); built || err != nil {
		return false, err
	}
	var request plan.BuildRequest
	for range maxRecipes {
		if err := announce(ctx, store.StageBuild); err != nil {
			return false, err
		}
		proposal, err := planner.Build(ctx, request)
		if err != nil {
			return false, err
		}
		if proposal.Recipe == nil {
			break
		}
		err = follow(ctx, ws, *proposal.Recipe, announce)
		if _, failed := errors.AsType[*build.Error](err); !failed {
			return true, err
		}
		request.Failures = append(request.Failures, plan.BuildFailure{Recipe: *proposal.Recipe, Err: err})
	}
	if len(request.Failures) == 0 {
		return false, errors.New("the planner knows no way to build the project")
	}
	return false, request.Failures[0].Err
}

// Build builds and indexes the source by one recipe. A recipe that fails is a *build.Error.
func (c *Campaign) Build(ctx context.Context, recipe build.Recipe) error {
	return follow(ctx, c.ws, recipe, c.enter)
}

func follow(ctx context.Context, ws *workspace.Workspace, recipe build.Recipe, announce announcer) error {
	library, err := ws.Record(ctx, recipe)
	if err != nil {
		return err
	}
	if err := announce(ctx, store.StageIndex); err != nil {
		return err
	}
	return ws.Analyse(ctx, library)
}
