// Package prog owns the Program: a sequence of calls of a C or C++ library, as a value that can be
// cut, changed, run and printed. Everything here is pure.
//
// A [Grammar] is a Program with holes, and is what a generated harness is printed from. An input
// fills the holes ([Grammar.Decode]). What the resulting Program does still depends on what the
// library answers; the trace of a run settles that, and leaves a straight line ([Straighten]).
//
// There is one model of ownership, and it lies in [Function]. What a call makes belongs to the
// Program until another call takes it, or it is released. When the Program ends, its objects are
// released newest first, and after them the memory and files that they may point to. So no cut can
// part an object from its release.
package prog

import (
	"slices"
	"strings"
)

// Program is steps, with the declarations that they refer to.
type Program struct {
	*Library
	Steps []Step `json:"steps"`
}

// Library is what Programs know of the library that they call.
type Library struct {
	CXX       bool     `json:"cxx,omitempty"`
	Includes  []string `json:"includes"`
	Flags     []string `json:"flags,omitempty"`
	Namespace string   `json:"namespace,omitempty"` // the one that names are relative to

	Functions []Function `json:"functions"`
	Routines  []Routine  `json:"routines,omitempty"`  // callbacks, and the ways to release objects
	Variables []Variable `json:"variables,omitempty"` // shared by all steps and routines; zero at first
}

// Function is a function, method or constructor, and what calling it does to ownership.
type Function struct {
	ID       string  `json:"id"`
	Name     string  `json:"name"` // as it is called; of a constructor, the class
	Form     Form    `json:"form,omitempty"`
	Shadowed bool    `json:"shadowed,omitempty"` // a macro has its name
	Params   []Param `json:"params,omitempty"`
	Result   Type    `json:"result,omitzero"`
	Noun     string  `json:"noun,omitempty"` // names what it gives
	Success  Test    `json:"success,omitzero"`

	// Release is the routine that ends what the call makes, or Delete. That is its result, unless
	// a parameter receives it.
	Release string `json:"release,omitempty"`
	Free    string `json:"free,omitempty"` // the function that its result goes to at once

	First     bool       `json:"first,omitempty"`     // it starts the library
	Follows   [][]string `json:"follows,omitempty"`   // one of each list must have been called before
	Overrides []Override `json:"overrides,omitempty"` // it constructs a subclass with these idle methods
}

// Delete is the [Function.Release] of what C++ made with new.
const Delete = "delete"

// Form is how a function is called.
type Form string

// The forms.
const (
	Free        Form = ""
	Method      Form = "method" // of its first argument
	Constructor Form = "constructor"
)

// Test is the comparison that holds of a result if the call worked. It is zero if the result does not tell.
type Test struct {
	Operator string `json:"operator"` // ==, != or >=
	Operand  string `json:"operand"`
}

// Override is a pure virtual method that does nothing, and returns true if it must return.
type Override struct {
	Name   string   `json:"name"`
	Params []string `json:"params,omitempty"`
	Result Type     `json:"result,omitzero"`
	Const  bool     `json:"const,omitempty"`
}

// Param is a parameter of a function.
type Param struct {
	Name    string  `json:"name"`
	Type    Type    `json:"type"`
	Passing Passing `json:"passing,omitempty"`
	Exact   bool    `json:"exact,omitempty"` // only this very type picks the right overload
	Free    string  `json:"free,omitempty"`  // the function that what it receives goes to at once
}

// Passing is what a call does with an argument. Unless it is lent, the argument is a variable.
type Passing string

// The ways of passing. A variable is null once it has been taken.
const (
	Lent           Passing = ""
	Taken          Passing = "taken"
	TakenOnSuccess Passing = "taken-on-success"
	Filled         Passing = "filled"   // on success, an object has been made where it points
	Received       Passing = "received" // on success, it points to the pointer to a new object
)

// IsTaken reports whether the library may become the argument's owner.
func (p Passing) IsTaken() bool { return p == Taken || p == TakenOnSuccess }

