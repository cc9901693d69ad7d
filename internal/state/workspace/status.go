package workspace

import (
	"context"
	"time"

	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
)

// Status is the JSON of `harrow status`. Programs rely on its fields.
type Status struct {
	ID         string              `json:"id"`
	Name       string              `json:"name"`
	Source     string              `json:"source"`
	Commit     string              `json:"commit"`
	Dirty      bool                `json:"dirty"` // the source differed from the commit
	Campaign   int                 `json:"campaign"`
	State      store.CampaignState `json:"state"`
	Busy       bool                `json:"busy"` // another command than a run is writing to the project
	Stage      store.Stage         `json:"stage"`
	Failure    string              `json:"failure,omitempty"`
	Planner    string              `json:"planner"`
	CostUSD    float64             `json:"cost_usd"`
	StartedAt  time.Time           `json:"started_at,omitzero"`
	EndedAt    time.Time           `json:"ended_at,omitzero"`
	Progress   Progress            `json:"progress"`
	Outlook    *round.Outlook      `json:"outlook,omitempty"` // from the rounds of all campaigns
	Queue      *store.Census       `json:"queue,omitempty"`   // while rounds are handed to one
	Coverage   cover.Totals        `json:"coverage"`
	Harnesses  []HarnessStatus     `json:"harnesses"`
	Incomplete []Shortfall         `json:"incomplete"`
	Lost       []LostFunction      `json:"coverage_lost"`
	LeftOut    []build.Omission    `json:"left_out"` // of the build, whether or not that makes the run incomplete
}

// Progress describes the last campaign's fuzzing. Seconds are core-seconds.
type Progress struct {
	Seconds        float64 `json:"seconds"`
	SecondsLeft    float64 `json:"seconds_left"` // without --fuzz-time, at most this
	Execs          int64   `json:"execs"`
	ExecsPerSecond float64 `json:"execs_per_second"` // of the rounds that are running, together
	Cores          int     `json:"cores"`            // how many those are
}

// HarnessStatus is one harness, with the rounds of all campaigns.
type HarnessStatus struct {
	Name       string         `json:"name"`
	State      harness.State  `json:"state"`
	Origin     harness.Origin `json:"origin"`
	Why        string         `json:"why"`              // it was chosen
	Reason     string         `json:"reason,omitempty"` // it is rejected or retired
	CorpusSize int            `json:"corpus_size"`
	Coverage   cover.Totals   `json:"coverage"`
	Rounds     []RoundStatus  `json:"rounds"`
}

// RoundStatus is one run of afl-fuzz.
type RoundStatus struct {
	Number      int            `json:"number"`
	Campaign    int            `json:"campaign"`
	Kind        round.Kind     `json:"kind"`
	Seconds     float64        `json:"seconds"`
	Execs       int64          `json:"execs"`
	LinePercent float64        `json:"line_percent"`
	NewInputs   int            `json:"new_inputs"`
	Crashes     int            `json:"crashes"`
	Hangs       int            `json:"hangs"`
	Credits     map[string]int `json:"credits"`
	Worker      string         `json:"worker"` // empty for this machine
	Note        string         `json:"note,omitempty"`
}

// Campaign is a stored one, in the state that the locks show it to be in.
type Campaign struct {
	store.Campaign
	Busy bool // another command than a run is writing to the project
}

// LastCampaign returns the last campaign, or a zero one.
func (ws *Workspace) LastCampaign(ctx context.Context) (Campaign, error) {
	activity, err := ws.Activity()
	if err != nil {
		return Campaign{}, err
	}
	campaign, err := store.OrZero(ws.Store.LastCampaign(ctx))
	switch {
	case activity == Campaigning, activity == Tending && campaign.ID == 0: // the first is about to begin
		campaign.State = store.Running
	case campaign.State == store.Running, campaign.ID == 0:
		campaign.State = store.Interrupted
	}
	return Campaign{campaign, activity == Tending && campaign.ID != 0}, err
}

// Status reports on the project as it is stored. It works while a campaign runs.
func (ws *Workspace) Status(ctx context.Context) (Status, error) {
	campaign, err := ws.LastCampaign(ctx)
	if err != nil {
		return Status{}, err
	}
	harnesses, err := ws.Store.Harnesses(ctx)
	if err != nil {
		return Status{}, err
	}
	rounds, err := ws.Store.Rounds(ctx)
	if err != nil {
		return Status{}, err
	}
	return ws.StatusOf(ctx, campaign, harnesses, rounds)
}

