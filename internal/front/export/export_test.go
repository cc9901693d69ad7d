package export_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/flow/campaign"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/rules"
	"harrow/internal/front/export"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/dict"
	"harrow/internal/fuzz/harness"
	"harrow/internal/state/workspace"
	"harrow/internal/testbed"
	"harrow/internal/testbed/staged"
	"harrow/internal/usage/layout"
)

var must = staged.Must

// machine is someone else's: it has a copy of the source and what was exported, but no workspace.
type machine struct {
	*testing.T
	box *sandbox.Box
}

const (
	src      sandbox.Dir = "src"
	checkout             = src + "/checkout"
)

func newMachine(t *testing.T, source fs.FS) machine {
	m := machine{t, testbed.Box(t)}
	must(t, os.CopyFS(m.box.Host(checkout), source))
	return m
}

// shell runs a script in the checkout, with the variables of OSS-Fuzz's builder.
func (m machine) shell(script string) string {
	m.Helper()
	tools, flags := testbed.Tools(m), "-O1 -gline-tables-only -fsanitize=address -fsanitize=fuzzer-no-link"
	return testbed.Run(m, m.box, sandbox.Command{
		Args: []string{"bash", "-euc", script},
		Env: []string{"SRC=" + m.box.Path(src), "OUT=" + m.box.Path("out"), "WORK=" + m.box.Path("work"),
			"CC=" + tools.Clang, "CXX=" + tools.ClangXX, "CFLAGS=" + flags, "CXXFLAGS=" + flags, "LIB_FUZZING_ENGINE=-fsanitize=fuzzer",
			"SANITIZER=address", "FUZZING_ENGINE=libfuzzer", "ASAN_SYMBOLIZER_PATH=" + tools.Symbolizer},
		WorkDir: m.box.Path(checkout),
		Write:   []sandbox.Dir{src, "out", "work"},
	})
}

