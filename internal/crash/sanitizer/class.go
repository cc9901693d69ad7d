package sanitizer

import (
	"fmt"
	"slices"
)

// Class is a kind of bug, under the sanitizer's own name where it has one.
type Class string

// The classes that Harrow names itself or treats specially. The table below has the rest.
const (
	HeapOverflow      Class = "heap-buffer-overflow"
	UseAfterFree      Class = "heap-use-after-free"
	DoubleFree        Class = "double-free"
	BadFree           Class = "bad-free"
	StackOverflow     Class = "stack-overflow"
	WildAccess        Class = "SEGV"
	NullDereference   Class = "null-dereference"
	Leak              Class = "memory-leak"
	Assertion         Class = "assertion-failure"
	Abort             Class = "abort"
	UncaughtException Class = "uncaught-exception"
	Exit              Class = "exit"
	FatalSignal       Class = "fatal-signal"
	Timeout           Class = "timeout"
	OutOfMemory       Class = "out-of-memory"
	UnknownCrash      Class = "unknown-crash"
	UndefinedBehavior Class = "undefined-behavior"
	ContainerOverflow Class = "container-overflow"
	Uninitialized     Class = "use-of-uninitialized-value"
	RoundTrip         Class = "round-trip"
)

// Family groups the classes as which one mistake can show, depending on the input.
type Family string

// The families.
const (
	Bounds    Family = "bounds"    // an access outside its object
	Lifetime  Family = "lifetime"  // an object used or freed when it is not alive
	Null      Family = "null"      // a null pointer followed
	Undefined Family = "undefined" // undefined behaviour that touches no memory by itself
	Stop      Family = "stop"      // the program ended itself
	Unset     Family = "unset"     // memory that nothing has written is used, or handed out
	Wrong     Family = "wrong"     // a result is not what it should be
	Lost      Family = "leak"
	Recursion Family = "recursion"
	Time      Family = "time"
	Memory    Family = "memory"
)

// Severity is how much harm a bug can do.
type Severity string

// The severities.
const (
	Low      Severity = "low"
	Medium   Severity = "medium"
	High     Severity = "high"
	Critical Severity = "critical"
)

var severities = []Severity{Low, Medium, High, Critical}

// ParseSeverity reads a severity's name.
func ParseSeverity(name string) (Severity, error) {
	if !slices.Contains(severities, Severity(name)) {
		return "", fmt.Errorf("unknown severity %q: it is low, medium, high or critical", name)
	}
	return Severity(name), nil
}

// Rank orders severities, from 0 for Low.
func (s Severity) Rank() int { return slices.Index(severities, s) }

// Lower returns the next severity down.
func (s Severity) Lower() Severity { return severities[max(0, s.Rank()-1)] }

// Kind is a row of the table of classes.
type Kind struct {
	Family   Family
	CWE      int
	Severity Severity // if outside bytes reach it
	Title    string   // a noun phrase
}

