package build

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"harrow/internal/base/sandbox"
)

const cmakeTally = `cmake_minimum_required(VERSION 3.10)
project(tally C)
include_directories(include)
add_library(tally STATIC src/tally.c src/weight.c)
`

const makeTally = "CFLAGS = -Iinclude\nlibtally.a: src/tally.o src/weight.o\n\tar rc $@ $^\n"

func TestDetect(t *testing.T) {
	for name, c := range map[string]struct {
		files []string
		want  []Recipe
	}{
		"the fastest first": {[]string{"Makefile", "configure.ac", "meson.build", "CMakeLists.txt"},
			[]Recipe{{System: CMake}, {System: Meson}, {System: Autotools}, {System: Make}}},
		"the subfolder with the code": {[]string{"aux/CMakeLists.txt", "lib/CMakeLists.txt"}, []Recipe{{System: CMake, Dir: "lib"}}},
		"the top before a part":       {[]string{"Makefile", "build/cmake/CMakeLists.txt"}, []Recipe{{System: Make}, {System: CMake, Dir: "build/cmake"}}},
		"not the builds of others":    {[]string{"tests/Makefile", "third_party/x/CMakeLists.txt", "contrib/meson.build", "docs/Makefile"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, files{"lib/a.c": ""})
			for _, name := range c.files {
				p.write(files{name: ""})
			}
			got, err := Detect(p.Box, p.tree.Source)
			p.must(err)
			equal(t, got, append(c.want, Recipe{System: Bare}))
		})
	}
	p := newProject(t, files{"Makefile": "", "main.go": ""})
	if _, err := Detect(p.Box, p.tree.Source); err == nil {
		t.Error("a project without C was accepted")
	}
}

func TestCMake(t *testing.T) {
	t.Parallel()
	source := files{}
	for name, text := range with(tally, files{
		"include/tally.h":      "#define UMBRELLA\n#include <tally/part.h>\n#ifdef TALLY_WIDE\nint tally(const char *text);\n#endif\n",
		"include/tally/part.h": "#ifndef UMBRELLA\n#error include tally.h\n#endif\n",
		"include/windows.h":    "#include <absent/platform.h>\n",
		"settings.h.in":        "#define TALLY_VERSION @VERSION@\n",
		"src/weight.c":         "#include <math.h>\nint weight(char c) { return (int)cbrt(c); }\n",
		"tools/count.c":        "does not compile\n",
		"CMakeLists.txt": cmakeTally + `option(TALLY_BUILD_DOCS "" ON)
option(TALLY_WITHOUT_TESTS "" OFF)
if(TALLY_BUILD_DOCS OR NOT TALLY_WITHOUT_TESTS)
  message(FATAL_ERROR "needs tools that are not installed")
endif()
set(VERSION 7)
configure_file(settings.h.in tally_config.h)
add_compile_definitions(TALLY_WIDE UNRELATED)
add_library(tally_shared SHARED src/tally.c src/weight.c)
add_executable(count tools/count.c)
install(TARGETS count tally tally_shared DESTINATION lib)
install(DIRECTORY include/ DESTINATION include)
install(FILES ${CMAKE_BINARY_DIR}/tally_config.h DESTINATION include)
`}) {
		source["core/"+name] = text
	}
	p := newProject(t, source)
	lib := p.record(p.firstRecipe())
	p.expect(lib, shape{
		Language: C, Units: []string{"core/src/tally.c", "core/src/weight.c"}, Flags: []string{"-DTALLY_WIDE"}, Link: []string{"-lm"},
		Headers: []Header{{buildFolder + "/tally_config.h", "tally_config.h"}, {"core/include/tally.h", "tally.h"}, {"core/include/tally/part.h", ""}},
	})
	equal(t, p.evaluate(lib, `tally("x") + TALLY_VERSION`), 11)
	names, err := listNames(p.Box, p.tree.Source, ".")
	p.must(err)
	equal(t, len(names), len(source))
}

func TestCMakeFallsBackFromNinja(t *testing.T) {
	t.Parallel()
	p := newProject(t, with(tally, files{"CMakeLists.txt": cmakeTally + `add_custom_target(generate COMMAND touch made.h)
add_custom_target(use DEPENDS ${CMAKE_BINARY_DIR}/made.h)
add_dependencies(use generate)
add_dependencies(tally use)
`}))
	p.expect(p.record(p.firstRecipe()), tallyShape)
	log, err := p.Box.ReadFile(p.tree.Work.File("logs/cmake.log"), maxTextFile)
	p.must(err)
	contains(t, string(log), "ninja: error", "Unix Makefiles")
}

