// Package api reads facts about a library: its public declarations and call graph from
// clang's syntax tree, what each function does with its arguments, and how the project's
// tests and examples call it. It only observes; package contract draws the conclusions.
package api

import "harrow/internal/library/build"

// Index is everything read from one library.
type Index struct {
	Language build.Language `json:"language"`
	Includes []string       `json:"includes"` // the public headers, as users spell them
	Flags    []string       `json:"flags,omitempty"`

	Functions   []Function `json:"functions"` // public and linkable, in the headers' order
	Records     []Record   `json:"records,omitempty"`
	Enums       []Enum     `json:"enums,omitempty"`
	Macros      []Macro    `json:"macros,omitempty"`
	Globals     []Global   `json:"globals,omitempty"`
	Definitions Graph      `json:"definitions"`
	Usage       Usage      `json:"usage"`
}

// Form is how a function is called.
type Form string

// The forms. Every C function is Free.
const (
	Free        Form = ""
	Method      Form = "method" // its first parameter is the object
	Constructor Form = "constructor"
)

// Function is a public function.
type Function struct {
	ID     string `json:"id"`     // Name, with the parameter types if it is overloaded
	Name   string `json:"name"`   // qualified by namespaces and classes
	Symbol string `json:"symbol"` // of its Definition
	Form   Form   `json:"form,omitempty"`
	Class  string `json:"class,omitempty"`
	File   string `json:"file"` // where it is declared
	Line   int    `json:"line"`
	Signature
	Comment    string      `json:"comment,omitempty"`
	Deprecated bool        `json:"deprecated,omitempty"`
	Virtual    bool        `json:"virtual,omitempty"`
	Pure       bool        `json:"pure,omitempty"`     // its Symbol is that of an implementation
	Instance   bool        `json:"instance,omitempty"` // of a template, as the project calls it on text
	NoReturn   bool        `json:"no_return,omitempty"`
	Returns    ResultFacts `json:"returns,omitzero"`
}

// Signature is the type of a function.
type Signature struct {
	Result   Type    `json:"result"`
	Params   []Param `json:"params,omitempty"`
	Variadic bool    `json:"variadic,omitempty"`
}

// Param is a parameter or a field.
type Param struct {
	Name        string     `json:"name,omitempty"`
	Type        Type       `json:"type"`
	Optional    bool       `json:"optional,omitempty"`     // it has a default argument
	NullDefault bool       `json:"null_default,omitempty"` // which is null or zero
	Default     string     `json:"default,omitempty"`      // or true, or the name of a constant
	Facts       ParamFacts `json:"facts,omitzero"`
}

// Record is a struct, union or class whose definition is public.
type Record struct {
	Name     string   `json:"name"`
	Spelling string   `json:"spelling"`
	Fields   []Param  `json:"fields,omitempty"` // the public ones
	Bases    []string `json:"bases,omitempty"`  // the public ones
	Union    bool     `json:"union,omitempty"`
	Class    bool     `json:"class,omitempty"` // it has methods or private parts
	Abstract bool     `json:"abstract,omitempty"`
	// Pure holds the methods that a subclass must supply, as far as they are public.
	Pure []Function `json:"pure,omitempty"`
	// Sealed classes hide their destructor, so only the library can own them.
	Sealed bool `json:"sealed,omitempty"`
	// Trivial classes have no destructor to run, so they own nothing.
	Trivial bool `json:"trivial,omitempty"`
}

// Enum is a public enumeration.
type Enum struct {
	Name   string     `json:"name,omitempty"`
	Values []Constant `json:"values"`
}

// Constant is a named integer.
type Constant struct {
	Name  string `json:"name"`
	Value int64  `json:"value"`
}

// Macro is a #define of a public header.
type Macro struct {
	Name   string   `json:"name"`
	Params []string `json:"params,omitempty"`
	Body   string   `json:"body"`
	File   string   `json:"file"`
	Line   int      `json:"line"`
	// Value is set for an integer. A macro of one parameter is evaluated at [SampleArgument].
	Value *int64 `json:"value,omitempty"`
	// Group numbers a run of integer macros that belong together, from 1.
	Group int `json:"group,omitempty"`
}

// Global is an exported variable.
type Global struct {
	Name    string `json:"name"`
	Type    Type   `json:"type"`
	Initial string `json:"initial,omitempty"` // the global that a pointer starts out at
}

// Use is a set of things that a function, or one it calls, does with a parameter.
type Use uint32

// The uses.
const (
	NullChecked    Use = 1 << iota
	Dereferenced       // without a null check on the way
	Indexed            // read or written beyond its first element
	Written            // something is stored through it
	Assigned           // what it points to directly is stored to
	Cleared            // overwritten as a whole
	Filled             // it receives newly allocated memory
	Freed              // or closed
	FreedOnFailure     // freed in a branch that gives up
	ContentFreed       // something reached through it is freed
	Stored             // it outlives the call in memory of another argument or the result
	StoredGlobally     // it outlives the call in a global
	Copied             // what it points to is copied shallowly to memory that outlives the call
	Asserted           // an assertion restricts its value
	StateAsserted      // the function opens by asserting something about what it points to
	Compared           // with something, outside a loop's condition
	Masked             // tested or combined bit by bit
	Reassigned         // the function replaces its value
	Lessened           // a constant is subtracted from it
	LoopBound
	UncheckedIndex // an index, offset, shift or divisor that nothing compared
	AllocationSize
	CString // it must end with a NUL
	Path
	Descriptor
	Format // of printf
	Loaded // what it points to directly is read
)

// Has reports whether any of the given uses is in the set.
func (u Use) Has(uses Use) bool { return u&uses != 0 }

// ParamFacts is what the library's code shows about a parameter or a field.
type ParamFacts struct {
	Uses      Use      `json:"uses,omitempty"`
	Constants []string `json:"constants,omitempty"` // public ones that it is tested against
}

// ResultFacts is what a function's body shows about its result.
type ResultFacts struct {
	Fresh    bool   `json:"fresh,omitempty"`    // it may be newly allocated
	Kept     bool   `json:"kept,omitempty"`     // that allocation is also stored in an argument
	Argument bool   `json:"argument,omitempty"` // it may be one of the arguments
	Negative bool   `json:"negative,omitempty"` // it may be a negative constant
	Final    *int64 `json:"final,omitempty"`    // the constant returned when no branch gives up
}
