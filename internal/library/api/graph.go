package api

// Definition is a function with a body in the library.
type Definition struct {
	Name      string `json:"name"`   // qualified, without parameters
	Symbol    string `json:"symbol"` // unique in the library
	File      string `json:"file"`
	FirstLine int    `json:"first_line"`
	LastLine  int    `json:"last_line"`
	// Digest changes with the function's code, macros expanded, and not with its place, layout or comments.
	Digest string `json:"digest,omitempty"`
	// Calls holds the positions in the graph of the functions that it calls, takes the
	// address of, or may find in a table that it mentions.
	Calls    []int    `json:"calls,omitempty"`
	External []string `json:"external,omitempty"` // called, but defined elsewhere or known only as a pointer's name
	Fields   []string `json:"fields,omitempty"`   // the members of public records that it touches
	Strings  []string `json:"strings,omitempty"`  // the keywords in it and in the tables that it mentions
}

// Lines returns the length of the definition.
func (d *Definition) Lines() int { return d.LastLine - d.FirstLine + 1 }

// Graph is the call graph of a library.
type Graph []Definition

// Reach returns the definitions that the given ones may run, themselves included, nearest
// first. They are given by name or symbol; a name stands for all its overloads.
func (g Graph) Reach(names ...string) []*Definition {
	wanted := map[string]bool{}
	for _, name := range names {
		wanted[name] = true
	}
	seen := make([]bool, len(g))
	var reached []*Definition
	visit := func(i int) {
		if !seen[i] {
			seen[i] = true
			reached = append(reached, &g[i])
		}
	}
	for i := range g {
		if wanted[g[i].Name] || wanted[g[i].Symbol] {
			visit(i)
		}
	}
	for next := 0; next < len(reached); next++ {
		for _, callee := range reached[next].Calls {
			visit(callee)
		}
	}
	return reached
}

// At returns the definition that holds a line of a file, or nil.
func (g Graph) At(file string, line int) *Definition {
	for i := range g {
		if d := &g[i]; d.File == file && d.FirstLine <= line && line <= d.LastLine {
			return d
		}
	}
	return nil
}

// Reach is [Graph.Reach], and also takes the IDs of public functions.
func (x *Index) Reach(names ...string) []*Definition {
	symbols := make([]string, len(names))
	for i, name := range names {
		symbols[i] = name
		for j := range x.Functions {
			if x.Functions[j].ID == name {
				symbols[i] = x.Functions[j].Symbol
			}
		}
	}
	return x.Definitions.Reach(symbols...)
}
