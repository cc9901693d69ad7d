package harness

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/afl"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
	"harrow/internal/usage/layout"
)

// Program returns a revision's fuzzing binary, set to pass the undefined behaviour already found.
func Program(ctx context.Context, ws *workspace.Workspace, r store.Revision) (driver.Program, error) {
	binary, err := Binary(ctx, ws, r, build.Fuzz)
	if err != nil {
		return driver.Program{}, err
	}
	known, err := ws.Store.KnownPlaces(ctx, r.HarnessID)
	return driver.Program{Binary: binary, Known: known, Timeout: 4 * afl.InputTimeout}, err
}

// Suspect hands inputs to triage. roundID is 0 for seeds.
func Suspect(ctx context.Context, ws *workspace.Workspace, r store.Revision, roundID int, origin store.SuspectOrigin, files []sandbox.File) error {
	for batch := range slices.Chunk(files, 200) { // others need the database too
		err := ws.Store.Atomically(ctx, func(q *store.Queries) error {
			for _, file := range batch {
				input, ok, err := corpus.Read(ws.Box, file)
				if ok {
					err = q.AddSuspect(ctx, store.AddSuspectParams{
						RevisionID: r.ID, RoundID: roundID, Origin: origin, Hash: corpus.Name(input), Input: input,
					})
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// minimize drops the inputs that add nothing. If afl-cmin fails, all stay, and warning says so.
func minimize(ctx context.Context, ws *workspace.Workspace, program driver.Program, inputs corpus.Corpus, edgesOnly bool) (warning string, err error) {
	redundant, err := afl.Runner{Box: ws.Box, Tools: ws.Tools}.Redundant(ctx, program, inputs, edgesOnly)
	if failure, ok := errors.AsType[*afl.Failure](err); ok {
		return "the corpus was kept whole, since " + failure.Reason, nil
	}
	if err != nil {
		return "", err
	}
	return "", inputs.Remove(redundant)
}

// Tidy takes stock after inputs were added to a harness's corpus: it hands those that fail to
// triage, drops those that add nothing, and measures the rest. It is safe to repeat.
func Tidy(ctx context.Context, ws *workspace.Workspace, harnessID, roundID int) (m Measurement, warning string, err error) {
	defer turn(ws, harnessID)()
	h, r, err := Current(ctx, ws, harnessID)
	if err != nil {
		return m, "", err
	}
	program, err := Program(ctx, ws, r)
	if err != nil {
		return m, "", err
	}
	inputs := Corpus(ws, h.Name)
	s, err := screen(ctx, ws, program, inputs)
	if err != nil {
		return m, "", err
	}
	if err := Suspect(ctx, ws, r, roundID, store.FromReplay, s.suspects()); err != nil {
		return m, "", err
	}
	if len(s.clean) > 0 {
		if err := errors.Join(shelve(ws, h, s.failed), inputs.Remove(s.failed)); err != nil {
			return m, "", err
		}
		if !s.complete {
			warning = "the corpus was kept whole, since replaying it took too long"
		} else if warning, err = minimize(ctx, ws, program, inputs, false); err != nil {
			return m, "", err
		}
	}
	m, err = measure(ctx, ws, h, r)
	return m, warning, err
}

// maxShelved bounds the inputs that wait for a bug to be mended.
const maxShelved = 2000

// shelf holds inputs that left the corpus because they fail. They are tried again on each new
// build, so that one bad commit does not cost the corpus.
func shelf(ws *workspace.Workspace, h store.Harness) corpus.Corpus {
	return corpus.Corpus{Box: ws.Box, Dir: Dir(h.Name).Join("failing")}
}

func shelve(ws *workspace.Workspace, h store.Harness, failed []sandbox.File) error {
	shelved, err := shelf(ws, h).Files()
	if err == nil {
		_, err = shelf(ws, h).AddEach(corpus.Each(ws.Box, failed[:min(len(failed), max(0, maxShelved-len(shelved)))]))
	}
	return err
}

// Current returns a harness and the revision in use.
func Current(ctx context.Context, ws *workspace.Workspace, harnessID int) (store.Harness, store.Revision, error) {
	h, err := ws.Store.Harness(ctx, harnessID)
	if err != nil {
		return h, store.Revision{}, err
	}
	r, err := ws.Store.Revision(ctx, h.RevisionID)
	return h, r, err
}

// Grow adds inputs that were found with a revision to its harness's corpus, and returns how many are new.
func Grow(ctx context.Context, ws *workspace.Workspace, foundWith store.Revision, inputs iter.Seq2[[]byte, error]) (added int, err error) {
	defer turn(ws, foundWith.HarnessID)()
	h, r, err := Current(ctx, ws, foundWith.HarnessID)
	if err != nil {
		return 0, err
	}
	return Corpus(ws, h.Name).AddEach(converted(inputs, foundWith.Layout.V, r.Layout.V))
}

// converted turns inputs of one layout into inputs of another.
func converted(inputs iter.Seq2[[]byte, error], from, to layout.Layout) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for input, err := range inputs {
			if !yield(to.Convert(input, from), err) {
				return
			}
		}
	}
}

// turn keeps a harness's corpus and revision from changing under the caller.
func turn(ws *workspace.Workspace, harnessID int) (end func()) {
	return ws.Turn(fmt.Sprint("harness ", harnessID))
}
