package triage

import (
	"slices"

	"harrow/internal/api"
	"harrow/internal/contract"
	"harrow/internal/plan"
	"harrow/internal/sanitizer"
)

// describe tells the judge what the headers say and the contract holds.
func describe(index *api.Index, model *contract.Model) map[string]plan.Function {
	facts := map[string]api.Function{}
	for _, f := range index.Functions {
		facts[f.ID] = f
	}
	filled := map[string]bool{"": true}
	for _, f := range model.Functions {
		if f.Input() != nil && (f.Role == contract.Create || f.Role == contract.Feed) || f.Result.Ownership == contract.Borrowed {
			filled[f.Gives()], filled[f.Object] = true, true
		}
	}
	functions := map[string]plan.Function{}
	for _, f := range model.Functions {
		name := sanitizer.Name(f.Name)
		known := functions[name] // overloads share a name in a stack
		for i, p := range f.Params {
			if declared := facts[f.ID].Params; i < len(declared) && declared[i].Facts.Uses.Has(api.Compared) && p.Kind == contract.Number {
				known.Checks = append(known.Checks, p.Name)
			}
			if p.Kind == contract.Handle && !filled[p.Object] && p.Object != f.Takes()[0] {
				known.Blanks = append(known.Blanks, p.Name)
			}
		}
		functions[name] = plan.Function{
			Doc:      known.Doc + facts[f.ID].Comment,
			Creates:  known.Creates || f.Role == contract.Create,
			Releases: known.Releases || f.Role == contract.Destroy,
			Hands:    known.Hands || f.Result.Type.Pointers > 0,
			Owned:    known.Owned || f.Result.Ownership == contract.Owned,
			Changes:  known.Changes || f.Changes && f.Role != contract.Configure && f.Role != contract.Step,
			Advances: known.Advances || model.Advances(f),
			Lines:    max(known.Lines, f.Lines),
			Params:   slices.Concat(known.Params, f.Params),
			Checks:   known.Checks,
			Blanks:   known.Blanks,
		}
	}
	return functions
}
