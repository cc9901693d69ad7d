package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"harrow/internal/base/hint"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
)

const (
	longestRound = time.Hour
	// longestProbe is short because a probe's finds are not kept, and a conversation's cache does not last.
	longestProbe = time.Minute
	keptCrashes  = 20
)

type fuzzInput struct {
	Harness string `json:"harness" jsonschema:"its name"`
	Seconds int    `json:"seconds" jsonschema:"up to 60 for a trial, 3600 for a round"`
	Trial   bool   `json:"trial,omitempty" jsonschema:"try your draft of a harness that is in use, instead of running a round"`
}

func (d *desk) runAFLFor(ctx context.Context, in fuzzInput) error {
	w, err := d.existing(ctx, in.Harness)
	if err != nil {
		return err
	}
	fuzz, longest := d.probe, longestProbe
	if d.outside != nil && w.State == harness.Admitted && !in.Trial {
		fuzz, longest = d.round, longestRound
	}
	if in.Seconds < 1 || in.Seconds > int(longest.Seconds()) {
		return fmt.Errorf("seconds must lie between 1 and %.0f here", longest.Seconds())
	}
	return fuzz(ctx, w, time.Duration(in.Seconds)*time.Second)
}

// round is one of the campaign's: what it finds is kept.
func (d *desk) round(ctx context.Context, w work, duration time.Duration) error {
	c, err := d.campaign(ctx)
	if err != nil {
		return err
	}
	r, err := c.Fuzz(ctx, w.ID, duration)
	if err != nil {
		return err
	}
	if r.Failed {
		return errors.New("afl-fuzz gave up: " + r.Note)
	}
	d.say("Round %d: %d executions in %.0f s, %d new inputs, %d crashes, %d hangs, %+d branches. %s",
		r.Number, r.Execs, r.Seconds, r.NewInputs, r.Crashes, r.Hangs, r.ProjectGain, r.Note)
	return d.sayStanding(ctx)
}

// probe is a trial. Only a draft keeps anything of it.
func (d *desk) probe(ctx context.Context, w work, duration time.Duration) (err error) {
	row, err := d.ws.Store.LastCampaign(ctx)
	if err != nil {
		return err
	}
	if d.outside == nil && row.Limits.V.FuzzTime > 0 {
		return hint.Wrap(errors.New("the user has fixed the fuzzing time, and the campaign spends all of it"),
			"go by compile_harness and replay_input; what you hand in is fuzzed")
	}
	candidate, err := d.examine(ctx, w)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, candidate.Close()) }()
	program, err := candidate.Program(ctx)
	if err != nil {
		return err
	}
	probed, err := round.Probe(ctx, candidate.AFL(), program, candidate.Inputs, duration)
	if err != nil {
		return err
	}
	d.say("\nA trial, whose corpus is not kept: %d executions, %d inputs, %d crashes, %d hangs.", probed.Execs, len(probed.Queue), len(probed.Crashes), len(probed.Hangs))
	if w.drafted && len(probed.Crashes) > 0 {
		d.say("Its first crashes stay with your draft, as seeds.")
		w.draft.Seeds = slices.Concat(w.draft.Seeds, probed.Crashes[:min(keptCrashes, len(probed.Crashes))])
		if err := d.keep(w); err != nil {
			return err
		}
	}
	return errors.Join(d.sayReach(ctx, w, probed.Queue), d.sayFailing(ctx, w, slices.Concat(probed.Crashes, probed.Queue)))
}
