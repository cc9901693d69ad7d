package mcpserver

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/fuzz/cover"
	"harrow/internal/library/built"
	"harrow/internal/library/source"
	"harrow/internal/state/workspace"
)

const (
	defaultLines = 200
	maxLineWidth = 400
	maxMatches   = 80
)

type readInput struct {
	File  string `json:"file,omitempty" jsonschema:"a file or folder, relative to the project's root; default the root"`
	From  int    `json:"from,omitempty" jsonschema:"the first line; default 1"`
	Lines int    `json:"lines,omitempty" jsonschema:"how many; default 200"`
}

func inProject(name string) (string, error) {
	if name = path.Clean(name); !filepath.IsLocal(name) {
		return "", hint.Wrap(fmt.Errorf("%s lies outside the project", name), "give names relative to its root")
	}
	return name, nil
}

func (d *desk) readSource(ctx context.Context, in readInput) error {
	name, err := inProject(in.File)
	if err != nil {
		return err
	}
	text, err := d.ws.ReadSource(name)
	if err != nil {
		return d.list(name, err)
	}
	if bytes.IndexByte(text, 0) >= 0 {
		return hint.Wrap(fmt.Errorf("%s is binary, of %d bytes", name, len(text)), "look at it with run_shell")
	}
	covered, _, err := d.ws.CoveredFile(ctx, name)
	if err != nil {
		return err
	}
	return d.sayLines(string(text), in.From, cmp.Or(in.Lines, defaultLines), covered)
}

// sayLines numbers a part of a text, and stops where the output is full.
func (d *desk) sayLines(text string, from, count int, coverage cover.File) error {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	if from = max(1, from); from > len(lines) || count < 1 {
		return fmt.Errorf("the lines go from 1 to %d", len(lines))
	}
	n := from
	for ; n <= len(lines) && n-from < count && d.out.Len() < maxOutput-4*maxLineWidth; n++ {
		mark := " "
		if line, hasCode := coverage.Line(n); hasCode && line.Hits == 0 {
			mark = "!"
		} else if line.Taken < line.Branches {
			mark = "?"
		}
		d.say("%d%s|%.*s", n, mark, maxLineWidth, lines[n-1])
	}
	if n <= len(lines) {
		d.say("[lines %d to %d follow]", n, len(lines))
	}
	return nil
}

// list writes what lies in a folder. If nothing does, the name was meant for a file.
func (d *desk) list(folder string, unread error) error {
	entries, err := source.Glob(d.ws.Box, workspace.SourceDir, []string{"."})
	if err != nil {
		return err
	}
	var names, namesakes []string
	for _, entry := range entries {
		if rest, below := strings.CutPrefix(entry.Name, folder+"/"); below || folder == "." {
			names = append(names, strings.SplitAfter(rest, "/")[0])
		} else if entry.Name == folder {
			return unread
		} else if path.Base(entry.Name) == path.Base(folder) {
			namesakes = append(namesakes, entry.Name)
		}
	}
	if len(names) == 0 {
		return hint.Wrap(fmt.Errorf("the project has no file %s", folder), "%s", strings.Join(namesakes[:min(5, len(namesakes))], "\n"))
	}
	d.sayFirst(300, slices.Compact(names))
	return nil
}

type searchInput struct {
	Pattern string `json:"pattern" jsonschema:"a regular expression (RE2), matched against each line"`
	Files   string `json:"files,omitempty" jsonschema:"a folder or a glob such as **/*.h; default all files"`
}

func (d *desk) searchSource(ctx context.Context, in searchInput) error {
	pattern, err := regexp.Compile(in.Pattern)
	if err != nil {
		return err
	}
	entries, err := source.Glob(d.ws.Box, workspace.SourceDir, []string{in.Files, "**/" + cmp.Or(in.Files, ".")})
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		return errors.New("no file matches " + in.Files)
	}
	var code, rest []string // the library's own code comes first
	for _, entry := range entries {
		text, err := d.ws.Box.ReadFile(entry.File, built.MaxSourceFile)
		if err != nil || bytes.IndexByte(text, 0) >= 0 || ctx.Err() != nil {
			continue // huge or binary
		}
		matches := &rest
		if (source.IsCode(entry.Name) || source.IsHeader(entry.Name)) && !source.IsExercise(entry.Name) {
			matches = &code
		}
		for i, line := range bytes.Split(text, []byte("\n")) {
			if len(*matches) < 100*maxMatches && pattern.Match(bytes.TrimSuffix(line, []byte("\r"))) {
				*matches = append(*matches, fmt.Sprintf("%s:%d: %.200s", entry.Name, i+1, bytes.TrimSpace(line)))
			}
		}
	}
	d.sayFirst(maxMatches, append(code, rest...))
	return ctx.Err()
}
