package build

import (
	"os"
	"slices"
	"sync"
	"testing"

	"harrow/internal/base/progress"
	"harrow/internal/base/sandbox"
)

// expectOmissions takes, for each omission in order, its kind, its file and parts of what it says.
func (p project) expectOmissions(lib *Library, want ...[]string) {
	p.Helper()
	if len(lib.Omissions) != len(want) {
		p.Fatalf("got %d omissions, want %d: %q", len(lib.Omissions), len(want), lib.Omissions)
	}
	for i, o := range lib.Omissions {
		equal(p.T, []string{string(o.Kind), o.File}, want[i][:2])
		contains(p.T, o.String()+"\n"+o.Cure, want[i][2:]...)
	}
}

var extras = files{"src/extra.c": "int extra(void) { return 1; }\n"}

func TestOptionsThatWouldAddSourcesAreNamed(t *testing.T) {
	for name, c := range map[string]struct {
		more           files
		file, argument string
	}{
		"cmake": {files{"CMakeLists.txt": cmakeTally + "option(LEAN \"\" ON)\noption(OTHER \"\" OFF)\nif(OTHER)\nendif()\n" +
			"if(LEAN)\nelse()\n  target_sources(tally PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/src/extra.c)\nendif()\n"}, "CMakeLists.txt", "-DLEAN=OFF"},
		"meson": {files{"meson_options.txt": "option('more', type : 'boolean', value : false)\n",
			"meson.build": "project('tally', 'c')\nsources = ['src/tally.c', 'src/weight.c']\nif get_option('more')\n  sources += 'src/extra.c'\nendif\n" +
				"lib = library('tally', sources, include_directories : 'include', install : true)\ninstall_headers('include/tally.h')\n" +
				"executable('count', 'tools/count.c', link_with : lib, install : true)\n"}, "meson.build", "-Dmore=true"},
		"automake": {files{"configure.ac": "AC_INIT([tally],[1])\nAM_INIT_AUTOMAKE([foreign subdir-objects])\nAC_PROG_CC\nAC_PROG_RANLIB\n" +
			"AC_ARG_ENABLE([more-parts])\nAM_CONDITIONAL([MORE], [test \"$enable_more_parts\" = yes])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
			"Makefile.am": "AM_CPPFLAGS = -Iinclude\nlib_LIBRARIES = libtally.a\nlibtally_a_SOURCES = src/tally.c src/weight.c\n" +
				"if MORE\nlibtally_a_SOURCES += src/extra.c\nendif\n"}, "Makefile.am", "--enable-more-parts"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, with(with(tally, extras), c.more))
			recipe := p.firstRecipe()
			p.expectOmissions(p.record(recipe), []string{"option_off", c.file, "would add src/extra.c", "add " + c.argument + " to build.options"},
				[]string{"unbuilt_source", "src/extra.c", c.argument})
			recipe.Options = []string{c.argument}
			p.expectOmissions(p.record(recipe))
		})
	}
}

func TestWhatIsMissingFromALibraryIsNamed(t *testing.T) {
	t.Parallel()
	p := newProject(t, with(tally, files{
		"src/x.c": "#include \"table.c\"\n", "src/table.c": "int x;\n", "src/y.c": "int y;\n", "src/spare.c": "int spare;\n",
		"src/stray.c": "int gone(void);\nint stray(void) { return gone(); }\n", "src/broken.c": "\n#include <absent.h>\n",
		"include/more.h": "TALLY_API int weight(char c);\n", "include/other.h": "#include <absent/platform.h>\n",
		"Makefile": "all: libtally.a libmore.a\n" + makeTally + "libtally.a: src/x.o src/y.o src/stray.o\nlibmore.a: src/broken.o lexer.o\n" +
			"lexer.c:\n\tabsent-lex\ninstall: all\n\tinstall -D libtally.a $(PREFIX)/lib/libtally.a\n\tcp -r include $(PREFIX)\n",
	}))
	lib := p.record(p.firstRecipe())
	p.expectOmissions(lib,
		[]string{"dropped_header", "include/more.h", "more.h:1: unknown type name 'TALLY_API'", "build.flags"},
		[]string{"failed_unit", "lexer.c", "could not be made"},
		[]string{"failed_unit", "src/broken.c", "broken.c:2: 'absent.h' file not found"},
		[]string{"unlinked_unit", "src/stray.c", "needs gone", "build.link"},
		[]string{"foreign_header", "include/other.h", "absent/platform.h"},
		[]string{"unbuilt_source", "src/spare.c", "make build"})
	equal(t, lib.StandsFor(Recipe{System: CMake}), false)
}

