package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/store"
)

// Past these, marks and bars would run into each other.
const (
	maxMarks = 80
	maxBars  = 100
)

// history lays rounds end to end, so that its clock is core time spent fuzzing. By the wall
// clock, the days between two campaigns would leave no room for either.
type history struct {
	steps   []step
	seconds float64
}

type step struct {
	*round.Round
	harness string
	end     float64 // on the history's clock
	Plateau bool    // the harness reached its plateau with this round
}

func (s step) Speed() float64 { return float64(s.Execs) / max(0.1, s.Seconds) }

func (s step) title() string { return fmt.Sprintf("%s, round %d", s.harness, s.Number) }

func newHistory(rounds []round.Round, names map[int]string, campaigns []store.Campaign) history {
	plateaus := plateaus(rounds, campaigns)
	var h history
	for i, r := range rounds {
		h.steps = append(h.steps, step{Round: &rounds[i], harness: names[r.HarnessID], Plateau: plateaus[r.ID]})
	}
	ended := func(s step) time.Time { return s.StartedAt.Add(round.Duration(s.Seconds)) }
	slices.SortStableFunc(h.steps, func(a, b step) int {
		return cmp.Or(trueFirst(a.State == round.Done, b.State == round.Done), ended(a).Compare(ended(b)))
	})
	for i := range h.steps {
		h.seconds += h.steps[i].Seconds
		h.steps[i].end = h.seconds
	}
	return h
}

// plateaus returns the IDs of the rounds with which a harness reached its plateau in a campaign.
func plateaus(rounds []round.Round, campaigns []store.Campaign) map[int]bool {
	limits := map[int]store.Limits{}
	for _, c := range campaigns {
		limits[c.ID] = c.Limits.V
	}
	type climb struct{ campaign, harness int }
	ladders := map[climb]round.Ladder{}
	for _, r := range rounds {
		key := climb{r.CampaignID, r.HarnessID}
		ladders[key] = append(ladders[key], r)
	}
	ids := map[int]bool{}
	for key, ladder := range ladders {
		if reached := func(i int) bool { return ladder[:i+1].Plateaued(limits[key.campaign].Rungs) }; reached(len(ladder) - 1) {
			ids[ladder[sort.Search(len(ladder), reached)].ID] = true
		}
	}
	return ids
}

func ofProject(r *round.Round) cover.Totals { return r.ProjectCoverage }
func ofHarness(r *round.Round) cover.Totals { return r.Coverage }

// coverage charts what was measured after each round. It is nil until something has been.
func (h history) coverage(totals func(*round.Round) cover.Totals) *chart {
	measured := slices.DeleteFunc(slices.Clone(h.steps), func(s step) bool { return totals(s.Round).LinesTotal == 0 })
	if len(measured) == 0 {
		return nil
	}
	least, most := 100.0, 0.0
	for _, s := range measured {
		t := totals(s.Round)
		least, most = min(least, t.LinePercent(), t.BranchPercent()), max(most, t.LinePercent(), t.BranchPercent())
	}
	x, y := timeAxis(h.seconds), valueAxis(least, most, func(p float64) string { return short(p) + "%" })
	last := totals(measured[len(measured)-1].Round)
	c := newChart(fmt.Sprintf("Line coverage is %.1f%% after %s", last.LinePercent(), plural(len(measured), "round")), x, y)

	var lines, branches []point
	for i, s := range measured {
		t, at := totals(s.Round), x.across(s.end)
		lines = append(lines, point{at, y.down(t.LinePercent())})
		branches = append(branches, point{at, y.down(t.BranchPercent())})
		if i > 0 && s.CampaignID != measured[i-1].CampaignID {
			c.Dividers = append(c.Dividers, tick{x.across(s.end - s.Seconds), fmt.Sprintf("Campaign %d starts", s.CampaignID)})
		}
		crowded := len(c.Marks) > 0 && at-c.Marks[len(c.Marks)-1].X < 100.0/maxMarks
		if len(measured) <= maxMarks || s.Plateau && !crowded {
			m := mark{at, lines[i].y, "round", fmt.Sprintf("%s: %.1f%% of lines, %.1f%% of branches", s.title(), t.LinePercent(), t.BranchPercent())}
			if s.Plateau {
				m.Class, m.Title = "plateau", m.Title+"; the harness reached its plateau"
			}
			c.Marks = append(c.Marks, m)
		}
	}
	c.Lines = []curve{joined("branches", branches), joined("lines", lines)}
	return c
}

// speed charts executions a second on one core, with a bar for each round or run of rounds.
func (h history) speed() *chart {
	type stretch struct {
		title               string
		start, end, perCore float64
	}
	var stretches []stretch
	most := 0.0
	for group := range slices.Chunk(h.steps, max(1, (len(h.steps)+maxBars-1)/maxBars)) {
		s := stretch{title: group[0].title(), start: group[0].end - group[0].Seconds, end: group[len(group)-1].end}
		if len(group) > 1 {
			s.title = plural(len(group), "round")
		}
		for _, step := range group {
			s.perCore += float64(step.Execs) / max(0.1, s.end-s.start)
		}
		stretches, most = append(stretches, s), max(most, s.perCore)
	}
	if most == 0 {
		return nil
	}
	x, y := timeAxis(h.seconds), valueAxis(0, most, short)
	c := newChart("The fastest round made "+short(most)+" executions a second", x, y)
	for _, s := range stretches {
		c.Bars = append(c.Bars, bar{
			x.across(s.start), y.down(s.perCore), x.across(s.end - s.start), y.across(s.perCore),
			fmt.Sprintf("%s: %s a second", s.title, short(s.perCore)),
		})
	}
	return c
}

// sparkline returns the course of a harness's line coverage from its seeds on, or nil before its first round.
func sparkline(rounds []round.Round) *curve {
	var levels []float64
	for _, r := range rounds {
		if r.State != round.Done {
			continue
		}
		if len(levels) == 0 {
			levels = append(levels, r.Coverage.LinePercent()-r.LineGain)
		}
		levels = append(levels, r.Coverage.LinePercent())
	}
	if len(levels) == 0 {
		return nil
	}
	y := valueAxis(slices.Min(levels), slices.Max(levels), nil)
	points := make([]point, len(levels))
	for i, level := range levels {
		points[i] = point{position(share(i, len(levels)-1)), y.down(level)}
	}
	return new(joined("lines", points))
}
