package layout

import (
	"bytes"
	"encoding/json"
	"testing"

	"harrow/internal/usage/prog"
)

var sample = Layout{Version: Slots, Options: 1, Slots: 3, SlotSize: 2, Modulus: 256, Calls: []Call{
	{Number: 1, Function: "use"}, {Number: 2, Function: "set", Early: true}, {Number: 3, Function: "old", Disabled: "misused"},
}}

func TestSteps(t *testing.T) {
	input := []byte("text\x00\x01a\x03b\x02c")
	steps := sample.Steps(input)
	if len(steps) != 2 || steps[0].Call.Function != "set" || string(steps[0].Arguments) != "c" || steps[1].Slot != 0 {
		t.Fatalf("got %+v", steps)
	}
	if got := sample.Without(input, steps[1]); string(got) != "text\x00\x00\x00\x03b\x02c" {
		t.Errorf("got %q", got)
	}
}

func FuzzThePayloadSurvives(f *testing.F) {
	f.Add([]byte{})
	f.Add([]byte("\x01\x02\x03\x01\x02\x03\x01\x02"))
	f.Fuzz(func(t *testing.T, payload []byte) {
		seed := sample.Seed(payload)
		if raw := (Layout{}).Convert(seed, sample); !bytes.Equal(raw, payload) || len(sample.Steps(seed)) > 0 {
			t.Errorf("%q became %q", payload, raw)
		}
		if left := sample.Steps(sample.Without(payload, sample.Steps(payload)...)); len(left) > 0 {
			t.Errorf("%q still makes %+v", payload, left)
		}
	})
}

func TestMoreSlotsKeepTheCalls(t *testing.T) {
	input := sample.Seed([]byte("payload"))
	input[len("payload")+sample.Options] = byte(sample.Calls[0].Number)
	longer, other := sample, sample
	longer.Slots, other.Options = 2*sample.Slots, sample.Options+1
	if steps := longer.Steps(longer.Convert(input, sample)); len(steps) != 1 || steps[0].Call.Function != sample.Calls[0].Function {
		t.Errorf("with more slots it makes %+v", steps)
	}
	if converted := other.Convert(input, sample); !bytes.Equal(converted, other.Seed([]byte("payload"))) {
		t.Errorf("in another shape it became %q", converted)
	}
}

// The first release stored layouts without a grammar.
func TestALayoutWithoutAGrammarStillDividesInputs(t *testing.T) {
	var stored Layout
	if err := json.Unmarshal([]byte(`{"version":1,"options":2,"slots":1,"slot_size":2,"modulus":256,"calls":[{"number":1,"function":"f"}]}`), &stored); err != nil {
		t.Fatal(err)
	}
	input, successor := []byte("text\x00\x00\x01\x07"), stored
	successor.Grammar = &prog.Grammar{Program: prog.Program{Library: &prog.Library{}}}
	if _, ok := stored.Program(input); ok || len(stored.Steps(input)) != 1 {
		t.Error("it should have steps, and no Program")
	}
	converted := successor.Convert(input, stored)
	if _, ok := successor.Program(converted); !ok || string(converted) != string(input) {
		t.Errorf("its successor gets %q", converted)
	}
}
