// Package roundtrip proposes pairs of functions of which one may undo the other, and prints the
// harnesses that try them. Types decide what can be called, and names only the order: runs say which pairs are real.
package roundtrip

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"harrow/internal/base/ctext"
	"harrow/internal/library/build"
	"harrow/internal/usage/contract"
)

// Pair is a function that writes bytes, and one that may read them back.
type Pair struct {
	Writer, Reader *contract.Function
	// Reprints is set if the reader makes an object, which the writer prints. What has been printed
	// once must then be printed the same after it is read again. Otherwise both turn bytes into bytes.
	Reprints bool
	ASCII    bool // other inputs are none of its business
}

// Verdict is what the probe notes of one input.
type Verdict uint32

// The verdicts, as harness.c.tmpl has them.
const (
	Undecided Verdict = iota // the input itself is refused
	Trivial                  // it holds, but says little: nothing was encoded, or most was dropped
	Held
	Lossy // the difference is one that a pair may mean to make
	Broken
)

// maxPairs bounds those that are tried. The probe picks one by a byte.
const maxPairs = 64

// Pairs lists the candidates, those first whose names are most alike.
func Pairs(model *contract.Model) (pairs []Pair) {
	var codecs, parsers, printers []*contract.Function
	for _, f := range model.Functions {
		switch a, ok := adapt(model, f); {
		case !ok:
		case a.takesObject:
			printers = append(printers, f)
		case a.makesObject:
			parsers = append(parsers, f)
		default:
			codecs = append(codecs, f)
		}
	}
	for _, writer := range codecs {
		for _, reader := range codecs {
			if writer != reader {
				pairs = append(pairs, Pair{Writer: writer, Reader: reader})
			}
		}
	}
	for _, printer := range printers {
		for _, parser := range parsers {
			if parser.Gives() == printer.Takes()[0] {
				pairs = append(pairs, Pair{Writer: printer, Reader: parser, Reprints: true})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b Pair) int { return cmp.Compare(b.likeness(), a.likeness()) })
	return pairs[:min(len(pairs), maxPairs)]
}

// likeness is the share of words that the names have in common, and more if two others end alike, as those of opposites do.
func (p Pair) likeness() float64 {
	ours, theirs := ctext.Words(p.Writer.Name), ctext.Words(p.Reader.Name)
	shared := slices.DeleteFunc(slices.Clone(ours), func(word string) bool { return !slices.Contains(theirs, word) })
	share := float64(len(shared)) / float64(len(ours)+len(theirs))
	const ending = 4
	for _, word := range ours {
		if len(word) >= ending && !slices.Contains(shared, word) &&
			slices.ContainsFunc(theirs, func(other string) bool { return strings.HasSuffix(other, word[len(word)-ending:]) }) {
			return 1 + share
		}
	}
	return share
}

// Name is that of the pair's harness.
func (p Pair) Name() string { return fmt.Sprintf("%.80s_round_trip", identifier(p.Writer)) }

func identifier(f *contract.Function) string {
	return strings.Join(slices.Collect(ctext.Identifiers(f.ID)), "_")
}

var (
	//go:embed harness.c.tmpl
	harnessText string
	harness     = template.Must(template.New("").Funcs(template.FuncMap{"id": identifier, "address": address}).Parse(harnessText))
)

// address spells a pointer to the function, and picks it among its overloads.
func address(f *contract.Function) string {
	if f.ID == f.Name {
		return "&" + f.Name
	}
	var params []string
	for _, p := range f.Params {
		params = append(params, p.Type.Spelling)
	}
	return fmt.Sprintf("(%s (*)(%s))&%s", f.Result.Type.Spelling, strings.Join(params, ", "), f.Name)
}

// page is what the template needs.
type page struct {
	Includes, Setups []string
	CXX, Probe       bool
	Adapters         []adapter
	Pairs            []Pair
}

// Probe prints a harness whose input is the place of a pair in one byte, and then a payload. It notes
// the Verdict, and then a digest of what was printed, or 0.
func Probe(model *contract.Model, pairs []Pair) (string, error) { return render(model, pairs, true) }

// Harness prints one that aborts, with a report, on a payload that breaks the pair.
func Harness(model *contract.Model, pair Pair) (string, error) {
	return render(model, []Pair{pair}, false)
}

func render(model *contract.Model, pairs []Pair, probe bool) (string, error) {
	p := page{Includes: model.Includes, CXX: model.Language == build.CXX, Probe: probe, Pairs: pairs}
	for _, f := range model.Functions {
		if f.Role == contract.Setup && len(f.Params) == 0 && f.Never == "" {
			p.Setups = append(p.Setups, f.Name)
		}
		if slices.ContainsFunc(pairs, func(pair Pair) bool { return pair.Writer == f || pair.Reader == f }) {
			a, _ := adapt(model, f) // as it was for Pairs
			p.Adapters = append(p.Adapters, a)
		}
	}
	var source strings.Builder
	err := harness.Execute(&source, p)
	return source.String(), err
}
