package past

import (
	"fmt"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"harrow/internal/crash/finding"
	"harrow/internal/library/source"
)

// line returns the commits n down to 1.
func line(n int) (commits []source.Commit) {
	for ; n > 0; n-- {
		commit := source.Commit{Hash: fmt.Sprint(n)}
		if n > 1 {
			commit.Parents = []string{fmt.Sprint(n - 1)}
		}
		commits = append(commits, commit)
	}
	return commits
}

func (s *search) run(outcome func(n int) Outcome) (tests int) {
	for commit, more := s.next(); more; commit, more = s.next() {
		n, _ := strconv.Atoi(commit.Hash) // line has made it
		s.mark(commit, Result{Outcome: outcome(n)})
		tests++
	}
	return tests
}

func from(culprit int) func(int) Outcome {
	return func(n int) Outcome {
		if n >= culprit {
			return Fails
		}
		return Passes
	}
}

func TestFiftyCommitsTakeSixTests(t *testing.T) {
	for culprit := 1; culprit <= 50; culprit++ {
		s := newSearch(line(50))
		if tests := s.run(from(culprit)); tests > 6 || s.answer(false).IntroducedBy() != fmt.Sprint(culprit) {
			t.Errorf("commit %d: %+v after %d tests", culprit, s.answer(false), tests)
		}
	}
}

func TestAnswersSayWhatIsNotKnown(t *testing.T) {
	for _, c := range []struct {
		culprit, first, last int // the commits from first to last cannot be tested
		skip                 Outcome
		shallow              bool
		answer               finding.Answer
		commit               string
		untested             int
	}{
		{1, 0, 0, 0, false, finding.FirstCommit, "1", 0},
		{1, 0, 0, 0, true, finding.BeyondShallow, "1", 0},
		{2, 0, 0, 0, true, finding.OneCommit, "2", 0},
		{40, 1, 30, Lacks, false, finding.OneCommit, "40", 0},
		{31, 1, 30, Lacks, false, finding.WithItsCalls, "31", 0},
		{5, 20, 30, Unknown, false, finding.OneCommit, "5", 0},
		{25, 20, 30, Unknown, false, finding.Range, "31", 11},
		{25, 24, 25, Lacks, false, finding.Range, "26", 2},
		{1, 1, 3, Unknown, false, finding.Range, "4", 3},
	} {
		s := newSearch(line(50))
		tests := s.run(func(n int) Outcome {
			if c.first <= n && n <= c.last {
				return c.skip
			}
			return from(c.culprit)(n)
		})
		if got := s.answer(c.shallow); got.Answer != c.answer || got.Commit.Hash != c.commit || got.Untested != c.untested || tests > 16 {
			t.Errorf("%+v: %+v after %d tests", c, got, tests)
		}
	}
}

func TestTheCulpritStaysASuspect(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		commits := line(rapid.IntRange(1, 40).Draw(t, "commits"))
		for i := range len(commits) - 1 { // branches and merges
			older := rapid.IntRange(i+1, len(commits)-1)
			commits[i].Parents = []string{commits[older.Draw(t, "parent")].Hash, commits[older.Draw(t, "merged")].Hash}
		}
		reached := newSearch(commits).ancestors(0)
		commits = slices.DeleteFunc(commits, func(c source.Commit) bool { return !reached[c.Hash] })
		culprit := rapid.SampledFrom(commits).Draw(t, "culprit").Hash
		broken := rapid.SliceOfN(rapid.IntRange(1, 40), 0, 5).Draw(t, "broken")
		s := newSearch(slices.Clone(commits))
		s.run(func(n int) Outcome {
			at := slices.IndexFunc(commits, func(c source.Commit) bool { return c.Hash == fmt.Sprint(n) })
			if slices.Contains(broken, n) {
				return Unknown
			} else if newSearch(commits).ancestors(at)[culprit] {
				return Fails
			}
			return Passes
		})
		named := s.answer(false).IntroducedBy()
		if !slices.ContainsFunc(s.suspects, func(c source.Commit) bool { return c.Hash == culprit }) || named != culprit && (named != "" || len(broken) == 0) {
			t.Fatalf("%s is named among %v, but it came with %s", named, s.suspects, culprit)
		}
	})
}
