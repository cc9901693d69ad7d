// Package mutator owns Harrow's structure-aware mutators: their C sources and dictionaries,
// the choice among them, their build as shared objects, and the environment through which
// afl-fuzz loads and configures them.
package mutator

import (
	"cmp"
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"harrow/internal/base/sandbox"
	"harrow/internal/usage/layout"
)

//go:embed c formats
var embedded embed.FS

// Name identifies a mutator. AFL++ credits it in queue names as "op:NAME.so".
type Name string

// The mutators that suit any format. Each known [Format] has one more, of its own name.
const (
	Tokens Name = "tokens" // puts dictionary tokens into the payload
	Splice Name = "splice" // embeds slices of other inputs of the corpus in the payload
	Calls  Name = "calls"  // edits the trailer of choices
	Own    Name = "own"    // asks the harness's LLVMFuzzerCustomMutator
)

// Choose returns the mutators for a harness with this format and layout.
func Choose(format Format, l layout.Layout) []Name {
	names := []Name{Tokens, Splice}
	if format != Unknown {
		names = append(names, Name(format))
	}
	if l.TrailerSize() > 0 {
		names = append(names, Calls)
	}
	return names
}

// Settings configure the mutators for one run of afl-fuzz.
type Settings struct {
	Layout layout.Layout `json:"layout"`
	// Tokens is a file written by dict.Format, best tokens first; it may be far longer than
	// the one afl-fuzz gets. Without it the Tokens mutator rests.
	Tokens sandbox.File `json:"tokens,omitzero"`
	// Favoured are functions that together get at least half of the calls that the Calls mutator adds.
	Favoured []string `json:"favoured,omitempty"`
	// Shares replaces default shares, which are percentages of all executions.
	Shares map[Name]int `json:"shares,omitempty"`
}

// maxShares leaves at least half of the executions to AFL++'s own mutations.
const maxShares = 50

const formatShare = 25

var defaultShares = map[Name]int{Tokens: 10, Splice: 8, Calls: 20, Own: maxShares}

// Env returns the variables that make afl-fuzz load the libraries. The command must also be
// able to read their folder and that of the tokens. No libraries need no variables.
func Env(box *sandbox.Box, libraries []Library, s Settings) []string {
	if len(libraries) == 0 {
		return nil
	}
	var env, paths []string
	total := 0
	for _, library := range libraries {
		total += s.share(library.Name)
	}
	for _, library := range libraries {
		paths = append(paths, box.FilePath(library.File))
		share := s.share(library.Name) * maxShares / max(total, maxShares)
		env = append(env, fmt.Sprintf("HARROW_SHARE_%s=%d", library.Name, share))
	}
	if s.Tokens != (sandbox.File{}) {
		env = append(env, "HARROW_TOKENS="+box.FilePath(s.Tokens))
	}
	return append(env,
		"AFL_CUSTOM_MUTATOR_LIBRARY="+strings.Join(paths, ";"),
		fmt.Sprintf("HARROW_TRAILER=%d %d %d", s.Layout.Options, s.Layout.Slots, s.Layout.SlotSize),
		"HARROW_CALLS="+s.calls(), "HARROW_ORDERS="+s.orders())
}

// orders lists the layout's, with a 0 after each.
func (s Settings) orders() string {
	var text strings.Builder
	for _, order := range s.Layout.Orders {
		fmt.Fprint(&text, strings.Trim(fmt.Sprint(order), "[]"), " 0 ")
	}
	return text.String()
}

func (s Settings) share(name Name) int {
	if share, ok := s.Shares[name]; ok {
		return max(share, 0)
	}
	return cmp.Or(defaultShares[name], formatShare)
}

// calls lists the numbers that the Calls mutator draws from.
func (s Settings) calls() string {
	var numbers, favoured []string
	for _, call := range s.Layout.Calls {
		if call.Disabled != "" {
			continue
		}
		if numbers = append(numbers, strconv.Itoa(call.Number)); slices.Contains(s.Favoured, call.Function) {
			favoured = append(favoured, strconv.Itoa(call.Number))
		}
	}
	for i := range len(numbers) * min(1, len(favoured)) {
		numbers = append(numbers, favoured[i%len(favoured)])
	}
	return strings.Join(numbers, " ")
}

var lastWords = regexp.MustCompile(`harrow: fault in mutator (\w+)`)

// Culprit names the mutator that killed afl-fuzz, given what afl-fuzz printed.
func Culprit(output string) (Name, bool) {
	match := lastWords.FindStringSubmatch(output)
	if match == nil {
		return "", false
	}
	return Name(match[1]), true
}
