package sanitizer

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// frames gives each function one line of its own. Those that end in "+" are conduits.
func frames(functions string) Stack {
	var s Stack
	for function := range strings.FieldsSeq(functions) {
		function, conduit := strings.CutSuffix(function, "+")
		s = append(s, Frame{Function: function, File: function + ".c", Line: 1, Owner: Project, Conduit: conduit})
	}
	return s
}

func crash(class Class, functions string) *Crash {
	return &Crash{Class: class, Stack: frames(functions)}
}

func TestSameFault(t *testing.T) {
	index := &Crash{Class: "out-of-bounds-index", Check: "peek.c:1", Stack: frames("peek")}
	overrun := func(functions, allocator string) *Crash {
		return &Crash{Class: HeapOverflow, Stack: frames(functions), Block: &Block{Region: Heap}, Allocated: frames(allocator)}
	}
	at := func(class Class, line, loop int) *Crash {
		return &Crash{Class: class, Stack: Stack{{Function: "parse", Line: line, Loop: loop, Owner: Project}}}
	}
	within := func(inner, outer *Crash) *Crash {
		return &Crash{Class: inner.Class, Stack: append(inner.Stack, outer.Stack...)}
	}
	for name, c := range map[string]struct {
		a, b *Crash
		same bool
	}{
		"other callers":                {crash(HeapOverflow, "peek token"), crash(WildAccess, "peek comment"), true},
		"other function":               {crash(HeapOverflow, "peek token"), crash(HeapOverflow, "skip token"), false},
		"two lines of one function":    {at(HeapOverflow, 5, 0), at(HeapOverflow, 6, 0), false},
		"other family":                 {crash(HeapOverflow, "peek"), crash(Leak, "peek"), false},
		"a warning and its sequel":     {index, crash(NullDereference, "peek"), true},
		"leaks through one wrapper":    {crash(Leak, "w+ token"), crash(Leak, "w+ comment"), false},
		"aborts through one helper":    {crash(Abort, "w+ token"), crash(Abort, "w+ comment"), false},
		"a helper called directly":     {crash(HeapOverflow, "w+ token"), crash(HeapOverflow, "w+"), true},
		"callers with their own block": {overrun("copy name", "w+ name"), overrun("copy title", "w+ title"), false},
		"callers with one block":       {overrun("copy name", "w+ open"), overrun("copy title", "w+ open"), true},
		"the input and a copy of it":   {overrun("peek text", ""), overrun("peek file", "file"), true},
		"two lines of one loop":        {at(Timeout, 5, 4), at(Timeout, 6, 4), true},
		"two loops":                    {at(Timeout, 5, 4), at(Timeout, 9, 8), false},
		"two loops of one recursion":   {within(at(Timeout, 5, 4), at(Timeout, 9, 8)), within(at(Timeout, 9, 8), at(Timeout, 5, 4)), true},
		"a loop under another":         {within(at(Timeout, 5, 4), at(Timeout, 9, 8)), at(Timeout, 9, 8), false},
		"cycles that overlap":          {crash(StackOverflow, strings.Repeat("value array ", 9)), crash(StackOverflow, strings.Repeat("value object ", 9)), true},
		"cycles apart":                 {crash(StackOverflow, strings.Repeat("print ", 9)), crash(StackOverflow, strings.Repeat("parse ", 9)), false},
	} {
		if c.a.SameFault(c.b) != c.same || c.b.SameFault(c.a) != c.same {
			t.Errorf("%s: want %t both ways", name, c.same)
		}
	}
}

func TestSameDeadBlock(t *testing.T) {
	use := func(user, freer string) *Crash {
		return &Crash{Class: UseAfterFree, Stack: frames(user), Allocated: frames("node_new"), Freed: frames("node_drop " + freer)}
	}
	if !use("print", "prune").SameDeadBlock(use("count", "prune")) || use("print", "prune").SameDeadBlock(use("print", "merge")) {
		t.Error("uses of a dead block have one cause just if the same calls freed it")
	}
}

func TestSameKeeper(t *testing.T) {
	if !crash(Leak, "w+ word+ list").SameKeeper(crash(Leak, "w+ number+ list")) || crash(Leak, "w+ word list").SameKeeper(crash(Leak, "w+ number list")) {
		t.Error("leaks have one cause just if their blocks were handed up to the same line")
	}
}

func TestFoldingLosesNoFrame(t *testing.T) {
	if runs := frames("peek " + strings.Repeat("item group ", 50) + "parse").Fold(); len(runs) != 3 || runs[1].Times != 50 {
		t.Errorf("the runs are %v", runs)
	}
	rapid.Check(t, func(t *rapid.T) {
		stack := frames(strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"a", "b", "c"})).Draw(t, "functions"), " "))
		var back Stack
		for _, run := range stack.Fold() {
			back = append(back, slices.Repeat(run.Frames, run.Times)...)
		}
		if !slices.Equal(back, stack) {
			t.Fatalf("got %v", back)
		}
	})
}

func TestAHangOutlivesAnEmptySample(t *testing.T) {
	const opening = "==2==ERROR: harrow: timeout after using up its CPU time\n"
	crash, _ := Parse(opening + "    #0 0x1234 in spin /src/spin.c:3:1\n\n" + opening + "    <empty stack>\n\n")
	if len(crash.Stack) != 1 || crash.Stack[0].Function != "spin" {
		t.Errorf("the stack is %+v", crash.Stack)
	}
}

func TestAnAddressResemblesOnlyAtItsDepth(t *testing.T) {
	known := Crash{Class: Leak, Stack: Stack{{Offset: 1}, {Function: "note", Offset: 7, Owner: Project}}}
	at := func(offsets ...uint16) *Crash {
		c := &Crash{Class: Leak}
		for _, offset := range offsets {
			c.Stack = append(c.Stack, Frame{Offset: offset})
		}
		return c
	}
	if !known.Resembles(at(2, 7, 9)) || known.Resembles(at(1, 8, 7)) {
		t.Error("a frame of the driver's that has the same offset is taken for the project's")
	}
}
