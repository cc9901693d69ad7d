package report

import (
	"fmt"
	"html"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	rawhtml "github.com/yuin/goldmark/renderer/html"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
)

var tag = regexp.MustCompile(`<[^>]*>`)

// toHTML renders Markdown as GitHub does, but lets raw HTML through so that it shows.
func toHTML(t *testing.T, markdown string) string {
	t.Helper()
	var page strings.Builder
	if err := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(rawhtml.WithUnsafe())).Convert([]byte(markdown), &page); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

// hostile strings together pieces of markup and of terminal codes.
func hostile(random *rand.Rand) string {
	pieces := []string{
		"<script>", "</table>", "[a](http://example.invalid)", "![", "](x)", "http://example.invalid", "www.example.invalid", "a@example.invalid",
		"**", "*", "_", "__", "~~", "~~~", "`", "``", "```", "\\", "|", "\\|", "# ", "> ", "- ", "+ ", "1. ", "2) ", "---", "===", "&lt;", "[ ] ", "!",
		"\n", "\r", "    ", " ", "\x1b[2J", "\x07", "\u202e", "\u009b", "\xff", "word", "snake_case", "é",
	}
	var text strings.Builder
	for range 1 + random.IntN(6) {
		text.WriteString(pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

// filled returns a report with every section, whose untrusted fields all come from text.
func filled(text func() string) *Finding {
	analysis := func() Analysis {
		return Analysis{
			Author: text(), Verdict: finding.Vulnerability, Evidence: []Prose{Prose(text())},
			RootCause: Prose(text()), Reachability: Prose(text()), Exploitability: Prose(text()),
			Citations: []finding.Citation{{File: text(), Function: text(), Note: text()}},
		}
	}
	variant := Variant{Harness: text(), Entry: text(), Class: sanitizer.Class(text()), Position: text(), File: text(), Path: []Call{{Frame: sanitizer.Frame{Function: text(), File: text()}, Code: text()}}, Reproducer: Reproducer{Text: text()}}
	return &Finding{
		Row: Row{
			ID: 1, Title: text(), Class: sanitizer.Class(text()), Function: text(), File: text(), Harness: text(), Author: text(),
			Verdict: finding.Vulnerability, TestCommand: text(),
		},
		Project: text(), State: Prose(text()), Rules: analysis(), Model: new(analysis()), Log: text(),
		Excerpts:   []finding.Excerpt{{Role: finding.Faults, Function: text(), File: text(), Lines: []string{text()}}},
		Path:       []Call{{Frame: sanitizer.Frame{Function: text(), File: text()}, Code: text()}},
		Reproducer: Reproducer{PayloadSize: 1, TrailerSize: 1, Text: text(), Dump: text(), Steps: []Step{{Function: text()}}},
		Variants:   []Variant{variant, variant},
		Patches:    []Patch{{Patch: finding.Patch{Author: text(), Diff: text(), Checks: []finding.Check{{Name: "builds", Outcome: finding.Failed, Detail: text() + "\nlog" + text()}}}}},
		Regression: finding.Regression{Author: text(), Name: "regression.c", Source: text(), Calls: []string{text()}},
	}
}

// structure lists a page's tags, but for the code spans and paragraphs that prose may have.
func structure(page string) []string {
	return slices.DeleteFunc(tag.FindAllString(page, -1), func(tag string) bool {
		return slices.Contains([]string{"<code>", "</code>", "<p>", "</p>"}, tag)
	})
}

func TestUntrustedTextAddsNoMarkup(t *testing.T) {
	plain, err := filled(func() string { return "word" }).Markdown()
	if err != nil {
		t.Fatal(err)
	}
	want := structure(toHTML(t, plain))
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		text, err := filled(func() string { return hostile(random) + "x" }).Markdown()
		if err != nil || Printable(text) != text {
			t.Fatalf("not printable (%v): %q", err, text)
		}
		if got := structure(toHTML(t, text)); !slices.Equal(got, want) {
			t.Fatalf("the structure is %v, want %v, in:\n%s", got, want, text)
		}
	}
}

func TestEscapedTextReadsTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 3000 {
		text := hostile(random)
		for _, markdown := range []string{escape(text), code(text)} {
			page := toHTML(t, markdown)
			if shown := strings.TrimSpace(html.UnescapeString(tag.ReplaceAllString(page, ""))); shown != Line(text) || len(structure(page)) > 0 {
				t.Fatalf("%q, written as %q, shows as %q", text, markdown, page)
			}
		}
	}
}

func TestReportsMarkWhatAModelWrote(t *testing.T) {
	f := filled(func() string { return "word" })
	text, err := f.Markdown()
	for _, mark := range []string{"by the model `word`", "A model wrote this section", "wrote this patch", "wrote this test", "needs human review"} {
		if !strings.Contains(text, mark) || err != nil {
			t.Errorf("the report lacks %q (%v)", mark, err)
		}
	}
	f.Author, f.Model, f.Patches, f.Regression.Author = "", nil, nil, ""
	if text, _ = f.Markdown(); strings.Contains(text, "wrote") || !strings.Contains(text, "No fix is proposed") || !strings.Contains(text, "--planner=agent") {
		t.Errorf("without a model the report reads:\n%s", text)
	}
}

func TestALogShowsARecursionOnce(t *testing.T) {
	log := "ERROR: stack-overflow\n    #0 0x1 in peek a.c:1\n"
	for i := range 40 {
		log += fmt.Sprintf("    #%d 0x2 in item a.c:2\n    #%d 0x3 in group a.c:3\n", 2*i+1, 2*i+2)
	}
	const want = "ERROR: stack-overflow\n    #0 0x1 in peek a.c:1\n    #1 0x2 in item a.c:2\n    #2 0x3 in group a.c:3\n    [2 frames, 40 times in all]\nSUMMARY"
	if got := Head(70, log+"SUMMARY"); got != want {
		t.Errorf("the log reads:\n%s", got)
	}
}

func TestAGeneratedHarnessesFramesAreNotShown(t *testing.T) {
	v := finding.Variant{Failure: finding.Failure{
		Crash: sanitizer.Crash{Stack: sanitizer.Stack{
			{Function: "peek", File: "a.c", Line: 1, Owner: sanitizer.Project},
			{Function: "step", File: "harness.c", Line: 5, Owner: sanitizer.Harness},
			{Function: "LLVMFuzzerTestOneInput", File: "harness.c", Line: 9, Owner: sanitizer.Harness},
		}},
		Log: "  #0 0x1 in peek a.c:1\n  #1 0x2 in step harness.c:5\n  #2 0x3 in LLVMFuzzerTestOneInput harness.c:9\n  #3 0x4 in main driver.c:1\n\nSUMMARY",
	}}
	for options, frames := range []int{3, 1} {
		v.Revision.Layout.Options = options
		f := Finding{Log: v.Log, Stored: finding.Finding{Variants: []finding.Variant{v}}}
		if log := f.ShortLog(); strings.Count(log, "#") != frames || !strings.HasSuffix(log, "SUMMARY") || len(path(v)) != 2-options {
			t.Errorf("with a trailer of %d bytes the path is %v, and the log reads:\n%s", options, path(v), log)
		}
	}
}
