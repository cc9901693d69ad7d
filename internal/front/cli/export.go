package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/flow/report"
	"harrow/internal/front/dashboard"
	"harrow/internal/front/export"
	"harrow/internal/state/workspace"
)

func (a *app) exportCommand() *cobra.Command {
	var out, format string
	command := &cobra.Command{
		Use:   "export SOURCE --out DIR",
		Short: "Write out the harnesses with their corpora, an OSS-Fuzz project, or the dashboard's pages",
		Example: "  harrow export . --out fuzz\n  harrow export owner/repo --format oss-fuzz --out oss-fuzz/projects/repo\n" +
			"  harrow export . --format oss-fuzz --out .clusterfuzzlite",
		Args: exactly("SOURCE"),
		RunE: func(command *cobra.Command, args []string) error {
			write, ok := map[string]func(context.Context, *workspace.Workspace, string) error{
				"plain":    a.exporting(export.Plain),
				"oss-fuzz": a.exporting(export.OSSFuzz),
				"html":     dashboard.Export,
			}[format]
			if !ok {
				return usageError("--format is %q, but must be plain, oss-fuzz or html", format)
			}
			if out == "" {
				return usageError("--out is missing")
			}
			dir, err := filepath.Abs(out)
			if err != nil {
				return err
			}
			err = a.reading(command.Context(), args[0], func(ws *workspace.Workspace) error {
				if err := write(command.Context(), ws, dir); err != nil || format == "html" {
					return err
				}
				return a.warnOfLeaks(command.Context(), ws)
			})
			if err != nil {
				return err
			}
			if a.json {
				return printJSON(a, struct {
					Dir    string `json:"dir"`
					Format string `json:"format"`
				}{dir, format})
			}
			a.say("Wrote %s", dir)
			return nil
		},
	}
	command.Flags().StringVar(&out, "out", "", "the `folder` to write")
	command.Flags().StringVar(&format, "format", "plain", "plain, oss-fuzz or html")
	return command
}

// exporting tells the user what an export has left to them.
func (a *app) exporting(write func(context.Context, *workspace.Workspace, string) (export.Result, error)) func(context.Context, *workspace.Workspace, string) error {
	return func(ctx context.Context, ws *workspace.Workspace, dir string) error {
		result, err := write(ctx, ws, dir)
		if err != nil {
			return err
		}
		for _, name := range result.Kept {
			a.warn("warning: %s is kept, since it is not as an earlier export left it; delete it to get Harrow's", report.Line(name))
		}
		if len(result.ToDo) > 0 {
			a.warn("Left for you to fill in: %s.", strings.Join(result.ToDo, ", and "))
		}
		return nil
	}
}

// warnOfLeaks exists because a corpus keeps inputs that leak, which do not hinder AFL++.
func (a *app) warnOfLeaks(ctx context.Context, ws *workspace.Workspace) error {
	rows, err := report.Findings(ctx, ws)
	for _, row := range rows {
		if row.Class == sanitizer.Leak && row.Status == finding.Open {
			a.warn("warning: a corpus may hold inputs that leak as in %s; until that is mended, give libFuzzer -detect_leaks=0", row.ID)
		}
	}
	return err
}
