package build

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"harrow/internal/base/progress"
	"harrow/internal/base/sandbox"
	"harrow/internal/library/source"
)

// recording is a session that is read for the library which it built.
type recording struct {
	*session
	scratch   sandbox.Dir
	sources   []string // the project's files
	files     []string // the files of the tree after the build, bar the installed ones
	installed []string
	linked    []string        // the libraries that the build's links named
	objects   []*object       // all that compiled
	parts     map[string]bool // the files that the units include
	broken    bool            // a command of the project's own build failed
	lib       *Library
}

// Record builds the tree once by the recipe, with plain clang, and learns what its library
// is made of. A build that gives no library is an *Error.
func (b *Builder) Record(ctx context.Context, tree Tree, recipe Recipe) (lib *Library, err error) {
	r := recording{session: &session{Builder: b, tree: tree, recipe: recipe}, lib: &Library{Tree: tree, Recipe: recipe}}
	if err := errors.Join(b.forget(tree), b.Box.Remove(r.forwarders()), b.trimCache(maxCacheBytes)); err != nil {
		return nil, err
	}
	if r.scratch, err = b.Box.Scratch("record"); err != nil {
		return nil, err
	}
	defer b.Box.Discard(r.scratch, &err)
	if err := r.begin(ctx); err != nil {
		return nil, err
	}
	defer r.end(&err)

	compiles, err := r.build(ctx)
	if err != nil {
		return nil, err
	}
	// What went straight into the link of a test is not worth compiling again.
	compiles = filter(compiles, func(c compile) bool { return c.output != "" || !source.InExerciseFolder(c.File) })
	objects, err := r.chooseUnits(ctx, compiles)
	if err != nil {
		return nil, err
	}
	task := progress.Begin(ctx, "checking that the library links and its headers parse", 0)
	defer task.End()
	if objects, err = r.findSystemLibraries(ctx, objects); err != nil {
		return nil, err
	}
	r.lib.Units = collect(objects, func(o *object) Unit { return o.Unit })
	if err := r.findHeaders(ctx, objects); err != nil {
		return nil, err
	}
	if err := r.accountForSources(ctx, compiles, objects); err != nil {
		return nil, err
	}
	r.findExecutables(objects)
	sortOmissions(r.lib.Omissions)
	r.lib.Digest = r.digest()
	return r.lib, nil
}

// digest covers how the library is compiled, and from which text: generated files may differ.
func (r *recording) digest() string {
	lib := *r.lib
	lib.Steps, lib.Omissions, lib.Executables = nil, nil, nil
	description, _ := json.Marshal(lib) // plain data always encodes
	sum := sha256.New()
	sum.Write(description)
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(r.parts)),
		collect(lib.Units, func(u Unit) string { return u.File }), collect(lib.Headers, func(h Header) string { return h.File })) {
		sum.Write(fmt.Appendln(nil, name, r.text(name)))
	}
	return fmt.Sprintf("%.4x", sum.Sum(nil))
}

// listProject lists a folder's files, and the headers that links in it lead to.
func (r *recording) listProject(dir sandbox.Dir) ([]string, error) {
	names, err := listNames(r.Box, dir, ".")
	if err != nil {
		return nil, err
	}
	linked, err := r.Box.FilesAndLinks(dir, ".")
	return unique(append(names, filter(collect(linked, func(e sandbox.Entry) string { return e.Name }), source.IsHeader)...)), err
}

// build runs the project's build and trial installation, and returns what was compiled.
func (r *recording) build(ctx context.Context) (compiles []compile, err error) {
	if r.sources, err = r.listProject(r.tree.Source); err != nil {
		return nil, err
	}
	if r.recipe.System == Bare {
		r.files = r.sources
		return r.bareCompiles()
	}
	system := systems[r.recipe.System]
	if err := system.build(r.session, ctx); err != nil {
		return nil, err
	}
	r.broken = r.failed.command != ""
	if err := system.install(r.session, ctx); err != nil {
		return nil, err
	}
	r.lib.Steps = r.ran
	all, err := r.listProject(r.tree.Root())
	if err != nil {
		return nil, err
	}
	for _, name := range all {
		if below(installFolder, name) {
			r.installed = append(r.installed, name)
		} else {
			r.files = append(r.files, name)
		}
	}
	if compiles, err = r.readRecords(); err != nil {
		return nil, err
	}
	if r.headersOnly = r.headersOnly || r.builtOnlyExercises(compiles); r.headersOnly {
		return r.headerCompiles()
	}
	return compiles, nil
}

// includesSuffix marks the list of the files that a recorded call included.
const includesSuffix = ".includes"

// readRecords returns the compiles of files that are in the tree, named below its root.
func (r *recording) readRecords() (compiles []compile, err error) {
	records, err := r.Box.Files(r.records(), ".")
	if err != nil {
		return nil, err
	}
	for _, record := range records {
		if path.Ext(record.Name) == includesSuffix {
			continue
		}
		data, err := r.Box.ReadFile(record.File, maxTextFile)
		if err != nil {
			return nil, err
		}
		includes, err := r.Box.ReadFile(r.records().File(record.Name+includesSuffix), maxTextFile)
		if ignoreMissing(err) != nil {
			return nil, err
		}
		for _, call := range parseRecords(string(data)) {
			found, libraries := call.parse()
			r.linked = append(r.linked, libraries...)
			for _, c := range found {
				var inside bool
				c.includes, c.Intrinsics = string(includes), strings.Contains(string(includes), "/immintrin.h")
				if c.File, inside = r.Box.Within(r.tree.Root(), c.File); inside && r.Box.Exists(r.tree.Root().File(c.File)) {
					compiles = append(compiles, c)
				}
			}
		}
	}
	// A later compile replaces an earlier one of the same file, and overwrites any other's object.
	latest := map[string]string{}
	for i, c := range slices.Backward(compiles) {
		switch file, taken := latest[c.output]; {
		case c.output == "":
		case !taken:
			latest[c.output] = c.File
		case file == c.File:
			compiles = slices.Delete(compiles, i, i+1)
		default:
			compiles[i].output = ""
		}
	}
	return compiles, nil
}

// tool runs one of Harrow's own commands on the built tree.
func (r *recording) tool(ctx context.Context, command sandbox.Command) (sandbox.Result, error) {
	command.Read, command.Write = []sandbox.Dir{r.tree.Work}, []sandbox.Dir{r.scratch}
	command.Limits.Output = maxStepOutput
	return r.runTool(ctx, command)
}

// below reports whether the name lies in the folder, at any depth.
func below(folder, name string) bool {
	folder = path.Clean(folder)
	return folder == "." || len(name) > len(folder) && name[len(folder)] == '/' && name[:len(folder)] == folder
}
