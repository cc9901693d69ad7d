package store

import (
	"harrow/internal/finding"
	"harrow/internal/sanitizer"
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
