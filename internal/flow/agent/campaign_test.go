package agent_test

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/flow/agent"
	"harrow/internal/flow/campaign"
	"harrow/internal/flow/model"
	"harrow/internal/flow/model/scripted"
	"harrow/internal/flow/plan"
	"harrow/internal/flow/report"
	"harrow/internal/flow/rules"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/store"
	"harrow/internal/testbed/staged"
	"harrow/internal/usage/layout"
)

// cue is a turn of the model, and what the tools must have told it just before.
type cue struct {
	after string
	turn  scripted.Turn
}

// play follows one conversation for each task, and ends any other at once.
func play(t *testing.T, parts map[string][]cue) func(scripted.Request) scripted.Turn {
	var mutex sync.Mutex
	playing := map[string]string{} // the first prompt of each part
	t.Cleanup(func() {
		for task, left := range parts {
			if len(left) > 0 {
				t.Errorf("%q ended with %d turns unplayed", task, len(left))
			}
		}
	})
	return func(r scripted.Request) scripted.Turn {
		mutex.Lock()
		defer mutex.Unlock()
		for task, cues := range parts {
			if strings.Contains(r.Prompt, task) && len(cues) > 0 && (playing[task] == "" || playing[task] == r.Prompt) {
				playing[task], parts[task] = r.Prompt, cues[1:]
				contains(t, task, r.Last, cues[0].after)
				return cues[0].turn
			}
		}
		return scripted.Turn{Text: "Nothing to add."}
	}
}

const brokenHarness = `#include <stdint.h>
#include "crate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    crate_parse(data, length);
    return 0;
}
`

const regressionTest = `#include <stdlib.h>
#include <string.h>
#include "crate.h"

int main(void) {
    unsigned char *crate = malloc(9);
    memcpy(crate, "sesame42\x20", 9);
    crate_parse(crate, 9);
    free(crate);
    return 0;
}
`

func analysis(line int) scripted.Turn {
	return scripted.Call("submit_analysis", args{
		"finding": "F1", "verdict": "vulnerability", "confidence": "high", "evidence": []string{"The length comes from the input."},
		"root_cause": "`crate_parse` trusts the length byte.", "reachability": "Any unlocked crate.", "exploitability": "It reads up to 255 bytes too many.",
		"citations": []args{{"file": "crate.c", "line": line}}, "regression_test": regressionTest,
	})
}

func patchWith(check string) scripted.Turn {
	const line = "size_t length = data[8];"
	return scripted.Call("try_patch", args{"finding": "F1", "edits": []args{{"file": "crate.c", "old": line, "new": line + "\n        " + check}}})
}

func TestAScriptedCampaign(t *testing.T) {
	p := crate(t)
	p.Write("notes.txt", "My key is "+scripted.Key)
	server := scripted.Start(t, scripted.Anthropic, play(t, map[string][]cue{
		"Add the fuzzing targets": {
			{"crate_parse", scripted.Call("submit_targets", args{"targets": []args{{"name": "mine", "entry": []string{"crate_open"}, "why": "x"}}})},
			{"crate_open is not a public function", scripted.Call("submit_targets", args{"targets": []args{{"name": "mine", "entry": []string{"crate_parse"}, "why": "It parses."}}})},
		},
		"Write or repair one harness. The harness is mine.": {
			{"It parses.", scripted.Call("compile_harness", args{"harness": "mine", "source": brokenHarness})},
			{"undeclared identifier 'length'", scripted.Call("submit_harness", args{"harness": "mine", "why": "x", "edits": []args{{"old": "length", "new": "size"}}})},
		},
		"after a round of fuzzing. The harness is mine.": {
			{"crate.c:26 in crate_parse", scripted.Call("search_source", args{"pattern": "sesame|key is"})},
			{"My key is [key]", scripted.Call("run_shell", args{"command": `printf 'sesame42\002ab' > valid; env`})},
			{"SRC=", scripted.Call("submit_inputs", args{"harness": "mine", "why": "The password.", "tokens": []string{`\xffsesame`},
				"seeds": []args{{"files": "valid"}, {"text": "sesame42~"}}})},
			{"in add_up, from crate.c:13", scripted.Turn{Text: "Unlocked."}},
		},
		"The finding is F1.": {
			{"add_up", patchWith("if (length > 200) return -1;")},
			{"#0 add_up crate.c:16", patchWith("if (length > size - 9) return -1;")},
			{"The patch passes", analysis(999)},
			{"999", analysis(26)},
		},
		"Write the opening": {{"vulnerability by scripted-1", summary}},
	}))
	o := options(t, p.Workspace, server)
	o.Rules = onlyOnRequest{rules.New(p.Workspace)}
	planner := get(agent.New(t.Context(), p.Workspace, o))(t)
	contains(t, "the announcement", planner.Announcement(), "scripted-1 at 127.0.0.1:", "$5.00")
	staged.Must(t, campaign.Run(t.Context(), p.Workspace, campaign.Options{
		Planner: planner, Jobs: 1, Limits: store.Limits{Rungs: round.Rungs{Rounds: []time.Duration{time.Second}, Plateau: 1}, MaxCost: 5},
	}))

	if line := get(p.Coverage(t.Context()))(t).At(cover.Place{File: "crate.c", Line: 18}); line.Hits == 0 {
		t.Error("the seed did not close the gap")
	}
	revisions := get(p.Store.Revisions(t.Context(), get(p.Store.HarnessNamed(t.Context(), "mine"))(t).ID))(t)
	if last := revisions[len(revisions)-1]; last.Author != "scripted-1" || !strings.Contains(last.Source, "crate_parse(data, size)") {
		t.Errorf("the last revision is %+v", last)
	}
	dictionary := get(p.Store.Dictionary(t.Context(), harness.Harness{ID: revisions[0].HarnessID}))(t)
	if !slices.Contains(dictionary.Guards, "\xffsesame") {
		t.Errorf("the token was lost: %q", dictionary.Guards)
	}
	f := get(report.Load(t.Context(), p.Workspace, 1))(t)
	if f.Model == nil || f.Verdict != finding.Vulnerability || f.Regression.Author != "scripted-1" ||
		len(f.Patches) != 1 || !f.Patches[0].Passed || !strings.Contains(f.Patches[0].Diff, "size - 9") {
		t.Errorf("the finding is %+v", f)
	}
	contains(t, "the finding's report", get(f.Markdown())(t), "scripted-1", "trusts the length byte")
	contains(t, "the campaign's report", string(get(os.ReadFile(report.CampaignFile(p.Workspace)))(t)), "scripted-1", "All is well.")
	if status := get(p.Status(t.Context()))(t); status.Planner != agent.Name || status.CostUSD <= 0 {
		t.Errorf("the status is %+v", status)
	}
	checkKeyStayedHome(t, p.Dir, server)
}

