package harness

import (
	"context"

	"harrow/internal/fuzz/dict"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

const (
	maxTokens = 4096
	// freshGuards is how many of the newest guard tokens go ahead of everything else.
	freshGuards = 64
)

// Dictionary is a harness's tokens by where they come from, each list best first.
type Dictionary struct {
	Guards, Project, Format, Mined []dict.Token
}

// Tokens merges the lists, best first.
func (d Dictionary) Tokens(limit int) []dict.Token {
	return dict.Merge(limit, d.Guards[:min(freshGuards, len(d.Guards))], d.Project, d.Format, d.Mined, d.Guards)
}

// LoadDictionary reads a harness's tokens.
func LoadDictionary(ctx context.Context, ws *workspace.Workspace, h store.Harness) (Dictionary, error) {
	d := Dictionary{Format: h.Format.Tokens()}
	rows, err := ws.Store.Dictionaries(ctx, h.ID)
	if err != nil {
		return d, err
	}
	for _, row := range rows {
		if *d.list(row.Origin), err = dict.Parse(row.Tokens); err != nil {
			return d, err
		}
	}
	return d, nil
}

func (d *Dictionary) list(origin store.TokenOrigin) *[]dict.Token {
	switch origin {
	case store.GuardTokens:
		return &d.Guards
	case store.ProjectTokens:
		return &d.Project
	default:
		return &d.Mined
	}
}

// AddTokens puts tokens ahead of the harness's others of that origin.
func AddTokens(ctx context.Context, ws *workspace.Workspace, h store.Harness, origin store.TokenOrigin, tokens []dict.Token) error {
	if len(tokens) == 0 {
		return nil
	}
	d, err := LoadDictionary(ctx, ws, h)
	if err != nil {
		return err
	}
	return ws.Store.SaveDictionary(ctx, h.ID, origin, dict.Format(dict.Merge(maxTokens, tokens, *d.list(origin))))
}

// mine returns the tokens in the part of the library that a harness's target can reach.
func mine(ctx context.Context, ws *workspace.Workspace, h store.Harness) ([]dict.Token, error) {
	sources, err := ws.Sources(ctx, h.Target.V.Entry)
	return dict.Merge(maxTokens, dict.Mine(sources)), err
}
