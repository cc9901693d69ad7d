package roster

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/mutator"
	"harrow/internal/fuzz/round"
	"harrow/internal/library/build"
	"harrow/internal/testbed"
	"harrow/internal/testbed/staged"
	"harrow/internal/usage/synth"
)

func draft(body string) harness.Draft {
	return harness.Draft{Code: harness.Code{Language: build.C, Source: "#include \"shapes.h\"\nint LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { " + body + " return 0; }\n"}}
}

// admitted returns a project whose first harness calls shapes_read.
func admitted(t testing.TB) (*staged.Project, harness.Harness) {
	s := staged.New(t, os.DirFS("testdata/library"))
	h, err := s.Store.AddHarness(t.Context(), harness.Generated, synth.Target{Name: "read", Entry: []string{"shapes_read"}})
	staged.Must(t, err)
	verdict, err := Of(s.Workspace).Submit(t.Context(), h.ID, draft("shapes_read(data, size);"), Spec{})
	if err != nil || verdict.Rejection != nil || verdict.Gain == 0 {
		t.Fatalf("a gain of %d, %+v, %v", verdict.Gain, verdict.Rejection, err)
	}
	return s, h
}

func TestOnlyABetterRevisionIsKept(t *testing.T) {
	t.Parallel()
	s, h := admitted(t)
	for _, c := range []struct{ body, rejection string }{
		{"shapes_read(data, size", "does not build"},
		{"shapes_area(data, size);", "never reaches shapes_read"},
		{"__builtin_trap();", "on every input"},
		{"shapes_read(data, size), shapes_read(data, size);", "no better"},
		{"shapes_read(data, size), shapes_area(data, size);", ""},
	} {
		verdict, err := Of(s.Workspace).Challenge(t.Context(), draft(c.body), Spec{Campaign: 1, Harness: h.ID})
		staged.Must(t, err)
		_, current, err := s.Store.InUse(t.Context(), h.ID)
		staged.Must(t, err)
		kept := current.Source == draft(c.body).Source
		if kept != (c.rejection == "") || !kept && !strings.Contains(verdict.Rejection.Reason, c.rejection) {
			t.Errorf("%s: kept is %v, with the rejection %+v", c.body, kept, verdict.Rejection)
		}
	}
}

func TestTidyingKeepsTheCoverageInFewerInputs(t *testing.T) {
	t.Parallel()
	s, h := admitted(t)
	before, _, err := Of(s.Workspace).Tidy(t.Context(), h.ID, 0)
	staged.Must(t, err)
	_, err = harness.Corpus(s.Box, h.Name).AddAll([][]byte{[]byte("0"), []byte("8"), []byte("@")}) // all alike
	staged.Must(t, err)
	after, warning, err := Of(s.Workspace).Tidy(t.Context(), h.ID, 0)
	if err != nil || warning != "" || after.CorpusSize > before.CorpusSize+1 || after.Coverage.Reached() < before.Coverage.Reached() {
		t.Errorf("tidying gave %+v from %+v, warning %q, %v", after, before, warning, err)
	}
}

func TestOnlyWhatIsNewOrNeededIsReplayed(t *testing.T) {
	t.Parallel()
	s, h := admitted(t)
	_, rig, err := Of(s.Workspace).inUse(t.Context(), h.ID)
	staged.Must(t, err)
	inputs := harness.Corpus(s.Box, h.Name)
	_, _, err = Of(s.Workspace).Tidy(t.Context(), h.ID, 0)
	staged.Must(t, err)
	_, _, err = rig.Survey(t.Context())
	staged.Must(t, err)
	old, err := inputs.Files()
	staged.Must(t, err)
	for _, file := range old { // so large that it would fail, were it run again
		staged.Must(t, os.Truncate(s.Box.HostFile(file), 1<<40))
	}
	if suspects, unrun, err := rig.Survey(t.Context()); len(suspects)+unrun > 0 || err != nil {
		t.Errorf("a second survey suspects %v, and leaves %d: %v", suspects, unrun, err)
	}
	added, _, err := inputs.Add([]byte("not run yet"))
	staged.Must(t, err)
	if core, err := rig.Core(t.Context()); !slices.Contains(core, added) || len(core) < 2 || err != nil {
		t.Errorf("the core is %v, %v", core, err)
	}
}

func TestARoundGoesOnWithoutAFaultyMutator(t *testing.T) {
	t.Parallel()
	s, h := admitted(t)
	libraries, err := mutator.Build(t.Context(), s.Box, s.Tools, round.MutatorsDir, []mutator.Name{mutator.Splice})
	staged.Must(t, err)
	testbed.Run(t, s.Box, sandbox.Command{ // it fails as the adapter makes a mutator fail
		Args: []string{s.Tools.Clang, "-w", "-shared", "-fPIC", "-xc", "-", "-o", s.Box.FilePath(libraries[0].File)},
		Stdin: strings.NewReader(`#include <stdio.h>
			void *afl_custom_init(void) { fputs("harrow: fault in mutator splice\n", stderr); __builtin_trap(); }
			void afl_custom_deinit(void) {} void afl_custom_fuzz(void) {}`),
		Write: []sandbox.Dir{round.MutatorsDir},
	})
	result, err := Of(s.Workspace).Run(t.Context(), Spec{Campaign: 1, Harness: h.ID, Kind: round.Fuzz, Duration: 4 * time.Second})
	if err != nil || result.Failed || result.Execs == 0 || !strings.Contains(result.Note, "the splice mutator killed afl-fuzz") {
		t.Errorf("%+v, %v", result, err)
	}
}

// BenchmarkMerge stores, screens, minimizes and measures a round's finds.
func BenchmarkMerge(b *testing.B) {
	s, h := admitted(b)
	_, revision, err := s.Store.InUse(b.Context(), h.ID)
	staged.Must(b, err)
	random := rand.NewChaCha8([32]byte{})
	for _, count := range []int{2_000, 20_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				inputs := make([][]byte, count)
				for i := range inputs {
					inputs[i] = make([]byte, 8+i%100)
					_, _ = random.Read(inputs[i]) // it never fails
				}
				_, err := Of(s.Workspace).Grow(b.Context(), revision, corpus.Of(inputs))
				staged.Must(b, err)
				_, _, err = Of(s.Workspace).Tidy(b.Context(), h.ID, 0)
				staged.Must(b, err)
			}
		})
	}
}
