package api

import (
	"regexp"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/base/sandbox"
)

// maxSource bounds a file whose text is read; only generated tables are larger.
const maxSource = 8 << 20

// sourceText supplies what the syntax tree leaves out of a header.
type sourceText struct {
	box   *sandbox.Box
	root  sandbox.Dir
	lines map[string][]string
}

func (s *sourceText) linesOf(file string) []string {
	if _, ok := s.lines[file]; !ok {
		data, _ := s.box.ReadFile(s.root.File(file), maxSource) // a header that cannot be read just has no comments
		s.lines[file] = strings.Split(strings.ToValidUTF8(string(data), "?"), "\n")
	}
	return s.lines[file]
}

// maxComment keeps a licence or a manual above a declaration from swelling the index.
const maxComment = 3000

var commentMarks = regexp.MustCompile(`(?m)^\s*(/\*+[!<]?|//+[!<]?|\*+/?)|\*+/\s*$`)

// comment returns the comment above a declaration and the one on its last line.
func (s *sourceText) comment(at place, lastLine int32) string {
	lines := s.linesOf(at.file)
	if at.line < 1 || lastLine < at.line || int(lastLine) > len(lines) {
		return ""
	}
	end := int(at.line) - 1
	if end > 0 && strings.TrimSpace(lines[end-1]) == "" {
		end--
	}
	parts := append([]string(nil), lines[commentStart(lines, end):end]...)
	if _, trailing, ok := strings.Cut(lines[lastLine-1], ";"); ok && strings.Contains(trailing, "/") {
		parts = append(parts, trailing)
	}
	text := strings.Join(strings.Fields(commentMarks.ReplaceAllString(strings.Join(parts, "\n"), "")), " ")
	return strings.ToValidUTF8(text[:min(len(text), maxComment)], "")
}

// commentStart returns the first line of the comment that ends just before line end.
func commentStart(lines []string, end int) int {
	start := end
	if end > 0 && strings.HasSuffix(strings.TrimSpace(lines[end-1]), "*/") {
		for start--; start > 0 && !strings.Contains(lines[start], "/*"); {
			start--
		}
		if !strings.HasPrefix(strings.TrimSpace(lines[start]), "/*") {
			return end // it trails the declaration before
		}
		return start
	}
	for start > 0 && strings.HasPrefix(strings.TrimSpace(lines[start-1]), "//") {
		start--
	}
	return start
}

var (
	lastList     = regexp.MustCompile(`\(([^()]*)\)[\s)]*$`)
	declaredName = regexp.MustCompile(`\w[\s*&]+(\w+)(\[\w*\])?$`)
)

// paramNames reads the names in a typedef of a function, which its type does not keep.
func (s *sourceText) paramNames(at place) []string {
	const maxLines = 30
	lines := s.linesOf(at.file)
	if at.line < 1 || int(at.line) > len(lines) {
		return nil
	}
	text := strings.Join(lines[at.line-1:min(len(lines), int(at.line)+maxLines)], "\n")
	text, _, _ = strings.Cut(ctext.Code(text), ";")
	list := lastList.FindStringSubmatch(text)
	if list == nil {
		return nil
	}
	var names []string
	for _, param := range SplitArguments(list[1]) {
		name := ""
		if m := declaredName.FindStringSubmatch(strings.TrimPrefix(param, "const ")); m != nil {
			name = m[1]
		}
		names = append(names, name)
	}
	return names
}
