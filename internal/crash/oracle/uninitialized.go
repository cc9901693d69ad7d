package oracle

import (
	"context"
	"slices"
	"strings"
	"time"

	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
)

// uninitialized replays the corpora under MemorySanitizer, where all code that runs can be built with that.
func (s *search) uninitialized(ctx context.Context) error {
	var reasons []string
	unfit := map[string][]string{}
	err := s.each(ctx, func(sample Sample) (bool, error) {
		why, err := sample.Rig.Uninstrumented(ctx)
		if why != "" {
			if unfit[why] = append(unfit[why], sample.Rig.Revision.Harness); !slices.Contains(reasons, why) {
				reasons = append(reasons, why)
			}
		}
		return why == "", err
	}, func(subject replay.Subject, inputs [][]byte, budget time.Duration) error {
		outcomes, err := subject.Screen(ctx, inputs, false, budget)
		s.ran, s.all = s.ran+len(outcomes), s.all+len(inputs)
		others := 0
		for i, outcome := range outcomes {
			if outcome.Failed() && replay.Parse(outcome).Class == sanitizer.Uninitialized {
				s.Leads = append(s.Leads, Lead{Subject: subject, Input: inputs[i], Outcome: outcome})
			} else if outcome.Failed() {
				others++
			}
		}
		if others > 0 {
			s.remark("could not run %d inputs of %s to their end under MemorySanitizer", others, subject.Revision.Harness)
		}
		return err
	})
	for _, why := range reasons {
		s.remark("leaves out %s: %s, which is not built with MemorySanitizer and would give false reports", strings.Join(unfit[why], ", "), why)
	}
	return err
}
