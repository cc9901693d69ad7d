package round

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"

	"harrow/internal/base/sandbox"
	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/mutator"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
	"harrow/internal/testbed"
	"harrow/internal/testbed/staged"
	"harrow/internal/usage/synth"
)

func draft(body string) plan.Draft {
	return plan.Draft{Language: build.C, Source: "#include \"shapes.h\"\nint LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { " + body + " return 0; }\n"}
}

// admitted returns a project whose first harness calls shapes_read.
func admitted(t testing.TB) (*staged.Project, store.Harness) {
	s := staged.New(t, os.DirFS("testdata/library"))
	h, err := harness.Add(t.Context(), s.Workspace, store.Generated, synth.Target{Name: "read", Entry: []string{"shapes_read"}})
	staged.Must(t, err)
	verdict, err := Submit(t.Context(), s.Workspace, h.ID, draft("shapes_read(data, size);"))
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
		verdict, err := Challenge(t.Context(), s.Workspace, draft(c.body), Spec{Campaign: 1, Harness: h.ID})
		staged.Must(t, err)
		_, current, err := harness.Current(t.Context(), s.Workspace, h.ID)
		staged.Must(t, err)
		kept := current.Source == draft(c.body).Source
		if kept != (c.rejection == "") || !kept && !strings.Contains(verdict.Rejection.Reason, c.rejection) {
			t.Errorf("%s: kept is %v, with the rejection %+v", c.body, kept, verdict.Rejection)
		}
	}
}

func TestAFailedMinimizationCostsNoInput(t *testing.T) {
	t.Parallel()
	s, h := admitted(t)
	_, err := harness.Corpus(s.Workspace, h.Name).AddAll([][]byte{[]byte("0"), []byte("8"), []byte("@")}) // all alike
	staged.Must(t, err)
	before, err := harness.Corpus(s.Workspace, h.Name).Files()
	staged.Must(t, err)

	working := s.Tools.AFLCmin
	s.Tools.AFLCmin = "/usr/bin/false"
	m, warning, err := harness.Tidy(t.Context(), s.Workspace, h.ID, 0)
	if err != nil || m.CorpusSize != len(before) || !strings.Contains(warning, "kept whole") {
		t.Errorf("%d of %d inputs, warning %q, %v", m.CorpusSize, len(before), warning, err)
	}
	s.Tools.AFLCmin = working
	smaller, warning, err := harness.Tidy(t.Context(), s.Workspace, h.ID, 0)
	if err != nil || warning != "" || smaller.CorpusSize >= len(before) || smaller.Harness != m.Harness {
		t.Errorf("minimizing gave %+v from %+v, warning %q, %v", smaller, m, warning, err)
	}
}

func TestARoundGoesOnWithoutAFaultyMutator(t *testing.T) {
	t.Parallel()
	s, h := admitted(t)
	libraries, err := mutator.Build(t.Context(), s.Box, s.Tools, mutatorDir, []mutator.Name{mutator.Splice})
	staged.Must(t, err)
	testbed.Run(t, s.Box, sandbox.Command{ // it fails as the adapter makes a mutator fail
		Args: []string{s.Tools.Clang, "-w", "-shared", "-fPIC", "-xc", "-", "-o", s.Box.FilePath(libraries[0].File)},
		Stdin: strings.NewReader(`#include <stdio.h>
			void *afl_custom_init(void) { fputs("harrow: fault in mutator splice\n", stderr); __builtin_trap(); }
			void afl_custom_deinit(void) {} void afl_custom_fuzz(void) {}`),
		Write: []sandbox.Dir{mutatorDir},
	})
	result, err := Run(t.Context(), s.Workspace, Spec{Campaign: 1, Harness: h.ID, Kind: store.FuzzRound, Duration: 4 * time.Second})
	if err != nil || result.Failed || result.Execs == 0 || !strings.Contains(result.Note, "the splice mutator killed afl-fuzz") {
		t.Errorf("%+v, %v", result, err)
	}
}

// BenchmarkMerge stores, screens, minimizes and measures a round's finds.
func BenchmarkMerge(b *testing.B) {
	s, h := admitted(b)
	_, revision, err := harness.Current(b.Context(), s.Workspace, h.ID)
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
				_, err := harness.Grow(b.Context(), s.Workspace, revision, corpus.Of(inputs))
				staged.Must(b, err)
				_, _, err = harness.Tidy(b.Context(), s.Workspace, h.ID, 0)
				staged.Must(b, err)
			}
		})
	}
}
