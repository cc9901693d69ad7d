package csource

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"harrow/internal/usage/prog"
)

// The executor's tests compile and run what is printed. These pin what a plain file releases, and when.
func TestPlainReleasesWhatItStillOwns(t *testing.T) {
	box, worked := prog.PointerTo("box"), prog.Test{Operator: "==", Operand: "0"}
	giving := func(id string, passing prog.Passing) prog.Function {
		return prog.Function{ID: id, Name: id, Params: []prog.Param{{Type: box, Passing: passing}}, Result: intType, Success: worked}
	}
	call := func(id string, args ...prog.Value) prog.Value { return prog.Named(prog.OpCall, id, args...) }
	lib := &prog.Library{
		Functions: []prog.Function{
			{ID: "make", Name: "make", Result: box, Noun: "b", Release: "destroy"},
			{ID: "end", Name: "end", Params: []prog.Param{{Type: box}}},
			giving("give", prog.Taken), giving("offer", prog.TakenOnSuccess),
		},
		Routines: []prog.Routine{{
			Name: "destroy", Releases: true, Params: []prog.Variable{{Name: "it", Type: box}}, Steps: []prog.Step{prog.Eval(call("end", prog.Var("it")))},
		}},
	}
	made, v := prog.Let("v", call("make")), prog.Var("v")
	for want, steps := range map[string][]prog.Step{
		"box *b = make(); box *b2 = make(); end(b2); end(b);":           {made, prog.Eval(call("make"))},
		"box *b = make(); give(b);":                                     {made, prog.Eval(call("give", v))},
		"box *b = make(); give(NULL); end(b);":                          {prog.Eval(call("make")), prog.Eval(call("give", prog.Null))},
		"box *b = make(); if (offer(b) == 0) b = NULL; if (b) end(b);":  {made, prog.Eval(call("offer", v))},
		"box *b = make(); if (offer(b) != 0) _Exit(0);":                 {made, {Value: call("offer", v), Else: []prog.Step{{Action: prog.Exit}}}},
		"box *b = make(); end(b); box *b2 = make(); give(b2); give(b);": {made, prog.Eval(prog.Named(prog.OpRelease, "destroy", v)), prog.Let("w", call("make")), prog.Eval(call("give", prog.Var("w"))), prog.Eval(call("give", v))},
	} {
		_, calls, err := Plain(prog.Program{Library: lib, Steps: steps}, Test{})
		if diff := cmp.Diff(want, strings.Join(calls, " ")); diff != "" || err != nil {
			t.Error(diff, err)
		}
	}
	if _, _, err := Plain(prog.Program{Library: lib, Steps: []prog.Step{prog.Eval(call("end", v))}}, Test{}); !errors.Is(err, ErrUnprintable) {
		t.Errorf("a variable that nothing declares gave %v", err)
	}
}

func TestATitleStaysAComment(t *testing.T) {
	source, _, err := Plain(prog.Program{Library: &prog.Library{}}, Test{Title: "in */ operator/*\nint x;"})
	if first, _, _ := strings.Cut(source.Text, "\n"); first != "/* in * / operator/ * int x; */" || err != nil {
		t.Error(source.Text, err)
	}
}
