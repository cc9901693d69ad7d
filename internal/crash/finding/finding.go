// Package finding says what a finding is: its identity and status, the ways to its fault, what
// was measured, and what was concluded. These are plain values; nothing here runs or stores.
package finding

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/source"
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

// Identity names a bug for good, through edits and rebuilds.
type Identity struct {
	Fault string `json:"fault"` // the signature of the first crash that showed it
	// Namesakes counts the earlier findings that would have the same identity, as two faults in one function do.
	Namesakes int `json:"namesakes,omitempty"`
	// Harness is set for a harness's own bug, which may fault on the very line that a bug of the library does.
	Harness string `json:"harness,omitempty"`
}

// String returns the finding's signature.
func (i Identity) String() string {
	text := i.Fault
	if i.Namesakes > 0 {
		text += fmt.Sprintf(" #%d", i.Namesakes+1)
	}
	if i.Harness != "" {
		text += fmt.Sprintf(" (harness %s)", i.Harness)
	}
	return text
}

// Kinship is what shows that a duplicate has the cause of its original.
type Kinship string

// The kinships.
const (
	SameDeadBlock Kinship = "dead_block" // both use a block that is allocated and freed at the same places
	SameKeeper    Kinship = "keeper"     // both lose a block that the same line received
	SameAccess    Kinship = "access"     // one is UBSan's warning of the pointer that the other follows, on the same line
	SameBytes     Kinship = "bytes"      // one change of the payload cures both
	SameEnd       Kinship = "end"        // one input, cut at two places, runs past the same block in one function
	SameValues    Kinship = "values"     // one input meets both, in one function and with the same operands
	SameTrust     Kinship = "trust"      // both take compiled code that is not well formed
	UsersWord     Kinship = "user"       // the user says so
)

// Heading is what a list shows of a finding. Its class, place and harness are its leading variant's.
type Heading struct {
	ID          ID
	Status      Status
	DuplicateOf ID
	Verdict     Verdict
	Severity    sanitizer.Severity
	Class       sanitizer.Class
	Function    string
	File        string
	Line        int
	Harness     string
	OpenedIn    int // the campaign that found it or last reopened it; the next one, if that was between two
}

// Compare orders findings as a reader wants them: open before closed, and the gravest first.
func (h Heading) Compare(other Heading) int {
	statuses := []Status{Open, Duplicate, Fixed}
	return cmp.Or(slices.Index(statuses, h.Status)-slices.Index(statuses, other.Status),
		h.Verdict.Rank()-other.Verdict.Rank(), other.Severity.Rank()-h.Severity.Rank())
}

// Finding is one bug.
type Finding struct {
	Heading
	Identity Identity
	Kinship  Kinship // of a duplicate
	FoundIn  int     // a campaign

	Variants []Variant // oldest first, and never empty
	LeadID   int       // of the variant that the report is about

	ByRules    Analysis
	Judgement  Analysis // the same, or a model's
	JudgedKey  string   // of the request that a planner last answered
	Regression Regression
	Ruling     Ruling
	Past       Past

	CheckedAgainst string          // the key of the build on which it was last replayed
	Snapshot       source.Snapshot // the source on which it last failed, or first passed
	Note           string          // why the last replay shows neither the bug nor a fix
}

// Lead returns the variant that the report is about.
func (f Finding) Lead() Variant {
	return f.Variants[max(0, slices.IndexFunc(f.Variants, func(v Variant) bool { return v.ID == f.LeadID }))]
}

// On returns the variants that last failed on a build. Only their lines and addresses can be compared.
func (f Finding) On(buildKey string) []Variant {
	return slices.DeleteFunc(slices.Clone(f.Variants), func(v Variant) bool { return v.BuildKey != buildKey })
}

// ScriptName is that of the file in which a regression test's script lies beside it.
const ScriptName = "regression.sh"

// Regression is a standalone test, and what came of running it.
type Regression struct {
	Author   string   `json:"author,omitempty"` // the model that wrote it, if one did
	Variant  int      `json:"variant,omitempty"`
	BuildKey string   `json:"build_key,omitempty"` // of the source on which it was tried
	Name     string   `json:"name,omitempty"`      // of its file
	Source   string   `json:"source,omitempty"`
	Calls    []string `json:"calls,omitempty"`   // the lines of Source that do the work, if it is a short program
	Script   string   `json:"script,omitempty"`  // for bash: it builds and runs the test, and was seen to fail
	Failure  string   `json:"failure,omitempty"` // why there is none
}
