// Package layout says how a harness divides its input: all of it raw, or a payload
// followed by a trailer of choices.
//
// The trailer has a fixed size and is found from the end, so editing the payload never
// shifts a choice. It holds the set-up options, then equal slots of one call each:
//
//	payload | options | call, arguments | call, arguments | ...
//
// Zero is the neutral choice everywhere, so any sample file plus zeros is a valid input.
package layout

import (
	"slices"

	"harrow/internal/usage/prog"
)

// Version is the encoding of a trailer.
type Version int

// The encodings. A stored one never changes its meaning.
const (
	Raw   Version = 0 // the whole input is payload
	Slots Version = 1
)

// Layout is stored with each harness revision. The zero value is raw.
type Layout struct {
	Version  Version `json:"version"`
	Options  int     `json:"options,omitempty"`   // bytes of set-up choices
	Slots    int     `json:"slots,omitempty"`     // how many calls an input can make
	SlotSize int     `json:"slot_size,omitempty"` // one byte that picks the call, then its arguments
	Modulus  int     `json:"modulus,omitempty"`   // a slot's first byte modulo this is the call's number
	Calls    []Call  `json:"calls,omitempty"`
	Orders   [][]int `json:"orders,omitempty"` // the numbers of calls that the project's own code makes one after another

	// Grammar is what the harness was printed from. One that has none is only source.
	Grammar *prog.Grammar `json:"grammar,omitempty"`
}

// Call is one thing that a slot can ask for. It keeps its number for good, even once
// disabled, so that a corpus keeps its meaning across revisions. Number 0 is no call.
type Call struct {
	Number    int    `json:"number"`
	Function  string `json:"function"`
	FirstLine int    `json:"first_line,omitempty"` // where it starts in the harness's source
	Disabled  string `json:"disabled,omitempty"`   // why it is left out
	Early     bool   `json:"early,omitempty"`      // it is made before the payload is read, wherever its slot is
}

// Step is a call that an input makes.
type Step struct {
	Slot      int
	Call      Call
	Arguments []byte
}

// TrailerSize returns how many bytes at the end of an input are choices.
func (l Layout) TrailerSize() int { return l.Options + l.Slots*l.SlotSize }

// Divides reports whether the harness takes a second payload from behind prog.Marker.
func (l Layout) Divides() bool { return l.Grammar != nil && l.Grammar.Variable(prog.Second) != nil }

// Seed returns the input that feeds payload with neutral choices.
func (l Layout) Seed(payload []byte) []byte {
	return slices.Concat(payload, make([]byte, l.TrailerSize()))
}

// Split divides an input. One shorter than the trailer makes the harness do nothing, and has neither part.
func (l Layout) Split(input []byte) (payload, trailer []byte) {
	cut := len(input) - l.TrailerSize()
	if cut < 0 {
		return nil, nil
	}
	return input[:cut], input[cut:]
}

// Program returns what a generated harness runs on an input. There is none without a grammar, or
// if the input is shorter than the trailer.
func (l Layout) Program(input []byte) (prog.Program, bool) {
	if l.Grammar == nil || len(input) < l.TrailerSize() {
		return prog.Program{}, false
	}
	payload, trailer := l.Split(input)
	slots := make([][]byte, l.Slots)
	for i := range slots {
		slots[i] = l.slot(trailer, i)
	}
	return l.Grammar.Decode(payload, trailer[:l.Options], slots), true
}

// Steps decodes the calls that an input makes, in order.
func (l Layout) Steps(input []byte) []Step {
	_, trailer := l.Split(input)
	if len(trailer) == 0 {
		return nil
	}
	var steps []Step
	early := 0
	for slot := range l.Slots {
		bytes := l.slot(trailer, slot)
		i := slices.IndexFunc(l.Calls, func(c Call) bool { return c.Number == int(bytes[0])%l.Modulus })
		if i < 0 || l.Calls[i].Disabled != "" {
			continue
		}
		at := len(steps)
		if l.Calls[i].Early {
			at = early
			early++
		}
		steps = slices.Insert(steps, at, Step{slot, l.Calls[i], bytes[1:]})
	}
	return steps
}

// Without returns a copy of the input in which the steps' slots are empty.
func (l Layout) Without(input []byte, steps ...Step) []byte {
	input = slices.Clone(input)
	_, trailer := l.Split(input)
	for _, step := range steps {
		clear(l.slot(trailer, step.Slot))
	}
	return input
}

func (l Layout) slot(trailer []byte, slot int) []byte {
	start := l.Options + slot*l.SlotSize
	return trailer[start : start+l.SlotSize]
}

// Convert turns an input of another layout into one of this. If their trailers are shaped
// differently, other than by more slots, only the payload carries over.
func (l Layout) Convert(input []byte, from Layout) []byte {
	if l.SameShape(from) {
		return input
	}
	payload, trailer := from.Split(input)
	converted := l.Seed(payload)
	if l.Options == from.Options && l.SlotSize == from.SlotSize && l.Slots > from.Slots {
		copy(converted[len(payload):], trailer)
	}
	return converted
}

// SameShape reports whether the layouts' trailers are divided alike.
func (l Layout) SameShape(other Layout) bool {
	return l.Options == other.Options && l.Slots == other.Slots && l.SlotSize == other.SlotSize
}
