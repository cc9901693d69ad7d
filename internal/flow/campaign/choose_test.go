package campaign

import (
	"slices"
	"testing"
	"time"

	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
)

// simulate runs a policy on one core. gain says what a harness's round adds, in points of lines and in branches.
func simulate(p policy, harnesses int, gain func(harness, round int) int) []contender {
	contenders := make([]contender, harnesses)
	for i := range contenders {
		contenders[i].ID = i
	}
	for b := newBudget(p.limits.FuzzTime, nil); ; {
		next, ok := p.choose(contenders, time.Now())
		if next.duration = b.take(next.duration); !ok || next.duration == 0 {
			return contenders
		}
		c := &contenders[next.harness]
		gained := gain(c.ID, len(c.ladder))
		c.ladder = append(c.ladder, round.Round{Kind: next.kind, State: round.Done, Seconds: next.duration.Seconds(), Measurement: round.Measurement{LineGain: float64(gained), ProjectGain: gained}})
	}
}

func lengths(ladder round.Ladder) (seconds []float64) {
	for _, r := range ladder {
		seconds = append(seconds, r.Seconds)
	}
	return seconds
}

func TestRoundsClimbUntilAPlateau(t *testing.T) {
	gains := [][]int{{9, 0, 5, 0, 0, 9}, {9, 9, 9, 9, 9, 9, 9}}
	got := simulate(policy{limits: DefaultLimits()}, 2, func(harness, round int) int { return gains[harness][round] })
	for i, want := range [][]float64{{30, 60, 120, 240, 480}, {30, 60, 120, 240, 480, 960}} {
		if !slices.Equal(lengths(got[i].ladder), want) {
			t.Errorf("harness %d had rounds of %v, want %v", i, lengths(got[i].ladder), want)
		}
	}
}

func TestFuzzTimeGoesToWhatStillGains(t *testing.T) {
	limits := DefaultLimits()
	limits.FuzzTime = time.Minute
	got := simulate(policy{limits: limits, cmpLog: true}, 3, func(harness, _ int) int { return []int{0, 40, 0}[harness] })
	var total time.Duration
	for _, c := range got {
		if total += c.ladder.Time(); len(c.ladder) == 0 {
			t.Errorf("harness %d had no round", c.ID)
		}
	}
	best := got[1].ladder
	if total != time.Minute || best.Time() < 40*time.Second || best.Count(round.Fuzz) < 3 || best.Count(round.Compare) > 0 {
		t.Errorf("spent %s; the gaining harness had %v", total, lengths(best))
	}
}

func TestTheKindOfRoundFollowsWhatEarlierOnesShowed(t *testing.T) {
	ran := func(kind round.Kind, speed int64, gain int) round.Round {
		return round.Round{Kind: kind, Seconds: 8, Execs: 8 * speed, Measurement: round.Measurement{Coverage: cover.Totals{Branches: 1000}, ProjectGain: gain}}
	}
	slow := ran(round.Fuzz, 1000, 50)
	for name, c := range map[string]struct {
		ladder round.Ladder
		want   round.Kind
	}{
		"brisk and gaining":           {round.Ladder{ran(round.Fuzz, 9000, 50)}, round.Fuzz},
		"brisk and slack":             {round.Ladder{ran(round.Fuzz, 9000, 5)}, round.Compare},
		"CmpLog has not helped":       {round.Ladder{ran(round.Fuzz, 9000, 5), ran(round.Compare, 9000, 0)}, round.Fuzz},
		"sluggish":                    {round.Ladder{slow}, round.Unsanitized},
		"faster without, and gaining": {round.Ladder{slow, ran(round.Unsanitized, 5000, 50)}, round.Unsanitized},
		"hardly faster without":       {round.Ladder{slow, ran(round.Unsanitized, 1500, 50)}, round.Fuzz},
		"no gain without":             {round.Ladder{slow, ran(round.Unsanitized, 5000, 0)}, round.Compare},
		"the sanitizers are due":      {append(slices.Repeat(round.Ladder{ran(round.Unsanitized, 5000, 50)}, 3), slow), round.Fuzz},
	} {
		if got := (policy{cmpLog: true}).lead(contender{ladder: c.ladder}, time.Minute); got.kind != c.want {
			t.Errorf("%s: %v, want %s", name, got, c.want)
		}
		if got := (policy{}).lead(contender{ladder: c.ladder}, time.Minute); got.kind != round.Fuzz {
			t.Errorf("%s, without CmpLog: %v", name, got)
		}
	}
}