// Makes reports whether the call makes an object through the argument.
func (p Passing) Makes() bool { return p == Filled || p == Received }

// Type is as much of a C type as it takes to pass a value.
type Type struct {
	Spelling string `json:"spelling,omitempty"`
	Class    Class  `json:"class,omitempty"`
	Target   string `json:"target,omitempty"` // what it points to, if that is void or a number
	Const    bool   `json:"const,omitempty"`  // of what it points to
	Bits     int    `json:"bits,omitempty"`
	Unsigned bool   `json:"unsigned,omitempty"`
}

// Class sorts types by how their values are handled.
type Class string

// The classes. Programs hold objects only by their address, however the library passes them.
const (
	Void      Class = ""
	Integer   Class = "integer"
	Bool      Class = "bool"
	Enum      Class = "enum"
	Real      Class = "real"
	Pointer   Class = "pointer"
	Span      Class = "span"      // bytes and their number
	Object    Class = "object"    // passed or returned by value
	Reference Class = "reference" // Spelling is what it refers to
	Smart     Class = "smart"     // a smart pointer; Spelling is what it points to
	Opaque    Class = "opaque"    // a result that is of no use
)

// PointerTo returns the type of a pointer to what is spelled.
func PointerTo(spelling string) Type {
	if spelling[len(spelling)-1] != '*' {
		spelling += " "
	}
	return Type{Spelling: spelling + "*", Class: Pointer}
}

// Held returns the type of the value by which a Program holds one of t.
func (t Type) Held() Type {
	if t.Class == Object || t.Class == Reference || t.Class == Smart {
		return PointerTo(t.Spelling)
	}
	return t
}

// isText reports whether a string constant will do for it: that is read-only, and has any alignment.
func (t Type) isText() bool {
	return t.Const && (t.Target == "void" || strings.HasSuffix(t.Target, "char"))
}

// Variable is a variable, or a parameter of a routine.
type Variable struct {
	Name    string `json:"name"`
	Type    Type   `json:"type"`
	Pool    bool   `json:"pool,omitempty"`    // it holds up to PoolSize objects of that type, oldest first
	Lasting bool   `json:"lasting,omitempty"` // a harness keeps its value from one input to the next
}

// PoolSize is how many objects a pool holds. One more replaces the newest.
const PoolSize = 48

// Routine is a named list of steps.
type Routine struct {
	Name     string     `json:"name"`
	Comment  string     `json:"comment,omitempty"`
	Params   []Variable `json:"params,omitempty"`
	Result   Type       `json:"result,omitzero"`
	Releases bool       `json:"releases,omitempty"` // it ends the object that is its parameter
	Steps    []Step     `json:"steps,omitempty"`
}

// Function returns the function with an ID, or nil.
func (l *Library) Function(id string) *Function {
	return find(l.Functions, func(f *Function) bool { return f.ID == id })
}

// Routine returns the routine of a name, or nil.
func (l *Library) Routine(name string) *Routine {
	return find(l.Routines, func(r *Routine) bool { return r.Name == name })
}

// Variable returns the shared variable of a name, or nil.
func (l *Library) Variable(name string) *Variable {
	return find(l.Variables, func(v *Variable) bool { return v.Name == name })
}

// Maker returns the index of the parameter through which the function makes an object, or -1.
func (f *Function) Maker() int {
	return slices.IndexFunc(f.Params, func(p Param) bool { return p.Passing.Makes() })
}

// Tells reports whether the result says if the call worked.
func (f *Function) Tells() bool { return f.Success != Test{} }

// Mentioned returns the shared variables that any of the routines reads.
func (l *Library) Mentioned(routines ...Routine) map[string]bool {
	names := map[string]bool{}
	for _, r := range routines {
		for v := range Values(r.Steps) {
			if v.Op == OpVar && l.Variable(v.Name) != nil {
				names[v.Name] = true
			}
		}
	}
	return names
}

func find[T any](all []T, matches func(*T) bool) *T {
	for i := range all {
		if matches(&all[i]) {
			return &all[i]
		}
	}
	return nil
}
