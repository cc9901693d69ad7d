package finding

import (
	"strings"

	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
)

// Origin is how an input came under suspicion.
type Origin string

// The origins of a suspect.
const (
	FromCrash  Origin = "crash"  // afl-fuzz saw it crash
	FromHang   Origin = "hang"   // afl-fuzz saw it hang
	FromReplay Origin = "replay" // a seed or corpus input that failed or leaked when screened
)

// Suspect is an input that has failed, and waits for triage.
type Suspect struct {
	ID     int
	Origin Origin
	Input  []byte
}

// Variant is one way to a finding's fault: a harness, an input, and what that does.
type Variant struct {
	ID       int
	Revision harness.Revision
	Input    []byte
	Earlier  driver.History // what must run before it, if it passes alone
	Checked  bool           // it fails only on the build.Checked variant
	Trials   Trials
	Hits     int // suspects that went this way
	Failure
}

// Failure is how an input failed on one build.
type Failure struct {
	BuildKey string
	Recipe   build.Recipe // by which that build was made
	Log      string
	Crash    sanitizer.Crash
	Excerpts []Excerpt
}

// Code returns the line of a frame as it read then, or "".
func (f Failure) Code(frame sanitizer.Frame) string {
	for _, e := range f.Excerpts {
		if e.File == frame.File && e.Mark == frame.Line {
			return strings.TrimSpace(e.Lines[e.Mark-e.First])
		}
	}
	return ""
}

// Build returns the variant of the build on which it fails.
func (v Variant) Build() build.Variant {
	if v.Oracle() == harness.Uninitialized {
		return build.Memory
	}
	if v.Checked {
		return build.Checked
	}
	return build.Fuzz
}

// IsTrick reports whether the fault is only a pointer that breaks the standard's rules, with no
// effect that another check sees. Code does that on purpose, and in many places.
func (v Variant) IsTrick() bool { return v.Checked && v.Crash.ConcernsAPointer() }

// Trials is what triage measured by running a variant.
type Trials struct {
	Runs      int `json:"runs"` // in fresh processes
	Failures  int `json:"failures"`
	FoundSize int `json:"found_size"` // of the payload before minimizing
	Steps     int `json:"steps"`      // chosen calls that the fault cannot do without
	// Path names the way that the input takes through the code, if it never failed again.
	Path string `json:"path,omitempty"`
	// Limits are those under which it was found. Raising them mends no hang and no hunger for memory.
	Limits  built.Limits `json:"limits,omitzero"`
	Neglect Neglect      `json:"neglect,omitzero"`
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
	Starves   Role = "fails to allocate" // its allocation is made to fail
	Passes    Role = "passes"            // any other call on the way, of which one line is kept
)
