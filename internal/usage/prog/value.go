package prog

// Value is an expression. Op says which of the other fields count.
type Value struct {
	Op   Op      `json:"op"`
	Name string  `json:"name,omitempty"`
	Args []Value `json:"args,omitempty"`
	Type Type    `json:"type,omitzero"`
	Of   string  `json:"of,omitempty"` // the spelling of a second type
	Int  int64   `json:"int,omitempty"`
	Real float64 `json:"real,omitempty"`
	Data []byte  `json:"data,omitempty"`

	At    int    `json:"at,omitempty"`    // of a hole: where its choices start
	Count uint64 `json:"count,omitempty"` // of a hole: how many numbers there are to choose from
}

// Op is a kind of value. Operands are evaluated in order, except where it says otherwise.
type Op string

// Constants and variables.
const (
	OpNull     Op = "null"
	OpInt      Op = "int"
	OpReal     Op = "real"
	OpConstant Op = "constant" // Name, of Type, in the library's words
	OpUnion    Op = "union"    // of flags
	OpLiteral  Op = "literal"  // a string constant with Data
	OpCallback Op = "callback" // the routine Name
	OpVar      Op = "var"
	OpAddress  Op = "address" // of a variable or a field; only in routines
	OpAssign   Op = "assign"  // sets the variable Name
)

// Calls and objects.
const (
	OpCall    Op = "call"    // of the function whose ID is Name
	OpNew     Op = "new"     // zeroed memory for max(Int, 1) elements that are spelled Of
	OpField   Op = "field"   // the field Name, of Type, behind a pointer spelled Of; with no Name, all that it points to
	OpStore   Op = "store"   // sets that field to the second operand
	OpAs      Op = "as"      // a pointer spelled Of, as one of Type
	OpRelease Op = "release" // ends the object in a variable now, by the routine Name
	OpJump    Op = "jump"    // the jmp_buf that the macro Name gives for a pointer spelled Of
)

// Spans of bytes.
const (
	OpBytes  Op = "bytes"   // Data
	OpPiece  Op = "piece"   // cuts from a variable: the rest, so many bytes or with 0 all, a 32nd of this many at least
	OpPassOn Op = "pass-on" // sets a variable to what was written in a room, of which the byte at an offset is flipped by a mask
	OpStart  Op = "start"
	OpEnd    Op = "end"  // of its whole elements, if Of spells one
	OpSize   Op = "size" // in elements modulo 256, if Of spells one
)

// What is made to be passed to the library, and lasts until the Program ends.
const (
	OpBuffer     Op = "buffer" // a span's copy in a heap block of exactly its size, so that reading past it is caught
	OpRoom       Op = "room"   // a span of so many zeros; 0 means BlockSize
	OpText       Op = "text"
	OpBlock      Op = "block" // BlockSize bytes that start with up to a quarter as many of a span's
	OpAmple      Op = "ample" // likewise, of AmpleSize
	OpRows       Op = "rows"  // a table of RowCount pointers, which are all its operand
	OpFile       Op = "file"
	OpOutFile    Op = "out-file"
	OpDescriptor Op = "descriptor"
	OpPath       Op = "path"
	OpString     Op = "string"
	OpView       Op = "view"   // of a buffer
	OpVector     Op = "vector" // of a buffer's elements, which are spelled Of
	OpWords      Op = "words"
	OpStream     Op = "stream"
	OpOutStream  Op = "out-stream"
)

// The room that a function gets if nothing says how much it needs.
const (
	BlockSize = 4096
	AmpleSize = 1 << 20 // where an object or an input decides that
	RowCount  = 4096
)

// What callbacks do.
const (
	OpSupply Op = "supply" // makes a file the one that OpRead reads
	OpRead   Op = "read"   // fills a buffer of a size, and is the number of bytes
	OpTouch  Op = "touch"  // reads both ends of a buffer of a size, or all of a C string
)

// Pools, by their Name.
const (
	OpCount  Op = "count"
	OpPick   Op = "pick" // the object at an index, modulo their number
	OpTake   Op = "take" // removes the newest
	OpAdd    Op = "add"  // unless it is null or there; it is a part of another object, unless Int is 1
	OpForget Op = "forget"
)

// Operators.
const (
	OpNot   Op = "not"
	OpAnd   Op = "and" // stops at the first that is false
	OpOr    Op = "or"  // stops at the first that is true
	OpIf    Op = "if"  // the second operand if the first is true, and else the third
	OpEqual Op = "equal"
	OpLess  Op = "less"
	OpSum   Op = "sum"
)

// Holes, which only a grammar has. Zero is always the plain choice.
const (
	OpPayload  Op = "payload"
	OpChoice   Op = "choice"    // Int plus a byte modulo Count
	OpNumber   Op = "number"    // of two bytes; Int plus that modulo Count, unless Count is 0
	OpFraction Op = "fraction"  // a real number, of two bytes
	OpOneOf    Op = "one-of"    // the list Name
	OpSomeOf   Op = "some-of"   // the list Name, with a bit for each
	OpItem     Op = "item"      // of the list Name, in an [EachItem] step
	OpAnyBytes Op = "any-bytes" // of two bytes: its operand, or a word or a slice of the payload
	OpApply    Op = "apply"     // what the rule Name returns in its one step
)

// Null is the null pointer.
var Null = Value{Op: OpNull}

// Make returns the value of an operation on operands.
func Make(op Op, args ...Value) Value { return Value{Op: op, Args: args} }

// Named returns the value of an operation on something that has a name.
func Named(op Op, name string, args ...Value) Value { return Value{Op: op, Name: name, Args: args} }

// Int returns an integer.
func Int(n int64) Value { return Value{Op: OpInt, Int: n} }

// Bytes returns a span.
func Bytes(data []byte) Value { return Value{Op: OpBytes, Data: data} }

// Var returns the value of a variable.
func Var(name string) Value { return Named(OpVar, name) }

// Constant returns a constant that the library's headers can spell.
func Constant(spelling string, t Type) Value { return Value{Op: OpConstant, Name: spelling, Type: t} }

// Not negates a condition.
func Not(v Value) Value {
	if v.Op == OpNot {
		return v.Args[0]
	}
	return Make(OpNot, v)
}

// Join returns the conjunction, disjunction or union of at least one operand.
func Join(op Op, args ...Value) Value {
	if len(args) == 1 {
		return args[0]
	}
	return Make(op, args...)
}

// Root returns the variable that a value is, or that it is read through. It is empty for any other.
func (v Value) Root() string {
	if v.Op == OpField {
		return v.Args[0].Root()
	}
	if v.Op == OpVar {
		return v.Name
	}
	return ""
}

// Allocates reports whether the operation makes something to pass to the library.
func (o Op) Allocates() bool {
	return o.Copies() || o == OpNew || o == OpRoom || o == OpRows || o == OpOutFile || o == OpView || o == OpVector || o == OpOutStream
}

// Copies reports whether the operation makes something of the bytes in a span.
func (o Op) Copies() bool {
	switch o {
	case OpBuffer, OpText, OpBlock, OpAmple, OpFile, OpDescriptor, OpPath, OpString, OpWords, OpStream:
		return true
	default:
		return false
	}
}

// Chooses reports whether the operation is a hole that choices fill.
func (o Op) Chooses() bool {
	switch o {
	case OpChoice, OpNumber, OpFraction, OpOneOf, OpSomeOf, OpAnyBytes, OpApply:
		return true
	default:
		return false
	}
}
