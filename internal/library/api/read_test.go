package api_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"harrow/internal/library/api"
	"harrow/internal/library/api/apitest"
	"harrow/internal/library/build"
	"harrow/internal/testbed"
)

func TestRead(t *testing.T) {
	t.Parallel()
	index := apitest.Read(t, testbed.Files{
		"lib.h": "\ufeff#define LIB_FAST (1 << 2)\r\ntypedef enum { RED = 3, GREEN } colour;\r\n" +
			"/* Caf\xe9: counts. */\r\nint count(const char *text, int flags);\r\nint declared_only(void);\r\nvoid paint(colour);\r\n",
		"lib.c": `#include "lib.h"
unsigned long strlen(const char *);
static int helper(const char *s) { return strlen(s); }
static int (*const table[])(const char *) = {helper};
int count(const char *text, int flags) { return flags & LIB_FAST ? 0 : table[0](text) + helper(text); }
void paint(colour c) {}
`,
		"examples/paint.c": "int main(void) { paint(RED); }\n",
		"test/test.c":      "void test(void) {\n  paint(GREEN); /* count(\"no\") */\n  count(\"a\\x21\" \"b\", LIB_FAST);\n}\n",
	}).Index

	var reached []string
	for _, d := range index.Reach("count") {
		reached = append(reached, fmt.Sprint(d.Name, " ", d.File, ":", d.FirstLine))
	}
	count := index.Functions[0]
	for what, c := range map[string][2]string{
		"functions": {fmt.Sprint(len(index.Functions), " ", index.Functions[1].Name), "2 paint"},
		"comment":   {count.Comment, "Caf?: counts."},
		"name":      {index.Functions[1].Params[0].Name, "c"},
		"enums":     {fmt.Sprint(index.Enums), "[{colour [{RED 3} {GREEN 4}]}]"},
		"macro":     {fmt.Sprint(*index.Macros[0].Value), "4"},
		"constants": {fmt.Sprint(count.Params[1].Facts.Constants), "[LIB_FAST]"},
		"reach":     {strings.Join(reached, ", "), "count lib.c:5, helper lib.c:3"},
		"examples":  {fmt.Sprint(index.Usage.Examples), "map[paint:examples/paint.c]"},
		"orders":    {fmt.Sprint(index.Usage.Orders), "[[paint count]]"},
		"literals":  {fmt.Sprintf("%q", index.Usage.Literals), `[["a!b"]]`},
	} {
		if c[0] != c[1] {
			t.Errorf("%s: got %s, want %s", what, c[0], c[1])
		}
	}
	if !count.Params[0].Facts.Uses.Has(api.CString) || !count.Params[1].Facts.Uses.Has(api.Masked) || !slices.Contains(index.Usage.Arguments["paint"][0], "GREEN") {
		t.Errorf("got %+v and %v", count.Params, index.Usage.Arguments)
	}
}

func TestADigestChangesWithTheCodeAlone(t *testing.T) {
	t.Parallel()
	digest := func(before, limit string) string {
		return apitest.Read(t, testbed.Files{
			"lib.h": "int f(int n);\n",
			"lib.c": "#include <assert.h>\n#define LIMIT " + limit + "\n" + before + "int f(int n) { assert(n); return n < LIMIT; }\n",
		}).Index.Definitions[0].Digest
	}
	first := digest("", "4")
	if moved := digest("\n\n/** Compares. */\n", "4"); moved != first {
		t.Errorf("moving the function changed %s to %s", first, moved)
	}
	if digest("", "5") == first {
		t.Error("another limit left the digest as it was")
	}
}

func TestUnitsThatAreReadTogetherStayApart(t *testing.T) {
	t.Parallel()
	index := apitest.Read(t, testbed.Files{
		"lib.h": "int a(void); int b(void);\n",
		"a.c":   "#ifdef __x86_64__\n#include <immintrin.h>\n#endif\n#define N 1\nstatic int own(void) { return N; }\nint a(void) { return own(); }\n",
		"b.c":   "#ifndef N\nstatic int own(void) { return 2; }\nint b(void) { return own(); }\n#endif\n",
	}).Index
	for _, name := range []string{"a", "b"} {
		if reached := index.Reach(name); len(reached) != 2 || reached[1].File != name+".c" {
			t.Errorf("%s reaches %+v", name, reached)
		}
	}
}

