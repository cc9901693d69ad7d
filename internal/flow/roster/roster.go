// Package roster keeps a workspace's harnesses: which revision of each is in use, what its
// corpus holds and reaches, and its rounds. The running is done below, in packages that store
// nothing; each step is recorded here as it ends, so work that is cut off can be finished later.
package roster

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// Roster is the harnesses of a workspace that is locked and equipped.
type Roster struct{ ws *workspace.Workspace }

// Of returns a workspace's roster.
func Of(ws *workspace.Workspace) Roster { return Roster{ws} }

// turn keeps a harness's corpus and revision from changing under the caller.
func (r Roster) turn(harnessID int) (end func()) { return r.ws.Turn(fmt.Sprint("harness ", harnessID)) }

func (r Roster) corpus(name string) corpus.Corpus { return harness.Corpus(r.ws.Box, name) }

// inUse returns a harness, and its revision in use on the project's library.
func (r Roster) inUse(ctx context.Context, harnessID int) (harness.Harness, harness.Rig, error) {
	h, revision, err := r.ws.Store.InUse(ctx, harnessID)
	if err != nil {
		return h, harness.Rig{}, err
	}
	rig, err := r.ws.Rig(ctx, revision)
	return h, rig, err
}

// Ready reports whether a harness was last checked against the current build, and nothing that
// this left in the work folder has gone since.
func (r Roster) Ready(ctx context.Context, h harness.Harness) bool {
	library, err := r.ws.Library(ctx)
	return err == nil && h.BuildKey == library.Key && (h.State != harness.Admitted || r.ws.Box.Exists(harness.Profile(library, h.Name)))
}

// Retire takes a harness out of use, with the reason. Its corpus stays.
func (r Roster) Retire(ctx context.Context, harnessID int, reason string) error {
	return r.setAside(ctx, harnessID, harness.Harness{State: harness.Retired, Reason: reason, BuildKey: r.ws.BuildKey()})
}

// Remove retires a harness for good, on the user's word.
func (r Roster) Remove(ctx context.Context, harnessID int) error {
	return r.setAside(ctx, harnessID, harness.Harness{State: harness.Retired, Reason: "the user removed it; `harrow run --harness` brings it back", Removed: true})
}

// Named returns the harnesses of these names.
func (r Roster) Named(ctx context.Context, names ...string) (named []harness.Harness, err error) {
	all, err := r.ws.Store.Harnesses(ctx)
	if err != nil {
		return nil, err
	}
	var known []string
	for _, h := range all {
		known = append(known, h.Name)
	}
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return nil, hint.Wrap(fmt.Errorf("no harness is named %q", name), "the project has: %s", cmp.Or(strings.Join(known, ", "), "none"))
		}
		named = append(named, all[i])
	}
	return named, nil
}

// Reject takes a harness out of use until the build changes. lapsed says that the user has reason to count on it.
func (r Roster) Reject(ctx context.Context, harnessID int, reason string, lapsed bool) error {
	return r.setAside(ctx, harnessID, harness.Harness{State: harness.Rejected, Reason: reason, Lapsed: lapsed, BuildKey: r.ws.BuildKey()})
}

// PutOff rejects a harness for a reason that may be the machine's, so the next run tries it again.
func (r Roster) PutOff(ctx context.Context, harnessID int, reason string) error {
	return r.setAside(ctx, harnessID, harness.Harness{State: harness.Rejected, Reason: reason, Lapsed: true})
}

func (r Roster) setAside(ctx context.Context, harnessID int, standing harness.Harness) error {
	h, err := r.ws.Store.Harness(ctx, harnessID)
	if err != nil {
		return err
	}
	standing.ID, standing.RevisionID, standing.Format = h.ID, h.RevisionID, h.Format
	return r.ws.Store.SaveStanding(ctx, standing)
}

// Prune deletes the binaries of all revisions but those in use.
func (r Roster) Prune(ctx context.Context) error {
	library, err := r.ws.Library(ctx)
	if err != nil {
		return err
	}
	admitted, err := r.ws.Store.AdmittedHarnesses(ctx)
	if err != nil {
		return err
	}
	used := make([]harness.Revision, len(admitted))
	for i, h := range admitted {
		if used[i], err = r.ws.Store.Revision(ctx, h.RevisionID); err != nil {
			return err
		}
	}
	return harness.Prune(library, used)
}

// Grow adds inputs that were found with a revision to its harness's corpus, and returns how many are new.
func (r Roster) Grow(ctx context.Context, foundWith harness.Revision, inputs iter.Seq2[[]byte, error]) (added int, err error) {
	defer r.turn(foundWith.HarnessID)()
	h, current, err := r.ws.Store.InUse(ctx, foundWith.HarnessID)
	if err != nil {
		return 0, err
	}
	return r.corpus(h.Name).AddEach(harness.Converted(inputs, foundWith.Layout, current.Layout))
}

// suspect hands inputs to triage. roundID is 0 for seeds.
func (r Roster) suspect(ctx context.Context, revisionID, roundID int, origin finding.Origin, files []sandbox.File) error {
	for batch := range slices.Chunk(files, 200) { // others need the database too
		if err := r.suspectInputs(ctx, revisionID, roundID, origin, corpus.Each(r.ws.Box, batch)); err != nil {
			return err
		}
	}
	return nil
}

func (r Roster) suspectInputs(ctx context.Context, revisionID, roundID int, origin finding.Origin, inputs iter.Seq2[[]byte, error]) error {
	return r.ws.Store.Atomically(ctx, func(q *store.Queries) error {
		for input, err := range inputs {
			if err == nil { // an empty input must not be nil, which is NULL
				err = q.AddSuspect(ctx, store.AddSuspectParams{RevisionID: revisionID, RoundID: roundID, Origin: origin, Hash: corpus.Name(input), Input: append([]byte{}, input...)})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}