// StatusOf is Status for a caller who has read the last campaign, all harnesses and all rounds.
func (ws *Workspace) StatusOf(ctx context.Context, campaign Campaign, harnesses []harness.Harness, rounds []round.Round) (Status, error) {
	cost, err := ws.Store.CampaignCost(ctx, campaign.ID)
	if err != nil {
		return Status{}, err
	}
	status := Status{
		ID: ws.ID, Name: ws.Name, Source: ws.Origin.Location, Commit: campaign.Snapshot.V.Commit, Dirty: campaign.Snapshot.V.Dirty,
		Campaign: campaign.ID, State: campaign.State, Busy: campaign.Busy, Stage: campaign.Stage, Failure: campaign.Failure, Planner: campaign.Planner,
		CostUSD: cost, StartedAt: campaign.StartedAt, EndedAt: campaign.EndedAt.Time, Coverage: campaign.Coverage.V,
		Progress:  progressOf(campaign.Campaign, harnesses, rounds),
		Outlook:   round.Foresee(rounds),
		Harnesses: harnessStatuses(harnesses, rounds),
	}
	if campaign.State == store.Running && campaign.Stage == store.StageFuzz {
		census, err := store.OrZero(ws.Store.Census(ctx))
		if err != nil {
			return status, err
		}
		status.Queue = census.V
	}
	if status.Lost, err = ws.lost(ctx, campaign.ID); err != nil {
		return status, err
	}
	err = ws.missing(ctx, &status, harnesses, rounds)
	return status, err
}

func harnessStatuses(harnesses []harness.Harness, rounds []round.Round) []HarnessStatus {
	byHarness := map[int][]RoundStatus{}
	for _, r := range rounds {
		status := RoundStatus{
			Number: r.Number, Campaign: r.CampaignID, Kind: r.Kind, Seconds: r.Seconds, Execs: r.Execs, LinePercent: r.Coverage.LinePercent(),
			NewInputs: r.NewInputs, Crashes: r.Crashes, Hangs: r.Hangs, Credits: r.Credits, Note: r.Note, Worker: r.Worker,
		}
		if earlier := byHarness[r.HarnessID]; r.State != round.Done && len(earlier) > 0 {
			status.LinePercent = earlier[len(earlier)-1].LinePercent
		}
		byHarness[r.HarnessID] = append(byHarness[r.HarnessID], status)
	}
	statuses := []HarnessStatus{}
	for _, h := range harnesses {
		if h.State != harness.Chosen {
			statuses = append(statuses, HarnessStatus{
				Name: h.Name, State: h.State, Origin: h.Origin, Why: h.Target.Why, Reason: h.Reason,
				CorpusSize: h.CorpusSize, Coverage: h.Coverage, Rounds: append([]RoundStatus{}, byHarness[h.ID]...),
			})
		}
	}
	return statuses
}

// progressOf sums up the rounds of a campaign as LastCampaign returns it.
func progressOf(campaign store.Campaign, harnesses []harness.Harness, rounds []round.Round) (p Progress) {
	ladders := map[int]round.Ladder{}
	for _, r := range rounds {
		if r.CampaignID != campaign.ID {
			continue
		}
		ladders[r.HarnessID] = append(ladders[r.HarnessID], r)
		p.Seconds += r.Seconds
		p.Execs += r.Execs
		if campaign.State == store.Running && r.State == round.Fuzzing && (!r.Queued || r.Worker != "") {
			p.Cores++
			p.ExecsPerSecond += float64(r.Execs) / max(1, r.Seconds)
		}
	}
	switch limits := campaign.Limits.V; {
	case campaign.State == store.Finished, campaign.State == store.Running && campaign.EndedAt.Valid: // the next has not begun yet
	case limits.FuzzTime > 0:
		p.SecondsLeft = max(0, limits.FuzzTime.Seconds()-p.Seconds)
	default:
		for _, h := range harnesses {
			if h.State == harness.Admitted {
				p.SecondsLeft += ladders[h.ID].Left(limits.Rungs).Seconds()
			}
		}
	}
	return p
}
