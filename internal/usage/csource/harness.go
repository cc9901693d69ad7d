package csource

import (
	"slices"
	"strings"

	"harrow/internal/usage/layout"
	"harrow/internal/usage/prog"
)

// page is what the frames of a file are given.
type page struct {
	layout.Layout
	Subject, Linkage string
	Divides          bool
}

// Harness prints the grammar of a layout as a harness for libFuzzer and its kin.
func Harness(l layout.Layout) (Source, error) {
	p, f := newPrinter(l.Grammar), &file{}
	about := page{Layout: l, Subject: p.Subject, Linkage: p.linkage()}
	p.need("<stdint.h>")
	if l.TrailerSize() == 0 {
		p.scope[localMark+"data"], p.scope[localMark+"size"] = expr{text: "data"}, expr{text: "size"}
		p.plainFunction(about.Linkage+"int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)", Test{Careful: true})
		p.framed(f, "minimal", about)
		p.includes(f)
		p.body(f)
		return p.finish(f)
	}
	p.checksOutputs = true
	p.needRuntime()
	p.need("payload")
	p.define("run_input", func() {
		body := p.nested(p.block(p.Steps))
		p.add(node{kind: section, text: "static void run_input(const uint8_t *arg)", body: append(p.nested(p.reset), body...)})
	})
	if about.Divides = p.Variable(prog.Second) != nil; about.Divides {
		p.need("divide_payload")
		p.need(prog.Second)
	}
	p.framed(f, "harness", about)
	p.includes(f)
	p.framed(f, "sizes", about)
	f.gap()
	p.body(f)
	f.gap()
	p.framed(f, "entry", about)
	return p.finish(f)
}

func (p *printer) needRuntime() {
	for _, name := range []string{gnu, "<stdint.h>", "<stdio.h>", "<stdlib.h>", "<string.h>", "owned"} {
		p.need(name)
	}
}

// reset clears the shared variables, those of one type in one statement.
func (p *printer) reset() {
	var types []string
	alike := map[string][]string{}
	for _, v := range p.Variables {
		name, spelling := v.Name, v.Type.Spelling
		if v.Pool {
			name, spelling = name+".size", "size_t"
		}
		if p.needed[v.Name] && !v.Lasting && v.Name != prog.Second {
			if alike[spelling] = append(alike[spelling], name); !slices.Contains(types, spelling) {
				types = append(types, spelling)
			}
		}
	}
	for _, spelling := range types {
		zero := "0"
		if v := p.Variable(alike[spelling][0]); v != nil && v.Type.Class == prog.Pointer {
			zero = p.value(prog.Null).text
		}
		p.say("%s = %s;", strings.Join(alike[spelling], " ="+soft), zero)
	}
}
