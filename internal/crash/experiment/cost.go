package experiment

import (
	"context"
	"time"

	"harrow/internal/crash/judge"
	"harrow/internal/crash/sanitizer"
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
