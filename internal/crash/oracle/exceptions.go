package oracle

import (
	"context"
	"slices"
	"time"

	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/api"
	"harrow/internal/usage/contract"
)

// exceptions looks for what the standard library throws at a mistake, such as std::out_of_range, in the
// harnesses that take any exception for a refusal. It counts only if it leaves a call that reads the payload,
// with no choice of the harness's, and if the library has other ways to refuse and never throws that type itself.
func (s *search) exceptions(ctx context.Context) error {
	var escapes []Lead
	var deliberate []driver.Note // the kinds that the library throws itself
	err := s.each(ctx, func(sample Sample) (bool, error) {
		code := sample.Rig.Revision.Code
		return code.Terms.Program == "" && s.oracle.Adapt(code.Source) != code.Source, nil
	}, func(subject replay.Subject, whole [][]byte, budget time.Duration) error {
		var inputs [][]byte
		for _, payload := range payloads(Sample{subject.Rig, whole}) {
			inputs = append(inputs, subject.Revision.Layout.Seed(payload))
		}
		outcomes, err := subject.Notes(ctx, inputs, budget)
		s.ran, s.all = s.ran+len(outcomes), s.all+len(inputs)
		for i, outcome := range outcomes {
			if !outcome.Failed() {
				deliberate = append(deliberate, outcome.Notes...)
			} else if replay.Parse(outcome).Escaped && len(outcome.Notes) > 0 {
				escapes = append(escapes, Lead{Subject: subject, Input: inputs[i], Outcome: outcome})
			}
		}
		return err
	})
	counts := map[string]bool{}
	for _, lead := range escapes {
		if err != nil || slices.Contains(deliberate, lead.Outcome.Notes[len(lead.Outcome.Notes)-1]) {
			continue
		}
		crash := replay.Parse(lead.Outcome)
		place := lead.Subject.Revision.Harness + crash.Place()
		if _, looked := counts[place]; !looked {
			counts[place], err = s.breaksCustom(ctx, lead, len(deliberate) > 0)
		}
		if counts[place] {
			s.Leads = append(s.Leads, lead)
		}
	}
	return err
}

// breaksCustom reports whether an exception leaves a call that reads the payload, and that has another way to refuse it.
func (s *search) breaksCustom(ctx context.Context, lead Lead, throwsItsOwn bool) (bool, error) {
	failures, err := lead.Subject.Run(ctx, lead.Input)
	if len(failures) == 0 || failures[0].Crash.Stack.Actor() != sanitizer.Project {
		return false, err
	}
	entry, _, _ := failures[0].Crash.Stack.Entry()
	return slices.ContainsFunc(s.Model.Functions, func(f *contract.Function) bool {
		reads := f.Input() != nil || f.Parses || slices.Contains([]contract.Role{contract.Feed, contract.Drive, contract.Pull}, f.Role)
		result := f.Result.Type
		tells := f.Result.Success != "" || result.Pointers > 0 || result.Base == api.Bool || result.Base == api.Enumerated
		return (sanitizer.Name(f.Symbol) == entry.Function || f.Name == entry.Function) && reads && (throwsItsOwn || tells)
	}), err
}

// payloads lists those of the samples, each once.
func payloads(samples ...Sample) (all [][]byte) {
	seen := map[string]bool{}
	for _, sample := range samples {
		for _, input := range sample.Inputs {
			if payload, _ := sample.Rig.Revision.Layout.Split(input); !seen[string(payload)] {
				seen[string(payload)], all = true, append(all, payload)
			}
		}
	}
	return all
}
