package experiment_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"harrow/internal/crash/experiment"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
	"harrow/internal/testbed/staged"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
)

const (
	vulnerable = finding.Vulnerability
	hardening  = finding.LibraryHardening
	unknown    = finding.NeedsInvestigation
	misuse     = finding.HarnessBug
)

// story is a failing input, and what is true of it.
type story struct {
	input   string
	passing string // payloads, with a space between them; they get the input's first byte, or its choices
	verdict finding.Verdict
	rule    judge.Story
	says    string // a part of the evidence, while the library has its names
	lesson  string
}

var ownHarness = []story{
	{`q"open`, `"a" "bc" x`, vulnerable, judge.TrueLength, "`kit_quoted` was given 5 bytes as `data` and told 5.", ""},
	{"eany", "", vulnerable, judge.TrueLength, "pass on 0 ", ""},
	{`tend\`, `a b\c de`, vulnerable, judge.Terminated, "5 bytes as `text`, with a terminator", ""},
	{"n99999999999", "1 22 x", hardening, judge.TrueLength, "pass on 3 and fail alike on 0", ""},
	{"Ex", "1 2 3 4", hardening, judge.TrueLength, "pass on 4 ", ""},
	{"f!", "a b c d", vulnerable, judge.TrueLength, "32 bytes as `frames` and told 16", ""},
	{"ha~", "a bb ccc", vulnerable, judge.Outgrows, "out of proportion", ""},
	{"w!ab", "a bb ccc", vulnerable, judge.FalseCallback, "`kit_words` gave the callback `on_word` 3 bytes and told it 4.", ""},
	{"r!ab", "a bb ccc", vulnerable, judge.FalseResult, "`kit_unquote` handed out 4 bytes and gave their length as 7.", ""},
	{"Db", "a c d", vulnerable, judge.LeftDangling, "`kit_list_delete` ended the life of a block", ""},
	{"b!a", "a bb ccc", vulnerable, judge.TrueSupply, "The callback `supply` gave `kit_pull` 2 bytes and told it 2.", ""},
	{"La!", "a bb ccc", vulnerable, judge.NeverHanded, "during `kit_list_parse`", ""},

	{"l9ab", "1 2a 3ab", misuse, judge.FalseLength, "`kit_sum` was given 3 bytes as `data` and told 9.", ""},
	{"s9ab", "1 2a 3ab", misuse, judge.FalseLength, "`kit_sum_span` was given 3 bytes as a field of `span` and told 9.", ""},
	{"oab", "", misuse, judge.OwnCode, "in `overreach`", ""},
	{"gx", "", misuse, judge.NoSize, "16 bytes as `digest` with no length", ""},
	{"Fabc", "a b ab", misuse, judge.DeadArgument, "after `kit_list_free` had ended its life", ""},
	{"Nabc", "a b ab", misuse, judge.NullArgument, "a null pointer as `list`", ""},
	{"Ia", "", misuse, judge.SkippedStep, "does not call `kit_list_index` before `kit_list_lookup`", ""},
	{"z++", "a b c", misuse, judge.SkippedStep, "does not call `kit_stack_init` before `kit_stack_push`", ""},
	{"P!", "a !! !!!", misuse, judge.Precondition, "asserts `list->first`", ""},
	{"J!", "a b c", misuse, judge.Unhandled, "`kit_check` was given a null pointer as its handler `on_error`", ""},
	{"0a", "aa bb cc dd", misuse, judge.Precondition, "asserts `size > 0`", ""},
	{"1a", "b c {", misuse, judge.UnsetField, "follows the pointer at offset 0", ""},
	{"2a", "b c", misuse, judge.PlainFree, "what `kit_pair_new` gave it to a general free", ""},
	{"px", "", misuse, judge.OtherKind, "what `kit_pen_new` returned", ""},
	{"Ua", "", misuse, judge.Unreleased, "never releases what `kit_list_parse` gave it", ""},
	{"Ta", "b c", misuse, judge.Unreleased, "never releases what `kit_list_next` gave it", ""},
	{"ka", "", misuse, judge.Unreleased, "never releases what `kit_stack_init` gave it", ""},
	{"j!", "a b c", misuse, judge.Unreleased, "never releases what `kit_list_parse` gave it", ""},

	{"B0x", "1 22 0x1", unknown, judge.MaybeLength, "3 bytes as `text`, and the number 16", ""},
	{"V0x", "1 22 0x1", unknown, judge.MaybeLength, "a field of `numeral`, and the number 16", ""},
	{"P!", "a b c", unknown, judge.AssertsOnSome, "asserts `list->first`", ""},
	{"j?", "a b c", unknown, judge.MaybeUnhandled, "should have set one before it called `kit_check`", ""},
	{"W?", "a b c", unknown, judge.FreedOnSome, "after `kit_signal` had freed it", ""},
	{"r!ab", "!a !b !c", unknown, judge.OwnCodeOnData, "what it got from `kit_unquote`", ""},
	{"H(", "a b c", unknown, judge.Untraced, "the call that fails was not traced", ""},
	{"u9a", "1 2a", unknown, judge.Unseen, "Unknown: whether it was told their size.", ""},
	{"Ea", "b c 1", unknown, judge.UsualStop, "`kit_digits` ends the process on other payloads too", ""},
	{"f2", "a b c d", unknown, judge.ScaledLength, "Unknown: what that number counts.", ""},
	{"Xa", "b c", unknown, judge.MaybeDetached, "last seen as `top` of `kit_list_drop`", ""},
	{"A!", "a b c d", unknown, judge.AdoptsOnSome, "`kit_copy_in` frees memory of the caller's, on this input only", ""},
	{"cx", "a b c", unknown, judge.OwnCheck, "Unknown: whether the library's result or the check is wrong.", ""},
}

var chosenCalls = []story{
	{"a\x01\x04", "b c d", misuse, judge.TrustedNumber, "`kit_list_at` was given 4 as `index`", "kit_list_at: index at most 0"},
	{"a\x02\x04", "b c d", hardening, judge.AcceptedNumber, "`kit_list_checked` accepted 4 as `index`", ""},
	{"a\x03\x63", "b c d", misuse, judge.AskedFor, "99 as `count`", "kit_list_reserve: count at most 0"},
	{"a\x04\x00", "b c d", misuse, judge.SkippedStep, "with that step put back", "kit_list_lookup: after kit_list_index"},
	{"a\x05\x00", "b c d", unknown, judge.Unprepared, "Unknown: whether it assumes an earlier call", "kit_list_caption: never"},
	{"a\x06\x00", "b c d", misuse, judge.Unreleased, "`kit_list_twin`", "kit_list_twin: result owned"},
	{"a\x07\x00", "b c d", unknown, judge.Unprepared, "before `kit_list_title`", ""}, // an example calls it
	{"a\x08\x00", "b c d", unknown, judge.OtherUnits, "all the room that it needs", "kit_checksum: never"},
	{"a\x09\x04", "b c d", misuse, judge.OutOfRange, "factor = 4e+09", ""},
	{"a\x0a\x04", "b c d", misuse, judge.NeedsMoreRoom, "across = 4, down = 4", "kit_paint: never"},
	{"a\x0c\x00", "b c d", hardening, judge.OwnChoice, "1 byte as `name`, with a terminator", ""},
	{"a\x0d\x00", "b c d", unknown, judge.Unproven, "get through `kit_list_stray`", "kit_list_stray: never"},
	{"a\x0e\x00", "b c d", misuse, judge.OutOfRange, "parts = 0", ""},
	{"a\x10\x00", "b c d", unknown, judge.StrayMark, "as `where` a pointer outside", "kit_column: never"},
}

var classes = []story{
	{"t!a", "a bb ccc", vulnerable, judge.TrueLength, "`kit::last_of` was given 2 bytes", ""},
	{"v!a", "a bb ccc", vulnerable, judge.FalseCallback, "`kit::Lexer::tell` gave the callback `Reader::on_token` 2 bytes and told it 3.", ""},
	{"d!a", "a bb ccc", vulnerable, judge.LeftDangling, "`kit::Lexer::feed` ended the life of a block", ""},
	{"l!a", "a bb ccc", vulnerable, judge.KeptLocal, "a local variable of the library's own `kit::Lexer::peek`", ""},
	{"n!", "a bb ccc", hardening, judge.NullDefault, "`kit::Lexer::weigh` was given a null pointer as `scale`, which the header makes its default", ""},
	{"x?", "a bb ccc", misuse, judge.Uncaught, "throws `kit::Refusal`", ""},
}

// Each project is judged as it is written, and with no name or comment left that means anything.
func TestVerdictsRestOnRuns(t *testing.T) {
	for _, renamed := range []bool{false, true} {
		t.Run(fmt.Sprint("C/renamed=", renamed), func(t *testing.T) {
			t.Parallel()
			k := newKit(t, "testdata/kit", renamed)
			own := k.subject(t, k.Adopt("fuzz/own.c"))
			k.judgeAll(t, own, ownHarness)
			starved := k.caseOf(t, own, story{input: "1a", passing: "b c {"})
			starved.Crash.Failed = &sanitizer.FailedAllocation{}
			facts, err := experiment.Examine(t.Context(), own, starved)
			if staged.Must(t, err); !facts.Has(judge.UnsetOrLost) || slices.ContainsFunc(facts.Facts, judge.Fact.BlamesHarness) {
				t.Errorf("a null field after a failed allocation gives %v", facts.Facts)
			}
			own.Program.Earlier = driver.History{Inputs: [][]byte{[]byte("ma")}, Runs: 50}
			k.judgeAll(t, own, []story{{"mb", "c", vulnerable, judge.EarlierInputs, "fails after 50 others", ""}})
			k.judgeAll(t, k.subject(t, k.chosen()), chosenCalls)
			if !renamed { // only its name makes the number a length
				k.judgeAll(t, k.subject(t, k.chosen()), []story{
					{"a\x0b\x00", "b c d", unknown, judge.NoLength, "with 0 for that it still overruns", "kit_label: prefix is text"},
					{"a\x0f\x02", "bb cc dd", unknown, judge.OtherExtent, "another of its numbers decides", ""},
				})
			}
		})
		t.Run(fmt.Sprint("C++/renamed=", renamed), func(t *testing.T) {
			t.Parallel()
			k := newKit(t, "testdata/lexer", renamed)
			k.judgeAll(t, k.subject(t, k.Adopt("fuzz/classes.cc")), classes)
		})
	}
}

func TestAnInterpreterMayTrustCompiledCode(t *testing.T) {
	t.Parallel()
	k := kit{Project: staged.New(t, fstest.MapFS{
		"vm.h": {Data: []byte("int vm_run(const char *code, unsigned long size);\n")},
		"vm.c": {Data: []byte(`#include "vm.h"
static char registers[4];
int vm_run(const char *code, unsigned long size) {` + strings.Repeat("\n", 300) + `
    if (size == 0) return -1;
    if (code[0] == '(') return vm_run(code + 1, size - 1);
    if (size > 7 && (code[1] == 1 || code[1] == '!')) return code[size];
    return registers[0];
}
`)},
		"fuzz/own.c": {Data: []byte(`#include "vm.h"
int LLVMFuzzerTestOneInput(const char *data, unsigned long size) { return vm_run(data, size), 0; }
`)},
	})}
	const text = "a_program_of_some_length another_of_some_length"
	k.judgeAll(t, k.subject(t, k.Adopt("fuzz/own.c")), []story{
		{"x\x01\x00\x00\x00\x02\x00\x00\x00", text, unknown, judge.CompiledCode, "`vm_run` has the shape of an interpreter", ""},
		{"x\x01\x00\x00\x00\x02\x00\x00\x00", "\xff\xfe \xfe\xff", vulnerable, judge.TrueLength, "", ""},
		{"x!some text", text, vulnerable, judge.TrueLength, "", ""},
	})
}

func TestAStepThatOnlyUndoesAnotherCallClearsNobody(t *testing.T) {
	t.Parallel()
	k := kit{Project: staged.New(t, fstest.MapFS{
		"pad.h": {Data: []byte("typedef struct pad pad;\npad *pad_new(void);\nvoid pad_free(pad *p);\nvoid pad_zero(pad *p);\nint pad_spin(pad *p);\nint pad_peek(pad *p);\n")},
		"pad.c": {Data: []byte(`#include "pad.h"
#include <stdlib.h>
struct pad { int *at, cell; };
void pad_zero(pad *p) { p->at = &p->cell; }
pad *pad_new(void) { pad *p = calloc(1, sizeof *p); return pad_zero(p), p; }
void pad_free(pad *p) { free(p); }
int pad_spin(pad *p) { p->at = 0; return p->cell; } /* bug */
int pad_peek(pad *p) { return *p->at; }
`)},
		"fuzz/chosen.c": {Data: []byte(`#include "pad.h"
#include <stdlib.h>
int LLVMFuzzerTestOneInput(const char *data, unsigned long size) {
    pad *p = pad_new();
    for (unsigned long at = size - 2; size > 2 && at < size; at++)
        if (data[at] == 1) pad_spin(p); else if (data[at] == 2) pad_peek(p);
    return pad_free(p), 0;
}
`)},
	})}
	l := choosing(2, 1, "pad_spin", "pad_peek")
	k.judgeAll(t, k.subject(t, k.Generated("fuzz/chosen.c", l)), []story{
		{"a\x01\x02", "b c d", unknown, judge.Spoiled, "without the call of `pad_spin`, the input gets through `pad_peek`", "pad_peek: after pad_zero"},
	})
}

func TestWhatOnlySomePayloadsLookAtMayStillBeTheCallersFault(t *testing.T) {
	t.Parallel()
	k := kit{Project: staged.New(t, fstest.MapFS{
		"pad.h": {Data: []byte(`#include <stddef.h>
typedef struct pad pad;
typedef struct hits hits;
pad *pad_parse(const char *data, size_t size);
hits *hits_new(void);
int pad_best(const pad *p, const hits *found);
int pad_tone(const pad *p, double gamma);
void pad_write(const pad *p, char *page);
int pad_load(const pad *p, const char *mode);
`)},
		"pad.c": {Data: []byte(`#include "pad.h"
#include <stdlib.h>
struct pad { int odd; };
struct hits { long count, *starts; };
pad *pad_parse(const char *data, size_t size) { pad *p = malloc(sizeof *p); return p->odd = size && data[0] == '!', p; }
hits *hits_new(void) { return calloc(1, sizeof(hits)); }
int pad_best(const pad *p, const hits *found) { return p->odd ? found->starts[0] : 0; }
int pad_tone(const pad *p, double gamma) { return p->odd ? (unsigned char)(gamma * 100) : 0; }
static int allows(const char **mode) { return !*mode || **mode; }
int pad_load(const pad *p, const char *mode) { return p->odd && allows(&mode) ? *(volatile int *)(long)p->odd : 0; }
void pad_write(const pad *p, char *page) { if (p->odd) free(page); }
`)},
		"fuzz/chosen.c": {Data: []byte(`#include "pad.h"
#include <stdlib.h>
int LLVMFuzzerTestOneInput(const char *data, size_t size) {
    if (size < 2) return 0;
    pad *p = pad_parse(data, size - 1);
    hits *found = hits_new();
    char *volatile page = malloc(8);
    if (data[size - 1] == 1) pad_best(p, found);
    if (data[size - 1] == 2) pad_tone(p, -3);
    if (data[size - 1] == 3 && data[0] == '!') pad_write(p, page);
    if (data[size - 1] == 4) pad_load(p, NULL);
    free(hits_new());
    return free(page), free(found), free(p), 0;
}
`)},
	})}
	l := choosing(1, 1, "pad_best", "pad_tone", "pad_write", "pad_load")
	k.judgeAll(t, k.subject(t, k.Generated("fuzz/chosen.c", l)), []story{
		{"!\x01", "b c d e", unknown, judge.Unfilled, "`found` just as `hits_new` made it. Experiment: with a block stored at offset 8", ""},
		{"!\x02", "b c d e", unknown, judge.DoubtfulReal, "`pad_tone` was given -3 as `gamma`", ""},
		{"!\x04", "b c d e", unknown, judge.NullOnSome, "a null pointer as `mode`, with which most payloads pass", ""},
		{"!\x03", "b c d e f g h !a !b", misuse, judge.Adopts, "`pad_write` frees memory that it is given", "pad_write: never"},
	})
}

func TestWhatAnEarlierCallAnsweredCounts(t *testing.T) {
	t.Parallel()
	k := kit{Project: staged.New(t, fstest.MapFS{
		"tape.h": {Data: []byte(`#include <stddef.h>
typedef struct tape tape;
tape *tape_new(size_t cells);
void tape_free(tape *t);
size_t tape_feed(tape *t, const char *data, size_t size);
int tape_smooth(tape *t);
void tape_mark(tape *t);
`)},
		"tape.c": {Data: []byte(`#include "tape.h"
#include <assert.h>
#include <stdlib.h>
struct tape { size_t count; int *cells, at, marked; };
static int *cells_of(size_t *count) { return *count ? calloc(*count, sizeof(int)) : 0; }
tape *tape_new(size_t cells) {
    tape *t = calloc(1, sizeof *t);
    t->count = cells;
    return (t->cells = cells_of(&t->count)) ? t : (free(t), (tape *)0);
}
void tape_free(tape *t) { if (t) free(t->cells), free(t); }
size_t tape_feed(tape *t, const char *data, size_t size) {
    assert(!t->marked || data[0] != '#');
    if (size && data[0] == '!') return t->at = 4, t->cells[0]++ ? t->cells[t->at] : (size_t)-3;
    return size;
}
int tape_smooth(tape *t) { return t ? t->cells[t->count - 3] : 0; } /* bug */
void tape_mark(tape *t) { t->marked = 1; }
`)},
		"fuzz/chosen.c": {Data: []byte(`#include "tape.h"
int LLVMFuzzerTestOneInput(const char *data, size_t size) {
    if (size < 3) return 0;
    tape *t = tape_new(2);
    for (size_t at = size - 2; at < size; at++) {
        if (data[at] == 1) tape_feed(t, data, size - 2);
        if (data[at] == 2) tape_smooth(t);
        if (data[at] == 3) tape_mark(t);
    }
    return tape_free(t), 0;
}
`)},
	})}
	l := choosing(2, 1, "tape_feed", "tape_smooth", "tape_mark")
	k.judgeAll(t, k.subject(t, k.Generated("fuzz/chosen.c", l)), []story{
		{"!\x01\x01", "b c d e", unknown, judge.FailedStep, "goes on to `tape_feed` after `tape_feed` has failed", ""},
		{"a\x02\x00", "b c d e", unknown, judge.Unproven, "the library's own, made during `tape_new`", "tape_smooth: never"},
		{"#\x03\x01", "b c d e", unknown, judge.Spoiled, "without the call of `tape_mark`", ""},
	})
}

func TestACensusTellsCallsThatSucceedFromThoseThatNeverDo(t *testing.T) {
	t.Parallel()
	k := kit{Project: staged.New(t, fstest.MapFS{
		"door.h": {Data: []byte("const char *door_open(const char *key, unsigned long size);\nconst char *door_pick(unsigned long size);\nvoid door_paint(void);\n")},
		"door.c": {Data: []byte(`#include "door.h"
const char *door_open(const char *key, unsigned long size) { return size > 0 && key[0] == 'k' ? "open" : 0; }
const char *door_pick(unsigned long size) { return size > 100 ? "open" : 0; }
void door_paint(void) {}
`)},
		"fuzz/own.c": {Data: []byte(`#include "door.h"
int LLVMFuzzerTestOneInput(const char *data, unsigned long size) { return door_open(data, size), door_pick(size), 0; }
`)},
	})}
	c := experiment.Case{Passing: [][]byte{[]byte("x"), []byte("key"), []byte("y")}}
	var err error
	c.Index, err = k.Index(t.Context())
	staged.Must(t, err)
	c.Model, err = k.Model(t.Context())
	staged.Must(t, err)
	got, err := experiment.Census(t.Context(), k.subject(t, k.Adopt("fuzz/own.c")), c, time.Now())
	if staged.Must(t, err); !maps.Equal(got, map[string]bool{"door_open": true, "door_pick": false}) {
		t.Errorf("it saw %v", got)
	}
}

// The time of one examination, which keeps one core busy. The kernel does not credit us with a sandbox's CPU time.
func BenchmarkExamine(b *testing.B) {
	k := newKit(b, "testdata/kit", false)
	subject := k.subject(b, k.Adopt("fuzz/own.c"))
	var cases []experiment.Case
	for _, s := range ownHarness {
		cases = append(cases, k.caseOf(b, subject, s))
	}
	var spent []time.Duration
	for b.Loop() {
		for _, c := range cases {
			began := time.Now()
			_, err := experiment.Examine(b.Context(), subject, c)
			staged.Must(b, err)
			spent = append(spent, time.Since(began))
		}
	}
	b.ReportMetric(spent[0].Seconds(), "first-s") // which compiles and links
	slices.Sort(spent)
	b.ReportMetric(spent[len(spent)/2].Seconds(), "median-s")
}

type kit struct {
	*staged.Project
	names map[string]string // that stand for those in the files; nil if they have their own
}

// spared are the words that belong to the language, its standard library or the driver.
var spared = strings.Fields(`LLVMFuzzerTestOneInput NULL __attribute__ __cplusplus abort assert break calloc case catch char class double const continue
	default delete else endif extern for free h if ifdef include int jmp_buf longjmp main malloc memcpy memset namespace new noinline nullptr override private short
	pthread pthread_attr_init pthread_attr_setstacksize pthread_attr_t pthread_create pthread_join pthread_t public realloc return setjmp size_t sizeof static stddef stdlib strchr string strlen strndup struct switch template throw try typedef
	unsigned virtual void volatile while`)

var word = regexp.MustCompile(`"[^"\n]*"|'(?:\\.|[^'\\])'|\b[A-Za-z_]\w*`)

func newKit(t testing.TB, folder string, renamed bool) kit {
	t.Helper()
	if !renamed {
		return kit{Project: staged.New(t, os.DirFS(folder))}
	}
	names, files := map[string]string{}, fstest.MapFS{}
	rename := func(w string) string {
		if w[0] == '"' || w[0] == '\'' || slices.Contains(spared, w) {
			return w
		}
		if names[w] == "" {
			names[w] = fmt.Sprintf("zq%c%c", 'a'+len(names)/26, 'a'+len(names)%26)
		}
		return names[w]
	}
	staged.Must(t, fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(os.DirFS(folder), name)
		files[name] = &fstest.MapFile{Data: []byte(word.ReplaceAllStringFunc(comment.ReplaceAllString(string(text), ""), rename))}
		return err
	}))
	return kit{staged.New(t, files), names}
}

