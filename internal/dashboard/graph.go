package dashboard

import (
	"fmt"
	"slices"

	"harrow/internal/api"
	"harrow/internal/cover"
	"harrow/internal/store"
)

// The drawing, in pixels.
const (
	nodeWidth, nodeHeight = 216, 26
	columnWidth           = nodeWidth + 44
	rowHeight             = nodeHeight + 8
	maxNodes              = 120
	maxLabel              = 24 // characters
)

// graphPage draws each function once, beside the caller that is nearest to the root.
type graphPage struct {
	Root          string
	Nodes         []*node
	Width, Height int
	Hidden        int // functions that did not fit
}

type node struct {
	Name, Link        string
	Lines, LinesTotal int
	X, Y              int
	Edge              string // the path from its caller
	Deeper            string // the graph that starts here, if some of its callees are not drawn

	callees []*node
}

func (n *node) Label() string {
	if name := []rune(n.Name); len(name) > maxLabel {
		return "…" + string(name[len(name)-maxLabel+1:]) // prefixes and namespaces say least
	}
	return n.Name
}

func (n *node) Class() string {
	switch {
	case n.LinesTotal == 0:
		return "unmeasured"
	case n.Lines == 0:
		return "missed"
	case n.Lines < n.LinesTotal:
		return "partial"
	}
	return "hit"
}

func graphLink(symbol string) string { return "graph?id=" + fileID(symbol) }

func (v *visit) graph() (p graphPage, err error) {
	c, l, err := v.leads()
	if err != nil {
		return p, err
	}
	graph := c.index.Definitions
	root := slices.IndexFunc(graph, func(d api.Definition) bool { return fileID(d.Symbol) == v.query.Get("id") })
	if root < 0 {
		return p, store.ErrNotFound
	}
	p.Root = graph[root].Name
	v.title = "Calls from " + p.Root

	order, drawn := []int{root}, map[int]bool{root: true}
	p.Nodes = []*node{newNode(c, l.report, graph[root])}
	for i := 0; i < len(order); i++ {
		for _, callee := range graph[order[i]].Calls {
			switch caller := p.Nodes[i]; {
			case drawn[callee]:
			case len(order) < maxNodes || i == 0:
				n := newNode(c, l.report, graph[callee])
				order, p.Nodes, caller.callees, drawn[callee] = append(order, callee), append(p.Nodes, n), append(caller.callees, n), true
			case !v.site.static: // which would need a page for every function
				caller.Deeper = graphLink(graph[order[i]].Symbol)
			}
		}
	}
	p.Hidden = len(graph.Reach(graph[root].Symbol)) - len(order)
	p.arrange(p.Nodes[0], 1)
	return p, nil
}

func newNode(c *code, report cover.Report, d api.Definition) *node {
	n := &node{Name: d.Name, Link: c.place(d.File, d.FirstLine).Link}
	file, _ := report.File(d.File)
	for _, line := range file.Between(d.FirstLine, d.LastLine) {
		n.LinesTotal++
		if line.Hits > 0 {
			n.Lines++
		}
	}
	return n
}

// arrange puts a function on the next free row, which its first callee shares.
func (p *graphPage) arrange(n *node, x int) {
	n.X, n.Y = x, p.Height+1
	p.Width = max(p.Width, x+columnWidth)
	if len(n.callees) == 0 {
		p.Height += rowHeight
	}
	for _, callee := range n.callees {
		p.arrange(callee, x+columnWidth)
		from, bend, to := x+nodeWidth, (x+nodeWidth+callee.X)/2, callee.Y+nodeHeight/2
		callee.Edge = fmt.Sprintf("M%d %dH%d", from, to, callee.X)
		if callee.Y != n.Y {
			callee.Edge = fmt.Sprintf("M%d %dV%dq0 8 8 8H%d", bend, n.Y+nodeHeight/2, to-8, callee.X)
		}
	}
}

func (graphPage) NodeWidth() int  { return nodeWidth }
func (graphPage) NodeHeight() int { return nodeHeight }
