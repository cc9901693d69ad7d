package triage

import (
	"context"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/oracle"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
)

// Follow files an oracle's lead, whose revision must be stored. It returns the variant that the lead
// counts for, or 0 if it is new and there is no time.
func (s *Session) Follow(ctx context.Context, lead oracle.Lead) (variantID int, err error) {
	subject, crash := lead.Subject, replay.Parse(lead.Outcome)
	key := bucketOf(subject, string(subject.Oracle)+crash.Place())
	variantID, repeats := s.resembling(subject, crash)
	if !repeats {
		variantID, repeats = s.buckets[key]
	}
	if repeats {
		return variantID, s.Record(ctx, Step{Hit: variantID})
	} else if !s.Affords(0) {
		return 0, nil
	}
	failures, runs, err := catch(ctx, subject, lead.Input)
	switch {
	case err != nil:
		return 0, err
	case len(failures) == 0:
		first := finding.Failure{Log: lead.Outcome.Log, Crash: sanitizer.Crash{Class: crash.Class, Message: crash.Message}}
		variantID, err = s.keepUnreproduced(ctx, subject, finding.Suspect{Input: lead.Input}, first, lead.Outcome.Bucket())
	default:
		sp := newSpecimen(subject, lead.Input, s.unexplained(failures), runs)
		sp.Trials.Neglect = lead.Neglect
		if variantID, err = s.file(ctx, sp); err == nil {
			err = s.Record(ctx, Step{Hit: variantID})
		}
	}
	s.remember(key, variantID)
	return variantID, err
}

// Neglect returns what an open finding says of the library's care for failed allocations.
func (l *Ledger) Neglect() (neglect finding.Neglect) {
	for _, v := range l.live() {
		if v.Trials.Neglect.Tried > 0 && !l.findingOf(v.ID).Verdict.ClearsLibrary() {
			neglect = v.Trials.Neglect
		}
	}
	return neglect
}
