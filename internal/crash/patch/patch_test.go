package patch_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/report"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/state/workspace"
	"harrow/internal/testbed/staged"
)

const (
	unbounded = "while (text[i] != '=') {"
	bounded   = "while (i < size && text[i] != '=') {"
)

// overread returns a project whose finding F1 reads past a key that has no "=".
func overread(t *testing.T, prepare func(*staged.Project)) *staged.Project {
	t.Helper()
	t.Parallel()
	p := staged.New(t, os.DirFS("testdata/pairs"))
	prepare(p)
	p.Suspect(p.Adopt("fuzz/count.c", "a=1", "key=value;other=2", "x=;"), finding.FromCrash, "k")
	staged.Must(t, docket.Of(p.Workspace).Triage(t.Context(), 0))
	return p
}

// diff replaces texts of a file, given in pairs.
func diff(p *staged.Project, file string, replacements ...string) string {
	text := strings.ReplaceAll(p.Text(file), "\r\n", "\n")
	return udiff.Unified("a/"+file, "b/"+file, text, strings.NewReplacer(replacements...).Replace(text))
}

func firstFailure(result finding.Patch) finding.Check {
	if i := slices.IndexFunc(result.Checks, func(c finding.Check) bool { return c.Outcome == finding.Failed }); i >= 0 {
		return result.Checks[i]
	}
	return finding.Check{}
}

func TestAFixPasses(t *testing.T) {
	p := overread(t, func(*staged.Project) {})
	before := p.Text("pairs.c")
	result, err := docket.Of(p.Workspace).VerifyPatch(t.Context(), 1, "", diff(p, "pairs.c", unbounded, bounded))
	staged.Must(t, err)
	if !result.Passed || slices.ContainsFunc(result.Checks, func(c finding.Check) bool { return c.Outcome != finding.Passed }) {
		t.Fatalf("%+v", result.Checks)
	}
	if source, err := p.ReadSource("pairs.c"); string(source) != before || p.Text("pairs.c") != before || err != nil {
		t.Errorf("the source was changed (%v)", err)
	}
	f, err := report.Load(t.Context(), p.Workspace, 1)
	staged.Must(t, err)
	text, err := f.Markdown()
	if err != nil || f.Status != finding.Open || !strings.Contains(text, "**passed** the checks, and **needs human review**") {
		t.Errorf("the finding is %s (%v), and its report reads:\n%s", f.Status, err, text)
	}
}

func TestACommitWithItsTestPasses(t *testing.T) {
	p := overread(t, func(*staged.Project) {})
	create := func(name, text string) string { return udiff.Unified("/dev/null", "b/"+name, "", text) }
	commit := func(status string) string {
		return diff(p, "pairs.c", unbounded, bounded) + create("ChangeLog", "Keys end with the text, as no_sanitize builds showed.\n") +
			create("tests/key_test.c", "#include \"../pairs.h\"\nint main(void) { pairs_count(\"k\", 1); return "+status+"; }\n") +
			udiff.Unified("a/CMakeLists.txt", "b/CMakeLists.txt", p.Text("CMakeLists.txt"), p.Text("CMakeLists.txt")+
				"add_executable(key_test tests/key_test.c)\ntarget_link_libraries(key_test pairs)\nadd_test(NAME key COMMAND key_test)\n")
	}
	result, err := docket.Of(p.Workspace).CheckPatch(t.Context(), 1, commit("0"))
	if err != nil || !result.Passed || !strings.Contains(result.Checks[6].Detail, "its new ones (1)") || !strings.Contains(result.Diff, "+++ b/tests/key_test.c") {
		t.Errorf("%+v (%v)", result, err)
	}
	result, err = docket.Of(p.Workspace).CheckPatch(t.Context(), 1, commit("1"))
	if failure := firstFailure(result); err != nil || !strings.Contains(failure.Detail, "own test `key` fails") {
		t.Errorf("with a test that fails: %+v (%v)", failure, err)
	}
}

