// Package contract says how a library must be used: what each function is for, what its
// parameters stand for, who owns what, and what has to come first. Small named rules infer
// that from the facts of package api, and claims from stronger sources override them.
package contract

import (
	"slices"

	"harrow/internal/library/api"
	"harrow/internal/library/build"
)

// Model is the contract of a whole library.
type Model struct {
	Language  build.Language `json:"language"`
	Includes  []string       `json:"includes"`
	Flags     []string       `json:"flags,omitempty"`
	Objects   []*Object      `json:"objects,omitempty"`
	Records   []*Record      `json:"records,omitempty"`
	Functions []*Function    `json:"functions"`

	Graph    api.Graph  `json:"graph"`
	Literals [][][]byte `json:"literals,omitempty"` // as in api.Usage
	Orders   [][]string `json:"orders,omitempty"`
	UTF16    bool       `json:"utf16,omitempty"` // the library reads that encoding too

	Overruled []Overruling `json:"overruled,omitempty"`
}

// Object is a type whose values the library makes, and which callers pass by pointer.
type Object struct {
	Name     string `json:"name"`
	Pointer  string `json:"pointer"`  // how a pointer to it is spelled
	Variable string `json:"variable"` // what the library's parameters call it
	// InPlace is how many zeroed elements the caller provides for the library to set up. It
	// is 0 if the library allocates.
	InPlace  int     `json:"in_place,omitempty"`
	Stream   *Stream `json:"stream,omitempty"`
	Class    *Class  `json:"class,omitempty"`
	Version  *Param  `json:"version,omitempty"`  // a field that the caller sets first
	Settings []Param `json:"settings,omitempty"` // fields that the caller may set once it is made
	Jump     string  `json:"jump,omitempty"`     // the macro that gives the jmp_buf to which its errors unwind
	// The item that ends a sequence has EndValue in its EndField.
	EndField string `json:"end_field,omitempty"`
	EndValue string `json:"end_value,omitempty"`
}

// Stream names the fields through which an object takes input and gives output.
type Stream struct {
	In      string `json:"in"`
	InSize  string `json:"in_size"`
	Out     string `json:"out"`
	OutSize string `json:"out_size"`
}

// Record is a struct that the caller fills in.
type Record struct {
	Name     string  `json:"name"`
	Spelling string  `json:"spelling"`
	Preset   string  `json:"preset,omitempty"` // the function that gives it defaults
	Fields   []Param `json:"fields,omitempty"` // those worth varying; the others stay zero
}

// Role is what a function is for.
type Role string

// The roles, in the order in which a program needs them.
const (
	Setup     Role = "setup"     // always called first: starts the library, sets a limit or fixes a seed
	Validate  Role = "validate"  // says whether bytes may be given to the library at all
	Create    Role = "create"    // makes its object
	Configure Role = "configure" // sets an option before the object gets its input
	Attach    Role = "attach"    // tells the object where to read or write
	Feed      Role = "feed"      // gives the object its input
	Drive     Role = "drive"     // makes the object work through the attached input
	Pull      Role = "pull"      // yields the next item of the attached input
	Step      Role = "step"      // does a part of what a Drive function does whole
	Use       Role = "use"       // anything else
	Destroy   Role = "destroy"
)

var roles = []Role{Setup, Validate, Create, Configure, Attach, Feed, Drive, Pull, Step, Use, Destroy}

// Side tells the two uses of a type that serves both for reading and for writing.
type Side string

// The sides. A function of neither serves both.
const (
	Reader Side = "reader"
	Writer Side = "writer"
)

// Fits reports whether functions of the two sides may share an object.
func (s Side) Fits(other Side) bool { return s == "" || other == "" || s == other }

