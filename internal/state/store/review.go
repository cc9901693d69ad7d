package store

import "harrow/internal/crash/finding"

// Review is what a campaign says of a change. Programs rely on its fields.
type Review struct {
	Ref     string        `json:"ref"`
	Base    string        `json:"base"` // the commit that was compared with
	Ran     int           `json:"lines_run"`
	Lines   int           `json:"lines_total"` // that have changed, and hold code
	Files   []ChangedFile `json:"files"`
	Unbuilt []string      `json:"unbuilt"` // changed sources that are no part of the library as it is built

	// The open findings that a gate may count.
	Brought   []finding.ID `json:"brought"`
	Older     []finding.ID `json:"older"`     // they fail before the change too
	Undecided []finding.ID `json:"undecided"` // they cannot be run before the change, which touches none of their functions
}

// ChangedFile holds the changed lines of a file that are code.
type ChangedFile struct {
	File   string `json:"file"`
	Ran    []int  `json:"run"`
	NotRun []int  `json:"not_run"`
}

// Add takes in a file, if any of its code has changed.
func (r *Review) Add(file ChangedFile) {
	if lines := len(file.Ran) + len(file.NotRun); lines > 0 {
		r.Files, r.Ran, r.Lines = append(r.Files, file), r.Ran+len(file.Ran), r.Lines+lines
	}
}
