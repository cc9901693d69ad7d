package cli

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"harrow/internal/base/hint"
	"harrow/internal/flow/agent"
	"harrow/internal/flow/model"
	"harrow/internal/flow/plan"
	"harrow/internal/flow/report"
	"harrow/internal/flow/rules"
	"harrow/internal/front/mcpserver"
	"harrow/internal/state/workspace"
)

type plannerFlags struct{ kind, model, config string }

func (f *plannerFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.kind, "planner", "auto", "builtin, agent, or auto for the agent if a model is set up")
	flags.StringVar(&f.model, "model", "", "the `ID` of the model for every role (default claude-sonnet-5, or as configured)")
	flags.StringVar(&f.config, "model-config", "", "a `file` to read instead of your "+model.ConfigName)
}

// planner returns the planner for a locked and equipped project.
func (a *app) planner(ctx context.Context, ws *workspace.Workspace, f plannerFlags, maxCost float64) (plan.Planner, error) {
	options, absent, err := f.agentOptions()
	if err != nil {
		return nil, err
	}
	if absent != "" {
		if f.kind != plan.Builtin {
			a.warn("Planner: builtin, since %s.", absent)
		}
		return rules.New(ws), nil
	}
	options.Rules, options.Tools, options.MaxCost = rules.New(ws), mcpserver.ForPlanner(ws), maxCost
	planner, err := agent.New(ctx, ws, options)
	if err != nil {
		return nil, err
	}
	a.warn("Planner: agent; %s.", report.Line(planner.Announcement()))
	return planner, nil
}

// agentOptions returns the models and the taskflows, or else says why no model is asked.
func (f plannerFlags) agentOptions() (options agent.Options, absent string, err error) {
	switch f.kind {
	case plan.Builtin:
		return options, "--planner is builtin", nil
	case "auto", agent.Name:
	default:
		return options, "", usageError("--planner is %q, but must be auto, builtin or agent", f.kind)
	}
	if options.Models, err = f.models(); err != nil {
		return options, "", err
	}
	options.Taskflows, err = taskflows()
	used := options.Taskflows.Models(options.Models)
	if i := slices.IndexFunc(used, model.Model.LacksKey); i >= 0 && f == (plannerFlags{kind: "auto"}) {
		absent = used[i].KeyEnv + " is not set"
	}
	return options, absent, err
}

// userFile names something in the user's configuration folder. Without a home folder it does not exist.
func userFile(name string) string {
	folder, _ := os.UserConfigDir()
	return filepath.Join(cmp.Or(folder, "/nonexistent"), "harrow", name)
}

func taskflows() (agent.Taskflows, error) {
	return agent.LoadTaskflows(userFile("taskflows"), mcpserver.PlannerTools())
}

func (f plannerFlags) models() (model.Config, error) {
	name := cmp.Or(f.config, userFile(model.ConfigName))
	text, err := os.ReadFile(name)
	if err != nil && (f.config != "" || !errors.Is(err, fs.ErrNotExist)) {
		return model.Config{}, hint.Wrap(err, "--model-config takes a YAML file; docs/models.md lists its keys")
	}
	models, err := model.Parse(name, text)
	if f.model != "" && err == nil {
		return models.Only(f.model)
	}
	return models, err
}
