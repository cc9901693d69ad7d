package agent

import (
	"context"
	"errors"
	"fmt"

	"harrow/internal/flow/model"
	"harrow/internal/state/store"
)

const (
	// usualWindow is the tokens that a conversation may take, until the user or the server says otherwise.
	usualWindow = 128000
	// leastRoom is the bytes that a step's facts and tool output need to be of any use.
	leastRoom = 8000

	raiseContext = "raise the server's context to 32000 tokens or more (Ollama: OLLAMA_CONTEXT_LENGTH; vLLM: --max-model-len)"
	retold       = " You have begun: your calls so far are above, older output cut short. Call a tool again if you need what was left out."
)

// next gets a reply to the whole conversation, and records it. Where that does not fit the model's
// context, it is shortened until it does.
func (t *talk) next(ctx context.Context, turns int) (model.Reply, error) {
	for spoilt := false; ; {
		t.window = min(t.window, int(t.line.window.Load()))
		if spoilt || t.gauge.likely()+t.leastReply() > t.window {
			if err := t.shorten(ctx, turns); err != nil {
				return model.Reply{}, err
			}
		}
		allowance := min(t.line.model.MaxTokens, max(t.leastReply(), t.window-t.gauge.most()))
		reply, err := t.line.persist(ctx, func() (model.Reply, error) { return t.pay(ctx, allowance) })
		failure, overflowed := errors.AsType[*model.Failure](err)
		switch spoilt = err == nil; {
		case overflowed:
			t.narrow(failure.Window, allowance)
		case err != nil:
			return reply, err
		case reply.Stop == model.OutOfSpace:
			t.narrow(reply.Usage.Total(), 0)
		case t.line.model.Window == 0 && t.gauge.cut(reply.Usage): // a server may also just count badly, so the user's word stands
			t.narrow(max(reply.Usage.Prompt(), t.gauge.last.Total()), 0)
			if err := t.tellOnce(ctx, t.line.model.Host()+" cut a prompt without saying so, and is sent shorter ones; "+raiseContext+", and set context_window in "+model.ConfigName); err != nil {
				return reply, err
			}
		default:
			return reply, t.hear(ctx, reply)
		}
	}
}

func (t *talk) leastReply() int { return min(t.line.model.MaxTokens, leastRequest.Output) }

// narrow follows a request that did not fit. A size that the server has shown holds for later steps
// too. Without a new one, this step tries a quarter less.
func (t *talk) narrow(shown, allowance int) {
	if 0 < shown && shown < t.window {
		t.line.window.Store(int64(shown))
	} else {
		t.window = min(t.window, t.gauge.likely()+allowance) * 3 / 4
	}
}

// shorten begins the conversation again, with what happened so far retold in its first message.
// Cutting old turns in place would break the signatures on the model's thoughts.
func (t *talk) shorten(ctx context.Context, turns int) error {
	room := (t.window-t.leastReply())*bytesPerToken - gaugeOf(t.system, t.tools).added - len(t.task+retold)
	if room < leastRoom {
		t.line.breaker.loseSteps(1)
		return &setback{store.StepContextFull, fmt.Sprintf("its context of about %d tokens is too small; %s, and see context_window in %s",
			t.window, raiseContext, model.ConfigName)}
	}
	if len(t.history) == 0 {
		return t.open(ctx, t.facts.evenly(room*2/3).String()+t.task, turns)
	}
	clear(t.repeats) // it may have to read something again
	opening := t.facts.evenly(room / 4)
	return t.open(ctx, opening.String()+t.history.newestFirst(room*2/3-opening.size()).String()+t.task+retold, turns)
}

func (t *talk) open(ctx context.Context, message string, turns int) error {
	t.conversation, t.gauge = t.line.client.Open(t.system, t.tools), gaugeOf(t.system, t.tools)
	return t.say(ctx, fmt.Sprintf("%s You have %d turns.", message, turns))
}
