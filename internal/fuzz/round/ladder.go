package round

import (
	"slices"
	"time"
)

// Rungs say how long a harness is fuzzed.
type Rungs struct {
	Rounds  []time.Duration `json:"rounds"`
	Plateau float64         `json:"plateau"` // points of line coverage
}

// Ladder is one harness's rounds in one campaign, oldest first.
type Ladder []Round

// position says which of rungs.Rounds the harness is at, how long it has fuzzed in that one,
// and the line coverage that each finished one added. A round that was cut short leaves the
// rest of its time to the next, and rounds of other kinds count towards the gain alone.
func (l Ladder) position(rungs Rungs) (spent time.Duration, gains []float64) {
	gain := 0.0
	for _, r := range l {
		if r.Kind == Parallel && spent == 0 && len(gains) > 0 { // it ran beside the round before it
			gains[len(gains)-1] += r.LineGain
			continue
		}
		gain += r.LineGain
		if r.Kind != Fuzz || len(gains) == len(rungs.Rounds) {
			continue
		}
		spent += Duration(r.Seconds)
		if r.State == Done && spent > rungs.Rounds[len(gains)]*9/10 {
			gains, gain, spent = append(gains, gain), 0, 0
		}
	}
	return spent, gains
}

// Plateaued reports whether the last two rounds each added less line coverage than the limit.
func (l Ladder) Plateaued(rungs Rungs) bool {
	_, gains := l.position(rungs)
	return len(gains) >= 2 && slices.Max(gains[len(gains)-2:]) < rungs.Plateau
}

// Next returns the length of the next round, or 0 if the harness is done.
func (l Ladder) Next(rungs Rungs) time.Duration {
	spent, gains := l.position(rungs)
	if len(gains) == len(rungs.Rounds) || l.Plateaued(rungs) {
		return 0
	}
	return max(0, rungs.Rounds[len(gains)]-spent)
}

// Left returns the time that the harness gets if it never reaches a plateau.
func (l Ladder) Left(rungs Rungs) time.Duration {
	left := l.Next(rungs)
	if _, gains := l.position(rungs); left > 0 {
		for _, round := range rungs.Rounds[len(gains)+1:] {
			left += round
		}
	}
	return left
}

// Time returns how long the rounds of these kinds took, or all rounds.
func (l Ladder) Time(kinds ...Kind) (total time.Duration) {
	for _, r := range l {
		if len(kinds) == 0 || slices.Contains(kinds, r.Kind) {
			total += Duration(r.Seconds)
		}
	}
	return total
}

// Speed returns the executions a second in the rounds of these kinds, or in all. It is 0 if there are none.
func (l Ladder) Speed(kinds ...Kind) float64 {
	var execs int64
	for _, r := range l {
		if len(kinds) == 0 || slices.Contains(kinds, r.Kind) {
			execs += r.Execs
		}
	}
	return float64(execs) / max(l.Time(kinds...), time.Millisecond).Seconds()
}

// Last returns the latest round of a kind that was not called off.
func (l Ladder) Last(kind Kind) (Round, bool) {
	for _, r := range slices.Backward(l) {
		if r.Kind == kind && r.Seconds > 0 {
			return r, true
		}
	}
	return Round{}, false
}

// Count returns how many rounds are of a kind.
func (l Ladder) Count(kind Kind) (count int) {
	for _, r := range l {
		if r.Kind == kind {
			count++
		}
	}
	return count
}
