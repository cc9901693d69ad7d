package docket_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/report"
	"harrow/internal/fuzz/harness"
	"harrow/internal/state/workspace"
	"harrow/internal/testbed/staged"
)

// pit returns a project whose harness has a helper, a mutator and a main of its own.
func pit(t *testing.T) (*staged.Project, harness.Revision) {
	t.Helper()
	t.Parallel()
	p := staged.New(t, os.DirFS("testdata/pit"))
	return p, p.Adopt("fuzz/pit.c", "n.", "t..", "w.", "m.", "o.", "u.", "R0", "G1", "p.x.", "W....", "L.....", "s.", "c-", "e.")
}

func standing(r report.Row) string { return fmt.Sprint(r.Signature, " ", r.Status) }

// exitOf runs a finding's regression_command in the project's root, as a user would.
func exitOf(t *testing.T, p *staged.Project, row report.Row) int {
	t.Helper()
	staged.Must(t, report.WriteAll(t.Context(), p.Workspace))
	if want := "bash '" + p.Box.Host(row.ID.Dir()) + "/regression.sh'"; row.TestCommand != want {
		t.Fatalf("the command of %s is %q, want %q", row.Signature, row.TestCommand, want)
	}
	result, err := p.Box.Run(t.Context(), sandbox.Command{
		Args:    []string{"bash", p.Box.FilePath(row.ID.Dir().File(finding.ScriptName))},
		WorkDir: p.Box.Path(workspace.SourceDir), Read: []sandbox.Dir{workspace.SourceDir, row.ID.Dir()},
	})
	staged.Must(t, err)
	return result.ExitCode
}

func TestOneFindingABug(t *testing.T) {
	p, revision := pit(t)
	p.Suspect(revision, finding.FromCrash, "nlong", "tlonger", "w!", "m!", "R5", "p.", "W.")
	p.Suspect(revision, finding.FromReplay, "o!", "u!")
	triaged(t, p)
	p.Rebuild()
	p.Suspect(revision, finding.FromCrash, "G6", "p.x", "L.")
	rows := triaged(t, p)
	expect(t, rows, func(r report.Row) string { return fmt.Sprint(standing(r), " ", r.New) },
		"heap-buffer-overflow: fill < name < pit_run open false", "heap-buffer-overflow: fill < title < pit_run open false",
		"abort: quit < width < pit_run open false", "abort: quit < mode < pit_run open false",
		"memory-leak: make < word < pit_run open false", "memory-leak: make < number < pit_run open false",
		"heap-buffer-overflow: red < paint < pit_run open false", "heap-buffer-overflow: green < paint < pit_run duplicate true",
		"heap-buffer-overflow: pair < pit_run open false", "heap-buffer-overflow: pair < pit_run #2 duplicate true",
		"heap-buffer-overflow: pit_run open false", "heap-buffer-overflow: pit_run #2 open true")
	input := load(t, p, rows, "red").Reproducer.Bytes

	// Each fix closes its own finding alone, and a duplicate that outlives its original reopens.
	p.Edit("pit.c", "char *b = malloc(2)", "char *b = malloc(n)")
	p.Edit("pit.c", "width(int c) { if (c == '!') quit();", "width(int c) {")
	p.Edit("pit.c", "word(int c) { char *b = make(); kept = NULL; if (c != '!')", "word(int c) { char *b = make();")
	p.Edit("pit.c", "palette[i] & 255", "palette[i & 3] & 255")
	p.Edit("pit.c", "d[0] == 'W'", "d[0] == 'W' && size > 4")
	p.Edit("pit.c", "d[0] == 'p'", "d[0] == 'p' && size > 3")
	p.Rebuild()
	rows = triaged(t, p)
	expect(t, rows, standing,
		"heap-buffer-overflow: fill < name < pit_run fixed", "heap-buffer-overflow: fill < title < pit_run open",
		"abort: quit < width < pit_run fixed", "abort: quit < mode < pit_run open",
		"memory-leak: make < word < pit_run fixed", "memory-leak: make < number < pit_run open",
		"heap-buffer-overflow: red < paint < pit_run fixed", "heap-buffer-overflow: green < paint < pit_run open",
		"heap-buffer-overflow: pair < pit_run fixed", "heap-buffer-overflow: pair < pit_run #2 fixed",
		"heap-buffer-overflow: pit_run fixed", "heap-buffer-overflow: pit_run #2 open")
	if now := load(t, p, rows, "red").Reproducer.Bytes; string(now) != string(input) {
		t.Errorf("a finding's input went from %q to %q", input, now)
	}

	// Undefined behaviour that the fuzzer already passed does not explain a crash.
	p.Suspect(revision, finding.FromCrash, "c.z")
	known := len(triaged(t, p))
	p.Suspect(revision, finding.FromCrash, "c+z", "c.y")
	if rows = triaged(t, p); len(rows) != known+1 || load(t, p, rows, "stale").Status != finding.Open {
		t.Errorf("%d findings became %+v", known, rows)
	}
}

