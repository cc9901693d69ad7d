package trace_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"harrow/internal/usage/trace"
)

// The tracer as a whole is tested by package experiment, on compiled harnesses.

const events = `{"event":"call","number":1,"symbol":"x_open","arguments":[]}
{"event":"return","number":1,"result":{"kind":2,"bits":4096,"block":{"region":"heap","base":4096,"size":8,"id":1,"made":1}},"arguments":[]}
{"event":"call","number":2,"symbol":"x_each","arguments":[{"kind":1,"bits":3}]}
{"event":"callback","number":3,"symbol":"on_item","arguments":[]}
{"event":"unwound","number":3,"arguments":[]}
{"event":"left","result":{"block":{"region":"heap","base":4096,"size":8,"id":1,"made":1}}}
`

func TestParseStopsAtDamage(t *testing.T) {
	for _, damage := range []string{"", "{\"event\":\"ret", "{\"event\":\"return\",\"number\":1}\n{\"event\":\"end\"}\n"} {
		parsed := trace.Parse([]byte(events+damage), "Objects leaked above:\n0x1000 (8 bytes)\n0x2000 (8 bytes)\n")
		var got []string
		for _, c := range parsed.Calls {
			got = append(got, fmt.Sprint(c.Symbol, " ", c.End, " ", c.Within != nil))
		}
		if diff := cmp.Diff([]string{"x_open return false", "x_each  false", "on_item unwound true"}, got); diff != "" {
			t.Errorf("after %q (-want +got):\n%s", damage, diff)
		}
		if parsed.Ended || parsed.Running() != parsed.Call(2) || len(parsed.Lost) != 1 || !parsed.Lost[0].Is(parsed.Call(1).Result.Block) {
			t.Errorf("after %q: %+v", damage, parsed)
		}
	}
}

func FuzzParse(f *testing.F) {
	lines := strings.SplitAfter(events, "\n")
	for i := range lines {
		f.Add(strings.Join(lines[i:], "") + strings.Join(lines[:i], ""))
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed := trace.Parse([]byte(text), text)
		for _, c := range parsed.Calls {
			if parsed.Call(c.Number) != c || c.Callback && c.Within == nil || c.End != trace.Running && len(c.After) != len(c.Arguments) {
				t.Errorf("the call %+v does not hang together", c)
			}
		}
	})
}

// As LLVM 15 and later print it, with no types on pointers.
const module = `define i32 @LLVMFuzzerTestOneInput(ptr noundef %0, i64 noundef %1) !dbg !3 {
  %3 = call i64 @strlen(ptr noundef %0), !dbg !4
  %4 = call i32 (ptr, ...) @x_read(ptr noundef %0, i16 noundef zeroext 7, double 1.0), !dbg !4
  store i32 %4, ptr @noted
  ret i32 0, !dbg !4
}
!1 = !DIFile(filename: "caf\C3\A9.c", directory: "/a b")
!3 = distinct !DISubprogram(name: "LLVMFuzzerTestOneInput", scope: !1, file: !1, line: 1)
`

var boundary = trace.Boundary{
	OfFile:  func(path string) trace.Side { return map[string]trace.Side{"/a b/café.c": trace.Harness}[path] },
	Defines: func(symbol string) bool { return symbol == "x_read" },
}

func TestOnlyTheBoundaryIsHooked(t *testing.T) {
	hooked := string(trace.Instrument([]byte(module), boundary))
	for part, want := range map[string]int{
		"call void @harrow_call(": 1, "call void @harrow_enter(": 1, "call i64 @harrow_argument(": 5,
		"zext i16 7 to i64": 1, "sext i32 %4 to i64": 1, ", double %harrow.13), !dbg !4": 1,
		"@strlen(ptr noundef %0)": 1, "define i32 @harrow_harness(": 1, "]* @harrow.name": 0,
	} {
		if got := strings.Count(hooked, part); got != want {
			t.Errorf("%q occurs %d times; want %d, in:\n%s", part, got, want, hooked)
		}
	}
}

func FuzzInstrument(f *testing.F) {
	for cut := 0; cut < len(module); cut += 7 {
		f.Add(module[:cut] + module[min(cut+5, len(module)):])
	}
	f.Fuzz(func(t *testing.T, ir string) {
		if hooked := trace.Instrument([]byte(ir), boundary); strings.Count(string(hooked), "\n") < strings.Count(ir, "\n") {
			t.Errorf("lines were lost:\n%s", hooked)
		}
	})
}