func TestBareSourcesDoNotStandForAFailedBuild(t *testing.T) {
	t.Parallel()
	p := newProject(t, with(tally, files{"CMakeLists.txt": "project(t NONE)\nfind_package(NotInstalledHere REQUIRED)\n", "Makefile": makeTally}))
	failed := p.firstRecipe()
	failure, _ := p.failure(failed)
	contains(t, failure.Reason, "NotInstalledHere")
	equal(t, p.record(Recipe{System: Bare}).StandsFor(failed), false)
	equal(t, p.record(Recipe{System: Make}).StandsFor(failed), true)
}

func TestTheBuildDecidesWhatIsTheLibrary(t *testing.T) {
	for name, c := range map[string]struct {
		source files
		want   shape
	}{
		"files named like demos and tests": {
			files{"radio.h": "int demodulate(void); int fuzzy(void); int sum(void);\n", "demodulate.c": "int demodulate(void) { return 0; }\n",
				"fuzzy.c": "int fuzzy(void) { return 0; }\n", "sum.c": "int sum(void) { return 0; }\n", "test_util.c": "int helper(void) { return 0; }\n"},
			shape{Language: C, Units: []string{"demodulate.c", "fuzzy.c", "sum.c"}, Headers: []Header{{"radio.h", "radio.h"}}}},
		"a folder named like examples": {
			with(tally, files{"src/samples/rate.c": "int rate(void) { return 0; }\n", "Makefile": makeTally + "libtally.a: src/samples/rate.o\n"}),
			shape{Language: C, Units: []string{"src/samples/rate.c", "src/tally.c", "src/weight.c"}, Headers: tallyShape.Headers}},
		"the settings of an IDE": {
			with(tally, files{"ide/include/config.h": "#error for another compiler\n", "src/config.h": "", "Makefile": makeTally,
				"src/weight.c": "#include \"config.h\"\nint weight(char c) { return 1; }\n"}), tallyShape},
		"headers that only a rehearsal of the installation names": {
			files{"a.c": "int a(void) { return 0; }\nint b(void) { return 0; }\n", "a.h": "int a(void);\n", "b.h": "int b(void);\n",
				"tool.c":   "#include \"a.h\"\n#include \"b.h\"\nint main(void) { return 0; }\n",
				"Makefile": "liba.a: a.o\n\tar rc $@ $^\ninstall:\n\tcp a.h /absent/include\n"},
			shape{Language: C, Units: []string{"a.c"}, Headers: []Header{{"a.h", "a.h"}}}},
		"a library that a command of CMake builds": {
			with(tally, files{"Makefile": makeTally, "CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(t NONE)\n" +
				"add_custom_target(inner ALL COMMAND make -C ${CMAKE_SOURCE_DIR})\n"}), tallyShape},
		"single headers beside a source": {
			files{"one.h": "int one(void);\n#ifdef ONE_IMPLEMENTATION\nint one(void) { return 3; }\n#endif\n", "two.c": "int two(void) { return 2; }\n",
				"attic/one.c": "int one(void) { return 1; }\n"},
			shape{Language: C, Units: []string{buildFolder + "/one.h.c", "two.c"}, Headers: []Header{{"one.h", "one.h"}}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, c.source)
			lib := p.record(p.firstRecipe())
			p.expect(lib, c.want)
			equal(t, filter(lib.Omissions, func(o Omission) bool { return o.Kind != UnbuiltSource }), nil)
		})
	}
}

func TestAMakefileThatIgnoresThePrefixInstallsNothing(t *testing.T) {
	t.Parallel()
	elsewhere := t.TempDir()
	p := newProject(t, nil)
	p.Box = sandbox.New(t.TempDir(), sandbox.Options{Disabled: true})
	p.write(with(tally, files{"Makefile": makeTally + "# prefix\ninstall:\n\tcp include/tally.h " + elsewhere + "\n"}))
	p.expect(p.record(p.firstRecipe()), tallyShape)
	written, err := os.ReadDir(elsewhere)
	p.must(err)
	equal(t, len(written), 0)
}

func TestAHeaderMayBeALink(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"src/t.h": "struct t { int n; };\nint t(void);\n", "src/t.c": "#include \"t.h\"\nint t(void) { return 3; }\n", "include/README": ""})
	p.must(os.Symlink("../src/t.h", p.Box.HostFile(p.tree.Source.File("include/t.h"))))
	for _, named := range [][]string{{"include/t.h"}, nil} {
		lib := p.record(Recipe{System: Bare, Headers: named})
		equal(t, lib.Headers, []Header{{"include/t.h", "t.h"}})
		p.expectOmissions(lib)
	}
}

