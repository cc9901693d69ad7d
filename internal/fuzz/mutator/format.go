package mutator

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"sync"

	"harrow/internal/fuzz/dict"
)

// Format is a kind of input that has a mutator and a dictionary: formats/NAME.c and
// formats/NAME.dict. Comment lines of the dictionary say how to recognize it:
//
//	# functions: a regular expression for the names in an API that reads the format
//	# payload: a regular expression for the start of a sample
type Format string

const (
	// Unknown is any format that has no mutator of its own.
	Unknown Format = ""
	// records is told by its shape, which no regular expression can describe.
	records Format = "tlv"
)

const (
	sniffedBytes = 512
	// A format is recognized from a third of the samples, since those taken from a project's
	// tests are mixed with other strings, or from the API alone.
	enoughEvidence = 1.0 / 3
	// An API speaks for a format in full when this part of its names does.
	tellingNames = 0.1
	apiWeight    = 0.5
)

type description struct {
	format    Format
	tokens    []dict.Token
	functions *regexp.Regexp
	fits      func(payload []byte) bool
}

// Recognize returns the format that a harness's seed payloads and the names of the
// library's functions point to. Either may be empty.
func Recognize(payloads [][]byte, functions []string) Format {
	best, most := Unknown, enoughEvidence
	for _, d := range descriptions() {
		evidence := fraction(payloads, d.fits) + apiWeight*min(1, fraction(functions, d.functions.MatchString)/tellingNames)
		if evidence > most {
			best, most = d.format, evidence
		}
	}
	return best
}

func fraction[T any](all []T, matches func(T) bool) float64 {
	count := 0.0
	for _, one := range all {
		if matches(one) {
			count++
		}
	}
	return count / float64(max(len(all), 1))
}

// Tokens returns the format's dictionary, which callers must not change. Unknown has none.
func (f Format) Tokens() []dict.Token {
	for _, d := range descriptions() {
		if d.format == f {
			return d.tokens
		}
	}
	return nil
}

// descriptions panics on a fault in the embedded files, as regexp.MustCompile does on a constant.
var descriptions = sync.OnceValue(func() (all []description) {
	files, _ := fs.Glob(embedded, "formats/*.dict") // only a bad pattern fails
	for _, file := range files {
		d, err := describe(file)
		if err != nil {
			panic(fmt.Errorf("%s: %w", file, err))
		}
		all = append(all, d)
	}
	return all
})

func describe(file string) (description, error) {
	text, err := embedded.ReadFile(file)
	if err != nil {
		return description{}, err
	}
	pattern := func(key string) *regexp.Regexp {
		_, rest, _ := strings.Cut(string(text), "# "+key+": ")
		line, _, _ := strings.Cut(rest, "\n")
		return regexp.MustCompile(line)
	}
	d := description{format: Format(strings.TrimSuffix(path.Base(file), ".dict")), functions: pattern("functions"), fits: isRecords}
	if d.format != records {
		start := pattern("payload")
		d.fits = func(payload []byte) bool { return start.Match(payload[:min(len(payload), sniffedBytes)]) }
	}
	d.tokens, err = dict.Parse(text)
	return d, err
}
