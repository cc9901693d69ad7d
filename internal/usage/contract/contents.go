package contract

import (
	"slices"

	"harrow/internal/library/api"
)

// Content is memory that a call leaves in the caller's struct, or in a struct within that.
type Content struct {
	Member  string `json:"member,omitempty"` // the path to the inner struct, such as "output.alpha"
	Release string `json:"release"`          // the function that frees what that struct holds
}

// leftInStruct: a function that allocates, and writes to a struct of the caller's, may leave its
// result there. It goes back to the function whose body empties that struct, or a member of it.
func (in *inference) leftInStruct(f *Function) {
	lends := f.Param(Handle) != nil && !f.Parses // what it writes may point into its object
	if lends || f.Role == Destroy || !in.calls(f, api.Allocates) {
		return
	}
	for i := range f.Params {
		p := &f.Params[i]
		preset := in.presetOf(p.Type.Name)
		known := p.Kind == Filled || p.Kind == Out
		if !known && (p.Kind != "" || preset == nil) || preset == f || p.Type.Pointers != 1 || p.Type.Const || !p.is(api.Written) || p.is(api.Freed|api.Indexed) {
			continue
		}
		if p.Contents = in.contentsOf(p.Type, "", f); len(p.Contents) > 0 && !known { // it was not safe to pass until now
			in.fill(f, p, in.record(p.Type.Name), preset)
		}
	}
}

func (in *inference) contentsOf(t api.Type, member string, maker *Function) (contents []Content) {
	r := in.record(t.Name)
	if r == nil || t.Base != api.Struct || r.Class || r.Union {
		return nil
	}
	emptiers := slices.DeleteFunc(slices.Clone(in.Functions), func(g *Function) bool {
		if g == maker || len(g.Params) != 1 {
			return true
		}
		p := &g.Params[0]
		return p.Type.Name != t.Name || p.Type.Pointers != 1 || !p.is(api.ContentFreed) || p.is(api.Freed) || g.Role != Destroy && in.calls(g, api.Allocates)
	})
	if len(emptiers) > 0 {
		best := max(0, slices.IndexFunc(emptiers, func(g *Function) bool { return g.Role == Destroy }))
		return []Content{{member, emptiers[best].ID}}
	}
	for _, field := range r.Fields {
		if field.Name != "" && field.Type.Pointers == 0 && !field.Type.Array && !field.Type.Reference {
			contents = append(contents, in.contentsOf(field.Type, when(member != "", member+".")+field.Name, maker)...)
		}
	}
	return contents
}
