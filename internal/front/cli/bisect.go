package cli

import (
	"context"

	"github.com/spf13/cobra"

	"harrow/internal/crash/finding"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/report"
	"harrow/internal/state/workspace"
)

func (a *app) bisectCommand() *cobra.Command {
	var flags machineFlags
	var good string
	command := &cobra.Command{
		Use:   "bisect SOURCE ID",
		Short: "Find the commit that brought a finding",
		Long: "Search the history of the source as last fetched, on copies: your checkout is never touched. Commits that do not\n" +
			"build, or that lack the functions which the finding calls, are skipped. The answer goes into its report.",
		Example: "  harrow bisect . F1\n  harrow bisect . F1 --good v1.2",
		Args:    exactly("SOURCE", "ID"),
		RunE: func(command *cobra.Command, args []string) error {
			return a.onFinding(&flags, func(ctx context.Context, ws *workspace.Workspace, id finding.ID) error {
				return a.bisect(ctx, ws, id, good, a.reference(args[0]))
			})(command, args)
		},
	}
	command.Flags().StringVar(&good, "good", "", "a branch, tag or `commit` that does not have it")
	flags.addTo(command)
	return command
}

func (a *app) bisect(ctx context.Context, ws *workspace.Workspace, id finding.ID, good, reference string) error {
	past, err := docket.Of(ws).Bisect(ctx, id, good)
	if err != nil {
		return err
	}
	if err := report.WriteAll(ctx, ws); err != nil {
		return err
	}
	if a.json {
		return printJSON(a, struct {
			ID           finding.ID `json:"id"`
			IntroducedBy string     `json:"introduced_by"`
			finding.Past
		}{id, past.IntroducedBy(), past})
	}
	a.say("%s: %s\nThat took %s.", id, report.Line(string(report.History(past))), count(past.Builds, "build"))
	if hash := past.IntroducedBy(); hash != "" {
		a.say("\nTo read the commit: git show %s", hash)
	}
	a.say("To check a fix: git diff | harrow verify-patch %s %s -", reference, id)
	return nil
}
