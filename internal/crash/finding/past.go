package finding

import "harrow/internal/library/source"

// Past is what bisecting has shown of a finding. The zero value is nothing.
type Past struct {
	Answer Answer        `json:"answer,omitempty"`
	Commit source.Commit `json:"commit,omitzero"` // the oldest that was seen to fail
	// For a Range: how many commits before that one may have brought it as well, the oldest of them, and why the newest could not be tested.
	Untested int           `json:"untested,omitempty"`
	Oldest   source.Commit `json:"oldest,omitzero"`
	Why      string        `json:"why,omitempty"`
	Tag      string        `json:"tag,omitempty"` // the first that holds Commit
	Builds   int           `json:"builds,omitempty"`
}

// Answer is how bisecting ended.
type Answer string

// The answers.
const (
	OneCommit     Answer = "commit"       // its parent passes
	FirstCommit   Answer = "first_commit" // it has no parent
	WithItsCalls  Answer = "new_api"      // no commit before it was seen to have the functions that lead to the fault
	Range         Answer = "range"        // commits before it cannot be tested
	BeyondShallow Answer = "shallow"      // it is the oldest of a shallow clone
	Uncommitted   Answer = "uncommitted"  // the last commit passes
)

// IntroducedBy returns the hash of the commit that brought the finding, or "" if there is no such answer.
func (p Past) IntroducedBy() string {
	if p.Answer == OneCommit || p.Answer == FirstCommit || p.Answer == WithItsCalls {
		return p.Commit.Hash
	}
	return ""
}
