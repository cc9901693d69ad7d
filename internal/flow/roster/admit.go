package roster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/dict"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// Verdict is what became of a draft.
type Verdict struct {
	Rejection *harness.Rejection // nil if the draft is now in use
	Gain      int                // branches that this gave the project
	Seconds   float64            // of fuzzing that it took
}

// Examine puts a draft through admission, and changes nothing that is stored. h need not be stored either.
func (r Roster) Examine(ctx context.Context, h harness.Harness, draft harness.Draft) (*harness.Candidate, error) {
	c, err := r.examine(ctx, h, draft, false)
	if err != nil {
		return nil, err
	}
	if err := c.Prove(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (r Roster) examine(ctx context.Context, h harness.Harness, draft harness.Draft, hasty bool) (*harness.Candidate, error) {
	rig, err := r.ws.Rig(ctx, h.Revise(draft.Code))
	if err != nil {
		return nil, err
	}
	rig.Hasty = hasty
	exam := harness.Exam{Draft: draft, Entry: h.Target.Entry}
	if exam.Inherited, err = r.inheritance(ctx, h, rig); err != nil {
		return nil, err
	}
	if exam.Mined, err = r.ws.MinedTokens(ctx, h.Target.Entry); err != nil {
		return nil, err
	}
	return rig.Examine(ctx, exam)
}

// inheritance returns a harness's inputs so far, as inputs of the rig's revision.
func (r Roster) inheritance(ctx context.Context, h harness.Harness, rig harness.Rig) (iter.Seq2[[]byte, error], error) {
	if h.RevisionID == 0 {
		return corpus.Of(nil), nil
	}
	current, err := r.ws.Store.Revision(ctx, h.RevisionID)
	if err != nil {
		return nil, err
	}
	files, err := r.corpus(h.Name).Files()
	if err == nil && h.BuildKey != rig.Library.Key {
		var shelved []sandbox.File
		shelved, err = harness.Shelf(r.ws.Box, h.Name).Files()
		files = append(files, shelved...)
	}
	return harness.Converted(corpus.Each(r.ws.Box, files), current.Layout, rig.Revision.Layout), err
}

// audition examines a draft, stores it as a revision, and lets decide say what becomes of it.
// Inputs that failed go to triage either way.
func (r Roster) audition(ctx context.Context, harnessID int, draft harness.Draft, hasty bool, decide func(*harness.Candidate) (Verdict, error)) (v Verdict, err error) {
	h, err := r.ws.Store.Harness(ctx, harnessID)
	if err != nil {
		return v, err
	}
	c, err := r.examine(ctx, h, draft, hasty)
	if err != nil {
		return v, err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	if c.Revision, err = r.ws.Store.RevisionOf(ctx, h.ID, draft.Code); err != nil {
		return v, err
	}
	if err := r.suspect(ctx, c.Revision.ID, 0, finding.FromReplay, c.Suspects); err != nil {
		return v, err
	}
	if v.Rejection = c.Rejection; v.Rejection == nil {
		if v, err = decide(c); err != nil {
			return v, err
		}
	}
	return v, r.ws.Store.SetRejection(ctx, cmp.Or(v.Rejection, &harness.Rejection{}).Reason, c.Revision.ID)
}

// Submit tries a draft, and puts it to use if it passes. If opening has a duration, that round runs
// as soon as the draft links, and waits for no other variant of the library. Settle measures it.
func (r Roster) Submit(ctx context.Context, harnessID int, draft harness.Draft, opening Spec) (Verdict, error) {
	return r.audition(ctx, harnessID, draft, opening.Duration > 0, func(c *harness.Candidate) (v Verdict, err error) {
		if opening.Duration == 0 {
			err = c.Prove(ctx)
		} else {
			v.Seconds, err = r.open(ctx, c, opening)
		}
		if v.Rejection = c.Rejection; v.Rejection != nil || err != nil {
			return v, err
		}
		v.Gain, err = r.admit(ctx, c)
		return v, err
	})
}

// open fuzzes a candidate, and only then proves it.
func (r Roster) open(ctx context.Context, c *harness.Candidate, opening Spec) (seconds float64, err error) {
	if err := r.install(ctx, c); err != nil {
		return 0, err
	}
	opening.hasty = true
	result, err := r.fuzz(ctx, opening, nil)
	if err != nil {
		return result.Seconds, err
	}
	if err := c.Prove(ctx); err != nil {
		return result.Seconds, err
	}
	return result.Seconds, c.Appeal(ctx, r.corpus(c.Revision.Harness))
}

// Challenge tries a draft for a harness that is in use, fuzzes it for trial.Duration if there is
// any, and puts it to use only if the project's coverage is then higher with it.
func (r Roster) Challenge(ctx context.Context, draft harness.Draft, trial Spec) (Verdict, error) {
	return r.audition(ctx, trial.Harness, draft, false, func(c *harness.Candidate) (v Verdict, err error) {
		if trial.Kind = round.Trial; trial.Duration > 0 {
			result, err := r.run(ctx, trial, c)
			if v.Seconds = result.Seconds; err != nil {
				return v, err
			}
		}
		if err := c.Prove(ctx); err != nil || c.Rejection != nil {
			v.Rejection = c.Rejection
			return v, err
		}
		endTurn := r.ws.Turn("coverage")
		now, with, err := r.projectWith(ctx, c.Rig, c.Coverage, c.Profile())
		if endTurn(); err != nil {
			return v, err
		}
		if totals := with.Totals(); totals.Reached() <= now.Reached() {
			v.Rejection = &harness.Rejection{Draft: draft, Reason: fmt.Sprintf("it measures no better than the revision in use (%+d branches)", totals.Branches-now.Branches)}
			return v, nil
		}
		v.Gain, err = r.admit(ctx, c)
		return v, err
	})
}

// admit puts a proved candidate to use, and returns the branches that this gives the project.
func (r Roster) admit(ctx context.Context, c *harness.Candidate) (gain int, err error) {
	if c.Unrun > 0 {
		err = r.ws.FallShort(ctx, workspace.UnrunInputs, fmt.Sprintf("%d inputs of %s were not run on this build, which took too long", c.Unrun, c.Revision.Harness))
	}
	if c.Untried > 0 {
		err = r.ws.Note(ctx, c.Revision.Harness, fmt.Sprintf("there was no time to try %d of the seeds that were made from the project's samples and tests; a first campaign with a longer --fuzz-time tries more", c.Untried))
	}
	if c.Slow > 0 {
		err = errors.Join(err, r.ws.Note(ctx, c.Revision.Harness, fmt.Sprintf("%d of its inputs run too slowly to fuzz from, and are left out of its corpus", c.Slow)))
	}
	if err := errors.Join(err, r.install(ctx, c)); err != nil {
		return 0, err
	}
	defer r.turn(c.Revision.HarnessID)()
	h, rig, err := r.inUse(ctx, c.Revision.HarnessID)
	if err != nil {
		return 0, err
	}
	if err := c.KeepProfile(); err != nil {
		return 0, err
	}
	m, err := r.record(ctx, h, rig, c.Coverage)
	return m.ProjectGain, err
}

// install makes a candidate the revision in use, and its inputs the corpus.
func (r Roster) install(ctx context.Context, c *harness.Candidate) error {
	defer r.turn(c.Revision.HarnessID)()
	box := r.ws.Box
	h, current, err := r.ws.Store.InUse(ctx, c.Revision.HarnessID)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return err
	}
	lasting := r.corpus(h.Name)
	before, err := lasting.Files()
	if err != nil {
		return err
	}
	reshaped := h.RevisionID != 0 && !c.Revision.Layout.SameShape(current.Layout)
	if reshaped { // a round may have ended since the audition
		if _, err := c.Inputs.AddEach(harness.Converted(corpus.Each(box, before), current.Layout, c.Revision.Layout)); err != nil {
			return err
		}
	}
	// New inputs are in place before the switch and old ones go after it, so a kill loses none.
	if err := c.Inputs.Snapshot(lasting.Dir); err != nil {
		return err
	}
	if err := r.switchOver(ctx, h, c); err != nil || !reshaped {
		return err
	}
	return lasting.Remove(slices.DeleteFunc(before, func(f sandbox.File) bool { return box.Exists(c.Inputs.Dir.File(f.Name)) }))
}

func (r Roster) switchOver(ctx context.Context, h harness.Harness, c *harness.Candidate) error {
	format, err := c.Recognize()
	if err != nil {
		return err
	}
	if err := r.ws.Box.WriteFile(harness.Dir(h.Name).File("harness"+c.Revision.Language.Extension()), []byte(c.Revision.Source)); err != nil {
		return err
	}
	if h.Format == "" || h.CorpusSize == 0 { // what was guessed before any measurement gives way
		h.Format = format
	}
	h.State, h.Reason, h.Lapsed, h.Removed, h.RevisionID, h.BuildKey = harness.Admitted, "", false, false, c.Revision.ID, c.Library.Key
	return r.ws.Store.Atomically(ctx, func(q *store.Queries) error {
		return errors.Join(q.SaveTokens(ctx, h.ID, harness.MinedTokens, dict.Merge(harness.MaxTokens, c.Mined)),
			q.AddTokens(ctx, h, harness.ProjectTokens, c.Draft.Tokens), q.SaveStanding(ctx, h))
	})
}
