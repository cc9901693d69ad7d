package harness

import (
	"context"
	"errors"
	"maps"
	"slices"

	"harrow/internal/base/progress"
	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/driver"
)

// Survey replays the corpus with the checks that are too slow to fuzz with. It returns an input
// for each place at which one fires, and those that fail only without optimization. unrun counts
// the inputs that there was no time for. Those that have passed on this binary before are not run again.
func (r Rig) Survey(ctx context.Context) (suspects []sandbox.File, unrun int, err error) {
	r.Hasty = true
	program, err := r.Program(ctx)
	if err != nil {
		return nil, 0, err
	}
	box := r.Library.Box
	inputs, err := Corpus(box, r.Revision.Harness).Files()
	if err != nil {
		return nil, 0, err
	}
	defer progress.Begin(ctx, "checking the pointers in the corpus of "+r.Revision.Harness, 0).End()
	before := recall(box, surveyedFile(program))
	inputs = slices.DeleteFunc(inputs, func(input sandbox.File) bool { _, passed := before[input.Name]; return passed })
	program.Timeout *= 4
	outcomes, err := r.Driver().Screen(ctx, program, driver.Batch{Inputs: inputs, Budget: screenBudget})
	for i, outcome := range outcomes {
		if outcome.Noticed || outcome.Failed() {
			suspects = append(suspects, inputs[i])
		}
	}
	return suspects, len(inputs) - len(outcomes), errors.Join(err, noteSurveyed(box, program, inputs, outcomes))
}

func surveyedFile(program driver.Program) sandbox.File {
	return program.Binary.Dir.File(program.Binary.Name + ".surveyed")
}

// noteSurveyed remembers the inputs that have passed, if the program has the slow checks.
func noteSurveyed(box *sandbox.Box, program driver.Program, inputs []sandbox.File, outcomes []driver.Outcome) error {
	if !program.Lenient {
		return nil
	}
	passed := slices.Collect(maps.Values(recall(box, surveyedFile(program))))
	for i, outcome := range outcomes {
		if !outcome.Noticed && !outcome.Failed() {
			passed = append(passed, corpus.Reach{Name: inputs[i].Name})
		}
	}
	return remember(box, surveyedFile(program), passed)
}
