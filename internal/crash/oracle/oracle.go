// Package oracle looks through corpora for the faults that the fuzzing binary cannot see, and says
// whose they are. Each search replays inputs on a binary of its own, within a budget, and returns leads
// for triage. It stores nothing.
package oracle

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
	"harrow/internal/usage/contract"
)

// Sample is a harness, with inputs that pass on its fuzzing binary.
type Sample struct {
	Rig    harness.Rig
	Inputs [][]byte
}

// Request is what a search is given.
type Request struct {
	Samples []Sample // never empty; the most telling first
	Model   *contract.Model
	Author  string // of the harnesses that it writes
	// Budget is for builds and runs together, or 0 for no limit. The first binary is built and gets leastRun
	// though that takes longer, unless its build is estimated at more than both Budget and cheapBuild.
	Budget time.Duration
	// Neglect is what an earlier search has found of the library's care for failed allocations.
	Neglect finding.Neglect
}

const (
	leastRun   = 1500 * time.Millisecond
	cheapBuild = 10 * time.Second
)

// Lead is an input that has failed under an oracle. Its subject's revision has no ID if the oracle wrote it.
type Lead struct {
	Subject replay.Subject
	Input   []byte
	Outcome driver.Outcome
	Neglect finding.Neglect
}

// Result is what a search has found, and what the user should know of what it left out.
type Result struct {
	Leads   []Lead
	Remarks []string
}

// Purpose says what an oracle looks for.
func Purpose(o harness.Oracle) string {
	return map[harness.Oracle]string{
		harness.Uninitialized: "uninitialized memory", harness.Allocation: "faults after failed allocations",
		harness.RoundTrip: "broken round trips", harness.Exceptions: "escaping exceptions",
	}[o]
}

type search struct {
	Request
	Result
	oracle   harness.Oracle
	deadline time.Time
	built    bool     // a binary has been
	late     []string // the harnesses that there was no time for
	ran, all int      // inputs or trials
}

// Search runs one oracle.
func Search(ctx context.Context, o harness.Oracle, request Request) (Result, error) {
	s := &search{Request: request, oracle: o, deadline: time.Now().Add(request.Budget)}
	err := map[harness.Oracle]func(context.Context) error{
		harness.Uninitialized: s.uninitialized, harness.Allocation: s.allocations, harness.RoundTrip: s.roundTrips, harness.Exceptions: s.exceptions,
	}[o](ctx)
	if len(s.late) > 0 {
		s.remark("leaves out %s, which would take too long to build; a longer --fuzz-time allows more", strings.Join(s.late, ", "))
	}
	if s.ran < s.all {
		s.remark("had time for %d of %d runs; a longer --fuzz-time allows more", s.ran, s.all)
	}
	return s.Result, err
}

func (s *search) remark(format string, args ...any) {
	s.Remarks = append(s.Remarks, "the search for "+Purpose(s.oracle)+" "+fmt.Sprintf(format, args...))
}

// left is the time for one of so many further steps, or 0 for no limit.
func (s *search) left(steps int) time.Duration {
	if s.Budget == 0 {
		return 0
	}
	return max(1, time.Until(s.deadline)/time.Duration(steps))
}

func (s *search) over() bool { return s.left(1) == 1 }

// affords reports whether there is time to build a rig's binary for the oracle.
func (s *search) affords(ctx context.Context, rig harness.Rig) (bool, error) {
	if s.Budget == 0 {
		return true, nil
	}
	rig.Oracle = s.oracle
	effort, err := rig.Effort(ctx)
	switch {
	case err != nil:
		return false, err
	case !s.built:
		return effort <= max(s.Budget, cheapBuild), nil
	}
	// Only a library that is all headers is compiled anew for each harness.
	return !s.over() && (len(rig.Library.Units) > 0 || effort <= s.left(1)), nil
}

// build readies a rig for the oracle. If its harness does not build that way, the user is told.
func (s *search) build(ctx context.Context, rig harness.Rig) (subject replay.Subject, ok bool, err error) {
	rig.Oracle = s.oracle
	subject, err = replay.On(ctx, rig)
	if replay.Unbuilt(err) {
		s.remark("leaves out %s, since for that %v", rig.Revision.Harness, err)
		return subject, false, nil
	}
	least := leastRun / 4
	if !s.built {
		least = leastRun
	}
	if s.built = true; time.Until(s.deadline) < least {
		s.deadline = time.Now().Add(least)
	}
	return subject, err == nil, err
}

// each runs the wanted samples, and gives visit a fair part of the time that is left.
func (s *search) each(ctx context.Context, wanted func(Sample) (bool, error), visit func(replay.Subject, [][]byte, time.Duration) error) error {
	for i, sample := range s.Samples {
		if ok, err := wanted(sample); err != nil {
			return err
		} else if !ok || len(sample.Inputs) == 0 {
			continue
		}
		if affords, err := s.affords(ctx, sample.Rig); err != nil {
			return err
		} else if !affords {
			s.late = append(s.late, sample.Rig.Revision.Harness)
			continue
		}
		subject, ok, err := s.build(ctx, sample.Rig)
		if ok {
			err = visit(subject, sample.Inputs, s.left(min(2, len(s.Samples)-i)))
		}
		if dead, is := errors.AsType[*driver.StartError](err); is {
			s.remark("leaves out %s, since for that %v", sample.Rig.Revision.Harness, dead)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// againBudget bounds a search for a known fault.
const againBudget = 20 * time.Second

// Again returns an input for each place at which a subject's oracle finds a fault of a class.
func Again(ctx context.Context, subject replay.Subject, class sanitizer.Class, inputs [][]byte) (leads []Lead, err error) {
	places := map[string]bool{}
	subject.Program.Fail = driver.Allocation{}
	keep := func(t trial, outcome driver.Outcome) {
		if crash := replay.Parse(outcome); outcome.Failed() && crash.Class == class && !places[crash.Place()] {
			places[crash.Place()], leads = true, append(leads, Lead{Subject: subject, Input: t.input, Outcome: outcome})
			leads[len(leads)-1].Subject.Program.Fail.Site = t.site
		}
	}
	if subject.Oracle == harness.Allocation {
		trials, _, err := census(ctx, subject, inputs, againBudget)
		if err == nil {
			err = failEach(ctx, subject, trials, againBudget, keep)
		}
		return leads, err
	}
	outcomes, err := subject.Screen(ctx, inputs, false, againBudget)
	for i, outcome := range outcomes {
		keep(trial{input: inputs[i]}, outcome)
	}
	return leads, err
}
