package synth

import (
	"cmp"
	"fmt"
	"slices"

	"harrow/internal/usage/contract"
)

// ownCalls is a further harness's share of the calls. It has the rest of its room for those that provide for them.
const ownCalls = 200

// limitCalls sets aside the calls for which one harness has no room. It keeps its target's share, then
// those that lead to objects or that others must follow, and then the root's own and the longest.
func (p *plan) limitCalls() {
	const share, provider = 3, 2
	rank := func(f *contract.Function) int {
		switch {
		case slices.Contains(p.target.Only, f.ID):
			return share
		case f.Navigates || f.Role == contract.Create || slices.ContainsFunc(p.calls, func(g *contract.Function) bool {
			return g.Closes == f.Name || slices.Contains(g.After, f.ID)
		}):
			return provider
		case f.Object == p.root && p.root != "":
			return 1
		}
		return 0
	}
	if len(p.calls) <= maxCalls && len(p.target.Only) == 0 {
		return
	}
	ranks, ranked := map[*contract.Function]int{}, slices.Clone(p.calls)
	for _, f := range ranked {
		ranks[f] = rank(f)
	}
	slices.SortStableFunc(ranked, func(a, b *contract.Function) int {
		return cmp.Or(cmp.Compare(ranks[b], ranks[a]), cmp.Compare(b.Lines, a.Lines))
	})
	if len(p.target.Only) > 0 {
		ranked = slices.DeleteFunc(ranked, func(f *contract.Function) bool { return ranks[f] < provider && f.Gives() == "" })
	}
	kept := ranked[:min(len(ranked), maxCalls)]
	p.spare = ranked[len(kept):]
	p.calls = slices.DeleteFunc(p.calls, func(f *contract.Function) bool { return !slices.Contains(kept, f) })
}

// spread adds harnesses like the chosen ones, until every entry and every call is in one.
func spread(chosen []*plan) []*plan {
	called := map[*contract.Function]bool{}
	for _, p := range chosen {
		for _, f := range p.calls {
			called[f] = true
		}
	}
	for _, p := range slices.Clone(chosen) {
		var spare []string
		for _, f := range p.spare {
			if !called[f] {
				spare, called[f] = append(spare, f.ID), true
			}
		}
		entries, shares := slices.Collect(slices.Chunk(p.target.Entry, maxCalls)), slices.Collect(slices.Chunk(spare, ownCalls))
		p.target.Entry = entries[0]
		for n := 1; n < len(entries) || n <= len(shares); n++ {
			target := p.target
			target.Name, target.Entry, target.Weight = fmt.Sprint(target.Name, "_part_", n+1), entries[n%len(entries)], max(1, target.Weight/2)
			if target.Only = target.Entry; n <= len(shares) {
				target.Only = shares[n-1]
			}
			target.Why = fmt.Sprintf("%s has no room for %d more functions.", p.target.Name, len(target.Only))
			if part, err := newPlan(p.Model, target); err == nil { // none of these entries can be called
				chosen = append(chosen, part)
			}
		}
	}
	return chosen
}
