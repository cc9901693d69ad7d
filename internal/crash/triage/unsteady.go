package triage

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/driver"
)

const (
	// A process of afl-fuzz runs longestHistory inputs. A search repeats as many as historyCPU allows.
	longestHistory = 20000
	historyCPU     = 500 * time.Millisecond
	longSearches   = 4
	// doubtedCrashes bounds the searches for crashes that known undefined behaviour may explain.
	doubtedCrashes = 8
	// unreproducedPerHarness bounds the findings of crashes that never come back. Further ones become variants.
	unreproducedPerHarness = 8
)

// unsteady settles suspects that have just passed. They fail only now and then, or after other
// inputs, or never again; or were only slow. Those that have crossed a known place come last,
// and count for that if nothing else shows.
func (s *Session) unsteady(ctx context.Context, subject replay.Subject, suspects []finding.Suspect, crossed map[int]string) error {
	slices.SortStableFunc(suspects, func(a, b finding.Suspect) int { return cmp.Compare(crossed[a.ID], crossed[b.ID]) })
	outcomes, err := subject.Paths(ctx, inputsOf(suspects))
	for i, outcome := range outcomes {
		path := pathOf(outcome)
		key := bucketOf(subject, string(suspects[i].Origin)+path)
		variantID, seen := s.buckets[key]
		known := s.passing(crossed[suspects[i].ID])
		switch {
		case seen:
			err = s.settle(ctx, suspects[i], variantID)
		case known != 0 && s.doubted >= doubtedCrashes:
			step := Step{Settled: suspects[i].ID, Hit: known}
			if s.doubted++; s.doubted == doubtedCrashes+1 {
				step.Note = fmt.Sprintf("%d crashes that only meet known undefined behaviour when replayed were searched for another cause, so this triage counts further ones for that", doubtedCrashes)
			}
			err = s.Record(ctx, step)
		case s.Affords(0):
			if known != 0 {
				s.doubted++
			}
			variantID, err = s.provoke(ctx, subject, suspects[i], path, outcome.CPU, known)
			s.remember(key, variantID)
		}
		if err != nil {
			break
		}
	}
	return err
}

// pathOf names the edges that an input took, however often.
func pathOf(outcome driver.Outcome) string {
	var edges []byte
	for _, feature := range outcome.Features {
		edges = binary.LittleEndian.AppendUint32(edges, uint32(feature>>3))
	}
	return corpus.Name(edges)
}

// provoke tries to make a suspect fail. If it does not, it counts for the known variant, unless that is 0.
func (s *Session) provoke(ctx context.Context, subject replay.Subject, suspect finding.Suspect, path string, cpu time.Duration, known int) (variantID int, err error) {
	if suspect.Origin != finding.FromCrash && cpu > hangTrial {
		return 0, s.settle(ctx, suspect, 0)
	}
	failures, runs, err := catch(ctx, subject, suspect.Input)
	switch {
	case err != nil:
		return 0, err
	case len(failures) > 0:
		return s.follow(ctx, &subject, suspect, failures, runs+1)
	case suspect.Origin != finding.FromCrash:
		return 0, s.settle(ctx, suspect, 0)
	}
	histories, err := s.histories(subject, suspect.Input, cpu)
	if err != nil {
		return 0, err
	}
	for _, subject.Program.Earlier = range histories {
		// Leaks are found in the corpus itself, and afl-fuzz does not see them.
		failures, err := subject.Run(ctx, suspect.Input)
		if err != nil {
			return 0, err
		}
		if len(failures) > 0 && failures[0].Crash.Class != sanitizer.Leak {
			return s.follow(ctx, &subject, suspect, failures, 1)
		}
	}
	if known != 0 {
		return known, s.settle(ctx, suspect, known)
	}
	subject.Program.Earlier = driver.History{}
	return s.keepUnreproduced(ctx, subject, suspect, finding.Failure{Crash: sanitizer.Crash{Class: sanitizer.UnknownCrash}}, path)
}

