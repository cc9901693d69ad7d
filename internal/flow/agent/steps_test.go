package agent_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/flow/agent"
	"harrow/internal/flow/campaign"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/model"
	"harrow/internal/flow/model/scripted"
	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/store"
	"harrow/internal/testbed/staged"
	"harrow/internal/usage/layout"
	"harrow/internal/usage/synth"
)

var plainHarness = strings.Replace(brokenHarness, "length", "size", 1)

func TestTheModelStartsFromWhatTheFirstRoundLeft(t *testing.T) {
	p := crate(t)
	script := play(t, map[string][]cue{
		"Add the fuzzing targets": {
			{"needs: if (unlocks(data))", scripted.Call("submit_targets", args{"targets": []args{{"name": "mine", "entry": []string{"crate_parse"}, "why": "x"}}})},
		},
		"The harness is mine.": {
			{"", scripted.Call("submit_harness", args{"harness": "mine", "why": "x", "source": plainHarness, "seeds": []args{{"text": "sesame42~"}}})},
		},
	})
	server := scripted.Start(t, scripted.Gemini, func(r scripted.Request) scripted.Turn {
		for deadline := time.Now().Add(40 * time.Second); ; time.Sleep(100 * time.Millisecond) { // a model that thinks for as long as it can
			status, err := p.Status(t.Context())
			if status.Progress.Execs > 0 {
				break
			}
			if err != nil || time.Now().After(deadline) {
				t.Errorf("the first round waits for the model (%v)", err)
				break
			}
		}
		return script(r)
	})
	planner := get(agent.New(t.Context(), p.Workspace, options(t, p.Workspace, server)))(t)
	staged.Must(t, campaign.Run(t.Context(), p.Workspace, campaign.Options{
		Planner: planner, Jobs: 1, Limits: store.Limits{Rungs: round.Rungs{Rounds: []time.Duration{time.Second}, Plateau: 1}, FuzzTime: 2 * time.Second, MaxCost: 5},
	}))
	findings := get(p.Store.FindingHeadings(t.Context()))(t)
	if !slices.ContainsFunc(findings, func(f finding.Heading) bool { return f.Harness == "mine" && f.Function == "add_up" }) {
		t.Errorf("the seed that came with the harness is no finding: %+v", findings)
	}
}

func TestAHarnessThatTheRulesGiveUpHoldsNoRoundUp(t *testing.T) {
	s := sit(t, crate(t).Workspace, scripted.Anthropic, always(scripted.Turn{Stop: model.Refused}))
	request := plan.HarnessRequest{Target: synth.Target{Name: "h", Entry: []string{"crate_parse"}}, Rejection: &harness.Rejection{Reason: "it is shallow"}}
	request.Rejection.Draft.Author = plan.Builtin
	for asked, waiting := range []bool{true, false} {
		request.Waiting = waiting
		if drafts := get(s.planner.Harness(t.Context(), request))(t).Drafts; len(drafts) > 0 || len(s.server.Requests()) != asked {
			t.Errorf("waiting is %t: %d drafts after %d requests", waiting, len(drafts), len(s.server.Requests()))
		}
	}
}

func TestAnExampleBecomesTheModelsDraft(t *testing.T) {
	const example = `#include "crate.h"
int main(void) {
    const unsigned char crate[] = {'s', 'e', 's', 'a', 'm', 'e', '4', '2', 1, 0xff};
    return crate_parse(crate, 10) < 0;
}`
	s := sit(t, crate(t).Workspace, scripted.Anthropic, play(t, map[string][]cue{
		"The harness is h.": {{"", scripted.Call("submit_harness", args{"harness": "h", "why": "x", "example": example})}},
	}))
	request := plan.HarnessRequest{Target: synth.Target{Name: "h", Entry: []string{"crate_parse"}}, Rejection: &harness.Rejection{Reason: "it is shallow"}}
	drafts := get(s.planner.Harness(t.Context(), request))(t).Drafts
	if len(drafts) != 1 || drafts[0].Author != "scripted-1" || !strings.Contains(drafts[0].Source, "crate_parse(crate, fuzz_size)") ||
		string(drafts[0].Seeds[0]) != "sesame42\x01\xff" {
		t.Errorf("the drafts are %+v", drafts)
	}
}

func TestDraftsOfOneStepCompete(t *testing.T) {
	p := crate(t)
	submit := func(source string) scripted.Turn {
		return scripted.Call("submit_harness", args{"harness": "first", "why": "x", "source": source, "seeds": []args{{"hex": "736573616d653432 00"}}})
	}
	weak := strings.Replace(plainHarness, "data, size);", "data, size && data[0] == 's' ? 1 : size);", 1)
	server := scripted.Start(t, scripted.DeepSeek, play(t, map[string][]cue{"after a round of fuzzing": {
		{"", submit(plainHarness)}, {"Handed in", submit(weak)}, {"Handed in", scripted.Turn{Text: "One of them will do."}},
	}}))
	p.Write("first.c", "/* old */\n"+weak)
	revision := p.Generated("first.c", layout.Layout{}, "some input")
	planner := get(agent.New(t.Context(), p.Workspace, options(t, p.Workspace, server)))(t)
	request := plan.ImproveRequest{Harness: get(p.Store.Harness(t.Context(), revision.HarnessID))(t), Untouched: []string{"crate_parse"}}
	action := get(planner.Improve(t.Context(), request))(t).Actions[0]
	c := get(campaign.Begin(t.Context(), p.Workspace, campaign.Options{Planner: planner, Jobs: 1, Limits: store.Limits{FuzzTime: 20 * time.Second}}))(t)
	get(c.Act(t.Context(), revision.HarnessID, action))(t)
	if _, current, err := p.Store.InUse(t.Context(), revision.HarnessID); err != nil || len(action.Revision.Drafts) != 2 || current.Source != plainHarness {
		t.Errorf("of %d drafts this is in use (%v):\n%s", len(action.Revision.Drafts), err, current.Source)
	}
}

func TestRefusedPatchesAreBounded(t *testing.T) {
	p := crate(t)
	p.Write("plain.c", plainHarness)
	p.Suspect(p.Generated("plain.c", layout.Layout{}, "some input"), finding.FromCrash, "sesame42\x05")
	staged.Must(t, docket.Of(p.Workspace).Triage(t.Context(), 0))
	broken := func(n int) scripted.Turn { return patchWith(fmt.Sprintf("missing%d = 0;", n)) }
	server := scripted.Start(t, scripted.OpenAI, play(t, map[string][]cue{"The finding is F1.": {
		{"", broken(1)}, {"undeclared identifier 'missing1'", broken(2)}, {"tries left: 2", broken(3)}, {"tries left: 1", broken(4)},
		{"checks no more", patchWith("if (length > size - 9) return -1;")}, {"checks no more", analysis(26)},
	}}))
	planner := get(agent.New(t.Context(), p.Workspace, options(t, p.Workspace, server)))(t)
	got := get(planner.Analyse(t.Context(), get(docket.Of(p.Workspace).Request(t.Context(), 1))(t)))(t)
	if got.Author != "scripted-1" || got.Patch != "" {
		t.Errorf("the analysis is %+v", got)
	}
}
