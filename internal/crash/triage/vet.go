package triage

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/api"
	"harrow/internal/library/built"
	"harrow/internal/usage/contract"
)

// Vet checks that a model's analysis is complete, and that every line and function that it
// names exists. A bad analysis is a *finding.Refusal.
func Vet(library *built.Library, index *api.Index, request judge.Request, a finding.Analysis) error {
	v := vetting{library: library, index: index, request: request}
	v.fields(a)
	for _, citation := range a.Citations {
		v.citation(citation)
	}
	v.prose(strings.Join(append([]string{a.RootCause, a.Reachability, a.Exploitability}, a.Evidence...), "\n"), a.Citations)
	if len(v.Problems) > 0 {
		return &v.Refusal
	}
	return nil
}

type vetting struct {
	finding.Refusal
	library *built.Library
	index   *api.Index
	request judge.Request
}

func (v *vetting) add(format string, args ...any) {
	v.Problems = append(v.Problems, fmt.Sprintf(format, args...))
}

func (v *vetting) fields(a finding.Analysis) {
	reproduces := slices.ContainsFunc(v.request.Variants, func(v judge.Variant) bool { return v.Trials.Failures > 0 })
	switch {
	case a.Verdict.Rank() < 0:
		v.add("the verdict %q is none of %s", a.Verdict, finding.Verdicts)
	case reproduces && a.Verdict == finding.NonReproducible:
		v.add("the verdict cannot be %s: the input was seen to fail in a fresh process", a.Verdict)
	case !reproduces && a.Verdict.BlamesLibrary():
		v.add("the verdict cannot be %s: the input never failed in a fresh process", a.Verdict)
	}
	if a.Confidence.Rank() < 0 {
		v.add("the confidence %q is none of high, medium and low", a.Confidence)
	}
	if strings.TrimSpace(a.RootCause) == "" {
		v.add("the root cause is missing")
	}
	rules := judge.Analyse(v.request)
	if (a.Verdict.BlamesLibrary() || rules.Verdict.BlamesLibrary()) && len(a.Citations) == 0 {
		v.add("a verdict that blames the library, or clears it against the rules, must cite at least one line")
	}
	if why := judge.Contradiction(v.request, a.Verdict); why != "" {
		v.add("%s", why)
	}
	if a.Variant != 0 && !slices.ContainsFunc(v.request.Variants, func(known judge.Variant) bool { return known.ID == a.Variant }) {
		v.add("%s has no variant %d", v.request.Finding, a.Variant)
	}
	for _, misuse := range a.Misuses {
		if !declares(v.index, misuse.Function) {
			v.add("the misused function %q is not in the public API", misuse.Function)
		} else if _, err := contract.Infer(v.index, []contract.Correction{correction(v.request.Finding, misuse)}); err != nil {
			v.add("%s", err)
		}
	}
}

func declares(index *api.Index, function string) bool {
	return slices.ContainsFunc(index.Functions, func(f api.Function) bool { return f.ID == function || f.Name == function })
}

// text returns a file of the project, or a harness under the name that its frames have.
func (v *vetting) text(file string) (string, bool) {
	if text, err := v.library.ReadSource(file); err == nil {
		return string(text), true
	}
	for _, variant := range v.request.Variants {
		if slices.ContainsFunc(variant.Crash.Stack.Of(sanitizer.Harness), func(f sanitizer.Frame) bool { return f.File == file }) {
			return variant.Source, true
		}
	}
	return "", false
}

func (v *vetting) citation(c finding.Citation) {
	text, exists := v.text(c.File)
	function := unqualified(c.Function)
	switch holder := v.index.Definitions.At(c.File, c.Line); {
	case !exists:
		v.add("the project has no file %q; name files from its root", c.File)
	case c.Line < 1 || c.Line > len(replay.Lines(text)):
		v.add("%s has no line %d: it has %d lines", c.File, c.Line, len(replay.Lines(text)))
	case function == "":
	case holder != nil && unqualified(holder.Name) != function:
		v.add("%s:%d is in %s, not in %s", c.File, c.Line, holder.Name, c.Function)
	case holder == nil && !hasWord(text, function):
		v.add("%s has no function %s", c.File, c.Function)
	}
}

var (
	namedLine     = regexp.MustCompile(`([\pL\pN_./+-]+\.(?:c|cc|cpp|cxx|h|hh|hpp|hxx)):(\d{1,9})`)
	namedFunction = regexp.MustCompile("`([\\w:]+)\\(\\)`")
)

// prose checks what running text cites as file.c:12 or `name()`. It may shorten a file's name.
func (v *vetting) prose(text string, citations []finding.Citation) {
	var files []string
	for _, c := range citations {
		files = append(files, c.File)
	}
	for _, variant := range v.request.Variants {
		for _, frame := range slices.Concat(variant.Crash.Stack, variant.Crash.Allocated, variant.Crash.Freed).Of(sanitizer.Project) {
			files = append(files, frame.File)
		}
	}
	known := slices.Clone(files)
	for _, definition := range v.index.Definitions {
		known = append(known, definition.File)
	}
	for _, f := range v.index.Functions {
		known = append(known, f.File)
	}
	for _, m := range namedLine.FindAllStringSubmatch(text, -1) {
		c := finding.Citation{File: path.Clean(m[1])}
		c.Line, _ = strconv.Atoi(m[2]) // at most nine digits
		if i := slices.IndexFunc(known, func(file string) bool { return strings.HasSuffix("/"+file, "/"+c.File) }); i >= 0 {
			c.File = known[i]
		}
		v.citation(c)
	}
	for _, m := range namedFunction.FindAllStringSubmatch(text, -1) {
		if !v.knows(unqualified(m[1]), files) {
			v.add("the project neither defines nor calls a function %s", m[1])
		}
	}
}

// knows reports whether the library defines or calls the function, or one of the files or harnesses names it.
func (v *vetting) knows(function string, files []string) bool {
	return slices.ContainsFunc(v.index.Definitions, func(d api.Definition) bool {
		return unqualified(d.Name) == function || slices.Contains(d.External, function)
	}) || slices.ContainsFunc(v.request.Variants, func(variant judge.Variant) bool {
		return hasWord(variant.Source, function)
	}) || slices.ContainsFunc(files, func(file string) bool {
		text, _ := v.text(file)
		return hasWord(text, function)
	})
}

func unqualified(function string) string {
	function, _, _ = strings.Cut(function, "(")
	return function[strings.LastIndex(function, ":")+1:]
}

func hasWord(text, word string) bool {
	return regexp.MustCompile(`(?:^|\W)` + regexp.QuoteMeta(word) + `(?:\W|$)`).MatchString(text)
}
