package judge

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
)

// Package triage tests the rules on real crashes. These scenes are the stories that are too
// costly to stage there, each told by the least that makes a rule apply.

const library = `static int cell(const grid *g, int at) {
    return g->cells[at];
}
int grid_get(const grid *g, int row) {
    int offset = row * g->width;
    return cell(g, offset);
}
int grid_checked(const grid *g, int row) {
    if (row > g->height) return -1;
    return cell(g, row);
}
int grid_scale(grid *g, int bits) {
    assert(bits > 0);
    return (bits - 1) << 4;
}
grid *grid_read(const char *text, size_t size) {
    throw bad_grid();
}
int grid_shift(grid *g, int bits) {
    return (bits - 1) << 4;
}
int sum(const char *at) { return total(_mm_load_si128(at)); }
int grid_paint(const char *text, size_t size) {
    if (draw(text, &size)) {
        assert(size == 0);
    }
}
int grid_find(grid *g, list *hits) {
    return hits->items[0];
}
int last_word(const int *k) { return k[1] & 0xffffff; }
`

// The harness makes call number n at its line 100+n.
var functions = []string{"grid_get", "grid_checked", "grid_scale", "grid_drop", "grid_copy", "grid_paint", "grid_set_depth", "grid_find"}

var public = map[string]Function{
	"grid_read":      {Hands: true, Owned: true, Params: []contract.Param{{Kind: contract.Bytes}, {Kind: contract.Length}}},
	"grid_get":       {Params: []contract.Param{{Kind: contract.Handle}, {Name: "y", Kind: contract.Number}}},
	"grid_checked":   {Doc: "The row must be valid.", Params: []contract.Param{{Kind: contract.Handle}, {Name: "row", Kind: contract.Number}}},
	"grid_scale":     {},
	"grid_set_depth": {Params: []contract.Param{{Kind: contract.Handle}, {Name: "depth", Kind: contract.Number}}},
	"grid_find":      {Blanks: []string{"hits"}, Params: []contract.Param{{Kind: contract.Handle}, {Name: "hits", Kind: contract.Handle}}},
	"grid_copy":      {Hands: true},
	"grid_paint":     {Params: []contract.Param{{Kind: contract.Bytes}, {Kind: contract.Length}, {Kind: contract.Number}}},
}

// stack reads "cell:2 grid_get:6 | run:101": the library's frames, then the harness's.
func stack(text string) sanitizer.Stack {
	var frames sanitizer.Stack
	owner, file := sanitizer.Project, "grid.c"
	for word := range strings.FieldsSeq(text) {
		if word == "|" {
			owner, file = sanitizer.Harness, "harness.c"
			continue
		}
		function, line, _ := strings.Cut(word, ":")
		number, _ := strconv.Atoi(line)
		frames = append(frames, sanitizer.Frame{Function: function, File: file, Line: number, Owner: owner})
	}
	return frames
}

type story struct {
	name                    string
	class                   sanitizer.Class
	check, message          string
	stack, allocated, freed string
	slots                   []byte // pairs of a call's number and its argument
	ordinary                int    // how many of 8 ordinary payloads fail too
	change                  func(*Request)

	verdict finding.Verdict
	rule    string
	misuse  string // function or function.param
}

func (s story) request() Request {
	l := layout.Layout{Version: layout.Slots, Slots: 3, SlotSize: 2, Modulus: 256}
	for i, function := range functions {
		call := layout.Call{Number: i + 1, Function: function, FirstLine: 101 + i, LastLine: 101 + i, Early: strings.Contains(function, "_set_")}
		if at := slices.IndexFunc(public[function].Params, func(p contract.Param) bool { return p.Kind == contract.Number }); at >= 0 {
			call.Numbers = []layout.Number{{Param: public[function].Params[at].Name, Size: 1}}
		}
		l.Calls = append(l.Calls, call)
	}
	input := l.Seed([]byte("payload"))
	copy(input[len("payload"):], s.slots)
	crash := sanitizer.Crash{Class: s.class, Check: s.check, Message: s.message, Stack: stack(s.stack), Allocated: stack(s.allocated), Freed: stack(s.freed)}
	if s.allocated != "" {
		crash.Access, crash.Size, crash.Block = sanitizer.Read, 1, &sanitizer.Block{Region: sanitizer.Heap, Size: 7, Offset: 7}
	}
	request := Request{API: public, Sources: map[string]string{"grid.c": library}, Variants: []Variant{{
		ID: 1, Harness: "grid", Layout: l, Input: input, Crash: crash,
		Trials: finding.Trials{Runs: 5, Failures: 5, Ordinary: 8, OrdinaryFailures: s.ordinary},
	}}}
	if s.change != nil {
		s.change(&request)
	}
	return request
}

