package dashboard

import (
	htmltemplate "html/template"
	"path"
	"regexp"
	"strings"
	"text/template"

	"harrow/internal/flow/report"
	"harrow/internal/library/api"
	"harrow/internal/state/store"
)

// wholeGraph is the ID under which all of the library's calls are offered.
const wholeGraph = "all"

var (
	drawing = htmltemplate.Must(htmltemplate.New("graph.svg").Funcs(htmltemplate.FuncMap{"share": share}).ParseFS(embedded, "templates/graph.svg"))
	dot     = template.Must(template.New("graph.dot").Funcs(template.FuncMap{"text": dotText}).ParseFS(embedded, "templates/graph.dot"))

	dotEscapes  = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	notFileName = regexp.MustCompile(`\W+`)
)

func dotText(text string) string { return dotEscapes.Replace(report.Line(text)) }

// colours are a node's in a file, which has no style sheet.
type colours struct{ Fill, Line string }

func (n *node) Colours() colours {
	return map[string]colours{
		"hit": {"#e8f2ee", "#18714f"}, "partial": {"#f7f0e1", "#8f5f00"}, "missed": {"#f9ecea", "#b9352b"}, "unmeasured": {"#f4f4f2", "#a3aaa5"},
	}[n.Class()]
}

// graphFile returns ID.svg, which is the page's drawing, or ID.dot, which has every call.
func (v *visit) graphFile() (file attachment, err error) {
	format := path.Ext(v.part("name"))
	id := strings.TrimSuffix(v.part("name"), format)
	var root string
	var text strings.Builder
	switch format {
	case ".svg":
		p, err := v.draw(id)
		if err != nil {
			return file, err
		}
		if root, err = p.Root, drawing.Execute(&text, p); err != nil {
			return file, err
		}
	case ".dot":
		g, err := v.calls(id)
		if err != nil {
			return file, err
		}
		if root, err = g.Name, dot.Execute(&text, g); err != nil {
			return file, err
		}
	default:
		return file, store.ErrNotFound
	}
	return attachment{notFileName.ReplaceAllString(root, "_") + format, report.Printable(text.String())}, nil
}

type callGraph struct {
	Name      string
	Functions []caller
}

type caller struct {
	*node
	Number int // its place in the library's graph
	Calls  []int
}

func (v *visit) calls(id string) (g callGraph, err error) {
	c, t, err := v.terrain()
	if err != nil {
		return g, err
	}
	graph, reached := c.index.Definitions, map[*api.Definition]bool{}
	if g.Name = v.ws.Name; id != wholeGraph {
		root := c.definition(id)
		if root < 0 {
			return g, store.ErrNotFound
		}
		g.Name = graph[root].Name
		for _, definition := range graph.Reach(graph[root].Symbol) {
			reached[definition] = true
		}
	}
	for i := range graph {
		if id == wholeGraph || reached[&graph[i]] {
			g.Functions = append(g.Functions, caller{newNode(c, t.Report, graph[i]), i, graph[i].Calls})
		}
	}
	return g, nil
}