func names(t *testing.T, dir string) (names []string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func wantNames(t *testing.T, dir string, want ...string) {
	t.Helper()
	if got := names(t, dir); !slices.Equal(got, want) {
		t.Errorf("%s has %q, want %q", filepath.Base(dir), got, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func read(t *testing.T, elem ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(elem...))
	must(t, err)
	return string(text)
}

func TestTheExampleUnderLibFuzzer(t *testing.T) {
	t.Parallel()
	example := os.DirFS("../../../example")
	p := staged.New(t, example)
	c, err := campaign.Begin(t.Context(), p.Workspace, campaign.Options{Planner: rules.New(p.Workspace), Limits: campaign.DefaultLimits(), Jobs: 1})
	must(t, err)
	must(t, c.Prepare(t.Context()))
	harnesses, err := p.Store.AdmittedHarnesses(t.Context())
	must(t, err)
	name := harnesses[0].Name

	t.Run("plain", func(t *testing.T) {
		m := newMachine(t, example)
		_, err := export.Plain(t.Context(), p.Workspace, m.box.Host(src.Join("plain")))
		must(t, err)
		dir := m.box.Host(src.Join("plain", name))
		wantNames(t, dir, "corpus", "flags", "harness.c", "harness.dict")
		output := m.shell(`h=$SRC/plain/` + name + `
			$CC -Wall -Werror -fsanitize=address,fuzzer $(cat $h/flags) -Iinclude $h/harness.c src/settings.c -o $OUT/fuzzer
			$OUT/fuzzer -dict=$h/harness.dict $h/corpus/*`)
		if inputs := len(names(t, filepath.Join(dir, "corpus"))); inputs == 0 || strings.Count(output, "\nExecuted ") != inputs {
			t.Errorf("the corpus has %d inputs, but:\n%s", inputs, output)
		}
	})
	t.Run("oss-fuzz", func(t *testing.T) {
		m := newMachine(t, example)
		_, err := export.OSSFuzz(t.Context(), p.Workspace, m.box.Host(src))
		must(t, err)
		m.shell(`bash -eux $SRC/build.sh`)
		wantText(t, m.shell(`cd $WORK; mkdir seeds; cd seeds; cmake -E tar xf $OUT/`+name+`_seed_corpus.zip; cd ..
			! $OUT/`+name+` -seed=1 -runs=2000000 -dict=$OUT/`+name+`.dict seeds`),
			"seed corpus: files: ", "heap-buffer-overflow", "in read_quoted")
	})
}

// The library of testdata/tally has a generated header, a header that is installed under
// another name, a macro that a shell would expand, and a harness that includes a source file, and has
// a helper, options and a main of its own.
func TestARecordedBuildIsRepeatedElsewhere(t *testing.T) {
	t.Parallel()
	tally := os.DirFS("testdata/tally")
	p := staged.New(t, tally)
	own := harness.Harness{ID: p.Adopt("fuzz/own.v2.c", "a").HarnessID}
	must(t, p.Store.AddTokens(t.Context(), own, harness.ProjectTokens, []dict.Token{"plain", "\"\\\t\xe9"}))
	p.Generated("fuzz/written.c", layout.Layout{}, "b", "cc")

	m := newMachine(t, tally)
	result, err := export.OSSFuzz(t.Context(), p.Workspace, m.box.Host(src))
	must(t, err)
	wantNames(t, m.box.Host(src), ".harrow-export", "Dockerfile", "build.sh", "checkout", "own_v2.dict", "own_v2.options", "project.yaml", "seeds", "written.c", "written.dict")
	for _, name := range []string{"Dockerfile", "build.sh", "written.c"} {
		wantText(t, read(t, m.box.Host(src), name), "http://www.apache.org/licenses/LICENSE-2.0")
	}
	wantText(t, strings.Join(result.ToDo, "\n"), "primary_contact", "address")
	wantText(t, m.shell(`$SRC/build.sh; cd $OUT; ./own_v2 -runs=1 -dict=own_v2.dict; ./written -runs=1`), "Dictionary: 2 entries", "own: 42", "written: $HOME `id` 'a b'")

	p.Origin.Location = "https://example.org/a;b"
	_, err = export.OSSFuzz(t.Context(), p.Workspace, m.box.Host(src))
	must(t, err)
	wantText(t, read(t, m.box.Host(src), "Dockerfile"), ` "https://example.org/a;b" $SRC/library`+"\n", "\nCOPY build.sh own_v2.dict ")
	wantText(t, read(t, m.box.Host(src), "project.yaml"), "language: c\n", `main_repo: "https://example.org/a;b"`)

	lite := filepath.Join(t.TempDir(), ".clusterfuzzlite")
	if result, err := export.OSSFuzz(t.Context(), p.Workspace, lite); err != nil || len(result.ToDo) > 0 {
		t.Fatal(result, err)
	}
	wantText(t, read(t, lite, "Dockerfile"), "\nCOPY . $SRC/library\n", "\nCOPY .clusterfuzzlite/build.sh .clusterfuzzlite/own_v2.dict ")

	// The plain form needs no build, and leaves out the source that the project has itself.
	_, err = p.Clean(workspace.WorkDir)
	must(t, err)
	plain := t.TempDir()
	_, err = export.Plain(t.Context(), p.Workspace, plain)
	must(t, err)
	wantNames(t, filepath.Join(plain, "own.v2"), "corpus", "harness.dict", "harness.options", "helpers")
	wantText(t, read(t, plain, "own.v2/harness.options"), "[libfuzzer]\nmax_len = 64\n")

	// A second export renews what is as the first left it, and nothing else.
	must(t, os.WriteFile(filepath.Join(plain, "written/harness.c"), []byte("edited"), 0o600))
	must(t, p.Store.AddTokens(t.Context(), own, harness.ProjectTokens, []dict.Token{"later"}))
	for range 2 {
		if result, err = export.Plain(t.Context(), p.Workspace, plain); err != nil || !slices.Equal(result.Kept, []string{"written/harness.c"}) {
			t.Errorf("kept %q (%v)", result.Kept, err)
		}
	}
	wantText(t, read(t, plain, "written/harness.c"), "edited")
	wantText(t, read(t, plain, "own.v2/harness.dict"), "later")

	if _, err := export.OSSFuzz(t.Context(), p.Workspace, t.TempDir()); !strings.Contains(hint.Of(err), "harrow recheck") {
		t.Errorf("without a build: %v", err)
	}
	if _, err := export.Plain(t.Context(), p.Workspace, filepath.Join(lite, "Dockerfile")); !strings.Contains(hint.Of(err), "--out") {
		t.Errorf("into a file: %v", err)
	}
}

func TestSeedsLeaveOutWhatStopsLibFuzzer(t *testing.T) {
	t.Parallel()
	p := staged.New(t, os.DirFS("../../flow/docket/testdata/zoo"))
	revision, dir := p.Adopt("fuzz/run.c", "x", "o!", "d0"), t.TempDir()
	_, err := export.OSSFuzz(t.Context(), p.Workspace, dir) // before they are known
	must(t, err)
	p.Suspect(revision, finding.FromReplay, "o!")
	result, err := export.OSSFuzz(t.Context(), p.Workspace, dir)
	if must(t, err); result.Stoppers != 2 {
		t.Errorf("%d inputs are left out", result.Stoppers)
	}
	wantNames(t, filepath.Join(dir, "seeds/run"), slices.Sorted(slices.Values([]string{corpus.Name(nil), corpus.Name([]byte("x"))}))...)
}

func TestABundleNeedsNoBuildTools(t *testing.T) {
	t.Parallel()
	files := fstest.MapFS{
		"CMakeLists.txt": {Data: []byte("cmake_minimum_required(VERSION 3.10)\nproject(peek C)\nconfigure_file(step.h.in step.h)\n" +
			"add_library(peek peek.c)\ntarget_include_directories(peek PRIVATE ${CMAKE_BINARY_DIR})\n")},
		"step.h.in": {Data: []byte("#define STEP 1\n")},
		"peek.h":    {Data: []byte("int peek(const char *text, unsigned long size);\n")},
		"peek.c":    {Data: []byte("#include \"step.h\"\nint peek(const char *text, unsigned long size) { return size && *text == '!' ? text[size - 1 + STEP] : 0; }\n")},
		"fuzz/f.c":  {Data: []byte("#include \"../peek.h\"\nint LLVMFuzzerTestOneInput(const char *d, unsigned long n) { peek(d, n); return 0; }\n")},
	}
	p := staged.New(t, files)
	p.Suspect(p.Adopt("fuzz/f.c", "a"), finding.FromCrash, "!")
	must(t, docket.Of(p.Workspace).Triage(t.Context(), 0))
	archive, needsTools, err := export.Bundle(t.Context(), p.Workspace, 1)
	if must(t, err); needsTools {
		t.Error("it needs the project's tools")
	}
	m := newMachine(t, files)
	must(t, m.box.WriteFile(src.File("F1.tar.gz"), archive))
	wantText(t, m.shell(`tar -C $SRC -xzf $SRC/F1.tar.gz; ! grep cmake $SRC/library-F1/regression.sh || exit; ! CLANG=$CC $SRC/library-F1/regression.sh`), "heap-buffer-overflow")
}

func TestALibraryOfOneHeader(t *testing.T) {
	t.Parallel()
	single := os.DirFS("testdata/single")
	p := staged.New(t, single)
	m := newMachine(t, single)
	if _, err := export.OSSFuzz(t.Context(), p.Workspace, m.box.Host(src)); err == nil || !strings.Contains(err.Error(), "no admitted harness") {
		t.Errorf("without a harness: %v", err)
	}
	p.Generated("fuzz/written.cc", layout.Layout{}, "a")
	_, err := export.OSSFuzz(t.Context(), p.Workspace, m.box.Host(src))
	must(t, err)
	wantText(t, m.shell(`$SRC/build.sh; $OUT/written -runs=1`), "twice: 42")
}
