package dashboard

import (
	"html/template"
	"iter"
	"slices"
	"strings"
)

// keywords of C and C++, sorted.
var keywords = strings.Fields(`_Bool _Static_assert alignas alignof auto bool break case catch char class const
	const_cast constexpr continue decltype default delete do double dynamic_cast else enum explicit extern false float for
	friend goto if inline int long mutable namespace new noexcept nullptr operator override private protected public
	register reinterpret_cast restrict return short signed sizeof static static_assert static_cast struct switch template
	this throw true try typedef typename union unsigned using virtual void volatile while`)

// highlight yields each line of C or C++ from the first on, as HTML, with its number. It takes
// linear time whatever the text holds, which a lexer of backtracking patterns would not.
func highlight(source string, first int) iter.Seq2[int, template.HTML] {
	return func(yield func(int, template.HTML) bool) {
		inComment, number := false, 0
		for line := range strings.Lines(strings.TrimPrefix(source, "\uFEFF")) {
			number++
			var html strings.Builder
			for rest := strings.TrimRight(line, "\r\n"); rest != ""; {
				var class string
				var size int
				class, size, inComment = nextToken(rest, inComment)
				switch {
				case number < first:
				case class == "":
					html.WriteString(template.HTMLEscapeString(rest[:size]))
				default:
					html.WriteString(`<span class="` + class + `">` + template.HTMLEscapeString(rest[:size]) + `</span>`)
				}
				rest = rest[size:]
			}
			if number >= first && !yield(number, template.HTML(html.String())) {
				return
			}
		}
	}
}

func countLines(text string) (count int) {
	for range strings.Lines(text) {
		count++
	}
	return count
}

// nextToken returns the style and length of what the rest of a line starts with, and whether a
// comment is still open after it.
func nextToken(rest string, inComment bool) (class string, size int, stillInComment bool) {
	switch first := rest[0]; {
	case inComment:
		if end := strings.Index(rest, "*/"); end >= 0 {
			return "c", end + 2, false
		}
		return "c", len(rest), true
	case strings.HasPrefix(rest, "/*"):
		return "c", 2, true
	case strings.HasPrefix(rest, "//"):
		return "c", len(rest), false
	case first == '"' || first == '\'':
		for size = 1; size < len(rest) && rest[size] != first; size++ {
			if rest[size] == '\\' {
				size++
			}
		}
		return "s", min(size+1, len(rest)), false
	case first == '#':
		return "p", 1 + wordLength(rest[1:], ""), false
	case '0' <= first && first <= '9':
		return "n", wordLength(rest, ".'"), false
	}
	size = max(1, wordLength(rest, ""))
	if _, found := slices.BinarySearch(keywords, rest[:size]); found {
		class = "k"
	}
	return class, size, false
}

func wordLength(text, alsoInside string) int {
	for i := range len(text) {
		c := text[i]
		if inside := c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' || strings.IndexByte(alsoInside, c) >= 0; !inside {
			return i
		}
	}
	return len(text)
}
