package workspace

import (
	"context"
	"slices"

	"harrow/internal/fuzz/gap"
	"harrow/internal/fuzz/harness"
	"harrow/internal/usage/contract"
)

// Reach says what each public function can lead to and how much of that ran, or else why it did not run.
func (ws *Workspace) Reach(ctx context.Context) ([]gap.Reach, error) {
	m, err := ws.gapMap(ctx)
	if err != nil {
		return nil, err
	}
	model, err := ws.Model(ctx)
	if err != nil {
		return nil, err
	}
	tried, err := ws.triedCalls(ctx)
	reaches := m.Reach()
	for i, r := range reaches {
		if !r.Entered {
			reaches[i].Reason = whyUncalled(model, model.Function(r.Function), tried[r.Function])
		}
	}
	return reaches, err
}

// triedCalls says, for each function that a harness is meant to call, why that has not happened.
func (ws *Workspace) triedCalls(ctx context.Context) (map[string]string, error) {
	harnesses, err := ws.Store.Harnesses(ctx)
	tried := map[string]string{}
	for _, h := range harnesses {
		for _, entry := range h.Target.Entry {
			switch {
			case h.State == harness.Chosen && tried[entry] == "":
				tried[entry] = "its harness " + h.Name + " has not been written yet"
			case h.Reason != "" && tried[entry] == "":
				tried[entry] = "its harness " + h.Name + " is " + string(h.State) + ": " + h.Reason
			}
		}
		if h.State != harness.Admitted {
			continue
		}
		revision, err := ws.Store.Revision(ctx, h.RevisionID)
		if err != nil {
			return nil, err
		}
		for _, call := range revision.Layout.Calls {
			if call.Disabled == "" {
				tried[call.Function] = "the harness " + h.Name + " has the call, but no input has got to it"
			} else if tried[call.Function] == "" {
				tried[call.Function] = "the harness " + h.Name + " leaves it out: " + call.Disabled
			}
		}
	}
	return tried, err
}

func whyUncalled(model *contract.Model, f *contract.Function, tried string) string {
	switch {
	case f != nil && f.Obstacle() != "":
		return f.Obstacle()
	case tried != "":
		return tried
	case f != nil:
		for _, p := range f.Params {
			makes := func(g *contract.Function) bool {
				made := g.Param(contract.New)
				return g.Obstacle() == "" && (g.Result.Object == p.Object || made != nil && made.Object == p.Object || g.Role == contract.Create && g.Object == p.Object)
			}
			if p.Kind == contract.Handle && !slices.ContainsFunc(model.Functions, makes) {
				return "no function that Harrow can call makes the " + p.Object + " that it takes"
			}
		}
	}
	return "no harness calls it"
}
