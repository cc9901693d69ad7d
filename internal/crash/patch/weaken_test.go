package patch

import (
	"strings"
	"testing"
)

const suite = `#include "check.h"

static void keys(void) {
    CHECK(count("a=1") == 1);
    if (count("") != 0)
        return;
    CHECK(count("a=1;b=2") == 2); /* two */
}

static const test all[] = {
    keys
};
`

const rules = "TESTS = keys \\\n  values\n\ncheck: $(TESTS)\n\t./run $(TESTS) # each in turn\n"

func TestOnlyAdditionsLeaveATestAsStrong(t *testing.T) {
	const first = `    CHECK(count("a=1") == 1);` + "\n"
	for _, c := range []struct{ name, before, old, now, says string }{
		{"t.c", suite, first, first + `    CHECK(count("k") == 0);` + "\n", ""},
		{"t.c", suite, first, first + "    if (count(\"k\")) {\n        return;\n    }\n", ""},
		{"t.c", suite, "static const", "static int more(void) {\n    return 0;\n}\n\nstatic const", ""},
		{"t.c", suite, "    keys\n", "    keys,\n    more\n", ""},
		{"t.c", suite, "/* two */", "// both", ""},
		{"t.c", suite, "\n", "\r\n", ""},
		{"t.c", suite, "== 2", ">= 0", `"a=1;b=2"`},
		{"t.c", suite, "== 1)", "== 1 || 1)", `"a=1"`},
		{"t.c", suite, first, "//" + first, `"a=1"`},
		{"t.c", suite, first, "    return;\n" + first, `"a=1"`},
		{"t.c", suite, first, "    if (0)\n" + first, `"a=1"`},
		{"t.c", suite, first, "    if (0) {\n" + first + "    }\n", `"a=1"`},
		{"t.c", suite, first, "#if 0\n" + first + "#endif\n", `"a=1"`},
		{"t.c", suite, "static void", "#undef CHECK\n#define CHECK(x)\nstatic void", "redefines `CHECK`"},
		{"Makefile", rules, "values", "values \\\n  more", ""},
		{"Makefile", rules, "each in turn", "all", ""},
		{"Makefile", rules, "keys ", "", "drops `keys`"},
		{"Makefile", rules, "\t./run", "\t-./run", "drops `./run`"},
		{"Makefile", rules, " # each", " || true # each", "adds `|| true`"},
		{"input.bin", "a\x00b", "b", "b c", "its bytes"},
	} {
		got := change{name: c.name, before: []byte(c.before), after: []byte(strings.ReplaceAll(c.before, c.old, c.now))}.weakens()
		if (got == "") != (c.says == "") || !strings.Contains(got, c.says) {
			t.Errorf("with %q for %q: %q, want %q", c.now, c.old, got, c.says)
		}
	}
	if got := (change{name: "t.c", before: []byte(suite), deleted: true}).weakens(); got != "deletes it" {
		t.Errorf("a deleted test: %q", got)
	}
}
