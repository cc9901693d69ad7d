// Package csource is the one printer of Programs. It writes a grammar as a harness, a straight
// Program as a plain file in the library's own words, and values as the thunks of an executor.
//
// A harness learns at run time what it owns, with the helpers of c/runtime.txtar. A plain file needs
// none, since there the printer knows. Helpers, headers and definitions are added as the values
// that need them are printed, and each line remembers where it came from.
package csource

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/rogpeppe/go-internal/txtar"

	"harrow/internal/base/ctext"
	"harrow/internal/usage/prog"
)

// Source is a printed file.
type Source struct {
	Text    string
	Origins []Origin // of its lines, from the first
}

// Origin says what a line was printed for.
type Origin struct {
	Definition string       // the rule, routine or list that it is in
	Case       *prog.Case   // the production that it is in
	Calls      []string     // the functions that it calls
	Users      []*prog.Case // the productions that need its definition
}

// At returns the origin of a line, counting from 1.
func (s Source) At(line int) Origin {
	if line < 1 || line > len(s.Origins) {
		return Origin{}
	}
	return s.Origins[line-1]
}

// ErrUnprintable means that a Program has something for which the kind of file has no words.
var ErrUnprintable = errors.New("the program cannot be printed")

var (
	//go:embed c/frames.tmpl
	files embed.FS
	//go:embed c/runtime.txtar
	runtime []byte

	frames  = template.Must(template.ParseFS(files, "c/frames.tmpl"))
	helpers = txtar.Parse(runtime).Files
)

// printer prints one file.
type printer struct {
	checksOutputs bool // as a harness does

	*prog.Grammar
	plain *plain // nil if ownership is tracked at run time
	cells bool   // the shared variables lie in the executor

	needed      map[string]bool   // helpers, headers in angle brackets, and shared variables
	reserved    map[string]bool   // names that no local may have
	literals    map[string]string // the names of long ones
	definitions []*definition     // each after those that it uses
	err         error

	frame
}

// frame is the state of the definition that is being printed.
type frame struct {
	within     *definition
	production *prog.Case
	scope      map[string]expr // by the Program's names
	choices    string          // the pointer to them
	leave      string          // the statement that ends it
	out        []node
	called     []string // since the last statement
}

// definition is something at the top level of a file.
type definition struct {
	name  string
	nodes []node
	users []*prog.Case
	uses  []*definition
}

const keywords = `arg at thing thunk main auto bool break case catch char class close const continue default delete do double else enum
	errno exit explicit export extern false float for free friend goto if inline int long malloc memcpy namespace new operator private
	protected public register restrict return short signed static stderr stdin stdout struct switch template this throw true try
	typedef typename union unsigned using virtual void volatile while`

func newPrinter(g *prog.Grammar) *printer {
	p := &printer{Grammar: g, literals: map[string]string{}, needed: map[string]bool{}, reserved: map[string]bool{}, frame: frame{scope: map[string]expr{}}}
	reserve := func(text string) {
		for name := range ctext.Identifiers(text) {
			p.reserved[name] = true
		}
	}
	reserve(keywords)
	for _, helper := range helpers {
		reserve(strings.Fields(helper.Name)[0])
	}
	for _, f := range g.Functions {
		if reserve(f.Result.Spelling); f.Form != prog.Method {
			reserve(f.Name)
		}
		for _, param := range f.Params {
			reserve(param.Type.Spelling)
		}
	}
	for _, v := range g.Variables {
		reserve(v.Name)
	}
	for _, r := range slices.Concat(g.Routines, g.Rules) {
		reserve(r.Name)
	}
	return p
}

func (p *printer) refuse(what any) {
	p.err = cmp.Or(p.err, fmt.Errorf("%w: it has %v", ErrUnprintable, what))
}

// need asks for a helper or a header, and returns its name.
func (p *printer) need(name string) string {
	p.needed[name] = true
	for _, helper := range helpers {
		if names := strings.Fields(helper.Name); names[0] == name {
			for _, other := range names[1:] {
				p.need(other)
			}
		}
	}
	return name
}

