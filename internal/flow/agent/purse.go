package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"harrow/internal/flow/model"
	"harrow/internal/state/store"
)

// longestRequest ends a reply that is kept alive, but never ends.
const longestRequest = 20 * time.Minute

// leastRequest is the smallest that is worth making.
var leastRequest = model.Usage{CacheWrite: 4000, Output: 2000}

// purse keeps a campaign under its cap. What was spent is in the store; what requests under way
// may yet cost is held here.
type purse struct {
	store *store.Store
	limit float64

	mutex   sync.Mutex
	held    float64
	surplus map[model.Price]float64 // the most by which a request has cost more than was foreseen
}

// shortage says why no step of the taskflow can start, or is empty.
func (p *purse) shortage(ctx context.Context, campaign int, flow Taskflow, price model.Price) (string, error) {
	spent, err := p.store.CampaignCost(ctx, campaign)
	least := price.Of(leastRequest)
	switch {
	case least == 0 || err != nil:
		return "", err
	case spent+least > p.limit:
		return fmt.Sprintf("another request could pass the cap of %s (--max-cost), so the built-in planner takes the remaining steps", dollars(p.limit)), nil
	case spent >= flow.BudgetShare*p.limit:
		return fmt.Sprintf("%.0f%% of the cap (--max-cost) is spent and the rest is kept for later steps, so the built-in planner takes over %s",
			100*flow.BudgetShare, flow.Name), nil
	}
	return "", nil
}

// hold sets aside the most that a request can cost: its input without help from the cache, and
// all the output that it is allowed. That allowance shrinks to fit what is left.
func (p *purse) hold(ctx context.Context, campaign int, m model.Model, input, allowance int) (amount float64, maxTokens int, err error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	spent, err := p.store.CampaignCost(ctx, campaign)
	if err != nil {
		return 0, 0, err
	}
	price, left := *m.Price, p.limit-spent-p.held
	amount = max(price.Of(model.Usage{Input: input}), price.Of(model.Usage{CacheWrite: input})) + p.surplus[price]
	maxTokens = allowance
	if each := price.Of(model.Usage{Output: 1}); each > 0 {
		maxTokens = int(min(float64(maxTokens), (left-amount)/each))
	}
	if maxTokens < min(allowance, leastRequest.Output) || amount > max(0, left) {
		return 0, 0, &setback{store.StepOverBudget, fmt.Sprintf("its next request could pass the cap of %s (--max-cost)", dollars(p.limit))}
	}
	amount += price.Of(model.Usage{Output: maxTokens})
	p.held += amount
	return amount, maxTokens, nil
}

// settle replaces a hold with the charge. An endpoint may count far more than was guessed, as
// one does that adds a prompt of its own; later holds then allow for it.
func (p *purse) settle(ctx context.Context, transcript int, held float64, price model.Price, guess int, used model.Usage) error {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.held -= held
	if p.surplus == nil {
		p.surplus = map[model.Price]float64{}
	}
	p.surplus[price] = max(p.surplus[price], price.Of(used)-held, price.Of(model.Usage{Input: used.Prompt() - guess}))
	return p.store.ChargeTranscript(context.WithoutCancel(ctx), store.ChargeTranscriptParams{
		ID: transcript, CostUSD: price.Of(used),
		InputTokens: used.Input, CacheReadTokens: used.CacheRead, CacheWriteTokens: used.CacheWrite, OutputTokens: used.Output,
	})
}

// pay makes one request, if the cap allows it. A failed request is a *model.Failure.
func (t *talk) pay(ctx context.Context, allowance int) (model.Reply, error) {
	m, length := t.line.model, t.gauge.most()
	held, maxTokens, err := t.purse.hold(ctx, t.campaign, m, length, allowance)
	if err != nil {
		return model.Reply{}, err
	}
	limited, cancel := context.WithTimeoutCause(ctx, longestRequest, &model.Failure{Trouble: model.Stalled, Message: fmt.Sprint("no reply ended within ", longestRequest)})
	defer cancel()
	reply, err := t.conversation.Next(limited, maxTokens)
	if err != nil {
		failure := model.FailureOf(err)
		if failure.Trouble == model.Stalled || errors.Is(err, model.ErrBrokenOff) { // what was not received may be billed all the same
			reply.Usage = model.Usage{Input: max(length, reply.Usage.Prompt()), Output: maxTokens}
		}
		err = cmp.Or(ctx.Err(), error(failure))
	} else if reply.Usage.Total() == 0 { // the endpoint does not count
		reply.Usage = model.Usage{Input: length, Output: guessTokens(len(reply.Text + asJSON(reply.Calls)))}
	}
	return reply, cmp.Or(t.purse.settle(ctx, t.transcript, held, *m.Price, length, reply.Usage), err)
}
