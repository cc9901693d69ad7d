package agent_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"harrow/internal/flow/agent"
	"harrow/internal/flow/model"
	"harrow/internal/flow/model/scripted"
	"harrow/internal/flow/plan"
	"harrow/internal/flow/rules"
	"harrow/internal/front/mcpserver"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
	"harrow/internal/testbed/staged"
)

type args = map[string]any

func get[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		staged.Must(t, err)
		return value
	}
}

func crate(t *testing.T) *staged.Project { return staged.New(t, os.DirFS("testdata/crate")) }

func options(t *testing.T, ws *workspace.Workspace, server *scripted.Server, settings ...string) agent.Options {
	return agent.Options{
		Models:    get(model.Parse(model.ConfigName, server.Config(settings...)))(t),
		Taskflows: get(agent.LoadTaskflows(t.TempDir(), mcpserver.PlannerTools()))(t),
		Rules:     rules.New(ws), Tools: mcpserver.ForPlanner(ws), MaxCost: 5,
	}
}

// sitting is a campaign of its own in which a planner is asked for summaries, the cheapest step.
type sitting struct {
	t        *testing.T
	ws       *workspace.Workspace
	server   *scripted.Server
	options  agent.Options
	planner  *agent.Planner
	campaign store.Campaign
}

func sit(t *testing.T, ws *workspace.Workspace, provider scripted.Service, script func(scripted.Request) scripted.Turn, settings ...string) *sitting {
	s := &sitting{t: t, ws: ws, server: scripted.Start(t, provider, script)}
	s.campaign = get(ws.Store.StartCampaign(t.Context(), store.StartCampaignParams{Planner: agent.Name, StartedAt: time.Now()}))(t)
	s.options = options(t, ws, s.server, settings...)
	s.restart()
	return s
}

// restart makes a new planner, as running Harrow again does.
func (s *sitting) restart() { s.planner = get(agent.New(s.t.Context(), s.ws, s.options))(s.t) }

// step returns who wrote the summary. Each number is another step.
func (s *sitting) step(number int) (author string) {
	s.t.Helper()
	return get(s.planner.Summarize(s.t.Context(), s.request(number)))(s.t).Author
}

func (s *sitting) request(number int) plan.SummaryRequest {
	campaign := s.campaign
	campaign.Coverage.V.Lines, campaign.Coverage.V.LinesTotal = number, 100
	return plan.SummaryRequest{Campaign: campaign}
}

func (s *sitting) last() store.Transcript {
	all := get(s.ws.Store.Transcripts(s.t.Context()))(s.t)
	return all[len(all)-1]
}

func (s *sitting) notes() string {
	var notes []string
	for _, action := range get(s.ws.Store.CampaignActions(s.t.Context(), s.campaign.ID))(s.t) {
		notes = append(notes, action.Reason)
	}
	return strings.Join(notes, "\n")
}

var summary = scripted.Call("submit_summary", args{"text": "All is well."})

func always(turn scripted.Turn) func(scripted.Request) scripted.Turn {
	return func(scripted.Request) scripted.Turn { return turn }
}

func contains(t *testing.T, what, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q:\n%s", what, want, text)
		}
	}
}
