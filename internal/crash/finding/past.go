package finding

import (
	"slices"

	"harrow/internal/library/source"
)

// Past is what is known of a finding's history, mostly by bisecting. The zero value is nothing.
type Past struct {
	Answer Answer        `json:"answer,omitempty"`
	Commit source.Commit `json:"commit,omitzero"` // the oldest that was seen to fail
	// For a Range: how many commits before that one may have brought it as well, the oldest of them, and why the newest could not be tested.
	Untested int           `json:"untested,omitempty"`
	Oldest   source.Commit `json:"oldest,omitzero"`
	Why      string        `json:"why,omitempty"`
	Tag      string        `json:"tag,omitempty"` // the first that holds Commit
	Builds   int           `json:"builds,omitempty"`

	FailsAt []string `json:"fails_at,omitempty"` // the hashes of the last few commits on which it was seen to fail
}

// With adds to the commits on which it fails.
func (p Past) With(hash string) Past {
	const most = 32
	p.FailsAt = append(slices.DeleteFunc(slices.Clone(p.FailsAt), func(known string) bool { return known == hash }), hash)
	p.FailsAt = p.FailsAt[max(0, len(p.FailsAt)-most):]
	return p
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
