// Package command makes a harness of one of the project's own programs. A tool or an example knows
// the order of calls, the structs to fill and the buffers to provide, so only its command line has
// to be found. Everything here is pure; package tryout finds the lines that work.
package command

import (
	_ "embed"
	"path"
	"slices"
	"strings"
	"text/template"

	"harrow/internal/base/ctext"
	"harrow/internal/library/build"
	"harrow/internal/library/source"
	"harrow/internal/usage/layout"
)

// Line is the arguments of one run. The payload is the standard input, and the file that a word
// made by [Input] names.
type Line []string

const inputName, outputName = "input", "output"

// Input names the payload's file. The extension has its dot, or is empty.
func Input(extension string) string { return inputName + extension }

// Output names a file for the program to write.
func Output(extension string) string { return outputName + extension }

// IsInput reports whether a word, or a file that a run has left, is the payload.
func IsInput(word string) bool { return strings.HasPrefix(word, inputName) }

func (l Line) String() string { return strings.Join(l, " ") }

// Writes reports whether the line names a file to write.
func (l Line) Writes() bool {
	return slices.ContainsFunc(l, func(word string) bool { return strings.HasPrefix(word, outputName) })
}

// Reading returns the line with another extension for its input.
func (l Line) Reading(extension string) Line { return l.rename(inputName, extension) }

// Writing returns the line with another extension for its output.
func (l Line) Writing(extension string) Line { return l.rename(outputName, extension) }

// Shape returns the line without its files' extensions.
func (l Line) Shape() Line { return l.Reading("").Writing("") }

func (l Line) rename(name, extension string) Line {
	l = slices.Clone(l)
	for i, word := range l {
		if strings.HasPrefix(word, name) {
			l[i] = name + extension
		}
	}
	return l
}

// Repertoire is what a harness may run: one of the Lines, with up to two of the Options before it.
type Repertoire struct {
	Lines   []Line // the first is the plain one
	Options []Line
}

// MaxChoices is how many lines, and how many options, one byte can choose among.
const MaxChoices = 255

// Layout is that of every such harness: a byte for the line, and one for each option.
func Layout() layout.Layout { return layout.Layout{Version: layout.Slots, Options: 3} }

// Seed returns the input that runs the line at a place in the repertoire on a payload.
func Seed(payload []byte, line int) []byte {
	input := Layout().Seed(payload)
	input[len(payload)] = byte(line)
	return input
}

// Decode returns the command line that an input runs.
func (r Repertoire) Decode(input []byte) (line Line) {
	_, choices := Layout().Split(input)
	if len(choices) == 0 || len(r.Lines) == 0 {
		return nil
	}
	for _, choice := range choices[1:] {
		if n := int(choice) % (len(r.Options) + 1); n > 0 {
			line = append(line, r.Options[n-1]...)
		}
	}
	return append(line, r.Lines[int(choices[0])%len(r.Lines)]...)
}

// HasOptions reports whether an input runs a longer line than the plain one.
func (r Repertoire) HasOptions(input []byte) bool {
	return len(r.Lines) > 0 && len(r.Decode(input)) > len(r.Lines[0])
}

//go:embed harness.c.tmpl
var harnessText string

var harnessTemplate = template.Must(template.New("").Funcs(template.FuncMap{"quote": ctext.Quote}).Parse(harnessText))

// Name is what the program is called, going by the file that holds its main.
func Name(main string) string {
	if stem := source.Stem(main); stem != "main" || path.Dir(main) == "." {
		return stem
	}
	return path.Base(path.Dir(main))
}

// Language is that of the program's harness, which in C++ catches what the program does not.
func Language(main string) build.Language {
	if source.IsCXX(main) {
		return build.CXX
	}
	return build.C
}

// Harness returns the source that runs the program whose main is in a file.
func Harness(main string, r Repertoire) (string, error) { return render(main, r, false) }

// Folder names the environment variable that says where a probe leaves what the program wrote.
const Folder = "HARROW_OUTPUTS"

// Probe returns the source of a harness that runs any line. It takes inputs made by [Ask].
func Probe(main string) (string, error) { return render(main, Repertoire{}, true) }

// Ask returns a probe's input. If the program succeeds, its files stay in a folder of that name.
func Ask(name string, line Line, payload []byte) []byte {
	return slices.Concat([]byte(name+" "+line.String()+"\n"), payload)
}

func render(main string, r Repertoire, probe bool) (string, error) {
	var text strings.Builder
	err := harnessTemplate.Execute(&text, struct {
		Repertoire
		Name, Entry, Input, Folder string
		CXX, Probe                 bool
	}{r, Name(main), build.EntrySymbol, inputName, Folder, Language(main) == build.CXX, probe})
	return text.String(), err
}
