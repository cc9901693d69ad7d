package workspace

import (
	"context"
	"errors"
	"slices"

	"harrow/internal/base/hint"
	"harrow/internal/library/api"
	"harrow/internal/state/store"
	"harrow/internal/usage/contract"
)

var errNotIndexed = hint.Wrap(errors.New("the library's API has not been read yet"), "`harrow run` reads it")

// Index returns the facts that clang gave about the library. An equipped workspace reads them
// when they are first needed, so a project's own harness can be fuzzed before.
func (ws *Workspace) Index(ctx context.Context) (*api.Index, error) {
	return ws.index.get(func() (*api.Index, error) {
		library, err := ws.Library(ctx)
		if err != nil {
			return nil, err
		}
		if stored, err := ws.Store.Index(ctx); stored.V != nil || err != nil {
			return stored.V, err
		}
		if !ws.equipped() {
			return nil, errNotIndexed
		}
		index, err := api.Read(ctx, ws.Box, ws.Tools, library.Library, ws.machine.Jobs)
		if err != nil {
			return nil, err
		}
		return index, ws.Store.SaveIndex(ctx, store.AsJSON(index))
	})
}

// Model returns the library's contract, with all corrections.
func (ws *Workspace) Model(ctx context.Context) (*contract.Model, error) {
	return ws.model.get(func() (*contract.Model, error) {
		if stored, err := store.OrZero(ws.Store.Model(ctx)); stored.V != nil || err != nil {
			return stored.V, err
		}
		index, err := ws.Index(ctx)
		if err != nil {
			return nil, err
		}
		if !ws.equipped() {
			return nil, errNotIndexed
		}
		model, err := ws.infer(ctx, index, nil)
		if err != nil {
			return nil, err
		}
		return model, ws.Store.SaveModel(ctx, store.AsJSON(model))
	})
}

// ModelWith returns the contract as it would be after more corrections, and stores nothing.
func (ws *Workspace) ModelWith(ctx context.Context, more []contract.Correction) (*contract.Model, error) {
	if len(more) == 0 {
		return ws.Model(ctx)
	}
	index, err := ws.Index(ctx)
	if err != nil {
		return nil, err
	}
	return ws.infer(ctx, index, more)
}

// Correct stores corrections of the contract, if they fit it.
func (ws *Workspace) Correct(ctx context.Context, author string, corrections []contract.Correction) error {
	if len(corrections) == 0 {
		return nil
	}
	defer ws.Turn("model")()
	model, err := ws.ModelWith(ctx, corrections)
	if err != nil {
		return err
	}
	ws.model.set(model)
	return ws.Store.Atomically(ctx, func(q *store.Queries) error {
		for _, correction := range corrections {
			if err := q.AddCorrection(ctx, store.AsJSON(correction), author); err != nil {
				return err
			}
		}
		return q.SaveModel(ctx, store.AsJSON(model))
	})
}

// infer applies what was learned, then the user's word, then what is being learned now.
func (ws *Workspace) infer(ctx context.Context, index *api.Index, more []contract.Correction) (*contract.Model, error) {
	rows, err := ws.Store.Corrections(ctx)
	if err != nil {
		return nil, err
	}
	var learned, excluded []contract.Correction
	for _, row := range rows {
		learned = append(learned, row.Correction.V)
	}
	for _, function := range index.Functions {
		if !ws.Config.Functions.Wants(function.Name) {
			excluded = append(excluded, contract.Correction{Function: function.ID, Never: "left out by the configuration"})
		}
	}
	given := slices.Concat(ws.Config.Contracts, excluded, more)
	if model, err := contract.Infer(index, slices.Concat(learned, given)); err == nil {
		return model, nil
	}
	// What was learned about a function that has changed or gone since no longer applies.
	learned = slices.DeleteFunc(learned, func(c contract.Correction) bool {
		_, err := contract.Infer(index, []contract.Correction{c})
		return err != nil
	})
	return contract.Infer(index, slices.Concat(learned, given))
}
