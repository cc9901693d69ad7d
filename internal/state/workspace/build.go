package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
	"harrow/internal/state/store"
)

// analysisVersion must change with the shape or meaning of the stored library, index or model,
// and with the driver, so that they are derived again.
const analysisVersion = 5

// Tree is where the project's current source is built.
var Tree = build.Tree{Source: SourceDir, Work: WorkDir.Join("build")}

// builtMark is written last, so a workspace that was copied without its work folder is built again.
var builtMark = WorkDir.File("built")

var errNotBuilt = hint.Wrap(errors.New("the project has not been built yet"), "`harrow run` builds it")

// Library returns the last build. Only an equipped workspace's can be linked, and only if it is Built.
func (ws *Workspace) Library(ctx context.Context) (*built.Library, error) {
	return ws.library.get(func() (*built.Library, error) {
		row, err := ws.Store.LastBuild(ctx)
		if errors.Is(err, store.ErrNotFound) {
			err = errNotBuilt
		}
		return ws.libraryOf(ws.Builder(), row.Library.V, row.BuildKey, row.Refused.V), err
	})
}

func (ws *Workspace) libraryOf(builder *build.Builder, recorded *build.Library, key string, refused []built.Refusal) *built.Library {
	library := built.New(builder, recorded, key, ws.Snapshot, refused)
	library.Limits = ws.Config.Limits
	return library
}

// Builder returns a builder with this machine's tools and the configuration's checks.
func (ws *Workspace) Builder() *build.Builder {
	return &build.Builder{
		Box: ws.Box, Tools: ws.Tools, Jobs: ws.machine.Jobs, Network: ws.machine.BuildNetwork,
		LTO: ws.Settings.LTO, DisabledChecks: ws.Config.IgnoreChecks, Cache: WorkDir.Join("objects"),
	}
}

// BuildKey changes with anything that changes the binaries or the model.
func (ws *Workspace) BuildKey() string {
	key := ws.inputsKey()
	if strings.HasPrefix(ws.lastKey, key) {
		return ws.lastKey
	}
	return key
}

// inputsKey is all of the key of a build that went as it should. What another gives depends on
// what the machine lacked, so its key goes on with the library's digest.
func (ws *Workspace) inputsKey() string {
	settings, _ := json.Marshal(ws.Config) // plain data always encodes
	sum := sha256.Sum256(fmt.Appendln(settings, analysisVersion, ws.Snapshot.Digest, ws.Settings.LTO, ws.Tools.LLVM, ws.Tools.AFL, ws.Box.Path(SourceDir)))
	return fmt.Sprintf("%.8x", sum)
}

// Built reports whether the stored build is that of the current source and settings. It fails
// if the source's own settings cannot be read, since then nobody knows.
func (ws *Workspace) Built(ctx context.Context) (bool, error) {
	if ws.misconfigured != nil {
		return false, ws.misconfigured
	}
	key, err := store.OrZero(ws.Store.BuildKey(ctx))
	return key == ws.BuildKey() && ws.Box.Exists(builtMark), err
}

// BuiltAnew reports whether the library was built since the workspace was opened.
func (ws *Workspace) BuiltAnew() bool { return ws.builtAnew }

// Build builds the current source by the recipe, and makes that the project's library. A recipe
// that fails is a *build.Error.
func (ws *Workspace) Build(ctx context.Context, recipe build.Recipe, refused []built.Refusal) error {
	if ws.misconfigured != nil {
		return ws.misconfigured
	}
	ws.library.forget()
	if err := ws.Store.InvalidateAnalysis(ctx); err != nil {
		return err
	}
	builder := ws.Builder()
	recorded, err := builder.Record(ctx, Tree, recipe)
	if err != nil {
		return err
	}
	key, unchanged := ws.inputsKey(), false
	if len(refused) > 0 || slices.ContainsFunc(recorded.Omissions, build.Omission.Incomplete) {
		key += "-" + recorded.Digest
		unchanged = key == ws.lastKey && ws.Box.Exists(builtMark)
	}
	save := ws.Store.ConfirmBuild
	if !unchanged {
		if err := errors.Join(ws.Box.Remove(built.ProgramsDir(Tree)), ws.Box.WriteFile(builtMark, nil)); err != nil {
			return err
		}
		ws.index.forget()
		ws.model.forget()
		save = ws.Store.SaveBuild
	}
	ws.library.set(ws.libraryOf(builder, recorded, key, refused))
	ws.lastKey, ws.builtAnew = key, true
	return save(ctx, key, store.AsJSON(recorded), store.AsJSON(refused))
}

// Rig returns a revision on the project's library, set to pass the undefined behaviour that has a finding.
func (ws *Workspace) Rig(ctx context.Context, revision harness.Revision) (harness.Rig, error) {
	library, err := ws.Library(ctx)
	if err != nil {
		return harness.Rig{}, err
	}
	known, err := ws.Store.KnownPlaces(ctx, revision.HarnessID)
	return harness.Rig{Library: library, Revision: revision, Known: known, FuzzTime: ws.FuzzTime}, err
}
