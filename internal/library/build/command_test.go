package build

import (
	"fmt"
	"strings"
	"testing"
)

func TestParseInvocation(t *testing.T) {
	call := invocation{language: C, workDir: "/t/build", args: strings.Fields(
		"-I ../inc -isystem/opt/x -D A=1 -include pre.h -std=c99 -Wall -Werror -Wp,-DB -Wa,--noexecstack -O3 -g -MD -MT x.o -MF x.d " +
			"-fsanitize=address -flto -fvisibility=hidden -msse4.1 -pthread -o out/x.o -c ../x.c")}
	compiles, libraries := call.parse()
	equal(t, compiles[0].Unit, Unit{File: "/t/x.c", WorkDir: "/t/build", Language: C, Flags: strings.Fields(
		"-I/t/inc -isystem/opt/x -DA=1 -include pre.h -std=c99 -Wp,-DB -Wa,--noexecstack -fvisibility=hidden -msse4.1 -pthread")})
	equal(t, compiles[0].output, "/t/build/out/x.o")
	equal(t, libraries, []string{"-pthread"})

	call = invocation{language: CXX, workDir: "/t", args: strings.Fields("a.c b.o -shared -L lib -l z /usr/lib/liby.so.1 -Wl,-z,now -o liba.so")}
	compiles, libraries = call.parse()
	equal(t, collect(compiles, func(c compile) Unit { return c.Unit }), []Unit{{File: "/t/a.c", WorkDir: "/t", Language: CXX}})
	equal(t, libraries, []string{"-L/t/lib", "-lz", "/usr/lib/liby.so.1"})
}

func FuzzRecords(f *testing.F) {
	f.Add("-c", "a b.c", "3\x000\x00c\x00/t\x00cut")
	f.Add("-o", "", "-1\x000\x00c\x00/t\x00\x00")
	f.Add("-x", "-I", "99999999999999999999\x00\x00\x00\x00\x00")
	f.Fuzz(func(t *testing.T, a, b, rest string) {
		calls := parseRecords(fmt.Sprintf("2\x001\x00c\x00/t\x00%s\x00%s\x00%s", a, b, rest))
		if !strings.Contains(a+b, "\x00") {
			equal(t, calls[0].args, []string{a, b})
		}
		for _, call := range calls {
			compiles, _ := call.parse()
			for _, c := range compiles {
				if c.Language != C && c.Language != CXX && c.Language != assembly {
					t.Errorf("%q gave a unit in %q", call.args, c.Language)
				}
			}
		}
	})
}

func TestPrerequisites(t *testing.T) {
	equal(t, prerequisites("/a\\ b/x.o: /a\\ b/x.c \\\n  é\\#1.h c$$.h\n"), []string{"/a b/x.c", "é#1.h", "c$.h"})
}

func TestDiagnose(t *testing.T) {
	for output, want := range map[string]string{
		"-- Could NOT find Doxygen (missing: DOXYGEN_EXECUTABLE)\n":                          "",
		"CMake Error at x:1 (message):\n  Could NOT find ZLIB (missing: ZLIB_LIBRARY)\n":     "it needs ZLIB, which is not installed",
		"meson.build:2:0: ERROR: Dependency \"glib-2.0\" not found, tried pkgconfig\n":       "it needs glib-2.0, which is not installed",
		"Package 'foo', required by 'virtual:world', not found\n\nConsider adjusting the\n":  "it needs foo, which is not installed",
		"/usr/bin/ld: cannot find -lfoo: No such file or directory\n":                        "it needs the library foo, which is not installed",
		"./configure: line 9: gperf: command not found\nconfigure: error: foo is required\n": "configure says: foo is required",
		"Can't exec \"autopoint\": No such file\nautoreconf: error: autopoint failed\n":      "it needs the program autopoint, which is not installed",
		"/bin/sh: 1: bison: not found\n":                                                     "it needs the program bison, which is not installed",
		"ERROR: Automatic wrap-based subproject downloading is disabled\n":                   "it tries to download, and the sandbox has no network",
		"ld.lld: error: undefined symbol: _ZN1n1fEc\n":                                       "the library needs n::f(char), which nothing defines",
	} {
		equal(t, diagnose(output, false).cause, want)
	}
}