func TestQuietFaultsAreFoundAndTheirTestsFail(t *testing.T) {
	p, revision := pit(t)
	p.Suspect(revision, finding.FromHang, "s1", "s1 again", "s2", "s.")
	p.Suspect(revision, finding.FromReplay, "a1234", "a4321", "o!")
	p.Suspect(revision, finding.FromCrash, "e!", "c+")
	triaged(t, p)
	staged.Must(t, docket.Of(p.Workspace).WriteTests(t.Context(), 0))
	rows := triaged(t, p)
	expect(t, rows, func(r report.Row) string { return fmt.Sprint(r.Signature, " ", r.Severity == "low") },
		"timeout: spin < pit_run true", "timeout: spin < pit_run #2 true", "misaligned-pointer-use: words < pit_run true",
		"memory-leak: make < word < pit_run true", "exit: pit_run true", "heap-use-after-free: stale < pit_run false")
	if tricks := load(t, p, rows, "words"); len(tricks.Variants) != 2 {
		t.Errorf("two misaligned reads are %d variants", len(tricks.Variants))
	}
	if text := load(t, p, rows, "stale").Reliability; !strings.Contains(string(text), "after 1 earlier input") {
		t.Errorf("the fault that takes two inputs: %s", text)
	}
	for _, row := range rows {
		if f, err := report.Load(t.Context(), p.Workspace, row.ID); err != nil || f.Regression.Script == "" {
			t.Fatalf("%s has no test: %s (%v)", row.Signature, f.Regression.Failure, err)
		}
	}
	if status := exitOf(t, p, load(t, p, rows, "words").Row); status != 1 {
		t.Errorf("the test of undefined behaviour ends with %d", status)
	}

	p.Edit("pit.c", "while (c ==", "if (c ==")
	p.Edit("pit.c", "uint32_t", "uint8_t")
	p.Edit("pit.c", "uint16_t", "uint8_t")
	p.Edit("pit.c", "if (c != '!') free", "free")
	p.Edit("pit.c", "_exit(0)", "return 0")
	p.Edit("pit.c", "free(cache = malloc(sizeof *cache))", "cache = NULL")
	p.Rebuild()
	for _, row := range triaged(t, p) {
		if status := exitOf(t, p, row); row.Status != finding.Fixed || status != 0 {
			t.Errorf("once mended, %s is %s (%s) and its test ends with %d", row.Signature, row.Status, row.Note, status)
		}
	}
}

func TestOneSumThatOverflowsTwiceIsOneFinding(t *testing.T) {
	t.Parallel()
	p := staged.New(t, fstest.MapFS{
		"span.h": {Data: []byte("int span_check(const unsigned char *d, unsigned long size);\n")},
		"span.c": {Data: []byte(`#include "span.h"
int span_check(const unsigned char *d, unsigned long size) {
    volatile int start = 2147483600, length = size > 1 ? d[0] : 0, gap = size > 1 ? d[1] : 0, end = 0;
    if (start + length < 0)
        end = start + length;
    end = start + gap;
    return end;
}
`)},
		"fuzz/span.c": {Data: []byte(`#include "span.h"
int LLVMFuzzerTestOneInput(const unsigned char *d, unsigned long size) { return span_check(d, size), 0; }
`)},
	})
	p.Suspect(p.Adopt("fuzz/span.c", "  "), finding.FromCrash, "z ", " y")
	expect(t, triaged(t, p), func(r report.Row) string { return fmt.Sprint(r.Line, " ", r.Status) }, "4 open", "5 duplicate", "6 open")
}
