package roster

import (
	"slices"
	"strings"
	"testing"

	"harrow/internal/library/source"
)

func TestNamingAHarnessLosesNothing(t *testing.T) {
	owned := christen(gather([]source.Harness{
		{File: "fuzz/decode.c", Flags: []string{"-DMODE=1"}, Seeds: []string{"one"}},
		{File: "fuzz/decode.c", Flags: []string{"-DMODE=2"}},
		{File: "fuzz/decode.c", Flags: []string{"-DMODE=1"}, Seeds: []string{"two"}},
	}, []source.Harness{
		{File: "fuzz/decode.c", Seeds: []string{"found"}, Dictionaries: []string{"decode.dict"}},
		{File: "fuzz/encode.c"},
	}), map[string]int{})
	if len(owned) != 3 || owned[2].Named || owned[2].Target.Name != "encode" {
		t.Fatalf("%+v", owned)
	}
	first, second := owned[0], owned[1]
	if first.Target.Name == second.Target.Name || !strings.HasPrefix(second.Target.Name, "decode-") {
		t.Errorf("the names are %s and %s", first.Target.Name, second.Target.Name)
	}
	if !slices.Equal(first.Seeds, []string{"one", "two"}) || !slices.Equal(second.Seeds, []string{"found"}) || len(first.Dictionaries) != 1 {
		t.Errorf("%+v and %+v", first, second)
	}
}
