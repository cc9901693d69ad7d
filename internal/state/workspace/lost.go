package workspace

import (
	"context"
	"errors"

	"harrow/internal/state/store"
)

// LostFunction is one that the corpora reached when the campaign before ended, and no longer do.
type LostFunction struct {
	File     string `json:"file"`
	Function string `json:"function"`
}

// CompareReach records which functions a campaign ends up reaching, and which it has lost. One that
// is gone from the library is no loss.
func (ws *Workspace) CompareReach(ctx context.Context, campaign int) error {
	coverage, err := ws.Coverage(ctx)
	if err != nil || len(coverage.Files) == 0 { // with no harness left, that is what is said
		return err
	}
	runs := map[LostFunction]bool{}
	for _, file := range coverage.Files {
		for _, function := range file.Functions {
			key := LostFunction{file.Name, function.Name}
			runs[key] = runs[key] || function.Hits > 0
		}
	}
	return ws.Store.Atomically(ctx, func(q *store.Queries) error {
		before, err := q.ReachedFunctions(ctx)
		err = errors.Join(err, q.ClearReached(ctx))
		for _, row := range before {
			if ran, exists := runs[LostFunction{row.File, row.Function}]; exists && !ran && (row.LostIn == 0 || row.LostIn == campaign) {
				err = errors.Join(err, q.AddReached(ctx, row.File, row.Function, campaign))
			}
		}
		for key, ran := range runs {
			if ran {
				err = errors.Join(err, q.AddReached(ctx, key.File, key.Function, 0))
			}
		}
		return err
	})
}

func (ws *Workspace) lost(ctx context.Context, campaign int) ([]LostFunction, error) {
	rows, err := ws.Store.LostFunctions(ctx, campaign)
	lost := []LostFunction{}
	for _, row := range rows {
		lost = append(lost, LostFunction{row.File, row.Function})
	}
	return lost, err
}