func TestAutotoolsWithoutConfigure(t *testing.T) {
	t.Parallel()
	p := newProject(t, with(tally, files{
		"GNUmakefile":  "include Makefile\n",
		"configure.ac": "AC_INIT([tally],[1])\nAM_INIT_AUTOMAKE([foreign subdir-objects])\nAC_PROG_CC\nAC_PROG_RANLIB\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
		"Makefile.am": "AM_CPPFLAGS = -Iinclude\nlib_LIBRARIES = libtally.a\nlibtally_a_SOURCES = src/tally.c src/weight.c\n" +
			"pkginclude_HEADERS = include/tally.h\nLDADD = libtally.a\nbin_PROGRAMS = count\ncount_SOURCES = tools/count.c\n" +
			"check_PROGRAMS = sums\nsums_SOURCES = tests/check.c\nTESTS = sums count\n",
	}))
	recipe := p.firstRecipe()
	want := tallyShape
	want.Headers = []Header{{"include/tally.h", "tally/tally.h"}}
	p.expect(p.record(recipe), want)

	// The recorded tree has its configure, which spares generating another.
	run, err := p.Test(t.Context(), Tree{Source: p.tree.Root(), Work: "work/other"}, recipe, time.Minute)
	p.must(err)
	equal(t, run.Results, []TestResult{{"sums", true}, {"count", false}})
}

func TestMeson(t *testing.T) {
	t.Parallel()
	p := newProject(t, with(tally, files{
		"meson_options.txt": "option('tests', type : 'boolean', value : false)\noption('docs', type : 'feature', value : 'enabled')\n",
		"meson.build": `project('tally', 'c')
find_program('absent-documenter', required : get_option('docs'))
lib = library('tally', 'src/tally.c', 'src/weight.c', include_directories : 'include', install : true)
install_headers('include/tally.h', subdir : 'tally-1')
import('pkgconfig').generate(lib, subdirs : 'tally-1', extra_cflags : '-DTALLY_STATIC')
if get_option('tests')
  test('sums', executable('sums', 'tests/check.c', link_with : lib, include_directories : 'include', build_by_default : false))
  test('fails', find_program('false'))
endif
`}))
	want := tallyShape
	want.Flags = []string{"-DTALLY_STATIC", "-D_FILE_OFFSET_BITS=64"}
	lib := p.record(p.firstRecipe())
	p.expect(lib, want)
	run, err := p.Test(t.Context(), p.tree, lib.Recipe, time.Minute)
	p.must(err)
	if len(run.Results) != 2 || !slices.Contains(run.Results, TestResult{"sums", true}) || !slices.Contains(run.Results, TestResult{"fails", false}) {
		t.Errorf("results: %v", run.Results)
	}
	equal(t, p.evaluate(lib, `tally("ax")`), 3)
}

