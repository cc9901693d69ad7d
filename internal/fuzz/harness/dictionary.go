package harness

import "harrow/internal/fuzz/dict"

const (
	// MaxTokens is how many a harness keeps of each origin.
	MaxTokens = 4096
	// freshGuards is how many of the newest guard tokens go ahead of everything else.
	freshGuards = 64
)

// TokenOrigin says where the tokens of a dictionary come from.
type TokenOrigin string

// The origins of tokens.
const (
	GuardTokens   TokenOrigin = "guards"  // aimed at coverage gaps
	ProjectTokens TokenOrigin = "project" // the project's own dictionaries
	MinedTokens   TokenOrigin = "mined"   // from the library's source
)

// Dictionary is a harness's tokens by where they come from, each list best first.
type Dictionary struct {
	Guards, Project, Format, Mined []dict.Token
}

// Tokens merges the lists, best first.
func (d Dictionary) Tokens(limit int) []dict.Token {
	return dict.Merge(limit, d.Guards[:min(freshGuards, len(d.Guards))], d.Project, d.Format, d.Mined, d.Guards)
}

// Of returns the list of one origin.
func (d *Dictionary) Of(origin TokenOrigin) *[]dict.Token {
	switch origin {
	case GuardTokens:
		return &d.Guards
	case ProjectTokens:
		return &d.Project
	default:
		return &d.Mined
	}
}
