package cli

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"harrow/internal/crash/finding"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/report"
	"harrow/internal/state/workspace"
)

func (a *app) findingsCommand() *cobra.Command {
	var asSARIF bool
	command := &cobra.Command{
		Use:     "findings SOURCE [ID]",
		Short:   "List a project's findings, or print the report on one",
		Example: "  harrow findings .\n  harrow findings . F1\n  harrow findings . --sarif > harrow.sarif",
		Args: func(command *cobra.Command, args []string) error {
			if len(args) > 1 {
				return exactly("SOURCE", "ID")(command, args)
			}
			return exactly("SOURCE")(command, args)
		},
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			switch {
			case len(args) == 1 && asSARIF:
				return a.reading(ctx, args[0], func(ws *workspace.Workspace) error { return a.printSARIF(ctx, ws) })
			case len(args) == 1:
				return a.reading(ctx, args[0], func(ws *workspace.Workspace) error { return a.listFindings(ctx, ws, args[0]) })
			case asSARIF:
				return usageError("--sarif covers all open findings, and takes no ID")
			}
			id, err := findingID(args[1])
			if err != nil {
				return err
			}
			return a.reading(ctx, args[0], func(ws *workspace.Workspace) error { return a.printFinding(ctx, ws, id) })
		},
	}
	command.Flags().BoolVar(&asSARIF, "sarif", false, "print the open findings as SARIF 2.1.0")
	return command
}

func findingID(text string) (id finding.ID, err error) {
	if err := id.UnmarshalText([]byte(text)); err != nil {
		return 0, usageError("%w", err)
	}
	return id, nil
}

func (a *app) printSARIF(ctx context.Context, ws *workspace.Workspace) error {
	text, err := report.SARIF(ctx, ws, version())
	if err == nil {
		a.say("%s", text)
	}
	return err
}

func (a *app) listFindings(ctx context.Context, ws *workspace.Workspace, spelling string) error {
	rows, err := report.Findings(ctx, ws)
	if err != nil {
		return err
	}
	// A campaign that was killed, or is in the middle of triage, has not written the newest files.
	if slices.ContainsFunc(rows, func(r report.Row) bool { return !ws.Box.Exists(r.ID.Dir().File("report.md")) }) {
		if err := report.WriteAll(ctx, ws); err != nil {
			return err
		}
	}
	if err := a.warnIdle(ctx, ws); err != nil {
		return err
	}
	switch {
	case a.json:
		return printJSON(a, rows)
	case len(rows) == 0:
		a.say("No findings.")
		return nil
	}
	table := [][]string{{"ID", "STATUS", "SEVERITY", "VERDICT", "FINDING", "WHERE"}}
	for _, r := range rows {
		table = append(table, []string{r.ID.String(), string(r.Status), string(r.Severity), string(r.Verdict), r.Title, r.Position(), acceptedText(r)})
	}
	a.table(table)
	a.say("\nTo read one: harrow findings %s %s", a.reference(spelling), rows[0].ID)
	return nil
}

// warnIdle names the accepted entries that no longer serve.
func (a *app) warnIdle(ctx context.Context, ws *workspace.Workspace) error {
	remarks, err := docket.Of(ws).IdleEntries(ctx)
	for _, remark := range remarks {
		a.warn("warning: %s", report.Line(remark))
	}
	return err
}

func (a *app) printFinding(ctx context.Context, ws *workspace.Workspace, id finding.ID) error {
	f, err := report.Load(ctx, ws, id)
	if err != nil {
		return err
	}
	if a.json {
		return printJSON(a, f)
	}
	text, err := f.Markdown()
	if err == nil {
		a.say("%s\n\nThis report: %s", strings.TrimSpace(text), report.Line(f.Report))
	}
	return err
}
