package dashboard

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// pollEvery leaves a page a second to fetch and draw a change, of the two that it has.
const pollEvery = time.Second

// audience is the pages that are listening for changes.
type audience struct {
	count    atomic.Int32
	closing  chan struct{}
	patience time.Duration // how long a closing server waits for them
}

func newAudience() *audience {
	return &audience{closing: make(chan struct{}), patience: 2 * time.Second}
}

// dismiss returns once every page has hung up, which each does after one last update.
func (a *audience) dismiss() {
	close(a.closing)
	for deadline := time.Now().Add(a.patience); a.count.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
}

// events sends an event whenever the project changes, or any project if the path names none.
// The first comes at once, for what happened between drawing the page and connecting.
func (s *site) events(w http.ResponseWriter, r *http.Request) {
	s.live.count.Add(1)
	defer s.live.count.Add(-1)
	watch := watcher{home: s.home, only: r.PathValue("project"), open: map[string]*watched{}}
	defer watch.keep(nil)

	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no") // asks a forwarding proxy not to hold events back
	send := func(event string) {
		_, _ = io.WriteString(w, "retry: 1000\ndata: "+event+"\n\n") // a reader that has left ends the context
		_ = http.NewResponseController(w).Flush()
	}
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for last := ""; ; {
		if now := watch.state(r.Context()); now != last {
			last = now
			send("changed")
		}
		select {
		case <-ticker.C:
		case <-r.Context().Done():
			return
		case <-s.live.closing:
			send("closing")
			<-r.Context().Done()
			return
		}
	}
}

// watcher holds databases open, because SQLite counts changes for each connection.
type watcher struct {
	home workspace.Home
	only string
	open map[string]*watched
}

type watched struct {
	*workspace.Workspace
	file  os.FileInfo // its database
	since int64       // when it was opened, since another database counts its changes anew
}

func (w watcher) watch(ctx context.Context, id string) (*watched, error) {
	file, err := os.Stat(w.database(id))
	if err != nil {
		return nil, err
	}
	ws, err := w.home.Open(ctx, id)
	return &watched{ws, file, time.Now().UnixNano()}, err
}

func (w watcher) database(id string) string { return filepath.Join(string(w.home), id, store.FileName) }

// state returns a text that differs after any change. Errors are part of it: the page that is
// fetched next explains them.
func (w watcher) state(ctx context.Context) string {
	var state strings.Builder
	ids, err := w.home.IDs()
	fmt.Fprintln(&state, err)
	ids = slices.DeleteFunc(ids, func(id string) bool { return w.only != "" && id != w.only })
	w.keep(ids)
	for _, id := range ids {
		if w.open[id] == nil {
			ws, err := w.watch(ctx, id)
			if err != nil {
				fmt.Fprintln(&state, id, err)
				continue
			}
			w.open[id] = ws
		}
		activity, lockErr := w.open[id].Activity()
		version, err := w.open[id].Store.DataVersion(ctx)
		fmt.Fprintln(&state, id, w.open[id].since, activity, w.open[id].LastLocked(), lockErr, version, err)
	}
	return state.String()
}

// keep closes all projects but these, and any that has been deleted and begun again.
func (w watcher) keep(ids []string) {
	for id, ws := range w.open {
		if now, err := os.Stat(w.database(id)); !slices.Contains(ids, id) || err != nil || !os.SameFile(now, ws.file) {
			_ = ws.Close() // nothing was written
			delete(w.open, id)
		}
	}
}