func TestTheOpeningRoundSaysNothingOfAHarness(t *testing.T) {
	limits := DefaultLimits()
	limits.FuzzTime = time.Minute
	first := contender{Harness: harness.Harness{ID: 1}, ladder: round.Ladder{{Kind: round.Fuzz, Seconds: 2, Execs: 100}}, opened: true}
	gaining := contender{Harness: harness.Harness{ID: 2}, ladder: round.Ladder{{Kind: round.Fuzz, Seconds: 2, Execs: 1e5, Measurement: round.Measurement{ProjectGain: 90}}}}
	if got, _ := (policy{limits: limits, cmpLog: true}).choose([]contender{gaining, first}, time.Now()); got.harness != 1 || got.kind != round.Fuzz {
		t.Errorf("next comes %v", got)
	}
}

func TestCmpLogComesBeforeAPlateau(t *testing.T) {
	stuck := round.Ladder{{Kind: round.Fuzz, State: round.Done, Seconds: 30, Execs: 1e6, Measurement: round.Measurement{Coverage: cover.Totals{Branches: 40}, ProjectGain: 2, LineGain: 0.4}}}
	if got, _ := (policy{limits: DefaultLimits(), cmpLog: true}).choose([]contender{{ladder: stuck}}, time.Now()); got.kind != round.Compare {
		t.Errorf("next comes %v", got)
	}
}

func TestALateCampaignMeasuresFewRounds(t *testing.T) {
	limits := DefaultLimits()
	limits.FuzzTime = time.Minute
	got := simulate(policy{limits: limits, cmpLog: true, late: true}, 2, func(harness, _ int) int { return 100 * harness })
	if !slices.Equal(lengths(got[0].ladder), []float64{6}) || !slices.Equal(lengths(got[1].ladder), []float64{6, 30, 18}) {
		t.Errorf("rounds of %v and %v", lengths(got[0].ladder), lengths(got[1].ladder))
	}
}

func TestAPlateauPassesTheTimeOn(t *testing.T) {
	limits := DefaultLimits()
	limits.FuzzTime = 10 * time.Hour
	if got := simulate(policy{limits: limits}, 1, func(int, int) int { return 0 })[0].ladder; got.Time() != limits.FuzzTime || slices.Max(lengths(got)) > 961 {
		t.Errorf("rounds of %v", lengths(got))
	}
}

func TestASpareCoreJoinsARunningRound(t *testing.T) {
	now, p := time.Now(), policy{limits: DefaultLimits()}
	busy := contender{Harness: harness.Harness{ID: 1}, until: now.Add(20 * time.Second), cores: 1}
	if got, _ := p.choose([]contender{busy}, now); got != (choice{1, round.Parallel, 20 * time.Second}) {
		t.Errorf("alone: %v", got)
	}
	if got, _ := p.choose([]contender{busy, {Harness: harness.Harness{ID: 2}}}, now); got != (choice{2, round.Fuzz, 30 * time.Second}) {
		t.Errorf("beside an idle harness: %v", got)
	}
}

func TestALateWorkerHoldsUpNoOther(t *testing.T) {
	now, p := time.Now(), policy{limits: DefaultLimits(), staggered: true}
	joined := contender{Harness: harness.Harness{ID: 1}, cores: 1}
	if got, _ := p.choose([]contender{joined}, now); got != (choice{1, round.Fuzz, 30 * time.Second}) {
		t.Errorf("while one that joined is late: %v", got)
	}
	joined.until, joined.overhang = now.Add(-time.Second), 30*time.Second
	if got, _ := p.choose([]contender{joined}, now); got != (choice{1, round.Parallel, 30 * time.Second}) {
		t.Errorf("while the one to join is late: %v", got)
	}
}

func TestResumingSpendsTheRest(t *testing.T) {
	cut := round.Ladder{{Kind: round.Fuzz, State: round.Done, Seconds: 12}}
	if got := cut.Next(DefaultLimits().Rungs); got != 18*time.Second {
		t.Errorf("the round goes on for %s", got)
	}
	if got := newBudget(time.Minute, cut).take(time.Hour); got != 48*time.Second {
		t.Errorf("the budget has %s", got)
	}
}
