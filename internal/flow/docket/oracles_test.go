package docket_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"harrow/internal/crash/finding"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/report"
	"harrow/internal/fuzz/harness"
	"harrow/internal/testbed/staged"
	"harrow/internal/usage/layout"
	"harrow/internal/usage/synth"
)

func project(t *testing.T, name string) *staged.Project {
	t.Helper()
	t.Parallel()
	return staged.New(t, os.DirFS("testdata/"+name))
}

// generate puts the first generated harness to use. Its corpus has each payload alone, and with each call.
func generate(t *testing.T, p *staged.Project, payloads ...string) harness.Revision {
	t.Helper()
	model, err := p.Model(t.Context())
	staged.Must(t, err)
	h, err := synth.Generate(model, synth.Targets(model, synth.Focus{})[0], layout.Layout{})
	staged.Must(t, err)
	var inputs []string
	for _, payload := range payloads {
		inputs = append(inputs, string(h.Layout.Seed([]byte(payload))))
		for call := range h.Layout.Calls {
			input := h.Layout.Seed([]byte(payload))
			input[len(payload)+h.Layout.Options] = byte(call + 1)
			inputs = append(inputs, string(input))
		}
	}
	return p.Written(harness.Code{Source: h.Source, Language: h.Language, Flags: h.Flags, Layout: h.Layout}, inputs...)
}

// consulted runs an oracle with no limit on its time, and returns the findings.
func consulted(t *testing.T, p *staged.Project, o harness.Oracle) []report.Row {
	t.Helper()
	admitted, err := p.Store.AdmittedHarnesses(t.Context())
	staged.Must(t, err)
	staged.Must(t, docket.Of(p.Workspace).Consult(t.Context(), o, admitted, 0, 0))
	return triaged(t, p)
}

func verdictOf(r report.Row) string { return fmt.Sprint(r.Title, ": ", r.Verdict) }

// mendAll checks that a finding's regression test fails until the file is mended, that all are fixed then, and that the oracle finds no more.
func mendAll(t *testing.T, p *staged.Project, o harness.Oracle, file, function string) {
	t.Helper()
	analyseAll(t, p)
	rows := triaged(t, p)
	for _, row := range rows {
		if row.TestCommand == "" {
			t.Errorf("%s has no regression test: %s", row.Signature, load(t, p, rows, row.Function).Regression.Failure)
		}
	}
	tested := load(t, p, rows, function).Row
	p.Write(file, mend.ReplaceAllString(p.Text(file), "$1"))
	p.Rebuild()
	expect(t, consulted(t, p, o), func(r report.Row) string { return status(r) + r.Note }, slices.Repeat([]string{"fixed"}, len(rows))...)
	if exit := exitOf(t, p, tested); exit != 0 {
		t.Errorf("the test of %s ends with %d on the mended source", tested.Signature, exit)
	}
}

func notes(t *testing.T, p *staged.Project) (text string) {
	t.Helper()
	actions, err := p.Store.Actions(t.Context())
	staged.Must(t, err)
	for _, action := range actions {
		text += action.Reason + "\n"
	}
	return text
}

func TestUninitializedMemoryIsFoundWhereItIsUsedOrHandedOut(t *testing.T) {
	p := project(t, "unset")
	revision := generate(t, p, "ok", "!!", "pp", "ss", "hh", "ww")
	expect(t, consulted(t, p, harness.Uninitialized), verdictOf,
		"Output of uninitialized memory in card_print: vulnerability",
		"Output of uninitialized memory in card_serialize: vulnerability",
		"Output of uninitialized memory in card_write_header: vulnerability",
		"Output of uninitialized memory in card_write: vulnerability")

	ids, err := docket.Of(p.Workspace).Try(t.Context(), revision, [][]byte{revision.Layout.Seed([]byte("fine")), revision.Layout.Seed([]byte("unset"))})
	staged.Must(t, err)
	used := load(t, p, triaged(t, p), "card_parse")
	if want := []finding.ID{0, used.ID}; !slices.Equal(ids, want) || used.Class != "use-of-uninitialized-value" || used.Line != 18 {
		t.Errorf("importing gives %v, want %v; the finding is %+v", ids, want, used.Row)
	}
	mendAll(t, p, harness.Uninitialized, "card.c", "card_parse")
}

func TestUnsetBytesThatVectorCodeMayMaskAreNotBlamed(t *testing.T) {
	t.Parallel()
	p := staged.New(t, fstest.MapFS{
		"Makefile": {Data: []byte("libsum.a: sum.o\n\t$(AR) rc $@ $^\n")},
		"sum.h":    {Data: []byte("#include <stddef.h>\nint sum_parse(const char *data, size_t size);\n")},
		"sum.c": {Data: []byte(`#include "sum.h"
#include <immintrin.h>
#include <stdlib.h>
int sum_parse(const char *data, size_t size) {
    char *block = malloc(16);
    block[0] = size ? data[0] : 0;
    __m128i loaded = _mm_loadu_si128((__m128i *)block);
    free(block);
    if (_mm_cvtsi128_si32(_mm_sub_epi32(loaded, loaded))) abort();
    return 0;
}
`)},
	})
	generate(t, p, "ok")
	expect(t, consulted(t, p, harness.Uninitialized), verdictOf, "Use of uninitialized memory in sum_parse: needs_investigation")
}

