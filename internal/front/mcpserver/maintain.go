package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/flow/campaign"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/report"
	"harrow/internal/state/config"
	"harrow/internal/state/workspace"
	"harrow/internal/usage/layout"
)

type importInput struct {
	Inputs    []input  `json:"inputs"`
	Harnesses []string `json:"harnesses,omitempty" jsonschema:"the only ones to use; by default all"`
}

func (d *desk) importInputs(ctx context.Context, in importInput) error {
	if slices.ContainsFunc(in.Inputs, func(given input) bool { return given.Generator != "" }) { // the library may not be built yet
		return errors.New("a generator's files go in through submit_inputs")
	}
	files, err := d.load(ctx, in.Inputs, layout.Layout{})
	if err != nil {
		return err
	}
	for _, file := range files {
		if len(file) > workspace.MaxSample {
			return fmt.Errorf("an input has %d bytes, and may have %d", len(file), workspace.MaxSample)
		}
	}
	d.outside.Limits = campaign.DefaultLimits()
	d.outside.Limits.Harnesses = in.Harnesses
	receptions, err := campaign.Import(ctx, d.ws, *d.outside, files)
	if err != nil {
		return err
	}
	for i, reception := range receptions {
		for _, hit := range reception.Findings {
			d.say("Input %d fails as %s (new: %t).", i+1, hit.ID, hit.New)
		}
		if len(reception.Findings) == 0 {
			d.say("Input %d passes (kept in a corpus: %t).", i+1, reception.Kept)
		}
	}
	return d.sayChanges(ctx)
}

type bisectInput struct {
	findingInput
	Good string `json:"good,omitempty" jsonschema:"a branch, tag or commit that does not have it"`
}

func (d *desk) bisectFinding(ctx context.Context, in bisectInput) error {
	id, err := d.findingID(ctx, in.findingInput)
	if err != nil {
		return err
	}
	past, err := docket.Of(d.ws).Bisect(ctx, id, in.Good)
	if err != nil {
		return err
	}
	d.say("%s: %s try_patch checks a fix.", id, report.History(past))
	return report.WriteAll(ctx, d.ws)
}

type acceptInput struct {
	findingInput
	Reason string `json:"reason,omitempty" jsonschema:"why the user will not mend it"`
	Undo   bool   `json:"undo,omitempty" jsonschema:"have it count again, instead"`
}

func (d *desk) acceptFinding(ctx context.Context, in acceptInput) error {
	id, err := d.findingID(ctx, in.findingInput)
	if err != nil {
		return err
	}
	if in.Undo == (strings.TrimSpace(in.Reason) != "") {
		return errors.New("give either a reason or undo")
	}
	entries, err := docket.Of(d.ws).Waive(ctx, id, in.Reason)
	if err != nil {
		return err
	}
	if !in.Undo {
		lines, err := config.AcceptedLines(entries)
		if err != nil {
			return err
		}
		d.say("To accept it for everyone, the user adds this to %s:\n%s", config.FileName, lines)
	}
	return errors.Join(report.WriteAll(ctx, d.ws), d.sayChanges(ctx))
}

type markInput struct {
	findingInput
	Verdict     finding.Verdict `json:"verdict,omitempty"`
	DuplicateOf string          `json:"duplicate_of,omitempty" jsonschema:"the open finding that has its cause"`
	Reason      string          `json:"reason,omitempty"`
}

func (d *desk) markFinding(ctx context.Context, in markInput) error {
	id, err := d.findingID(ctx, in.findingInput)
	mark := docket.Mark{Verdict: in.Verdict, Reason: in.Reason}
	if err == nil && in.DuplicateOf != "" {
		mark.DuplicateOf, err = d.findingID(ctx, findingInput{in.DuplicateOf})
	}
	if err != nil {
		return err
	}
	if err := docket.Of(d.ws).Mark(ctx, id, mark); err != nil {
		return err
	}
	return errors.Join(report.WriteAll(ctx, d.ws), d.sayChanges(ctx))
}
