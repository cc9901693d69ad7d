package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/library/api"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
	"harrow/internal/usage/contract"
)

// analysisVersion must change with the shape or meaning of the stored library, index or model,
// and with the driver, so that they are derived again.
const analysisVersion = 2

// BinDir holds the binaries of the current build.
const BinDir sandbox.Dir = WorkDir + "/bin"

// ProfileDir holds each harness's coverage counters for the current build.
const ProfileDir sandbox.Dir = WorkDir + "/profiles"

// builtMark is written last, so a workspace that was copied without its work folder is built again.
var builtMark = WorkDir.File("built")

// analysisCache spares decoding megabytes of JSON at every step.
type analysisCache struct {
	library cached[*build.Library]
	index   cached[*api.Index]
	model   cached[*contract.Model]
}

type cached[T any] struct {
	mutex  sync.Mutex
	value  T
	loaded bool
}

func (c *cached[T]) get(ctx context.Context, load func(context.Context) (store.JSON[T], error)) (T, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !c.loaded {
		column, err := load(ctx)
		if errors.Is(err, store.ErrNotFound) {
			err = hint.Wrap(errors.New("the project has not been built yet"), "`harrow run` builds it")
		}
		if err != nil {
			return c.value, err
		}
		c.value, c.loaded = column.V, true
	}
	return c.value, nil
}

func (c *cached[T]) set(value T) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.value, c.loaded = value, true
}

// Library returns how the library is built.
func (ws *Workspace) Library(ctx context.Context) (*build.Library, error) {
	return ws.analysis.library.get(ctx, ws.Store.Library)
}

// Index returns the facts that clang gave about the library.
func (ws *Workspace) Index(ctx context.Context) (*api.Index, error) {
	return ws.analysis.index.get(ctx, ws.Store.Index)
}

// Model returns the library's contract, with all corrections.
func (ws *Workspace) Model(ctx context.Context) (*contract.Model, error) {
	return ws.analysis.model.get(ctx, ws.Store.Model)
}

// BuildKey changes with anything that changes the binaries or the model.
func (ws *Workspace) BuildKey() string {
	settings, _ := json.Marshal(ws.Config) // plain data always encodes
	sum := sha256.Sum256(fmt.Appendln(settings, analysisVersion, ws.Snapshot.Digest, ws.Settings.LTO, ws.Tools.LLVM, ws.Tools.AFL, ws.Box.Path(SourceDir)))
	return fmt.Sprintf("%.8x", sum)
}

// Built reports whether the stored build is that of the current source and settings.
func (ws *Workspace) Built(ctx context.Context) (bool, error) {
	key, err := store.OrZero(ws.Store.BuildKey(ctx))
	return key == ws.BuildKey() && ws.Box.Exists(builtMark), err
}

// Record builds the current source by the recipe. Follow it with Analyse.
func (ws *Workspace) Record(ctx context.Context, recipe build.Recipe) (*build.Library, error) {
	if err := ws.Store.InvalidateAnalysis(ctx); err != nil {
		return nil, err
	}
	if err := errors.Join(ws.Box.Remove(BinDir), ws.Box.Remove(ProfileDir)); err != nil {
		return nil, err
	}
	return ws.Builder.Record(ctx, Tree, recipe)
}

// Analyse indexes a recorded library, infers its contract, and makes them the project's.
func (ws *Workspace) Analyse(ctx context.Context, library *build.Library) error {
	index, err := api.Read(ctx, ws.Box, ws.Tools, library, ws.machine.Jobs)
	if err != nil {
		return err
	}
	model, err := ws.infer(ctx, index, nil)
	if err != nil {
		return err
	}
	if err := ws.Box.WriteFile(builtMark, nil); err != nil {
		return err
	}
	ws.analysis.library.set(library)
	ws.analysis.index.set(index)
	ws.analysis.model.set(model)
	return ws.Store.SaveAnalysis(ctx, store.SaveAnalysisParams{
		BuildKey: ws.BuildKey(), Library: store.AsJSON(library), API: store.AsJSON(index), Model: store.AsJSON(model),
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
	ws.analysis.model.set(model)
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
