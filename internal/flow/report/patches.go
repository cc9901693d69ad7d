package report

import (
	"fmt"
	"slices"

	"harrow/internal/crash/finding"
)

// Patch is one of a finding's. Its number counts from the oldest, and never changes.
type Patch struct {
	finding.Patch
	Number int `json:"number"`
}

// File returns the name under which it lies beside the report.
func (p Patch) File() string { return fmt.Sprintf("patch-%d.diff", p.Number) }

// addPatches takes those of all findings, oldest first.
func (r *Finding) addPatches(all []finding.Patch) {
	for _, p := range all {
		if p.Finding == r.ID {
			r.Patches = slices.Insert(r.Patches, 0, Patch{p, len(r.Patches) + 1})
		}
		if mended := append([]finding.ID{p.Finding}, p.AlsoMends...); p.Passed && slices.Contains(mended, r.ID) && p.OneEdit() {
			r.Related = append(r.Related, slices.DeleteFunc(mended, func(id finding.ID) bool { return id == r.ID })...)
		}
	}
	slices.Sort(r.Related)
	r.Related = slices.Compact(r.Related)
}

// BestPatches returns the patches as a reader wants them: those that passed first, and the newest first.
func (r *Finding) BestPatches() (best []Patch) {
	for _, passed := range []bool{true, false} {
		best = append(best, slices.DeleteFunc(slices.Clone(r.Patches), func(p Patch) bool { return p.Passed != passed })...)
	}
	return best
}
