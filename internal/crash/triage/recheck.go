package triage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// Recheck replays every finding that has not met the current build yet, with the revision of
// the harness that found it. Only inputs that always failed, and now always pass, show a fix.
func Recheck(ctx context.Context, ws *workspace.Workspace) error {
	defer ws.Turn("triage")()
	return recheck(ctx, ws)
}

func recheck(ctx context.Context, ws *workspace.Workspace) error {
	known, err := load(ctx, ws)
	if err != nil {
		return err
	}
	for _, f := range known.findings {
		if f.CheckedAgainst != known.buildKey {
			if err := recheckOne(ctx, ws, f, known.all(f.ID)); err != nil {
				return err
			}
		}
	}
	return ws.Store.ReleaseDuplicates(ctx)
}

// mendedHarness reports whether a variant passes with the project's own harness as it is today.
// That is where the fix for a bug in that harness would be.
func mendedHarness(ctx context.Context, ws *workspace.Workspace, v store.Variant) (bool, error) {
	revision, err := ws.Store.Revision(ctx, v.RevisionID)
	if err != nil || revision.File == "" {
		return false, err
	}
	today, _ := ws.ReadSource(revision.File) // one that is gone does not build
	revision.Source = string(today)
	subject, err := replay.Of(ctx, ws, revision)
	if err != nil {
		if unbuilt(err) {
			err = nil
		}
		return false, err
	}
	seen, err := subject.Seek(ctx, v)
	return seen.Own == nil && seen.Blocker() == nil && !v.Trials.V.Flaky(), err
}

// checkup is what replaying a finding's variants showed.
type checkup struct {
	failing  []store.Variant // as they fail now
	diverted []store.Variant // they meet other faults, which triage should see
	proven   bool            // an input that always failed now passes
	doubt    string          // why that shows no fix
}

func (c *checkup) replay(ctx context.Context, ws *workspace.Workspace, f store.Finding, v store.Variant) error {
	if v.Trials.V.Failures == 0 {
		return nil
	}
	if f.Verdict == finding.HarnessBug {
		if mended, err := mendedHarness(ctx, ws, v); mended || err != nil {
			c.proven = true
			return err
		}
	}
	subject, err := replay.Current(ctx, ws, v.RevisionID)
	if unbuilt(err) {
		c.doubt = "The harness that found it no longer builds, so it could not be replayed on today's source."
		return nil
	}
	if err != nil {
		return err
	}
	seen, err := subject.Seek(ctx, v)
	if err != nil {
		return err
	}
	if seen.Own == nil && len(seen.Others) > 0 {
		c.diverted = append(c.diverted, v)
	}
	switch blocker := seen.Blocker(); {
	case seen.Own != nil:
		v.BuildKey, v.Log = ws.BuildKey(), seen.Own.Log
		v.Crash.V, v.Excerpts.V = seen.Own.Crash, subject.Excerpts(&seen.Own.Crash)
		c.failing = append(c.failing, v)
	case blocker != nil:
		c.doubt = fmt.Sprintf("On today's source its input meets another fault, which may hide this one: `%s`.", blocker.Signature())
	case !v.Trials.V.Flaky():
		c.proven = true
	}
	return nil
}

func recheckOne(ctx context.Context, ws *workspace.Workspace, f store.Finding, variants []store.Variant) error {
	var c checkup
	for _, v := range variants {
		if err := c.replay(ctx, ws, f, v); err != nil {
			return err
		}
	}
	d, err := newDossier(ctx, ws, f, c.failing)
	if err != nil {
		return err
	}
	return ws.Store.Atomically(ctx, func(q *store.Queries) error {
		// Inputs that were dismissed on the old source may have something new to show.
		err := q.ForgetDismissedSuspects(ctx)
		for _, v := range c.diverted {
			err = errors.Join(err, q.AddSuspect(ctx, store.AddSuspectParams{RevisionID: v.RevisionID, Origin: store.FromReplay, Hash: corpus.Name(v.Input), Input: v.Input}))
		}
		for _, v := range c.failing {
			err = errors.Join(err, q.RefreshVariant(ctx, store.RefreshVariantParams{
				ID: v.ID, BuildKey: v.BuildKey, Log: v.Log, Crash: v.Crash, Excerpts: v.Excerpts,
			}))
		}
		checked := store.SetFindingCheckedParams{ID: f.ID, CheckedAgainst: ws.BuildKey(), Snapshot: f.Snapshot}
		switch {
		case len(c.failing) > 0:
			return errors.Join(err, stillFails(ctx, q, ws, f), d.judge(ctx, q))
		case f.Status == finding.Fixed:
		case c.doubt != "":
			checked.Note = c.doubt
		case c.proven && f.Snapshot.V.Digest == ws.Snapshot.Digest:
			checked.Note = "Its input passes with other settings or tools, but the source is the same, so that shows no fix."
		case c.proven && slices.ContainsFunc(ws.Config.IgnoreChecks, func(check string) bool { return strings.Contains(string(f.Class), check) }):
			checked.Note = "Its input passes, but the configuration ignores the check that found it."
		case c.proven:
			checked.Snapshot = store.AsJSON(ws.Snapshot)
			err = errors.Join(err, q.SetFindingStatus(ctx, finding.Fixed, 0, f.ID))
		case f.Verdict != finding.NonReproducible:
			checked.Note = "Its input passes on today's source, but never failed reliably, so that shows no fix."
		}
		return errors.Join(err, q.SetFindingChecked(ctx, checked))
	})
}

// stillFails records that a finding fails on the current build, and reopens it if it was fixed.
func stillFails(ctx context.Context, q *store.Queries, ws *workspace.Workspace, f store.Finding) error {
	if f.Status == finding.Fixed {
		if err := q.ReopenFinding(ctx, f.ID); err != nil {
			return err
		}
	}
	return q.SetFindingChecked(ctx, store.SetFindingCheckedParams{ID: f.ID, CheckedAgainst: ws.BuildKey(), Snapshot: store.AsJSON(ws.Snapshot)})
}

// Reproduction is how a finding's input ended.
type Reproduction struct {
	Failed bool   `json:"failed"`
	Same   bool   `json:"same"` // with the finding's own fault
	Log    string `json:"log"`
}

// Repro runs a finding's input on the current build, and returns the sanitizer's output.
func Repro(ctx context.Context, ws *workspace.Workspace, id finding.ID) (Reproduction, error) {
	f, err := ws.Store.Finding(ctx, id)
	if err != nil {
		return Reproduction{}, err
	}
	v, err := ws.Store.Variant(ctx, f.VariantID)
	if err != nil {
		return Reproduction{}, err
	}
	subject, err := replay.Current(ctx, ws, v.RevisionID)
	if err != nil {
		return Reproduction{}, fmt.Errorf("building the harness that found %s: %w", id, err)
	}
	switch seen, err := subject.Seek(ctx, v); {
	case seen.Own != nil:
		return Reproduction{true, true, seen.Own.Log}, err
	case len(seen.Others) > 0:
		return Reproduction{true, false, seen.Others[len(seen.Others)-1].Log}, err
	default:
		return Reproduction{}, err
	}
}
