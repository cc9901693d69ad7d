package workspace

import (
	"context"
	"slices"

	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/gap"
	"harrow/internal/state/store"
)

// Coverage returns the project's coverage as last measured.
func (ws *Workspace) Coverage(ctx context.Context) (cover.Report, error) {
	rows, err := ws.Store.CoverageDetail(ctx)
	var report cover.Report
	for _, row := range rows {
		report.Files = append(report.Files, row.V)
	}
	return report, err
}

// SaveCoverage replaces the project's coverage.
func (ws *Workspace) SaveCoverage(ctx context.Context, report cover.Report) error {
	return ws.Store.Atomically(ctx, func(q *store.Queries) error {
		if err := q.ClearCoverage(ctx); err != nil {
			return err
		}
		for _, file := range report.Files {
			if err := q.AddCoveredFile(ctx, file.Name, store.AsJSON(file.Totals), store.AsJSON(file)); err != nil {
				return err
			}
		}
		return q.SetProjectCoverage(ctx, store.AsJSON(report.Totals()))
	})
}

func (ws *Workspace) gapMap(ctx context.Context) (gap.Map, error) {
	index, err := ws.Index(ctx)
	if err != nil {
		return gap.Map{}, err
	}
	report, err := ws.Coverage(ctx)
	return gap.New(index, report), err
}

// Gaps ranks the branches never taken, without those that a planner gave up in this campaign.
func (ws *Workspace) Gaps(ctx context.Context) ([]gap.Gap, error) {
	m, err := ws.gapMap(ctx)
	if err != nil {
		return nil, err
	}
	campaign, err := store.OrZero(ws.Store.LastCampaign(ctx))
	if err != nil {
		return nil, err
	}
	actions, err := ws.Store.CampaignActions(ctx, campaign.ID)
	var givenUp []cover.Place
	for _, action := range actions {
		if action.Kind == store.GiveUp {
			givenUp = append(givenUp, action.Gaps.V...)
		}
	}
	return slices.DeleteFunc(m.Gaps(ws.textOf), func(g gap.Gap) bool { return slices.Contains(givenUp, g.Place) }), err
}

func (ws *Workspace) textOf(file string) []byte {
	text, _ := ws.ReadSource(file) // without its text, a gap weighs its own lines only
	return text
}

// Untouched lists the public functions that never ran. It is empty while nothing is measured.
func (ws *Workspace) Untouched(ctx context.Context) ([]string, error) {
	m, err := ws.gapMap(ctx)
	if err != nil {
		return nil, err
	}
	return m.Untouched(), nil
}
