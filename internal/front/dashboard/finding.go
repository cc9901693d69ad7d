package dashboard

import (
	"fmt"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/flow/report"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// maxFrames cuts off a recursion. The log has the whole stack.
const maxFrames = 24

type findingPage struct {
	*report.Finding
	FoundBy   harnessRef
	Site      place
	Moved     bool // the source has changed since it last failed, so links to lines may be off
	Analyses  []analysisView
	Scenes    []scene
	Stacks    []stackView
	Payload   hexDump
	Downloads []string
}

type analysisView struct {
	report.Analysis
	Cited []citation
}

type citation struct {
	At   place
	Note string
}

// scene is the source around a frame.
type scene struct {
	finding.Excerpt
	At      place
	Listing []codeLine
}

type stackView struct {
	Title  string
	Frames []frameView
	More   int
}

type frameView struct {
	sanitizer.Frame
	At place
}

func parseFindingID(text string) (id finding.ID, err error) {
	if id.UnmarshalText([]byte(text)) != nil {
		return 0, store.ErrNoFinding
	}
	return id, nil
}

func (v *visit) finding() (p findingPage, err error) {
	id, err := parseFindingID(v.query.Get("id"))
	if err != nil {
		return p, err
	}
	if p.Finding, err = report.Load(v.ctx, v.ws, id); err != nil {
		return p, err
	}
	row, err := v.ws.Store.Finding(v.ctx, id)
	if err != nil {
		return p, err
	}
	leading, err := v.ws.Store.Variant(v.ctx, row.VariantID)
	if err != nil {
		return p, err
	}
	c, err := v.code()
	if err != nil {
		return p, err
	}
	ref, err := v.harnessRefs()
	if err != nil {
		return p, err
	}
	v.title = fmt.Sprintf("%v %s", id, p.Title)
	files, err := p.Files()
	if err != nil {
		return p, err
	}
	p.FoundBy, p.Site, p.Downloads = ref(p.Harness), c.place(p.File, p.Line), slices.Sorted(maps.Keys(files))
	p.Moved = p.Status == finding.Fixed || row.Snapshot.V.Digest != v.ws.Snapshot.Digest
	p.Payload = newHexDump(p.Reproducer.Bytes[:p.Reproducer.PayloadSize])
	if p.Model != nil {
		p.Analyses = append(p.Analyses, c.analysis(*p.Model))
	}
	p.Analyses = append(p.Analyses, c.analysis(p.Rules))
	for _, excerpt := range p.Excerpts {
		p.Scenes = append(p.Scenes, c.scene(excerpt))
	}
	crash := leading.Crash.V
	p.Stacks = slices.DeleteFunc([]stackView{
		c.stack("Stack", crash.Stack, leading.RevisionID),
		c.stack("Freed at", crash.Freed, leading.RevisionID),
		c.stack("Allocated at", crash.Allocated, leading.RevisionID),
	}, func(s stackView) bool { return len(s.Frames) == 0 })
	return p, nil
}

func (c *code) analysis(a report.Analysis) analysisView {
	view := analysisView{Analysis: a}
	for _, cited := range a.Citations {
		view.Cited = append(view.Cited, citation{c.place(cited.File, cited.Line), cited.Note})
	}
	return view
}

func (c *code) scene(e finding.Excerpt) scene {
	lines := listing(strings.Join(e.Lines, "\n"))
	for i := range lines {
		lines[i].Number, lines[i].Marked = e.First+i, e.First+i == e.Mark
	}
	return scene{e, c.place(e.File, e.Mark), lines}
}

// stack links the project's frames to its source, and the harness's to the revision that crashed.
func (c *code) stack(title string, stack sanitizer.Stack, revision int) stackView {
	for len(stack) > 1 && stack[len(stack)-1].Owner == sanitizer.System { // the driver and main say nothing
		stack = stack[:len(stack)-1]
	}
	view := stackView{Title: title, More: max(0, len(stack)-maxFrames)}
	for _, frame := range stack[:len(stack)-view.More] {
		at := c.place(frame.File, frame.Line)
		switch frame.Owner {
		case sanitizer.Harness:
			at.Link = fmt.Sprintf("revision?id=%d#L%d", revision, frame.Line)
		case sanitizer.System:
			at = place{} // its paths are those of whoever built the system
		case sanitizer.Project:
		}
		view.Frames = append(view.Frames, frameView{frame, at})
	}
	return view
}

// PatchNumber counts patches from the oldest, as their downloads do.
func (p findingPage) PatchNumber(index int) int { return len(p.Patches) - index }

func (s *site) download(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	content, err := read(r.Context(), s.home, r.PathValue("project"), func(ws *workspace.Workspace) (string, error) {
		f, err := requestedFinding(r, ws)
		if err != nil {
			return "", err
		}
		files, err := f.Files() // made from the database, never read from a path
		if content, ok := files[name]; ok || err != nil {
			return content, err
		}
		return "", store.ErrNotFound
	})
	if err != nil {
		s.fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": r.PathValue("finding") + "-" + name}))
	_, _ = w.Write([]byte(content)) // it fails only if the reader has left
}

func requestedFinding(r *http.Request, ws *workspace.Workspace) (*report.Finding, error) {
	id, err := parseFindingID(r.PathValue("finding"))
	if err != nil {
		return nil, err
	}
	return report.Load(r.Context(), ws, id)
}
