package rules

import (
	"context"
	"fmt"
	"slices"

	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/dict"
	"harrow/internal/state/store"
)

const (
	// maxAimed is how many of the best gaps are looked at after a round.
	maxAimed = 100
	// maxGuards is how many new tokens one round's gaps may bring.
	maxGuards = 48
	// maxTries is how often tokens are aimed at a gap before it makes room for others.
	maxTries = 3
)

// aimAtGaps gives up the gaps that inputs cannot close or have not, and adds the tokens that guard the others.
func (s situation) aimAtGaps(ctx context.Context) ([]plan.Action, error) {
	gaps, err := s.gapsInReach(ctx)
	if len(gaps) == 0 || err != nil {
		return nil, err
	}
	sources, err := s.ws.Sources(ctx, nil)
	if err != nil {
		return nil, err
	}
	starved := plan.Action{Kind: store.GiveUp, Reason: "only a failed allocation leads there"}
	stubborn := plan.Action{Kind: store.GiveUp, Reason: fmt.Sprintf("%d sets of tokens did not lead there", maxTries)}
	aimed := plan.Action{Kind: store.AddTokens}
	for _, gap := range gaps {
		switch place := gap.Place; {
		case gap.Starved:
			starved.Gaps = append(starved.Gaps, place)
		case s.tries(place) >= maxTries:
			stubborn.Gaps = append(stubborn.Gaps, place)
		default:
			aimed.Gaps = append(aimed.Gaps, place)
		}
	}
	if aimed.Tokens, err = s.newGuards(ctx, sources, aimed.Gaps); len(aimed.Tokens) == 0 {
		aimed.Gaps = nil
	}
	aimed.Reason = fmt.Sprintf("%d new tokens from the conditions beside the largest gaps", len(aimed.Tokens))
	return slices.DeleteFunc([]plan.Action{aimed, starved, stubborn}, func(a plan.Action) bool { return len(a.Gaps) == 0 }), err
}

// gapsInReach keeps the best gaps in functions that this harness can lead to.
func (s situation) gapsInReach(ctx context.Context) ([]plan.Gap, error) {
	index, err := s.ws.Index(ctx)
	if err != nil {
		return nil, err
	}
	called := slices.Clone(s.request.Harness.Target.Entry)
	for _, call := range s.current.Layout.Calls {
		called = append(called, call.Function)
	}
	reach := map[string]bool{}
	for _, definition := range index.Reach(called...) {
		reach[definition.Name] = true
	}
	var gaps []plan.Gap
	for _, gap := range s.request.Gaps {
		if (len(reach) == 0 || reach[gap.Function]) && len(gaps) < maxAimed {
			gaps = append(gaps, gap)
		}
	}
	return gaps, nil
}

func (s situation) tries(place cover.Place) (count int) {
	for _, action := range s.request.History {
		if action.Kind == store.AddTokens && slices.Contains(action.Gaps.V, place) {
			count++
		}
	}
	return count
}

func (s situation) newGuards(ctx context.Context, sources []dict.Source, places []cover.Place) ([]dict.Token, error) {
	var uncovered []dict.Place
	for _, place := range places {
		uncovered = append(uncovered, dict.Place(place))
	}
	known, err := s.ws.Store.Dictionary(ctx, s.request.Harness)
	tokens := slices.DeleteFunc(dict.Guards(sources, uncovered), func(t dict.Token) bool { return slices.Contains(known.Guards, t) })
	return tokens[:min(maxGuards, len(tokens))], err
}
