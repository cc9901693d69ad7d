package past

import (
	"slices"

	"harrow/internal/library/source"
)

const (
	// probes is how many commits of a stretch are weighed for how evenly they divide it.
	probes = 15
	// innerSkips is how often the search tries in vain between two commits that cannot be tested.
	innerSkips = 3
)

// search narrows down the commits that may have brought a fault. It runs nothing.
type search struct {
	// suspects come each before its parents. The first is known to fail, and the others are its ancestors.
	suspects []source.Commit
	skipped  map[string]Result
	inner    int  // tries between skipped commits
	passed   bool // some commit has
}

func newSearch(commits []source.Commit) *search {
	return &search{suspects: commits, skipped: map[string]Result{}}
}

// next picks the commit to test. Those that cannot be tested come in stretches, so it first looks
// for both ends of what has been skipped, and only a few times within.
func (s *search) next() (source.Commit, bool) {
	var stretches [][2]int // of untested suspects
	from := 1
	for i := 1; i <= len(s.suspects); i++ {
		if i == len(s.suspects) || s.skipped[s.suspects[i].Hash].Outcome != 0 {
			stretches, from = append(stretches, [2]int{from, i}), i+1
		}
	}
	length := func(stretch [2]int) int { return stretch[1] - stretch[0] }
	for _, end := range [][2]int{stretches[0], stretches[len(stretches)-1]} {
		if length(end) > 0 {
			return s.halve(end[0], end[1]), true
		}
	}
	longest := slices.MaxFunc(stretches, func(a, b [2]int) int { return length(a) - length(b) })
	if s.inner++; length(longest) == 0 || s.inner > innerSkips {
		return source.Commit{}, false
	}
	return s.halve(longest[0], longest[1]), true
}

// halve returns the suspect, of those from one index up to another, that leads to about half of them.
func (s *search) halve(from, to int) (best source.Commit) {
	bestShare := -1
	for n := range probes {
		at := from + (to-from)*(n+1)/(probes+1)
		ancestors, within := s.ancestors(at), 0
		for _, commit := range s.suspects[from:to] {
			if ancestors[commit.Hash] {
				within++
			}
		}
		if share := min(within, to-from+1-within); share > bestShare {
			best, bestShare = s.suspects[at], share
		}
	}
	return best
}

// ancestors returns the hashes of a suspect and of all that it descends from.
func (s *search) ancestors(at int) map[string]bool {
	found := map[string]bool{s.suspects[at].Hash: true}
	for _, commit := range s.suspects[at:] {
		for _, parent := range commit.Parents {
			found[parent] = found[parent] || found[commit.Hash]
		}
	}
	return found
}

// mark takes in what a suspect has shown.
func (s *search) mark(commit source.Commit, result Result) {
	if result.Outcome != Fails && result.Outcome != Passes {
		s.skipped[commit.Hash] = result
		return
	}
	ancestors := s.ancestors(slices.IndexFunc(s.suspects, func(c source.Commit) bool { return c.Hash == commit.Hash }))
	s.suspects = slices.DeleteFunc(s.suspects, func(c source.Commit) bool { return ancestors[c.Hash] == (result.Outcome == Passes) })
	s.inner, s.passed = 0, s.passed || result.Outcome == Passes
}
