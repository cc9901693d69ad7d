package doctor

import (
	"context"

	"harrow/internal/flow/agent"
	"harrow/internal/flow/model"
)

// ExamineModels has each model make one tool call. None sees anything of a project.
func ExamineModels(ctx context.Context, models []model.Model) (checks []Check, err error) {
	for _, m := range models {
		detail, err := agent.Probe(ctx, m)
		checks = append(checks, Checked("model", detail, err))
	}
	return checks, ctx.Err()
}
