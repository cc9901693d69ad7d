package triage

import (
	"context"
	"slices"

	"harrow/internal/base/progress"
	"harrow/internal/crash/experiment"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/crash/oracle"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
)

const (
	// replays is how many fresh processes measure how reliably an input fails.
	replays = 5
	// corpusSample bounds the inputs from which experiments take their other payloads.
	corpusSample = 400
	// furtherLooks is how many more inputs of one harness's bug a session examines.
	furtherLooks = 3
)

// specimen is a failing input on its way to becoming a variant.
type specimen struct {
	subject replay.Subject
	finding.Variant
}

func newSpecimen(subject replay.Subject, input []byte, failure finding.Failure, runs int) *specimen {
	payload, _ := subject.Revision.Layout.Split(input)
	return &specimen{subject, finding.Variant{
		Revision: subject.Revision, Input: input, Earlier: subject.Program.Earlier, Checked: subject.Hasty, Failure: failure,
		Trials: finding.Trials{Runs: runs, Failures: 1, FoundSize: len(payload), Steps: len(subject.Revision.Layout.Steps(input)), Limits: subject.Program.Limits},
	}}
}

// catch runs an input in fresh processes until it fails.
func catch(ctx context.Context, subject replay.Subject, input []byte) (failures []finding.Failure, runs int, err error) {
	for len(failures) == 0 && runs < replays && err == nil {
		failures, err = subject.Run(ctx, input)
		runs++
	}
	return failures, runs, err
}

// investigate settles a suspect that has just failed, and resembles nothing known. It returns the
// variant that the suspect counts for.
func (s *Session) investigate(ctx context.Context, subject *replay.Subject, suspect finding.Suspect, first driver.Outcome) (variantID int, err error) {
	failures, runs, err := catch(ctx, *subject, suspect.Input)
	switch {
	case err != nil:
		return 0, err
	case len(failures) == 0:
		crash := replay.Parse(first) // whose frames have no symbols
		return s.keepUnreproduced(ctx, *subject, suspect, finding.Failure{Log: first.Log, Crash: sanitizer.Crash{Class: crash.Class, Message: crash.Message}}, first.Bucket())
	}
	return s.follow(ctx, subject, suspect, failures, runs)
}

// follow files a suspect's failure. Undefined behaviour joins the subject's known places, and the
// input runs on, to show what lies behind.
func (s *Session) follow(ctx context.Context, subject *replay.Subject, suspect finding.Suspect, failures []finding.Failure, runs int) (variantID int, err error) {
	for len(failures) > 0 {
		failure := s.unexplained(failures)
		if variantID, err = s.file(ctx, newSpecimen(*subject, suspect.Input, failure, runs)); err != nil {
			return 0, err
		}
		if !failure.Crash.Passable() || slices.Contains(subject.Program.Known, failure.Crash.Check) {
			break
		}
		subject.Program.Known, s.learnt = append(slices.Clone(subject.Program.Known), failure.Crash.Check), append(s.learnt, failure.Crash.Check)
		if failures, err = subject.RunFor(ctx, suspect.Input, subject.Program.Timeout); err != nil {
			return 0, err
		}
		if runs = 1; len(failures) > 0 && failures[0].Crash.Class == sanitizer.Timeout {
			if suspect.Origin == finding.FromHang {
				return variantID, s.spinning(ctx, newSpecimen(*subject, suspect.Input, failures[0], runs), suspect)
			}
			return variantID, s.Record(ctx, Step{Hanging: suspect.ID})
		}
	}
	return variantID, s.settle(ctx, suspect, variantID)
}

// file returns the variant that stands for a specimen, which becomes one itself if it goes a new way.
func (s *Session) file(ctx context.Context, sp *specimen) (variantID int, err error) {
	if variantID, err = s.repeats(ctx, sp); err != nil {
		return 0, err
	} else if variantID != 0 {
		return s.lookAgain(ctx, sp.subject, sp.Input, variantID)
	}
	if f, known := s.anyOwner(sp.Variant); known && sp.IsTrick() { // one more place, which only has to be passed
		return s.add(ctx, f, sp.Variant, nil)
	}
	defer progress.Begin(ctx, "studying the "+sp.Crash.Title()+" in "+sp.Crash.Site().Function, 0).End()
	if err := sp.study(ctx); err != nil {
		return 0, err
	}
	facts, err := s.examine(ctx, sp.subject, sp.Variant)
	if err != nil {
		return 0, err
	}
	return s.enter(ctx, sp, facts)
}

