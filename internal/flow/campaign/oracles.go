package campaign

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"harrow/internal/crash/oracle"
	"harrow/internal/flow/docket"
	"harrow/internal/fuzz/harness"
)

const (
	// oracleShare is the part of the fuzzing time that each oracle's search may take.
	oracleShare = 10
	// leastForOracle is what it gets after a campaign so short that a tenth would not link a harness.
	leastForOracle = 3 * time.Second
)

// consult has each oracle that the user has not turned off search the corpora.
func (c *Campaign) consult(ctx context.Context, admitted []harness.Harness) error {
	admitted = slices.DeleteFunc(slices.Clone(admitted), func(h harness.Harness) bool { return !c.wants(h) })
	share := max(leastForOracle, c.budget.taken()/time.Duration(oracleShare*max(1, c.options.Jobs)))
	var late []string
	for _, o := range harness.Oracles {
		switch {
		case slices.Contains(c.options.Unconsulted, o):
		case c.past(untilTriaged):
			late = append(late, oracle.Purpose(o))
		default:
			err := docket.Of(c.ws).Consult(ctx, o, admitted, share, c.left(untilTriaged, 2*minTriage))
			if err := c.tolerate(ctx, "", "the search for "+oracle.Purpose(o), err); err != nil {
				return err
			}
		}
	}
	if len(late) == 0 {
		return nil
	}
	return c.ws.Note(ctx, "", fmt.Sprintf("building and triage have left no time to search for %s; a longer --fuzz-time allows more", english.OxfordWordSeries(late, "or")))
}
