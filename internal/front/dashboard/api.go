package dashboard

import (
	"encoding/json"
	"net/http"

	"harrow/internal/flow/report"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// apiRoutes answer with the values that the commands print under --json.
func (s *site) apiRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /api/projects", answer(s.statuses))
	mux.HandleFunc("GET /api/projects/{project}", answer(about(s, status)))
	mux.HandleFunc("GET /api/projects/{project}/findings", answer(about(s, func(r *http.Request, ws *workspace.Workspace) ([]report.Row, error) {
		return report.Findings(r.Context(), ws)
	})))
	mux.HandleFunc("GET /api/projects/{project}/findings/{finding}", answer(about(s, func(r *http.Request, ws *workspace.Workspace) (*report.Finding, error) {
		return loadFinding(r.Context(), ws, r.PathValue("finding"))
	})))
	mux.HandleFunc("GET /api/", func(w http.ResponseWriter, _ *http.Request) { refuse(w, store.ErrNotFound) })
}

func status(r *http.Request, ws *workspace.Workspace) (workspace.Status, error) {
	return ws.Status(r.Context())
}

func (s *site) statuses(r *http.Request) ([]workspace.Status, error) {
	ids, err := s.home.IDs()
	if err != nil {
		return nil, err
	}
	all := make([]workspace.Status, len(ids))
	for i, id := range ids {
		all[i], err = read(r.Context(), s.home, id, func(ws *workspace.Workspace) (workspace.Status, error) { return status(r, ws) })
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// about puts a question to the project that the path names.
func about[T any](s *site, ask func(*http.Request, *workspace.Workspace) (T, error)) func(*http.Request) (T, error) {
	return func(r *http.Request) (T, error) {
		return read(r.Context(), s.home, r.PathValue("project"), func(ws *workspace.Workspace) (T, error) { return ask(r, ws) })
	}
}

func answer[T any](ask func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if value, err := ask(r); err != nil {
			refuse(w, err)
		} else {
			writeJSON(w, http.StatusOK, value)
		}
	}
}

func refuse(w http.ResponseWriter, err error) {
	p := explain(err)
	writeJSON(w, p.status, p)
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	_ = encoder.Encode(value) // it fails only if the reader has left
}
