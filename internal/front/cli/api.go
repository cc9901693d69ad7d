package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"harrow/internal/flow/report"
	"harrow/internal/state/workspace"
)

func (a *app) apiCommand() *cobra.Command {
	var reach bool
	command := &cobra.Command{
		Use:   "api SOURCE [FUNCTION...]",
		Short: "Show how Harrow understands a library's functions, or how much of each it reached",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.reading(command.Context(), args[0], func(ws *workspace.Workspace) error {
				if reach {
					return a.showReach(command.Context(), ws)
				}
				return a.showContracts(command.Context(), ws, args[1:])
			})
		},
	}
	command.Flags().BoolVar(&reach, "reach", false, "compare what each public function can lead to with what ran")
	return command
}

func (a *app) showContracts(ctx context.Context, ws *workspace.Workspace, functions []string) error {
	model, err := ws.Model(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return printJSON(a, model)
	}
	text, err := model.Text(functions...)
	if err == nil {
		a.say("%s", strings.TrimRight(report.Printable(text), "\n"))
	}
	return err
}

func (a *app) showReach(ctx context.Context, ws *workspace.Workspace) error {
	reaches, err := ws.Reach(ctx)
	if err != nil {
		return err
	}
	if a.json {
		return printJSON(a, reaches)
	}
	table := [][]string{{"FUNCTION", "FUNCTIONS REACHED", "LINES REACHED", ""}}
	for _, r := range reaches {
		row := []string{r.Function, fmt.Sprintf("%d of %d", r.FunctionsReached, r.Functions), fmt.Sprintf("%d of %d", r.LinesReached, r.Lines), ""}
		if !r.Entered {
			row[3] = fmt.Sprintf("untouched: %.160s", report.Line(r.Reason))
		}
		table = append(table, row)
	}
	a.table(table)
	return nil
}
