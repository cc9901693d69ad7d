package agent

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"harrow/internal/flow/model"
	"harrow/internal/state/store"
)

// step is one decision to put to a model.
type step struct {
	Assignment
	taskflow string
	key      string // tells it from the campaign's other steps with that taskflow and subject
	facts    facts
	opening  bool // it comes first in a run, so a rejected key ends the run
}

// maxFact keeps a build's or a compiler's log from filling the context.
const maxFact = 32 << 10

// tell adds to the first message.
func (s *step) tell(about, text string) {
	if text = strings.TrimSpace(text); text != "" {
		s.facts = append(s.facts, fact{about, text})
	}
}

// setback ends a step, and nothing else.
type setback struct {
	outcome store.StepOutcome
	detail  string
}

func (s *setback) Error() string { return s.detail }

// settled lists the outcomes that asking again would only pay for again.
var settled = []store.StepOutcome{
	store.StepSubmitted, store.StepDeclined, store.StepRefused, store.StepMalformed, store.StepLooped,
}

func (a *Planner) modelFor(taskflow string) model.Model {
	return a.options.Models.For(a.options.Taskflows[taskflow].Role)
}

// ask returns what the model hands in for a step, now or before the campaign was interrupted.
// If the model cannot be asked or gets nowhere, that is nothing, and the user has been told.
func (a *Planner) ask(ctx context.Context, s step) (got Submission, err error) {
	flow, m := a.options.Taskflows[s.taskflow], a.modelFor(s.taskflow)
	campaign, err := a.ws.Store.LastCampaign(ctx)
	if err != nil {
		return got, err
	}
	s.key, s.Author = path.Join(s.taskflow, s.Subject, s.key), m.ID
	last, err := store.OrZero(a.ws.Store.LastTranscriptOfStep(ctx, campaign.ID, s.key))
	if err != nil {
		return got, err
	}
	if slices.Contains(settled, last.Outcome) {
		err = decode(last, &got)
		return got, err
	}
	if flow.MaxTurns == 0 || a.lines[m].breaker.open() {
		return got, nil
	}
	if shortage, err := a.purse.shortage(ctx, campaign.ID, flow, *m.Price); err != nil {
		return got, err
	} else if shortage != "" {
		return got, a.tellOnce(ctx, shortage)
	}
	id, err := a.ws.Store.StartTranscript(ctx, store.StartTranscriptParams{
		CampaignID: campaign.ID, Step: s.key, Taskflow: s.taskflow, Subject: s.Subject, Model: m.ID, StartedAt: time.Now(),
	})
	if err != nil {
		return got, err
	}
	t := &talk{Planner: a, flow: flow, line: a.lines[m], campaign: campaign.ID, transcript: id, window: math.MaxInt, repeats: map[exchange]int{}}
	err = a.conclude(ctx, s, t, t.hold(ctx, s))
	return t.got, err
}

// conclude stores how a conversation ended. Only an interruption, or trouble of Harrow's own, stays an error.
func (a *Planner) conclude(ctx context.Context, s step, t *talk, cause error) error {
	end := store.EndTranscriptParams{ID: t.transcript, Outcome: store.StepDeclined, EndedAt: sql.NullTime{Time: time.Now(), Valid: true}}
	stopped, isSetback := errors.AsType[*setback](cause)
	switch {
	case isSetback:
		end.Outcome, end.Detail, cause = stopped.outcome, a.options.Models.Redact(stopped.detail), nil
	case cause != nil:
		end.Outcome = store.StepInterrupted
	}
	taken := "the built-in planner takes this step"
	if t.handedIn && cause == nil {
		end.Outcome, end.Proposal, taken = store.StepSubmitted, asJSON(t.got), "what it had handed in is used"
	}
	if err := cmp.Or(a.ws.Store.EndTranscript(context.WithoutCancel(ctx), end), cause); err != nil || !isSetback {
		return err
	}
	if err := t.line.badKey.Load(); err != nil && s.opening {
		return *err
	}
	note := fmt.Sprintf("%s: %s: %s; %s", strings.TrimSpace(s.taskflow+" "+s.Subject), s.Author, end.Detail, taken)
	if err := a.ws.Note(ctx, "", note); err != nil || !t.line.breaker.open() {
		return err
	}
	return a.tellOnce(ctx, t.line.model.Host()+" is not asked again in this run; the built-in planner takes its steps")
}

// submitted joins all that was handed in during this campaign.
func (a *Planner) submitted(ctx context.Context) (all Submission, err error) {
	transcripts, err := a.ws.Store.SubmittedTranscripts(ctx)
	for _, transcript := range transcripts {
		var one Submission
		if err := decode(transcript, &one); err != nil {
			return all, err
		}
		all.add(one)
	}
	return all, err
}

func decode(transcript store.Transcript, into *Submission) error {
	return json.Unmarshal([]byte(cmp.Or(transcript.Proposal, "{}")), into)
}
