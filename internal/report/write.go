package report

import (
	"context"
	"errors"

	"harrow/internal/project"
)

// WriteAll writes every finding's files, and the campaign's report.
func WriteAll(ctx context.Context, p *project.Project) error { return errors.ErrUnsupported }

// CampaignFile returns the path of the campaign's report.
func CampaignFile(p *project.Project) string { return "" }

// Markdown renders the report.
func (f *Finding) Markdown() (string, error) { return "", errors.ErrUnsupported }

// SARIF renders the open findings that may be the library's as SARIF 2.1.0.
func SARIF(ctx context.Context, p *project.Project, version string) ([]byte, error) {
	return nil, errors.ErrUnsupported
}
