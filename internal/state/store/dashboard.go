package store

import (
	"context"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
)

// DataVersion returns a number that differs from the last one if another Store, in any process,
// has written since.
func (s *Store) DataVersion(ctx context.Context) (version int, err error) {
	err = s.db.QueryRowContext(ctx, "PRAGMA data_version").Scan(&version) // sqlc knows no pragmas
	return version, err
}

// Listed is a finding with what a list is searched by.
type Listed struct {
	finding.Heading
	Crash    sanitizer.Crash // only as much of the leading one as gives its title and its kind
	Accepted string          // by the user's word, not by the configuration
}

func (r selectListingRow) value() Listed {
	return Listed{
		Heading: finding.Heading{
			ID: r.ID, Status: r.Status, DuplicateOf: r.DuplicateOf, Verdict: r.Verdict, Severity: r.Severity, Class: r.Class,
			Function: r.Function, File: r.File, Line: r.Line, Harness: r.Harness, OpenedIn: r.OpenedIn,
		},
		Crash: sanitizer.Crash{Class: r.Class, Access: sanitizer.Access(r.Access), Message: r.Message}, Accepted: r.Accepted,
	}
}

// FindingListing lists all findings by ID.
func (q *Queries) FindingListing(ctx context.Context) ([]Listed, error) {
	return many(q.selectListing(ctx))
}
