package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
	"harrow/internal/usage/synth"
)

// Build asks the model once the rules have run out of recipes.
func (a *Planner) Build(ctx context.Context, request plan.BuildRequest) (plan.BuildProposal, error) {
	draft, stuck := a.options.Rules.Build(ctx, request)
	if draft.Recipe != nil {
		return draft, stuck
	}
	s := step{taskflow: "work_out_build", key: a.ws.BuildKey(), opening: true}
	if stuck != nil {
		s.tell("why no recipe is known", stuck.Error())
	}
	for _, failure := range request.Failures {
		text := asJSON(failure.Recipe) + "\n" + failure.Err.Error()
		if failed, ok := errors.AsType[*build.Error](failure.Err); ok {
			text += "\n" + failed.Tail
		}
		s.tell("a recipe that failed", text)
	}
	got, err := a.ask(ctx, s)
	if err != nil {
		return draft, err
	}
	if got.Recipe == nil || slices.ContainsFunc(request.Failures, func(f plan.BuildFailure) bool { return reflect.DeepEqual(f.Recipe, *got.Recipe) }) {
		return draft, stuck
	}
	return plan.BuildProposal{Recipe: got.Recipe}, nil
}

// Targets adds the model's targets to those of the rules. The model is asked once the rules'
// harnesses are being fuzzed, when it can be told what they do not reach.
func (a *Planner) Targets(ctx context.Context, request plan.TargetsRequest) (plan.TargetsProposal, error) {
	draft, err := a.options.Rules.Targets(ctx, request)
	if draft.More = request.Waiting; draft.More || err != nil {
		return draft, err
	}
	a.improving.Lock()
	defer a.improving.Unlock()
	s := step{taskflow: "choose_targets", key: a.ws.BuildKey(), opening: true}
	if len(draft.Targets) > 0 {
		s.tell("targets that the built-in planner is adding", asJSON(draft.Targets))
	}
	got, err := a.ask(ctx, s)
	draft.Targets = append(draft.Targets, got.Targets...)
	return draft, err
}

// Harness leaves a harness to the rules until they give up, unless the model chose its target.
// Theirs are revised later, when there are measurements to go by. While fuzzing waits, one that they
// give up stays rejected, for the model to see when it chooses targets.
func (a *Planner) Harness(ctx context.Context, request plan.HarnessRequest) (plan.HarnessProposal, error) {
	earlier, err := a.submitted(ctx)
	if err != nil {
		return plan.HarnessProposal{}, err
	}
	name, rejection := request.Target.Name, request.Rejection
	if written, ok := earlier.harness(name); ok && rejection == nil {
		return written, nil
	}
	draft, stuck := a.options.Rules.Harness(ctx, request)
	own := slices.ContainsFunc(earlier.Targets, func(t synth.Target) bool { return t.Name == name })
	if rejection != nil {
		own = rejection.Draft.Author != plan.Builtin
	}
	if (len(draft.Drafts) > 0 || request.Waiting) && !own {
		return draft, stuck
	}
	got, err := a.ask(ctx, a.harnessStep(request, draft, stuck))
	if err != nil {
		return draft, err
	}
	written, ok := got.harness(name)
	if !ok {
		return draft, stuck
	}
	if rejection == nil && len(written.Corrections) == 0 { // then the model's draft has to beat the rules'
		written.Drafts = slices.Concat(draft.Drafts, written.Drafts)
	}
	return written, nil
}

func (a *Planner) harnessStep(request plan.HarnessRequest, draft plan.HarnessProposal, stuck error) step {
	s := step{taskflow: "write_harness", key: a.ws.BuildKey(), Assignment: Assignment{Subject: request.Target.Name}}
	s.tell("the target", asJSON(request.Target))
	switch r := request.Rejection; {
	case r != nil:
		s.Draft, s.key = &r.Draft, s.key+"/"+corpus.Name([]byte(r.Draft.Source))
		s.tell("why the draft was rejected", r.Reason+"\n"+r.Crash)
		if r.Compile != nil {
			s.tell("the compiler's output", r.Compile.Log)
		}
	case len(draft.Drafts) > 0:
		s.Draft = &draft.Drafts[0]
	case stuck != nil:
		s.tell("why there is no draft", stuck.Error())
	}
	if len(request.Misuses) > 0 {
		s.tell("misuse that its crashes showed", asJSON(request.Misuses))
	}
	return s
}

// Improve joins the model's actions to those of the rules, unless it is busy with another harness.
func (a *Planner) Improve(ctx context.Context, request plan.ImproveRequest) (plan.ImproveProposal, error) {
	draft, err := a.options.Rules.Improve(ctx, request)
	if err != nil || len(request.Gaps)+len(request.Untouched) == 0 || !a.improving.TryLock() {
		return draft, err
	}
	defer a.improving.Unlock()
	name := request.Harness.Name
	s := step{taskflow: "improve_coverage", key: fmt.Sprint(request.Round.Number), Assignment: Assignment{Subject: name, MayAdd: true}}
	var planned strings.Builder
	for _, action := range draft.Actions {
		fmt.Fprintf(&planned, "%s: %s\n", action.Kind, action.Reason)
	}
	s.tell("what the built-in planner is about to do", planned.String())
	got, err := a.ask(ctx, s)
	if err != nil {
		return draft, err
	}
	// Seeds go first, since they are laid out for the revision that is in use now.
	actions := got.Actions
	for _, h := range got.Harnesses {
		action := plan.Action{Kind: store.AddHarness, Author: h.Proposal.Drafts[0].Author, Reason: h.Target.Why, Target: h.Target}
		if h.Target.Name == name {
			action.Kind, action.Revision = store.ReviseHarness, h.Proposal
			draft.Actions = slices.DeleteFunc(draft.Actions, func(rule plan.Action) bool {
				return slices.Contains([]store.ActionKind{store.AddSeeds, store.ReviseHarness, store.RetireHarness}, rule.Kind)
			})
		}
		actions = append(actions, action)
	}
	return plan.ImproveProposal{Actions: append(actions, draft.Actions...)}, nil
}

// Analyse has the model review the rules' verdict, explain the bug and mend it.
func (a *Planner) Analyse(ctx context.Context, request judge.Request) (finding.Analysis, error) {
	got, err := a.ask(ctx, step{taskflow: "analyse_finding", key: request.Key, Assignment: Assignment{Subject: request.Finding.String()}})
	if err != nil {
		return finding.Analysis{}, err
	}
	if got.Analysis == nil {
		return a.options.Rules.Analyse(ctx, request)
	}
	got.Analysis.Patch = string(got.Patch)
	return *got.Analysis, nil
}

// Summarize has the model write the opening of the report.
func (a *Planner) Summarize(ctx context.Context, request plan.SummaryRequest) (plan.Summary, error) {
	draft, err := a.options.Rules.Summarize(ctx, request)
	if err != nil {
		return draft, err
	}
	s := step{taskflow: "summarize", key: corpus.Name([]byte(draft.Text))}
	s.tell("the built-in planner's summary", draft.Text)
	got, err := a.ask(ctx, s)
	if got.Summary == "" {
		return draft, err
	}
	return plan.Summary{Author: a.modelFor(s.taskflow).ID, Text: got.Summary}, err
}

func asJSON[T any](value T) string {
	text, _ := json.Marshal(value) // plain data always encodes
	return string(text)
}
