package contract

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"harrow/internal/library/api"
	"harrow/internal/library/api/apitest"
	"harrow/internal/testbed"
)

// readCase indexes the files of an archive. Its first one can use testdata/prelude.h.
func readCase(t *testing.T, name string) (*txtar.Archive, *api.Index) {
	t.Helper()
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	prelude, err := os.ReadFile("testdata/prelude.h")
	if err != nil {
		t.Fatal(err)
	}
	files := testbed.Files{"system/prelude.h": string(prelude)}
	for _, file := range archive.Files {
		files[file.Name] = string(file.Data)
	}
	files[archive.Files[0].Name] = "#include \"system/prelude.h\"\n" + files[archive.Files[0].Name]
	return archive, apitest.Read(t, files).Index
}

// contractOf returns a function's contract on one line, with a bar around each part.
func contractOf(t *testing.T, m *Model, function string) string {
	t.Helper()
	text, err := m.Text(function)
	if err != nil {
		t.Fatal(err)
	}
	f := m.Function(function)
	lines := strings.Split(strings.TrimPrefix(strings.TrimSpace(text), function+":"), "\n")
	for i, line := range lines {
		if 0 < i && i <= len(f.Params) {
			line = strings.Replace(line, "  "+f.Params[i-1].Type.Spelling+" ", " ", 1)
		} else if strings.HasPrefix(line, "  result") {
			line = strings.Replace(line, "  "+f.Result.Type.Spelling+" ", " ", 1)
		}
		lines[i] = strings.Join(strings.Fields(line), " ")
	}
	for fact, holds := range map[string]bool{"parses": f.Parses, "emits": f.Emits, "changes": f.Changes, "frees": f.Frees} {
		if holds {
			lines = append(lines, fact)
		}
	}
	return "|" + strings.Join(lines, "|") + "|"
}

// Each archive is named after a rule. It starts with lines of "FUNCTION: PART | PART", where
// a part is a line of `harrow api` without its type, and "not PART" must begin no line.
func TestRules(t *testing.T) {
	names, err := filepath.Glob("testdata/rules/*.txtar")
	if err != nil || len(names) == 0 {
		t.Fatal("no cases:", err)
	}
	for _, name := range names {
		rule := strings.TrimSuffix(filepath.Base(name), ".txtar")
		t.Run(rule, func(t *testing.T) {
			t.Parallel()
			archive, index := readCase(t, name)
			m, err := Infer(index, nil)
			if err != nil {
				t.Fatal(err)
			}
			for line := range strings.Lines(string(archive.Comment)) {
				function, parts, _ := strings.Cut(strings.TrimSpace(line), ": ")
				got := contractOf(t, m, function)
				for part := range strings.SplitSeq(parts, " | ") {
					if absent, not := strings.CutPrefix(part, "not "); not && strings.Contains(got, "|"+absent) || !not && !strings.Contains(got, "|"+part+"|") {
						t.Errorf("%s: want %q, got %s", function, part, got)
					}
				}
			}
			if !slices.ContainsFunc(m.Functions, func(f *Function) bool { return slices.Contains(f.Rules, rule) }) {
				t.Error("the rule concluded nothing")
			}
		})
	}
}