// From version 16, clang prints types as they were written.
func TestTypesAreSpelledWithTheirScopes(t *testing.T) {
	t.Parallel()
	box, tree := testbed.Box(t), build.Tree{Source: "source", Work: "work"}
	testbed.Write(t, box, tree.Root(), testbed.Files{"lib.hpp": `#include <string>
namespace n {
using namespace std;
typedef struct { int x; } Point;
struct Base { enum Mode { FAST }; };
template <class C> class BasicDocument : public Base {
public:
  typedef C Char;
  BasicDocument &parse(const Char *text, Mode mode, const string &name, Point *where = 0) { return *this; }
};
typedef BasicDocument<char> Document;
}
`})
	index, err := api.Read(t.Context(), box, testbed.Tools(t), &build.Library{
		Tree: tree, Language: build.CXX, Flags: []string{"-std=gnu++17"}, IncludeDirs: []string{box.Path(tree.Root())},
		Headers: []build.Header{{File: "lib.hpp", Include: "lib.hpp"}},
	}, 1)
	if err != nil {
		t.Fatal(err)
	}
	at := slices.IndexFunc(index.Functions, func(f api.Function) bool { return f.Name == "n::Document::parse" })
	if at < 0 {
		t.Fatalf("got %+v", index.Functions)
	}
	f := index.Functions[at]
	got := []string{f.Result.Spelling}
	for _, p := range f.Params {
		got = append(got, fmt.Sprint(p.Type.Spelling, "=", p.Type.Base))
	}
	want := []string{"n::Document &", "n::Document *=struct", "const n::Document::Char *=integer", "n::Base::Mode=enum", "const std::string &=standard", "n::Point *=struct"}
	if !slices.Equal(got, want) || !f.Params[4].NullDefault {
		t.Errorf("got %q and %+v, want %q", got, f.Params[4], want)
	}
}

func TestAssertionsOfMethodsAreSeen(t *testing.T) {
	t.Parallel()
	index := apitest.Read(t, testbed.Files{"lib.cc": "", "lib.h": `#include <assert.h>
struct Value {
  int flags;
  bool isNumber() const { return flags == 1; }
  int tested() const { assert(isNumber()); return 1; }
  int masked() const { assert(flags & 1); return 1; }
  int delegating() const { return 2 * tested(); }
  int guarded() const { return isNumber() ? tested() : 0; }
  void unsupported() { assert(false); }
};
`}).Index
	var got []string
	for _, f := range index.Functions {
		if f.NoReturn || f.Form == api.Method && f.Params[0].Facts.Uses.Has(api.StateAsserted) {
			got = append(got, api.Unqualified(f.Name))
		}
	}
	if want := []string{"tested", "masked", "delegating", "unsupported"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFunctionTemplatesAreDeclaredAsTheProjectCallsThem(t *testing.T) {
	t.Parallel()
	index := apitest.Read(t, testbed.Files{
		"say.h": `namespace say { inline namespace v1 {
			int measure(const char *pattern);
			template <class... T> int fill(const char *pattern, T... values) { return measure(pattern) + sizeof...(values); }
			template <class T> int only(const char *pattern, T *value) { return 0; }
		} }`,
		"say.cc": `#include "say.h"
			int say::v1::measure(const char *pattern) { return pattern[0]; }`,
		"tests/a.cc": `int a = say::fill("{}", -2.5) + say::fill("{} {}", 1, "b") + say::fill("{}", 1.0) + say::fill(name, 1u) + say::only("{}", 1);`,
	}).Index
	var instances []string
	for _, f := range index.Functions {
		if f.Instance {
			instances = append(instances, f.ID)
			if reach := index.Reach(f.ID); len(reach) != 2 || reach[1].Name != "say::v1::measure" {
				t.Errorf("%s leads to %v", f.ID, reach)
			}
		}
	}
	if want := []string{"say::v1::fill(const char *, double)", "say::v1::fill(const char *, int, const char *)"}; !slices.Equal(instances, want) {
		t.Errorf("got %q, want %q", instances, want)
	}
}
