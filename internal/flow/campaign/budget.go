package campaign

import (
	"sync"
	"time"

	"harrow/internal/fuzz/round"
)

const (
	// shortestRound is about what afl-fuzz needs to get past its start.
	shortestRound = time.Second
	longestTrial  = 10 * time.Second
)

// budget is the core time that a campaign has left for fuzzing. A total of 0 is no limit.
type budget struct {
	total time.Duration
	mutex sync.Mutex
	used  time.Duration // by finished rounds, and set aside for running ones
}

func newBudget(total time.Duration, rounds []round.Round) *budget {
	b := &budget{total: total}
	for _, r := range rounds {
		b.used += round.Duration(r.Seconds)
	}
	return b
}

// take sets time aside for a round: what is wanted, or the rest if too little would be left over, or 0.
func (b *budget) take(want time.Duration) time.Duration {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if left := b.total - b.used; b.total > 0 && left < min(b.total, shortestRound) {
		return 0
	} else if b.total > 0 && left-want < shortestRound*3/2 {
		want = left
	}
	b.used += want
	return want
}

// settle replaces what a round was given with the seconds that it took.
func (b *budget) settle(given time.Duration, seconds float64) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.used += round.Duration(seconds) - given
}

func (b *budget) taken() time.Duration {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.used
}

func (b *budget) spent() bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.total > 0 && b.total-b.used < min(b.total, shortestRound)
}

// share returns one core's part of what is left, so that the last rounds end together.
func (b *budget) share(cores int) time.Duration {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return (b.total - b.used) / time.Duration(cores)
}

// trial returns how long a rival revision is fuzzed.
func (b *budget) trial() time.Duration {
	if b.total == 0 {
		return longestTrial
	}
	return min(longestTrial, max(shortestRound, b.total/40))
}
