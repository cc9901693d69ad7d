package triage

import (
	"slices"

	"harrow/internal/crash/judge"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
)

// describe tells the judge what the headers say and the contract holds.
func describe(index *api.Index, model *contract.Model) map[string]judge.Function {
	functions := map[string]judge.Function{}
	for n, f := range model.Functions {
		facts := index.Functions[n] // the model has one for each
		name := sanitizer.Name(f.Name)
		known := functions[name] // overloads share a name in a stack
		for i, p := range f.Params {
			uses := facts.Params[i].Facts.Uses
			if p.Kind == contract.Number && uses.Has(api.Compared|api.Masked) {
				known.Checks = append(known.Checks, p.Name)
			}
			if p.Kind == contract.Handle && p.Object != f.Takes()[0] && !uses.Has(api.Written) && startsBlank(model, p.Object) {
				known.Blanks = append(known.Blanks, p.Name)
			}
		}
		functions[name] = judge.Function{
			Doc:      known.Doc + facts.Comment,
			Creates:  known.Creates || f.Role == contract.Create,
			Releases: known.Releases || f.Role == contract.Destroy,
			Hands:    known.Hands || f.Result.Type.Pointers > 0,
			Mutable:  known.Mutable || f.Result.Type.Pointers > 0 && !f.Result.Type.Const,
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

// startsBlank reports whether callers make objects of a type, and never from input.
func startsBlank(model *contract.Model, object string) bool {
	makers := slices.Concat(model.With(contract.Create, object), model.With(contract.Feed, object))
	return len(makers) > 0 && !slices.ContainsFunc(makers, func(f *contract.Function) bool { return f.Input() != nil })
}
