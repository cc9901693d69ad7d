// Package sanitizer turns the log of a failed run into a typed Crash, names the bug with a
// signature that outlives edits and rebuilds, and holds the table of bug classes.
package sanitizer

import (
	"cmp"
	"fmt"
	"slices"
)

// Crash is one fault, as a sanitizer or the driver reported it.
type Crash struct {
	Class   Class  `json:"class"`
	Message string `json:"message"` // the reporter's own words; for an assertion its condition, for an exception its type
	Access  Access `json:"access,omitempty"`
	Size    int64  `json:"size,omitempty"` // bytes accessed, leaked or requested
	Block   *Block `json:"block,omitempty"`
	// Check is the file:line of the failed UBSan check, spelled as UBSan spells it.
	Check string `json:"check,omitempty"`

	Stack     Stack `json:"stack"` // for a leak the allocation, for a time-out what all samples share
	Allocated Stack `json:"allocated,omitempty"`
	Freed     Stack `json:"freed,omitempty"`
	// Stores are the places at which unset bytes were stored on their way to the fault, latest first.
	Stores Stack `json:"stores,omitempty"`
	// OtherLeaks are the allocations of any further blocks that the run lost directly.
	OtherLeaks []Stack `json:"other_leaks,omitempty"`

	Failed    *FailedAllocation `json:"failed,omitempty"`
	HandedOut bool              `json:"handed_out,omitempty"` // the uninitialized memory is in what the harness was given
	Escaped   bool              `json:"escaped,omitempty"`    // the exception is the standard library's, and only the harness caught it
}

// Access is the direction of a faulty memory access, if there was one.
type Access string

// The directions.
const (
	Read  Access = "read"
	Write Access = "write"
)

// Block is the object that a faulty access hit or missed.
type Block struct {
	Region Region `json:"region"`
	Name   string `json:"name,omitempty"` // of a variable
	Size   int64  `json:"size"`
	Offset int64  `json:"offset"` // of the first bad byte; negative before the block
}

// Region is where a block lives.
type Region string

// The regions.
const (
	Heap   Region = "heap"
	Local  Region = "stack"
	Global Region = "global"
)

// Owner says whose code a frame runs.
type Owner string

// The owners.
const (
	System  Owner = "" // libc, the C++ library, the sanitizers and the driver
	Project Owner = "project"
	Harness Owner = "harness"
)

// Frame is one call in a stack.
type Frame struct {
	Function string `json:"function"` // as [Name] gives it
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Column   int    `json:"column,omitempty"`
	Owner    Owner  `json:"owner,omitempty"`
	// Offset is the address within its page, which is the same wherever the binary is loaded.
	Offset uint16 `json:"offset,omitempty"`

	// Conduit marks a function that only does what its caller decided, such as a wrapper around
	// malloc, memcpy or abort. Many bugs pass through its line, which does not make them one.
	Conduit bool `json:"conduit,omitempty"`
	// Loop is the first line of the outermost loop around Line, in the stack of a hang.
	Loop int `json:"loop,omitempty"`
	// Spin is the lines within which all of a hang's samples lie. Parse sets it where they differ; whoever
	// sets Loop widens it to the innermost loop that holds them.
	Spin Span `json:"spin,omitzero"`
}

// Span is a range of lines. The zero value stands for lines that are not known.
type Span struct {
	First int `json:"first"`
	Last  int `json:"last"`
}

// With returns the least span that also holds a line, unless that is 0.
func (s Span) With(line int) Span {
	if line == 0 {
		return s
	}
	return Span{min(cmp.Or(s.First, line), line), max(s.Last, line)}
}

// apart reports whether two spans are known to share no line.
func (s Span) apart(other Span) bool {
	return s.First > 0 && other.First > 0 && (s.Last < other.First || other.Last < s.First)
}

// Position returns file:line.
func (f Frame) Position() string { return fmt.Sprintf("%s:%d", f.File, f.Line) }

// Stack lists frames from the innermost outwards.
type Stack []Frame

// Of returns the frames that belong to one of the owners.
func (s Stack) Of(owners ...Owner) Stack {
	return slices.DeleteFunc(slices.Clone(s), func(f Frame) bool { return !slices.Contains(owners, f.Owner) })
}

// First returns the innermost frame that belongs to one of the owners.
func (s Stack) First(owners ...Owner) (Frame, bool) {
	i := slices.IndexFunc(s, func(f Frame) bool { return slices.Contains(owners, f.Owner) })
	if i < 0 {
		return Frame{}, false
	}
	return s[i], true
}

// Actor returns whose code is innermost, leaving the system's aside.
func (s Stack) Actor() Owner {
	frame, _ := s.First(Project, Harness)
	return frame.Owner
}

// Entry returns the project's function that the harness called, and the harness's frame that
// called it. With callbacks there are several such calls; this is the innermost.
func (s Stack) Entry() (callee, caller Frame, ok bool) {
	own := s.Of(Project, Harness)
	for i := 1; i < len(own); i++ {
		if own[i].Owner == Harness && own[i-1].Owner == Project {
			return own[i-1], own[i], true
		}
	}
	return Frame{}, Frame{}, false
}

// Attribute gives every frame its owner and its file's name, as locate tells them from the
// printed path. Signatures and sites need it done first.
func (c *Crash) Attribute(locate func(printed string) (name string, owner Owner)) {
	stacks := append([]Stack{c.Stack, c.Allocated, c.Freed, c.Stores}, c.OtherLeaks...)
	if c.Failed != nil {
		stacks = append(stacks, c.Failed.Stack)
	}
	for _, stack := range stacks {
		for i := range stack {
			stack[i].File, stack[i].Owner = locate(stack[i].File)
		}
	}
}
