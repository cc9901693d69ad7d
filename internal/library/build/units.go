package build

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/library/source"
)

var (
	libraryFile    = regexp.MustCompile(`\.(a|so(\.\d+)*)$`)
	mainDefinition = regexp.MustCompile(`\bmain\s*\(`)
)

// chooseUnits picks the library's objects by their symbols, which works whatever the build
// did to pack them.
func (r *recording) chooseUnits(ctx context.Context, compiles []compile) ([]*object, error) {
	if err := r.compileMissing(ctx, compiles); err != nil {
		return nil, err
	}
	objects, err := r.readObjects(ctx, compiles)
	if err != nil {
		return nil, err
	}
	r.objects = objects
	pool := filter(objects, func(o *object) bool { return !o.hasMain() })
	members, err := r.members(ctx, r.installed, pool)
	if err != nil {
		return nil, err
	}
	if len(members) == 0 && !r.headersOnly { // without an installed library, nothing says that the build got to its end
		if err := r.checkFailures(compiles); err != nil {
			return nil, err
		}
		if !r.installsProgramOnly() {
			built := filter(r.files, func(name string) bool { return !source.IsExercise(name) })
			if members, err = r.members(ctx, built, pool); err != nil {
				return nil, err
			}
		}
	}
	if len(members) == 0 {
		members = r.unpacked(objects, pool)
	}
	if len(members) == 0 && r.recipe.System != Bare && !r.headersOnly { // which go on to try the headers alone
		return nil, r.fail(r.failed, "it compiled no library")
	}
	chosen := gather(members, pool)
	slices.SortStableFunc(chosen, func(a, b *object) int { return cmp.Compare(a.File, b.File) })
	return chosen, nil
}

// readObjects returns the objects, those most likely to be the library's first.
func (r *recording) readObjects(ctx context.Context, compiles []compile) ([]*object, error) {
	compiles = filter(compiles, func(c compile) bool { return !c.failed })
	table, err := r.readSymbols(ctx, collect(compiles, func(c compile) string { return c.output }))
	objects := collect(compiles, func(c compile) *object { return &object{c, table[c.output]} })
	exercise := func(o *object) bool {
		output, inside := r.Box.Within(r.tree.Root(), o.output)
		return source.IsExercise(o.File) || inside && source.InExerciseFolder(output)
	}
	// Code for a shared library may carry symbol versions, which a program cannot have.
	shared := func(o *object) bool { return slices.Contains(o.Flags, "-fPIC") }
	slices.SortStableFunc(objects, func(a, b *object) int {
		return cmp.Or(falseFirst(exercise(a), exercise(b)), falseFirst(shared(a), shared(b)), cmp.Compare(r.remoteness(a), r.remoteness(b)),
			cmp.Compare(a.File, b.File), cmp.Compare(a.output, b.output))
	})
	return objects, err
}

// remoteness is how deep a bare source lies. Of two that define the same, the deeper is the spare copy.
func (r *recording) remoteness(o *object) int {
	if !r.lib.Guessed() {
		return 0
	}
	return depth(strings.TrimPrefix(o.File, buildFolder+"/"))
}

