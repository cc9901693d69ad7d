package harness

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/usage/layout"
)

// Dir is the folder of a harness's lasting files.
func Dir(name string) sandbox.Dir { return sandbox.Dir("harnesses").Join(name) }

// Corpus returns a harness's lasting corpus.
func Corpus(box *sandbox.Box, name string) corpus.Corpus {
	return corpus.Corpus{Box: box, Dir: Dir(name).Join("corpus")}
}

// maxShelved bounds the inputs that wait for a bug to be mended.
const maxShelved = 2000

// Shelf holds inputs that left the corpus because they fail. They are tried again on each new
// build, so that one bad commit does not cost the corpus.
func Shelf(box *sandbox.Box, name string) corpus.Corpus {
	return corpus.Corpus{Box: box, Dir: Dir(name).Join("failing")}
}

func shelve(shelf corpus.Corpus, failed []sandbox.File) error {
	shelved, err := shelf.Files()
	if err == nil {
		_, err = shelf.AddEach(corpus.Each(shelf.Box, failed[:min(len(failed), max(0, maxShelved-len(shelved)))]))
	}
	return err
}

// Tidy takes stock after inputs were added to the harness's corpus. Those that fail or leak go to
// suspect before any leaves; then those that add nothing are dropped. It is safe to repeat.
func (r Rig) Tidy(ctx context.Context, suspect func([]sandbox.File) error) (warning string, err error) {
	program, err := r.Program(ctx)
	if err != nil {
		return "", err
	}
	box, name := r.Library.Box, r.Revision.Harness
	inputs := Corpus(box, name)
	s, err := r.screen(ctx, program, inputs, sieve{detail: corpus.Counts, budget: screenBudget})
	if err != nil {
		return "", err
	}
	if len(s.unrun) > 0 {
		warning = fmt.Sprintf("%d inputs of the corpus were kept without a replay, which took too long", len(s.unrun))
	}
	if err := suspect(s.suspects); err != nil || len(s.clean) == 0 {
		return warning, err
	}
	if err := shelve(Shelf(box, name), s.failed); err != nil {
		return warning, err
	}
	return warning, inputs.Remove(slices.Concat(s.failed, s.redundant()))
}

// Converted turns inputs of one layout into inputs of another.
func Converted(inputs iter.Seq2[[]byte, error], from, to layout.Layout) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for input, err := range inputs {
			if !yield(to.Convert(input, from), err) {
				return
			}
		}
	}
}
