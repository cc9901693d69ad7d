package harness

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/build"
	"harrow/internal/library/source"
	"harrow/internal/usage/command"
)

// Terms are what a harness needs that is made of the project's own code.
type Terms struct {
	// Program is the file with the main that the harness runs, if it runs one, and Commands are its command lines.
	Program  string             `json:"program,omitempty"`
	Commands command.Repertoire `json:"commands,omitzero"`

	Helpers []string `json:"helpers,omitempty"` // files of the project to compile with it
	driver.Terms
}

// Invocation returns the command that an input has the harness run.
func (t Terms) Invocation(input []byte) string {
	return append(command.Line{command.Name(t.Program)}, t.Commands.Decode(input)...).String()
}

// Apply takes in the lines of an .options file. It returns the dictionaries that they name, and
// the options that would change a run under libFuzzer and do not here.
func (t *Terms) Apply(options []source.Option) (dictionaries, ignored []string) {
	for _, option := range options {
		number, err := strconv.Atoi(option.Value)
		switch key := option.Key; {
		case key == "dict":
			dictionaries = append(dictionaries, option.Value)
		case key == "close_fd_mask": // a harness's output is never kept
		case key == "max_len" && err == nil && number >= 0:
			t.MaxLen = number
		case key == "only_ascii" && err == nil:
			t.ASCII = number != 0
		case key == "detect_leaks" && err == nil:
			t.Leaks = number == 0
		case key == "allocator_may_return_null" && err == nil:
			t.ReturnNull = number != 0
		default:
			ignored = append(ignored, key+" = "+option.Value)
		}
	}
	return dictionaries, ignored
}

// maxHelperDepth bounds how often a helper may need another.
const maxHelperDepth = 5

// FindHelpers links a project's own harness until nothing is missing, each time with the files
// that define what the linker asked for. It returns those, though the harness may still not build.
func (r Rig) FindHelpers(ctx context.Context) ([]string, error) {
	helpers := &r.Revision.Terms.Helpers
	for range maxHelperDepth {
		_, err := r.Program(ctx)
		failure, failed := errors.AsType[*build.CompileError](err)
		if !failed {
			return *helpers, err
		}
		more, err := r.definers(failure.Undefined)
		if len(more) == 0 || err != nil {
			return *helpers, err
		}
		*helpers = slices.Concat(*helpers, more)
	}
	return *helpers, nil
}

// definers lists, for each of the symbols, the nearest file outside the library that seems to define it.
func (r Rig) definers(symbols []string) (found []string, err error) {
	if len(symbols) == 0 {
		return nil, nil
	}
	home := cmp.Or(r.Revision.File, r.Revision.Terms.Program)
	entries, err := r.Library.Box.Files(r.Library.Tree.Source, ".")
	files := slices.DeleteFunc(sandbox.FilesOf(entries), func(f sandbox.File) bool {
		return !source.IsCode(f.Name) || f.Name == home || slices.Contains(r.Revision.Terms.Helpers, f.Name) ||
			slices.ContainsFunc(r.Library.Units, func(u build.Unit) bool { return u.File == f.Name })
	})
	slices.SortStableFunc(files, func(a, b sandbox.File) int {
		return source.Distance(home, a.Name) - source.Distance(home, b.Name)
	})
	var wanted []*regexp.Regexp
	for _, symbol := range symbols {
		wanted = append(wanted, definitionOf(symbol))
	}
	for _, file := range files {
		if len(wanted) == 0 {
			break
		}
		text, _ := r.Library.ReadSource(file.Name) // what cannot be read defines nothing
		code, before := []byte(ctext.Code(string(text))), len(wanted)
		if !source.DefinesEntry(code) {
			wanted = slices.DeleteFunc(wanted, func(definition *regexp.Regexp) bool { return definition.Match(code) })
		}
		if len(wanted) < before {
			found = append(found, file.Name)
		}
	}
	return found, err
}

// definitionOf matches the definition of a function, or of a variable outside any function.
func definitionOf(symbol string) *regexp.Regexp {
	name, _, _ := strings.Cut(symbol, "(")
	name = regexp.QuoteMeta(name[strings.LastIndex(name, ":")+1:])
	return regexp.MustCompile(`(?m)\b` + name + `\s*\([^;{}()]*(\([^;{}]*\))?[^;{}()]*\)[^;{}()]*(:[^;{}]*)?\{|^[^\s#e][^;(){}\n]*\b` + name + `\b[^;(){}\n]*[=;]`)
}
