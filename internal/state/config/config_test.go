package config_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"harrow/internal/base/hint"
	"harrow/internal/library/build"
	"harrow/internal/state/config"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func parse(t *testing.T, text string) config.Project {
	t.Helper()
	p, err := config.Parse("harrow.yaml", []byte(text), true)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "# café\nbuild:\n  options: [-DA=1]\nseeds:\n  - test data/*\n"
	want := config.Project{Build: config.Build{Options: []string{"-DA=1"}}, Seeds: []string{"test data/*"}}
	for name, text := range map[string]string{
		"clean": clean, "CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean,
		"no final newline": strings.TrimSpace(clean), "Latin-1 comment": strings.ReplaceAll(clean, "é", "\xe9"),
	} {
		if diff := cmp.Diff(want, parse(t, text)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	for _, text := range []string{"", "# nothing yet\n"} {
		if diff := cmp.Diff(config.Project{}, parse(t, text)); diff != "" {
			t.Errorf("%q: %s", text, diff)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"seeds: []\nbuild:\n  optoins: []": `line 3: unknown key "optoins"`,
		"model: mine":                      `unknown key "model"`,
		"build: {system: bazel}":           "bazel",
		"build: [a]":                       "line 1",
		"seeds: [../secret]":               "outside the project",
		"harnesses: [{file: /etc/x.c}]":    "outside the project",
		"functions: {exclude: ['[']}":      "syntax error in pattern",
		"ignore_checks: [address]":         "not a check of UBSan",
		"limits: {time: 5}":                "line 1",
		"limits: {time: 2h}":               "between 1s and 1m0s",
		"limits: {memory_mb: 1}":           "between 64 and",
		"accepted: [{signature: abort}]":   "a signature and a reason",
		"read_only: [/usr]":                "widen its own sandbox",
	} {
		_, err := config.Parse("harrow.yaml", []byte(text), false)
		if err == nil || !strings.Contains(err.Error(), want) || hint.Of(err) == "" {
			t.Errorf("%q: got %v, want %q and a hint", text, err, want)
		}
	}
}

func TestUsersFileGoesOverTheProjects(t *testing.T) {
	got := parse(t, "build: {dir: a}\nseeds: [own]\nfunctions: {include: ['lib_*'], exclude: [lib_exit]}").
		With(parse(t, "build: {system: make, flags: [-DX]}\nseeds: [more]\nread_only: [/usr]"))
	recipes := got.Build.Recipes([]build.Recipe{{System: build.CMake}, {System: build.Make, Dir: "src"}})
	if diff := cmp.Diff([]build.Recipe{{System: build.Make, Dir: "src", Flags: []string{"-DX"}}}, recipes); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff([]string{"more", "own", "/usr"}, append(got.Seeds, got.ReadOnly...)); diff != "" {
		t.Error(diff)
	}
	for name, want := range map[string]bool{"lib_parse": true, "lib_exit": false, "other": false} {
		if got.Functions.Wants(name) != want {
			t.Errorf("Wants(%s) is %v", name, !want)
		}
	}
}

func TestAProjectNeverWidensTheSandbox(t *testing.T) {
	words := []string{"read_only", "build", "seeds", ": ", "[", "]", "{", "}", "/usr", "\n", "  ", "- ", "&a ", "*a", "<<", "\r\n", "#", "\xff", "'"}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom(words)).Draw(t, "words"), "")
		if p, _ := config.Parse("harrow.yaml", []byte(text), false); len(p.ReadOnly) > 0 {
			t.Fatalf("%q gave %v", text, p.ReadOnly)
		}
	})
}

func TestEncodings(t *testing.T) {
	const text = "# café\r\nseeds: [entrées]\r\n"
	for name, encoding := range map[string]encoding.Encoding{
		"UTF-8 with a mark": unicode.UTF8BOM,
		"UTF-16LE":          unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE":          unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		data, err := encoding.NewEncoder().Bytes([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if p, err := config.Parse(config.FileName, data, false); err != nil || !slices.Equal(p.Seeds, []string{"entrées"}) {
			t.Errorf("%s: got %q, %v", name, p.Seeds, err)
		}
	}
}
