package experiment

import (
	"bytes"
	"context"
	"slices"

	"harrow/internal/crash/judge"
	"harrow/internal/usage/trace"
)

const (
	maxSamples    = 72
	enoughSamples = 12
	enoughCostly  = 4 // when each that fails costs as much as a hang
)

// trySamples makes the same calls with other payloads, to learn whether the bytes matter.
func (q *inquiry) trySamples(ctx context.Context) {
	own, _ := q.subject.Revision.Layout.Split(q.Input)
	q.Samples.Call = name(q.focus)
	q.tally(ctx, q.samples(own))
	if q.Samples.Passed == 0 { // any payload that passes will do
		q.tally(ctx, neighbours(own))
	}
}

// tally counts the payloads that get as far as the fault. One that the library has refused on the
// way shows little, so those count only if there is no other.
func (q *inquiry) tally(ctx context.Context, payloads [][]byte) {
	_, trailer := q.subject.Revision.Layout.Split(q.Input)
	plans := make([]trace.Plan, len(payloads))
	for i, payload := range payloads {
		plans[i].Input = slices.Concat(payload, trailer)
	}
	var good, refused judge.Samples
	before := q.cost
	q.try(ctx, plans, func(i int, r run) bool {
		q.Samples.Tried++
		reached, accepted := q.reaches(r)
		count := &refused
		if accepted {
			count = &good
		}
		if q.alike(r) {
			count.Failed++
		} else if reached && q.getsThrough(r) {
			count.Passed++
			q.passed, q.payloads = append(q.passed, r), append(q.payloads, payloads[i])
		}
		return good.Passed+good.Failed >= enoughSamples || q.cost-before > maxCost/4 ||
			(q.exhausts() || q.leaks) && good.Failed >= enoughCostly
	})
	if good.Dependence() == judge.Untested {
		good = refused
	}
	q.Samples.Passed += good.Passed
	q.Samples.Failed += good.Failed
}

// getsThrough reports whether a run ends, or at least meets its own fault only after the place of the case's.
func (q *inquiry) getsThrough(r run) bool {
	if r.Ended || q.leaks || q.exhausts() || q.inHarness() || q.focus == nil {
		return r.Ended
	}
	running := libraryCall(r.Running())
	return running == nil || running.Symbol != q.focus.Symbol
}

// reaches reports whether a run calls the focus's function with a live object wherever the failing
// run has one, and whether nothing that took the payload failed before that.
func (q *inquiry) reaches(r run) (reached, accepted bool) {
	if q.focus == nil {
		return true, true
	}
	wanted := 0
	for _, c := range q.calls {
		if c.Symbol == q.focus.Symbol && c.Number <= q.focus.Number {
			wanted++
		}
	}
	if q.plain() || q.advances(q.focus) { // how often a loop turns is the payload's business
		wanted = 1
	}
	accepted = true
	for _, c := range r.Calls {
		if c.Callback {
			continue
		}
		if c.Symbol == q.focus.Symbol {
			if wanted--; wanted == 0 {
				return true, accepted
			}
		}
		if f := q.function(c); q.failed(c) && (f.Input() != nil || q.advances(c)) {
			accepted = false
		}
	}
	return false, false
}

// samples lists the payloads of passing inputs. Most of a corpus is turned away before any chosen
// call runs, so those come first that the fuzzer kept for their calls.
func (q *inquiry) samples(own []byte) (payloads [][]byte) {
	layout, inputs := q.subject.Revision.Layout, slices.Clone(q.Passing)
	if len(layout.Steps(q.Input)) > 0 {
		slices.SortStableFunc(inputs, func(a, b []byte) int { return len(layout.Steps(b)) - len(layout.Steps(a)) })
	}
	seen := map[string]bool{string(own): true}
	for _, input := range inputs {
		if payload, _ := layout.Split(input); !seen[string(payload)] && len(payloads) < maxSamples {
			seen[string(payload)] = true
			payloads = append(payloads, payload)
		}
	}
	return payloads
}

// neighbours makes up payloads, for a harness that has no sample: plain ones, and ones near its own.
func neighbours(own []byte) (payloads [][]byte) {
	for _, fill := range []byte{'a', '1', ' ', 1} {
		payloads = append(payloads, bytes.Repeat([]byte{fill}, 48))
	}
	const changes = 6
	for i := range min(changes, len(own)) {
		changed := slices.Clone(own)
		changed[len(own)-1-i*len(own)/min(changes, len(own))] ^= 1 << (i % 3)
		payloads = append(payloads, changed)
	}
	return payloads
}
