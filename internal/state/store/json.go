package store

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"

	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/api"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
	"harrow/internal/library/source"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
	"harrow/internal/usage/synth"
)

// JSON is a column that holds a typed value as JSON text.
type JSON[T any] struct{ V T }

// AsJSON wraps a value for storing.
func AsJSON[T any](value T) JSON[T] { return JSON[T]{value} }

// Value implements driver.Valuer.
func (j JSON[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(j.V)
	return string(text), err
}

// Scan implements sql.Scanner.
func (j *JSON[T]) Scan(column any) error {
	var text sql.Null[[]byte]
	if err := text.Scan(column); err != nil {
		return err
	}
	return json.Unmarshal(text.V, &j.V)
}

// The JSON columns, under names that sqlc.yaml can spell.
type (
	CensusJSON      = JSON[*Census]
	CorrectionJSON  = JSON[contract.Claim]
	CoveredFileJSON = JSON[cover.File]
	CreditsJSON     = JSON[map[string]int]
	IndexJSON       = JSON[*api.Index]
	LayoutJSON      = JSON[layout.Layout]
	LibraryJSON     = JSON[*build.Library]
	LimitsJSON      = JSON[Limits]
	ModelJSON       = JSON[*contract.Model]
	OriginJSON      = JSON[source.Origin]
	PlacesJSON      = JSON[[]cover.Place]
	RefusedJSON     = JSON[[]built.Refusal]
	ReviewJSON      = JSON[*Review]
	TermsJSON       = JSON[harness.Terms]
	SettingsJSON    = JSON[Settings]
	SnapshotJSON    = JSON[source.Snapshot]
	StringsJSON     = JSON[[]string]
	TargetJSON      = JSON[synth.Target]
	TotalsJSON      = JSON[cover.Totals]
)
