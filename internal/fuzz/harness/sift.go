package harness

import (
	"context"
	"slices"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/built"
)

// Sifted is what is worth keeping of a folder of inputs.
type Sifted struct {
	Essential []corpus.Reach
	Suspects  []sandbox.File // a few for each kind and place of failure
	Unrun     []sandbox.File // for lack of time
}

// Sift is the running half of Tidy, for a machine that has the program but not the library.
func Sift(ctx context.Context, runner driver.Runner, program driver.Program, inputs corpus.Corpus, alike int) (Sifted, error) {
	rig := Rig{Library: new(built.Library)}
	rig.Library.Box, rig.Library.Tools = runner.Box, runner.Tools
	s, err := rig.screen(ctx, program, inputs, sieve{detail: corpus.Counts, budget: screenBudget, alike: alike})
	return Sifted{s.essential, s.suspects, s.unrun}, err
}

// Find is an input that the rig's program has run cleanly.
type Find struct {
	Input    []byte
	Features []corpus.Feature
}

// Absorb is the other half, and runs nothing. It adds to the corpus the finds that it needs, drops
// what they make needless, and reports whether it needs any. It is safe to repeat.
func (r Rig) Absorb(ctx context.Context, finds []Find) (needed bool, err error) {
	program, err := r.Program(ctx)
	if err != nil {
		return false, err
	}
	inputs := Corpus(r.Library.Box, r.Revision.Harness)
	files, err := inputs.Files()
	if err != nil {
		return false, err
	}
	memory := reachFile(program)
	known, offered := recall(inputs.Box, memory), map[string][]byte{}
	var all []corpus.Reach
	for _, find := range finds {
		name := corpus.Name(find.Input)
		offered[name], all = find.Input, append(all, corpus.Reach{Name: name, Size: int64(len(find.Input)), Features: find.Features})
	}
	var s screening
	for _, file := range files {
		if reach, ran := known[file.Name]; ran {
			s.clean, all = append(s.clean, file), append(all, reach)
		}
	}
	s.essential = corpus.Essential(all, corpus.Counts)
	if !slices.ContainsFunc(s.essential, func(reach corpus.Reach) bool { return offered[reach.Name] != nil }) {
		return false, nil
	}
	for _, reach := range s.essential {
		if _, _, err := inputs.Add(offered[reach.Name]); err != nil {
			return true, err
		}
	}
	if err := remember(inputs.Box, memory, s.essential); err != nil {
		return true, err
	}
	return true, inputs.Remove(s.redundant())
}
