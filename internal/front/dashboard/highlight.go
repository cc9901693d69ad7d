package dashboard

import (
	"html/template"
	"iter"
	"strings"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

// highlightTime ends the colours of a text that makes the lexer's patterns backtrack.
const highlightTime = time.Second

// highlight yields each line of C or C++ from the first on, as HTML, with its number.
func highlight(source string, first int) iter.Seq2[int, template.HTML] {
	return func(yield func(int, template.HTML) bool) {
		source = strings.ReplaceAll(strings.TrimPrefix(source, "\uFEFF"), "\r\n", "\n")
		number, text := resumption(source, first)
		var line strings.Builder
		for class, run := range runs(text) {
			for piece := range strings.Lines(run) {
				code, ended := strings.CutSuffix(piece, "\n")
				if class == "" || code == "" {
					line.WriteString(template.HTMLEscapeString(code))
				} else {
					line.WriteString(`<span class="` + class + `">` + template.HTMLEscapeString(code) + `</span>`)
				}
				if ended {
					if number >= first && !yield(number, template.HTML(line.String())) {
						return
					}
					number++
					line.Reset()
				}
			}
		}
	}
}

// resumption returns the text from a line on, or from the comment that is open there, and the
// number of its first line. The text ends in a line break.
func resumption(source string, line int) (number int, text string) {
	at := 0
	for text := range strings.Lines(source) {
		if line--; line < 1 {
			break
		}
		at += len(text)
	}
	if opening := strings.LastIndex(source[:at], "/*"); opening > strings.LastIndex(source[:at], "*/") {
		at = strings.LastIndex(source[:opening], "\n") + 1
	}
	if text = source[at:]; text != "" {
		text = strings.TrimSuffix(text, "\n") + "\n"
	}
	return 1 + strings.Count(source[:at], "\n"), text
}

// runs yields all of the text, in pieces of one class. Once the time is up the rest has none.
func runs(text string) iter.Seq2[string, string] {
	return func(yield func(class, run string) bool) {
		rest, deadline := string([]rune(text)), time.Now().Add(highlightTime) // the lexer reads a byte that is no UTF-8 as U+FFFD
		class, size := "", 0
		next, err := lexers.Get("c++").Tokenise(&chroma.TokeniseOptions{State: "root"}, rest)
		for err == nil && time.Now().Before(deadline) {
			token := next()
			if token == chroma.EOF || !strings.HasPrefix(rest[size:], token.Value) {
				break
			}
			if classOf(token.Type) != class {
				if !yield(class, rest[:size]) {
					return
				}
				rest, class, size = rest[size:], classOf(token.Type), 0
			}
			size += len(token.Value)
		}
		if yield(class, rest[:size]) {
			yield("", rest[size:])
		}
	}
}

// classOf returns a token's class in code.css.
func classOf(t chroma.TokenType) string {
	switch {
	case t.InSubCategory(chroma.CommentPreproc):
		return "p"
	case t.InCategory(chroma.Comment):
		return "c"
	case t.InCategory(chroma.Keyword):
		return "k"
	case t.InSubCategory(chroma.LiteralString):
		return "s"
	case t.InSubCategory(chroma.LiteralNumber):
		return "n"
	}
	return ""
}

func countLines(text string) (count int) {
	for range strings.Lines(text) {
		count++
	}
	return count
}
