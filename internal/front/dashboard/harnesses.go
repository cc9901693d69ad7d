package dashboard

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"harrow/internal/crash/finding"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
)

// harnessActions is how much of the timeline a harness's page repeats.
const harnessActions = 10

// harnessRef is a link to a harness. Without an ID it is only a name.
type harnessRef struct {
	ID   int
	Name string
}

// harnessRefs returns the way to turn a harness's name into a link.
func (v *visit) harnessRefs() (func(name string) harnessRef, error) {
	rows, err := v.ws.Store.HarnessNames(v.ctx)
	ids := map[string]int{}
	for _, row := range rows {
		ids[row.Name] = row.ID
	}
	return func(name string) harnessRef { return harnessRef{ids[name], name} }, err
}

// harnessRow is a harness with the sums of its rounds.
type harnessRow struct {
	harness.Harness
	Rounds, Crashes int
	Gain            int     // branches that its rounds added to the project
	Share           float64 // of all harnesses' time, in percent
	Sole            *int    // branches that no other takes; nil if that is not known
	Findings        int     // that it found first, and that may be the library's
	Cleared         int     // those that are not
	Seconds         float64
	Execs           int64
	Fuzzing         bool
	Plateaued       bool // in the last campaign
	Sparkline       *curve
}

func (h harnessRow) Speed() float64 { return float64(h.Execs) / max(0.1, h.Seconds) }

// earnings is what all harnesses have to show for their time.
type earnings struct {
	seconds           float64
	sole              map[int]int
	findings, cleared map[string]int
}

func (v *visit) earnings() (e earnings, err error) {
	if e.seconds, err = v.ws.Store.FuzzedSeconds(v.ctx); err != nil {
		return e, err
	}
	if e.sole, err = v.ws.SoleBranches(v.ctx); err != nil {
		return e, err
	}
	groups, err := v.ws.Store.CountFindingsByHarness(v.ctx)
	e.findings, e.cleared = map[string]int{}, map[string]int{}
	for _, group := range groups {
		if group.Verdict.ClearsLibrary() {
			e.cleared[group.Harness] += int(group.Total)
		} else {
			e.findings[group.Harness] += int(group.Total)
		}
	}
	return e, err
}

func (v *visit) harnessRow(h harness.Harness, rounds []round.Round, e earnings) harnessRow {
	row := harnessRow{Harness: h, Rounds: len(rounds), Sparkline: sparkline(rounds), Findings: e.findings[h.Name], Cleared: e.cleared[h.Name]}
	if sole, known := e.sole[h.ID]; known {
		row.Sole = &sole
	}
	var ladder round.Ladder
	for _, r := range rounds {
		row.Crashes += r.Crashes + r.Hangs
		row.Seconds += r.Seconds
		row.Execs += r.Execs
		row.Gain += r.ProjectGain
		if r.CampaignID == v.summary.Campaign.ID {
			ladder = append(ladder, r)
			row.Fuzzing = row.Fuzzing || v.summary.Running() && r.State != round.Done
		}
	}
	row.Share = 100 * row.Seconds / max(0.1, e.seconds)
	row.Plateaued = ladder.Plateaued(v.summary.Campaign.Limits.V.Rungs)
	return row
}

func (v *visit) harnesses() (rows paged[harnessRow], err error) {
	all, err := v.ws.Store.Harnesses(v.ctx)
	if err != nil {
		return rows, err
	}
	all = slices.DeleteFunc(all, func(h harness.Harness) bool { return h.State == harness.Chosen })
	slices.SortStableFunc(all, func(a, b harness.Harness) int {
		return trueFirst(a.State == harness.Admitted, b.State == harness.Admitted)
	})
	earned, err := v.earnings()
	if err != nil {
		return rows, err
	}
	shown := pageOf(v, "harnesses", all)
	rows.Pager = shown.Pager
	for _, h := range shown.Rows {
		rounds, err := v.ws.Store.HarnessRounds(v.ctx, h.ID)
		if err != nil {
			return rows, err
		}
		rows.Rows = append(rows.Rows, v.harnessRow(h, rounds, earned))
	}
	return rows, nil
}

