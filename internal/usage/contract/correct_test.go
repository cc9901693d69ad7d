package contract

import (
	"strings"
	"testing"
)

func TestCorrections(t *testing.T) {
	t.Parallel()
	_, index := readCase(t, "testdata/corrections.txtar")
	param := func(p ...ParamCorrection) Correction { return Correction{Function: "box_fill", Params: p} }
	for _, c := range []struct {
		correction Correction
		want       string // a part of the contract, or of the error
	}{
		{Correction{Function: "box_fill", Never: "it is slow"}, "|never: it is slow|"},
		{Correction{Function: "box_fill", After: []string{"box_next"}}, "|after: box_next|"},
		{Correction{Function: "box_next", Result: Owned}, "|result owned|"},
		{Correction{Function: "box_next", Role: Create}, "|create box|"},
		{Correction{Function: "box_fill", Role: Feed}, "|feed box|"},
		{param(ParamCorrection{Name: "at", Min: new(int64(1)), Max: new(int64(3))}), "|at number min 1 max 3|"},
		{param(ParamCorrection{Name: "at", Values: []string{"1", "2"}}), "|at choice 1, 2|"},
		{param(ParamCorrection{Name: "with", Kind: Bytes}, ParamCorrection{Name: "at", Kind: Length, Of: "with"}), "|with bytes|at length of with|rules"},
		{param(ParamCorrection{Name: "b", Transfer: Taken, Nullable: new(true)}), "|b object nullable taken|"},

		{Correction{Function: "box_gone"}, `no public function "box_gone"`},
		{Correction{Function: "box_fill", Role: "paint"}, `the contract of box_fill: role "paint" is not one of setup validate create`},
		{Correction{Function: "box_fill", Role: Create}, "its result is no pointer"},
		{Correction{Function: "box_fill", Role: Validate}, "needs three parameters"},
		{Correction{Function: "box_fill", Role: Pull}, "needs a parameter of kind new"},
		{Correction{Function: "box_fill", After: []string{"box_gone"}}, `cannot come after "box_gone"`},
		{param(ParamCorrection{Name: "size"}), `it has no parameter "size"`},
		{param(ParamCorrection{Name: "at", Kind: Text}), "at: the kind text does not fit the type int"},
		{param(ParamCorrection{Name: "at", Kind: Flags}), "needs values"},
		{param(ParamCorrection{Name: "at", Kind: Length, Of: "b"}), "`of` must name"},
		{param(ParamCorrection{Name: "at", Min: new(int64(3)), Max: new(int64(1))}), "min 3 is above max 1"},
		{param(ParamCorrection{Name: "at", Values: []string{"0); exit(1"}}), "is not a constant"},
	} {
		m, err := Infer(index, []Correction{c.correction})
		got := ""
		if err != nil {
			got = err.Error()
		} else {
			got = contractOf(t, m, c.correction.Function)
		}
		if !strings.Contains(got, c.want) || (err == nil) != strings.HasPrefix(c.want, "|") {
			t.Errorf("%+v: want %q, got %s", c.correction, c.want, got)
		}
	}

	m, err := Infer(index, []Correction{{Function: "box_next", Never: "first"}, {Function: "box_next", Never: "second"}})
	if err != nil || m.Function("box_next").Never != "second" {
		t.Errorf("the later correction did not win: %v", err)
	}
	if _, err := m.Text("box_gone"); err == nil {
		t.Error("Text knows box_gone")
	}
}