// lookAgain returns the variant for an input that fails as a known one does. Misuse and a bug of the
// library can have one stack, so a few inputs that a harness's bug would absorb are examined as they are.
func (s *Session) lookAgain(ctx context.Context, subject replay.Subject, input []byte, variantID int) (int, error) {
	f := s.findingOf(variantID)
	if s.looks[f.ID] >= furtherLooks || !s.mayHide(f) || !s.Affords(0) {
		return variantID, nil
	}
	if s.looks == nil {
		s.looks = map[finding.ID]int{}
	}
	s.looks[f.ID]++
	failures, err := subject.Run(ctx, input)
	at := slices.IndexFunc(failures, func(now finding.Failure) bool { return now.Crash.SameFault(new(f.Lead().Crash)) })
	if at < 0 {
		return variantID, err
	}
	found := newSpecimen(subject, input, failures[at], 1)
	facts, err := s.examine(ctx, subject, found.Variant)
	if err != nil || !found.verdict(facts).BlamesLibrary() {
		return variantID, err
	}
	small := new(*found)
	if err := small.study(ctx); err != nil {
		return 0, err
	}
	switch smallFacts, err := s.examine(ctx, subject, small.Variant); {
	case err != nil:
		return 0, err
	case small.verdict(smallFacts).BlamesLibrary():
		return s.enter(ctx, small, smallFacts)
	}
	// Minimizing has turned it into the misuse.
	if err := found.measure(ctx); err != nil {
		return 0, err
	}
	return s.enter(ctx, found, facts)
}

func (sp *specimen) verdict(facts *judge.Facts) finding.Verdict {
	return judge.Analyse(judge.Request{Variants: []judge.Variant{caseOf(sp.Variant, facts)}}).Verdict
}

// enter gives a specimen that has been examined its place among the findings.
func (s *Session) enter(ctx context.Context, sp *specimen, facts *judge.Facts) (variantID int, err error) {
	verdict := sp.verdict(facts)
	side := sideOf(sp.Variant, verdict)
	f, known := s.owner(sp.Variant, side)
	if known {
		if variantID := s.covering(f, sp, sp.Trials.Steps == 0); variantID != 0 {
			return variantID, nil
		}
		return s.add(ctx, f, sp.Variant, facts)
	}
	original := s.trusting(facts)
	if !verdict.ClearsLibrary() && original.by == "" {
		if original, err = s.kinOf(ctx, sp); err != nil {
			return 0, err
		}
	}
	f = s.with(s.open(sp.Crash.Signature(), side), sp.Variant, facts)
	return f.LeadID, s.store(ctx, Step{Findings: s.relate(f, original)})
}

func (s *Session) add(ctx context.Context, f finding.Finding, v finding.Variant, facts *judge.Facts) (variantID int, err error) {
	f = s.with(f, v, facts)
	return f.Variants[len(f.Variants)-1].ID, s.store(ctx, Step{Findings: s.Changed(f)})
}

// store enters a step's findings in the ledger, and hands it on.
func (s *Session) store(ctx context.Context, step Step) error {
	for _, f := range step.Findings {
		s.put(f)
	}
	step.Facts = s.Facts
	return s.Record(ctx, step)
}

// repeats returns the variant that makes studying the specimen needless, or 0.
func (s *Session) repeats(ctx context.Context, sp *specimen) (int, error) {
	for _, side := range []string{"", sp.Revision.Harness} {
		f, _ := s.owner(sp.Variant, side)
		variantID := s.covering(f, sp, false)
		if l := sp.Revision.Layout; variantID != 0 && s.lacksPlain(f) { // what is known to take calls may happen without any
			if fails, err := sp.fails(ctx, l.Without(sp.Input, l.Steps(sp.Input)...)); fails || err != nil {
				return 0, err
			}
		}
		if variantID != 0 {
			return variantID, nil
		}
	}
	return 0, nil
}

// study minimizes the input, and measures it. A hang has had its runs: each takes seconds.
func (sp *specimen) study(ctx context.Context) error {
	if sp.Crash.Class == sanitizer.Timeout {
		return nil
	}
	if err := sp.minimize(ctx); err != nil {
		return err
	}
	return sp.measure(ctx)
}

// measure counts how reliably the input fails.
func (sp *specimen) measure(ctx context.Context) error {
	sp.Trials.Steps = len(sp.Revision.Layout.Steps(sp.Input))
	for runs := sp.affordableRuns(); sp.Trials.Runs < runs; sp.Trials.Runs++ {
		fails, err := sp.fails(ctx, sp.Input)
		if err != nil {
			return err
		}
		if fails {
			sp.Trials.Failures++
		}
	}
	return nil
}

// examine records the facts by which a variant is judged.
func (s *Session) examine(ctx context.Context, subject replay.Subject, v finding.Variant) (*judge.Facts, error) {
	c := experiment.Case{Input: v.Input, Crash: v.Crash}
	var err error
	if c.Passing, err = replay.Corpus(subject.Library, v.Revision.Harness, corpusSample); err != nil {
		return nil, err
	}
	if c.Index, c.Model, err = s.Contract(ctx); err != nil {
		return nil, err
	}
	facts, err := oracle.Examine(ctx, subject, c)
	oracle.Qualify(&facts, v)
	return &facts, err
}
