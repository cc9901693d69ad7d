// Package triage turns failing inputs into findings, one per bug, and keeps them true as the
// source changes. It works on a Ledger in memory and stores nothing: each change goes to its
// caller as a Step, after any of which the process may be killed.
//
// Most suspects repeat a known bug, and cost one run without symbols. Only one that goes a new
// way is symbolized, minimized, examined and judged.
package triage

import (
	"context"
	"maps"
	"slices"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
)

// Session is one spell of triage on one build.
type Session struct {
	*Ledger
	// Contract is asked only when an input has to be examined.
	Contract func(context.Context) (*api.Index, *contract.Model, error)
	Record   func(context.Context, Step) error
	// Deadline, unless it is zero, is when the suspect at hand becomes the last.
	Deadline time.Time

	buckets  map[bucket]int     // the variant that each counts for; 0 for none
	slow     map[bucket]int     // how many inputs that spun there came to an end
	searches int                // for long histories
	looks    map[finding.ID]int // further inputs of a harness's bug that have been examined
	learnt   []string           // the places of undefined behaviour that it has made known
	doubted  int                // crashes that cross older places, and have been searched for
}

// Step is a change that is to be stored all at once.
type Step struct {
	Findings []finding.Finding    // new or changed
	Facts    map[int]*judge.Facts // of the variants that have been examined, by their IDs

	Settled int // a suspect that is done with
	Hit     int // the variant that it counts for, if any
	Hanging int // a suspect that is to wait with the hangs

	Rechecked bool              // inputs that were dismissed on the old source may have something new to show
	Diverted  []finding.Variant // whose inputs meet other faults now, and are suspects again
	Note      string            // for the user
}

// bucket holds failures of one binary that are alike.
type bucket struct {
	revision int
	checked  bool
	key      string
}

func bucketOf(subject replay.Subject, key string) bucket {
	return bucket{subject.Revision.ID, subject.Hasty, key}
}

func (s *Session) remember(b bucket, variantID int) {
	if s.buckets == nil {
		s.buckets = map[bucket]int{}
	}
	s.buckets[b] = variantID
}

// Affords reports whether that much time is left.
func (s *Session) Affords(cost time.Duration) bool {
	return s.Deadline.IsZero() || time.Until(s.Deadline) > cost
}

// screenBudget keeps half of the time for what screening turns up. It is 0 for no limit.
func (s *Session) screenBudget() time.Duration {
	if s.Deadline.IsZero() {
		return 0
	}
	return max(1, time.Until(s.Deadline)/2)
}

func (s *Session) settle(ctx context.Context, suspect finding.Suspect, variantID int) error {
	return s.Record(ctx, Step{Settled: suspect.ID, Hit: variantID})
}

// Sort settles suspects of one rig that are no hangs: at least one, if there is time. The rest
// are to be brought again, with the undefined behaviour that is known by then. Those that pass on
// the fuzzing binary are tried with all of UBSan's checks and no optimization.
func (s *Session) Sort(ctx context.Context, rig harness.Rig, suspects []finding.Suspect) error {
	fuzzing, err := replay.On(ctx, rig)
	if err != nil {
		return err
	}
	if suspects, err = s.sieve(ctx, fuzzing, suspects); err != nil {
		return err
	}
	crossed, err := s.crossings(ctx, fuzzing, suspects, finding.FromCrash)
	if err != nil {
		return err
	}
	// A place that was not known yet stopped afl-fuzz. An older one may not have, and a replay may have been after something else.
	stoppers := maps.Clone(crossed)
	maps.DeleteFunc(stoppers, func(_ int, place string) bool { return !slices.Contains(s.learnt, place) })
	if suspects, err = s.credit(ctx, suspects, stoppers); err != nil || len(suspects) == 0 {
		return err
	}
	rig.Hasty = true
	checked, err := replay.On(ctx, rig)
	if err != nil {
		return err
	}
	if suspects, err = s.sieve(ctx, checked, suspects); err != nil {
		return err
	}
	noticed, err := s.crossings(ctx, checked, suspects, finding.FromReplay)
	if err != nil {
		return err
	}
	if suspects, err = s.credit(ctx, suspects, noticed); err != nil {
		return err
	}
	return s.unsteady(ctx, fuzzing, suspects, crossed)
}

// sieve settles the suspects that fail, and returns those that pass.
func (s *Session) sieve(ctx context.Context, subject replay.Subject, suspects []finding.Suspect) (passed []finding.Suspect, err error) {
	outcomes, err := subject.Screen(ctx, inputsOf(suspects), true, s.screenBudget())
	if err != nil {
		return nil, err
	}
	known, leaks := len(subject.Program.Known), 0
	for i, outcome := range outcomes {
		suspect, crash := suspects[i], replay.Parse(outcome)
		if !outcome.Failed() {
			passed = append(passed, suspect)
			continue
		}
		key := bucketOf(subject, outcome.Bucket())
		variantID, repeats := s.resembling(subject, crash)
		if outcome.Leaked() {
			leaks++
		} else if !repeats { // a bucket only tells a run's first leak
			variantID, repeats = s.buckets[key]
		}
		plain := len(subject.Revision.Layout.Steps(suspect.Input)) == 0
		switch {
		case crash.Class == sanitizer.Timeout:
			err = s.Record(ctx, Step{Hanging: suspect.ID})
		case slices.Contains(subject.Program.Known[known:], crash.Check): // it may show what that place hid
		case repeats && (!plain || !s.lacksPlain(s.findingOf(variantID))):
			if variantID, err = s.lookAgain(ctx, subject, suspect.Input, variantID); err == nil {
				err = s.settle(ctx, suspect, variantID)
			}
		case s.Affords(0):
			variantID, err = s.investigate(ctx, &subject, suspect, outcome)
			if !crash.Passable() && variantID != 0 {
				s.remember(key, variantID)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if leaks >= replay.LeaksPerScreen { // the driver may have stopped looking
		return nil, nil
	}
	return passed, nil
}

// crossings returns the first place of known undefined behaviour that each suspect of an origin meets, by the suspects' IDs.
func (s *Session) crossings(ctx context.Context, subject replay.Subject, suspects []finding.Suspect, origin finding.Origin) (map[int]string, error) {
	suspects = slices.DeleteFunc(slices.Clone(suspects), func(s finding.Suspect) bool { return s.Origin != origin })
	if len(subject.Program.Known) == 0 || len(suspects) == 0 {
		return nil, nil
	}
	subject.Program.Known = nil
	outcomes, err := subject.Screen(ctx, inputsOf(suspects), false, 0)
	places := map[int]string{}
	for i, outcome := range outcomes {
		if place := replay.Parse(outcome).Check; s.passing(place) != 0 {
			places[suspects[i].ID] = place
		}
	}
	return places, err
}

// credit settles the suspects that have a place, and returns the others.
func (s *Session) credit(ctx context.Context, suspects []finding.Suspect, places map[int]string) (rest []finding.Suspect, err error) {
	for _, suspect := range suspects {
		if variantID := s.passing(places[suspect.ID]); variantID == 0 {
			rest = append(rest, suspect)
		} else if err := s.settle(ctx, suspect, variantID); err != nil {
			return nil, err
		}
	}
	return rest, nil
}

func inputsOf(suspects []finding.Suspect) [][]byte {
	inputs := make([][]byte, len(suspects))
	for i, suspect := range suspects {
		inputs[i] = suspect.Input
	}
	return inputs
}
