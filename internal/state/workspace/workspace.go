// Package workspace owns a project's folder: where it lies, who may write to it, and which
// source, build and contract are the current ones. The stages below it get those as values.
package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/base/toolchain"
	"harrow/internal/base/turn"
	"harrow/internal/library/api"
	"harrow/internal/library/built"
	"harrow/internal/library/source"
	"harrow/internal/state/config"
	"harrow/internal/state/store"
	"harrow/internal/usage/contract"
)

// The workspace's folders. Everything below WorkDir can be made again.
const (
	SourceDir sandbox.Dir = "source"
	WorkDir   sandbox.Dir = "work"
)

// Workspace is an open project. Its methods are safe for concurrent use once it is equipped
// and fetched.
type Workspace struct {
	ID       string // the name of its folder
	Name     string
	Dir      string
	Origin   source.Origin
	Snapshot source.Snapshot
	Settings store.Settings
	Store    *store.Store
	Box      *sandbox.Box

	// Set by Equip.
	Tools  toolchain.Tools
	Config config.Project

	FuzzTime time.Duration // of the campaign under way; 0 for no limit

	created    bool // by this process
	machine    Machine
	lock       *flock.Flock
	attendance *attendance
	turns      turn.Taker
	// misconfigured is why the snapshot's own configuration cannot be read. Nothing is built until it can.
	misconfigured error
	withheld      []source.Withheld // from the last fetch, though the configuration names them

	lastKey   string // of the last build that gave a library
	builtAnew bool

	library cached[built.Library]
	index   cached[api.Index]
	model   cached[contract.Model]
	change  cached[source.Change]
}

// Machine is how commands run here and now. None of it is stored.
type Machine struct {
	Tools        toolchain.Tools
	Jobs         int
	NoSandbox    bool
	BuildNetwork bool
}

func open(ctx context.Context, home Home, id string, connect func(context.Context, string) (*store.Store, error)) (*Workspace, error) {
	dir := filepath.Join(string(home), id)
	db, err := connect(ctx, filepath.Join(dir, store.FileName))
	if err != nil {
		return nil, err
	}
	row, err := store.OrZero(db.Project(ctx))
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	key, err := store.OrZero(db.BuildKey(ctx))
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &Workspace{
		ID: id, Name: cmp.Or(row.Name, id), Dir: dir,
		Origin: row.Origin.V, Snapshot: row.Snapshot.V, Settings: row.Settings.V,
		Store: db, Box: sandbox.New(dir, sandbox.Options{}), lastKey: key,
	}, nil
}

// Close releases the database and the lock. A new project whose source never arrived leaves no trace.
func (ws *Workspace) Close() (err error) {
	if ws.attendance != nil {
		err, ws.attendance = ws.attendance.end(), nil
	}
	err = errors.Join(err, ws.Store.Close())
	if ws.lock == nil {
		return err
	}
	if ws.created && ws.Snapshot.Digest == "" {
		err = errors.Join(err, os.RemoveAll(ws.Dir))
	}
	return errors.Join(err, ws.lock.Close())
}

// Remove deletes the project, which must be locked. The database goes last, so that what a failure leaves can be removed again.
func (ws *Workspace) Remove() error {
	entries, err := os.ReadDir(ws.Dir)
	for _, entry := range entries {
		if entry.IsDir() {
			err = errors.Join(err, ws.Box.Remove(sandbox.Dir(entry.Name())))
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(ws.Dir)
}

func (ws *Workspace) save(ctx context.Context) error {
	return ws.Store.SaveProject(ctx, store.SaveProjectParams{
		Name: ws.Name, Origin: store.AsJSON(ws.Origin.WithoutSecrets()), Settings: store.AsJSON(ws.Settings), Snapshot: store.AsJSON(ws.Snapshot),
	})
}

// Lock makes this process the project's only writer, until Close.
func (ws *Workspace) Lock(ctx context.Context) error {
	lock := flock.New(filepath.Join(ws.Dir, writerLock))
	// Readers hold the lock for an instant to see whether it is free.
	briefly, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	if _, err := lock.TryLockContext(briefly, 20*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return hint.Wrap(fmt.Errorf("another Harrow is working on %s", ws.Name),
			"wait for it or stop it; what only reads works meanwhile, such as `harrow status` or the tool get_status")
	} else if err != nil {
		return err
	}
	ws.lock = lock
	if err := os.Chtimes(lock.Path(), time.Time{}, time.Now()); err != nil {
		return err
	}
	// Another writer may have finished between opening and now.
	row, err := store.OrZero(ws.Store.Project(ctx))
	if err == nil {
		ws.Snapshot = row.Snapshot.V
		ws.lastKey, err = store.OrZero(ws.Store.BuildKey(ctx))
	}
	return err
}

// Turn waits until no other goroutine has the turn of this name, and returns the way to end it.
func (ws *Workspace) Turn(name string) (end func()) {
	return ws.turns.Take(name)
}

func (ws *Workspace) equipped() bool { return ws.machine.Jobs > 0 }

// Equip readies the project for running commands, and proves that the sandbox works.
func (ws *Workspace) Equip(ctx context.Context, machine Machine) error {
	ws.machine, ws.Tools = machine, machine.Tools
	user, err := ws.userConfig()
	if err != nil {
		return err
	}
	ws.Box = sandbox.New(ws.Dir, sandbox.Options{Disabled: machine.NoSandbox, ReadOnly: user.ReadOnly})
	// A broken harrow.yaml in the old snapshot must not stand in the way of fetching its repair.
	ws.configure(user)
	return ws.Box.Check(ctx)
}

// Clean deletes WorkDir or a folder in it, so that the next campaign builds again. It returns how many bytes that freed.
func (ws *Workspace) Clean(dir sandbox.Dir) (freed int64, err error) {
	entries, err := ws.Box.Files(dir, ".")
	if err != nil {
		return 0, err
	}
	for _, entry := range entries {
		freed += entry.Size
	}
	if err := ws.Box.RemoveFile(builtMark); err != nil {
		return 0, err
	}
	return freed, ws.Box.Remove(dir)
}