const (
	reading = "grid_read:17 | run:50"
	copied  = "| zeroed:10 exact_copy:20 run:50"
)

func withFunction(name string, f Function) func(*Request) {
	return func(r *Request) {
		r.API = maps.Clone(public)
		r.API[name] = f
	}
}

// writing makes the fault a write, in a function with these parameters.
func writing(name string, params ...contract.Param) func(*Request) {
	return func(r *Request) {
		withFunction(name, Function{Params: params})(r)
		r.Variants[0].Crash.Access = sanitizer.Write
	}
}

var (
	oneObject = Function{Changes: true, Params: []contract.Param{{Kind: contract.Handle}}}
	twoSizes  = Function{Params: []contract.Param{{Kind: contract.Bytes}, {Kind: contract.Output}, {Name: "srcSize", Kind: contract.Number}}}
)

var stories = []story{
	{name: "over-read of the input", class: sanitizer.HeapOverflow, stack: reading, allocated: copied,
		verdict: finding.Vulnerability, rule: "outside-bytes"},
	{name: "in a project that is a program", class: sanitizer.HeapOverflow, stack: reading, allocated: copied,
		change: func(r *Request) { r.Program = true }, verdict: finding.LibraryHardening, rule: "not-public"},
	{name: "block of a guessed size", class: sanitizer.HeapOverflow, stack: "grid_paint:1 | run:106", allocated: "| zeroed:10 as_block:30 run:106", slots: []byte{6, 0},
		verdict: finding.HarnessBug, rule: "generated-buffer", misuse: "grid_paint"},
	{name: "block too small for another number", class: sanitizer.HeapOverflow, stack: "grid_paint:1 | run:106", allocated: "| zeroed:10 exact_copy:20 run:106",
		slots: []byte{6, 9}, ordinary: 8, verdict: finding.HarnessBug, rule: "generated-buffer", misuse: "grid_paint"},
	{name: "index that is passed down unchecked", class: sanitizer.HeapOverflow, stack: "cell:2 grid_get:6 | run:101", allocated: reading, slots: []byte{1, 99},
		verdict: finding.HarnessBug, rule: "unchecked-argument", misuse: "grid_get.y"},
	{name: "index that is checked, but wrongly", class: sanitizer.HeapOverflow, stack: "cell:2 grid_checked:10 | run:102", allocated: reading, slots: []byte{2, 4},
		ordinary: 8, verdict: finding.LibraryHardening, rule: "unusual-use"},
	{name: "neutral index into what the bytes made", class: sanitizer.HeapOverflow, stack: "cell:2 grid_get:6 | run:101", allocated: reading, slots: []byte{1, 0},
		verdict: finding.Vulnerability, rule: "outside-bytes"},
	{name: "shift by an argument, which costs no call", class: "invalid-shift-base", check: "grid.c:20", stack: "grid_shift:20 | run:103", slots: []byte{3, 0},
		verdict: finding.HarnessBug, rule: "unchecked-argument"},
	{name: "asserted parameter", class: sanitizer.Assertion, message: "bits > 0", stack: "grid_scale:13 | run:103", slots: []byte{3, 0},
		verdict: finding.HarnessBug, rule: "asserted-precondition", misuse: "grid_scale"},
	{name: "assertion about the library's own work", class: sanitizer.Assertion, message: "size == 0", stack: "grid_paint:25 | run:106", slots: []byte{6, 0},
		ordinary: 4, verdict: finding.LibraryHardening, rule: "unusual-use"},
	{name: "assertion about a second object", class: sanitizer.Assertion, message: "size == 0", stack: "grid_paint:25 | run:106", slots: []byte{6, 0}, ordinary: 8,
		change:  withFunction("grid_paint", Function{Params: []contract.Param{{Name: "text", Kind: contract.Text}, {Name: "size", Kind: contract.Handle}}}),
		verdict: finding.HarnessBug, rule: "asserted-precondition", misuse: "grid_paint"},
	{name: "assertion about what a call wrote out", class: sanitizer.Assertion, message: "bits > 0", stack: "grid_scale:13 | run:103", slots: []byte{3, 0},
		change:  withFunction("grid_scale", Function{Params: []contract.Param{{Name: "g", Kind: contract.Handle}, {Name: "bits", Kind: contract.Out}}}),
		verdict: finding.Vulnerability, rule: "outside-bytes"},
	{name: "undefined on every input", class: "signed-integer-overflow", stack: reading, ordinary: 8, verdict: finding.LibraryHardening, rule: "unusual-use"},
	{name: "the same where an option only picks the function", class: sanitizer.Assertion, message: "size == 0", stack: "grid_paint:25 | run:50", ordinary: 4,
		change: func(r *Request) {
			v := &r.Variants[0]
			v.Layout.Options = 2
			v.Input = v.Layout.Seed([]byte("payload"))
			v.Input[len("payload")] = 1
		}, verdict: finding.LibraryHardening, rule: "unusual-use"},
	{name: "assertion about the bytes", class: sanitizer.Assertion, message: "width > 0", stack: reading,
		verdict: finding.Vulnerability, rule: "outside-bytes"},
	{name: "pointer borrowed before a call freed it", class: sanitizer.UseAfterFree, stack: "cell:2 grid_get:6 | run:101", allocated: reading,
		freed: "grid_drop:1 | run:104", slots: []byte{4, 0, 1, 0}, verdict: finding.HarnessBug, rule: "stale-reference", misuse: "grid_drop"},
	{name: "result taken to be borrowed", class: sanitizer.Leak, stack: "grid_copy:1 | run:105", slots: []byte{5, 0}, ordinary: 8,
		verdict: finding.HarnessBug, rule: "unreleased-result", misuse: "grid_copy"},
	{name: "leak on a common error path", class: sanitizer.Leak, stack: reading, ordinary: 4,
		verdict: finding.Vulnerability, rule: "outside-bytes"},
	{name: "leak of several calls, which costs none", class: sanitizer.Leak, stack: reading, slots: []byte{4, 0, 6, 0},
		verdict: finding.HarnessBug, rule: "unreleased-result"},
	{name: "setter that drops its old value", class: sanitizer.Leak, stack: "grid_set_depth:1 | run:107", slots: []byte{7, 0, 7, 0}, ordinary: 8,
		verdict: finding.LibraryHardening, rule: "unreleased-result"},
	{name: "call before its state", class: sanitizer.NullDereference, stack: "grid_drop:1 | run:104", slots: []byte{4, 0}, ordinary: 8,
		verdict: finding.HarnessBug, rule: "missing-state", misuse: "grid_drop"},
	{name: "workhorse on what a small call left unfinished", class: sanitizer.NullDereference, stack: "grid_drop:1 | run:104", slots: []byte{5, 0, 4, 0}, ordinary: 8,
		change: withFunction("grid_drop", Function{Lines: 900}), verdict: finding.HarnessBug, rule: "missing-state", misuse: "grid_copy"},
	{name: "blank object", class: sanitizer.NullDereference, stack: "grid_drop:1 | run:104", slots: []byte{5, 0, 4, 0},
		change: withFunction("grid_copy", Function{Creates: true}), verdict: finding.HarnessBug, rule: "missing-state", misuse: "grid_copy"},
	{name: "structure tied into a loop", class: sanitizer.Timeout, stack: "cell:2 grid_get:6 | run:101", slots: []byte{5, 0, 1, 0}, ordinary: 8,
		verdict: finding.HarnessBug, rule: "requested-work", misuse: "grid_copy"},
	{name: "slow on two objects that bytes made", class: sanitizer.Timeout, stack: "cell:2 grid_get:6 | run:101", slots: []byte{6, 0, 1, 0},
		verdict: finding.LibraryHardening, rule: "unusual-use"},
	{name: "memory that a limit would bound", class: sanitizer.OutOfMemory, stack: reading, change: withFunction("grid_set_memory_limit", Function{}),
		verdict: finding.LibraryHardening, rule: "unused-limit"},
	{name: "null pointer on many payloads", class: sanitizer.NullDereference, stack: reading, ordinary: 4, verdict: finding.Vulnerability, rule: "outside-bytes"},
	{name: "number that an earlier call took on trust", class: sanitizer.HeapOverflow, stack: reading, allocated: reading, slots: []byte{7, 99}, ordinary: 8,
		verdict: finding.HarnessBug, rule: "stored-number", misuse: "grid_set_depth.depth"},
	{name: "the same with particular bytes", class: sanitizer.HeapOverflow, stack: reading, allocated: reading, slots: []byte{7, 99},
		verdict: finding.NeedsInvestigation, rule: "stored-number"},
	{name: "number that an earlier call accepted", class: sanitizer.HeapOverflow, stack: reading, allocated: reading, slots: []byte{7, 99},
		change: withFunction("grid_set_depth", Function{Checks: []string{"depth"}}), verdict: finding.LibraryHardening, rule: "unusual-use"},
	{name: "second object that nothing filled", class: sanitizer.NullDereference, stack: "grid_find:29 | run:108", slots: []byte{8, 0},
		verdict: finding.HarnessBug, rule: "blank-argument", misuse: "grid_find"},
	{name: "call that fails on every input", class: sanitizer.HeapOverflow, stack: "grid_drop:1 | run:104", allocated: reading, slots: []byte{4, 0}, ordinary: 8,
		verdict: finding.NeedsInvestigation, rule: "made-up-state"},
	{name: "one that overflows a sum on every input", class: "signed-integer-overflow", stack: "grid_drop:1 | run:104", slots: []byte{4, 0}, ordinary: 8,
		verdict: finding.HarnessBug, rule: "made-up-state", misuse: "grid_drop"},
	{name: "crafted bytes for a new decoder", class: sanitizer.WildAccess, stack: "grid_paint:1 | run:106", slots: []byte{5, 0, 6, 0},
		change: withFunction("grid_copy", Function{Creates: true}), verdict: finding.LibraryHardening, rule: "unusual-use"},
	{name: "parser that trips itself up under an option", class: sanitizer.UseAfterFree, stack: reading, allocated: reading, freed: reading, slots: []byte{7, 0},
		verdict: finding.Vulnerability, rule: "outside-bytes"},
	{name: "parser that leaks under an option", class: sanitizer.Leak, stack: reading, slots: []byte{7, 0}, verdict: finding.Vulnerability, rule: "outside-bytes"},
	{name: "number that the set-up took on trust", class: sanitizer.HeapOverflow, stack: reading, allocated: reading, ordinary: 8,
		change: func(r *Request) {
			v := &r.Variants[0]
			v.Layout.Options, v.Layout.Stages = 2, []layout.Stage{{Choices: 1, Ways: []layout.Call{{Function: "grid_set_depth", Numbers: v.Layout.Calls[6].Numbers}}}}
			v.Input = v.Layout.Seed([]byte("payload"))
			v.Input[len("payload")+1] = 99
		}, verdict: finding.HarnessBug, rule: "stored-number", misuse: "grid_set_depth.depth"},
	{name: "state without outside bytes", class: sanitizer.HeapOverflow, stack: "grid_copy:1 | run:105", allocated: reading, slots: []byte{4, 0, 5, 0}, ordinary: 8,
		change: withFunction("grid_drop", oneObject), verdict: finding.HarnessBug, rule: "made-up-state", misuse: "grid_drop"},
	{name: "state that many payloads allow", class: sanitizer.HeapOverflow, stack: "grid_copy:1 | run:105", allocated: reading, slots: []byte{4, 0, 5, 0}, ordinary: 4,
		change: withFunction("grid_drop", oneObject), verdict: finding.NeedsInvestigation, rule: "made-up-state"},
	{name: "object that an earlier call parsed", class: sanitizer.HeapOverflow, stack: "grid_drop:1 | run:104", allocated: reading, slots: []byte{6, 0, 4, 0}, ordinary: 8,
		change: withFunction("grid_paint", Function{Creates: true, Params: []contract.Param{{Kind: contract.Bytes}}}), verdict: finding.LibraryHardening, rule: "unusual-use"},
	{name: "reading on after another call", class: sanitizer.HeapOverflow, stack: "grid_copy:1 | run:105", allocated: reading, slots: []byte{4, 0, 5, 0},
		change: withFunction("grid_drop", Function{Advances: true}), verdict: finding.NeedsInvestigation, rule: "unknown-order"},
	{name: "pointer left dangling in the only object", class: sanitizer.UseAfterFree, stack: "cell:2 grid_get:6 | run:101", allocated: reading, freed: "grid_drop:1 | run:104",
		slots: []byte{4, 0, 1, 0}, change: withFunction("grid_drop", oneObject), verdict: finding.NeedsInvestigation, rule: "stale-reference"},
	{name: "output taken for a second input", class: sanitizer.HeapOverflow, stack: reading, allocated: copied, ordinary: 8,
		change: writing("grid_read", contract.Param{Kind: contract.Bytes}, contract.Param{Kind: contract.Text}), verdict: finding.HarnessBug, rule: "generated-buffer", misuse: "grid_read"},
	{name: "write past the only input", class: sanitizer.HeapOverflow, stack: reading, allocated: copied,
		change: writing("grid_read", contract.Param{Kind: contract.Bytes}), verdict: finding.Vulnerability, rule: "outside-bytes"},
	{name: "size that no buffer claims", class: sanitizer.HeapOverflow, stack: reading, allocated: copied,
		change: withFunction("grid_read", twoSizes), verdict: finding.NeedsInvestigation, rule: "generated-buffer"},
	{name: "aligned load", class: sanitizer.HeapOverflow, stack: "sum:22 " + reading, allocated: copied, verdict: finding.NeedsInvestigation, rule: "vector-load"},
	{name: "masked read of the last word", class: sanitizer.HeapOverflow, stack: "last_word:31 " + reading, allocated: copied,
		change: func(r *Request) { r.Variants[0].Crash.Size = 4 }, verdict: finding.NeedsInvestigation, rule: "vector-load"},
	{name: "far outside a guessed block", class: sanitizer.HeapOverflow, stack: "grid_find:29 | run:108", allocated: copied, slots: []byte{8, 0}, ordinary: 8,
		change:  withFunction("grid_find", Function{Params: []contract.Param{{Name: "hits", Kind: contract.Filled}}}),
		verdict: finding.HarnessBug, rule: "guessed-block", misuse: "grid_find"},
	{name: "array that is counted in pairs", class: sanitizer.HeapOverflow, stack: reading, allocated: copied, ordinary: 8,
		change:  withFunction("grid_read", Function{Params: []contract.Param{{Kind: contract.Bytes, Type: api.Type{Base: api.Real, Pointers: 1}}}}),
		verdict: finding.HarnessBug, rule: "generated-buffer", misuse: "grid_read"},
	{name: "parser whose result may be the caller's", class: sanitizer.Leak, stack: reading,
		change: withFunction("grid_read", Function{Hands: true, Mutable: true}), verdict: finding.NeedsInvestigation, rule: "unreleased-result"},
	{name: "documented exception", class: sanitizer.UncaughtException, stack: reading, change: withFunction("grid_read", Function{Doc: "Throws bad_grid."}),
		verdict: finding.HarnessBug, rule: "reported-error", misuse: "grid_read"},
	{name: "no frames", class: sanitizer.Abort, verdict: finding.NeedsInvestigation, rule: "no-stack"},
}

