// Package triage turns failing inputs into findings.
package triage

import (
	"context"
	"errors"
	"time"

	"harrow/internal/contract"
	"harrow/internal/finding"
	"harrow/internal/plan"
	"harrow/internal/project"
)

// Run turns pending suspects into findings, each with the built-in rules' verdict. A budget of 0 means all.
func Run(ctx context.Context, p *project.Project, budget time.Duration) error { return nil }

// Recheck replays known findings on the current build, unless that was done.
func Recheck(ctx context.Context, p *project.Project) error { return nil }

// Unanalysed lists the open findings that the named planner has something to add to, gravest first.
func Unanalysed(ctx context.Context, p *project.Project, planner string) ([]plan.AnalysisRequest, error) {
	return nil, nil
}

// Request returns the request for one finding, analysed or not.
func Request(ctx context.Context, p *project.Project, id finding.ID) (plan.AnalysisRequest, error) {
	return plan.AnalysisRequest{}, errors.ErrUnsupported
}

// Refusal is an analysis that does not hold up. Its text is meant for whoever wrote it.
type Refusal struct{ Problems []string }

func (r *Refusal) Error() string { return "refused" }

// Vet checks an analysis's fields and citations, and stores nothing. A bad one is a *Refusal.
func Vet(ctx context.Context, p *project.Project, request plan.AnalysisRequest, analysis plan.Analysis) error {
	return errors.ErrUnsupported
}

// TryTest compiles and runs a regression test, and stores nothing. One that does not fail with
// the finding's fault is a *Refusal.
func TryTest(ctx context.Context, p *project.Project, id finding.ID, source string) error {
	return errors.ErrUnsupported
}

// Accept vets an analysis and stores it with a regression test. Its patch is checked, and stored with the result.
func Accept(ctx context.Context, p *project.Project, request plan.AnalysisRequest, analysis plan.Analysis) error {
	return errors.ErrUnsupported
}

// Misuses returns the corrections that stop a harness from misusing the library.
func Misuses(ctx context.Context, p *project.Project, harness string) ([]contract.Correction, error) {
	return nil, nil
}

// Repro runs a finding's input on the current build, and returns the sanitizer's output.
func Repro(ctx context.Context, p *project.Project, id finding.ID) (Reproduction, error) {
	return Reproduction{}, errors.ErrUnsupported
}

// Reproduction is how a finding's input ended.
type Reproduction struct {
	Failed bool   `json:"failed"`
	Same   bool   `json:"same"` // with the finding's own fault
	Log    string `json:"log"`
}
