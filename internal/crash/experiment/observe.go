package experiment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"harrow/internal/crash/replay"
	"harrow/internal/usage/trace"
)

// Change is an experiment that someone asks for, on an argument of one call of a trace.
type Change struct {
	Call     int    `json:"call" jsonschema:"its number in the trace without changes"`
	Argument int    `json:"argument" jsonschema:"its place as the trace shows it, from 1"`
	Value    int64  `json:"value,omitempty" jsonschema:"the integer to pass instead; 0 is also a null pointer"`
	Block    bool   `json:"block,omitempty" jsonschema:"or pass a large zeroed block instead"`
	Offset   *int   `json:"offset,omitempty" jsonschema:"keep the pointer, and store that value or block as 8 bytes at this offset of what it points to"`
	First    string `json:"first,omitempty" jsonschema:"or first hand the argument to this public function, with value for its other parameters"`
}

// Observation is what one run did at the library's boundary.
type Observation struct {
	Calls     []string // a line each
	Abridged  bool     // there were more
	Fault     string   // empty if the run passed
	Unchanged string   // the fault of the run without the changes
}

// Observe traces an input, which need not fail. With changes it returns the run that has them all.
// What it sees is no fact of a verdict.
func Observe(ctx context.Context, subject replay.Subject, c Case, changes []Change) (Observation, error) {
	s := newSurface(c.Index, c.Model)
	l, err := newLab(ctx, subject, s)
	if err != nil {
		return Observation{}, fmt.Errorf("linking the harness with the tracer: %w", err)
	}
	l.leaks = true
	plan := trace.Plan{Input: c.Input}
	r, err := l.one(ctx, plan)
	seen := Observation{Unchanged: r.fault()}
	for _, change := range changes {
		edit, invalid := s.editOf(r.Trace, change)
		plan.Edits, err = append(plan.Edits, edit), cmp.Or(err, invalid)
	}
	if len(changes) > 0 && err == nil {
		r, err = l.one(ctx, plan)
	}
	if err != nil {
		return Observation{}, err
	}
	seen.Abridged, seen.Fault = r.Abridged, r.fault()
	for _, call := range r.Calls {
		seen.Calls = append(seen.Calls, s.describe(call))
	}
	return seen, nil
}

// fault describes what went wrong. A traced run has no symbols, so its place is a call.
func (r run) fault() string {
	if r.crash == nil {
		return ""
	}
	text := r.crash.Title()
	if r.crash.Check != "" {
		text += " at " + r.crash.Check
	}
	if call := r.Running(); call != nil {
		text += fmt.Sprintf(" during #%d", call.Number)
	}
	for _, lost := range r.Lost[:min(5, len(r.Lost))] {
		text += ", losing " + describeValue(trace.Value{Kind: trace.Pointer, Bits: lost.Base, Block: lost})
	}
	return text
}

func (l *lab) one(ctx context.Context, plan trace.Plan) (run, error) {
	runs, err := l.batch(ctx, []trace.Plan{plan})
	if err != nil || len(runs) == 0 {
		return run{Trace: &trace.Trace{}}, cmp.Or(err, errors.New("the traced harness did not run"))
	}
	return runs[0], nil
}

func (s *surface) editOf(t *trace.Trace, c Change) (trace.Edit, error) {
	call, argument := t.Call(c.Call), c.Argument-1
	switch {
	case call == nil || call.Callback:
		return trace.Edit{}, fmt.Errorf("the trace has no call #%d into the library; run it without changes to see the numbers", c.Call)
	case argument < 0 || argument >= len(call.Arguments):
		return trace.Edit{}, fmt.Errorf("call #%d has the arguments 1 to %d, and no argument %d", c.Call, len(call.Arguments), c.Argument)
	}
	switch v := call.Arguments[argument]; {
	case v.Kind != trace.Pointer && (v.Kind != trace.Number || c.Block || c.Offset != nil || c.First != ""):
		return trace.Edit{}, fmt.Errorf("argument %d of call #%d is no pointer; only an integer can take another value", c.Argument, c.Call)
	case c.First != "":
		place := slices.IndexFunc(s.symbols, func(symbol string) bool { return s.public[identity(symbol)].ID == c.First })
		if place < 0 {
			return trace.Edit{}, fmt.Errorf("%s is not a public function that can be linked", c.First)
		}
		return trace.StepBefore(call, argument, place, uint64(c.Value)), nil
	case c.Offset != nil && (*c.Offset < 0 || v.Block == nil || uint64(*c.Offset)+8 > v.Block.Room(v.Bits)):
		return trace.Edit{}, fmt.Errorf("argument %d of call #%d points to no 8 bytes at offset %d", c.Argument, c.Call, *c.Offset)
	case c.Offset != nil && c.Block:
		return trace.FillField(call, argument, uint64(*c.Offset)), nil
	case c.Offset != nil:
		return trace.SetField(call, argument, uint64(*c.Offset), uint64(c.Value)), nil
	case c.Block:
		return trace.FillNull(call, argument), nil
	}
	return trace.SetArgument(call, argument, uint64(c.Value)), nil
}

func (s *surface) describe(c *trace.Call) string {
	arguments := make([]string, len(c.Arguments))
	for i, v := range c.Arguments {
		arguments[i] = strings.TrimPrefix(s.param(c, i).Name+"="+describeValue(v), "=")
	}
	text := fmt.Sprintf("%s(%s)", cmp.Or(name(c), "a function pointer"), strings.Join(arguments, ", "))
	if c.Callback {
		text = "callback " + text
	}
	if c.Within != nil {
		text += fmt.Sprintf(" within #%d", c.Within.Number)
	}
	switch {
	case c.End == trace.Running:
		text += " does not return"
	case c.End == trace.Unwound:
		text += " is left by a jump or an exception"
	case c.Result.Kind != trace.Opaque:
		text += " = " + describeValue(c.Result)
	}
	return fmt.Sprintf("#%d %s", c.Number, text)
}

func describeValue(v trace.Value) string {
	switch b := v.Block; {
	case v.Kind == trace.Opaque:
		return "<a struct>"
	case v.Kind == trace.Number:
		return fmt.Sprint(int64(v.Bits))
	case v.Kind == trace.Real:
		return fmt.Sprint(math.Float64frombits(v.Bits))
	case v.IsNull():
		return "NULL"
	case v.Unmapped:
		return "<an unmapped address>"
	case b == nil:
		return "<a pointer>"
	}
	b := v.Block
	text := fmt.Sprintf("%d %s bytes", b.Room(v.Bits), b.Region)
	if b.Made > 0 {
		text += fmt.Sprintf(" from #%d", b.Made)
	}
	switch {
	case b.Dead && b.Freed > 0:
		text += fmt.Sprintf(", freed by #%d", b.Freed)
	case b.Dead:
		text += ", dead"
	case v.Input:
		text += " of the input"
	case v.Blank:
		text += ", blank"
	}
	return "<" + text + ">"
}