// define prints a definition unless it is there, notes who uses it, and returns its name.
func (p *printer) define(name string, write func()) string {
	at := slices.IndexFunc(p.definitions, func(d *definition) bool { return d.name == name })
	if at < 0 {
		d, outer := &definition{name: name}, p.frame
		p.frame = frame{within: d, scope: map[string]expr{}, choices: "arg", leave: "return;"}
		write()
		d.nodes, p.frame = p.out, outer
		at, p.definitions = len(p.definitions), append(p.definitions, d)
	}
	if d := p.definitions[at]; p.production != nil {
		d.users = append(d.users, p.production)
	} else if p.within != nil {
		p.within.uses = append(p.within.uses, d)
	}
	return name
}

// local returns a name like the hint that hides nothing.
func (p *printer) local(hint string) string {
	if hint = ctext.Snake(hint); hint == "" || hint[0] <= '9' {
		hint = "value" + hint
	}
	name := hint
	for n := 2; p.reserved[name] || p.scope[localMark+name].text != ""; n++ {
		name = fmt.Sprint(hint, n)
	}
	p.scope[localMark+name] = expr{text: name}
	return name
}

// localMark sets the names that are printed apart from those of the Program, in a scope.
const localMark = "="

// nested returns the statements of a block.
func (p *printer) nested(write func()) []node {
	out, scope := p.out, p.scope
	p.out, p.scope = nil, maps.Clone(scope)
	write()
	inner := p.out
	p.out, p.scope = out, scope
	return inner
}

// file collects lines.
type file struct {
	lines   []string
	origins []Origin
}

func (f *file) text(text string) {
	for line := range strings.Lines(text) {
		f.lines, f.origins = append(f.lines, strings.TrimSuffix(line, "\n")), append(f.origins, Origin{})
	}
}

// gap adds an empty line, unless there is one.
func (f *file) gap() {
	if len(f.lines) > 0 && f.lines[len(f.lines)-1] != "" {
		f.text("\n")
	}
}

func (p *printer) framed(f *file, name string, data any) {
	var text strings.Builder
	p.err = cmp.Or(p.err, frames.ExecuteTemplate(&text, name, data))
	f.text(text.String())
}

func (p *printer) includes(f *file) {
	if p.needed[gnu] && !p.CXX { // C++ has it anyway
		f.text("#define _GNU_SOURCE 1") // as -D would, so that the two do not clash
	}
	for _, name := range slices.Sorted(maps.Keys(p.needed)) {
		if name[0] == '<' {
			f.text("#include " + name)
		}
	}
	for _, name := range p.Includes {
		f.text("#include <" + name + ">")
	}
	if f.gap(); p.Namespace != "" {
		f.text("using namespace " + p.Namespace + ";")
	}
}

// gnu is needed by what the C library declares only with _GNU_SOURCE.
const gnu = "gnu"

// body adds the helpers, the shared variables and the definitions.
func (p *printer) body(f *file) {
	for _, helper := range helpers {
		name, text := strings.Fields(helper.Name)[0], string(helper.Data)
		if !p.needed[name] {
			continue
		}
		if strings.HasPrefix(text, "/*") {
			f.gap()
		}
		if f.text(text); name == "payload" && p.needed[prog.Second] {
			f.text("static byte_span " + prog.Second + ";")
		}
	}
	if p.plain == nil {
		f.gap()
	}
	for _, v := range p.Variables {
		if v.Pool && p.needed[v.Name] {
			f.text(fmt.Sprintf("static object_pool<%s> %s;", v.Type.Spelling, v.Name))
		} else if p.needed[v.Name] && v.Name != prog.Second {
			f.text("static " + declare(v.Type.Spelling, v.Name) + ";")
		}
	}
	for _, d := range slices.Backward(p.definitions) {
		for _, used := range d.uses {
			used.users = append(used.users, d.users...)
		}
	}
	long := false
	for _, d := range p.definitions {
		var own file
		own.nodes(d.nodes, 0, Origin{Definition: d.name, Users: d.users})
		if p.plain == nil && (long || len(own.lines) > 1) || d.name == "main" {
			f.gap()
		}
		f.lines, f.origins, long = append(f.lines, own.lines...), append(f.origins, own.origins...), len(own.lines) > 1
	}
}

func (p *printer) finish(f *file) (Source, error) {
	return Source{strings.TrimRight(strings.Join(f.lines, "\n"), "\n") + "\n", f.origins}, p.err
}

// linkage precedes the definition of a function that C calls.
func (p *printer) linkage() string {
	if p.CXX {
		return `extern "C" `
	}
	return ""
}
