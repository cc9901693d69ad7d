package harness

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/afl"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/driver"
)

// screening is what running a folder of inputs under the sanitizers showed.
type screening struct {
	clean, slow []sandbox.File // slow ones would time out in afl-fuzz
	failed      []sandbox.File
	leaked      []sandbox.File // also among clean: a leak does not hinder fuzzing
	firstLog    string
	complete    bool // every input was run
}

// screenBudget keeps a folder full of hanging inputs from holding up the campaign.
const screenBudget = 2 * time.Minute

// maxPassedList is room for the names of millions of inputs.
const maxPassedList = 64 << 20

// screen runs those of the inputs that this binary has not passed before. A list of them lies
// beside it, and goes when it goes.
func (r Rig) screen(ctx context.Context, program driver.Program, inputs corpus.Corpus) (screening, error) {
	var s screening
	all, err := inputs.Files()
	if err != nil {
		return s, err
	}
	list := program.Binary.Dir.File("passed")
	text, _ := inputs.Box.ReadFile(list, maxPassedList) // without it, every input is run
	passed := slices.Sorted(strings.FieldsSeq(string(text)))
	var files []sandbox.File
	for _, file := range all {
		if _, ok := slices.BinarySearch(passed, file.Name); ok {
			s.clean = append(s.clean, file)
		} else {
			files = append(files, file)
		}
	}
	outcomes, err := r.Driver().Screen(ctx, program, driver.Batch{Inputs: files, Leaks: true, Budget: screenBudget})
	if err != nil {
		return s, err
	}
	s.complete = len(outcomes) == len(files)
	for i, outcome := range outcomes {
		switch file := files[i]; {
		case outcome.Leaked():
			s.leaked = append(s.leaked, file)
		case outcome.Failed():
			s.failed, s.firstLog = append(s.failed, file), cmp.Or(s.firstLog, outcome.Log)
		case outcome.CPU > afl.InputTimeout/2:
			s.slow = append(s.slow, file)
		default:
			s.clean = append(s.clean, file)
		}
	}
	var names strings.Builder
	for _, file := range s.clean {
		names.WriteString(file.Name + "\n")
	}
	s.clean = append(s.clean, s.leaked...)
	return s, inputs.Box.WriteFile(list, []byte(names.String()))
}

func (s screening) suspects() []sandbox.File { return slices.Concat(s.failed, s.leaked) }