func TestMakefilesThatIgnoreWhatTheyAreTold(t *testing.T) {
	for name, more := range map[string]files{
		"gcc and its options": {"Makefile": makeTally + "CC = gcc\nCFLAGS += -Werror -Wlogical-op -fconserve-stack -O2\n"},
		"a compiler by path":  {"Makefile": makeTally + "CC = /opt/absent/gcc-4\n"},
		"a script of its own": {"configure.sh": "#!/bin/sh\ncp rules.in Makefile\n", "rules.in": makeTally, "src/spare.c": "int tally;\n"},
		"stale objects":       {"Makefile": makeTally, "src/weight.o": "stale", "src/tally.o": "stale"},
		"objects removed":     {"Makefile": makeTally + "\trm $^\n"},
		"one command":         {"Makefile": "libtally.so:\n\t$(CC) -shared -fPIC -I include src/*.c -o $@\n"},
		"one object name": {"Makefile": "all:\n\tcc -Iinclude -c src/tally.c -o a.o && ar q libtally.a a.o\n" +
			"\tcc -c src/weight.c -o a.o && ar q libtally.a a.o\n"},
		"tests alone":    {"Makefile": "check: tests/check.c src/tally.c src/weight.c\n\tcc -Iinclude $^ -o $@\n"},
		"a failing tool": {"Makefile": "all: tools/count libtally.a\n" + makeTally, "tools/count.c": "#include <absent.h>\nint main() {}\n"},
		"a library for its tools": {"src/options.c": "int option(void) { return 0; }\n", "Makefile": "all: libtally.a libtools.a\n" + makeTally +
			"libtools.a: src/options.o\n\tar rc $@ $^\ninstall:\n\tinstall -D libtally.a $(PREFIX)/lib/libtally.a\n"},
		"a unit that cannot link": {"src/stray.c": "int gone(void);\nint stray(void) { return gone(); }\n",
			"Makefile": "CFLAGS = -Iinclude\nlibtally.a: src/tally.o src/weight.o src/stray.o\n\tar rc $@ $^\n"},
		"windows text": {"Makefile": makeTally, "include/tally.h": "\xef\xbb\xbf/* caf\xe9 */\r\nint tally(const char *text);\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, want := newProject(t, with(tally, more)), tallyShape
			if _, stray := more["src/stray.c"]; stray { // it takes a larger library to spare a unit
				p.write(files{"src/x.c": "int x;", "src/y.c": "int y;", "Makefile": more["Makefile"] + "libtally.a: src/x.o src/y.o\n"})
				want.Units = append(slices.Clone(want.Units), "src/x.c", "src/y.c")
			}
			p.expect(p.record(p.firstRecipe()), want)
		})
	}
}

func TestBareSources(t *testing.T) {
	for name, c := range map[string]struct {
		source     files
		want       shape
		expression string
	}{
		"a library": {with(tally, files{"src/io_win32.c": "#include <windows.h>\n"}), tallyShape, `tally("ax")`},
		"the header that its example uses": {
			files{"a.c": "#include \"table.c\"\nint a(void) { return n; }\nint b(void) { return 0; }\n", "table.c": "int n = 3;\n",
				"a.h": "int a(void);\n", "b.h": "int b(void);\n", "example.c": "#include \"a.h\"\nint main(void) { return a(); }\n"},
			shape{Language: C, Units: []string{"a.c"}, Headers: []Header{{"a.h", "a.h"}}}, "a()"},
		"a program": {
			files{"main.c": "#include \"read me.h\"\nint main(void) { return parse(); }\n", "read me.h": "int parse(void);\n", "lecturé.c": "int parse(void) { return 3; }\n"},
			shape{Language: C, Units: []string{"lecturé.c", "main.c"}, Headers: []Header{{"read me.h", "read me.h"}}, Program: true}, "parse()"},
		"one header with a switch": {
			files{"one.h": "int one(void);\n#ifdef ONE_IMPLEMENTATION\nint one(void) { return 3; }\n#endif\n"},
			shape{Language: C, Units: []string{buildFolder + "/one.h.c"}, Headers: []Header{{"one.h", "one.h"}}}, "one()"},
		"headers alone": {
			files{"include/n/n.hpp": "namespace n { template <class T> T next(T t) { return t + 1; } }\n"},
			shape{Language: CXX, Headers: []Header{{"include/n/n.hpp", "n/n.hpp"}}, Flags: []string{defaultStandard}}, "n::next(2)"},
		"C++ behind a C header": {
			files{"c.cc": "extern \"C\" int c(void) { int *p = new int(3), n = *p; delete p; return n; }\n", "c.h": "int c(void);\n"},
			shape{Language: C, Units: []string{"c.cc"}, Headers: []Header{{"c.h", "c.h"}}}, "c()"},
		"C++ without C linkage": {
			files{"c.cc": "int c() { return 3; }\n", "c.h": "int c();\n"},
			shape{Language: CXX, Units: []string{"c.cc"}, Headers: []Header{{"c.h", "c.h"}}, Flags: []string{defaultStandard}}, "c()"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, c.source)
			lib := p.record(p.firstRecipe())
			p.expect(lib, c.want)
			equal(t, p.evaluate(lib, c.expression), 3)
		})
	}
}

func TestOldCXXKeepsItsStandard(t *testing.T) {
	t.Parallel()
	p := newProject(t, files{"old.h": "struct Old { int f() throw(int); };\n", "old.cc": "#include \"old.h\"\nint Old::f() throw(int) { return 3; }\n",
		"Makefile": "CXXFLAGS = -std=c++11\nlibold.a: old.o\n\tar rc $@ $^\n"})
	lib := p.record(p.firstRecipe())
	equal(t, lib.Flags, []string{"-std=c++11"})
	equal(t, p.evaluate(lib, "Old().f()"), 3)
}

