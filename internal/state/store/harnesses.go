package store

import (
	"context"
	"slices"
	"time"

	"harrow/internal/fuzz/dict"
	"harrow/internal/fuzz/harness"
	"harrow/internal/usage/synth"
)

func (r harnessRow) value() harness.Harness {
	return harness.Harness{
		ID: r.ID, Name: r.Name, Origin: r.Origin, State: r.State, Reason: r.Reason, Lapsed: r.Lapsed, Removed: r.Removed, Target: r.Target.V,
		RevisionID: r.RevisionID, BuildKey: r.BuildKey, Format: r.Format, CorpusSize: r.CorpusSize, Coverage: r.Coverage.V,
	}
}

func (r revisionRow) of(name string) harness.Revision {
	return harness.Revision{
		ID: r.ID, Number: r.Number, HarnessID: r.HarnessID, Harness: name, Rejection: r.Rejection, CreatedAt: r.CreatedAt,
		Code: harness.Code{Author: r.Author, Source: r.Source, Language: r.Language, Flags: r.Flags.V, Layout: r.Layout.V, File: r.File, Terms: r.Terms.V},
	}
}

func (r selectRevisionRow) value() harness.Revision  { return r.RevisionRow.of(r.Name) }
func (r selectRevisionsRow) value() harness.Revision { return r.RevisionRow.of(r.Name) }

// AddHarness stores a harness that has no code yet, unless one has its name, and returns it.
func (q *Queries) AddHarness(ctx context.Context, origin harness.Origin, target synth.Target) (harness.Harness, error) {
	if err := harness.CheckName(target.Name); err != nil {
		return harness.Harness{}, err
	}
	if err := q.addHarness(ctx, target.Name, origin, AsJSON(target)); err != nil {
		return harness.Harness{}, err
	}
	return q.HarnessNamed(ctx, target.Name)
}

// Harness returns the harness with an ID.
func (q *Queries) Harness(ctx context.Context, id int) (harness.Harness, error) {
	return one(q.selectHarness(ctx, id))
}

// HarnessNamed returns the harness with a name.
func (q *Queries) HarnessNamed(ctx context.Context, name string) (harness.Harness, error) {
	return one(q.selectHarnessNamed(ctx, name))
}

// Harnesses lists them all, oldest first.
func (q *Queries) Harnesses(ctx context.Context) ([]harness.Harness, error) {
	return many(q.selectHarnesses(ctx))
}

// AdmittedHarnesses lists those in use.
func (q *Queries) AdmittedHarnesses(ctx context.Context) ([]harness.Harness, error) {
	return many(q.selectAdmittedHarnesses(ctx))
}

// SaveStanding stores a harness's state and reason, its revision in use, and what that was checked against.
func (q *Queries) SaveStanding(ctx context.Context, h harness.Harness) error {
	return q.saveStanding(ctx, saveStandingParams{
		ID: h.ID, State: h.State, Reason: h.Reason, Lapsed: h.Lapsed, Removed: h.Removed, RevisionID: h.RevisionID, BuildKey: h.BuildKey, Format: h.Format,
	})
}

// AddRevision stores the next revision of a harness.
func (q *Queries) AddRevision(ctx context.Context, harnessID int, c harness.Code) (harness.Revision, error) {
	id, err := q.addRevision(ctx, addRevisionParams{
		HarnessID: harnessID, Author: c.Author, Source: c.Source, Language: c.Language, Flags: AsJSON(c.Flags),
		Layout: AsJSON(c.Layout), File: c.File, Terms: AsJSON(c.Terms), CreatedAt: time.Now(),
	})
	if err != nil {
		return harness.Revision{}, err
	}
	return q.Revision(ctx, id)
}

// RevisionOf returns the harness's revision with this code, which is stored if it is new.
func (q *Queries) RevisionOf(ctx context.Context, harnessID int, c harness.Code) (harness.Revision, error) {
	earlier, err := q.Revisions(ctx, harnessID)
	if err != nil {
		return harness.Revision{}, err
	}
	if i := slices.IndexFunc(earlier, func(other harness.Revision) bool { return other.Same(c) }); i >= 0 {
		earlier[i].Layout = c.Layout
		return earlier[i], nil
	}
	return q.AddRevision(ctx, harnessID, c)
}

// Revision returns the revision with an ID.
func (q *Queries) Revision(ctx context.Context, id int) (harness.Revision, error) {
	return one(q.selectRevision(ctx, id))
}

// Revisions lists a harness's, oldest first.
func (q *Queries) Revisions(ctx context.Context, harnessID int) ([]harness.Revision, error) {
	return many(q.selectRevisions(ctx, harnessID))
}

// InUse returns a harness and its revision in use.
func (q *Queries) InUse(ctx context.Context, harnessID int) (harness.Harness, harness.Revision, error) {
	h, err := q.Harness(ctx, harnessID)
	if err != nil {
		return h, harness.Revision{}, err
	}
	r, err := q.Revision(ctx, h.RevisionID)
	return h, r, err
}

// Dictionary returns a harness's tokens.
func (q *Queries) Dictionary(ctx context.Context, h harness.Harness) (harness.Dictionary, error) {
	d := harness.Dictionary{Format: h.Format.Tokens()}
	rows, err := q.selectDictionaries(ctx, h.ID)
	for _, row := range rows {
		if *d.Of(row.Origin), err = dict.Parse(row.Tokens); err != nil {
			break
		}
	}
	return d, err
}

// SaveTokens replaces a harness's tokens of one origin.
func (q *Queries) SaveTokens(ctx context.Context, harnessID int, origin harness.TokenOrigin, tokens []dict.Token) error {
	return q.saveDictionary(ctx, harnessID, origin, dict.Format(tokens))
}

// AddTokens puts tokens ahead of the harness's others of that origin.
func (q *Queries) AddTokens(ctx context.Context, h harness.Harness, origin harness.TokenOrigin, tokens []dict.Token) error {
	if len(tokens) == 0 {
		return nil
	}
	d, err := q.Dictionary(ctx, h)
	if err != nil {
		return err
	}
	return q.SaveTokens(ctx, h.ID, origin, dict.Merge(harness.MaxTokens, tokens, *d.Of(origin)))
}
