package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"harrow/internal/base/hint"
	"harrow/internal/flow/model"
	"harrow/internal/flow/model/anthropic"
	"harrow/internal/flow/model/openai"
	"harrow/internal/state/store"
)

const (
	checkTime  = 10 * time.Second
	maxRetries = 2
	firstPause = 500 * time.Millisecond
	// maxLostSteps is how many steps in a row an endpoint may cost before it is left alone.
	maxLostSteps = 3
	// leastPatience is how long an endpoint may keep Harrow waiting, over all its failures in a row.
	leastPatience = 25 * time.Second
)

// line is the connection to one model.
type line struct {
	model   model.Model
	client  model.Client
	breaker *breaker // shared by the models of one endpoint
	badKey  atomic.Pointer[error]
	window  atomic.Int64 // the tokens that fit its context: as configured, or as the server has shown
}

func newLine(m model.Model, b *breaker) *line {
	connect := anthropic.New
	if m.Provider == model.OpenAI {
		connect = openai.New
	}
	silence := func() time.Duration { return b.silence(m.StallTimeout) }
	l := &line{model: m, client: connect(m, m.HTTPClient(silence)), breaker: b}
	l.window.Store(int64(cmp.Or(m.Window, usualWindow)))
	return l
}

// check fails for a rejected key alone. An endpoint that is down may come back, and one that
// lists no models may still serve them.
func (l *line) check(ctx context.Context) error {
	start := time.Now()
	briefly, cancel := context.WithTimeout(ctx, checkTime)
	defer cancel()
	err := l.client.Check(briefly)
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	failure := model.FailureOf(err)
	if failure.Trouble == model.KeyRejected {
		return l.keyError(failure)
	}
	if failure.Status == 0 {
		l.breaker.lose(time.Since(start))
	}
	return nil
}

func missingKey(m model.Model) error {
	return hint.Wrap(fmt.Errorf("%s needs a key, and %s is not set", m.ID, m.KeyEnv), "set it, or use --planner builtin")
}

func (l *line) keyError(failure *model.Failure) error {
	if l.model.KeyEnv == "" {
		return hint.Wrap(fmt.Errorf("%s wants a key: %w", l.model.Host(), failure), "name its variable as api_key_env in %s", model.ConfigName)
	}
	return hint.Wrap(fmt.Errorf("%s rejected the key in %s: %w", l.model.Host(), l.model.KeyEnv, failure),
		"set a valid key, or use --planner builtin")
}

// persist repeats a request that met a passing trouble, and turns a lasting one into a *setback.
// One that is too long stays a *model.Failure, for the caller to shorten.
func (l *line) persist(ctx context.Context, request func() (model.Reply, error)) (model.Reply, error) {
	for retry := 0; ; retry++ {
		start := time.Now()
		reply, err := request()
		failure, failed := errors.AsType[*model.Failure](err)
		if err == nil {
			l.breaker.reset()
		}
		if !failed || failure.Trouble == model.TooLong {
			return reply, err
		}
		pause := max(firstPause<<retry, failure.RetryAfter)
		left := l.breaker.lose(time.Since(start))
		if passing := failure.Trouble == model.Outage || failure.Trouble == model.RateLimited; !passing || retry == maxRetries || pause >= left {
			return reply, l.giveUp(failure)
		}
		l.breaker.wait(pause)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return reply, ctx.Err()
		}
	}
}

func (l *line) giveUp(failure *model.Failure) *setback {
	l.breaker.loseSteps(1)
	switch failure.Trouble {
	case model.RateLimited:
		return &setback{store.StepRateLimited, fmt.Sprintf("it is rate limited (%s)", failure)}
	case model.Stalled:
		return &setback{store.StepStalled, fmt.Sprintf("it stalled (%s; see stall_timeout in %s)", failure, model.ConfigName)}
	case model.KeyRejected:
		err := l.keyError(failure)
		l.badKey.Store(&err)
		l.breaker.loseSteps(maxLostSteps)
		return &setback{store.StepRejected, err.Error()}
	case model.Rejected:
		return &setback{store.StepRejected, fmt.Sprintf("the request was turned down (%s)", failure)}
	default:
		return &setback{store.StepOutage, fmt.Sprintf("it is unavailable (%s)", failure)}
	}
}

// breaker counts what an endpoint's failures have cost since its last reply.
type breaker struct {
	patience time.Duration

	mutex     sync.Mutex
	lostTime  time.Duration
	lostSteps int
}

// newBreaker has more patience with an endpoint that the user has declared slow.
func newBreaker(stallTimeout time.Duration) *breaker {
	return &breaker{patience: max(leastPatience, stallTimeout/2)}
}

// open reports whether the endpoint is to be left alone.
func (b *breaker) open() bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.lostSteps >= maxLostSteps || b.lostTime >= b.patience
}

// lose counts a failed request, and returns the patience left. No single one uses it up.
func (b *breaker) lose(took time.Duration) time.Duration { return b.wait(min(took, b.patience/2)) }

func (b *breaker) wait(pause time.Duration) time.Duration {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.lostTime += pause
	return b.patience - b.lostTime
}

func (b *breaker) loseSteps(count int) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.lostSteps += count
}

func (b *breaker) reset() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.lostTime, b.lostSteps = 0, 0
}

// silence is how long a request may go without a byte: less than usual after a failure.
func (b *breaker) silence(usual time.Duration) time.Duration {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.lostTime == 0 {
		return usual
	}
	return min(usual, max(time.Second, b.patience-b.lostTime))
}
