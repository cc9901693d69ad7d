package dashboard

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/flow/report"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// maxFrames cuts off what folding leaves of a deep stack. The log has the whole stack.
const maxFrames = 24

type findingPage struct {
	*report.Finding
	FoundBy      harnessRef
	Site         place
	Moved        bool // the source has changed since it last failed, so links to lines may be off
	Analyses     []analysisView
	Scenes       []scene
	Stacks       []stackView
	Payload      hexDump
	Ways         []wayView // the other variants
	Downloads    []string
	Commands     []nextStep
	BroughtSince string // the ref that does not have it, if the last campaign was about a change
}

type wayView struct {
	report.Variant
	Stacks  []stackView
	Payload hexDump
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
	At    place
	Times int // more than 1 in a recursion, which is listed once
}

func (v *visit) finding() (p findingPage, err error) {
	if p.Finding, err = v.load(v.query.Get("id")); err != nil {
		return p, err
	}
	review, err := v.review()
	if err != nil {
		return p, err
	}
	if review != nil && slices.Contains(review.Brought, p.ID) {
		p.BroughtSince = review.Ref
	}
	p.Commands = v.summary.steps(p.Finding)
	c, err := v.code()
	if err != nil {
		return p, err
	}
	ref, err := v.harnessRefs()
	if err != nil {
		return p, err
	}
	v.title = fmt.Sprintf("%v %s", p.ID, p.Title)
	files, err := p.Files()
	if err != nil {
		return p, err
	}
	p.FoundBy, p.Site, p.Downloads = ref(p.Harness), c.place(p.File, p.Line), slices.Sorted(maps.Keys(files))
	p.Downloads = slices.DeleteFunc(p.Downloads, func(name string) bool { return strings.HasPrefix(name, report.VariantPrefix) }) // their ways link them
	p.Moved = p.Status == finding.Fixed || p.Stored.Snapshot.Digest != v.ws.Snapshot.Digest
	p.Payload = newHexDump(p.Reproducer.Bytes[:p.Reproducer.PayloadSize])
	if p.Model != nil {
		p.Analyses = append(p.Analyses, c.analysis(*p.Model))
	}
	p.Analyses = append(p.Analyses, c.analysis(p.Rules))
	for _, excerpt := range p.Excerpts {
		p.Scenes = append(p.Scenes, c.scene(excerpt))
	}
	for _, variant := range p.Stored.Variants {
		if variant.ID == p.Stored.Lead().ID {
			p.Stacks = c.stacks(variant)
		} else {
			shown := p.Variants[1+len(p.Ways)]
			p.Ways = append(p.Ways, wayView{shown, c.stacks(variant), newHexDump(variant.Input[:shown.Reproducer.PayloadSize])})
		}
	}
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

func (c *code) stacks(v finding.Variant) []stackView {
	return slices.DeleteFunc([]stackView{
		c.stack("Stack", v.Crash.Stack, v), c.stack("Freed at", v.Crash.Freed, v), c.stack("Allocated at", v.Crash.Allocated, v),
	}, func(s stackView) bool { return len(s.Frames) == 0 })
}

// stack links the project's frames to its source, and the harness's to the revision that crashed.
func (c *code) stack(title string, stack sanitizer.Stack, v finding.Variant) stackView {
	stack = slices.DeleteFunc(slices.Clone(stack), func(f sanitizer.Frame) bool { return report.Scaffolding(v, f) })
	for len(stack) > 0 && stack[len(stack)-1].Owner == sanitizer.System { // the driver and main say nothing
		stack = stack[:len(stack)-1]
	}
	view := stackView{Title: title}
	for _, run := range stack.Fold() {
		if len(view.Frames) >= maxFrames {
			view.More += run.Times * len(run.Frames)
			continue
		}
		for _, frame := range run.Frames {
			at := c.place(frame.File, frame.Line)
			switch frame.Owner {
			case sanitizer.Harness:
				at.Link = fmt.Sprintf("revision?id=%d#L%d", v.Revision.ID, frame.Line)
			case sanitizer.System:
				at = place{} // its paths are those of whoever built the system
			case sanitizer.Project:
			}
			view.Frames = append(view.Frames, frameView{frame, at, run.Times})
		}
	}
	return view
}

// CallsText returns the calls of the regression test.
func (p findingPage) CallsText() string { return strings.Join(p.Regression.Calls, "\n") }

// findingFile returns one of a finding's files, under the name that its commands use.
func (v *visit) findingFile() (attachment, error) {
	f, err := v.load(v.part("finding"))
	if err != nil {
		return attachment{}, err
	}
	files, err := f.Files() // made from the database, never read from a path
	name := v.part("name")
	if content, ok := files[name]; ok || err != nil {
		return attachment{name, content}, err
	}
	return attachment{}, store.ErrNotFound
}

func (v *visit) load(id string) (*report.Finding, error) {
	f, err := loadFinding(v.ctx, v.ws, id)
	if err == nil && v.site.static && f.TestCommand != "" {
		f.TestCommand = report.TestCommandElsewhere
	}
	return f, err
}

func loadFinding(ctx context.Context, ws *workspace.Workspace, spelling string) (*report.Finding, error) {
	var id finding.ID
	if id.UnmarshalText([]byte(spelling)) != nil {
		return nil, store.ErrNoFinding
	}
	return report.Load(ctx, ws, id)
}
