package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/library/source"
	"harrow/internal/state/store"
)

// Home is the folder that holds every project's workspace.
type Home string

// ErrUnknown means that no stored project goes by a name.
var ErrUnknown = errors.New("no such project")

// DefaultHome follows HARROW_HOME, then the XDG convention.
func DefaultHome() (Home, error) {
	home := os.Getenv("HARROW_HOME")
	if home == "" {
		data := os.Getenv("XDG_DATA_HOME")
		if data == "" {
			user, err := os.UserHomeDir()
			if err != nil {
				return "", hint.Wrap(err, "set HARROW_HOME to a folder for Harrow's state")
			}
			data = filepath.Join(user, ".local", "share")
		}
		home = filepath.Join(data, "harrow")
	}
	home, err := filepath.Abs(home)
	return Home(home), err
}

// IDs lists the stored projects by the names of their folders.
func (h Home) IDs() ([]string, error) {
	entries, err := os.ReadDir(string(h))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var ids []string
	for _, entry := range entries {
		if _, err := os.Stat(filepath.Join(string(h), entry.Name(), store.FileName)); err == nil {
			ids = append(ids, entry.Name())
		}
	}
	return ids, nil
}

// Open opens a stored project by its ID, for reading.
func (h Home) Open(ctx context.Context, id string) (*Workspace, error) {
	ids, err := h.IDs()
	if err != nil {
		return nil, err
	}
	if !slices.Contains(ids, id) {
		return nil, fmt.Errorf("%w: %s", ErrUnknown, id)
	}
	return open(ctx, h, id, store.Reopen)
}

// Find opens the stored project that the user means: by its source however spelled, its name or
// its ID. A name, if given, decides alone.
func (h Home) Find(ctx context.Context, spelling, name string) (*Workspace, error) {
	if name != "" {
		ws, err := h.Open(ctx, folderName(name, ""))
		return ws, notRunYet(err, spelling)
	}
	var origins []source.Origin
	for _, parse := range []func(string) (source.Origin, error){source.Parse, source.Folder} {
		if origin, err := parse(spelling); err == nil {
			origins = append(origins, origin)
		}
	}
	for _, origin := range origins {
		if ws, err := h.Open(ctx, folderName(origin.Name, origin.Location)); !errors.Is(err, ErrUnknown) {
			if err == nil {
				ws.Origin = origin // with any credentials, which are not stored
			}
			return ws, err
		}
	}
	if ws, err := h.Open(ctx, spelling); !errors.Is(err, ErrUnknown) {
		return ws, err
	}
	ids, err := h.matching(ctx, func(ws *Workspace) bool {
		return ws.Name == spelling || slices.ContainsFunc(origins, func(o source.Origin) bool { return o.Location == ws.Origin.Location })
	})
	switch {
	case err != nil:
		return nil, err
	case len(ids) == 0:
		return nil, notRunYet(fmt.Errorf("%w: %s", ErrUnknown, spelling), spelling)
	case len(ids) > 1:
		return nil, hint.Wrap(fmt.Errorf("%s could mean %d projects", spelling, len(ids)), "name one of: %s", strings.Join(ids, ", "))
	}
	return h.Open(ctx, ids[0])
}

func notRunYet(err error, spelling string) error {
	if errors.Is(err, ErrUnknown) {
		return hint.Wrap(err, "`harrow status` lists the projects, and `harrow run %s` starts one", spelling)
	}
	return err
}

func (h Home) matching(ctx context.Context, matches func(*Workspace) bool) ([]string, error) {
	ids, err := h.IDs()
	return slices.DeleteFunc(ids, func(id string) bool {
		ws, err := open(ctx, h, id, store.Reopen)
		if err != nil {
			return true // another project's trouble is told when that one is asked for
		}
		match := matches(ws)
		return ws.Close() != nil || !match
	}), err
}

// Start opens the project for a run on the source, and creates it if it is new.
func (h Home) Start(ctx context.Context, spelling, name string) (*Workspace, error) {
	origin, err := source.Parse(spelling)
	if err != nil {
		return nil, err
	}
	_, err = os.Stat(origin.Location)
	if vanished := !origin.Remote && err != nil; vanished && name == "" { // it may be a project's name
		if ws, err := h.Find(ctx, spelling, ""); err == nil {
			return ws, nil
		}
	}
	id := folderName(origin.Name, origin.Location)
	if name != "" {
		id = folderName(name, "")
	} else if named, err := h.matching(ctx, func(ws *Workspace) bool { return ws.Origin.Location == origin.Location }); err != nil {
		return nil, err
	} else if len(named) == 1 {
		id = named[0]
	}
	created, err := h.claim(id)
	if err != nil {
		return nil, err
	}
	ws, err := open(ctx, h, id, store.Open)
	if err != nil {
		return nil, err
	}
	ws.created = created
	if ws.Origin.Location == "" {
		ws.Name = cmp.Or(name, origin.Name)
	}
	ws.Origin = origin
	return ws, nil
}

// claim makes a project's folder unless it exists, and refuses one that holds someone else's files.
func (h Home) claim(id string) (created bool, err error) {
	dir := filepath.Join(string(h), id)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return false, hint.Wrap(err, "set HARROW_HOME to a folder that you can write")
	}
	entries, err := os.ReadDir(dir)
	ours := slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), store.FileName) })
	if len(entries) > 0 && !ours {
		return false, hint.Wrap(fmt.Errorf("%s exists, and is not one of Harrow's projects", dir), "choose another --name or HARROW_HOME")
	}
	return len(entries) == 0, err
}

var awkward = regexp.MustCompile(`[^\pL\pN_.-]+|^[.-]+`)

// folderName is the name itself where that is enough to tell projects apart. Otherwise a hash
// is added, of the location if there is one.
func folderName(name, location string) string {
	plain := awkward.ReplaceAllString(name, "_")
	if plain == name && location == "" && len(name) <= 100 {
		return name
	}
	return fmt.Sprintf("%.50s-%.4x", plain, sha256.Sum256([]byte(cmp.Or(location, name))))
}
