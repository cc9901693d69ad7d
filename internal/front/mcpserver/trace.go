package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"harrow/internal/crash/experiment"
	"harrow/internal/crash/replay"
)

type traceInput struct {
	Finding string              `json:"finding,omitempty" jsonschema:"the finding whose input to trace, such as F1"`
	Harness string              `json:"harness,omitempty" jsonschema:"or a harness, with input; a draft goes before the revision in use"`
	Input   input               `json:"input,omitzero"`
	Changes []experiment.Change `json:"changes,omitempty" jsonschema:"an experiment: all are made in one run"`
}

// A long trace is shown by its ends: the set-up, and the way to the fault.
const firstCalls, lastCalls = 30, 50

func (d *desk) traceCalls(ctx context.Context, in traceInput) error {
	subject, input, err := d.toTrace(ctx, in)
	if err != nil {
		return err
	}
	c := experiment.Case{Input: input}
	if c.Index, err = d.ws.Index(ctx); err != nil {
		return err
	}
	if c.Model, err = d.ws.Model(ctx); err != nil {
		return err
	}
	seen, err := experiment.Observe(ctx, subject, c, in.Changes)
	if err != nil {
		return err
	}
	calls := seen.Calls
	if cut := len(calls) - firstCalls - lastCalls; cut > 1 {
		calls = slices.Replace(calls, firstCalls, firstCalls+cut, fmt.Sprintf("... %d calls ...", cut))
	}
	d.sayFirst(len(calls), calls)
	if seen.Abridged {
		d.say("There were too many calls to record them all.")
	}
	d.say("The run ends with %s.", cmp.Or(seen.Fault, "no fault"))
	if len(in.Changes) > 0 {
		d.say("Without the changes it ends with %s.", cmp.Or(seen.Unchanged, "no fault"))
	}
	return nil
}

func (d *desk) toTrace(ctx context.Context, in traceInput) (subject replay.Subject, whole []byte, err error) {
	if (in.Finding == "") == (in.Harness == "") || in.Finding != "" && in.Input != (input{}) {
		return subject, nil, errors.New("give either a finding, or a harness and an input")
	}
	if in.Finding != "" {
		return d.findingToTrace(ctx, findingInput{in.Finding})
	}
	w, err := d.existing(ctx, in.Harness)
	if err != nil {
		return subject, nil, err
	}
	inputs, err := d.load(ctx, []input{in.Input}, w.draft.Layout)
	if err != nil {
		return subject, nil, err
	}
	if len(inputs) != 1 {
		return subject, nil, fmt.Errorf("a trace is of one input, and these are %d", len(inputs))
	}
	rig, err := d.rig(ctx, w)
	if err != nil {
		return subject, nil, err
	}
	subject, err = replay.On(ctx, rig)
	return subject, inputs[0], err
}

func (d *desk) findingToTrace(ctx context.Context, in findingInput) (subject replay.Subject, whole []byte, err error) {
	id, err := d.findingID(ctx, in)
	if err != nil {
		return subject, nil, err
	}
	f, err := d.ws.Store.Finding(ctx, id)
	if err != nil {
		return subject, nil, err
	}
	v := f.Lead()
	rig, err := d.ws.Rig(ctx, v.Revision)
	if err != nil {
		return subject, nil, err
	}
	subject, err = (&replay.Bench{Library: rig.Library}).Subject(ctx, v)
	subject.Program.Known = slices.DeleteFunc(rig.Known, func(place string) bool { return place == v.Crash.Check })
	return subject, v.Input, err
}