func TestScriptWithFlagsAndHeaders(t *testing.T) {
	t.Parallel()
	p := newProject(t, with(tally, files{
		"src/weight.c": "int heavy(void);\nint weight(char c) { return heavy() + sizeof NAME; }\n",
		"src/heavy.S":  ".data\n.globl table\ntable: .long 1\n", "src/heavy.c": "extern int table;\nint heavy(void) { return table; }\n",
	}))
	lib := p.record(Recipe{
		System: Script, Commands: []string{"cd src", "gcc -c *.c", "gcc -c heavy.S -o table.o"},
		Flags: []string{"-I", "include", `-DNAME="it's"`}, Link: []string{"-ldl"}, Headers: []string{"src/*.h"},
	})
	p.expect(lib, shape{Language: C, Units: []string{"src/heavy.S", "src/heavy.c", "src/tally.c", "src/weight.c"},
		Headers: []Header{{"src/weight.h", "weight.h"}}, Flags: []string{`-DNAME="it's"`}, Link: []string{"-ldl"}})
	equal(t, p.evaluate(lib, "weight(0)"), 6)
}

func TestWithoutTheSandbox(t *testing.T) {
	t.Parallel()
	p := newProject(t, with(tally, files{"CMakeLists.txt": cmakeTally + "install(FILES include/tally.h DESTINATION include)\n"}))
	p.Box = sandbox.New(p.Box.Host(""), sandbox.Options{Disabled: true}) // so commands meet the space and the accent
	lib := p.record(p.firstRecipe())
	p.expect(lib, tallyShape)
	equal(t, p.evaluate(lib, `tally("ax")`), 3)
}

func TestFailures(t *testing.T) {
	for name, c := range map[string]struct {
		more                    files
		reason, command, advice string
	}{
		"a missing header": {files{"Makefile": makeTally, "src/weight.c": "#include <absent/lib.h>\n"}, "the header absent/lib.h is missing", "make", "apt-file"},
		"a missing package": {files{"CMakeLists.txt": "project(t NONE)\nfind_package(Absent REQUIRED)\n"},
			"it needs Absent, which is not installed", "cmake", "development package"},
		"a missing program beside an optional package": {files{"CMakeLists.txt": "project(t NONE)\nfind_package(PkgConfig)\npkg_check_modules(X optionalthing)\n" +
			"message(FATAL_ERROR \"tablegen9 is required\")\n"}, "CMake says: tablegen9 is required", "cmake", "harrow.yaml"},
		"a required package after an optional one": {files{"CMakeLists.txt": "project(t NONE)\nfind_package(PkgConfig)\npkg_check_modules(X optionalthing)\n" +
			"pkg_check_modules(Y REQUIRED vital)\n"}, "it needs vital, which", "cmake", "development package"},
		"bad code after a harmless complaint": {files{"Makefile": "V := $(shell absent-vcs)\n" + makeTally, "src/weight.c": "int;;("},
			"src/weight.c does not compile", "make", "weight.c:1"},
		"a missing tool": {files{"Makefile": "all:\n\tabsent-yacc x.y\n"}, "the program absent-yacc", "make", "apt-cache search absent-yacc"},
		"a missing symbol": {files{"Makefile": makeTally, "src/weight.c": "int gone(void);\nint weight(char c) { return gone(); }\n"},
			"needs gone, which nothing defines", "clang", "build.link"},
		"a download": {files{"Makefile": "all:\n\t@echo 'curl: (6) Could not resolve host: x'; false\n"}, "tries to download", "make", "--build-network"},
		"bad code":   {files{"Makefile": makeTally, "src/weight.c": "\x1b[2J int;;("}, "src/weight.c does not compile", "make", "weight.c:1"},
		"a bad header": {files{"Makefile": makeTally, "src/tally.c": "int tally;", "include/tally.h": "unknown tally();"},
			"the header include/tally.h does not compile", "clang", "unknown type"},
		"nothing built": {files{"Makefile": "help:\n\t@echo choose\n"}, "compiled no library", "", "harrow.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, with(tally, c.more))
			failure, advice := p.failure(p.firstRecipe())
			contains(t, failure.Error(), c.reason)
			contains(t, failure.Command, c.command)
			contains(t, advice, c.advice, failure.Command, failure.Tail, failure.Log)
			log, err := os.ReadFile(failure.Log)
			p.must(err)
			contains(t, string(log), failure.Command)
			if slices.Contains([]byte(advice), 0x1b) {
				t.Errorf("an escape reaches the terminal: %q", advice)
			}
		})
	}
}

