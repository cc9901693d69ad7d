package synth

import (
	"bytes"
	"encoding/binary"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"harrow/internal/base/sandbox"
	"harrow/internal/library/api/apitest"
	"harrow/internal/testbed"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
)

// outline is the library in testdata/outline, with its first harness. It uses each feature of C++
// that Harrow knows, and crashes or leaks if a harness misuses it.
type outline struct {
	apitest.Library
	files   testbed.Files
	model   *contract.Model
	target  Target
	harness Harness
}

func readOutline(t *testing.T) *outline {
	t.Helper()
	o := &outline{files: testbed.Files{}}
	for _, name := range []string{"outline.h", "outline.cc", "replay.c", "contracts.txt"} {
		content, err := os.ReadFile("testdata/outline/" + name)
		if err != nil {
			t.Fatal(err)
		}
		o.files[name] = string(content)
	}
	o.Library = apitest.Read(t, testbed.Files{"outline.h": o.files["outline.h"], "outline.cc": o.files["outline.cc"]})
	var err error
	if o.model, err = contract.Infer(o.Index, nil); err != nil {
		t.Fatal(err)
	}
	targets := Targets(o.model, Focus{})
	if len(targets) == 0 || targets[0].Name != "outline" {
		t.Fatalf("the first target is not the class that parses: %+v", targets)
	}
	o.target = targets[0]
	if o.harness, err = Generate(o.model, o.target, layout.Layout{}); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestALibraryOfClassesAndOfC(t *testing.T) {
	t.Parallel()
	library := apitest.Read(t, testbed.Files{"both.h": `#include <stddef.h>
struct box;
box *box_parse(const char *data, size_t size);
void box_free(box *b);
struct Right;
struct Left { Right &right; };
struct Right { Left &left; };
inline bool is_tied(const Left *left) { return &left->right.left == left; }
class SumParser {
public:
    SumParser();
    void SetExpr(const char *text);
    int Eval() const;
private:
    char first;
};
`, "both.cc": `#include "both.h"
#include <stdlib.h>
struct box { int value; };
box *box_parse(const char *data, size_t size) { return size && *data ? (box *)calloc(1, sizeof(box)) : NULL; }
void box_free(box *b) { free(b); }
SumParser::SumParser() : first(0) {}
void SumParser::SetExpr(const char *text) { first = *text; }
int SumParser::Eval() const { return first; }
`})
	model, err := contract.Infer(library.Index, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range []string{"box_parse", "SumParser::SetExpr"} {
		h, err := Generate(model, Target{Name: "both", Entry: []string{entry}}, layout.Layout{})
		if err != nil || !model.Function(entry).Parses || strings.Contains(h.Source, "box_parse") == strings.Contains(h.Source, "SetExpr") {
			t.Errorf("%s (%v):\n%s", entry, err, h.Source)
		}
	}
}

func TestClasses(t *testing.T) {
	t.Parallel()
	o := readOutline(t)
	t.Run("contracts", o.testContracts)
	t.Run("a call that does not compile is dropped", o.testRepair)

	o.files["harness.cc"] = o.harness.Source
	testbed.Write(t, o.Box, "run", o.files)
	clang := testbed.Tools(t).Clang
	for _, args := range [][]string{
		{"-c", "replay.c"},
		{"--driver-mode=g++", "-std=c++17", "-Wall", "-Werror", "-fsanitize=address", "-I.", "harness.cc", "outline.cc", "replay.o", "-o", "harness"},
	} {
		testbed.Run(t, o.Box, sandbox.Command{Args: append([]string{clang}, args...), WorkDir: o.Box.Path("run"), Write: []sandbox.Dir{"run"}})
	}
	t.Run("its seeds reach everything and misuse nothing", func(t *testing.T) {
		result := o.replay(t, "plan\n buy milk\n sell cow\n  at noon\nrest", "  too far")
		if !result.OK() {
			t.Fatalf("the harness failed:\n%s", result.Output)
		}
		for _, place := range regexp.MustCompile(`REACHED\("(.*?)"\)`).FindAllStringSubmatch(o.files["outline.cc"], -1) {
			if !strings.Contains(result.Output, "<"+place[1]+">") {
				t.Errorf("nothing reached %q", place[1])
			}
		}
	})
	t.Run("the planted bug is reached", func(t *testing.T) {
		if result := o.replay(t, "plan\n #"); result.OK() || !strings.Contains(result.Output, "heap-buffer-overflow") || !strings.Contains(result.Output, " 1-byte region") {
			t.Errorf("want a read past a title, got:\n%s", result.Output)
		}
	})
}

// replay runs all the seeds that come of some samples.
func (o *outline) replay(t *testing.T, samples ...string) sandbox.Result {
	t.Helper()
	var payloads [][]byte
	for _, sample := range samples {
		payloads = append(payloads, []byte(sample))
	}
	var inputs []byte
	for _, seed := range Seeds(o.model, o.target, o.harness.Layout, payloads) {
		inputs = append(binary.NativeEndian.AppendUint32(inputs, uint32(len(seed))), seed...)
	}
	result, err := o.Box.Run(t.Context(), sandbox.Command{
		Args: []string{o.Box.Path("run") + "/harness"}, Env: []string{"ASAN_OPTIONS=symbolize=0"}, Read: []sandbox.Dir{"run"}, Stdin: bytes.NewReader(inputs),
	})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// Each line of contracts.txt is "FUNCTION: PART | PART", where a part is a line of `harrow api`.
func (o *outline) testContracts(t *testing.T) {
	for line := range strings.Lines(o.files["contracts.txt"]) {
		name, parts, _ := strings.Cut(strings.TrimSpace(line), ": ")
		text, err := o.model.Text("outline::" + name)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for line := range strings.Lines(strings.TrimPrefix(text, "outline::"+name+":")) {
			got = append(got, strings.Join(strings.Fields(line), " "))
		}
		for part := range strings.SplitSeq(parts, " | ") {
			if !slices.Contains(got, part) {
				t.Errorf("want %q in:\n%s", part, text)
			}
		}
	}
}

func (o *outline) testRepair(t *testing.T) {
	const broken = "outline::Item::rename(double)"
	at := slices.IndexFunc(o.harness.Layout.Calls, func(c layout.Call) bool { return c.Function == broken })
	corrections := Blame(o.model, o.harness, []int{o.harness.Layout.Calls[at].FirstLine}, nil)
	if len(corrections) != 1 || corrections[0].Function != broken {
		t.Fatalf("want that overload alone to be blamed, got %+v", corrections)
	}
	model, err := contract.Infer(o.Index, corrections)
	if err != nil {
		t.Fatal(err)
	}
	revised, err := Generate(model, o.target, o.harness.Layout)
	if err != nil {
		t.Fatal(err)
	}
	for i, call := range o.harness.Layout.Calls {
		if now := revised.Layout.Calls[i]; now.Number != call.Number || now.Function != call.Function || (now.Disabled != "") != (i == at) {
			t.Errorf("%+v became %+v", call, now)
		}
	}
	if got, was := strings.Count(revised.Source, "->rename("), strings.Count(o.harness.Source, "->rename("); got != was-1 {
		t.Errorf("%d of %d overloads are left", got, was)
	}
}
