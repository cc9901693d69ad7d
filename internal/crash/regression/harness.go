package regression

import (
	"slices"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/crash/finding"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/build"
	"harrow/internal/usage/csource"
)

// wrapped is what the template needs.
type wrapped struct {
	csource.Test
	Harness, Linkage              string
	OwnMain, Initializes, Mutates bool
	Input                         input
	Earlier                       []input
	EarlierRuns                   int
	Runtime                       string // an oracle's
	Failing                       int    // the number of the allocation that fails
}

type input struct {
	Literal string
	Size    int
}

// wrapHarness makes a program of a variant's harness and input.
func wrapHarness(v finding.Variant, t csource.Test) (string, error) {
	code := v.Revision.Code
	names := slices.Collect(ctext.Identifiers(code.Source))
	t.Title = strings.ReplaceAll(t.Title, "*/", "* /")
	w := wrapped{
		Test: t, Harness: strings.TrimSpace(strings.TrimPrefix(code.Source, "\uFEFF")),
		OwnMain: slices.Contains(names, "main"), Initializes: slices.Contains(names, "LLVMFuzzerInitialize"),
		Mutates: slices.Contains(names, "LLVMFuzzerMutate") || len(code.Terms.Helpers) > 0,
		Input:   inputOf(v.Input, code.Terms.Terms), EarlierRuns: v.Earlier.Runs,
	}
	if code.Language == build.CXX {
		w.Linkage = `extern "C" `
	}
	for _, earlier := range v.Earlier.Inputs {
		w.Earlier = append(w.Earlier, inputOf(earlier, code.Terms.Terms))
	}
	w.equip(v)
	return render("harness.c.tmpl", w)
}

// inputOf spells what the driver hands a harness of an input.
func inputOf(data []byte, terms driver.Terms) input {
	const perLine = 48
	if terms.MaxLen > 0 {
		data = data[:min(len(data), terms.MaxLen)]
	}
	data = slices.Clone(data)
	for i := 0; terms.ASCII && i < len(data); i++ {
		if data[i] &= 127; data[i] == 127 || data[i] < ' ' && (data[i] < '\t' || data[i] > '\r') {
			data[i] = ' '
		}
	}
	lines := []string{`""`}
	for i, line := range slices.Collect(slices.Chunk(data, perLine)) {
		lines = append(lines[:i], ctext.Quote(string(line)))
	}
	return input{strings.Join(lines, "\n                   "), len(data)}
}

// equip fits a wrapped harness to the oracle that its variant takes.
func (w *wrapped) equip(v finding.Variant) {
	o := v.Oracle()
	if runtime, has := o.Runtime(); has {
		w.Runtime, w.Harness = strings.TrimSpace(runtime.Source), o.Adapt(w.Harness)
	}
	if o == harness.Allocation {
		w.Failing = v.Crash.Failed.Nth
	}
}
