package round

import (
	"math"
	"slices"
)

// Outlook is what fuzzing has found of late, and a guess at what more would. Seconds are core-seconds.
type Outlook struct {
	Seconds        float64 `json:"seconds"`        // of all rounds
	RecentSeconds  float64 `json:"recent_seconds"` // of the last ones, about half of that
	RecentBranches int     `json:"recent_branches"`
	NextHour       int     `json:"next_hour_branches"`
}

// PerMinute is the recent rate of discovery, in branches.
func (o Outlook) PerMinute() float64 { return 60 * float64(o.RecentBranches) / o.RecentSeconds }

// Foresee looks ahead from a project's rounds, oldest first. It is nil until two have been measured.
//
// New branches take ever longer to find, and there are only so many. So each doubling of the time
// is taken to reach the same share of what is still unreached as the last one did.
func Foresee(rounds []Round) *Outlook {
	var o Outlook
	var measured []*Round
	for i := range rounds {
		if r := &rounds[i]; r.State == Done && r.Seconds > 0 && r.ProjectCoverage.BranchesTotal > 0 {
			measured, o.Seconds = append(measured, r), o.Seconds+r.Seconds
		}
	}
	if len(measured) < 2 {
		return nil
	}
	for _, r := range slices.Backward(measured[1:]) {
		if o.RecentSeconds < o.Seconds/2 {
			o.RecentSeconds, o.RecentBranches = o.RecentSeconds+r.Seconds, o.RecentBranches+r.ProjectGain
		}
	}
	o.RecentBranches = max(0, o.RecentBranches)
	last := measured[len(measured)-1].ProjectCoverage
	if unreached := float64(last.BranchesTotal - last.Branches); unreached > 0 {
		stays := unreached / (unreached + float64(o.RecentBranches))
		repeats := math.Log((o.Seconds+3600)/o.Seconds) / math.Log(o.Seconds/(o.Seconds-o.RecentSeconds))
		o.NextHour = int(math.Round(unreached * (1 - math.Pow(stays, repeats))))
	}
	return &o
}
