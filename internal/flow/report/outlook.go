package report

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/kballard/go-shellquote"

	"harrow/internal/fuzz/round"
	"harrow/internal/state/workspace"
)

// shortBasis is the fuzzing time, in seconds, below which an hour is a long way to look ahead.
const shortBasis = 600

// Outlook says whether more fuzzing would pay: the recent rate of discovery, and then what another hour might bring.
func Outlook(o round.Outlook) string {
	recent := "The last " + round.Duration(o.RecentSeconds).Round(time.Second).String() + " of fuzzing reached "
	if o.RecentBranches == 0 {
		if o.Seconds < shortBasis {
			return recent + "no new branch. That is too short to rule out more."
		}
		return recent + "no new branch. Another hour is unlikely to reach much; seeds or another harness may."
	}
	recent += fmt.Sprintf("%s, %s a minute.", english.Plural(o.RecentBranches, "new branch", "new branches"), rounded(o.PerMinute()))
	switch {
	case o.NextHour == 0:
		return recent + " Another hour is unlikely to reach much more."
	case o.Seconds < shortBasis:
		return fmt.Sprintf("%s Another hour on one core might reach %s more, a rough guess from so short a run.", recent, rounded(float64(o.NextHour)))
	}
	return fmt.Sprintf("%s Another hour on one core might reach about %s more.", recent, rounded(float64(o.NextHour)))
}

// FuzzOn spells another hour's campaign. A run takes a source rather than an ID, and forgets the settings that it is not given again.
func FuzzOn(ws *workspace.Workspace) string {
	words := []string{"harrow", "run", cmp.Or(ws.Origin.WithoutSecrets().URL, ws.Origin.Location)}
	for _, flag := range []struct {
		wanted      bool
		name, value string
	}{
		{ws.Name != ws.Origin.Name, "--name", ws.Name},
		{ws.Settings.Ref != "", "--ref", ws.Settings.Ref},
		{ws.Settings.ConfigName != "", "--config", ws.Settings.ConfigName},
		{ws.Settings.LTO, "--compiler", "lto"},
	} {
		if flag.wanted {
			words = append(words, flag.name, flag.value)
		}
	}
	return shellquote.Join(append(words, "--fuzz-time=1h")...)
}

// rounded writes a positive number with two significant digits.
func rounded(n float64) string {
	if n < 100 {
		return fmt.Sprintf("%.2g", math.Min(n, 99))
	}
	unit := math.Pow(10, math.Floor(math.Log10(n))-1)
	return humanize.Comma(int64(math.Round(n/unit) * unit))
}