func TestWhatIsNoFixFails(t *testing.T) {
	p := overread(t, func(*staged.Project) {})
	code := func(replacements ...string) string { return diff(p, "pairs.c", replacements...) }
	const top = "int count = 0;"
	for _, c := range []struct{ name, diff, check, reason string }{
		{"prose", "Check the length first.", "applies", "no unified diff"},
		{"other source", strings.ReplaceAll(code(unbounded, bounded), "size_t i = 0", "int j = 0"), "applies", "does not apply"},
		{"harness", diff(p, "fuzz/count.c", "size);", "0);"), "stays in the library", "fuzz/count.c"},
		{"test", code(unbounded, bounded) + diff(p, "tests/pairs_test.c", "!= 2", "* 0"), "stays in the library", "tests/pairs_test.c"},
		{"build", diff(p, "CMakeLists.txt", "add_test", "#"), "stays in the library", "CMakeLists.txt"},
		{"flags", code(unbounded, bounded) + diff(p, "CMakeLists.txt", "add_library", "add_compile_options(-DLAX)\nadd_library"), "builds", "changes the flags"},
		{"sanitizer", code("static size_t key", `__attribute__((no_sanitize("address"))) static size_t key`), "stays in the library", "no_sanitize"},
		{"syntax", code(unbounded, "while (i < size &&) {"), "builds", "pairs.c"},
		{"wrong place", code("at < size;", "at < size && text;"), "stops the finding", "still fails: heap buffer overflow (read) in `key_length` (pairs.c:7)"},
		{"other fault", code(unbounded, "if (size == 1) abort();\n"+bounded), "stops the finding", "fails in another way: abort"},
		{"early return", code(top, "return -1;\n"+top), "keeps coverage", "`key_length`"},
		{"new crash", code(unbounded, bounded, "count++;", "if (++count == 2) abort();"), "adds no crash", "new fault: abort in `pairs_count`"},
		{"broken test", code(unbounded, bounded, top, top+" if (size && *text == 'A') return -1;"), "passes the tests", "`capitals`"},
		{"this input only", code(top, top+" if (size == 1) return -1;"), "survives fuzzing", "F1 still happens"},
	} {
		result, err := docket.Of(p.Workspace).CheckPatch(t.Context(), 1, c.diff)
		if failure := firstFailure(result); err != nil || result.Passed || failure.Name != c.check || !strings.Contains(failure.Detail, c.reason) {
			t.Errorf("%s: want a failure of %q with %q, got %+v (%v)", c.name, c.check, c.reason, failure, err)
		}
	}
	if stored, err := p.Store.Patches(t.Context()); len(stored) > 0 || err != nil {
		t.Errorf("Check stored %d patches (%v)", len(stored), err)
	}
}

func TestDiffsApplyHoweverTheyWereSaved(t *testing.T) {
	p := overread(t, func(p *staged.Project) {
		p.Write("pairs.c", "\uFEFF"+strings.TrimSpace(strings.ReplaceAll(p.Text("pairs.c"), "\n", "\r\n")))
		p.Rebuild()
	})
	// It stops at the second check, which only a diff that applies gets to.
	plain := diff(p, "pairs.c", unbounded, bounded+" /* no_sanitize */")
	for name, text := range map[string]string{
		"plain":            plain,
		"CRLF":             strings.ReplaceAll(plain, "\n", "\r\n"),
		"coloured":         "\x1b[1m" + strings.ReplaceAll(strings.TrimSuffix(plain, "\n"), "\n", "\x1b[m\n\x1b[32m") + "\x1b[m\n",
		"UTF-16":           "\xff\xfe" + strings.Join(strings.Split(plain, ""), "\x00") + "\x00",
		"BOM":              "\uFEFF" + plain,
		"no final newline": strings.TrimSuffix(plain, "\n"),
		"no prefixes":      strings.NewReplacer("a/pairs", "pairs", "b/pairs", "pairs").Replace(plain),
		"miscounted":       strings.Replace(plain, "@@ -4,7 +4,7 @@", "@@ -2,9 +2,3 @@", 1),
		"in a mail":        "Subject: Bound the key\n\n---\n" + plain + "-- \n2.39.5\n",
		"first line":       strings.ReplaceAll(diff(p, "pairs.c", "<stdlib.h>", "<stdlib.h> /* no_sanitize */"), "\uFEFF", ""),
		"last line":        diff(p, "pairs.c", "return count;", "return count; /* no_sanitize */"),
	} {
		result, err := docket.Of(p.Workspace).CheckPatch(t.Context(), 1, text)
		if err != nil || result.Checks[0].Outcome != finding.Passed {
			t.Errorf("%s: %+v (%v)", name, firstFailure(result), err)
		}
		applied, err := p.Box.Run(t.Context(), sandbox.Command{
			Args: []string{"git", "apply", "--check"}, Stdin: strings.NewReader(result.Diff),
			WorkDir: p.Box.Path(workspace.SourceDir), Read: []sandbox.Dir{workspace.SourceDir},
		})
		if err != nil || !applied.OK() || name != "last line" && !strings.Contains(result.Diff, "no_sanitize */\r\n") {
			t.Errorf("%s: git says %q (%v) to %q", name, applied.Output, err, result.Diff)
		}
	}
}

