package round

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"harrow/internal/fuzz/cover"
)

func TestForesee(t *testing.T) {
	// halfHours returns rounds that end with 600 of 1,000 branches.
	halfHours := func(gains ...int) (rounds []Round) {
		for _, gain := range gains {
			rounds = append(rounds, Round{State: Done, Seconds: 1800, Measurement: Measurement{
				ProjectGain: gain, ProjectCoverage: cover.Totals{Branches: 600, BranchesTotal: 1000},
			}})
		}
		return rounds
	}
	for name, c := range map[string]struct {
		rounds []Round
		want   *Outlook
	}{
		"one round shows no trend":           {halfHours(500), nil},
		"nor does one that is still running": {append(halfHours(500), Round{State: Fuzzing, Seconds: 9}), nil},
		"a doubling takes a fifth again":     {halfHours(500, 100), &Outlook{3600, 1800, 100, 80}},
		"early gains are forgotten":          {halfHours(500, 100, 0, 0), &Outlook{7200, 3600, 0, 0}},
		"a loss promises none":               {halfHours(500, -3), &Outlook{3600, 1800, 0, 0}},
		"no more than there is":              {halfHours(0, 1e9), &Outlook{3600, 1800, 1e9, 400}},
	} {
		if diff := cmp.Diff(c.want, Foresee(c.rounds)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
