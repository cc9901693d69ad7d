package replay

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
)

const shapes = `#include <stdlib.h>
#define OPEN {
static void *a(size_t n) { void *p = malloc(n); if (!p) abort(); return p; }
static struct node *b(void) { return a(8); }
static int c(const char *d) { return d[1]; }
static int d(const char *d, int n) { if (n) return d[1]; return 0; }
static void e(const char *why) {
    if (why) puts(why);
    abort();
}
static void f(int ok) { if (!ok) abort(); }
namespace n { struct s { void g(void *p) const { if (p) free(p); } }; }
static int h(const char *d) {
    int i = 0;
    while (d[i] == ' ')
        for (;;) {
            i++;
        }
    do {
        i--;
    } while (i);
    return i;
}
static int k(const char *p, int n) {
    assert(p != NULL && *p);
    n = h(p);
    assert(n > 0);
    return n;
}
`

func TestConduitsAreToldByTheirShape(t *testing.T) {
	functions := functionsOf(shapes)
	for _, c := range []struct {
		class sanitizer.Class
		line  int
		want  bool
	}{
		{sanitizer.Leak, 3, true}, {sanitizer.Leak, 4, true}, {sanitizer.Leak, 5, false},
		{sanitizer.OutOfMemory, 3, true}, {sanitizer.OutOfMemory, 4, false},
		{sanitizer.HeapOverflow, 5, true}, {sanitizer.HeapOverflow, 6, false},
		{sanitizer.Abort, 9, true}, {sanitizer.Abort, 11, false}, {sanitizer.Abort, 3, false},
		{sanitizer.Assertion, 9, true}, {sanitizer.Assertion, 5, false}, {sanitizer.Assertion, 25, true}, {sanitizer.Assertion, 27, false},
		{sanitizer.DoubleFree, 12, true}, {sanitizer.DoubleFree, 11, false},
	} {
		crash := sanitizer.Crash{Class: c.class, Stack: sanitizer.Stack{{Line: c.line, Owner: sanitizer.Project}}}
		if mark(&crash, func(string) []function { return functions }); crash.Stack[0].Conduit != c.want {
			t.Errorf("%s on line %d: want %t", c.class, c.line, c.want)
		}
	}
}

func TestAHangBelongsToTheLoopsAroundItsSamples(t *testing.T) {
	functions := functionsOf(shapes)
	for _, c := range []struct{ line, sample, loop, first, last int }{
		{14, 0, 0, 0, 0}, {15, 0, 15, 15, 18}, {17, 0, 15, 16, 18}, {17, 15, 15, 15, 18},
		{19, 0, 19, 19, 21}, {20, 0, 19, 19, 21}, {21, 0, 19, 19, 21}, {22, 0, 0, 0, 0},
	} {
		frame := sanitizer.Frame{Line: c.line, Spin: sanitizer.Span{}.With(c.sample)}
		if functions[len(functions)-2].markLoops(&frame); frame.Loop != c.loop || frame.Spin != (sanitizer.Span{First: c.first, Last: c.last}) {
			t.Errorf("got the loop of line %d and lines %v, want %+v", frame.Loop, frame.Spin, c)
		}
	}
}

func TestAnyTextHasShapes(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"{", "}", "(", ")", ";", "\n", "\n}", "do ", "while ", "if ", "else ", "void ", "*", ":", "x", "#", `"`, "/*"})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		for _, f := range functionsOf(text) {
			for line := 1; line <= len(Lines(text)); line++ {
				for _, is := range []conduit{handsOn, allocates, releases, givesUp} {
					is(f, line)
				}
				frame := sanitizer.Frame{Line: line}
				if f.markLoops(&frame); frame.Loop > line || frame.Spin.First > line {
					t.Fatalf("the loops around line %d begin on lines %d and %d", line, frame.Loop, frame.Spin.First)
				}
			}
		}
	})
}

func TestASilentDeathIsNamedByItsStatus(t *testing.T) {
	for status, want := range map[int]sanitizer.Class{3: sanitizer.Exit, 77: sanitizer.Exit, 255: sanitizer.Exit, 134: sanitizer.Abort, 141: sanitizer.FatalSignal} {
		if got := Parse(driver.Outcome{Status: status}).Class; got != want {
			t.Errorf("status %d is %s, want %s", status, got, want)
		}
	}
}

// failure has a frame for each "function|code". Those that end in "+" are conduits.
func failure(class sanitizer.Class, first int, frames ...string) (f finding.Failure) {
	f.Crash.Class = class
	for i, frame := range frames {
		function, code, _ := strings.Cut(frame, "|")
		function, conduit := strings.CutSuffix(function, "+")
		f.Crash.Stack = append(f.Crash.Stack, sanitizer.Frame{Function: function, File: "a.c", Line: first + i, Owner: sanitizer.Project, Conduit: conduit})
		f.Excerpts = append(f.Excerpts, finding.Excerpt{File: "a.c", First: first + i, Mark: first + i, Lines: []string{code}})
	}
	return f
}

func TestAFailureReadsAlikeWhereverItsLinesMove(t *testing.T) {
	then := failure(sanitizer.HeapOverflow, 1, "copy+|memcpy(a, b, n);", "name|copy(x);", "parse|name();")
	for name, c := range map[string]struct {
		now  finding.Failure
		want bool
	}{
		"moved and indented":      {failure(sanitizer.HeapOverflow, 50, "copy+|  memcpy(a,b,n);", "name|copy(x);", "parse|if (y) name();"), true},
		"as another of its kind":  {failure(sanitizer.WildAccess, 1, "copy+|memcpy(a, b, n);", "name|copy(x);"), true},
		"another caller":          {failure(sanitizer.HeapOverflow, 1, "copy+|memcpy(a, b, n);", "title|copy(x);"), false},
		"another line":            {failure(sanitizer.HeapOverflow, 1, "copy+|memcpy(a, b, n);", "name|copy(y);"), false},
		"another family":          {failure(sanitizer.Leak, 1, "copy+|memcpy(a, b, n);", "name|copy(x);"), false},
		"with no stack to follow": {failure(sanitizer.HeapOverflow, 1), false},
	} {
		if ReadsAlike(c.now, then) != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}
