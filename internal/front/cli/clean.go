package cli

import (
	"context"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"harrow/internal/fuzz/round"
	"harrow/internal/state/project"
)

func (a *app) cleanCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "clean SOURCE",
		Short: "Delete a project's builds and scratch files; keep its harnesses, corpora and findings",
		Args:  exactly("SOURCE"),
		RunE: func(command *cobra.Command, args []string) error {
			ctx := command.Context()
			return a.reading(ctx, args[0], func(p *project.Project) error {
				if err := p.Lock(ctx); err != nil {
					return err
				}
				freed, err := clean(ctx, p)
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
func clean(ctx context.Context, p *project.Project) (int64, error) {
	first, err := p.Clean(project.BinDir)
	if err != nil {
		return 0, err
	}
	if err := round.Recover(ctx, p); err != nil {
		return 0, err
	}
	rest, err := p.Clean(project.WorkDir)
	return first + rest, err
}