func TestALibraryOfHeadersIsNotBuilt(t *testing.T) {
	const makeCheck = "all: check\ncheck: test/check.c\n\tcc -Iinclude test/check.c -o $@\ninstall: all\n\tcp -r include $(DESTDIR)\n"
	for name, c := range map[string]struct {
		more     files
		units    []string
		compiles bool
	}{
		"cmake": {more: files{"CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(n C)\ninclude_directories(include)\n" +
			"add_executable(check test/check.c)\ninstall(FILES include/n.h DESTINATION include)\n"}},
		"make": {more: files{"Makefile": makeCheck}},
		"automake": {more: files{"configure.ac": "AC_INIT([n],[1])\nAM_INIT_AUTOMAKE([foreign subdir-objects])\nAC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
			"Makefile.am": "AM_CPPFLAGS = -Iinclude\ninclude_HEADERS = include/n.h\nnoinst_PROGRAMS = sums\nsums_SOURCES = test/check.c\n"}},
		"a switch": {more: files{"Makefile": makeCheck, "include/n.h": "int next(int n);\n#ifdef N_IMPLEMENTATION\nint next(int n) { return n + 1; }\n#endif\n"},
			units: []string{buildFolder + "/include/n.h.c"}},
		"a generated header": {more: files{"Makefile": makeCheck + "check: include/step.h\ninclude/step.h:\n\techo '#define STEP 1' >$@\n",
			"include/n.h": "#include \"step.h\"\nstatic inline int next(int n) { return n + STEP; }\n"}, compiles: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, with(files{"include/n.h": "static inline int next(int n) { return n + 1; }\n",
				"test/check.c": "#include <n.h>\nint main(void) { return next(-1); }\n"}, c.more))
			lib := p.record(p.firstRecipe())
			p.expect(lib, shape{Language: C, Units: c.units, Headers: []Header{{"include/n.h", "n.h"}}})
			p.expectOmissions(lib)
			records, err := p.Box.Files(p.tree.Work.Join("records"), ".")
			p.must(err)
			equal(t, len(records) > 0, c.compiles)
		})
	}
}

func TestWhatAFailedBuildDidNotReachIsMissing(t *testing.T) {
	const codec = "all: libtally.a src/extra.o\n" + makeTally + "src/extra.o: tables.h\n"
	for name, c := range map[string]struct {
		more   files
		script []string
		want   [][]string
	}{
		"a missing generator": {more: files{"Makefile": codec + "tables.h:\n\tabsent-gen\n", "src/spare.c": "int spare;\n"},
			want: [][]string{{"failed_unit", "src/extra.c", "never compiled", "program absent-gen", "apt-cache"}, {"unbuilt_source", "src/spare.c"}}},
		"a missing rule": {more: files{"Makefile": codec}, want: [][]string{{"failed_unit", "src/extra.c", "No rule to make target"}}},
		"a folder after the failure": {more: files{"Makefile": "all: libtally.a\n\tfalse\n\tcd ext && make\n" + makeTally, "ext/e.c": "int e;\n"},
			want: [][]string{{"failed_unit", "ext/e.c", "Error 1"}, {"unbuilt_source", "src/extra.c"}}},
		"only a manual and a program": {more: files{"Makefile": "all: libtally.a tools/count manual\nmanual:\n\tabsent-doc\n" + makeTally},
			want: [][]string{{"unbuilt_source", "src/extra.c"}}},
		"a script": {more: files{"Makefile": makeTally}, script: []string{"make", "./gen.sh", "cc -c src/extra.c"},
			want: [][]string{{"failed_script", "", "commands failed", "gen.sh"}, {"failed_unit", "src/extra.c", "gen.sh"}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, recipe := newProject(t, with(with(tally, extras), c.more)), Recipe{System: Make}
			if c.script != nil {
				recipe = Recipe{System: Script, Commands: c.script}
			}
			p.expectOmissions(p.record(recipe), c.want...)
		})
	}
}

func TestSlowStepsSayHowFarTheyAre(t *testing.T) {
	t.Parallel()
	p := newProject(t, with(tally, files{"CMakeLists.txt": cmakeTally}))
	var mutex sync.Mutex
	var reports []progress.Report
	_, err := p.Record(progress.With(t.Context(), func(r progress.Report) {
		mutex.Lock()
		defer mutex.Unlock()
		reports = append(reports, r)
	}), p.tree, p.firstRecipe())
	p.must(err)
	if !slices.ContainsFunc(reports, func(r progress.Report) bool { return r.What == "configuring with cmake" && r.WaitsFor != "" }) ||
		!slices.Contains(reports, progress.Report{What: "building with cmake", Done: 2, Total: 3}) {
		t.Errorf("got %+v", reports)
	}
}

func TestAHeaderThatDefinesWhatTheLibraryDoesIsNotPublic(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"include/t.h": "int t(void);\n", "include/t-inl.h": "int t(void) { return 3; }\n", "src/t.c": "#include \"../include/t-inl.h\"\n"})
	lib := p.record(Recipe{System: Bare})
	equal(t, lib.Headers, []Header{{"include/t.h", "t.h"}})
	p.expectOmissions(lib)
	equal(t, p.evaluate(lib, "t()"), 3)
}
