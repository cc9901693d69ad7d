package trace

import "encoding/binary"

// Folder names the environment variable that says where a traced program writes its traces.
const Folder = "HARROW_TRACES"

// Ended is the exit status of a plan in which nothing went wrong. Each plan ends its process.
const Ended = 70

// Plan is one run of a traced program.
type Plan struct {
	Input []byte
	Edits []Edit
	Leaks bool // look for lost blocks at the end
}

// Edit changes what the harness does. It names calls and blocks by their numbers in an earlier
// trace of the same input.
type Edit struct{ action, call, argument, offset, value uint64 }

// The actions, as the runtime numbers them.
const (
	setArgument = iota + 1
	setField
	fillNull
	stepBefore
	keepBlock
	fillField
)

// SetArgument passes another value.
func SetArgument(c *Call, argument int, value uint64) Edit {
	return Edit{setArgument, uint64(c.Number), uint64(argument), 0, value}
}

// SetField stores a word in what an argument points to.
func SetField(c *Call, argument int, offset, value uint64) Edit {
	return Edit{setField, uint64(c.Number), uint64(argument), offset, value}
}

// FillNull passes a large zeroed block.
func FillNull(c *Call, argument int) Edit {
	return Edit{fillNull, uint64(c.Number), uint64(argument), 0, 0}
}

// FillField stores a pointer to such a block in what an argument points to.
func FillField(c *Call, argument int, offset uint64) Edit {
	return Edit{fillField, uint64(c.Number), uint64(argument), offset, 0}
}

// StepBefore first hands an argument to a function, given by its place among those of
// [Functions], with one value for all its other parameters.
func StepBefore(c *Call, argument, function int, value uint64) Edit {
	return Edit{stepBefore, uint64(c.Number), uint64(argument), uint64(function), value}
}

// Keep counts a block, and all that it leads to, as released at the end.
func Keep(b *Block) Edit { return Edit{action: keepBlock, value: uint64(b.ID)} }

// Encode returns what a traced program takes in place of an input. It writes the trace to a
// file whose name is the number.
func (p Plan) Encode(number int) []byte {
	const mark = 0x6e616c7068637274
	words := []uint64{mark, uint64(number), 0, uint64(len(p.Edits))}
	if p.Leaks {
		words[2] = 1
	}
	for _, e := range p.Edits {
		words = append(words, e.action, e.call, e.argument, e.offset, e.value)
	}
	var encoded []byte
	for _, word := range words {
		encoded = binary.NativeEndian.AppendUint64(encoded, word)
	}
	return append(encoded, p.Input...)
}
