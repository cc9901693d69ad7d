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

	"harrow/internal/base/progress"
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
	code := &program{bodies: map[string]*body{}, tables: map[string]*body{}}
	units := slices.DeleteFunc(slices.Clone(lib.Units), func(u build.Unit) bool { return u.Language != build.C && u.Language != build.CXX })
	task := progress.Begin(ctx, "reading the code", len(units)+1)
	defer task.End()
	finish := task.Part("the public headers")
	users, err := readUsers(box, lib)
	if err != nil {
		return nil, err
	}
	if err := c.readHeaders(ctx, index, code, users); err != nil {
		return nil, err
	}
	finish()
	if err := c.readUnits(ctx, task, units, newConstantTable(index), code, min(max(jobs, 1), maxReaders)); err != nil {
		return nil, err
	}
	index.implement(code)
	index.join(code)
	index.Usage = readUsage(users, index)
	return index, nil
}

// readHeaders reads the public declarations, and the functions that are defined in the headers.
func (c *clang) readHeaders(ctx context.Context, index *Index, code *program, users []user) error {
	macros, text, err := c.preprocess(ctx)
	if err != nil {
		return err
	}
	index.Macros = macros
	h := headers{
		index: index, types: newTypeTable(), unnamed: map[uint64]*node{}, declared: map[string]bool{}, defaults: map[place]*node{},
		text: &sourceText{c.box, c.lib.Tree.Root(), map[string][]string{}},
	}
	var instances []instance
	if c.lib.Language == build.CXX && len(c.lib.Units) == 0 { // a compiled library has its own functions to call
		instances = findInstances(text)
	}
	for _, i := range instances {
		h.types.instances[i.scope+i.template], h.types.tags[i.scope+i.alias] = i.scope+i.alias, Struct
	}
	var calls []templateCall
	if c.lib.Language == build.CXX {
		calls = templateCalls(findTemplates(text), users)
	}
	j, err := c.headerJob("probes", instantiations(instances)+callers(calls)+probes(macros))
	if err != nil {
		return err
	}
	// Bodies are read with the values of the macros, which come last.
	var deferred []func(*unit)
	err = c.syntax(ctx, j, nil, func(scope string, n *node) {
		if n.declarationDetail != nil && strings.HasPrefix(n.name, callPrefix) {
			deferred = append(deferred, func(u *unit) { h.templateCall(calls, u, n) })
			return
		}
		h.visit(scope, n)
		dropPatterns(n)
		deferred = append(deferred, func(u *unit) { u.visit(scope, n) })
	}, func() {})
	groupMacros(index.Macros)
	u := newUnit(newConstantTable(index))
	for _, visit := range deferred {
		visit(u)
	}
	code.add(u)
	return err
}

// dropPatterns frees the bodies of templates that are not instantiated.
func dropPatterns(n *node) {
	if n.declarationDetail == nil {
		return
	}
	if isFunction(n) && n.symbol == "" {
		n.inner = nil
	}
	for _, member := range n.inner {
		dropPatterns(member)
	}
}

// maxBatch bounds the files that one clang reads, since it frees nothing between them.
const maxBatch = 16

// batches groups the units of C that have the same options.
func batches(units []build.Unit, parallel int) (all [][]build.Unit) {
	size := min(maxBatch, (len(units)+parallel-1)/parallel)
	for _, u := range units {
		at := slices.IndexFunc(all, func(b []build.Unit) bool {
			return len(b) < size && u.Language == build.C && b[0].Language == build.C && b[0].WorkDir == u.WorkDir && slices.Equal(parseFlags(b[0].Flags), parseFlags(u.Flags))
		})
		if at < 0 {
			at, all = len(all), append(all, nil)
		}
		all[at] = append(all[at], u)
	}
	return all
}

func (c *clang) readUnits(ctx context.Context, task *progress.Task, units []build.Unit, constants *constantTable, code *program, parallel int) error {
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallel)
	for _, batch := range batches(units, parallel) {
		group.Go(func() error {
			var others []string // which clang reads before the job's own file
			for _, other := range batch[:len(batch)-1] {
				others = append(others, c.unitJob(other).path)
			}
			u, finish, next := newUnit(constants), task.Part(batch[0].File), 1
			return c.syntax(ctx, c.unitJob(batch[len(batch)-1]), others, func(scope string, n *node) { u.visit(scope, n) }, func() {
				mu.Lock()
				defer mu.Unlock()
				code.add(u)
				if finish(); next < len(batch) {
					u, finish, next = newUnit(constants), task.Part(batch[next].File), next+1
				}
			})
		})
	}
	return group.Wait()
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
		f.Returns, f.NoReturn = s.returns, f.NoReturn || code.bodies[f.Symbol].aborts && !f.Pure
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
			if facts.optional[field.Name] && field.Type.Pointers > 0 {
				r.Fields[i].Facts.Uses = NullChecked
			}
		}
	}
	x.tellHandles(code)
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
