package round

import (
	"context"
	"errors"
	"fmt"

	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/harness"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// Verdict is what became of a draft.
type Verdict struct {
	Rejection *plan.Rejection // nil if the draft is now in use
	Gain      int             // branches that this gave the project
	Seconds   float64         // of fuzzing that the trial took
}

// Submit auditions a draft, and puts it to use if it passes.
func Submit(ctx context.Context, ws *workspace.Workspace, harnessID int, draft plan.Draft) (v Verdict, err error) {
	candidate, err := harness.Audition(ctx, ws, harnessID, draft)
	if err != nil {
		return v, err
	}
	defer func() { err = errors.Join(err, candidate.Close()) }()
	if candidate.Rejection != nil {
		return Verdict{Rejection: candidate.Rejection}, nil
	}
	m, err := candidate.Admit(ctx)
	return Verdict{Gain: m.ProjectGain}, err
}

// Challenge auditions a draft for a harness that is in use, fuzzes it for trial.Duration if
// there is any, and puts it to use only if the project's coverage is then higher with it.
func Challenge(ctx context.Context, ws *workspace.Workspace, draft plan.Draft, trial Spec) (v Verdict, err error) {
	candidate, err := harness.Audition(ctx, ws, trial.Harness, draft)
	if err != nil {
		return v, err
	}
	defer func() { err = errors.Join(err, candidate.Close()) }()
	if candidate.Rejection != nil {
		return Verdict{Rejection: candidate.Rejection}, nil
	}
	if trial.Duration > 0 {
		trial.Kind, trial.Candidate = store.TrialRound, candidate
		result, err := Run(ctx, ws, trial)
		if v.Seconds = result.Seconds; err != nil {
			return v, err
		}
	}
	reached, branches, err := candidate.Gain(ctx)
	if err != nil {
		return v, err
	}
	if reached <= 0 {
		v.Rejection = &plan.Rejection{Draft: draft, Reason: fmt.Sprintf("it measures no better than the revision in use (%+d branches)", branches)}
		return v, ws.Store.SetRejection(ctx, v.Rejection.Reason, candidate.Revision.ID)
	}
	m, err := candidate.Admit(ctx)
	v.Gain = m.ProjectGain
	return v, err
}
