package experiment

import (
	"context"
	"slices"
	"time"

	"harrow/internal/crash/judge"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/api"
)

// costs: a hang or exhausted memory is the library's if the payload alone makes the cost grow out of proportion.
func (q *inquiry) costs(context.Context) {
	switch {
	case !q.exhausts() || q.noteLink():
	case q.anyPayload() && !q.plain():
		q.note(judge.Fact{Story: judge.CallsCost})
	case q.family != sanitizer.Recursion && q.interpreter() != nil:
		d := q.interpreter()
		q.note(judge.Fact{Story: judge.MaybeProgram, Call: d.Name, Have: int64(d.Lines())})
	case q.family == sanitizer.Time && len(q.passed) > 0:
		largest := 0
		for i, payload := range q.payloads {
			if len(payload) > len(q.payloads[largest]) {
				largest = i
			}
		}
		took, size := q.passed[largest].CPU, max(1, len(q.payloads[largest]))
		f := judge.Fact{Story: judge.Outgrows, Have: took.Microseconds(), Told: int64(size)}
		// A small sample's time is mostly that of starting up, so only a large one can speak for the library.
		const margin, telling = 4, 1 << 10
		if size >= telling && took*time.Duration(margin*q.Payload/size) >= q.program.Limits.Hang() {
			f.Story = judge.Proportional
		}
		q.note(f)
	}
}

// interpreter returns a function on the stack that has the shape of an interpreter's loop: it is
// very long, and can reach itself. No run tells a program that loops from a library that is stuck.
func (q *inquiry) interpreter() *api.Definition {
	const long = 300
	for _, frame := range q.Crash.Stack.Of(sanitizer.Project) {
		d := q.definition(frame)
		if d == nil || d.Lines() < long {
			continue
		}
		for _, reached := range q.index.Definitions.Reach(d.Symbol) {
			if slices.ContainsFunc(reached.Calls, func(callee int) bool { return &q.index.Definitions[callee] == d }) {
				return d
			}
		}
	}
	return nil
}
