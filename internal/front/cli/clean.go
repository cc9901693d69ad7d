package cli

import (
	"context"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"harrow/internal/flow/roster"
	"harrow/internal/library/built"
	"harrow/internal/state/workspace"
)

func (a *app) cleanCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "clean SOURCE",
		Short: "Delete a project's builds and scratch files; keep its harnesses, corpora and findings",
		Args:  exactly("SOURCE"),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.locking(ctx, args[0], func(ws *workspace.Workspace) error {
				freed, err := clean(ctx, ws)
				if err != nil {
					return err
				}
				if a.json {
					return printJSON(a, struct {
						Freed int64 `json:"freed_bytes"`
					}{freed})
				}
				a.say("Freed %s.", humanize.Bytes(uint64(freed)))
				return nil
			})
		},
	}
}

// clean frees room first, since the disk may be full, and only then stores the finds of a
// round that was killed, which lie among what is deleted.
func clean(ctx context.Context, ws *workspace.Workspace) (int64, error) {
	first, err := ws.Clean(built.ProgramsDir(workspace.Tree))
	if err != nil {
		return 0, err
	}
	if err := roster.Of(ws).Recover(ctx); err != nil {
		return 0, err
	}
	rest, err := ws.Clean(workspace.WorkDir)
	return first + rest, err
}
