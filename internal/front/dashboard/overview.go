package dashboard

import (
	"slices"
	"time"

	"harrow/internal/flow/report"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// overviewRows is the length of the overview's short lists.
const overviewRows = 5

type overviewPage struct {
	summary
	Stages   []stageStep
	Progress workspace.Progress
	CostUSD  float64
	Active   []activeRound
	Cores    int // that the campaign fuzzes on; 0 before its first round
	Admitted int
	Queue    *store.Census

	omitted
	Lost     []workspace.LostFunction
	Outlook  *round.Outlook
	Review   *store.Review
	Outdated []string
	FuzzOn   string // the command for another hour

	Coverage, Speed *chart
	Crashes         *crashGrid
	Findings        []findingRow
	Actions         []actionRow
}

type stageStep struct {
	Label string
	Class string // done, current or ""
}

type activeRound struct {
	round.Round
	Harness harnessRef
}

func (r activeRound) Percent() float64 { return min(100, 100*r.Seconds/max(1, r.Planned)) }

// Percent is the share of the campaign's fuzzing time that is spent.
func (o overviewPage) Percent() float64 {
	return 100 * o.Progress.Seconds / max(1, o.Progress.Seconds+o.Progress.SecondsLeft)
}

// TimeLeft is by the wall clock once it is known how many cores fuzz, and core time before.
func (o overviewPage) TimeLeft() float64 { return o.Progress.SecondsLeft / float64(max(1, o.Cores)) }

func (v *visit) overview() (o overviewPage, err error) {
	o.summary, o.Stages = v.summary, stages(v.summary.Campaign.Campaign)
	db := v.ws.Store
	status, err := v.records()
	if err != nil {
		return o, err
	}
	harnesses, rounds := status.harnesses, status.rounds
	campaigns, err := db.Campaigns(v.ctx)
	if err != nil {
		return o, err
	}
	o.FuzzOn, o.Queue = report.FuzzOn(v.ws), status.Queue
	o.CostUSD, o.Progress, o.Outlook, o.omitted = status.CostUSD, status.Progress, status.Outlook, v.omissions(status.Status)
	if !o.Running() {
		o.Lost = status.Lost
		if o.Outdated, err = v.ws.Outdated(v.ctx); err != nil {
			return o, err
		}
	}
	if o.Review, err = v.review(); err != nil {
		return o, err
	}

	names := map[int]string{}
	for _, h := range harnesses {
		names[h.ID] = h.Name
		if h.State == harness.Admitted {
			o.Admitted++
		}
	}
	for _, r := range rounds {
		if o.Running() && r.State != round.Done && (!r.Queued || r.Worker != "") && r.CampaignID == o.Campaign.ID {
			o.Active = append(o.Active, activeRound{r, harnessRef{r.HarnessID, names[r.HarnessID]}})
		}
	}
	o.Cores = max(len(o.Active), mostAtOnce(rounds, o.Campaign.ID))
	history := newHistory(rounds, names, campaigns)
	o.Coverage, o.Speed, o.Crashes = history.coverage(ofProject), history.speed(), newCrashGrid(rounds, names)

	if o.Findings, err = v.worst(needsReading); err != nil {
		return o, err
	}
	o.Actions, err = v.actionRows(db.LatestActions(v.ctx, overviewRows, 0))
	return o, err
}

// mostAtOnce returns how many of a campaign's rounds have run side by side. Counting those that
// run now would make the time left jump whenever a core pauses between two.
func mostAtOnce(rounds []round.Round, campaign int) (most int) {
	var ends []time.Time
	for _, r := range rounds {
		if r.CampaignID == campaign {
			ends = slices.DeleteFunc(ends, func(end time.Time) bool { return !end.After(r.StartedAt) })
			ends = append(ends, r.StartedAt.Add(round.Duration(r.Seconds)))
			most = max(most, len(ends))
		}
	}
	return most
}

func stages(c store.Campaign) []stageStep {
	order := []store.Stage{
		store.StageFetch, store.StageBuild, store.StageIndex, store.StageHarnesses,
		store.StageRecheck, store.StageFuzz, store.StageAnalyse, store.StageReport,
	}
	current := max(0, slices.Index(order, c.Stage))
	if c.State == store.Finished {
		current = len(order)
	}
	steps := make([]stageStep, len(order))
	for i, stage := range order {
		steps[i].Label = string(stage)
		if i < current {
			steps[i].Class = "done"
		} else if i == current {
			steps[i].Class = "current"
		}
	}
	return steps
}