// members returns the project's own objects that went into the libraries among the files.
func (r *recording) members(ctx context.Context, files []string, pool []*object) ([]*object, error) {
	libraries := collect(filter(files, libraryFile.MatchString), r.path)
	archives, err := r.readSymbols(ctx, filter(libraries, func(name string) bool { return path.Ext(name) == ".a" }))
	if err != nil {
		return nil, err
	}
	shared, err := r.readSymbols(ctx, filter(libraries, func(name string) bool { return path.Ext(name) != ".a" }), "--dynamic")
	if err != nil {
		return nil, err
	}
	var held [][]*object
	for _, library := range libraries {
		exported := map[string]bool{}
		for _, name := range slices.Concat(archives[library].strong, shared[library].strong) {
			exported[name] = true
		}
		held = append(held, filter(pool, func(o *object) bool {
			return slices.ContainsFunc(o.strong, func(name string) bool { return exported[name] })
		}))
	}
	// Whatever a library holds is library code, but a library of nothing but test code serves the tests.
	held = prefer(held, func(objects []*object) bool {
		return slices.ContainsFunc(objects, func(o *object) bool { return !source.InExerciseFolder(o.File) })
	})
	all := slices.Concat(held...)
	members := filter(pool, func(o *object) bool { return slices.Contains(all, o) })
	members = prefer(members, func(o *object) bool { return !source.IsVendored(o.File) })
	// A C++ unit may export nothing, and register itself from a static constructor.
	return append(members, filter(pool, func(o *object) bool {
		return o.Language == CXX && len(o.strong) == 0 && len(o.undefined) > 0 && !source.IsExercise(o.File) &&
			slices.ContainsFunc(members, func(m *object) bool { return path.Dir(m.output) == path.Dir(o.output) })
	})...), nil
}

// installsProgramOnly reports whether any libraries that were built only serve a program.
func (r *recording) installsProgramOnly() bool {
	return !slices.ContainsFunc(r.installed, source.IsHeader) &&
		slices.ContainsFunc(r.installed, func(name string) bool { return strings.HasSuffix(path.Dir(name), "bin") })
}

// unpacked chooses from a build that made no library. If it made programs other than tests
// and examples, the largest stands for the project.
func (r *recording) unpacked(objects, pool []*object) []*object {
	headers := prefer(filter(r.sources, func(name string) bool { return source.IsHeader(name) && !isAside(name) }),
		func(name string) bool { return !source.IsExercise(name) })
	// A file may be named like a test or a demo, and yet define what the project's headers declare.
	declared := func(o *object) bool {
		names := definedNames([]*object{o})
		return !o.hasMain() && !source.InExerciseFolder(o.File) && slices.ContainsFunc(headers, func(name string) bool { return r.mentions(name, names) })
	}
	own := func(o *object) bool { return !source.IsVendored(o.File) && (!source.IsExercise(o.File) || declared(o)) }
	parts := filter(pool, own)
	programs := filter(objects, func(o *object) bool { return own(o) && o.hasMain() })
	offersHeaders := slices.ContainsFunc(r.installed, source.IsHeader) ||
		r.recipe.System == Bare && slices.ContainsFunc(r.sources, func(name string) bool { return below("include", name) })
	if len(programs) == 0 || offersHeaders && len(parts) > 0 {
		return parts
	}
	main := slices.MaxFunc(programs, func(a, b *object) int {
		return cmp.Compare(len(gather([]*object{a}, pool)), len(gather([]*object{b}, pool)))
	})
	main.Flags = slices.Concat(main.Flags, renameMain(main.Language))
	r.lib.Program = true
	return append(gather([]*object{main}, pool), parts...)
}

// checkFailures refuses a library of which a part did not compile. Bare sources may hold a few
// files that were never meant for this machine.
func (r *recording) checkFailures(compiles []compile) error {
	compiled := map[string]bool{}
	for _, c := range compiles {
		compiled[c.File] = compiled[c.File] || !c.failed
	}
	compiles = filter(compiles, func(c compile) bool { return !isAside(c.File) && !source.IsExercise(c.File) })
	if r.lib.Guessed() { // each header is a library of its own, and some need their user's macros
		compiles = prefer(compiles, func(c compile) bool { return !below(buildFolder, c.File) || compiled[c.File] })
	}
	compiles = prefer(compiles, func(c compile) bool { return !mainDefinition.MatchString(r.text(c.File)) })
	failures := filter(compiles, func(c compile) bool { return !compiled[c.File] })
	if len(failures) == 0 || r.recipe.System == Bare && few(len(failures), len(compiles)) {
		return nil
	}
	return r.fail(r.failed, failures[0].File+" does not compile")
}

// few reports whether a library is still itself without some of its units.
func few(lost, all int) bool { return 5*lost <= all }
