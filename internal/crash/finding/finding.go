// Package finding holds the words in which the store, the planners, triage and the reports
// talk about a bug: its name and status, what was measured, and what was concluded.
package finding

import (
	"fmt"
	"strconv"
	"strings"

	"harrow/internal/base/sandbox"
)

// ID numbers a project's findings. It is shown as "F1", "F2" and so on.
type ID int

func (id ID) String() string { return fmt.Sprintf("F%d", int(id)) }

// MarshalText implements encoding.TextMarshaler.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads "F7", "f7" or "7".
func (id *ID) UnmarshalText(text []byte) error {
	n, err := strconv.Atoi(strings.TrimPrefix(strings.ToUpper(string(text)), "F"))
	if err != nil || n < 0 {
		return fmt.Errorf("%q is not the ID of a finding, such as F1", text)
	}
	*id = ID(n)
	return nil
}

// Dir is the folder of the finding's report and input.
func (id ID) Dir() sandbox.Dir { return sandbox.Dir("findings").Join(id.String()) }

// Status says whether a finding still needs work.
type Status string

// The statuses.
const (
	Open      Status = "open"
	Fixed     Status = "fixed"
	Duplicate Status = "duplicate" // shown to have the cause of another
)

// Trials is what triage measured by running a variant, and changed copies of it.
type Trials struct {
	Runs      int `json:"runs"` // in fresh processes
	Failures  int `json:"failures"`
	FoundSize int `json:"found_size"` // of the payload before minimizing
	Steps     int `json:"steps"`      // chosen calls that the fault cannot do without
}

// Flaky reports whether the input ever passed.
func (t Trials) Flaky() bool { return t.Failures < t.Runs }

// Excerpt is a piece of source around a frame, kept as it was when the input last failed.
type Excerpt struct {
	Role     Role     `json:"role"`
	Function string   `json:"function"`
	File     string   `json:"file"`
	First    int      `json:"first"` // the number of Lines[0]
	Mark     int      `json:"mark"`  // the number of the frame's line
	Lines    []string `json:"lines"`
}

// Role is what happens in an excerpt.
type Role string

// The roles.
const (
	Faults    Role = "faults"
	Calls     Role = "calls" // the function that faults
	Allocates Role = "allocates"
	Frees     Role = "frees"
	Passes    Role = "passes" // any other call on the way, of which one line is kept
)

// Regression is a standalone test, and what came of running it.
type Regression struct {
	Author  string `json:"author,omitempty"` // the model that wrote it, if one did
	Variant int    `json:"variant,omitempty"`
	Name    string `json:"name,omitempty"` // of its file
	Source  string `json:"source,omitempty"`
	Command string `json:"command,omitempty"` // how to build it
	Failure string `json:"failure,omitempty"` // why there is none
}

// Check is one of the checks that a patch goes through.
type Check struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Detail  string  `json:"detail"`
}

// Outcome is how a check ended.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped" // there was nothing to check, or an earlier check failed
)