// Function is the contract of one function.
type Function struct {
	ID     string   `json:"id"`
	Name   string   `json:"name"`
	Symbol string   `json:"symbol,omitempty"`
	Form   api.Form `json:"form,omitempty"`
	Class  string   `json:"class,omitempty"`
	Role   Role     `json:"role"`
	Object string   `json:"object,omitempty"` // the one that the role is about
	Side   Side     `json:"side,omitempty"`
	Params []Param  `json:"params,omitempty"`
	Result Result   `json:"result"`

	After []string `json:"after,omitempty"` // one of these must have been called first
	Once  bool     `json:"once,omitempty"`
	Never string   `json:"never,omitempty"` // why no harness may call it

	Shadowed bool `json:"shadowed,omitempty"` // a macro has its name
	Parses   bool `json:"parses,omitempty"`   // it interprets its bytes, text or file
	Emits    bool `json:"emits,omitempty"`    // its file, if it has one, is written
	Changes  bool `json:"changes,omitempty"`  // it modifies an object
	Frees    bool `json:"frees,omitempty"`    // it may end the life of borrowed results
	Lines    int  `json:"lines"`              // of all the code that it can reach

	CXX       bool   `json:"cxx,omitempty"`       // it has to do with classes, references or namespace std
	Navigates bool   `json:"navigates,omitempty"` // it leads from an object to a part, and needs no arguments
	Closes    string `json:"closes,omitempty"`    // the method that must have been called more often than this one

	Rules   []string          `json:"rules,omitempty"`   // those that concluded something about it
	Sources map[Subject]Basis `json:"sources,omitempty"` // where each conclusion came from

	facts *api.Function
	words words
}

// Ownership says who releases a result.
type Ownership string

// The ownerships.
const (
	Owned    Ownership = "owned"
	Borrowed Ownership = "borrowed"
)

// Result is the contract of a function's result.
type Result struct {
	Type      api.Type  `json:"type"`
	Ownership Ownership `json:"ownership,omitempty"`
	Object    string    `json:"object,omitempty"`
	Release   string    `json:"release,omitempty"` // frees owned memory that is no object
	Loose     bool      `json:"loose,omitempty"`   // the library owns the new object, but has not placed it
	// Success is the comparison that holds if the call worked, such as ">= 0".
	Success string `json:"success,omitempty"`
}

// Kind is what a parameter stands for. It is empty if no rule could tell.
type Kind string

// The kinds.
const (
	Handle     Kind = "object"
	New        Kind = "new"    // receives the object that the call makes
	Bytes      Kind = "bytes"  // input with a length or an end; also an array of plain elements
	Output     Kind = "output" // room to write in, with a length or an end
	Length     Kind = "length"
	End        Kind = "end"
	Inside     Kind = "inside" // a position in a buffer
	Text       Kind = "text"   // a C string
	Block      Kind = "block"  // memory whose size the function takes for granted
	Ample      Kind = "ample"  // memory whose size follows from an object or an input
	Rows       Kind = "rows"   // a table of pointers to such memory
	File       Kind = "file"
	Descriptor Kind = "descriptor"
	Path       Kind = "path"
	Source     Kind = "source"   // a callback that supplies input
	Sink       Kind = "sink"     // a callback that takes output
	Callback   Kind = "callback" // any other
	Filled     Kind = "struct"   // a Record
	Out        Kind = "out"      // receives a result
	Null       Kind = "null"
	Default    Kind = "default" // left out, for its default argument
	Last       Kind = "last"    // Values[1] with the last piece of input, and Values[0] before
	Choice     Kind = "choice"
	Flags      Kind = "flags"
	Number     Kind = "number"
)

var kinds = []Kind{Handle, New, Bytes, Output, Length, End, Inside, Text, Block, Ample, Rows, File, Descriptor, Path,
	Source, Sink, Callback, Filled, Out, Null, Last, Choice, Flags, Number}

// Transfer is what a call does with an argument.
type Transfer string

// The transfers.
const (
	Lent           Transfer = "lent" // the caller still owns it; also when empty
	Taken          Transfer = "taken"
	TakenOnSuccess Transfer = "taken-on-success"
)