var comment = regexp.MustCompile(`/\*.*?\*/`)

// choosing returns a layout whose slots pick among the functions, numbered from 1.
func choosing(slots, slotSize int, functions ...string) layout.Layout {
	l := layout.Layout{Version: layout.Slots, Slots: slots, SlotSize: slotSize, Modulus: 256}
	for i, function := range functions {
		l.Calls = append(l.Calls, layout.Call{Number: i + 1, Function: function})
	}
	return l
}

func (k kit) chosen() harness.Revision {
	functions := strings.Fields("kit_list_at kit_list_checked kit_list_reserve kit_list_lookup kit_list_caption kit_list_twin kit_list_title kit_checksum " +
		"kit_scale kit_paint kit_label kit_last kit_list_stray kit_share kit_tile kit_column")
	for i, function := range functions {
		functions[i] = cmp.Or(k.names[function], function)
	}
	return k.Generated("fuzz/chosen.c", choosing(1, 2, functions...))
}

func (k kit) subject(t testing.TB, revision harness.Revision) replay.Subject {
	t.Helper()
	rig, err := k.Rig(t.Context(), revision)
	staged.Must(t, err)
	subject, err := replay.On(t.Context(), rig)
	staged.Must(t, err)
	return subject
}

func (k kit) caseOf(t testing.TB, subject replay.Subject, s story) experiment.Case {
	t.Helper()
	c := experiment.Case{Input: []byte(s.input)}
	var err error
	c.Index, err = k.Index(t.Context())
	staged.Must(t, err)
	c.Model, err = k.Model(t.Context())
	staged.Must(t, err)
	for payload := range strings.FieldsSeq(s.passing) {
		if l := subject.Revision.Layout; l.TrailerSize() > 0 {
			c.Passing = append(c.Passing, l.Seed([]byte(payload)))
		} else {
			c.Passing = append(c.Passing, []byte(s.input[:1]+payload))
		}
	}
	program := subject.Program
	program.Timeout = 300 * time.Millisecond
	outcome, err := subject.Driver().Replay(t.Context(), program, c.Input)
	if staged.Must(t, err); !outcome.Failed() {
		t.Fatalf("%q does not fail", s.input)
	}
	c.Crash = subject.Failures(outcome)[0].Crash
	return c
}

