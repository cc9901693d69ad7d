package harness

import (
	"context"
	"errors"
	"iter"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/afl"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/driver"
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
	s, err := r.screen(ctx, program, inputs)
	if err != nil {
		return "", err
	}
	if err := suspect(s.suspects()); err != nil || len(s.clean) == 0 {
		return "", err
	}
	if err := errors.Join(shelve(Shelf(box, name), s.failed), inputs.Remove(s.failed)); err != nil {
		return "", err
	}
	if !s.complete {
		return "the corpus was kept whole, since replaying it took too long", nil
	}
	return r.minimize(ctx, program, inputs, false)
}

// minimize drops the inputs that add nothing. If afl-cmin fails, all stay, and warning says so.
func (r Rig) minimize(ctx context.Context, program driver.Program, inputs corpus.Corpus, edgesOnly bool) (warning string, err error) {
	redundant, err := r.AFL().Redundant(ctx, program, inputs, edgesOnly)
	if failure, ok := errors.AsType[*afl.Failure](err); ok {
		return "the corpus was kept whole, since " + failure.Reason, nil
	}
	if err != nil {
		return "", err
	}
	return "", inputs.Remove(redundant)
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
