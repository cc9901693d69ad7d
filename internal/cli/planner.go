package cli

import (
	"context"

	"github.com/spf13/cobra"

	"harrow/internal/plan"
	"harrow/internal/project"
	"harrow/internal/rules"
)

type plannerFlags struct{ kind string }

func (f *plannerFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.kind, "planner", "auto", "auto, builtin or agent")
}

// planner returns the planner for a locked and equipped project, and the way to release it.
func (a *app) planner(_ context.Context, p *project.Project, _ plannerFlags, _ float64) (plan.Planner, func() error, error) {
	return rules.New(p), func() error { return nil }, nil
}
