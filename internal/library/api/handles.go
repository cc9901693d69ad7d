package api

import (
	"regexp"
	"strings"
)

var (
	namedPointer = regexp.MustCompile(`^(?:const )?(?:struct )?(\w+) \*(?:const)?$`)
	integerName  = regexp.MustCompile(`(?i)int\d|byte$|char$`) // a library's own name for a number
)

// view notes the type as which a function treats a variable, if it is the first that says anything.
func (l *lowering) view(value []term, printed string) {
	if len(value) != 1 || value[0].root != variable || value[0].route != same || l.views[value[0].index] != "" {
		return
	}
	if m := namedPointer.FindStringSubmatch(printed); m != nil && !integerName.MatchString(m[1]) {
		if _, plain := builtin(m[1]); !plain {
			if l.views == nil {
				l.views = map[int]string{}
			}
			l.views[value[0].index] = m[1]
		}
	}
}

// viewOf returns the type that a value really points to, as far as a body or its callees show.
func (p *program) viewOf(b *body, value []term, depth int) (view string) {
	const maxDepth = 4
	for _, t := range value {
		switch {
		case view != "" || t.route != same || depth > maxDepth:
		case t.root == callResult:
			if callee := p.bodies[b.calls[t.index].callee.symbol]; callee != nil {
				view = p.viewOf(callee, callee.results, depth+1)
			}
		case t.root == variable:
			view = p.viewOfVariable(b, t.index, depth)
		}
	}
	return view
}

func (p *program) viewOfVariable(b *body, index, depth int) string {
	view := b.views[index]
	for _, bound := range b.binds {
		if view == "" && bound.variable == index {
			view = p.viewOf(b, bound.value, depth+1)
		}
	}
	for _, c := range b.calls {
		for i, arg := range c.args {
			if callee := p.bodies[c.callee.symbol]; view == "" && callee != nil && i < len(callee.params) && len(arg) == 1 && arg[0] == (term{root: variable, index: index}) {
				view = p.viewOf(callee, []term{{root: variable, index: i}}, depth+1)
			}
		}
	}
	return view
}

// tellHandles finds the kinds of handle that the headers spell alike, as pointers to void. The
// kinds are the types that public functions allocate and hand out in that guise.
func (x *Index) tellHandles(code *program) {
	made := map[string]bool{}
	kinds := map[string]map[string]bool{} // by the innermost typedef
	alias := func(t Type) string { return strings.Join(t.Aliases[max(len(t.Aliases)-1, 0):], "") }
	for _, f := range x.Functions {
		if b := code.bodies[f.Symbol]; b != nil && f.Result.Base == Void && f.Result.Pointers > 0 && f.Returns.Fresh {
			if view := code.viewOf(b, b.results, 0); view != "" {
				set := kinds[alias(f.Result)]
				include(&set, view)
				made[view], kinds[alias(f.Result)] = true, set
			}
		}
	}
	tell := func(t *Type, b *body, value []term) {
		ownName := alias(*t) != "" && len(kinds[alias(*t)]) == 1 && t.Pointers == 1
		if t.Base != Void || t.Pointers == 0 || ownName || kinds[alias(*t)] == nil {
			return
		}
		if view := code.viewOf(b, value, 0); made[view] {
			t.Pointee, t.Pointers = view, 1
		}
	}
	for i := range x.Functions {
		f := &x.Functions[i]
		if b := code.bodies[f.Symbol]; b != nil && len(b.params) == len(f.Params) {
			tell(&f.Result, b, b.results)
			for j := range f.Params {
				tell(&f.Params[j].Type, b, []term{{root: variable, index: j}})
			}
		}
	}
}
