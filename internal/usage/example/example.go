// Package example widens a short program that uses the library into harnesses, one for each place
// where the payload could go. Everything here is pure; runs decide which of them is kept.
package example

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"harrow/internal/library/api"
	"harrow/internal/library/build"
	"harrow/internal/usage/command"
)

// Kind is a way for the payload to get into an example.
type Kind int

// The kinds.
const (
	Stream Kind = iota // standard input, and the file that the first argument names
	File               // the file that a literal names
	Text               // in place of a string, and terminated as that is
	Bytes              // in place of an array of bytes
)

// Inlet is a place for the payload, and the harness that puts it there.
type Inlet struct {
	Kind    Kind
	Line    int    // of the literal
	Literal []byte // what stood there

	Harness string
	Alone   bool // it may leave variables set or files open, so each input needs a process
	Quits   bool // it may end halfway, and so lose memory
}

func (in Inlet) String() string {
	switch in.Kind {
	case Stream:
		return "standard input and the file of the first argument"
	case File:
		return fmt.Sprintf("the file %q of line %d", in.Literal, in.Line)
	default:
		return fmt.Sprintf("the literal %.24q of line %d", in.Literal, in.Line)
	}
}

var fileName = regexp.MustCompile(`^(/[\w./-]+|[\w./-]*\w\.[A-Za-z]\w*)$`)

// Widen returns the example's inlets, the likeliest first.
func Widen(source string, language build.Language, functions []api.Function) ([]Inlet, error) {
	p := parse(source)
	entry, found := p.entry()
	if !found {
		return nil, errors.New("the example defines no main")
	}
	literals := slices.DeleteFunc(p.literals(), func(l literal) bool { return p.isFormat(l, functions) })
	slices.SortStableFunc(literals, func(a, b literal) int {
		return cmp.Or(p.promise(b, functions)-p.promise(a, functions), len(b.value)-len(a.value))
	})
	type proposal struct {
		kind Kind
		literal
	}
	var proposals []proposal
	if command.Read(source).TakesInput {
		proposals = append(proposals, proposal{kind: Stream})
	}
	for _, l := range literals {
		if l.kind == Text && fileName.Match(l.value) {
			proposals = append(proposals, proposal{File, l})
		}
		proposals = append(proposals, proposal{l.kind, l})
	}
	if len(proposals) == 0 {
		proposals = append(proposals, proposal{kind: Stream}) // it may read by a way that its words do not show
	}
	inlets, endings := make([]Inlet, len(proposals)), p.endings()
	for i, at := range proposals {
		edits, assignment := p.substitute(at.literal, at.kind)
		f := frame{
			Example: strings.TrimSpace(p.apply(slices.Concat(entry.edits, endings, edits))), Assignment: assignment, Parameters: entry.parameters,
			CXX: language == build.CXX, Quits: len(endings) > 0,
			Stream: at.kind == Stream, InFile: at.kind <= File, Terminated: at.kind == Text,
		}
		opensFile := at.kind == File || at.kind == Stream && entry.parameters > 0
		inlets[i] = Inlet{Kind: at.kind, Line: at.line, Literal: at.value, Alone: opensFile || p.keepsState(at.literal), Quits: f.Quits}
		var text strings.Builder
		if err := frameTemplate.Execute(&text, f); err != nil {
			return nil, err
		}
		inlets[i].Harness = text.String()
	}
	return inlets, nil
}

// frame is what goes round an example to make it a harness.
type frame struct {
	Example    string
	Assignment string // gives the payload to a variable that is declared outside any function
	Parameters int    // of main

	CXX, Quits, Stream, InFile, Terminated bool
}

//go:embed harness.c.tmpl
var frameText string

var frameTemplate = template.Must(template.New("").Parse(frameText))

// promise is 1 for a literal that has a name or goes straight to the library, and 0 for one that is more likely a message.
func (p program) promise(l literal, functions []api.Function) int {
	passed := slices.ContainsFunc(l.uses, func(use span) bool {
		callee, _ := p.argument(use.first)
		return slices.ContainsFunc(functions, func(f api.Function) bool { return api.Unqualified(f.Name) == callee })
	})
	if passed || l.named {
		return 1
	}
	return 0
}

// isFormat reports whether a literal comes just before the variable arguments of a call to the library. It then says what
// those are, and any other would make the call a misuse.
func (p program) isFormat(l literal, functions []api.Function) bool {
	return slices.ContainsFunc(l.uses, func(use span) bool {
		callee, position := p.argument(use.first)
		return slices.ContainsFunc(functions, func(f api.Function) bool {
			return f.Variadic && position == len(f.Params)-1 && api.Unqualified(f.Name) == callee
		})
	})
}
