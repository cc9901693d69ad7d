// Package patch puts a diff through the checks that tell a fix from a change that only hides a fault.
package patch

import (
	"context"
	"errors"

	"harrow/internal/finding"
	"harrow/internal/project"
)

// Result is what the checks said about a diff.
type Result struct {
	Passed    bool            `json:"passed"`
	Checks    []finding.Check `json:"checks"`
	AlsoMends []finding.ID    `json:"also_mends"` // other open findings that it stops
}

// Check tries the diff on a copy of the source, and stores nothing. A bad diff is a Result, not an error.
func Check(ctx context.Context, p *project.Project, id finding.ID, diff string) (Result, error) {
	return Result{}, errors.ErrUnsupported
}

// Verify is Check, and stores the diff and its result for the report. The author is a model, or "" for the user.
func Verify(ctx context.Context, p *project.Project, id finding.ID, author, diff string) (Result, error) {
	return Result{}, errors.ErrUnsupported
}