// onlyOnRequest is the rules without targets of their own, so that the model's harness is the only one.
type onlyOnRequest struct{ plan.Planner }

func (onlyOnRequest) Targets(context.Context, plan.TargetsRequest) (plan.TargetsProposal, error) {
	return plan.TargetsProposal{}, nil
}

func checkKeyStayedHome(t *testing.T, workspace string, server *scripted.Server) {
	for _, r := range server.Requests() {
		if strings.Contains(r.Body, scripted.Key) || strings.Contains(r.Body, scripted.KeyEnv) {
			t.Errorf("the key, or the environment that holds it, reached the model: %s", r.Last)
		}
	}
	staged.Must(t, filepath.WalkDir(workspace, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || entry.Name() == "notes.txt" {
			return err
		}
		if bytes.Contains(get(os.ReadFile(name))(t), []byte(scripted.Key)) {
			t.Errorf("%s holds the key", name)
		}
		return nil
	}))
}

func TestTheModelWorksOutABuild(t *testing.T) {
	p := crate(t)
	p.Write("crate.c", "#ifndef CRATE_PORT\n#error choose a port\n#endif\n"+p.Text("crate.c"))
	staged.Must(t, p.Fetch(t.Context()))
	server := scripted.Start(t, scripted.OpenAI, play(t, map[string][]cue{"Find a recipe": {
		{"choose a port", scripted.Call("try_build", args{"system": "bare", "flags": []string{"-DPORT"}})},
		{"choose a port", scripted.Call("try_build", args{"system": "bare", "flags": []string{"-DCRATE_PORT"}})},
		{"a library of 1 files: crate.c", scripted.Turn{Text: "It needs a port."}},
	}}))
	staged.Must(t, campaign.Rebuild(t.Context(), p.Workspace, get(agent.New(t.Context(), p.Workspace, options(t, p.Workspace, server)))(t)))
	if recipe := get(p.Library(t.Context()))(t).Recipe; !slices.Equal(recipe.Flags, []string{"-DCRATE_PORT"}) {
		t.Errorf("it was built by %+v", recipe)
	}
	p.Write("README", "a later commit")
	staged.Must(t, p.Fetch(t.Context()))
	staged.Must(t, campaign.Rebuild(t.Context(), p.Workspace, rules.New(p.Workspace))) // the recipe outlives the model
}

func TestAHarnessWrittenBetweenRoundsIsNotAskedForAgain(t *testing.T) {
	p := crate(t)
	source := plainHarness
	server := scripted.Start(t, scripted.OpenAI, play(t, map[string][]cue{"after a round of fuzzing": {
		{"", scripted.Call("submit_harness", args{"harness": "second", "why": "Another way in.", "source": source})},
		{"Handed in", scripted.Turn{Stop: model.Refused, Text: "No more."}},
	}}))
	p.Write("first.c", source)
	revision := p.Generated("first.c", layout.Layout{}, "some input")
	planner := get(agent.New(t.Context(), p.Workspace, options(t, p.Workspace, server)))(t)
	request := plan.ImproveRequest{Harness: get(p.Store.Harness(t.Context(), revision.HarnessID))(t), Untouched: []string{"crate_parse"}}
	action := get(planner.Improve(t.Context(), request))(t).Actions[0]
	if stored := get(p.Store.Harnesses(t.Context()))(t); action.Kind != store.AddHarness || len(stored) != 1 {
		t.Fatalf("the action is %+v, and %d harnesses are stored", action, len(stored))
	}
	proposal := get(planner.Harness(t.Context(), plan.HarnessRequest{Target: action.Target}))(t)
	if len(proposal.Drafts) != 1 || proposal.Drafts[0].Source != source || len(server.Requests()) != 2 {
		t.Errorf("after %d requests the proposal is %+v", len(server.Requests()), proposal)
	}
}
