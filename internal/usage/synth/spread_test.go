package synth

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"harrow/internal/library/api/apitest"
	"harrow/internal/testbed"
	"harrow/internal/usage/contract"
	"harrow/internal/usage/layout"
	"harrow/internal/usage/prog"
)

// many returns a library with a function of one pattern for each number.
func many(t *testing.T, head, pattern string, count int) specimen {
	t.Helper()
	text := "#include <stdlib.h>\n" + head
	for i := range count {
		text += strings.ReplaceAll(pattern, "NUMBER", fmt.Sprint(i)) + "\n"
	}
	return specimen{Library: apitest.Read(t, testbed.Files{"many.h": text})}.corrected(t)
}

const bag = `typedef struct bag { int size; } bag;
bag *bag_parse(const char *text, size_t size) { bag *b = malloc(sizeof *b); b->size = size ? *text : 0; return b; }
void bag_free(bag *b) { free(b); }
`

// reachable returns the functions that some input of a layout calls, by its options or its first slot.
func reachable(l layout.Layout) (ids []string) {
	for choice := range 256 {
		input := l.Seed(nil)
		if len(input) > 0 {
			input[0], input[l.Options] = byte(choice), byte(choice)
		}
		p, _ := l.Program(input)
		ids = append(ids, prog.Called(p.Steps)...)
	}
	return ids
}

func TestEveryFunctionOfALargeAPIIsCalled(t *testing.T) {
	t.Parallel()
	for name, s := range map[string]specimen{
		"entries": many(t, "", "int parse_NUMBER(const char *text, size_t size) { return size && text[0] == 'a' ? NUMBER : 0; }", 2*maxCalls+10),
		"calls":   many(t, bag, "int bag_weigh_NUMBER(const bag *b) { return b->size + NUMBER; }", 2*maxCalls+10),
	} {
		called := []string{"bag_free"}
		for _, target := range Targets(s.model, Focus{}) {
			called = append(called, reachable(s.generate(t, target, layout.Layout{}).Layout)...)
		}
		for _, f := range s.model.Functions {
			if !slices.Contains(called, f.ID) {
				t.Errorf("%s: no input calls %s", name, f.ID)
			}
		}
	}
}

func TestAFullHarnessGivesTheNumberOfADroppedCallToAnother(t *testing.T) {
	t.Parallel()
	s := many(t, bag, "int bag_weigh_NUMBER(const bag *b) { return b->size + NUMBER; }", maxCalls)
	target := Targets(s.model, Focus{})[0]
	first := s.generate(t, target, layout.Layout{}).Layout
	second := s.corrected(t, contract.Correction{Function: first.Calls[7].Function, Never: "a test"}).generate(t, target, first).Layout
	for i, before := range first.Calls {
		if after := second.Calls[i]; after.Number != before.Number || after.Disabled != "" || (after.Function == before.Function) == (i == 7) {
			t.Errorf("%+v became %+v", before, after)
		}
	}
}
