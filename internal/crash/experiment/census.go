package experiment

import (
	"context"
	"slices"
	"time"

	"harrow/internal/crash/replay"
	"harrow/internal/usage/trace"
)

// Census traces a case's passing inputs until the deadline. For each public function that the harness
// calls, by symbol, it reports whether a call ever returned and did not say that it had failed.
func Census(ctx context.Context, subject replay.Subject, c Case, deadline time.Time) (succeeded map[string]bool, err error) {
	const batch = 50
	s := newSurface(c.Index, c.Model)
	l, err := newLab(ctx, subject, s)
	if err != nil {
		return nil, err
	}
	succeeded = map[string]bool{}
	for inputs := range slices.Chunk(c.Passing, batch) {
		plans := make([]trace.Plan, len(inputs))
		for i, input := range inputs {
			plans[i].Input = input
		}
		runs, err := l.batch(ctx, plans)
		for _, r := range runs {
			for _, call := range r.Calls {
				if f := s.function(call); f.isPublic() {
					succeeded[f.Symbol] = succeeded[f.Symbol] || call.End == trace.Returned && !s.failed(call)
				}
			}
		}
		if err != nil || time.Now().After(deadline) {
			return succeeded, err
		}
	}
	return succeeded, nil
}
