package mcpserver_test

import (
	"os"
	"path/filepath"
	"testing"

	"harrow/internal/state/workspace"
	"harrow/internal/testbed/staged"
)

func rollExample(body string) string {
	return "#include <assert.h>\n#include <stdlib.h>\n#include <string.h>\n#include \"roll.h\"\n\nint main(int argc, char **argv) {\n" + body + "\n}\n"
}

func TestExamplesAreWidened(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	staged.Must(t, os.CopyFS(filepath.Join(root, "roll"), os.DirFS("testdata/roll")))
	c := serve(t, workspace.Home(filepath.Join(root, "home")), filepath.Join(root, "roll"))
	c.ok("start_campaign", nil, `\(admitted, generated\)`)

	// The key is the longer literal, and the format is never fuzzed. A failed assertion is no finding.
	lookUp := rollExample(`const char text[] = "a=1;b=2;";
struct roll *roll = roll_parse(text, sizeof text - 1);
assert(roll);
roll_sum("d", roll_get(roll, "b is what is looked up"));
roll_free(roll);`)
	text := c.ok("submit_harness", args{"harness": "listed", "why": "x", "example": lookUp, "seeds": []args{{"text": "sesame42\x0c"}}},
		`^The payload is the literal "a=1;b=2;" of line 7: \d+ edges.*\n  not the literal "b is what.*\nIt may end without(?s:.*)It is in use(?s:.*)new or changed \(1 of`)
	c.ok("read_finding", args{"finding": findingIn(t, text, "roll.c:24")}, "vulnerability")
	c.ok("read_harness", args{"harness": "listed"}, `roll_parse\(text, fuzz_size\)`)

	c.refused("submit_harness", args{"harness": "listed", "why": "x", "example": lookUp, "rivals": []args{{"example": lookUp}}}, "candidate 2: .*differ")
	c.refused("compile_harness", args{"harness": "other", "example": lookUp, "source": lookUp}, "comes whole")
	c.refused("compile_harness", args{"harness": "other", "example": "int f(void);"}, "defines no main")
	c.refused("compile_harness", args{"harness": "other", "example": rollExample(`roll_open("a");`)}, `(?s)roll_open.*does not build as c`)
	c.refused("compile_harness", args{"harness": "other", "example": rollExample(`size_t length = 8; roll_free(roll_parse("a=1;b=2;", length));`)},
		`(?s)heap-buffer-overflow.*the example is at fault.*roll_parse`)
	c.refused("compile_harness", args{"harness": "other", "example": rollExample(`roll_get(roll_parse("a=1;", 4), argv[0]);`)}, `the example is at fault.*roll_get`)
	c.refused("compile_harness", args{"harness": "other", "example": rollExample(`puts("hello"); roll_free(NULL);`)}, `(?s)not the literal "hello".*does not depend on the input`)

	c.ok("compile_harness", args{"harness": "loaded", "example": rollExample(`roll_load("first.roll");`)},
		`(?s)^The payload is the file "first.roll".*leaks are not looked for.*process of its own.*passes admission`)
	c.ok("compile_harness", args{"harness": "piped", "language": "c++", "seeds": []args{{"text": "a=1;"}},
		"example": "#include \"roll.h\"\nint main() { roll *r = roll_read(stdin); if (!r) throw 1; roll_free(r); }"},
		`^The payload is standard input.*\nIt passes admission`)
}
