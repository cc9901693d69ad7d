package cover

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"iter"
	"slices"
)

// Outcome is one way out of a condition: the nth of those on its line.
type Outcome struct{ Line, Nth int }

// Branches is a set of outcomes in a form to store. Only sets of one build compare.
type Branches []byte

const branchSize = 8 // bytes of a hash

// Taken returns the outcomes of a report that has just been measured.
func (r Report) Taken() Branches {
	set := Branches{}
	for _, file := range r.Files {
		for _, outcome := range file.Taken {
			hash := fnv.New64a()
			_, _ = fmt.Fprint(hash, file.Name, outcome) // a hash takes everything
			set = hash.Sum(set)
		}
	}
	return set
}

func (b Branches) each() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for hash := range slices.Chunk(b, branchSize) {
			if len(hash) < branchSize || !yield(binary.BigEndian.Uint64(hash)) {
				return
			}
		}
	}
}

// Sole counts, for each set, the outcomes that no other has.
func Sole(sets []Branches) []int {
	const shared = -1
	owners := map[uint64]int{}
	for i, set := range sets {
		for branch := range set.each() {
			if owner, known := owners[branch]; !known {
				owners[branch] = i
			} else if owner != i {
				owners[branch] = shared
			}
		}
	}
	counts := make([]int, len(sets))
	for _, owner := range owners {
		if owner != shared {
			counts[owner]++
		}
	}
	return counts
}
