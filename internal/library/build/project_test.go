package build

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/testbed"
)

type files = testbed.Files

// tally is the library of most tests: two units, a private header, a tool and a test.
var tally = files{
	"include/tally.h": "int tally(const char *text);\n",
	"src/weight.h":    "int weight(char c);\n",
	"src/weight.c":    "#include \"weight.h\"\nint weight(char c) { return c == 'x' ? 2 : 1; }\n",
	"src/tally.c":     "#include <tally.h>\n#include \"weight.h\"\nint tally(const char *text) { return *text ? weight(*text) + tally(text + 1) : 0; }\n",
	"tools/count.c":   "#include <tally.h>\nint main(int argc, char **argv) { return tally(argv[argc - 1]); }\n",
	"tests/check.c":   "#include <tally.h>\nint main(void) { return tally(\"ax\") != 3; }\n",
}

func with(base, more files) files {
	all := maps.Clone(base)
	maps.Copy(all, more)
	return all
}

// project is a workspace with one tree.
type project struct {
	*testing.T
	*Builder
	tree Tree
}

func newProject(t *testing.T, source files) project {
	t.Helper()
	p := project{t, &Builder{Box: testbed.Box(t), Tools: testbed.Tools(t), Jobs: 2, Cache: "cache"}, Tree{Source: "source", Work: "work/build"}}
	p.write(source)
	return p
}

func (p project) write(source files) { testbed.Write(p.T, p.Box, p.tree.Source, source) }

func (p project) firstRecipe() Recipe {
	p.Helper()
	recipes, err := Detect(p.Box, p.tree.Source)
	p.must(err)
	return recipes[0]
}

func (p project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatalf("%v\n%s", err, hint.Of(err))
	}
}

func (p project) record(recipe Recipe) *Library {
	p.Helper()
	lib, err := p.Record(p.Context(), p.tree, recipe)
	p.must(err)
	return lib
}

// failure records a build that must fail.
func (p project) failure(recipe Recipe) (failure *Error, advice string) {
	p.Helper()
	_, err := p.Record(p.Context(), p.tree, recipe)
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		p.Fatalf("got %v, want a build error", err)
	}
	return failure, hint.Of(err)
}

func (p project) source(name, text string) Source {
	testbed.Write(p.T, p.Box, "harness", files{name: text})
	return Source{File: sandbox.Dir("harness").File(name)}
}

func (p project) link(lib *Library, variant Variant, sources ...Source) sandbox.File {
	p.Helper()
	out := sandbox.Dir("bin").File(sources[0].File.Name + "." + string(variant))
	p.must(p.Link(p.Context(), lib, variant, sources, out))
	return out
}

func (p project) run(program sandbox.File, args ...string) sandbox.Result {
	p.Helper()
	result, err := p.Box.Run(p.Context(), sandbox.Command{
		Args: append([]string{p.Box.FilePath(program)}, args...), Read: []sandbox.Dir{program.Dir}, Write: []sandbox.Dir{"profiles"},
		Env: []string{"LLVM_PROFILE_FILE=" + p.Box.Path("profiles") + "/" + program.Name + "%c.raw",
			"ASAN_OPTIONS=external_symbolizer_path=" + p.Tools.Symbolizer},
	})
	p.must(err)
	return result
}

// evaluate returns the value of an expression in a program that includes the public headers.
func (p project) evaluate(lib *Library, expression string) int {
	p.Helper()
	var text strings.Builder
	for _, h := range lib.Headers {
		if h.Include != "" {
			text.WriteString("#include <" + h.Include + ">\n")
		}
	}
	main := p.source("main"+lib.Language.Extension(), text.String()+"int main(void) { return "+expression+"; }\n")
	return p.run(p.link(lib, Coverage, main)).ExitCode
}

// shape is what a test expects of a library.
type shape struct {
	Language    Language
	Units       []string
	Headers     []Header
	Flags, Link []string
	Program     bool
}

func (p project) expect(lib *Library, want shape) {
	p.Helper()
	got := shape{lib.Language, collect(lib.Units, func(u Unit) string { return u.File }), lib.Headers, lib.Flags, lib.Link, lib.Program}
	equal(p.T, got, want)
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	if missing := slices.DeleteFunc(parts, func(part string) bool { return strings.Contains(text, part) }); len(missing) > 0 {
		t.Errorf("%q missing from:\n%s", missing, text)
	}
}

var tallyShape = shape{Language: C, Units: []string{"src/tally.c", "src/weight.c"}, Headers: []Header{{"include/tally.h", "tally.h"}}}
