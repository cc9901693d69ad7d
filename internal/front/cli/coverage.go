package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"harrow/internal/base/hint"
	"harrow/internal/flow/report"
	"harrow/internal/fuzz/cover"
	"harrow/internal/state/workspace"
)

func (a *app) coverageCommand() *cobra.Command {
	var lcov bool
	command := &cobra.Command{
		Use:   "coverage SOURCE",
		Short: "List files and functions with their coverage, and the largest parts that never ran",
		Args:  exactly("SOURCE"),
		RunE: func(command *cobra.Command, args []string) error {
			if lcov && a.json {
				return usageError("--lcov and --json are two formats; choose one")
			}
			return a.reading(command.Context(), args[0], func(ws *workspace.Workspace) error { return a.showCoverage(command.Context(), ws, lcov) })
		},
	}
	command.Flags().BoolVar(&lcov, "lcov", false, "print a tracefile for lcov's tools")
	return command
}

// fileCoverage is a file in the JSON of `harrow coverage`.
type fileCoverage struct {
	File      string           `json:"file"`
	Coverage  cover.Totals     `json:"coverage"`
	Functions []cover.Function `json:"functions"`
}

func (a *app) showCoverage(ctx context.Context, ws *workspace.Workspace, lcov bool) error {
	measured, err := ws.Coverage(ctx)
	if err != nil {
		return err
	}
	if len(measured.Files) == 0 {
		return hint.Wrap(errors.New("no coverage has been measured on this build"), "`harrow run` measures it")
	}
	outdated, err := ws.Outdated(ctx)
	if err != nil {
		return err
	}
	if len(outdated) > 0 {
		a.warn("warning: the source has changed since this was measured, in %s such as %s; `harrow run` measures it again", count(len(outdated), "file"), report.Line(outdated[0]))
	}
	if lcov {
		a.say("%s", strings.TrimSuffix(report.Printable(measured.Tracefile()), "\n"))
		return nil
	}
	extent, err := ws.Extent(ctx, maxListed)
	if err != nil {
		return err
	}
	var files []fileCoverage
	for _, file := range measured.Files {
		files = append(files, fileCoverage{file.Name, file.Totals, append([]cover.Function{}, file.Distinct()...)})
	}
	if a.json {
		return printJSON(a, struct {
			Coverage cover.Totals `json:"coverage"`
			workspace.Extent
			Files []fileCoverage `json:"files"`
		}{measured.Totals(), extent, files})
	}
	a.table(coverageTable(files))
	a.say("\nCoverage: %s", coverageText(measured.Totals()))
	a.sayExtent(extent)
	return nil
}

func coverageTable(files []fileCoverage) [][]string {
	table := [][]string{{"FILE OR FUNCTION", "LINES", "BRANCHES", "CALLS"}}
	for _, file := range files {
		t := file.Coverage
		table = append(table, []string{file.File, fmt.Sprintf("%d of %d", t.Lines, t.LinesTotal), fmt.Sprintf("%d of %d", t.Branches, t.BranchesTotal), ""})
		for _, function := range file.Functions {
			calls := fmt.Sprint(function.Hits)
			if function.Succeeded != nil && !*function.Succeeded {
				calls += ", none seen to succeed"
			}
			table = append(table, []string{fmt.Sprintf("· %.80s", function.Name), "", "", calls})
		}
	}
	return table
}

func (a *app) sayExtent(extent workspace.Extent) {
	if extent.PublicFunctions > 0 {
		a.say("Public functions that ran: %d of %d", extent.PublicRun, extent.PublicFunctions)
	}
	if extent.PublicTraced > 0 {
		a.say("Of the %d that a harness was seen to call, %d ever succeeded", extent.PublicTraced, extent.PublicSucceeded)
	}
	if len(extent.Unreached) > 0 {
		a.say("\nThe largest parts that never ran:")
	}
	for _, part := range extent.Unreached {
		a.say("  %s: %s; %s", count(part.Lines, "line"), report.Line(part.Reason), part.Cure)
	}
}