// Param is the contract of a parameter or a field.
type Param struct {
	Name     string   `json:"name"`
	Type     api.Type `json:"type"`
	Kind     Kind     `json:"kind,omitempty"`
	Object   string   `json:"object,omitempty"` // or the Record
	Of       string   `json:"of,omitempty"`     // the buffer that it measures or points into
	Min      *int64   `json:"min,omitempty"`
	Max      *int64   `json:"max,omitempty"`
	Values   []string `json:"values,omitempty"` // the usual one first
	Nullable bool     `json:"nullable,omitempty"`
	Transfer Transfer `json:"transfer,omitempty"`
	Optional bool     `json:"optional,omitempty"` // it has a default argument
	Usual    string   `json:"usual,omitempty"`    // what zero choices pass for an optional one
	From     Origin   `json:"from,omitempty"`
	Test     *Test    `json:"test,omitempty"`
	// Release frees what an Out parameter receives, or what a callback is given here.
	Release string `json:"release,omitempty"`
	// Contents is what a successful call leaves in a struct.
	Contents []Content `json:"contents,omitempty"`
	// A callback has parameters of its own, and may return Values[0] to say that all is well.
	Params []Param `json:"params,omitempty"`
	Raise  string  `json:"raise,omitempty"` // how a Source without a result reports the end

	facts api.ParamFacts
	words words
}

// Test is a condition on an object: a function of it is true, or returns a value.
type Test struct {
	Function string `json:"function"`
	Value    string `json:"value,omitempty"`
}

// Of returns the condition as C.
func (t *Test) Of(object string) string {
	if t.Value == "" {
		return t.Function + "(" + object + ")"
	}
	return "(" + t.Function + "(" + object + ") == " + t.Value + ")"
}

// IsTaken reports whether the library may become the argument's owner.
func (p *Param) IsTaken() bool { return p.Transfer == Taken || p.Transfer == TakenOnSuccess }

// Function returns the function with an ID, or nil.
func (m *Model) Function(id string) *Function {
	return find(m.Functions, func(f *Function) bool { return f.ID == id })
}

// Object returns the object of a name, or nil.
func (m *Model) Object(name string) *Object {
	return find(m.Objects, func(o *Object) bool { return o.Name == name })
}

// Record returns the record of a name, or nil.
func (m *Model) Record(name string) *Record {
	return find(m.Records, func(r *Record) bool { return r.Name == name })
}

// With returns the functions that have a role for an object, callable or not.
func (m *Model) With(role Role, object string) (with []*Function) {
	for _, f := range m.Functions {
		if f.Role == role && f.Object == object {
			with = append(with, f)
		}
	}
	return with
}

// Obstacle says why no harness can call the function, or is empty.
func (f *Function) Obstacle() string {
	if p := f.Param(""); f.Never == "" && p != nil {
		return "no rule knows what to pass as " + p.Name
	}
	return f.Never
}

// Param returns the first parameter of any of the kinds, or nil.
func (f *Function) Param(kinds ...Kind) *Param {
	for i := range f.Params {
		if slices.Contains(kinds, f.Params[i].Kind) {
			return &f.Params[i]
		}
	}
	return nil
}

// Input returns the parameter through which the function takes outside bytes, or nil.
func (f *Function) Input() *Param {
	if p := f.Param(Bytes, Source); p != nil {
		return p
	}
	if p := f.Param(File, Descriptor, Path); p != nil && !f.Emits {
		return p
	}
	if f.Parses {
		return f.Param(Text, Block)
	}
	return nil
}

// Takes lists the objects that the function must be given, once for each parameter.
func (f *Function) Takes() []string {
	var objects []string
	for _, p := range f.Params {
		if p.Kind == Handle {
			objects = append(objects, p.Object)
		}
	}
	return objects
}

// Gives returns the object that the function makes or lends, if any.
func (f *Function) Gives() string {
	if p := f.Param(New); p != nil {
		return p.Object
	}
	return f.Result.Object
}

func find[T any](all []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(all, matches); i >= 0 {
		return all[i]
	}
	return nil
}
