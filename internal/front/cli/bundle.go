package cli

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"harrow/internal/base/hint"
	"harrow/internal/crash/finding"
	"harrow/internal/flow/report"
	"harrow/internal/front/export"
	"harrow/internal/state/workspace"
)

func (a *app) bundleCommand() *cobra.Command {
	var flags machineFlags
	var out string
	command := &cobra.Command{
		Use:   "bundle SOURCE ID",
		Short: "Pack a finding for someone who has no Harrow, with a draft advisory",
		Long: "Write one archive with a finding's report, input and regression test, the script that runs that with clang alone,\n" +
			"and a draft for a private advisory. Nothing is sent.",
		Args: exactly("SOURCE", "ID"),
		RunE: a.onFinding(&flags, func(ctx context.Context, ws *workspace.Workspace, id finding.ID) error {
			return a.bundle(ctx, ws, id, cmp.Or(out, id.String()+".tar.gz"))
		}),
	}
	command.Flags().StringVar(&out, "out", "", "the `file` to write, which must not exist (default ID.tar.gz)")
	flags.addTo(command)
	return command
}

func (a *app) bundle(ctx context.Context, ws *workspace.Workspace, id finding.ID, out string) error {
	archive, needsTools, err := export.Bundle(ctx, ws, id)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(out, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return hint.Wrap(err, "--out takes a new file in a folder that you can write")
	}
	_, err = file.Write(archive)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(out))
	}
	if needsTools {
		a.warn("warning: its test needs the project's build tools, since it did not fail with clang alone")
	}
	if a.json {
		return printJSON(a, struct {
			File string `json:"file"`
		}{out})
	}
	a.say("Wrote %s. Fill in its advisory.md, and send it privately: it holds an input that crashes the library.", report.Line(out))
	return nil
}