type harnessPage struct {
	harnessRow
	Dictionary                harness.Dictionary
	Tokens                    int
	CoverageChart, SpeedChart *chart
	Steps                     paged[step]
	Credits                   []credit
	Revisions                 []harness.Revision // newest first
	Current                   harness.Revision   // the one in use, or else the last one tried
	Actions                   []actionRow
	Worst                     []findingRow
}

// credit is how many new inputs one kind of mutation found.
type credit struct {
	Mutation string
	Inputs   int
	Percent  float64
}

func (v *visit) harness() (p harnessPage, err error) {
	db := v.ws.Store
	h, err := db.Harness(v.ctx, v.id())
	if err != nil {
		return p, err
	}
	v.title = h.Name
	rounds, err := db.HarnessRounds(v.ctx, h.ID)
	if err != nil {
		return p, err
	}
	campaigns, err := db.Campaigns(v.ctx)
	if err != nil {
		return p, err
	}
	earned, err := v.earnings()
	if err != nil {
		return p, err
	}
	if p.Worst, err = v.worst(func(f finding.Heading) bool { return f.Harness == h.Name && f.Status != finding.Duplicate }); err != nil {
		return p, err
	}
	history := newHistory(rounds, map[int]string{h.ID: h.Name}, campaigns)
	p.harnessRow, p.Credits = v.harnessRow(h, rounds, earned), credits(rounds)
	p.CoverageChart, p.SpeedChart = history.coverage(ofHarness), history.speed()
	p.Steps = pageOf(v, "harness", slices.SortedFunc(slices.Values(history.steps), func(a, b step) int { return b.Number - a.Number }))

	if p.Dictionary, err = v.ws.Store.Dictionary(v.ctx, h); err != nil {
		return p, err
	}
	p.Tokens = len(p.Dictionary.Tokens(math.MaxInt))
	if p.Revisions, err = db.Revisions(v.ctx, h.ID); err != nil {
		return p, err
	}
	slices.Reverse(p.Revisions)
	if len(p.Revisions) > 0 {
		p.Current = p.Revisions[max(0, slices.IndexFunc(p.Revisions, func(r harness.Revision) bool { return r.ID == h.RevisionID }))]
	}
	p.Actions, err = v.actionRows(db.LatestHarnessActions(v.ctx, h.Name, harnessActions))
	return p, err
}

func credits(rounds []round.Round) (list []credit) {
	sums, total := map[string]int{}, 0
	for _, r := range rounds {
		for mutation, inputs := range r.Credits {
			sums[mutation] += inputs
			total += inputs
		}
	}
	for mutation, inputs := range sums {
		list = append(list, credit{strings.Replace(mutation, ".so", " mutator", 1), inputs, share(inputs, total)})
	}
	slices.SortFunc(list, func(a, b credit) int { return cmp.Or(b.Inputs-a.Inputs, cmp.Compare(a.Mutation, b.Mutation)) })
	return list
}

type revisionPage struct {
	harness.Revision
	Harness harness.Harness
	Before  harness.Revision // zero for the first
	Diff    string
}

func (v *visit) revision() (p revisionPage, err error) {
	db := v.ws.Store
	if p.Revision, err = db.Revision(v.ctx, v.id()); err != nil {
		return p, err
	}
	if p.Harness, err = db.Harness(v.ctx, p.HarnessID); err != nil {
		return p, err
	}
	v.title = fmt.Sprintf("%s, revision %d", p.Harness.Name, p.Number)
	all, err := db.Revisions(v.ctx, p.HarnessID)
	if i := slices.IndexFunc(all, func(r harness.Revision) bool { return r.ID == p.ID }); i > 0 {
		p.Before = all[i-1]
		p.Diff = udiff.Unified(fmt.Sprint("revision ", p.Before.Number), fmt.Sprint("revision ", p.Number), p.Before.Source, p.Source)
	}
	return p, err
}
