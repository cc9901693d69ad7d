package agent_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"harrow/internal/base/hint"
	"harrow/internal/flow/agent"
	"harrow/internal/flow/model"
	"harrow/internal/front/mcpserver"
	"harrow/internal/testbed/staged"
)

func load(t *testing.T, file, text string) (agent.Taskflows, error) {
	folder := t.TempDir()
	staged.Must(t, os.WriteFile(filepath.Join(folder, file), []byte(text), 0o600))
	return agent.LoadTaskflows(folder, mcpserver.PlannerTools())
}

func TestAUsersTaskflowOverridesTheKeysThatItSets(t *testing.T) {
	flows := get(load(t, "summarize.yaml", "\ufeffprompt: Write it in French.\r\nmax_turns: 2\r\n"))(t)
	if flow := flows["summarize"]; flow.Prompt != "Write it in French." || flow.MaxTurns != 2 || !slices.Contains(flow.Tools, "submit_summary") {
		t.Errorf("got %+v", flow)
	}
	for _, flow := range flows {
		if slices.ContainsFunc(flow.EndsWith, func(tool string) bool { return !slices.Contains(flow.Tools, tool) }) {
			t.Errorf("%s ends with a tool that it cannot call", flow.Name)
		}
	}
}

func TestBadTaskflowsAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"sumarize.yaml", "", "sumarize.yaml overrides no taskflow"},
		{"summarize.yml", "role: x\npromt: y", `line 2: unknown key "promt"`},
		{"summarize.yaml", "tools: [start_campaign]", `no tool "start_campaign"`},
		{"summarize.yaml", "budget_share: 50", "from 0 to 1"},
	} {
		_, err := load(t, c[0], c[1])
		if hint.Of(err) == "" {
			t.Fatalf("%q gave %v, without a hint", c, err)
		}
		contains(t, "the error", err.Error(), c[2])
	}
}

func TestARoleThatNoTaskflowHasIsAnError(t *testing.T) {
	_, err := agent.New(t.Context(), nil, agent.Options{
		Models: get(model.Parse(model.ConfigName, []byte("roles: {codr: {}}")))(t), Taskflows: get(load(t, "README", ""))(t),
	})
	contains(t, "the hint", hint.Of(err), "analyst, coder, default, planner, writer")
}