func TestStories(t *testing.T) {
	for _, s := range stories {
		a := Analyse(s.request())
		misuse := ""
		for _, m := range a.Misuses {
			misuse = strings.TrimSuffix(m.Function+"."+m.Param, ".")
		}
		if a.Verdict != s.verdict || a.Rule != s.rule || misuse != s.misuse {
			t.Errorf("%s: %s by %s, correcting %q; want %s by %s, correcting %q", s.name, a.Verdict, a.Rule, misuse, s.verdict, s.rule, s.misuse)
		}
	}
}

func TestTheVariantThatAsksMostLeads(t *testing.T) {
	request := stories[2].request()
	request.Variants = append(request.Variants, stories[0].request().Variants[0])
	request.Variants[1].ID = 2
	if a := Analyse(request); a.Variant != 2 || a.Verdict != finding.Vulnerability || len(a.Misuses) != 1 {
		t.Errorf("variant %d leads with %s, and %d misuses", a.Variant, a.Verdict, len(a.Misuses))
	}
}

func TestAFlakyInputLowersConfidence(t *testing.T) {
	request := stories[0].request()
	steady := Analyse(request).Confidence
	request.Variants[0].Trials.Failures = 2
	if flaky := Analyse(request).Confidence; steady != finding.High || flaky != finding.Medium {
		t.Errorf("steady: %s, flaky: %s", steady, flaky)
	}
}

func TestAnySourceGetsAVerdict(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	garble := func(text string) string {
		garbled := []byte(text)
		for range 12 {
			at := random.IntN(len(garbled))
			garbled = slices.Replace(garbled, at, min(len(garbled), at+random.IntN(4)), "(){}[];,\"'/*\n\\\xff="[random.IntN(16)])
		}
		return string(garbled)
	}
	for i := range 1500 {
		request := stories[i%len(stories)].request()
		v := &request.Variants[0]
		request.Sources["grid.c"], v.Adopted = garble(library), random.IntN(2) == 0
		v.Source = strings.Repeat("\n", 47+52*random.IntN(2)) + garble("int run(void) {\nchar *b = malloc(7);\ngrid *g = grid_read(b, 9);\ngrid_get(g, 1);\n}\n")
		if a := Analyse(request); a.Verdict.Rank() < 0 || a.Confidence.Rank() < 0 || a.RootCause == "" {
			t.Fatalf("%+v for:\n%s", a, request.Sources["grid.c"])
		}
	}
}
