package dashboard

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"harrow/internal/fuzz/cover"
	"harrow/internal/library/api"
	"harrow/internal/state/store"
)

// The drawing, in pixels.
const (
	nodeHeight = 26
	rowHeight  = nodeHeight + 8
	columnGap  = 32
	letter     = 7.3 // the width of one, in the labels' font
	padding    = 48  // around a label, with room for its percentage
)

const (
	maxNodes = 120
	maxLabel = 36 // characters
)

// graphPage draws each function once, beside the caller that is nearest to the root.
type graphPage struct {
	Root, ID      string
	Nodes         []*node
	Width, Height int
	Hidden        int // functions that did not fit

	columns []int // their widths
}

type node struct {
	Name, Link        string
	Lines, LinesTotal int
	X, Y, Width       int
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

func (v *visit) graph() (graphPage, error) { return v.draw(v.query.Get("id")) }

// draw lays out the graph of the function with an ID.
func (v *visit) draw(id string) (p graphPage, err error) {
	c, t, err := v.terrain()
	if err != nil {
		return p, err
	}
	graph := c.index.Definitions
	root := c.definition(id)
	if root < 0 {
		return p, store.ErrNotFound
	}
	p.Root, p.ID = graph[root].Name, id
	v.title = "Calls from " + p.Root

	order, drawn := []int{root}, map[int]bool{root: true}
	p.Nodes = []*node{newNode(c, t.Report, graph[root])}
	for i := 0; i < len(order); i++ {
		for _, callee := range graph[order[i]].Calls {
			switch caller := p.Nodes[i]; {
			case drawn[callee]:
			case len(order) < maxNodes || i == 0:
				n := newNode(c, t.Report, graph[callee])
				order, p.Nodes, caller.callees, drawn[callee] = append(order, callee), append(p.Nodes, n), append(caller.callees, n), true
			case !v.site.static: // which would need a page for every function
				caller.Deeper = graphLink(graph[order[i]].Symbol)
			}
		}
	}
	p.Hidden = len(graph.Reach(graph[root].Symbol)) - len(order)
	p.measure(p.Nodes[0], 0)
	p.arrange(p.Nodes[0], 0, 1)
	return p, nil
}

// definition returns the place in the call graph of the function with an ID, or -1.
func (c *code) definition(id string) int {
	return slices.IndexFunc(c.index.Definitions, func(d api.Definition) bool { return fileID(d.Symbol) == id })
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

// measure makes each column as wide as its longest label.
func (p *graphPage) measure(n *node, column int) {
	if column == len(p.columns) {
		p.columns = append(p.columns, 0)
	}
	p.columns[column] = max(p.columns[column], padding+int(letter*float64(utf8.RuneCountInString(n.Label()))))
	for _, callee := range n.callees {
		p.measure(callee, column+1)
	}
}

// arrange puts a function on the next free row, which its first callee shares.
func (p *graphPage) arrange(n *node, column, x int) {
	n.X, n.Y, n.Width = x, p.Height+1, p.columns[column]
	right := x + n.Width
	p.Width = max(p.Width, right+columnGap)
	if len(n.callees) == 0 {
		p.Height += rowHeight
	}
	for _, callee := range n.callees {
		p.arrange(callee, column+1, right+columnGap)
		from, to := n.Y+nodeHeight/2, callee.Y+nodeHeight/2
		callee.Edge = fmt.Sprintf("M%d %dH%d", right, to, callee.X)
		if from != to {
			callee.Edge = fmt.Sprintf("M%d %dV%dq0 8 8 8H%d", right+columnGap/2, from, to-8, callee.X)
		}
	}
}

func (*node) Height() int { return nodeHeight }
