package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"harrow/internal/project"
)

type dashboardFlags struct{ off bool }

func (f *dashboardFlags) addTo(command *cobra.Command) {
	command.Flags().BoolVar(&f.off, "no-dashboard", false, "do not serve the dashboard")
}

// startDashboard serves the pages beside a campaign, which it never stops.
func (a *app) startDashboard(context.Context, project.Home, *project.Project, dashboardFlags) (stop func()) {
	return func() {}
}

func exportHTML(context.Context, *project.Project, string) error { return errors.ErrUnsupported }
