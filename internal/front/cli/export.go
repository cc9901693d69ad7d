package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"harrow/internal/flow/campaign"
	"harrow/internal/flow/report"
	"harrow/internal/flow/rules"
	"harrow/internal/front/export"
	"harrow/internal/state/workspace"
)

func (a *app) exportCommand() *cobra.Command {
	var out, format string
	var flags machineFlags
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
				"html":     a.exporting(export.Pages),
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
			ctx := command.Context()
			err = a.reading(ctx, args[0], func(ws *workspace.Workspace) error {
				sifts, err := export.Sifts(ctx, ws)
				switch {
				case err != nil:
					return err
				case sifts && format == "oss-fuzz":
					return a.writing(ctx, args[0], flags, func(ctx context.Context, ws *workspace.Workspace) error {
						if err := campaign.Rebuild(ctx, ws, rules.New(ws)); err != nil {
							return err
						}
						return write(ctx, ws, dir)
					})
				case sifts && format == "plain":
					a.warn("warning: a corpus may hold inputs that leak or meet undefined behaviour, as open findings do; " +
						"--format oss-fuzz leaves those out, and libFuzzer passes leaks with -detect_leaks=0")
				}
				return write(ctx, ws, dir)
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
	flags.addTo(command)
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
		for _, name := range result.Left {
			a.warn("warning: %s is from an earlier export, and stays since it has been edited; delete it before you share the folder", report.Line(name))
		}
		if result.Stoppers > 0 {
			a.warn("Left out of the seeds: %s at which libFuzzer would stop. Export again once the open findings are mended.", count(result.Stoppers, "input"))
		}
		if len(result.ToDo) > 0 {
			a.warn("Left for you to fill in: %s.", strings.Join(result.ToDo, ", and "))
		}
		return nil
	}
}