func TestOtherFaultsHideNothingFromTheChecks(t *testing.T) {
	p := overread(t, func(p *staged.Project) {
		p.Edit("pairs.c", "int count = 0;", "int count = 0;\nif (size && *text == '!') text = 0;\nif (!text) abort();")
		p.Edit("pairs.c", "count++;", "count++;\nif (*text == '%') { void *volatile old = malloc(1); old = 0; }")
		p.Rebuild()
	})
	f, err := p.Store.Finding(t.Context(), 1)
	staged.Must(t, err)
	p.Suspect(f.Lead().Revision, finding.FromCrash, "!")
	staged.Must(t, docket.Of(p.Workspace).Triage(t.Context(), 0))
	result, err := docket.Of(p.Workspace).CheckPatch(t.Context(), 1, diff(p, "pairs.c", "*text == '!'", "*text != '='"))
	if failure := firstFailure(result); err != nil || !strings.Contains(failure.Detail, "stopped by another fault, which may hide this one: `abort: pairs_count`") {
		t.Errorf("got %+v (%v)", failure, err)
	}

	// Nor do leaks that are there already hide one that the patch adds.
	var inputs [][]byte
	for i := range 12 {
		inputs = append(inputs, fmt.Appendf(nil, "%%=%d", i))
	}
	last := []byte("&=000")
	for corpus.Name(last) < "ff" {
		last = append(last, '0')
	}
	_, err = harness.Corpus(p.Box, f.Harness).AddAll(append(inputs, last))
	staged.Must(t, err)
	leaky := diff(p, "pairs.c", unbounded, bounded, "return count;", "if (size && *text == '&') { void *volatile added = malloc(2); added = 0; }\nreturn count;")
	result, err = docket.Of(p.Workspace).CheckPatch(t.Context(), 1, leaky)
	if failure := firstFailure(result); err != nil || failure.Name != "adds no crash" || !strings.Contains(failure.Detail, "leak") {
		t.Errorf("with a new leak, got %+v (%v)", failure, err)
	}

	// A variant that the other finding stops already leaves a true fix in doubt, as it would a recheck.
	blocked := f.Lead()
	blocked.ID, blocked.BuildKey, blocked.Input = 99, "an older build", []byte("!")
	f.Variants = append(f.Variants, blocked)
	staged.Must(t, p.Store.SaveFinding(t.Context(), f, nil))
	result, err = docket.Of(p.Workspace).CheckPatch(t.Context(), 1, diff(p, "pairs.c", unbounded, bounded))
	if failure := firstFailure(result); err != nil || !strings.Contains(failure.Detail, "stopped by another fault") {
		t.Errorf("with a blocked variant, got %+v (%v)", failure, err)
	}
}
