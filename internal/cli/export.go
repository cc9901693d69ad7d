package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"harrow/internal/dashboard"
	"harrow/internal/export"
	"harrow/internal/project"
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
			write, ok := map[string]func(context.Context, *project.Project, string) error{
				"plain":    export.Plain,
				"oss-fuzz": a.exportOSSFuzz,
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
			err = a.reading(command.Context(), args[0], func(p *project.Project) error { return write(command.Context(), p, dir) })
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

func (a *app) exportOSSFuzz(ctx context.Context, p *project.Project, dir string) error {
	todo, err := export.OSSFuzz(ctx, p, dir)
	if err == nil && len(todo) > 0 {
		a.warn("Left for you to fill in: %s.", strings.Join(todo, ", and "))
	}
	return err
}
