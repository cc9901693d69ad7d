package trace

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// MaxSize bounds the file of a trace.
const MaxSize = 16 << 20

// Trace is what one input did at the boundary.
type Trace struct {
	Calls []*Call // in the order in which they began, callbacks among them
	// Abridged says that there were too many calls: of the later ones, only those are listed that never ended.
	Abridged bool
	Ended    bool          // the harness returned
	CPU      time.Duration // until then
	Fault    Value         // the address that AddressSanitizer complained of, with its block if that is on the heap
	// Frees holds, by the base of each freed block that had crossed the boundary, the number of
	// the call that freed it, or 0 for the harness.
	Frees map[uint64]int
	Lost  []*Block // in the order of the leak report
}

// Call is a call into the library, or a callback.
type Call struct {
	Number    int
	Symbol    string // empty if it was made through a pointer to an unlisted function
	Callback  bool
	Within    *Call
	Arguments []Value // as they went in
	End       End
	Result    Value
	After     []Value // the arguments once it had ended
	Held      bool    // an argument points to what points to the result
}

// End is how a call ended.
type End string

// The ends.
const (
	Running  End = ""
	Returned End = "return"
	Unwound  End = "unwound" // by longjmp or an exception
)

// Kind is what a value is to the compiler.
type Kind int

// The kinds.
const (
	Opaque Kind = iota // a struct in registers, or nothing
	Number
	Real // with the bits of a double
	Pointer
	ResultRoom // where the callee is to put a result that is a struct
)

// Value is an argument or a result.
type Value struct {
	Kind Kind   `json:"kind"`
	Bits uint64 `json:"bits"` // the number, widened with its sign, or the address
	// Block is what the address lies in or ends. It is nil where AddressSanitizer knows none.
	Block    *Block `json:"block"`
	Unmapped bool   `json:"unmapped"`

	// What a live block holds, from the address on.
	First      uint64 `json:"first"`      // its first bytes
	Terminated bool   `json:"terminated"` // a zero byte
	Blank      bool   `json:"blank"`      // only zeros, or nothing that was ever stored
	// The rest is looked for in the caller's blocks.
	Input  bool    `json:"input"` // it starts like a part of the input
	Fields []Field `json:"fields"`
}

// Field is a pointer in a struct.
type Field struct {
	Offset  uint64 `json:"offset"`
	Address uint64 `json:"address"`
	Block   Block  `json:"block"`
	// The words on either side of it.
	Previous uint64 `json:"previous"`
	Next     uint64 `json:"next"`
}

// Block is an allocation or a variable, at one moment.
type Block struct {
	Region string `json:"region"` // heap, stack or global
	Base   uint64 `json:"base"`
	Size   uint64 `json:"size"`
	Dead   bool   `json:"dead"`
	// ID numbers the heap blocks of an input. It is 0 for any other, which has no history.
	ID int `json:"id"`
	// Made and Freed are numbers of calls, or 0 for the harness.
	Made  int `json:"made"`
	Freed int `json:"freed"`
}

// Is reports whether two sightings are of one block.
func (b *Block) Is(other *Block) bool {
	return b != nil && other != nil && b.Base == other.Base && b.ID == other.ID
}

// Room returns how many bytes of the block follow an address.
func (b *Block) Room(address uint64) uint64 { return b.Base + b.Size - address }

// IsNull reports whether the value is a null pointer.
func (v Value) IsNull() bool { return v.Kind == Pointer && v.Bits == 0 }

// IsDead reports whether the value points to what has been freed, or has gone out of scope.
func (v Value) IsDead() bool { return v.Block != nil && v.Block.Dead }

// Holds reports whether one of the value's fields points into the block.
func (v Value) Holds(b *Block) bool {
	return slices.ContainsFunc(v.Fields, func(f Field) bool { return f.Block.Is(b) })
}

// Call returns the call with a number, or nil.
func (t *Trace) Call(number int) *Call {
	if i, found := slices.BinarySearchFunc(t.Calls, number, func(c *Call, n int) int { return c.Number - n }); found {
		return t.Calls[i]
	}
	return nil
}

// Running returns the innermost call or callback that never ended, or nil.
func (t *Trace) Running() *Call {
	for _, c := range slices.Backward(t.Calls) {
		if c.End == Running {
			return c
		}
	}
	return nil
}

// Takes returns the place of the first argument that points into the block, or -1.
func (c *Call) Takes(b *Block) int {
	return slices.IndexFunc(c.Arguments, func(v Value) bool { return v.Block.Is(b) })
}

type event struct {
	Event     string  `json:"event"`
	Number    int     `json:"number"`
	Symbol    string  `json:"symbol"`
	Address   uint64  `json:"address"`
	Arguments []Value `json:"arguments"`
	Result    Value   `json:"result"`
	Held      bool    `json:"held"`
}

var lostObject = regexp.MustCompile(`(?m)^(0x[0-9a-f]+) \(\d+ bytes\)$`)

// Parse reads a trace, and the log of its run. The program may have damaged either, so it reads
// up to the first line that makes no sense.
func Parse(text []byte, log string) *Trace {
	p := parser{Trace: &Trace{Frees: map[uint64]int{}}, left: map[uint64]*Block{}}
	for line := range bytes.Lines(text) {
		var e event
		if json.Unmarshal(line, &e) != nil || !p.take(e) {
			break
		}
	}
	for _, m := range lostObject.FindAllStringSubmatch(log, -1) {
		if base, err := strconv.ParseUint(m[1], 0, 64); err == nil && p.left[base] != nil {
			p.Lost = append(p.Lost, p.left[base])
		}
	}
	return p.Trace
}

type parser struct {
	*Trace
	open *Call
	left map[uint64]*Block
}

func (p *parser) take(e event) bool {
	switch e.Event {
	case "call", "callback":
		if e.Number <= 0 || len(p.Calls) > 0 && e.Number <= p.Calls[len(p.Calls)-1].Number || e.Event == "callback" && p.open == nil {
			return false
		}
		p.open = &Call{Number: e.Number, Symbol: e.Symbol, Callback: e.Event == "callback", Within: p.open, Arguments: e.Arguments}
		p.Calls = append(p.Calls, p.open)
	case string(Returned), string(Unwound):
		if p.open == nil || p.open.Number != e.Number || len(e.Arguments) != len(p.open.Arguments) {
			return false
		}
		p.open.End, p.open.Result, p.open.After, p.open.Held = End(e.Event), e.Result, e.Arguments, e.Held
		p.open = p.open.Within
	case "free":
		p.Frees[e.Address] = e.Number
	case "abridged":
		p.Abridged = true
	case "fault":
		p.Fault = e.Result
	case "end":
		p.Ended, p.CPU = true, time.Duration(e.Number)*time.Microsecond
	case "left":
		if b := e.Result.Block; b != nil {
			p.left[b.Base] = b
		}
	default:
		return false
	}
	return true
}
