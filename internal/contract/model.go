// Package contract says how a library must be used.
package contract

import (
	"errors"

	"harrow/internal/api"
)

// Role is what a function is for.
type Role string

// Ownership says who releases a result.
type Ownership string

// Kind is what a parameter stands for.
type Kind string

// Transfer is what a call does with an argument.
type Transfer string

// Model is the contract of a whole library.
type Model struct{}

// Infer applies the rules to the index, and then the corrections.
func Infer(index *api.Index, corrections []Correction) (*Model, error) {
	return nil, errors.New("contract inference is not written yet")
}

// Text renders the contracts of the named functions, or of all.
func (m *Model) Text(functions ...string) (string, error) { return "", nil }
