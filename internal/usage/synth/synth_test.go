package synth

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"harrow/internal/base/sandbox"
	"harrow/internal/library/api/apitest"
	"harrow/internal/testbed"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
	"harrow/internal/usage/prog"
)

// specimen is a library of testdata, with its contract as it comes back from the store.
type specimen struct {
	apitest.Library
	model *contract.Model
}

func readSpecimen(t *testing.T, name string, edits ...string) specimen {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/" + name + ".txtar")
	if err != nil {
		t.Fatal(err)
	}
	files := testbed.Files{}
	for _, file := range archive.Files {
		files[file.Name] = strings.NewReplacer(edits...).Replace(string(file.Data))
	}
	return specimen{Library: apitest.Read(t, files)}.corrected(t)
}

func (s specimen) corrected(t *testing.T, corrections ...contract.Correction) specimen {
	t.Helper()
	model, err := contract.Infer(s.Index, corrections)
	if err != nil {
		t.Fatal(err)
	}
	stored, err := json.Marshal(model)
	if s.model = new(contract.Model); err != nil || json.Unmarshal(stored, s.model) != nil {
		t.Fatal("the model does not survive JSON:", err)
	}
	return s
}

func (s specimen) generate(t *testing.T, target Target, previous layout.Layout) Harness {
	t.Helper()
	h, err := Generate(s.model, target, previous)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func (s specimen) run(t *testing.T, args ...string) sandbox.Result {
	t.Helper()
	result, err := s.Box.Run(t.Context(), sandbox.Command{Args: args, Write: []sandbox.Dir{s.Tree.Work}, WorkDir: s.Box.Path(s.Tree.Root())})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// compile builds a harness under libFuzzer, as a maintainer might.
func (s specimen) compile(t *testing.T, h Harness) sandbox.Result {
	t.Helper()
	testbed.Write(t, s.Box, s.Tree.Root(), testbed.Files{"harness.c": h.Source})
	return s.run(t, testbed.Tools(t).Clang, "-g", "-Wall", "-Werror", "-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all",
		"-I.", "harness.c", s.Units[0].File, "-o", "fuzzer")
}

// fuzz runs a target's seeds and a few thousand mutations of them.
func (s specimen) fuzz(t *testing.T, target Target) sandbox.Result {
	t.Helper()
	h := s.generate(t, target, layout.Layout{})
	if result := s.compile(t, h); !result.OK() {
		t.Fatalf("%s\n%s", result.Output, h.Source)
	}
	seeds := testbed.Files{}
	all := Seeds(s.model, target, h.Layout, [][]byte{[]byte("a sample of some words"), []byte("x!")})
	for i := 0; i < len(all); i += 1 + len(all)/300 {
		seeds[fmt.Sprint(target.Name, "/", i)] = string(all[i])
	}
	testbed.Write(t, s.Box, s.Tree.Root(), seeds)
	return s.run(t, "./fuzzer", "-seed=1", "-runs=5000", "-verbosity=0", "-print_funcs=0", "-print_coverage=1", target.Name)
}

var coveredFunction = regexp.MustCompile(`(?m)^COVERED_FUNC: .* (\w+) \S+$`)

// exercises fails unless the harness runs cleanly, and enters all the functions with the prefixes that may be called.
func (s specimen) exercises(t *testing.T, target Target, prefixes ...string) {
	t.Helper()
	result := s.fuzz(t, target)
	if !result.OK() {
		t.Fatalf("%s\n%s", result.Output, s.generate(t, target, layout.Layout{}).Source)
	}
	var entered []string
	for _, m := range coveredFunction.FindAllStringSubmatch(result.Output, -1) {
		entered = append(entered, m[1])
	}
	for _, f := range s.model.Functions {
		wanted := slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(f.Name, prefix) })
		if wanted && f.Name != "tree_letter" && !slices.Contains(entered, f.Name) {
			t.Errorf("%s never ran; its obstacle is %q", f.Name, f.Obstacle())
		}
	}
}

func TestATreeIsExercisedWithoutMisuse(t *testing.T) {
	t.Parallel()
	s := readSpecimen(t, "tree")
	targets := Targets(s.model, Focus{})
	if len(targets) != 2 || !slices.Equal(targets[0].Entry, []string{"tree_parse", "tree_parse_string", "tree_read_file"}) || !targets[1].Minimal {
		t.Fatalf("got %+v", targets)
	}
	if !strings.Contains(targets[0].Why, "can be given outside bytes") || targets[0].Weight <= targets[1].Weight {
		t.Errorf("got %+v", targets)
	}
	s.exercises(t, targets[0], "tree_")
}

