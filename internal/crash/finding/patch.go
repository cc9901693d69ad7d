package finding

import (
	"strings"

	"harrow/internal/library/source"
)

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

// OneEdit reports whether the diff changes the library's code in one place, besides its includes. Only
// then does it suggest that the findings which it stops are one bug: two places may be two fixes.
func (p Patch) OneEdit() bool {
	edits, inCode, inEdit, previous := 0, false, false, ""
	for line := range strings.Lines(p.Diff) {
		text := strings.TrimSpace(line[1:])
		switch {
		case strings.HasPrefix(line, "--- a/"), strings.HasPrefix(line, `--- "a/`), strings.HasPrefix(line, "--- /dev/null"):
		case strings.HasPrefix(line, "+++ ") && strings.HasPrefix(previous, "--- "):
			name := strings.TrimPrefix(strings.Trim(line[len("+++ "):], "\"\t\r\n"), "b/")
			inCode = (source.IsCode(name) || source.IsHeader(name)) && !source.IsExercise(name)
		case line[0] == ' ', line[0] == '@':
			inEdit = false
		case line[0] != '+' && line[0] != '-', text == "", strings.HasPrefix(text, "#include"):
		case inCode && !inEdit:
			edits, inEdit = edits+1, true
		}
		previous = line
	}
	return edits == 1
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
