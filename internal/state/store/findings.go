package store

import (
	"context"
	"errors"
	"fmt"

	"harrow/internal/base/hint"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
)

// The JSON columns of the findings' tables.
type (
	ChecksJSON     = JSON[[]finding.Check]
	CrashJSON      = JSON[sanitizer.Crash]
	ExcerptsJSON   = JSON[[]finding.Excerpt]
	FindingIDsJSON = JSON[[]finding.ID]
	JudgementJSON  = JSON[finding.Analysis]
	RegressionJSON = JSON[finding.Regression]
	TrialsJSON     = JSON[finding.Trials]
)

// ErrNoFinding means that no finding has an ID.
var ErrNoFinding = errors.New("no such finding")

// Finding returns the finding that a user or a model names.
func (s *Store) Finding(ctx context.Context, id finding.ID) (Finding, error) {
	f, err := s.FindingByID(ctx, id)
	if errors.Is(err, ErrNotFound) {
		err = hint.Wrap(fmt.Errorf("%w: %s", ErrNoFinding, id), "`harrow findings SOURCE` lists them")
	}
	return f, err
}
