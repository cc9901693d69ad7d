package store

import (
	"slices"
	"time"
)

// Ladder is one harness's rounds in one campaign, oldest first.
type Ladder []Round

// Duration converts a column of seconds.
func Duration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// position says which of limits.Rounds the harness is at, how long it has fuzzed in that one,
// and the line coverage that each finished one added. A round that was cut short leaves the
// rest of its time to the next, and rounds of other kinds count towards the gain alone.
func (l Ladder) position(limits Limits) (spent time.Duration, gains []float64) {
	gain := 0.0
	for _, r := range l {
		if r.Kind == ParallelRound && spent == 0 && len(gains) > 0 { // it ran beside the round before it
			gains[len(gains)-1] += r.LineGain
			continue
		}
		gain += r.LineGain
		if r.Kind != FuzzRound || len(gains) == len(limits.Rounds) {
			continue
		}
		spent += Duration(r.Seconds)
		if r.State == Done && spent > limits.Rounds[len(gains)]*9/10 {
			gains, gain, spent = append(gains, gain), 0, 0
		}
	}
	return spent, gains
}

// Plateaued reports whether the last two rounds each added less line coverage than the limit.
func (l Ladder) Plateaued(limits Limits) bool {
	_, gains := l.position(limits)
	return len(gains) >= 2 && slices.Max(gains[len(gains)-2:]) < limits.Plateau
}

// Next returns the length of the next round, or 0 if the harness is done.
func (l Ladder) Next(limits Limits) time.Duration {
	spent, gains := l.position(limits)
	if len(gains) == len(limits.Rounds) || l.Plateaued(limits) {
		return 0
	}
	return max(0, limits.Rounds[len(gains)]-spent)
}

// Left returns the time that the harness gets if it never reaches a plateau.
func (l Ladder) Left(limits Limits) time.Duration {
	left := l.Next(limits)
	if _, gains := l.position(limits); left > 0 {
		for _, round := range limits.Rounds[len(gains)+1:] {
			left += round
		}
	}
	return left
}

// Time returns how long the rounds of these kinds took, or all rounds.
func (l Ladder) Time(kinds ...RoundKind) (total time.Duration) {
	for _, r := range l {
		if len(kinds) == 0 || slices.Contains(kinds, r.Kind) {
			total += Duration(r.Seconds)
		}
	}
	return total
}

// Count returns how many rounds are of a kind.
func (l Ladder) Count(kind RoundKind) (count int) {
	for _, r := range l {
		if r.Kind == kind {
			count++
		}
	}
	return count
}
