package dashboard

import (
	"bytes"
	"html"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"harrow/internal/state/workspace"
)

// aliases stand for this machine's folders in a static copy, the longest first. Notes, logs and transcripts may name any of them.
type aliases []alias

type alias struct{ folder, name string }

func machinePaths(ws *workspace.Workspace) (all aliases) {
	home, _ := os.UserHomeDir() // without one, there is none to hide
	for _, a := range []alias{
		{ws.Dir, "WORKSPACE"}, {filepath.Dir(ws.Dir), "HARROW_HOME"}, {strings.TrimPrefix(ws.Origin.Location, "file://"), "SOURCE"}, {home, "~"},
	} {
		if !filepath.IsAbs(a.folder) || a.folder == "/" {
			continue
		}
		escaped := html.EscapeString(a.folder)
		for _, spelling := range slices.Compact([]string{a.folder, escaped, strings.ReplaceAll(escaped, "+", "&#43;")}) {
			all = append(all, alias{spelling, a.name})
		}
	}
	slices.SortStableFunc(all, func(a, b alias) int { return len(b.folder) - len(a.folder) })
	return all
}

// replace leaves a folder's name alone where it is part of another, as /src is of lib/src and /srcs.
func (all aliases) replace(text []byte) []byte {
	inName := func(b byte) bool {
		return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_' || b == '-'
	}
	for _, a := range all {
		pieces := bytes.Split(text, []byte(a.folder))
		text = slices.Clone(pieces[0])
		for _, after := range pieces[1:] {
			n := len(text)
			flag := n >= 2 && text[n-2] == '-' // as in -I/src
			if n > 0 && !flag && (inName(text[n-1]) || text[n-1] == '<' || text[n-1] == '.') || len(after) > 0 && inName(after[0]) {
				text = append(text, a.folder...)
			} else {
				text = append(text, a.name...)
			}
			text = append(text, after...)
		}
	}
	return text
}
