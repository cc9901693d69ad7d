package replay

import (
	"context"
	"slices"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
)

// Notes is Screen, and keeps what an oracle's code notes.
func (s Subject) Notes(ctx context.Context, inputs [][]byte, budget time.Duration) ([]driver.Outcome, error) {
	return s.screen(ctx, inputs, driver.Batch{Notes: true, Budget: budget})
}

// FailEach is Screen with leak checks, and has each input's first allocation at its site fail.
func (s Subject) FailEach(ctx context.Context, inputs [][]byte, sites []driver.Site, budget time.Duration) ([]driver.Outcome, error) {
	s.Program.Fail = driver.Allocation{}
	return s.screen(ctx, inputs, driver.Batch{Fail: sites, Leaks: true, Budget: budget})
}

// seekAllocation is Seek for a variant that needs a failed allocation. An edit may have changed that
// one's number, so each of the input's allocations fails in turn. Faults after one that other functions
// make are other findings' business, and a library may give up on purpose.
func (b *Bench) seekAllocation(ctx context.Context, s Subject, v finding.Variant) (seen Sighting, err error) {
	look := func(fail driver.Allocation) error {
		s.Program.Fail = fail
		failures, err := s.Run(ctx, v.Input)
		for i, f := range failures {
			switch failed := f.Crash.Failed; {
			case b.Shows(f, v):
				seen = Sighting{Own: &failures[i]}
				return err
			case failed == nil && f.Crash.Class == sanitizer.Leak:
			case failed == nil || failed.SameFunctions(v.Crash.Failed) && !f.Crash.Deliberate():
				if seen.Others = append(seen.Others, f); f.Crash.Class != sanitizer.Leak && !b.beside(f, v) {
					seen.Blocker = &failures[i]
				}
			}
		}
		return err
	}
	if err := look(s.Program.Fail); seen.Own != nil || err != nil {
		return seen, err
	}
	s.Program.Fail = driver.Allocation{}
	census, err := s.Notes(ctx, [][]byte{v.Input}, 0)
	if err != nil {
		return seen, err
	} else if census[0].Failed() {
		return seen, look(driver.Allocation{})
	}
	batch := len(census[0].Notes)
	if v.Crash.Class == sanitizer.Leak {
		batch = LeaksPerScreen
	}
	for notes := range slices.Chunk(census[0].Notes, max(1, batch)) {
		sites := make([]driver.Site, len(notes))
		for i, note := range notes {
			sites[i] = driver.Site(note)
		}
		outcomes, err := s.FailEach(ctx, slices.Repeat([][]byte{v.Input}, len(sites)), sites, 0)
		if err != nil {
			return seen, err
		}
		for i, outcome := range outcomes {
			if crash := Parse(outcome); !outcome.Failed() || crash.Deliberate() {
				continue
			}
			if err := look(driver.Allocation{Site: sites[i]}); seen.Own != nil || err != nil {
				return seen, err
			}
		}
	}
	return seen, nil
}

// beside reports whether a failure follows an allocation on another line than
// the variant's, which still stands. One function may well have two, and neither hides the other.
func (b *Bench) beside(now finding.Failure, v finding.Variant) bool {
	if now.Crash.Failed == nil {
		return false
	}
	line := func(f finding.Failure) string {
		origin, _ := f.Crash.Failed.Stack.Origin()
		return squeezed(f.Code(origin))
	}
	return line(now) != line(v.Failure) && len(b.find(v.Failure, origin(v.Crash.Failed.Stack))) > 0
}
