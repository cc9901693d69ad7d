package finding

import (
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/harness"
)

// Oracle returns the one under which the failure shows, if it takes any.
func (f Failure) Oracle() harness.Oracle {
	switch crash := &f.Crash; {
	case crash.Failed != nil:
		return harness.Allocation
	case crash.Class == sanitizer.Uninitialized:
		return harness.Uninitialized
	case crash.Class == sanitizer.RoundTrip:
		return harness.RoundTrip
	case crash.Escaped:
		return harness.Exceptions
	}
	return ""
}

// Neglect is what shows that a library does not handle failed allocations as a rule. All variants that have it are one finding's.
type Neglect struct {
	Tried   int `json:"tried"`   // places at which one was made to fail
	Faulted int `json:"faulted"` // those after which the library crashed or leaked
}
