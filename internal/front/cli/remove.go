package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"harrow/internal/base/hint"
	"harrow/internal/flow/report"
	"harrow/internal/flow/roster"
	"harrow/internal/state/workspace"
)

// removal is the JSON of `harrow remove`.
type removal struct {
	Project   string   `json:"project"`
	Harnesses []string `json:"harnesses,omitempty"`
}

func (a *app) removeCommand() *cobra.Command {
	var yes bool
	var harnesses []string
	command := &cobra.Command{
		Use:   "remove SOURCE",
		Short: "Delete all that Harrow keeps of a project, or retire a harness",
		Long: "Delete a project's harnesses, corpora and findings, after asking. Its source is not touched.\n" +
			"With --harness, only retire that harness: its corpus and findings stay.",
		Args: exactly("SOURCE"),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.locking(ctx, args[0], func(ws *workspace.Workspace) error {
				if len(harnesses) > 0 {
					return a.retire(ctx, ws, harnesses, a.reference(args[0]))
				}
				if !yes {
					if err := a.confirmRemoval(ctx, ws, command.InOrStdin()); err != nil {
						return err
					}
				}
				if err := ws.Remove(); err != nil {
					return err
				}
				if a.json {
					return printJSON(a, removal{Project: ws.ID})
				}
				a.say("Deleted %s.", report.Line(ws.Dir))
				return nil
			})
		},
	}
	command.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	command.Flags().StringArrayVar(&harnesses, "harness", nil, "retire the harness of this `name`; may be repeated")
	return command
}

func (a *app) confirmRemoval(ctx context.Context, ws *workspace.Workspace, from io.Reader) error {
	findings, err := ws.Store.FindingHeadings(ctx)
	if err != nil {
		return err
	}
	a.warn("Delete %s, with its harnesses, corpora and %s? [y/N]", report.Line(ws.Dir), count(len(findings), "finding"))
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(from).ReadString('\n') // no answer is a no
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answers:
		if answer == "y" || answer == "yes" {
			return nil
		}
	}
	return hint.Wrap(errors.New("nothing was deleted"), "answer y, or add --yes; `harrow clean` only frees the room that builds take")
}

func (a *app) retire(ctx context.Context, ws *workspace.Workspace, names []string, reference string) error {
	named, err := roster.Of(ws).Named(ctx, names...)
	for _, h := range named {
		err = errors.Join(err, roster.Of(ws).Remove(ctx, h.ID))
	}
	if err != nil {
		return err
	}
	if a.json {
		return printJSON(a, removal{ws.ID, names})
	}
	for _, name := range names {
		a.say("%s is retired; its corpus and findings stay. To bring it back: harrow run %s --harness %[1]s", name, reference)
	}
	return nil
}
