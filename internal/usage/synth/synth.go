// Package synth turns a library's contract into harnesses and their first inputs.
//
// A harness is built around one object, its root. It goes through stages (make the root, give
// it its input, drive it), in each of which the input picks one of the functions that can do
// the job. Before and after the input is read, it makes the calls that the input lists.
package synth

import (
	"embed"
	"errors"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"harrow/internal/library/api"
	"harrow/internal/library/build"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
)

// Target is one harness worth writing.
type Target struct {
	Name   string   `json:"name"`
	Entry  []string `json:"entry"` // the functions that take the payload
	Why    string   `json:"why"`
	Weight int      `json:"weight"` // its suggested share of the fuzzing time, relative to the others

	Minimal bool     `json:"minimal,omitempty"` // it calls its one entry, and nothing else
	Extra   []string `json:"extra,omitempty"`   // objects to exercise though unrelated; "" is the functions of none
	Aim     []string `json:"aim,omitempty"`     // calls that its seeds favour
}

// Focus steers the choice of targets.
type Focus struct {
	Prefer  []string // functions that nothing has reached yet
	Exclude []string // functions that no target may have as its entry
}

// Harness is generated source.
type Harness struct {
	Source   string
	Language build.Language
	Flags    []string
	Layout   layout.Layout
}

//go:embed c
var files embed.FS

var templates = template.Must(template.ParseFS(files, "c/*.tmpl"))

// page is what the templates are given.
type page struct {
	Subject, Linkage string
	System, Includes []string
	Layout           layout.Layout
	Divides          bool
	Helpers, Body    string
}

// ErrUncallable means that the contract leaves no way to call a target.
var ErrUncallable = errors.New("no harness can be written")

// Generate writes the harness for a target. Calls keep the numbers that they have in previous.
func Generate(model *contract.Model, target Target, previous layout.Layout) (Harness, error) {
	p, err := newPlan(model, target)
	if err != nil {
		return Harness{}, err
	}
	g := newGenerator(p)
	name, content := "harness.tmpl", page{Subject: p.subject(), Includes: model.Includes}
	if model.Language == build.CXX {
		content.Linkage = `extern "C" `
	}
	if target.Minimal && p.isMinimal() {
		name, content.Body = "minimal.tmpl", g.minimal()
	} else {
		content.Layout = p.layout(previous)
		content.Body = g.body(content.Layout)
		g.locateNumbers(&content.Layout)
		if content.Helpers, content.Divides, err = helpersFor(content.Body+when(model.Language == build.CXX, " attempt"), model.Language == build.CXX); err != nil {
			return Harness{}, err
		}
		content.System = systemHeaders(content.Helpers + content.Body)
	}
	var source strings.Builder
	if err := templates.ExecuteTemplate(&source, name, content); err != nil {
		return Harness{}, err
	}
	h := Harness{Source: fold(source.String()), Language: model.Language, Flags: model.Flags, Layout: content.Layout}
	locateCalls(h.Source, h.Layout.Calls)
	return h, nil
}

// Blame returns corrections that drop the functions behind a failed compile or link.
func Blame(model *contract.Model, harness Harness, lines []int, undefined []string) []contract.Correction {
	var corrections []contract.Correction
	drop := func(id, why string) {
		if f := model.Function(id); f != nil && f.Never == "" && !slices.ContainsFunc(corrections, func(c contract.Correction) bool { return c.Function == id }) {
			corrections = append(corrections, contract.Correction{Function: id, Never: why})
		}
	}
	source := strings.Split(harness.Source, "\n")
	for _, line := range lines {
		for _, id := range culprits(model, harness.Layout, source, line) {
			drop(id, "the call does not compile")
		}
	}
	for _, symbol := range undefined {
		name, _, _ := strings.Cut(symbol, "(")
		for _, f := range model.Functions {
			if f.Symbol == symbol || f.Name == name {
				drop(f.ID, "it is declared, but not in the library")
			}
		}
	}
	return corrections
}

var (
	calledName  = regexp.MustCompile(`(\w+)\)?\(`)
	definedName = regexp.MustCompile(`^(?:static|#define|template) [^=({]*?(\w+)(?:\[\])? ?[(=;{]`)
)

// culprits returns the functions that a line belongs to: its call, those that it names, or
// those that need the list or callback which it is a part of.
func culprits(model *contract.Model, l layout.Layout, source []string, line int) []string {
	if line < 1 || line > len(source) {
		return nil
	}
	if call, ok := l.CallAt(line); ok {
		return []string{call.Function}
	}
	first, last := line-1, line
	for first > 0 && !caseLabel.MatchString(source[first]) && strings.IndexAny(source[first], " }") == 0 {
		first--
	}
	if caseLabel.MatchString(source[first]) {
		last = caseEnd(source, first)
	}
	for _, lines := range [][]string{source[line-1 : line], source[first:last]} {
		if named := functionsIn(model, strings.Join(lines, "\n")); len(named) > 0 {
			return named
		}
	}
	var users []string
	if m := definedName.FindStringSubmatch(source[first]); m != nil && !caseLabel.MatchString(source[first]) {
		for i := last; i < len(source); i++ {
			if slices.Contains(identifier.FindAllString(source[i], -1), m[1]) {
				users = append(users, culprits(model, l, source, i+1)...)
			}
		}
	}
	return users
}

func functionsIn(model *contract.Model, text string) []string {
	var ids []string
	for _, m := range calledName.FindAllStringSubmatch(text, -1) {
		for _, f := range model.Functions {
			if api.Unqualified(f.Name) == m[1] {
				ids = append(ids, f.ID)
			}
		}
	}
	return ids
}
