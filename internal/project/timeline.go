package project

import (
	"context"
	"time"

	"harrow/internal/cover"
	"harrow/internal/store"
)

// Log adds an action to the timeline. One without an outcome is settled after the harness's next round.
func (p *Project) Log(ctx context.Context, a store.Action) error {
	return p.Store.AddAction(ctx, store.AddActionParams{
		Harness: a.Harness, Author: a.Author, Kind: a.Kind, Reason: a.Reason,
		Gaps: a.Gaps, Outcome: a.Outcome, Gain: a.Gain, CreatedAt: time.Now(),
	})
}

// Note tells the user something, on the terminal and on the timeline.
func (p *Project) Note(ctx context.Context, harness, text string) error {
	return p.Log(ctx, store.Action{Harness: harness, Kind: store.Note, Reason: text})
}

// Coverage returns the project's coverage as last measured.
func (p *Project) Coverage(ctx context.Context) (cover.Report, error) {
	rows, err := p.Store.CoverageDetail(ctx)
	var report cover.Report
	for _, row := range rows {
		report.Files = append(report.Files, row.V)
	}
	return report, err
}

// SaveCoverage replaces the project's coverage.
func (p *Project) SaveCoverage(ctx context.Context, report cover.Report) error {
	return p.Store.Atomically(ctx, func(q *store.Queries) error {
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
