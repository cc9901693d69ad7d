package contract

import (
	"slices"
	"strings"
	"testing"
)

func TestAWeakerClaimNeverOverridesAStronger(t *testing.T) {
	t.Parallel()
	_, index := readCase(t, "testdata/claims.txtar")
	ban := func(b Basis, f string) Claim {
		return Claim{Correction: Correction{Function: f, Never: string(b)}, Basis: b}
	}
	lift := func(b Basis, f string) Claim { return Claim{Correction: Correction{Function: f, Role: Use}, Basis: b} }
	bound := func(b Basis, most int64) Claim {
		return Claim{Correction: Correction{Function: "box_get", Params: []ParamCorrection{{Name: "at", Max: &most}}}, Basis: b}
	}
	for _, c := range []struct {
		claims    []Claim
		want, not string
	}{
		{[]Claim{ban(ByUser, "box_get"), lift(ByModel, "box_get")}, "|overruled: model on never, by user|", "model ("},
		{[]Claim{ban(Measured, "box_get"), lift(ByModel, "box_get")}, "|never: measured|", "model ("},
		{[]Claim{ban(Measured, "box_get"), lift(ByUser, "box_get")}, "|sources: user (role, never); named (`b`, `at`", "|never:"},
		{[]Claim{lift(ByModel, "box_get"), ban(Measured, "box_get")}, "|never: measured|", "model ("},
		{[]Claim{lift(ByModel, "box_scale")}, "|never: it asserts something about by|", "model ("},
		{[]Claim{lift(Measured, "box_scale")}, "|overruled: measured on never, by stated|", "measured ("},
		{[]Claim{lift(ByModel, "_box_shift")}, "|overruled: model on never, by stated|", "model ("},
		{[]Claim{lift(ByUser, "box_scale")}, "user (role, never)", "|never:"},
		{[]Claim{bound(ByUser, 3), bound(Measured, 0)}, " max 3|", "measured ("},
		{[]Claim{bound(ByModel, 3)}, "model (`at`)", "overruled"},
	} {
		for range 2 {
			m, err := Conclude(index, c.claims)
			if err != nil {
				t.Fatal(err)
			}
			if got := contractOf(t, m, c.claims[0].Function); !strings.Contains(got, c.want) || strings.Contains(got, c.not) {
				t.Errorf("%+v: want %q without %q, got %s", c.claims, c.want, c.not, got)
			}
			slices.Reverse(c.claims)
		}
	}
}

func TestAMeasuredClaimLapsesWhenItsFunctionChanges(t *testing.T) {
	t.Parallel()
	_, index := readCase(t, "testdata/claims.txtar")
	claims := Learn(index, Measured, []Correction{{Function: "box_get", Never: "it crashed"}})
	banned := func() bool {
		m, err := Conclude(index, claims)
		if err != nil {
			t.Fatal(err)
		}
		return m.Function("box_get").Never != ""
	}
	if index.Reach("box_scale")[0].Digest = "changed"; !banned() {
		t.Error("it lapsed with another function")
	}
	if index.Reach("box_get")[0].Digest = "changed"; banned() {
		t.Error("it outlived the change")
	}
}