func TestADownloadNeedsTheNetwork(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.FileServerFS(fstest.MapFS{"weight.c": {Data: []byte(tally["src/weight.c"])}}))
	defer server.Close()
	p := newProject(t, with(tally, files{"src/weight.c": "", "CMakeLists.txt": `cmake_minimum_required(VERSION 3.10)
project(tally C)
file(DOWNLOAD ` + server.URL + `/weight.c ${CMAKE_BINARY_DIR}/weight.c STATUS status)
if(NOT status MATCHES "^0;")
  message(FATAL_ERROR "${status}")
endif()
include_directories(include src)
add_library(tally STATIC src/tally.c ${CMAKE_BINARY_DIR}/weight.c)
`}))
	_, advice := p.failure(p.firstRecipe())
	contains(t, advice, "--build-network")
	p.Network = true
	equal(t, p.evaluate(p.record(p.firstRecipe()), `tally("ax")`), 3)
}

func TestEndlessBuildIsStopped(t *testing.T) {
	t.Parallel()
	p := newProject(t, with(tally, files{"Makefile": "all:\n\tsleep 1000\n"}))
	p.TimeLimit = 300 * time.Millisecond
	failure, _ := p.failure(p.firstRecipe())
	contains(t, failure.Reason, "time limit of 300ms")
}

func TestBadRecipes(t *testing.T) {
	p := newProject(t, tally)
	for want, recipe := range map[string]Recipe{
		"not a build system": {System: "scons"},
		"no folder absent":   {System: Make, Dir: "absent"},
		"no folder ../..":    {System: Make, Dir: "../.."},
		"no header matches":  {System: Bare, Headers: []string{"absent.h"}},
	} {
		if _, err := p.Record(t.Context(), p.tree, recipe); err == nil {
			t.Errorf("%+v was accepted", recipe)
		} else {
			contains(t, err.Error(), want)
		}
	}
}

func TestSuiteShowsWhatAChangeBroke(t *testing.T) {
	for name, c := range map[string]struct {
		more files
		want []TestResult
	}{
		"ctest": {files{"CMakeLists.txt": cmakeTally + `enable_testing()
add_executable(sums tests/check.c)
target_link_libraries(sums tally)
add_test(NAME sums COMMAND sums)
add_test(NAME always_fails COMMAND false)
`}, []TestResult{{"sums", true}, {"always_fails", false}}},
		"make": {files{"Makefile": makeTally + "test: libtally.a\n\tcc -Iinclude tests/check.c $^ && ./a.out\n"}, []TestResult{{"make test", true}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, with(tally, c.more))
			before, err := p.Test(t.Context(), p.tree, p.firstRecipe(), time.Minute)
			p.must(err)
			equal(t, before.Results, c.want)
			p.write(files{"src/weight.c": "int weight(char c) { return 1; }\n"})
			after, err := p.Test(t.Context(), p.tree, p.firstRecipe(), time.Minute)
			p.must(err)
			equal(t, after.Broken(before), []string{c.want[0].Name})
		})
	}
}

func TestSuiteThatIsAbsentOrEndless(t *testing.T) {
	t.Parallel()
	p := newProject(t, with(tally, files{"Makefile": makeTally, "test/input": ""}))
	for _, system := range []System{Make, Bare} {
		if _, err := p.Test(t.Context(), p.tree, Recipe{System: system}, time.Minute); !errors.Is(err, ErrNoTests) {
			t.Errorf("%s: got %v, want no tests", system, err)
		}
	}
	p.write(files{"Makefile": makeTally + "check:\n\tsleep 1000\n"})
	run, err := p.Test(t.Context(), p.tree, Recipe{System: Make}, 300*time.Millisecond)
	p.must(err)
	equal(t, run.TimedOut, true)
	equal(t, run.Results, []TestResult{{"make check", false}})
}
