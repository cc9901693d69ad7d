package store

import (
	"context"
	"errors"
	"fmt"

	"harrow/internal/base/hint"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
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
	TrialsJSON     = JSON[Measured]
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

// Measured is what runs of a variant have shown.
type Measured struct {
	finding.Trials
	Facts *judge.Facts `json:"facts,omitempty"` // nil until it has been examined
}
