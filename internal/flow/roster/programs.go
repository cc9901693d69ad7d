package roster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/tryout"
	"harrow/internal/library/api"
	"harrow/internal/library/build"
	"harrow/internal/usage/command"
	"harrow/internal/usage/synth"
)

// Program is one of the project's tools, examples or tests that takes input.
type Program struct {
	Target synth.Target
	command.Prospect
	reading command.Reading
}

// maxProgramText leaves out generated tests, which take minutes to compile.
const maxProgramText = 200 << 10

// Programs lists the project's programs that have no harness and call nothing that the user has
// excluded, those that promise most first. It also returns the share of the library that lies in functions which never ran.
func (r Roster) Programs(ctx context.Context) (programs []Program, unentered float64, err error) {
	library, err := r.ws.Library(ctx)
	if err != nil {
		return nil, 0, err
	}
	index, err := r.ws.Index(ctx)
	if err != nil {
		return nil, 0, err
	}
	coverage, err := r.ws.Coverage(ctx)
	if err != nil {
		return nil, 0, err
	}
	existing, err := r.ws.Store.Harnesses(ctx)
	entered := coverage.Entered()
	for _, e := range library.Executables {
		p := Program{Target: synth.Target{Program: e.Main, Weight: 3, Why: "the project's program " + e.Main + " shows how to reach code that nothing else has"}}
		p.Target.Name = fmt.Sprintf("%.80s_program", notInName.ReplaceAllString(command.Name(e.Main), "_"))
		if slices.ContainsFunc(existing, func(h harness.Harness) bool { return h.Name == p.Target.Name && h.State != harness.Chosen }) {
			continue
		}
		p.reading = r.read(library.Library, e)
		callsExcluded := slices.ContainsFunc(index.Functions, func(f api.Function) bool {
			return !r.ws.Config.Functions.Wants(f.Name) && (library.Program || slices.Contains(p.reading.Names, api.Unqualified(f.Name)))
		})
		if p.reading.TakesInput && !callsExcluded {
			p.Prospect = command.Weigh(e.Main, p.reading, index, entered)
			programs = append(programs, p)
		}
	}
	slices.SortStableFunc(programs, func(a, b Program) int { return cmp.Compare(b.Score, a.Score) })
	return programs, command.Unentered(index, entered), err
}

func (r Roster) read(library *build.Library, e build.Executable) command.Reading {
	var texts []string
	for _, file := range append([]string{e.Main}, e.Files...) {
		text, _ := r.ws.ReadSource(file) // what cannot be read proposes nothing
		if len(text) > maxProgramText {
			return command.Reading{}
		}
		texts = append(texts, string(text))
	}
	if !library.Program {
		return command.Read(texts...)
	}
	for _, unit := range library.Units { // which are the program's own files
		if text, err := r.ws.ReadSource(unit.File); err == nil {
			texts = append(texts, string(text))
		}
	}
	return command.Read(texts...)
}

// TryProgram searches for the program's command lines, and keeps what it writes as samples. It
// returns a draft, or else its rejection.
func (r Roster) TryProgram(ctx context.Context, p Program, budget time.Duration) (draft harness.Draft, _ *harness.Rejection, err error) {
	main := p.Target.Program
	draft.Code = harness.Code{
		Author: plan.Builtin, Language: command.Language(main),
		Terms: harness.Terms{Program: main, Terms: driver.Terms{Alone: true, Leaks: true}},
	}
	if draft.Source, err = command.Probe(main); err != nil {
		return draft, nil, err
	}
	probe, err := r.ws.Rig(ctx, harness.Harness{Name: p.Target.Name}.Revise(draft.Code))
	if err != nil {
		return draft, nil, err
	}
	if probe.Revision.Terms.Helpers, err = probe.FindHelpers(ctx); err != nil {
		return draft, nil, err
	}
	samples, err := r.ws.NamedSamples(ctx)
	if err != nil {
		return draft, nil, err
	}
	found, err := tryout.Search(ctx, probe, p.reading, samples, budget)
	if unbuilt, is := errors.AsType[*build.CompileError](err); is {
		return draft, &harness.Rejection{Reason: unbuilt.Error(), Compile: unbuilt}, nil
	} else if dead, is := errors.AsType[*driver.StartError](err); is {
		return draft, &harness.Rejection{Reason: dead.Error()}, nil
	} else if len(found.Lines) == 0 || err != nil {
		return draft, &harness.Rejection{Reason: "on no command line that was tried does it work through samples in good time", Shallow: true}, err
	}
	draft.Layout, draft.Seeds = command.Layout(), found.Seeds
	draft.Terms.Helpers, draft.Terms.Commands = probe.Revision.Terms.Helpers, found.Repertoire
	if draft.Source, err = command.Harness(main, found.Repertoire); err != nil {
		return draft, nil, err
	}
	draft.Tokens, err = r.ws.Dictionaries(ctx)
	return draft, nil, errors.Join(err, r.ws.KeepProducts(found.Products))
}
