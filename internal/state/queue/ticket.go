package queue

import (
	"time"

	"github.com/riverqueue/river/rivertype"
)

const (
	// beat is how often a worker shows that it lives.
	beat = 3 * time.Second
	// silence is how long one may fail to. River looks for its rounds every 30 s, and hands them out within 5 s more.
	silence = 15 * time.Second
	// attempts bounds the harm of a round that kills its workers.
	attempts = 10
)

// ticket is the River job of a round. Any version of Harrow may have to rescue it, so it holds no more than this.
type ticket struct {
	Owner string `json:"owner"`
	Round int    `json:"round"`
}

func (ticket) Kind() string { return "harrow_round" }

// soon retries without River's growing pauses: the next worker may well be a sound one.
type soon struct{}

func (soon) NextRetry(*rivertype.JobRow) time.Time { return time.Now().Add(time.Second) }
