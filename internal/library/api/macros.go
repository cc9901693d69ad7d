package api

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/base/hint"
)

// SampleArgument is what a macro of one parameter is evaluated at.
const SampleArgument = "2"

const probePrefix = "harrow_probe_"

var (
	lineMarker = regexp.MustCompile(`^# (\d+) (".*")`)
	definition = regexp.MustCompile(`^#define (\w+)(\([^)]*\))? ?(.*)`)
	arithmetic = regexp.MustCompile(`^[\w ()|&<>~+*/-]+$`)
)

// preprocess returns the definitions in the project's headers, which the syntax tree lacks, and
// their code with the macros expanded.
func (c *clang) preprocess(ctx context.Context) (macros []Macro, code string, err error) {
	j, err := c.headerJob("macros", "")
	if err != nil {
		return nil, "", err
	}
	var output bytes.Buffer
	command := c.command(j, "-E", "-dD")
	command.Stdout = &output
	result, err := c.box.Run(ctx, command)
	if err := errors.Join(err, result.Err("clang")); err != nil {
		return nil, "", hint.Wrap(fmt.Errorf("reading the public headers: %w", err), "name the headers and their flags in harrow.yaml")
	}
	return parseMacros(&output, func(printed string) string { return c.locate(j, printed) })
}

func parseMacros(preprocessed *bytes.Buffer, locate func(string) string) ([]Macro, string, error) {
	var macros []Macro
	var code strings.Builder
	file, line := "", 0
	lines := bufio.NewScanner(preprocessed)
	lines.Buffer(nil, maxLine)
	for ; lines.Scan(); line++ {
		if !bytes.HasPrefix(lines.Bytes(), []byte("#")) {
			if file != "" {
				code.WriteString(lines.Text() + "\n")
			}
			continue
		}
		text := lines.Text()
		if m := lineMarker.FindStringSubmatch(text); m != nil {
			next, _ := strconv.Atoi(m[1]) // digits, by the pattern
			file, line = locate(ctext.Unquote(m[2])), next-1
		} else if name, ok := strings.CutPrefix(text, "#undef "); ok {
			macros = slices.DeleteFunc(macros, func(m Macro) bool { return m.Name == name })
		} else if m := definition.FindStringSubmatch(text); m != nil && file != "" && m[3] != "" {
			macros = append(macros, Macro{Name: m[1], Params: SplitArguments(strings.Trim(m[2], "()")), Body: m[3], File: file, Line: line})
		}
	}
	return macros, code.String(), lines.Err()
}

// Expression returns the macro as it is written to get its Value.
func (m Macro) Expression() string {
	if len(m.Params) == 1 {
		return m.Name + "(" + SampleArgument + ")"
	}
	return m.Name
}

// probes returns source that makes clang evaluate the macros. Those that are not integers
// are errors, which leave their enumerator without a value.
func probes(macros []Macro) string {
	var source strings.Builder
	for i, m := range macros {
		if len(m.Params) <= 1 && arithmetic.MatchString(m.Body) && strings.Count(m.Body, "(") == strings.Count(m.Body, ")") {
			fmt.Fprintf(&source, "enum { %s%d = (%s) };\n", probePrefix, i, m.Expression())
		}
	}
	return source.String()
}

// groupMacros numbers the runs of integer macros that stand close together and start alike.
func groupMacros(macros []Macro) {
	const maxGap = 60 // lines; each macro may have a long comment
	var integers []*Macro
	for i := range macros {
		if macros[i].Value != nil {
			integers = append(integers, &macros[i])
		}
	}
	group, shared := 0, 0
	for i, m := range integers {
		common := 0
		if i > 0 && integers[i-1].File == m.File {
			common = commonWords(integers[i-1].Name, m.Name)
			gap := m.Line - integers[i-1].Line
			adjacent := gap == 1 && (common > 0 || lastWord(m.Name) == lastWord(integers[i-1].Name))
			if adjacent && (shared < 2 || common >= 2) || gap <= maxGap && common >= max(2, shared) {
				m.Group = group
				if shared == 0 || common < shared {
					shared = max(common, 1)
				}
				continue
			}
		}
		group++
		m.Group, shared = group, 0
	}
}

func commonWords(a, b string) int {
	left, right := strings.Split(a, "_"), strings.Split(b, "_")
	n := 0
	for n < min(len(left), len(right)) && left[n] == right[n] {
		n++
	}
	return n
}

func lastWord(name string) string { return name[strings.LastIndexByte(name, '_')+1:] }