func TestStagesComeInOrder(t *testing.T) {
	t.Parallel()
	for entry, prefixes := range map[string][]string{
		"pusher_feed": {"pusher_"}, "chunker_feed": {"chunker_"}, "pipe_code": {"pipe_"}, "lexer_next": {"lexer_", "printer_", "token_"}, "decoder_read_all": {"decoder_"},
	} {
		t.Run(entry, func(t *testing.T) {
			t.Parallel()
			readSpecimen(t, "machines").exercises(t, Target{Name: "machine", Entry: []string{entry}}, prefixes...)
		})
	}
}

func TestBothHarnessesCatchAReadOneBytePastTheInput(t *testing.T) {
	t.Parallel()
	s := readSpecimen(t, "tree", "if (at < size && text[at] != ' ')", "if (text[at] != ' ' && at < size)")
	for _, target := range Targets(s.model, Focus{}) {
		if result := s.fuzz(t, target); !strings.Contains(result.Output, "heap-buffer-overflow") {
			t.Errorf("%s missed it:\n%s", target.Name, result.Output)
		}
	}
}

func TestADecoderGetsWhatTheEncoderWrote(t *testing.T) {
	t.Parallel()
	s := readSpecimen(t, "codec")
	target := Target{Name: "codec", Entry: []string{"crate_decode"}}
	if result := s.fuzz(t, target); !result.OK() || !regexp.MustCompile(`(?m)^COVERED_FUNC: .* crate_accept `).MatchString(result.Output) {
		t.Errorf("no input passed the checksum:\n%s", result.Output)
	}
}

func TestWhatIsLeftInAStructIsReleased(t *testing.T) {
	t.Parallel()
	readSpecimen(t, "picture").exercises(t, Target{Name: "picture", Entry: []string{"picture_decode"}}, "picture_")
}

func TestRowsAndStructsAreProvidedForADecoder(t *testing.T) {
	t.Parallel()
	s, target := readSpecimen(t, "raster"), Target{Name: "raster", Entry: []string{"raster_init"}}
	s.exercises(t, target, "raster_")
	if source := s.generate(t, target, layout.Layout{}).Source; !strings.Contains(source, "->order = ") || strings.Contains(source, "->width = ") {
		t.Errorf("it should set the field that the example sets, and no other:\n%s", source)
	}
}

func TestAWrapperThatFreesLessIsNotTheDestructor(t *testing.T) {
	t.Parallel()
	s := specimen{Library: apitest.Read(t, testbed.Files{"span.h": `#include <stdlib.h>
typedef struct span { char *text; } span;
span *span_parse(const char *text, size_t size) { span *s = malloc(sizeof *s); s->text = malloc(size ? *text : 1); return s; }
void span_free(span *s, int free_self) { free(s->text); if (free_self) free(s); }
void span_free_registers(span *s) { span_free(s, 0); }
`})}.corrected(t)
	if h := s.generate(t, Target{Entry: []string{"span_parse"}}, layout.Layout{}); !strings.Contains(h.Source, "span_free((span *)thing, 1)") {
		t.Error(h.Source)
	}
}

func TestEachWayInGetsAHarness(t *testing.T) {
	t.Parallel()
	var entries []string
	for _, target := range Targets(readSpecimen(t, "codec").model, Focus{}) {
		entries = append(entries, target.Entry...)
	}
	if !slices.Contains(entries, "crate_decode") || !slices.Contains(entries, "crate_reader_feed") {
		t.Errorf("the entries are %v", entries)
	}
}

