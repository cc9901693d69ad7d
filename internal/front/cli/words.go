package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"harrow/internal/flow/report"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/round"
)

// count writes a number with its noun, as in "1 harness" and "2,500 executions".
func count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

func seconds(s float64) string { return round.Duration(s).Round(time.Second).String() }

func coverageText(t cover.Totals) string {
	return fmt.Sprintf("%.1f%% of lines, %.1f%% of branches (%d of %d), %d of %d functions",
		t.LinePercent(), t.BranchPercent(), t.Branches, t.BranchesTotal, t.Functions, t.FunctionsTotal)
}

func acceptedText(r report.Row) string {
	if r.Accepted == "" {
		return ""
	}
	return "accepted: " + r.Accepted
}
