package dashboard

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"html/template"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/flow/report"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

//go:embed assets templates
var embedded embed.FS

// site is the pages of one home.
type site struct {
	home   workspace.Home
	static bool // it is being copied to files, where nothing can filter or update
	live   *audience

	rounds  memo[store.DoneRoundsRow, []round.Round]
	colours memo[excerpt, []codeLine]
	code    memo[codeKey, *code]
	terrain memo[terrainKey, *workspace.Terrain]
	failing memo[failingKey, map[cover.Place]workspace.FailingLine]
}

func newSite(home workspace.Home) *site { return &site{home: home, live: newAudience()} }

// routes keeps all pages of a project side by side, so that their links are relative and hold
// in a static copy too.
func (s *site) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", s.projectsPage())
	mux.HandleFunc("GET /events", s.events)
	mux.HandleFunc("GET /assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFileFS(w, r, embedded, "assets/"+r.PathValue("name"))
	})
	mux.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) { s.fail(w, store.ErrNotFound) })

	for path, handler := range map[string]http.HandlerFunc{
		"{$}":                    projectPage(s, "overview", overviewTab, (*visit).overview),
		"harnesses":              projectPage(s, "harnesses", harnessesTab, (*visit).harnesses),
		"harness":                projectPage(s, "harness", harnessesTab, (*visit).harness),
		"revision":               projectPage(s, "revision", harnessesTab, (*visit).revision),
		"coverage":               projectPage(s, "coverage", coverageTab, qualified((*visit).coverage)),
		"source":                 projectPage(s, "source", coverageTab, (*visit).source),
		"gaps":                   projectPage(s, "gaps", coverageTab, qualified((*visit).gaps)),
		"untouched":              projectPage(s, "untouched", coverageTab, qualified((*visit).untouched)),
		"entries":                projectPage(s, "entries", coverageTab, qualified((*visit).entries)),
		"unbuilt":                projectPage(s, "unbuilt", coverageTab, (*visit).unbuilt),
		"change":                 projectPage(s, "change", coverageTab, (*visit).change),
		"graphs/{name}":          download(s, (*visit).graphFile),
		"graph":                  projectPage(s, "graph", coverageTab, qualified((*visit).graph)),
		"findings":               projectPage(s, "findings", findingsTab, (*visit).findings),
		"finding":                projectPage(s, "finding", findingsTab, (*visit).finding),
		"timeline":               projectPage(s, "timeline", timelineTab, (*visit).timeline),
		"transcripts":            projectPage(s, "transcripts", timelineTab, (*visit).transcripts),
		"transcript":             projectPage(s, "transcript", timelineTab, (*visit).transcript),
		"files/{finding}/{name}": download(s, (*visit).findingFile),
		"events":                 s.events,
	} {
		mux.HandleFunc("GET /projects/{project}/"+path, handler)
	}
	s.apiRoutes(mux)
	return mux
}

func projectPath(id string) string { return "/projects/" + url.PathEscape(id) + "/" }

// tab is a section of a project's pages.
type tab struct{ Label, Link string }

var (
	overviewTab  = tab{"Overview", "./"}
	harnessesTab = tab{"Harnesses", "harnesses"}
	coverageTab  = tab{"Coverage", "coverage"}
	findingsTab  = tab{"Findings", "findings"}
	timelineTab  = tab{"Timeline", "timeline"}
)

// frame is what surrounds the body of every page.
type frame struct {
	Title   string
	Tab     tab
	Project *summary // nil outside a project
	Static  bool
	Live    bool // it updates itself
}

func (frame) Tabs() []tab {
	return []tab{overviewTab, harnessesTab, coverageTab, findingsTab, timelineTab}
}

func (frame) Policy() string { return contentPolicy }

type page[Body any] struct {
	frame
	Body Body
}

// visit is one request for a project's page.
type visit struct {
	site    *site
	ctx     context.Context
	query   url.Values
	part    func(name string) string // of the path
	ws      *workspace.Workspace
	summary summary
	title   string // if it is not the section's
}

// id returns the row that the page is about. No row has the 0 that stands for anything else.
func (v *visit) id() int {
	id, _ := strconv.Atoi(v.query.Get("id"))
	return id
}

// pay makes a visit to the project that a request names.
func pay[T any](s *site, r *http.Request, ask func(*visit) (T, error)) (*visit, T, error) {
	v := &visit{site: s, ctx: r.Context(), query: r.URL.Query(), part: r.PathValue}
	answer, err := read(r.Context(), s.home, r.PathValue("project"), func(ws *workspace.Workspace) (answer T, err error) {
		v.ws = ws
		if v.summary, err = summarize(v.ctx, ws); err != nil {
			return answer, err
		}
		return ask(v)
	})
	return v, answer, err
}

// attachment is a file that is saved, and never shown.
type attachment struct{ name, content string }

func download(s *site, build func(*visit) (attachment, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, file, err := pay(s, r, build)
		if err != nil {
			s.fail(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.name}))
		_, _ = io.WriteString(w, file.content) // it fails only if the reader has left
	}
}

func projectPage[Body any](s *site, name string, tab tab, build func(*visit) (Body, error)) http.HandlerFunc {
	layout := parse(name)
	return func(w http.ResponseWriter, r *http.Request) {
		v, body, err := pay(s, r, build)
		if err != nil {
			s.fail(w, err)
			return
		}
		render(w, http.StatusOK, layout(), page[Body]{frame{cmp.Or(v.title, tab.Label), tab, &v.summary, s.static, !s.static}, body})
	}
}

// read opens a project for the length of one question, so that no answer comes from a stale
// cache or from a folder that has been replaced.
func read[T any](ctx context.Context, home workspace.Home, id string, ask func(*workspace.Workspace) (T, error)) (answer T, err error) {
	ws, err := home.Open(ctx, id)
	if err != nil {
		return answer, err
	}
	answer, err = ask(ws)
	return answer, errors.Join(err, ws.Close())
}

func render[Body any](w http.ResponseWriter, status int, layout *template.Template, p page[Body]) {
	var text strings.Builder
	if err := layout.Execute(&text, p); err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, report.Printable(text.String())) // it fails only if the reader has left
}

// problem is an error as the pages and the API show it.
type problem struct {
	Message string `json:"error"`
	Hint    string `json:"hint,omitempty"`
	status  int
}

func (p problem) Error() string { return p.Message }

func explain(err error) problem {
	if p, ok := errors.AsType[problem](err); ok {
		return p
	}
	switch {
	case errors.Is(err, workspace.ErrUnknown):
		return problem{"no such project", "it may have been removed, or be stored under another `HARROW_HOME`", http.StatusNotFound}
	case errors.Is(err, store.ErrNotFound), errors.Is(err, store.ErrNoFinding):
		return problem{"there is nothing at this address", "", http.StatusNotFound}
	}
	return problem{err.Error(), hint.Of(err), http.StatusInternalServerError}
}

var problemLayout = parse("problem")

func (s *site) fail(w http.ResponseWriter, err error) {
	p := explain(err)
	render(w, p.status, problemLayout(), page[problem]{frame{Title: http.StatusText(p.status), Static: s.static}, p})
}
