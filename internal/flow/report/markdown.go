package report

import (
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/kballard/go-shellquote"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/source"
	"harrow/internal/state/workspace"
)

//go:embed templates
var templateFiles embed.FS

// Nothing untrusted reaches a template except through text, prose, code, cell or fenced.
var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"text": escape, "prose": prose, "code": code, "cell": cell, "fenced": block, "detail": detail,
	"listing": listing, "language": language, "word": shellquote.Join,
	"short":   func(source string) bool { return strings.Count(source, "\n") <= 120 },
	"comma":   humanize.Comma,
	"count":   func(n int, noun string) string { return english.Plural(n, noun, "") },
	"inc":     func(i int) int { return i + 1 },
	"lines":   func(lines []string) string { return strings.Join(lines, "\n") },
	"ranges":  ranges,
	"outlook": Outlook,
	"explain": workspace.Explain,
	"asProse": func(text string) Prose { return Prose(text) },
}).ParseFS(templateFiles, "templates/*"))

func render[T any](name string, value T) (string, error) {
	var text strings.Builder
	err := templates.ExecuteTemplate(&text, name, value)
	return text.String(), err
}

// Markdown renders the report. It is also safe to print on a terminal.
func (f *Finding) Markdown() (string, error) { return render("finding.md", f) }

var (
	// markup is what has a meaning inside a line, links that GitHub makes by itself included.
	// An underscore between letters has none.
	markup      = regexp.MustCompile("[\\\\`*\\[\\]<>&|~$@#]|\\b_+|_+\\b|://|(?i:www)\\.")
	punctuation = regexp.MustCompile(`[[:punct:]]`)
	blockMarker = regexp.MustCompile(`^(\d*)([-+=.)])( |$|-|=)`)
	backticks   = regexp.MustCompile("`+")
)

func escapeSpan(text string) string {
	return markup.ReplaceAllStringFunc(text, func(match string) string { return punctuation.ReplaceAllString(match, `\$0`) })
}

// escape makes text stand for itself, on one line.
func escape(text string) string {
	return blockMarker.ReplaceAllString(escapeSpan(Line(text)), `$1\$2$3`)
}

// fence returns more backticks in a row than the text has.
func fence(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

func code(text string) string {
	if text = Line(text); text == "" {
		return ""
	}
	marks := fence(text, 1)
	if len(marks) > 1 {
		text = " " + text + " "
	}
	return marks + text + marks
}

// cell is code inside a table, where a bar ends the cell even between backticks.
func cell(text string) string { return strings.ReplaceAll(code(text), "|", `\|`) }

func prose(p Prose) string {
	var paragraphs []string
	for _, spans := range p.Paragraphs() {
		var line strings.Builder
		for i, span := range spans {
			switch {
			case span.Code:
				line.WriteString(code(span.Text))
			case span.Text == "" && 0 < i && i < len(spans)-1:
				line.WriteString(" ") // or the backticks on both sides would join
			default:
				line.WriteString(escapeSpan(span.Text))
			}
		}
		paragraphs = append(paragraphs, blockMarker.ReplaceAllString(strings.TrimSpace(line.String()), `$1\$2$3`))
	}
	return strings.Join(paragraphs, "\n\n")
}

// detail renders a check's sentence, and the tool's output that may follow it, inside a list item.
func detail(text string) string {
	sentence, output, _ := strings.Cut(text, "\n")
	if strings.TrimSpace(output) == "" {
		return prose(Prose(sentence))
	}
	return prose(Prose(sentence)) + strings.ReplaceAll("\n"+block("text", output), "\n", "\n  ")
}

func block(language, text string) string {
	marks := fence(text, 3)
	return marks + language + "\n" + strings.TrimRight(Printable(text), "\n") + "\n" + marks
}

func language(file string) string {
	if source.IsCXX(file) {
		return "cpp"
	}
	return "c"
}

// listing numbers an excerpt's lines, and points at the frame's.
func listing(e finding.Excerpt) string {
	var text strings.Builder
	for i, line := range e.Lines {
		mark := " "
		if e.First+i == e.Mark {
			mark = ">"
		}
		text.WriteString(strings.TrimRight(fmt.Sprintf("%s%5d  %s", mark, e.First+i, line), " ") + "\n")
	}
	return text.String()
}

// ShortLog returns the log as the report shows it, without the frames that run the harness or are its scaffolding.
func (f *Finding) ShortLog() string {
	scaffolding := ""
	if len(f.Stored.Variants) > 0 {
		lead := f.Stored.Lead()
		if frame, _ := lead.Crash.Stack.First(sanitizer.Harness); Scaffolding(lead, frame) {
			scaffolding = " " + frame.File + ":"
		}
	}
	var kept strings.Builder
	outside := false // of the harness's entry, in the stack at hand
	for line := range strings.Lines(f.Log) {
		isFrame := frameLine.MatchString(line)
		if outside = outside && isFrame; !outside && (!isFrame || scaffolding == "" || !strings.Contains(line, scaffolding)) {
			kept.WriteString(line)
		}
		outside = outside || isFrame && strings.Contains(line, " in LLVMFuzzerTestOneInput ")
	}
	const most = 70
	return Head(most, kept.String())
}

// Head returns the start of a log, with recursion folded and without the map of shadow memory.
func Head(most int, log string) string {
	log, _, _ = strings.Cut(log, "Shadow bytes around")
	lines := foldFrames(slices.Collect(strings.Lines(strings.Trim(log, "\n"))))
	if len(lines) > most {
		return strings.Join(lines[:most], "") + fmt.Sprintf("[%d more lines]", len(lines)-most)
	}
	return strings.Join(lines, "")
}

var frameLine = regexp.MustCompile(`^\s*#\d+ 0x[0-9a-f]+ (.*)`)

// foldFrames shows one turn of each recursion in a log.
func foldFrames(lines []string) (folded []string) {
	const fewTurns = 3
	stack := make(sanitizer.Stack, len(lines))
	for i, line := range lines {
		if m := frameLine.FindStringSubmatch(line); m != nil {
			stack[i].Function = m[1]
		} else {
			stack[i].Line = i // like no other
		}
	}
	for _, run := range stack.Fold() {
		turn, all := len(run.Frames), run.Times*len(run.Frames)
		if run.Times <= fewTurns {
			folded = append(folded, lines[:all]...)
		} else {
			folded = append(append(folded, lines[:turn]...), fmt.Sprintf("    [%s, %d times in all]\n", english.Plural(turn, "frame", ""), run.Times))
		}
		lines = lines[all:]
	}
	return folded
}
