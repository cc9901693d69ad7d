package corpus

import (
	"cmp"
	"slices"
)

// Feature is an edge that an input takes, and in its three lowest bits roughly how often.
type Feature uint32

// Detail says which features count as different.
type Detail Feature

// The levels of detail.
const (
	Counts Detail = 0 // as afl-fuzz tells inputs apart
	Edges  Detail = 7 // however often they are taken
)

// Reach is the features of one input.
type Reach struct {
	Name     string
	Size     int64
	Features []Feature // of different edges
}

// Essential returns inputs that together have all the features, and of which each has one that
// no other has. Small inputs are preferred.
func Essential(all []Reach, detail Detail) []Reach {
	holders := map[Feature]int{}
	count := func(r Reach, change int) {
		for _, f := range r.Features {
			holders[f|Feature(detail)] += change
		}
	}
	has := func(r Reach, held int) bool {
		return slices.ContainsFunc(r.Features, func(f Feature) bool { return holders[f|Feature(detail)] == held })
	}
	var kept []Reach
	for _, r := range slices.SortedFunc(slices.Values(all), func(a, b Reach) int { return cmp.Or(cmp.Compare(a.Size, b.Size), cmp.Compare(a.Name, b.Name)) }) {
		if has(r, 0) {
			kept = append(kept, r)
			count(r, 1)
		}
	}
	// The larger inputs that had to be taken may have all that a smaller one was taken for.
	for i, r := range slices.Backward(kept) {
		if !has(r, 1) {
			kept = slices.Delete(kept, i, i+1)
			count(r, -1)
		}
	}
	return kept
}