var kinds = map[Class]Kind{
	HeapOverflow:                    {Bounds, 125, Medium, "heap buffer overflow"},
	"stack-buffer-overflow":         {Bounds, 125, Medium, "stack buffer overflow"},
	"stack-buffer-underflow":        {Bounds, 127, Medium, "stack buffer underflow"},
	"dynamic-stack-buffer-overflow": {Bounds, 125, Medium, "stack buffer overflow"},
	"global-buffer-overflow":        {Bounds, 125, Medium, "global buffer overflow"},
	ContainerOverflow:               {Bounds, 125, Medium, "access past the end of a container"},
	"use-after-poison":              {Bounds, 119, Medium, "access to poisoned memory"},
	UnknownCrash:                    {Bounds, 119, Medium, "invalid memory access"},
	"negative-size-param":           {Bounds, 1284, High, "negative size in a memory operation"},
	"out-of-bounds-index":           {Bounds, 129, Medium, "array index out of bounds"},
	"insufficient-object-size":      {Bounds, 119, Medium, "access outside an object"},
	WildAccess:                      {Bounds, 119, Medium, "access through a wild pointer"},
	"BUS":                           {Bounds, 119, Medium, "access through a wild pointer"},

	UseAfterFree:               {Lifetime, 416, High, "use after free"},
	DoubleFree:                 {Lifetime, 415, High, "double free"},
	BadFree:                    {Lifetime, 763, High, "free of an invalid pointer"},
	"stack-use-after-return":   {Lifetime, 562, High, "use of a local variable after return"},
	"stack-use-after-scope":    {Lifetime, 825, Medium, "use of a local variable after its scope"},
	"alloc-dealloc-mismatch":   {Lifetime, 762, Low, "mismatched allocation and release"},
	"new-delete-type-mismatch": {Lifetime, 762, Medium, "delete through the wrong type"},

	NullDereference: {Null, 476, Medium, "null pointer dereference"},

	"signed-integer-overflow":      {Undefined, 190, Low, "signed integer overflow"},
	"integer-divide-by-zero":       {Undefined, 369, Medium, "division by zero"},
	"FPE":                          {Undefined, 369, Medium, "arithmetic trap"},
	"invalid-shift-base":           {Undefined, 1335, Low, "shift that overflows"},
	"invalid-shift-exponent":       {Undefined, 1335, Low, "shift by an invalid amount"},
	"float-cast-overflow":          {Undefined, 681, Low, "out-of-range conversion of a floating-point value"},
	"pointer-overflow":             {Undefined, 823, Low, "pointer arithmetic overflow"},
	"nullptr-with-offset":          {Undefined, 758, Low, "arithmetic on a null pointer"},
	"nullptr-with-nonzero-offset":  {Undefined, 758, Low, "arithmetic on a null pointer"},
	"nullptr-after-nonzero-offset": {Undefined, 823, Low, "pointer arithmetic overflow"},
	"null-pointer-use":             {Undefined, 476, Low, "use of a null pointer"},
	"misaligned-pointer-use":       {Undefined, 758, Low, "misaligned access"},
	"invalid-null-argument":        {Undefined, 476, Low, "null pointer passed where none is allowed"},
	"invalid-bool-load":            {Undefined, 758, Low, "load of an invalid bool"},
	"invalid-enum-load":            {Undefined, 758, Low, "load of an invalid enum value"},
	"function-type-mismatch":       {Undefined, 843, Low, "call through the wrong function type"},
	"dynamic-type-mismatch":        {Undefined, 843, High, "type confusion"},
	"non-positive-vla-index":       {Undefined, 1284, Medium, "array of non-positive length"},
	"missing-return":               {Undefined, 758, Medium, "function that ends without a value"},
	"unreachable-call":             {Undefined, 758, Medium, "execution of unreachable code"},
	"memcpy-param-overlap":         {Undefined, 475, Low, "copy between overlapping ranges"},
	"strcpy-param-overlap":         {Undefined, 475, Low, "copy between overlapping ranges"},
	UndefinedBehavior:              {Undefined, 758, Low, "undefined behaviour"},

	Assertion:         {Stop, 617, Medium, "failed assertion"},
	Abort:             {Stop, 617, Medium, "abort"},
	"ILL":             {Stop, 617, Medium, "illegal instruction"},
	"TRAP":            {Stop, 617, Medium, "trap"},
	FatalSignal:       {Stop, 705, Medium, "death by a signal"},
	Exit:              {Stop, 705, Low, "exit of the process"},
	UncaughtException: {Stop, 248, Medium, "uncaught exception"},

	Uninitialized: {Unset, 457, Medium, "use of uninitialized memory"},
	RoundTrip:     {Wrong, 172, Medium, "broken round trip"},

	Leak:                  {Lost, 401, Low, "memory leak"},
	StackOverflow:         {Recursion, 674, Medium, "unbounded recursion"},
	Timeout:               {Time, 834, Low, "hang"},
	"resource-exhaustion": {Memory, 400, Low, "exhaustion of processes or disk"},
	OutOfMemory:           {Memory, 789, Low, "excessive allocation"},
}

