package docket_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"harrow/internal/crash/finding"
	"harrow/internal/testbed/staged"
)

const table = `#include "table.h"
#ifndef ROOM
#define ROOM 4
#endif
#define TAG 'i'
static const struct { int widths[ROOM], rest[8]; } table = {{1, 2, 4, 8}, {0}};

static int width(int i) {
#ifndef LEAN
    if (i > 0) return table.widths[i % 8];
#endif
    return 0;
}

int table_read(const unsigned char *d, unsigned long size) {
    return size > 1 && d[0] == TAG ? width(d[1]) : 0;
}
`

func TestOnlyAFixClosesAFinding(t *testing.T) {
	t.Parallel()
	p := staged.New(t, fstest.MapFS{
		"table.h":     {Data: []byte("int table_read(const unsigned char *d, unsigned long size);\n")},
		"table.c":     {Data: []byte(table)},
		"fuzz/read.c": {Data: []byte("#include \"table.h\"\nint LLVMFuzzerTestOneInput(const unsigned char *d, unsigned long n) { table_read(d, n); return 0; }\n")},
	})
	p.Suspect(p.Adopt("fuzz/read.c", "i1", "x"), finding.FromCrash, "i5")
	expect(t, triaged(t, p), standing, "out-of-bounds-index: width < table_read open")

	for _, c := range []struct{ name, settings, source, note string }{
		{"an ignored check", "ignore_checks: [bounds]", table, "turns off `array-bounds`"},
		{"a flag that hides it", "build: {flags: [-DROOM=8]}", table + "/* edited */\n", "only with today's build settings"},
		{"code that is left out", "", "#define LEAN\n" + table, "table.c:11, is unchanged and no longer built"},
		{"an input that is out of date", "", strings.Replace(table, "'i'", "'j'", 1), "nor the corpus gets to `width`"},
		{"a fix, and another flag", "build: {flags: [-DOTHER]}", strings.Replace(table, "i % 8", "i % 4", 1), ""},
	} {
		p.Write("harrow.yaml", c.settings)
		p.Write("table.c", c.source)
		p.Rebuild()
		if row := triaged(t, p)[0]; (row.Status == finding.Fixed) != (c.note == "") || !strings.Contains(row.Note, c.note) {
			t.Fatalf("after %s it is %s: %s", c.name, row.Status, row.Note)
		}
	}
}
