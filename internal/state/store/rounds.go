package store

import (
	"context"

	"harrow/internal/fuzz/round"
)

func (r roundRow) value() round.Round {
	return round.Round{
		ID: r.ID, CampaignID: r.CampaignID, HarnessID: r.HarnessID, RevisionID: r.RevisionID, Number: r.Number,
		Kind: r.Kind, State: r.State, StartedAt: r.StartedAt, Planned: r.Planned, Seconds: r.Seconds, Note: r.Note,
		Queued: r.Queued, Worker: r.Worker,
		Execs: r.Execs, NewInputs: r.NewInputs, Crashes: r.Crashes, Hangs: r.Hangs, Credits: r.Credits.V,
		Measurement: round.Measurement{
			Coverage: r.Coverage.V, ProjectCoverage: r.ProjectCoverage.V, CorpusSize: r.CorpusSize, LineGain: r.LineGain, ProjectGain: r.ProjectGain,
		},
	}
}

// StartRound stores a round that is about to fuzz, and numbers it.
func (q *Queries) StartRound(ctx context.Context, r round.Round) (round.Round, error) {
	return one(q.startRound(ctx, startRoundParams{
		CampaignID: r.CampaignID, HarnessID: r.HarnessID, RevisionID: r.RevisionID, Kind: r.Kind, Planned: r.Planned, StartedAt: r.StartedAt,
		Queued: r.Queued,
	}))
}

// SaveRound stores how far a round has got.
func (q *Queries) SaveRound(ctx context.Context, r round.Round) error {
	return q.saveRound(ctx, saveRoundParams{
		ID: r.ID, State: r.State, Seconds: r.Seconds, Execs: r.Execs, NewInputs: r.NewInputs, Crashes: r.Crashes, Hangs: r.Hangs,
		Credits: AsJSON(r.Credits), Note: r.Note, CorpusSize: r.CorpusSize, LineGain: r.LineGain, ProjectGain: r.ProjectGain,
		Coverage: AsJSON(r.Coverage), ProjectCoverage: AsJSON(r.ProjectCoverage), Worker: r.Worker,
	})
}

// Rounds lists those of all campaigns, oldest first.
func (q *Queries) Rounds(ctx context.Context) ([]round.Round, error) {
	return many(q.selectRounds(ctx))
}

// CampaignRounds lists one campaign's.
func (q *Queries) CampaignRounds(ctx context.Context, campaignID int) ([]round.Round, error) {
	return many(q.selectCampaignRounds(ctx, campaignID))
}

// HarnessRounds lists one harness's.
func (q *Queries) HarnessRounds(ctx context.Context, harnessID int) ([]round.Round, error) {
	return many(q.selectHarnessRounds(ctx, harnessID))
}

// UnfinishedRounds lists those that are fuzzing or measuring, or were when Harrow was killed.
func (q *Queries) UnfinishedRounds(ctx context.Context) ([]round.Round, error) {
	return many(q.selectUnfinishedRounds(ctx))
}
