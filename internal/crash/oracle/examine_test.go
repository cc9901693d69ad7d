package oracle

import (
	"slices"
	"testing"

	"harrow/internal/crash/judge"
)

func TestANullFieldAfterAFailedAllocationDoesNotClearTheLibrary(t *testing.T) {
	facts := withoutUnsetFields([]judge.Fact{{Story: judge.UnsetField, Call: "begin"}, {Story: judge.AllAlive}})
	if slices.ContainsFunc(facts, judge.Fact.BlamesHarness) || facts[0].State() != judge.Unknown || facts[1].Story != judge.AllAlive {
		t.Errorf("got %v", facts)
	}
}
