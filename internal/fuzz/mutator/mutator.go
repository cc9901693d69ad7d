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
	"harrow/internal/usage/prog"
)

//go:embed c formats
var embedded embed.FS

// Name identifies a mutator. AFL++ credits it in queue names as "op:NAME.so".
type Name string

// The mutators that suit any format. Each known [Format] has one more, of its own name.
const (
	Bytes  Name = "bytes"  // edits the payload blindly
	Tokens Name = "tokens" // puts dictionary tokens into the payload
	Splice Name = "splice" // embeds slices of other inputs of the corpus in the payload
	Calls  Name = "calls"  // edits the trailer of choices
	Own    Name = "own"    // asks the harness's LLVMFuzzerCustomMutator
)

// Choose returns the mutators for a harness with this format and layout.
func Choose(format Format, l layout.Layout) []Name {
	names := []Name{Bytes, Tokens, Splice}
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
	// Tokens and Dictionary are files written by dict.Format, best tokens first. The second is the
	// short list from which the Bytes mutator draws. Without the first, the Tokens mutator rests.
	Tokens     sandbox.File `json:"tokens,omitzero"`
	Dictionary sandbox.File `json:"dictionary,omitzero"`
	// Favoured are functions that together get at least half of the calls that the Calls mutator adds.
	Favoured []string `json:"favoured,omitempty"`
}

// turns says how many mutations each mutator makes of a queue entry, while it finds as much as the others.
var turns = map[Name]int{Bytes: 20, Tokens: 10, Splice: 10, Calls: 24, Own: 60}

const formatTurn = 24

// Env returns the variables that make afl-fuzz load the libraries. The command must also be
// able to read their folder and those of the tokens. No libraries need no variables.
func Env(box *sandbox.Box, libraries []Library, s Settings) []string {
	if len(libraries) == 0 {
		return nil
	}
	var env, paths []string
	for _, library := range libraries {
		paths, env = append(paths, box.FilePath(library.File)), append(env, fmt.Sprintf("HARROW_TURN_%s=%d", library.Name, cmp.Or(turns[library.Name], formatTurn)))
		tokens, shape := s.Tokens, s.Layout
		if library.Name == Bytes {
			// Each find prolongs AFL++'s own stages, so that they can spend a whole round on one entry.
			// Trimming an entry costs more than many turns on it.
			tokens, env = s.Dictionary, append(env, "AFL_CUSTOM_MUTATOR_ONLY=1", "AFL_DISABLE_TRIM=1")
			if !slices.ContainsFunc(libraries, func(l Library) bool { return l.Name == Calls }) {
				shape = layout.Layout{} // or else nothing would edit the trailer
			}
		}
		env = append(env, fmt.Sprintf("HARROW_TRAILER_%s=%d %d %d", library.Name, shape.Options, shape.Slots, shape.SlotSize))
		if tokens != (sandbox.File{}) {
			env = append(env, fmt.Sprintf("HARROW_TOKENS_%s=%s", library.Name, box.FilePath(tokens)))
		}
	}
	if s.Layout.Divides() {
		env = append(env, "HARROW_MARKER="+prog.Marker)
	}
	return append(env,
		"AFL_CUSTOM_MUTATOR_LIBRARY="+strings.Join(paths, ";"),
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
