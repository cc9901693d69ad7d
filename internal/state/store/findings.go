package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"harrow/internal/base/hint"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/build"
)

// The JSON columns of the findings' tables.
type (
	ChecksJSON     = JSON[[]finding.Check]
	CrashJSON      = JSON[sanitizer.Crash]
	ExcerptsJSON   = JSON[[]finding.Excerpt]
	FactsJSON      = JSON[*judge.Facts]
	FindingIDsJSON = JSON[[]finding.ID]
	HistoryJSON    = JSON[driver.History]
	IdentityJSON   = JSON[finding.Identity]
	JudgementJSON  = JSON[finding.Analysis]
	PastJSON       = JSON[finding.Past]
	RulingJSON     = JSON[finding.Ruling]
	RecipeJSON     = JSON[build.Recipe]
	RegressionJSON = JSON[finding.Regression]
	TrialsJSON     = JSON[finding.Trials]
)

// ErrNoFinding means that no finding has an ID.
var ErrNoFinding = errors.New("no such finding")

func (r suspectRow) value() finding.Suspect {
	return finding.Suspect{ID: r.ID, Origin: r.Origin, Input: r.Input}
}

func (r selectHeadingsRow) value() finding.Heading {
	return finding.Heading{
		ID: r.ID, Status: r.Status, DuplicateOf: r.DuplicateOf, Verdict: r.Verdict, Severity: r.Severity, Class: r.Class,
		Function: r.Function, File: r.File, Line: r.Line, Harness: r.Harness, OpenedIn: r.OpenedIn,
	}
}

func (r findingRow) with(variants []finding.Variant) finding.Finding {
	return finding.Finding{
		Heading: finding.Heading{
			ID: r.ID, Status: r.Status, DuplicateOf: r.DuplicateOf, Verdict: r.Verdict, Severity: r.Severity, Class: r.Class,
			Function: r.Function, File: r.File, Line: r.Line, Harness: r.Harness, OpenedIn: r.OpenedIn,
		},
		Identity: r.Identity.V, Kinship: r.Kinship, FoundIn: r.FoundIn, Variants: variants, LeadID: r.VariantID,
		ByRules: r.ByRules.V, Judgement: r.Judgement.V, JudgedKey: r.JudgedKey, Regression: r.Regression.V,
		CheckedAgainst: r.CheckedAgainst, Snapshot: r.Snapshot.V, Note: r.Note, Ruling: r.Ruling.V, Past: r.Past.V,
	}
}

func (r variantRow) of(revision harness.Revision) finding.Variant {
	return finding.Variant{
		ID: r.ID, Revision: revision, Input: r.Input, Earlier: r.Earlier.V, Checked: r.Checked, Trials: r.Trials.V, Hits: r.Hits,
		Failure: finding.Failure{BuildKey: r.BuildKey, Recipe: r.Recipe.V, Log: r.Log, Crash: r.Crash.V, Excerpts: r.Excerpts.V},
	}
}

func (r patchRow) value() finding.Patch {
	return finding.Patch{Finding: r.FindingID, Author: r.Author, Diff: r.Diff, Passed: r.Passed, Checks: r.Checks.V, AlsoMends: r.AlsoMends.V}
}

// PendingCrashes lists up to most of a revision's suspects that are no hangs.
func (q *Queries) PendingCrashes(ctx context.Context, revisionID int, most int64) ([]finding.Suspect, error) {
	return many(q.pendingCrashes(ctx, revisionID, most))
}

// PendingHangs lists the others, the shortest first.
func (q *Queries) PendingHangs(ctx context.Context, revisionID int) ([]finding.Suspect, error) {
	return many(q.pendingHangs(ctx, revisionID))
}

// FindingHeadings lists all findings by ID, without what is costly to read.
func (q *Queries) FindingHeadings(ctx context.Context) ([]finding.Heading, error) {
	return many(q.selectHeadings(ctx))
}

