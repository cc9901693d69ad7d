package dashboard

import (
	"slices"

	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/workspace"
)

// records are a project's status, and what that was made from.
type records struct {
	workspace.Status
	harnesses []harness.Harness
	rounds    []round.Round
}

func (v *visit) records() (r records, err error) {
	if r.harnesses, err = v.ws.Store.Harnesses(v.ctx); err != nil {
		return r, err
	}
	if r.rounds, err = v.rounds(); err != nil {
		return r, err
	}
	r.Status, err = v.ws.StatusOf(v.ctx, v.summary.Campaign, r.harnesses, r.rounds)
	return r, err
}

// rounds lists them all, oldest first. Only those under way are read each time.
func (v *visit) rounds() ([]round.Round, error) {
	unfinished, err := v.ws.Store.UnfinishedRounds(v.ctx) // first, so that one which ends meanwhile is not missed
	if err != nil {
		return nil, err
	}
	key, err := v.ws.Store.DoneRounds(v.ctx)
	if err != nil {
		return nil, err
	}
	done, err := v.site.rounds.get(v.ws.ID, key, func() ([]round.Round, error) {
		all, err := v.ws.Store.Rounds(v.ctx)
		return slices.DeleteFunc(all, func(r round.Round) bool { return r.State != round.Done }), err
	})
	all := slices.Clone(done)
	for _, r := range unfinished {
		if at, ended := slices.BinarySearchFunc(all, r.ID, func(known round.Round, id int) int { return known.ID - id }); !ended {
			all = slices.Insert(all, at, r)
		}
	}
	return all, err
}
