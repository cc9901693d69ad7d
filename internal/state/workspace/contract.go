package workspace

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"harrow/internal/base/hint"
	"harrow/internal/library/api"
	"harrow/internal/state/store"
	"harrow/internal/usage/contract"
)

// leftOut is why a function is not called that the user has excluded.
const leftOut = "left out by the configuration"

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
func (ws *Workspace) ModelWith(ctx context.Context, basis contract.Basis, more []contract.Correction) (*contract.Model, error) {
	if len(more) == 0 {
		return ws.Model(ctx)
	}
	model, _, err := ws.weigh(ctx, basis, more)
	return model, err
}

// weigh adds claims to the contract. It refuses those of a model that a stronger source overrules.
func (ws *Workspace) weigh(ctx context.Context, basis contract.Basis, corrections []contract.Correction) (*contract.Model, []contract.Claim, error) {
	index, err := ws.Index(ctx)
	if err != nil {
		return nil, nil, err
	}
	claims := contract.Learn(index, basis, corrections)
	model, err := ws.infer(ctx, index, claims)
	if err != nil {
		return nil, nil, err
	}
	for _, lost := range model.Overruled {
		if basis == contract.ByModel && slices.ContainsFunc(claims, func(c contract.Claim) bool { return reflect.DeepEqual(c, lost.Claim) }) {
			return nil, nil, hint.Wrap(errors.New(lost.String()), "the user can change that in harrow.yaml")
		}
	}
	return model, claims, nil
}

// Correct stores corrections of the contract, if they fit it.
func (ws *Workspace) Correct(ctx context.Context, basis contract.Basis, author string, corrections []contract.Correction) error {
	if len(corrections) == 0 {
		return nil
	}
	defer ws.Turn("model")()
	model, claims, err := ws.weigh(ctx, basis, corrections)
	if err != nil {
		return err
	}
	ws.model.set(model)
	return ws.Store.Atomically(ctx, func(q *store.Queries) error {
		for _, claim := range claims {
			if err := q.AddCorrection(ctx, store.AsJSON(claim), author); err != nil {
				return err
			}
		}
		return q.SaveModel(ctx, store.AsJSON(model))
	})
}

// infer concludes the contract from the user's word, what was learned, and what is being learned now.
func (ws *Workspace) infer(ctx context.Context, index *api.Index, more []contract.Claim) (*contract.Model, error) {
	rows, err := ws.Store.Corrections(ctx)
	if err != nil {
		return nil, err
	}
	var learned []contract.Claim
	for _, row := range rows {
		learned = append(learned, row.Correction.V)
	}
	users := slices.Clone(ws.Config.Contracts)
	for _, function := range index.Functions {
		if !ws.Config.Functions.Wants(function.Name) {
			users = append(users, contract.Correction{Function: function.ID, Never: leftOut})
		}
	}
	given := append(contract.Learn(index, contract.ByUser, users), more...)
	if model, err := contract.Conclude(index, slices.Concat(learned, given)); err == nil {
		return model, nil
	}
	// What was learned about a function that has changed or gone since no longer applies.
	learned = slices.DeleteFunc(learned, func(c contract.Claim) bool {
		_, err := contract.Conclude(index, []contract.Claim{c})
		return err != nil
	})
	return contract.Conclude(index, slices.Concat(learned, given))
}