// Finding returns the finding that a user or a model names.
func (q *Queries) Finding(ctx context.Context, id finding.ID) (finding.Finding, error) {
	row, err := q.selectFinding(ctx, id)
	if errors.Is(err, ErrNotFound) {
		err = hint.Wrap(fmt.Errorf("%w: %s", ErrNoFinding, id), "`harrow findings SOURCE` lists them")
	}
	if err != nil {
		return finding.Finding{}, err
	}
	rows, err := q.selectVariantsOf(ctx, id)
	if err != nil {
		return finding.Finding{}, err
	}
	variants, err := q.variants(ctx, rows)
	return row.with(variants[id]), err
}

// Findings lists them all, by ID. One is stored together with its variants, so none comes without.
func (q *Queries) Findings(ctx context.Context) (findings []finding.Finding, err error) {
	rows, err := q.selectFindings(ctx)
	if err != nil {
		return nil, err
	}
	variantRows, err := q.selectVariants(ctx)
	if err != nil {
		return nil, err
	}
	variants, err := q.variants(ctx, variantRows)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		findings = append(findings, row.with(variants[row.ID]))
	}
	return findings, nil
}

func (q *Queries) variants(ctx context.Context, rows []variantRow) (_ map[finding.ID][]finding.Variant, err error) {
	variants, revisions := map[finding.ID][]finding.Variant{}, map[int]harness.Revision{}
	for _, row := range rows {
		if _, read := revisions[row.RevisionID]; !read {
			if revisions[row.RevisionID], err = q.Revision(ctx, row.RevisionID); err != nil {
				return nil, err
			}
		}
		variants[row.FindingID] = append(variants[row.FindingID], row.of(revisions[row.RevisionID]))
	}
	return variants, nil
}

// Facts returns what is known of the variants that have been examined, by their IDs.
func (q *Queries) Facts(ctx context.Context) (map[int]*judge.Facts, error) {
	rows, err := q.selectFacts(ctx)
	facts := map[int]*judge.Facts{}
	for _, row := range rows {
		facts[row.ID] = row.Facts.V
	}
	return facts, err
}

// SaveFinding stores a finding, new or changed, with its variants and their facts. A variant's input never changes.
func (q *Queries) SaveFinding(ctx context.Context, f finding.Finding, facts map[int]*judge.Facts) error {
	err := q.saveFinding(ctx, saveFindingParams{
		ID: f.ID, Signature: f.Identity.String(), Identity: AsJSON(f.Identity), Status: f.Status, DuplicateOf: f.DuplicateOf, Kinship: f.Kinship,
		VariantID: f.LeadID, Class: f.Class, Severity: f.Severity, Function: f.Function, File: f.File, Line: f.Line, Harness: f.Harness,
		Verdict: f.Verdict, ByRules: AsJSON(f.ByRules), Judgement: AsJSON(f.Judgement), JudgedKey: f.JudgedKey, Regression: AsJSON(f.Regression),
		FoundIn: f.FoundIn, OpenedIn: f.OpenedIn, CheckedAgainst: f.CheckedAgainst, Snapshot: AsJSON(f.Snapshot), Note: f.Note,
		Ruling: AsJSON(f.Ruling), Past: AsJSON(f.Past), CreatedAt: time.Now(),
	})
	for _, v := range f.Variants {
		if err != nil {
			break
		}
		err = q.saveVariant(ctx, saveVariantParams{
			ID: v.ID, FindingID: f.ID, RevisionID: v.Revision.ID, Input: append([]byte{}, v.Input...), Earlier: AsJSON(v.Earlier), Checked: v.Checked,
			Trials: AsJSON(v.Trials), Facts: AsJSON(facts[v.ID]),
			BuildKey: v.BuildKey, Recipe: AsJSON(v.Recipe), Log: v.Log, Crash: AsJSON(v.Crash), Excerpts: AsJSON(v.Excerpts),
		})
	}
	return err
}

// Patches lists those of all findings, oldest first.
func (q *Queries) Patches(ctx context.Context) ([]finding.Patch, error) {
	return many(q.selectPatches(ctx))
}

// SavePatch stores a patch. Of a diff that the finding has already, it renews the checks.
func (q *Queries) SavePatch(ctx context.Context, p finding.Patch) error {
	return q.savePatch(ctx, savePatchParams{
		FindingID: p.Finding, Author: p.Author, Diff: p.Diff, Passed: p.Passed, Checks: AsJSON(p.Checks), AlsoMends: AsJSON(p.AlsoMends), CreatedAt: time.Now(),
	})
}