func TestEachMishandledAllocationIsAFinding(t *testing.T) {
	p := project(t, "scarce")
	p.Adopt("fuzz/run.c", "unchecked", "twice", "lost", "gives up")
	rows := consulted(t, p, harness.Allocation)
	expect(t, rows, func(r report.Row) string { return fmt.Sprint(verdictOf(r), " ", r.FailedAllocation) },
		"Null pointer dereference after a failed allocation in unchecked: library_hardening 1",
		"Double free after a failed allocation in twice: library_hardening 2",
		"Memory leak after a failed allocation in lost: library_hardening 2")

	// An allocation more changes the numbers, and mends nothing.
	p.Edit("list.c", "if (size == 0)", "free(malloc(1));\n    if (size == 0)")
	p.Rebuild()
	expect(t, triaged(t, p), func(r report.Row) string { return fmt.Sprint(r.Function, " ", r.Status, " ", r.FailedAllocation) },
		"unchecked open 2", "twice open 3", "lost open 3")

	idle := "--- a/list.c\n+++ b/list.c\n@@ -7,3 +7,3 @@\n     char *name = strdup(\"name\");\n-    name[0] = 'N';\n+    name[1] = 'N';\n     // mend: if (!name) return -1; else name[0] = 'N';\n"
	patch, err := docket.Of(p.Workspace).CheckPatch(t.Context(), load(t, p, rows, "unchecked").ID, idle)
	if staged.Must(t, err); patch.Passed || !strings.Contains(fmt.Sprint(patch.Checks), "still fails") {
		t.Errorf("a patch that mends nothing gives %+v", patch.Checks)
	}
	mendAll(t, p, harness.Allocation, "list.c", "lost")
}

func TestALibraryThatChecksNoAllocationGetsOneFinding(t *testing.T) {
	p := project(t, "scarce")
	source, calls := "#include <stdlib.h>\n#include \"list.h\"\n", ""
	for i := range 12 {
		source += fmt.Sprintf("static void part%d(void) {\n    char *block = malloc(1);\n    *block = 0;\n    free(block);\n}\n", i)
		calls += fmt.Sprintf("    part%d();\n", i)
	}
	p.Write("list.c", source+"int list_run(const char *text, size_t size) {\n"+calls+"    return 0;\n}\n")
	p.Rebuild()
	p.Adopt("fuzz/run.c", "any")
	consulted(t, p, harness.Allocation)
	rows := consulted(t, p, harness.Allocation)
	expect(t, rows, func(r report.Row) string { return string(r.Verdict) }, "library_hardening")
	if evidence := fmt.Sprint(load(t, p, rows, rows[0].Function).Rules.Evidence); !strings.Contains(evidence, "after 12 of the 12") {
		t.Errorf("the evidence is %s", evidence)
	}
}

func TestWhatWasEncodedMustComeBack(t *testing.T) {
	p := project(t, "codec")
	generate(t, p, `"a"`, `"Bc"`, `"d e"`, `""`, `"f\\g"`, `"h\i"`, `"JK"`, `"lmn"`, "no word", `dir\file`)
	rows := consulted(t, p, harness.RoundTrip)
	expect(t, rows, func(r report.Row) string { return fmt.Sprint(r.Signature, " ", r.File, " ", r.Verdict) },
		"round-trip: runs_encode < runs_decode codec.c library_hardening", "round-trip: word_print < word_parse codec.c library_hardening")
	if size := load(t, p, rows, "runs_encode").Reproducer.PayloadSize; size != 256 {
		t.Errorf("the run that overflows its count has %d bytes", size)
	}
	mendAll(t, p, harness.RoundTrip, "codec.c", "runs_encode")
}

func TestStandardExceptionsAndIndexesAreChecked(t *testing.T) {
	p := project(t, "table")
	revision := generate(t, p, "value=1", "v", "w1", "wide", "c", "no row")
	p.Suspect(revision, finding.FromCrash, string(revision.Layout.Seed([]byte("cell"))))
	expect(t, consulted(t, p, harness.Exceptions), verdictOf,
		"Uncaught exception in table::value: library_hardening", "Access past the end of a container in table::cell: vulnerability")

	consulted(t, p, harness.Uninitialized)
	if said := notes(t, p); !strings.Contains(said, "in libstdc++, which is not built with MemorySanitizer") {
		t.Errorf("the user is told %q", said)
	}
	mendAll(t, p, harness.Exceptions, "table.cc", "table::value")
}