// overwrites refines the classes whose weakness and harm are different for a write.
var overwrites = map[Class]Kind{
	HeapOverflow:                    {CWE: 122, Severity: High},
	"stack-buffer-overflow":         {CWE: 121, Severity: Critical},
	"dynamic-stack-buffer-overflow": {CWE: 121, Severity: Critical},
	"stack-buffer-underflow":        {CWE: 124, Severity: High},
	"global-buffer-overflow":        {CWE: 787, Severity: High},
	ContainerOverflow:               {CWE: 787, Severity: High},
	UnknownCrash:                    {CWE: 787, Severity: High},
	WildAccess:                      {CWE: 787, Severity: High},
	UseAfterFree:                    {CWE: 416, Severity: Critical},
}

// Kind looks the crash up in the table. A class that the table lacks counts as undefined behaviour.
func (c *Crash) Kind() Kind {
	kind, known := kinds[c.Class]
	if !known {
		kind = kinds[UndefinedBehavior]
	}
	if worse, ok := overwrites[c.Class]; ok && c.Access == Write {
		kind.CWE, kind.Severity = worse.CWE, worse.Severity
	}
	return kind
}

// Title says in a noun phrase what kind of bug the crash shows.
func (c *Crash) Title() string {
	kind := c.Kind()
	if c.Class == UnknownCrash && c.Message == "" {
		return "crash without a report"
	}
	if c.Access != "" && (kind.Family == Bounds || kind.Family == Lifetime) {
		kind.Title += fmt.Sprintf(" (%s)", c.Access)
	}
	switch {
	case c.HandedOut:
		return "output of uninitialized memory"
	case c.Failed != nil:
		return kind.Title + " after a failed allocation"
	}
	return kind.Title
}

// catchers names the check of UBSan behind each class, as -fsanitize spells it.
var catchers = map[Class]string{
	"out-of-bounds-index": "array-bounds", "signed-integer-overflow": "signed-integer-overflow",
	"integer-divide-by-zero": "integer-divide-by-zero", "float-cast-overflow": "float-cast-overflow",
	"invalid-shift-base": "shift-base", "invalid-shift-exponent": "shift-exponent",
	"invalid-bool-load": "bool", "invalid-enum-load": "enum", "invalid-builtin-use": "builtin",
	"invalid-null-argument": "nonnull-attribute", "invalid-null-return": "returns-nonnull-attribute",
	"function-type-mismatch": "function", "dynamic-type-mismatch": "vptr", "non-positive-vla-index": "vla-bound",
	"missing-return": "return", "unreachable-call": "unreachable",
	"misaligned-pointer-use": "alignment", "alignment-assumption": "alignment", "null-pointer-use": "null",
	"pointer-overflow": "pointer-overflow", "nullptr-with-offset": "pointer-overflow",
	"nullptr-with-nonzero-offset": "pointer-overflow", "nullptr-after-nonzero-offset": "pointer-overflow",
}

// Catcher names the check of UBSan that reported the crash. It is empty if none did, or if the
// report does not tell which.
func (c *Crash) Catcher() string {
	if c.Check == "" {
		return ""
	}
	return catchers[c.Class]
}

// ConcernsAPointer reports whether one of UBSan's checks of pointers reported the crash.
func (c *Crash) ConcernsAPointer() bool {
	return slices.Contains([]string{"alignment", "null", "pointer-overflow"}, c.Catcher())
}

// Passable reports whether the crash is undefined behaviour after which a run can go on.
func (c *Crash) Passable() bool {
	return c.Check != "" && c.Catcher() != "return" && c.Catcher() != "unreachable"
}
