package parcel

import (
	"context"
	"fmt"
	"slices"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
)

const (
	// alike is how many failures of one kind and place are sent. Every worker meets the same shallow bugs.
	alike = 3
	// crashBudget is for telling crashes apart. Those that it does not reach are all sent.
	crashBudget = 30 * time.Second
	// featureBytes is the most that encoding one takes.
	featureBytes = 5
)

// sifter fills a result with what is new in a round's output.
type sifter struct {
	runner  driver.Runner
	job     Job
	result  *Result
	room    int // bytes
	dropped int // inputs that did not fit
}

func (s *sifter) sift(ctx context.Context, output round.Output) error {
	r := s.result
	finds, err := output.Finds()
	if err != nil {
		r.Notes = append(r.Notes, "part of afl-fuzz's output cannot be read: "+err.Error())
	}
	r.Queued, r.Crashed, r.Hung, r.Credits = len(finds.Queue), len(finds.Crashes), len(finds.Hangs), finds.Credits()
	crashes, err := s.distinct(ctx, finds.Crashes)
	if err != nil {
		return err
	}
	if r.Crashes, err = s.load(crashes); err != nil {
		return err
	}
	if err := s.siftQueue(ctx, finds.Queue); err != nil {
		return err
	}
	r.Hangs, err = s.load(finds.Hangs)
	if s.dropped > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("%d inputs were left out, since a result is limited to %d MiB", s.dropped, MaxResult>>20))
	}
	return err
}

// distinct keeps a few crashes of each kind and place, and all that do not fail alone.
func (s *sifter) distinct(ctx context.Context, crashes []sandbox.File) (kept []sandbox.File, err error) {
	if len(crashes) <= alike {
		return crashes, nil
	}
	outcomes, err := s.runner.Screen(ctx, s.job.Replay, driver.Batch{Inputs: crashes, Leaks: true, Budget: crashBudget})
	seen := map[string]int{}
	for i, outcome := range outcomes {
		bucket := outcome.Bucket()
		if seen[bucket]++; !outcome.Failed() || seen[bucket] <= alike {
			kept = append(kept, crashes[i])
		}
	}
	return append(kept, crashes[len(outcomes):]...), err
}

// siftQueue keeps the finds that the seeds need, and measures them.
func (s *sifter) siftQueue(ctx context.Context, queue []sandbox.File) error {
	box, r := s.runner.Box, s.result
	inputs := corpus.Corpus{Box: box, Dir: seedsDir}
	if added, err := inputs.AddEach(corpus.Each(box, queue)); added == 0 || err != nil {
		return err
	}
	sifted, err := harness.Sift(ctx, s.runner, s.job.Replay, inputs, alike)
	if err != nil {
		return err
	}
	seeds := map[string]bool{}
	for _, hash := range s.job.Seeds {
		seeds[hash] = true
	}
	isSeed := func(f sandbox.File) bool { return seeds[f.Name] }
	if r.FailOnReplay, err = s.load(slices.DeleteFunc(sifted.Suspects, isSeed)); err != nil {
		return err
	}
	var kept []sandbox.File
	for _, reach := range sifted.Essential {
		file := seedsDir.File(reach.Name)
		if isSeed(file) || !s.fits(int(reach.Size)+featureBytes*len(reach.Features)) {
			continue
		}
		input, err := box.ReadFile(file, corpus.MaxInput)
		if err != nil {
			return err
		}
		kept, r.Finds = append(kept, file), append(r.Finds, harness.Find{Input: input, Features: reach.Features})
	}
	if r.Unsifted, err = s.load(slices.DeleteFunc(sifted.Unrun, isSeed)); len(kept) == 0 || err != nil {
		return err
	}
	meter := cover.Meter{Box: box, Tools: s.runner.Tools, Limits: s.job.Replay.Limits, Terms: s.job.Replay.Terms}
	profile := sandbox.Dir("counters").File("finds.profdata")
	if meter.Profile(ctx, s.job.Coverage, kept, profile) == nil {
		r.Counters, _ = box.ReadFile(profile, MaxResult/4) // without them the campaign measures the finds, and says what fails
	}
	return nil
}

func (s *sifter) fits(size int) bool {
	if size > s.room {
		s.dropped++
		return false
	}
	s.room -= size
	return true
}

func (s *sifter) load(files []sandbox.File) (inputs [][]byte, err error) {
	for input, err := range corpus.Each(s.runner.Box, files) {
		if err != nil {
			return nil, err
		}
		if s.fits(len(input)) {
			inputs = append(inputs, input)
		}
	}
	return inputs, nil
}