func (k kit) judgeAll(t *testing.T, subject replay.Subject, stories []story) {
	t.Helper()
	for _, s := range stories {
		c := k.caseOf(t, subject, s)
		facts, err := experiment.Examine(t.Context(), subject, c)
		staged.Must(t, err)
		a := judge.Analyse(judge.Request{Variants: []judge.Variant{{Crash: c.Crash, Trials: finding.Trials{Runs: 1, Failures: 1}, Facts: &facts}}})
		evidence := strings.Join(a.Evidence, " ")
		if a.Verdict != s.verdict || k.names == nil && (a.Rule != string(s.rule) || !strings.Contains(evidence, s.says)) {
			t.Errorf("%q: %s by %s: %s\nwant %s by %s: %s", s.input, a.Verdict, a.Rule, evidence, s.verdict, s.rule, s.says)
		}
		if (len(a.Misuses) > 0) != (s.lesson != "") || k.names == nil && s.lesson != "" && lessonOf(a.Misuses[0].Correction) != s.lesson {
			t.Errorf("%q: it teaches %q; want %q", s.input, lessonOf(facts.Lesson), s.lesson)
		}
		for _, m := range a.Misuses {
			if _, err := contract.Conclude(c.Index, contract.Learn(c.Index, contract.Measured, []contract.Correction{*m.Correction})); err != nil {
				t.Errorf("%q: the contract does not take its lesson: %v", s.input, err)
			}
		}
	}
}

func lessonOf(c *contract.Correction) string {
	switch {
	case c == nil:
		return ""
	case c.Never != "":
		return c.Function + ": never"
	case c.After != nil:
		return c.Function + ": after " + c.After[0]
	case c.Result != "":
		return c.Function + ": result " + string(c.Result)
	case c.Params[0].Kind != "":
		return fmt.Sprintf("%s: %s is %s", c.Function, c.Params[0].Name, c.Params[0].Kind)
	case c.Params[0].Max != nil:
		return fmt.Sprintf("%s: %s at most %d", c.Function, c.Params[0].Name, *c.Params[0].Max)
	}
	return fmt.Sprintf("%s: %+v", c.Function, c.Params[0])
}
