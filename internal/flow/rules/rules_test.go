package rules

import (
	"fmt"
	"slices"
	"testing"

	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/harness"
	"harrow/internal/state/store"
	"harrow/internal/usage/synth"
)

// targets returns targets that are named for their one entry.
func targets(names ...string) (all []synth.Target) {
	for _, name := range names {
		all = append(all, synth.Target{Name: name, Entry: []string{name}})
	}
	return all
}

func existing(origin harness.Origin, count int) (all []harness.Harness) {
	for i := range count {
		all = append(all, harness.Harness{Name: fmt.Sprint("old", i), Origin: origin})
	}
	return all
}

func TestWorthAdding(t *testing.T) {
	offered := append(targets("old0", "a", "b", "c", "d"), synth.Target{Name: "part", Entry: []string{"d"}, Only: []string{"e"}})
	untouched := []string{"old0", "b", "c", "d"}
	for name, c := range map[string]struct {
		request plan.TargetsRequest
		want    []string
	}{
		"at first, all":                {plan.TargetsRequest{}, []string{"old0", "a", "b", "c", "d", "part"}},
		"adopted ones only take names": {plan.TargetsRequest{Existing: existing(harness.Adopted, maxHarnesses)}, []string{"a", "b", "c", "d", "part"}},
		"later, two that are new":      {plan.TargetsRequest{Existing: existing(harness.Generated, 1), Untouched: untouched}, []string{"b", "c", "part"}},
		"later, none if all is called": {plan.TargetsRequest{Existing: existing(harness.Generated, 1)}, nil},
		"parts need no room":           {plan.TargetsRequest{Existing: existing(harness.Generated, maxHarnesses), Untouched: untouched}, []string{"part"}},
	} {
		var got []string
		for _, target := range worthAdding(offered, c.request) {
			got = append(got, target.Name)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestOnlyTokensCountAsTries(t *testing.T) {
	here, there := cover.Place{File: "a.c", Line: 1}, cover.Place{File: "a.c", Line: 2}
	s := situation{request: plan.ImproveRequest{History: []store.Action{
		{Kind: store.AddTokens, Gaps: store.AsJSON([]cover.Place{here, there})},
		{Kind: store.AddTokens, Gaps: store.AsJSON([]cover.Place{here})},
		{Kind: store.AddSeeds, Gaps: store.AsJSON([]cover.Place{there})},
	}}}
	if s.tries(here) != 2 || s.tries(there) != 1 {
		t.Errorf("got %d and %d", s.tries(here), s.tries(there))
	}
}

func TestRelated(t *testing.T) {
	parser, other := harness.Harness{Target: targets("parse")[0]}, harness.Harness{Target: targets("other")[0]}
	if !related(parser, parser) || related(parser, other) {
		t.Error("without a format, a shared entry decides")
	}
	if parser.Format, other.Format = "json", "json"; !related(parser, other) {
		t.Error("one format relates them")
	}
}
