package harness

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"maps"
	"slices"
	"time"

	"harrow/internal/base/progress"
	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/built"
)

// screening is what running a folder of inputs under the sanitizers showed.
type screening struct {
	clean, failed []sandbox.File
	suspects      []sandbox.File // of the failed, and those that leak: they count as clean, since that does not hinder fuzzing
	firstLog      string
	unrun         []sandbox.File // for lack of time
	slow          int            // of the clean ones, which are taken to add nothing

	essential []corpus.Reach // of the clean ones
}

const (
	// screenBudget keeps a folder full of hanging inputs from holding up the campaign.
	screenBudget = 2 * time.Minute
	// screenBatch bounds the features that are held at once.
	screenBatch = 2000
	// maxRemembered is the largest file of features.
	maxRemembered = 256 << 20
)

// sieve is the terms of a screening.
type sieve struct {
	detail corpus.Detail
	budget time.Duration
	alike  int // how many failures of one kind and place are suspects; 0 for all
}

// screen runs the inputs. Their names are hashes, so wherever it stops it has run a fair sample. The
// features of those that were essential last time lie beside the binary, so only new ones run.
func (r Rig) screen(ctx context.Context, program driver.Program, inputs corpus.Corpus, terms sieve) (s screening, err error) {
	entries, err := inputs.Box.Files(inputs.Dir, ".")
	if err != nil {
		return s, err
	}
	memory := reachFile(program)
	known := recall(inputs.Box, memory)
	entries = slices.DeleteFunc(entries, func(e sandbox.Entry) bool {
		reach, ran := known[e.Name]
		if ran {
			s.clean, s.essential = append(s.clean, e.File), append(s.essential, reach)
		}
		return ran
	})

	task := progress.Begin(ctx, "running the inputs of "+r.Revision.Harness, len(entries))
	defer task.End()
	deadline, rest, failures := time.Now().Add(terms.budget), entries, map[string]int{}
	for len(rest) > 0 && time.Now().Before(deadline) {
		batch := rest[:min(screenBatch, len(rest))]
		outcomes, err := r.Driver().Screen(ctx, program, driver.Batch{Inputs: sandbox.FilesOf(batch), Leaks: true, Features: true, Budget: max(1, time.Until(deadline))})
		if err := errors.Join(err, noteSurveyed(inputs.Box, program, sandbox.FilesOf(batch), outcomes)); err != nil {
			return s, err
		}
		for i, outcome := range outcomes {
			if s.add(batch[i], outcome, program.Limits); outcome.Failed() {
				bucket := outcome.Bucket()
				if failures[bucket]++; terms.alike == 0 || failures[bucket] <= terms.alike {
					s.suspects = append(s.suspects, batch[i].File)
				}
			}
		}
		s.essential, rest = corpus.Essential(s.essential, terms.detail), rest[len(outcomes):]
		task.Set(len(entries)-len(rest), len(entries), "")
	}
	s.unrun = sandbox.FilesOf(rest)
	return s, remember(inputs.Box, memory, s.essential)
}

// Core lists the inputs of the corpus that take all its edges, however often, and those that have not been run yet.
func (r Rig) Core(ctx context.Context) ([]sandbox.File, error) {
	program, err := r.Program(ctx)
	if err != nil {
		return nil, err
	}
	spare := recall(r.Library.Box, reachFile(program))
	for _, needed := range corpus.Essential(slices.Collect(maps.Values(spare)), corpus.Edges) {
		delete(spare, needed.Name)
	}
	files, err := Corpus(r.Library.Box, r.Revision.Harness).Files()
	return slices.DeleteFunc(files, func(f sandbox.File) bool { _, is := spare[f.Name]; return is }), err
}

func reachFile(program driver.Program) sandbox.File {
	return program.Binary.Dir.File(program.Binary.Name + ".reach")
}

func remember(box *sandbox.Box, memory sandbox.File, essential []corpus.Reach) error {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(essential); err != nil {
		return err
	}
	return box.WriteFile(memory, encoded.Bytes())
}

// recall reads what an earlier screening left. Without it, every input is run.
func recall(box *sandbox.Box, memory sandbox.File) map[string]corpus.Reach {
	var all []corpus.Reach
	if encoded, err := box.ReadFile(memory, maxRemembered); err != nil || gob.NewDecoder(bytes.NewReader(encoded)).Decode(&all) != nil {
		return nil
	}
	known := map[string]corpus.Reach{}
	for _, reach := range all {
		known[reach.Name] = reach
	}
	return known
}

func (s *screening) add(input sandbox.Entry, outcome driver.Outcome, limits built.Limits) {
	switch {
	case outcome.Leaked():
	case outcome.Failed():
		s.failed, s.firstLog = append(s.failed, input.File), cmp.Or(s.firstLog, outcome.Log)
		return
	case limits.Dawdles(outcome.CPU):
		outcome.Features = nil
		s.slow++
	}
	s.clean = append(s.clean, input.File)
	s.essential = append(s.essential, corpus.Reach{Name: input.Name, Size: input.Size, Features: outcome.Features})
}

// redundant lists the clean inputs that add nothing. If the harness refuses them all, one stays
// for afl-fuzz to start from.
func (s screening) redundant() []sandbox.File {
	if len(s.essential) == 0 {
		return s.clean[min(1, len(s.clean)):]
	}
	needed := map[string]bool{}
	for _, reach := range s.essential {
		needed[reach.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(s.clean), func(f sandbox.File) bool { return needed[f.Name] })
}
