package campaign

import (
	"cmp"
	"math"
	"slices"
	"time"

	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/store"
)

const (
	// firstRoundsShare is the part of --fuzz-time that goes to giving every harness one round.
	firstRoundsShare = 5
	shortestFirst    = 2 * time.Second
	// cmpLogShare is how many seconds of slack fuzzing earn a harness one second of CmpLog. A round
	// is slack if it adds to the project less than one in slackShare of its harness's branches.
	cmpLogShare, slackShare = 4, 100
	shortestCmpLog          = 1500 * time.Millisecond
	// A harness that runs fewer than sluggish inputs a second is tried without the sanitizers. While that is worthwhile
	// times as fast and gains, it gets up to unsanitizedShare seconds so for each one with them.
	sluggish, worthwhile, unsanitizedShare = 6000, 2, 3
)

// opening returns how long the campaign's first round is. With little time there is none: the
// other harnesses must have theirs, and this one its feedback.
func opening(limits store.Limits) time.Duration {
	if cmp.Or(limits.FuzzTime, limits.Rounds[0]) < 2*shortestFirst {
		return 0
	}
	return shortestFirst
}

// contender is an admitted harness with its rounds in this campaign.
type contender struct {
	harness.Harness
	ladder round.Ladder
	until  time.Time // when its running round ends; zero if it has none
	cores  int       // that work on it
	// overhang is how long a round that joins the running one lasts at least.
	overhang time.Duration
	// opened says that its first round was the campaign's opening. That runs on a slow build, and its finds may be measured with the seeds.
	opened bool
}

// choice is the next round to run.
type choice struct {
	harness  int
	kind     round.Kind
	duration time.Duration
}

// policy decides who gets a free core. It is a pure function of what is stored.
type policy struct {
	limits store.Limits
	cmpLog bool
	// staggered begins a harness's next round while some that joined the last still run, so that one late worker holds up no other.
	staggered bool
	// late is set once there is no time to learn from a round, or to measure many.
	late bool
}

// choose prefers a harness that has no core. Failing that, a spare core joins a running round.
func (p policy) choose(contenders []contender, now time.Time) (choice, bool) {
	contenders = slices.Clone(contenders)
	slices.SortStableFunc(contenders, func(a, b contender) int {
		return cmp.Or(a.cores-b.cores, cmp.Compare(p.promise(b), p.promise(a)), b.Target.Weight-a.Target.Weight)
	})
	for _, c := range contenders {
		length := p.length(c, len(contenders))
		if c.until.IsZero() && (c.cores == 0 || p.staggered) && length > 0 {
			return p.lead(c, length), true
		}
		if rest := max(c.until.Sub(now), c.overhang); rest >= shortestRound {
			return choice{c.ID, round.Parallel, rest}, true
		}
	}
	return choice{}, false
}

// lead chooses the kind of a harness's next round.
func (p policy) lead(c contender, length time.Duration) choice {
	if p.cmpLog && !p.late {
		if earned := earnedUnsanitized(c); earned >= shortestFirst {
			return choice{c.ID, round.Unsanitized, min(earned, length)}
		}
		if earned := p.earnedCmpLog(c.ladder); earned >= shortestCmpLog {
			return choice{c.ID, round.Compare, earned}
		}
	}
	return choice{c.ID, round.Fuzz, length}
}

// earnedCmpLog is nothing while blind fuzzing does well, and far less after a round of it that gained nothing.
func (p policy) earnedCmpLog(ladder round.Ladder) time.Duration {
	share, slack := time.Duration(cmpLogShare), 0.0
	if last, ran := ladder.Last(round.Compare); ran && last.ProjectGain <= 0 {
		share *= cmpLogShare
	}
	for _, r := range ladder {
		levelling := p.limits.FuzzTime == 0 && r.LineGain < p.limits.Plateau // one more such round would end the harness
		if r.Kind.Leads() && (levelling || r.ProjectGain*slackShare <= r.Coverage.Branches) {
			slack += r.Seconds
		}
	}
	return round.Duration(slack)/share - ladder.Time(round.Compare)
}

// earnedUnsanitized ends with the first such round that gains nothing: only the sanitizers see a fault on a known path.
func earnedUnsanitized(c contender) time.Duration {
	ladder := c.ladder
	if c.opened {
		ladder = ladder[1:]
	}
	sanitized := ladder.Speed(round.Fuzz)
	last, tried := ladder.Last(round.Unsanitized)
	if sanitized == 0 || !tried && sanitized >= sluggish || tried && (last.ProjectGain <= 0 || ladder.Speed(round.Unsanitized) < worthwhile*sanitized) {
		return 0
	}
	return unsanitizedShare*ladder.Time(round.Fuzz) - ladder.Time(round.Unsanitized)
}

// length returns how long a harness's next round is, or 0 if it is done. Under --fuzz-time none
// is ever done, and rounds start short and double, so that there is feedback in any budget.
func (p policy) length(c contender, harnesses int) time.Duration {
	if p.limits.FuzzTime == 0 {
		return c.ladder.Next(p.limits.Rungs)
	}
	if p.late && len(c.ladder) > 0 {
		return p.limits.FuzzTime / 2
	}
	first := max(shortestFirst, p.limits.FuzzTime/time.Duration(firstRoundsShare*harnesses))
	first = min(first, max(shortestRound, p.limits.FuzzTime/time.Duration(harnesses)))
	rung := min(c.ladder.Count(round.Fuzz), len(p.limits.Rounds)-1)
	return min(p.limits.Rounds[rung], first+c.ladder.Time(round.Fuzz, round.Unsanitized), max(first, p.limits.FuzzTime/4))
}

// promise estimates the branches that a harness would add to the project per second. Coverage
// grows with the logarithm of time, so that is what the later half of its time gained, over all its time.
// A small allowance shares the time among harnesses that gain nothing: they still find bugs.
func (p policy) promise(c contender) float64 {
	spent := c.ladder.Time().Seconds()
	if spent == 0 {
		return math.Inf(1)
	}
	if p.limits.FuzzTime == 0 {
		return 1 / spent
	}
	if c.opened && len(c.ladder) == 1 {
		return math.MaxFloat64
	}
	gain, seconds := 0, 0.0
	for _, r := range slices.Backward(c.ladder) {
		if seconds < spent/2 {
			gain, seconds = gain+max(0, r.ProjectGain), seconds+r.Seconds
		}
	}
	return (float64(gain) + (5+float64(c.Coverage.Branches)/200)*pace(c.ladder)) / spent
}

// pace is 1 for a harness that runs briskly, and less for one that gets through few inputs.
func pace(ladder round.Ladder) float64 {
	const brisk, least = 2000, 0.1
	return min(1, max(least, ladder.Speed()/brisk))
}
