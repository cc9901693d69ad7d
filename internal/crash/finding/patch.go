package finding

// Patch is a diff for a finding, and what the checks said about it.
type Patch struct {
	Finding ID     `json:"-"`
	Author  string `json:"author"` // a model, or empty for the user
	// Diff is as `git apply` takes it. One that does not apply stays as it came.
	Diff      string  `json:"diff"`
	Passed    bool    `json:"passed"`
	Checks    []Check `json:"checks"`
	AlsoMends []ID    `json:"also_mends"` // other open findings that it stops
}

// Check is one of the checks that a patch goes through.
type Check struct {
	Name    string  `json:"name"`
	Outcome Outcome `json:"outcome"`
	Detail  string  `json:"detail"`
	Witness Witness `json:"-"` // if an input made it fail; it is not stored
}

// Witness is an input that fails on the patched source.
type Witness struct {
	Harness          string
	Payload, Trailer []byte
	Log              string
}

// Outcome is how a check ended.
type Outcome string

// The outcomes.
const (
	Passed  Outcome = "passed"
	Failed  Outcome = "failed"
	Skipped Outcome = "skipped" // there was nothing to check, or an earlier check failed
)
