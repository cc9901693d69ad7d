package triage

import (
	_ "embed"
	"fmt"
	"path"
	"slices"
	"strings"
	"text/template"

	"github.com/kballard/go-shellquote"

	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

var (
	//go:embed regression.c.tmpl
	regressionText     string
	regressionTemplate = template.Must(template.New("regression").Parse(regressionText))
)

// testSource is what the template needs.
type testSource struct {
	Title, Sanitizers, Harness string
	Literal                    []string
	Defaults                   []sanitizerDefaults
	Seconds                    int
	CXX, Initializes, Exits    bool
}

type sanitizerDefaults struct{ Sanitizer, Options string }

// writeTest wraps a harness's source and a variant's input in a program of its own.
func writeTest(harness string, language build.Language, v store.Variant) (string, error) {
	crash := &v.Crash.V
	t := testSource{
		Title:      strings.ReplaceAll(crash.Title()+" in "+crash.Site().Function, "*/", "* /"),
		Sanitizers: sanitizersFor(crash), Harness: strings.TrimSpace(harness), Literal: literal(v.Input),
		CXX: language == build.CXX, Initializes: strings.Contains(harness, "LLVMFuzzerInitialize("), Exits: crash.Class == sanitizer.Exit,
	}
	switch {
	case crash.Check != "":
		t.Defaults = []sanitizerDefaults{{"ubsan", "halt_on_error=1:print_stacktrace=1"}}
	case crash.Class == sanitizer.OutOfMemory:
		t.Defaults = []sanitizerDefaults{{"asan", fmt.Sprintf("max_allocation_size_mb=%d:hard_rss_limit_mb=%[1]d", driver.HeapLimitMB)}}
	case crash.Class == "stack-use-after-return":
		t.Defaults = []sanitizerDefaults{{"asan", "detect_stack_use_after_return=1"}}
	case crash.Class == sanitizer.Timeout:
		t.Seconds = int(driver.DefaultTimeout.Seconds())
	}
	var text strings.Builder
	err := regressionTemplate.Execute(&text, t)
	return text.String(), err
}

func sanitizersFor(crash *sanitizer.Crash) string {
	if crash.Check != "" {
		return "address,undefined"
	}
	return "address"
}

// literal spells bytes as the lines of a C string. Octal escapes end by themselves, and an
// escaped question mark starts no trigraph.
func literal(input []byte) []string {
	const width = 72
	lines := []string{""}
	for i, b := range input {
		spelled := string(rune(b))
		switch digitFollows := i+1 < len(input) && '0' <= input[i+1] && input[i+1] <= '9'; {
		case b == '"' || b == '\\' || b == '?':
			spelled = `\` + spelled
		case b == '\n':
			spelled = `\n`
		case b == 0 && !digitFollows:
			spelled = `\0`
		case b < ' ' || b > '~':
			spelled = fmt.Sprintf(`\%03o`, b)
		}
		if len(lines[len(lines)-1]) >= width {
			lines = append(lines, "")
		}
		lines[len(lines)-1] += spelled
	}
	return lines
}

// harnessTexts returns a revision's source without the calls that an input does not make, and
// then whole, in case that was too much.
func harnessTexts(r harness.Revision, input []byte) []string {
	whole := replay.Lines(r.Source)
	needed := map[int]bool{}
	for _, step := range r.Layout.Steps(input) {
		needed[step.Call.Number] = true
	}
	var kept []string
	for i, line := range whole {
		if call, ok := r.Layout.CallAt(i + 1); !ok || needed[call.Number] {
			kept = append(kept, line)
		}
	}
	return slices.Compact([]string{strings.Join(kept, "\n"), strings.Join(whole, "\n")})
}

// buildCommand suggests how to build a test from the project's root. It names the library's
// sources if they are few and none is generated.
func buildCommand(s replay.Subject, crash *sanitizer.Crash, name string) string {
	const fewUnits = 8
	words := []string{"clang", "-g", "-fsanitize=" + sanitizersFor(crash)}
	if s.Revision.Language == build.CXX {
		words[0] = "clang++"
	}
	words = append(words, s.Revision.Flags...)
	var folders, sources []string
	for _, dir := range s.Library.IncludeDirs {
		if inside, ok := s.Library.Relative(s.Library.Box, dir+"/x"); ok {
			folders = append(folders, "-I"+path.Dir(inside))
		}
	}
	for _, header := range s.Library.Headers {
		if dir, spelled := strings.CutSuffix(header.File, header.Include); spelled && header.Include != "" {
			folders = append(folders, "-I"+path.Clean(dir))
		}
	}
	if s.Revision.File != "" {
		folders = append(folders, "-I"+path.Dir(s.Revision.File))
	}
	for _, unit := range s.Library.Units {
		if unit.Language == s.Revision.Language && s.Library.Box.Exists(workspace.SourceDir.File(unit.File)) {
			sources = append(sources, unit.File)
		}
	}
	if len(sources) < len(s.Library.Units) || len(sources) > fewUnits {
		sources = []string{"LIBRARY.a"}
	}
	return shellquote.Join(slices.Concat(words, slices.Compact(slices.Sorted(slices.Values(folders))), []string{name}, sources, s.Library.Link)...)
}
