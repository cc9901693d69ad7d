package sanitizer

import (
	"strings"
	"testing"
)

// frames gives each function one line of its own.
func frames(functions string) Stack {
	var s Stack
	for function := range strings.FieldsSeq(functions) {
		s = append(s, Frame{Function: function, File: function + ".c", Line: 1, Owner: Project})
	}
	return s
}

func TestSameFault(t *testing.T) {
	crash := func(class Class, functions string) Crash { return Crash{Class: class, Stack: frames(functions)} }
	index := Crash{Class: "out-of-bounds-index", Check: "peek.c:1", Stack: frames("peek")}
	for name, c := range map[string]struct {
		a, b Crash
		same bool
	}{
		"other callers":             {crash(HeapOverflow, "peek token"), crash(WildAccess, "peek comment"), true},
		"other line":                {crash(HeapOverflow, "peek token"), crash(HeapOverflow, "skip token"), false},
		"called directly":           {crash(HeapOverflow, "peek token parse"), Crash{Class: HeapOverflow, Stack: Stack{{Function: "peek", Line: 9, Owner: Project}, frames("token")[0]}}, true},
		"other family":              {crash(HeapOverflow, "peek"), crash(Leak, "peek"), false},
		"a warning and its sequel":  {index, crash(NullDereference, "peek"), true},
		"leaks through one wrapper": {crash(Leak, "xmalloc token"), crash(Leak, "xmalloc comment"), false},
		"aborts through one helper": {crash(Abort, "lib_fatal token"), crash(Abort, "lib_fatal comment"), false},
		"cycles that overlap":       {crash(StackOverflow, strings.Repeat("value array ", 9)), crash(StackOverflow, strings.Repeat("value object ", 9)), true},
		"cycles apart":              {crash(StackOverflow, strings.Repeat("print ", 9)), crash(StackOverflow, strings.Repeat("parse ", 9)), false},
	} {
		if c.a.SameFault(&c.b) != c.same || c.b.SameFault(&c.a) != c.same {
			t.Errorf("%s: want %t both ways", name, c.same)
		}
	}
}

func TestSameCause(t *testing.T) {
	use := func(user, freer string) *Crash {
		return &Crash{Class: UseAfterFree, Stack: frames(user), Allocated: frames("node_new"), Freed: frames("node_drop " + freer)}
	}
	if !use("print", "prune").SameCause(use("count", "prune")) || use("print", "prune").SameCause(use("print", "merge")) {
		t.Error("uses of a dead block have one cause just if the same calls freed it")
	}
}

func TestAHangOutlivesAnEmptySample(t *testing.T) {
	const opening = "==2==ERROR: harrow: timeout after using up its CPU time\n"
	crash, _ := Parse(opening + "    #0 0x1234 in spin /src/spin.c:3:1\n\n" + opening + "    <empty stack>\n\n")
	if len(crash.Stack) != 1 || crash.Stack[0].Function != "spin" {
		t.Errorf("the stack is %+v", crash.Stack)
	}
}