// histories lists what may have run before an input in afl-fuzz's process, the likeliest and shortest first.
func (s *Session) histories(subject replay.Subject, input []byte, cpu time.Duration) (histories []driver.History, err error) {
	histories = []driver.History{{Inputs: [][]byte{input}, Runs: 1}}
	for _, v := range s.live() {
		if v.Revision.ID == subject.Revision.ID && v.Earlier.Runs > 0 {
			histories = append(histories, v.Earlier)
		}
	}
	others, err := replay.Corpus(subject.Library, subject.Revision.Harness, corpusSample)
	if len(others) > 0 {
		histories = append(histories, driver.History{Inputs: others, Runs: len(others)})
	}
	if s.searches++; s.searches <= longSearches {
		many := min(longestHistory, int(historyCPU/max(cpu, time.Microsecond)))
		histories = append(histories, driver.History{Inputs: [][]byte{input}, Runs: many}, driver.History{Inputs: append(others, input), Runs: many})
	}
	return histories, err
}

// shortenHistory halves what runs before the specimen, for as long as it still fails and there is time.
func (sp *specimen) shortenHistory(ctx context.Context) error {
	deadline := time.Now().Add(2 * cutBudget)
	for shorter := true; shorter && time.Now().Before(deadline); {
		shorter = false
		for _, sp.subject.Program.Earlier = range halves(sp.Earlier) {
			fails, err := sp.fails(ctx, sp.Input)
			if err != nil {
				return err
			}
			if fails {
				sp.Earlier, shorter = sp.subject.Program.Earlier, true
				break
			}
		}
	}
	err := sp.endHistory(ctx, deadline.Add(2*cutBudget))
	sp.subject.Program.Earlier = sp.Earlier
	return err
}

// endHistory finds the run that fails, if that is one of the history's, and makes its input the specimen's.
// At the deadline it takes the earliest that it has seen to fail.
func (sp *specimen) endHistory(ctx context.Context, deadline time.Time) error {
	inputs := sp.Earlier.Inputs
	run, err := failingRun(sp.Earlier.Runs, func(run int) (bool, error) {
		if time.Now().After(deadline) {
			return false, nil
		}
		sp.subject.Program.Earlier = driver.History{Inputs: inputs, Runs: run}
		return sp.fails(ctx, inputs[run%len(inputs)])
	})
	if run < sp.Earlier.Runs {
		sp.Input, sp.Earlier.Runs = inputs[run%len(inputs)], run
	}
	return err
}

// failingRun returns the first of so many runs by which a process has failed, or their number.
// Most histories pass, so the last is asked first.
func failingRun(runs int, failsBy func(run int) (bool, error)) (int, error) {
	for passing, next := 0, runs-1; passing < runs; next = (passing + runs) / 2 {
		switch fails, err := failsBy(next); {
		case err != nil:
			return runs, err
		case fails:
			runs = next
		default:
			passing = next + 1
		}
	}
	return runs, nil
}

// halves lists histories that are half as long, or half as varied.
func halves(h driver.History) (shorter []driver.History) {
	if n := len(h.Inputs); n > 1 {
		for _, inputs := range [][][]byte{h.Inputs[n/2:], h.Inputs[:n/2]} {
			half := driver.History{Inputs: inputs, Runs: h.Runs}
			if h.Runs == n {
				half.Runs = len(inputs)
			}
			shorter = append(shorter, half)
		}
	}
	if h.Runs > len(h.Inputs) {
		shorter = append(shorter, driver.History{Inputs: h.Inputs, Runs: max(len(h.Inputs), h.Runs/2)})
	}
	return shorter
}

// keepUnreproduced files a crash that never came back, with what little is known of it. Inputs that
// take different paths are taken for different bugs.
func (s *Session) keepUnreproduced(ctx context.Context, subject replay.Subject, suspect finding.Suspect, first finding.Failure, path string) (variantID int, err error) {
	first.BuildKey, first.Recipe = subject.Library.Key, subject.Library.Recipe
	sp, name := newSpecimen(subject, suspect.Input, first, replays), subject.Revision.Harness
	sp.Trials.Failures, sp.Trials.Path = 0, path
	earlier := slices.DeleteFunc(slices.Clone(s.Findings), func(f finding.Finding) bool {
		return f.Lead().Trials.Failures > 0 || f.Harness != name
	})
	for _, f := range earlier {
		for _, v := range f.Variants {
			if v.Trials.Path == path || slices.Equal(v.Input, suspect.Input) {
				return v.ID, s.settle(ctx, suspect, v.ID)
			}
		}
	}
	f := s.open(sp.Crash.Signature(), name)
	if len(earlier) >= unreproducedPerHarness {
		f = earlier[len(earlier)-1]
	}
	if variantID, err = s.add(ctx, f, sp.Variant, nil); err != nil {
		return 0, err
	}
	return variantID, s.settle(ctx, suspect, variantID)
}