func TestRevisions(t *testing.T) {
	t.Parallel()
	s := readSpecimen(t, "tree")
	target := Targets(s.model, Focus{})[0]
	first := s.generate(t, target, layout.Layout{})

	t.Run("calls know their lines", func(t *testing.T) {
		lines := strings.Split(first.Source, "\n")
		for _, call := range first.Layout.Calls {
			text, _, _ := strings.Cut(strings.Join(lines[call.FirstLine-1:], "\n"), "\n    case ")
			if !strings.HasPrefix(text, fmt.Sprintf("    case %d:", call.Number)) || !strings.Contains(text, call.Function+"(") {
				t.Errorf("%+v has the lines\n%s", call, text)
			}
		}
	})
	t.Run("calls keep their numbers", func(t *testing.T) {
		revised := s.corrected(t, contract.Correction{Function: "tree_child", Never: "a test"}, contract.Correction{Function: "tree_parse_string", Never: "a test"},
			contract.Correction{Function: "tree_letter", Params: []contract.ParamCorrection{{Name: "at", Max: new(int64(0))}}})
		second := revised.generate(t, target, first.Layout)
		for i, before := range first.Layout.Calls {
			after := second.Layout.Calls[i]
			if after.Number != before.Number || after.Function != before.Function || (after.Disabled == "a test") != (revised.model.Function(before.Function).Never != "") {
				t.Errorf("%+v became %+v", before, after)
			}
		}
		if added := second.Layout.Calls[len(first.Layout.Calls):]; len(added) != 1 || added[0].Function != "tree_letter" || !second.Layout.SameShape(first.Layout) {
			t.Errorf("added %+v", added)
		}
		if strings.Contains(second.Source, "tree_child(") || !regexp.MustCompile(`case 2: keep_node\(OWN\(tree_read_file`).MatchString(second.Source) {
			t.Error(second.Source)
		}
		if result := revised.compile(t, second); !result.OK() {
			t.Error(result.Output)
		}
	})
	t.Run("what does not compile is dropped", func(t *testing.T) {
		broken := s.corrected(t, contract.Correction{Function: "tree_parse", Params: []contract.ParamCorrection{{Name: "flags", Values: []string{"TREE_GONE"}}}},
			contract.Correction{Function: "tree_child", Params: []contract.ParamCorrection{{Name: "index", Values: []string{"MISSING"}}}})
		h := broken.generate(t, target, first.Layout)
		var lines []int
		for _, m := range regexp.MustCompile(`harness.c:(\d+):\d+: error`).FindAllStringSubmatch(broken.compile(t, h).Output, -1) {
			line, _ := strconv.Atoi(m[1]) // digits, by the pattern
			lines = append(lines, line)
		}
		var dropped []string
		for _, c := range Blame(broken.model, h, append(lines, 0, 1, 99999), []string{"tree_depth", "unrelated"}) {
			dropped = append(dropped, c.Function)
		}
		if slices.Sort(dropped); !slices.Equal(dropped, []string{"tree_child", "tree_depth", "tree_parse"}) {
			t.Errorf("lines %v dropped %v", lines, dropped)
		}
	})
	t.Run("an entry that cannot be called is explained", func(t *testing.T) {
		_, err := Generate(s.model, Target{Entry: []string{"tree_letter"}}, layout.Layout{})
		if !errors.Is(err, ErrUncallable) || !strings.Contains(err.Error(), "tree_letter cannot be called: no rule knows what to pass as at") {
			t.Error(err)
		}
	})
	t.Run("seeds", func(t *testing.T) {
		seeds := Seeds(s.model, target, first.Layout, [][]byte{[]byte("sample")})
		for _, payload := range []string{"sample", "four five", "one two" + prog.Marker + "three"} {
			if !slices.ContainsFunc(seeds, func(seed []byte) bool { return bytes.HasPrefix(seed, []byte(payload)) }) {
				t.Errorf("no seed starts with %q", payload)
			}
		}
		made := map[int]bool{}
		for _, seed := range seeds {
			for _, step := range first.Layout.Steps(seed) {
				made[step.Call.Number] = true
			}
		}
		if len(made) != len(first.Layout.Calls) || !bytes.Equal(seeds[0], first.Layout.Seed([]byte("sample"))) {
			t.Errorf("the seeds make %d of %d calls", len(made), len(first.Layout.Calls))
		}
	})
}

func TestFocus(t *testing.T) {
	t.Parallel()
	s := readSpecimen(t, "machines")
	aimed := Targets(s.model, Focus{Prefer: []string{"pipe_code"}})
	if len(aimed) != 1 || !slices.Equal(aimed[0].Aim, []string{"pipe_code"}) || !strings.Contains(aimed[0].Why, "nothing has reached") {
		t.Errorf("got %+v", aimed)
	}
	for _, target := range Targets(s.model, Focus{Exclude: []string{"pusher_create", "pusher_feed"}}) {
		if slices.Contains(target.Entry, "pusher_feed") {
			t.Errorf("got %+v", target)
		}
	}
}

func TestTheSmallestLibraryHasATarget(t *testing.T) {
	t.Parallel()
	s := specimen{Library: apitest.Read(t, testbed.Files{"sum.h": "int sum(const char *data, size_t size) { return size ? *data : 0; }\n"})}.corrected(t)
	if targets := Targets(s.model, Focus{}); len(targets) != 1 || !slices.Equal(targets[0].Entry, []string{"sum"}) {
		t.Errorf("got %+v", targets)
	}
}
