// Package rules is the built-in planner. It needs no key, costs nothing, and gives the same
// answers to the same questions.
package rules

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/round"
	"harrow/internal/library/build"
	"harrow/internal/state/workspace"
)

// Planner decides for one project, which it only reads.
type Planner struct{ ws *workspace.Workspace }

// New returns the planner for a project.
func New(ws *workspace.Workspace) *Planner { return &Planner{ws} }

// Name implements plan.Planner.
func (*Planner) Name() string { return plan.Builtin }

// Build proposes the first recipe that has not failed. What worked last time does not go first,
// since a fallback must stay one. If it came from elsewhere, it follows the project's own builds.
func (r *Planner) Build(ctx context.Context, request plan.BuildRequest) (plan.BuildProposal, error) {
	detected, err := build.Detect(r.ws.Box, workspace.SourceDir)
	recipes := r.ws.Config.Build.Recipes(detected)
	if len(recipes) == 0 {
		return plan.BuildProposal{}, err
	}
	// A first build has no library, and what the user asks for must not fail unseen.
	if last, err := r.ws.Library(ctx); err == nil && r.ws.Config.Build.Empty() && !slices.ContainsFunc(recipes, equalTo(last.Recipe)) {
		at := len(recipes) - 1
		if last.Guessed() { // flags that the user has taken back must not stay in force
			at++
		}
		recipes = slices.Insert(recipes, at, last.Recipe)
	}
	for _, failure := range request.Failures {
		recipes = slices.DeleteFunc(recipes, equalTo(failure.Recipe))
	}
	if len(recipes) == 0 {
		return plan.BuildProposal{}, nil
	}
	return plan.BuildProposal{Recipe: &recipes[0]}, nil
}

func equalTo(recipe build.Recipe) func(build.Recipe) bool {
	return func(other build.Recipe) bool { return reflect.DeepEqual(recipe, other) }
}

// Analyse judges a finding from its stacks, its trials and the source.
func (*Planner) Analyse(_ context.Context, request judge.Request) (finding.Analysis, error) {
	return judge.Analyse(request), nil
}

// Summarize states how long was fuzzed and how far that got.
func (r *Planner) Summarize(ctx context.Context, request plan.SummaryRequest) (plan.Summary, error) {
	rounds, err := r.ws.Store.CampaignRounds(ctx, request.Campaign.ID)
	if err != nil {
		return plan.Summary{}, err
	}
	untouched, err := r.ws.Untouched(ctx)
	coverage := request.Campaign.Coverage.V
	return plan.Summary{Author: plan.Builtin, Text: fmt.Sprintf(
		"After %.0f core-seconds of fuzzing, the harnesses reach %.1f%% of the library's lines and %.1f%% of its branches. "+
			"Public functions that never ran: %d.",
		round.Ladder(rounds).Time().Seconds(), coverage.LinePercent(), coverage.BranchPercent(), len(untouched))}, err
}
