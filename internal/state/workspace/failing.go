package workspace

import (
	"context"
	"slices"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/cover"
)

// FailingLine is a line that a finding's input is known to run.
type FailingLine struct {
	Finding finding.ID
	Faults  bool // here, rather than further on
}

// FailingLines returns the lines on the stacks of the current build's findings. Coverage may lack
// them, since no corpus holds an input that fails.
func (ws *Workspace) FailingLines(ctx context.Context) (map[cover.Place]FailingLine, error) {
	rows, err := ws.Store.CurrentCrashes(ctx)
	lines := map[cover.Place]FailingLine{}
	for _, row := range rows {
		crash := &row.Crash.V
		site := crash.Site()
		for _, frame := range slices.Concat(crash.Stack, crash.Allocated, crash.Freed).Of(sanitizer.Project) {
			place, faults := cover.Place{File: frame.File, Line: frame.Line}, frame == site
			if known, ok := lines[place]; !ok || faults && !known.Faults {
				lines[place] = FailingLine{row.FindingID, faults}
			}
		}
	}
	return lines, err
}
