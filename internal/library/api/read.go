package api

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/ianlancetaylor/demangle"
	"golang.org/x/sync/errgroup"

	"harrow/internal/base/sandbox"
	"harrow/internal/base/toolchain"
	"harrow/internal/library/build"
)

// maxReaders bounds memory: each reader holds one function's syntax tree.
const maxReaders = 4

// Read indexes a built library, running clang on up to jobs files at once.
func Read(ctx context.Context, box *sandbox.Box, tools toolchain.Tools, lib *build.Library, jobs int) (index *Index, err error) {
	scratch, err := box.Scratch("index")
	if err != nil {
		return nil, err
	}
	defer box.Discard(scratch, &err)
	c := &clang{box: box, tools: tools, lib: lib, scratch: scratch, precompiled: map[string][]string{}}

	index = &Index{Language: lib.Language, Includes: includes(lib), Flags: lib.Flags}
	if err := c.readHeaders(ctx, index); err != nil {
		return nil, err
	}
	code, err := c.readUnits(ctx, newConstantTable(index), jobs)
	if err != nil {
		return nil, err
	}
	index.implement(code)
	index.join(code)
	index.Usage, err = readUsage(box, lib, index)
	return index, err
}

func (c *clang) readHeaders(ctx context.Context, index *Index) (err error) {
	if index.Macros, err = c.macros(ctx); err != nil {
		return err
	}
	j, err := c.headerJob("probes", probes(index.Macros))
	if err != nil {
		return err
	}
	h := headers{
		index: index, types: newTypeTable(), unnamed: map[uint64]*node{}, declared: map[string]bool{},
		text: &sourceText{c.box, c.lib.Tree.Root(), map[string][]string{}},
	}
	if err := c.syntax(ctx, j, h.visit); err != nil {
		return err
	}
	groupMacros(index.Macros)
	return nil
}

func (c *clang) readUnits(ctx context.Context, constants *constantTable, parallel int) (*program, error) {
	inline, err := c.headerJob("inline", "") // some functions are defined only in the headers
	if err != nil {
		return nil, err
	}
	jobs := []job{inline}
	for _, u := range c.lib.Units {
		if u.Language == build.C || u.Language == build.CXX {
			jobs = append(jobs, c.unitJob(u))
		}
	}
	code := &program{bodies: map[string]*body{}, tables: map[string]*body{}}
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(min(max(parallel, 1), maxReaders))
	for _, j := range jobs {
		group.Go(func() error {
			u := newUnit(constants)
			if err := c.syntax(ctx, j, u.visit); err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			code.add(u)
			return nil
		})
	}
	return code, group.Wait()
}

// join drops what is declared but not built, and adds what the bodies show to the rest.
func (x *Index) join(code *program) {
	x.Functions = slices.DeleteFunc(x.Functions, func(f Function) bool { return f.Symbol != "" && code.bodies[f.Symbol] == nil })
	x.Globals = slices.DeleteFunc(x.Globals, func(g Global) bool { return code.tables["&"+Unqualified(g.Name)] == nil })
	for i, g := range x.Globals {
		if mentions := code.tables["&"+Unqualified(g.Name)].mentions; g.Type.Pointers == 1 && len(mentions) == 1 {
			x.Globals[i].Initial = mentions[0].name
		}
	}
	identify(x.Functions)

	bodies := code.sorted()
	facts, constants := solve(bodies), newConstantTable(x)
	public := func(names map[string]bool) []string {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(names)), func(name string) bool { return !constants.isPublic(name) })
	}
	for i := range x.Functions {
		f := &x.Functions[i]
		s := facts.summaries[f.Symbol]
		if s == nil {
			continue
		}
		f.Returns = s.returns
		// A callee may keep it in an argument of its own, which is nothing to a caller that passes no memory to write.
		f.Returns.Kept = f.Returns.Kept && slices.ContainsFunc(f.Params, func(p Param) bool { return !p.Type.IsScalar() && (!p.Type.Const || !p.Type.IsBytes()) })
		hidden := len(s.params) - len(f.Params) // a constructor's this
		for j := range f.Params {
			if hidden < 0 {
				break
			}
			p, found := &f.Params[j], s.params[j+hidden]
			p.Name = cmp.Or(p.Name, code.bodies[f.Symbol].params[j+hidden])
			if p.Facts = (ParamFacts{found.uses, public(found.constants)}); len(p.Facts.Constants) == 0 {
				p.Facts.Constants = public(facts.testedIn(found.fields))
			}
		}
	}
	fields := map[string]bool{}
	for _, r := range x.Records {
		for i, field := range r.Fields {
			fields[field.Name] = true
			r.Fields[i].Facts.Constants = public(facts.tested[field.Name])
		}
	}
	x.Definitions = code.graph(bodies, fields)
}

// testedIn returns the constants that any of the fields is tested against.
func (f *flow) testedIn(fields map[string]bool) map[string]bool {
	constants := map[string]bool{}
	for field := range fields {
		maps.Copy(constants, f.tested[field])
	}
	return constants
}

// qualifiedName also finds the class of a method that is defined outside it.
func qualifiedName(scope string, n *node) string {
	if strings.HasPrefix(n.symbol, "_Z") {
		return demangle.Filter(n.symbol, demangle.NoParams, demangle.NoTemplateParams, demangle.NoClones)
	}
	return scope + n.name
}

func unique[T cmp.Ordered](values []T) []T {
	slices.Sort(values)
	return slices.Compact(values)
}
