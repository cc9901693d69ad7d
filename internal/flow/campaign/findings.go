package campaign

import (
	"context"
	"errors"

	"harrow/internal/crash/finding"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/plan"
	"harrow/internal/flow/report"
	"harrow/internal/state/workspace"
)

// Recheck brings the findings up to date with today's source, outside any campaign.
func Recheck(ctx context.Context, ws *workspace.Workspace, planner plan.Planner) error {
	if err := ws.Fetch(ctx); err != nil {
		return err
	}
	if err := Rebuild(ctx, ws, planner); err != nil {
		return err
	}
	if err := docket.Of(ws).Recheck(ctx); err != nil {
		return err
	}
	return settleFindings(ctx, ws, planner) // an input may now get further than it did, and meet a bug that was hidden
}

// settleFindings does all that waits to be done for the findings, however long it takes.
func settleFindings(ctx context.Context, ws *workspace.Workspace, planner plan.Planner) error {
	return errors.Join(docket.Of(ws).Triage(ctx, 0), analyse(ctx, ws, planner, func(_ finding.ID, err error) error { return err }),
		docket.Of(ws).WriteTests(ctx, 0), report.WriteAll(ctx, ws))
}

// analyse has the planner explain the findings that it has not.
// failed decides whether one that goes wrong ends the work.
func analyse(ctx context.Context, ws *workspace.Workspace, planner plan.Planner, failed func(finding.ID, error) error) error {
	requests, err := docket.Of(ws).Unanalysed(ctx, planner.Name())
	if err != nil {
		return err
	}
	for _, request := range requests {
		analysis, err := planner.Analyse(ctx, request)
		if err == nil {
			err = docket.Of(ws).Accept(ctx, request, analysis)
		}
		if err := failed(request.Finding, err); err != nil {
			return err
		}
	}
	return nil
}
