package triage

import (
	"context"
	"slices"

	"harrow/internal/base/progress"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
)

// Recheck replays every finding that has not met the bench's build yet, which is the current one.
// With again, so it does those that the last replay left in doubt.
func (s *Session) Recheck(ctx context.Context, bench *replay.Bench, again bool) error {
	due := slices.DeleteFunc(slices.Clone(s.Findings), func(f finding.Finding) bool {
		return f.CheckedAgainst == s.BuildKey && (!again || f.Note == "")
	})
	if len(due) == 0 {
		return s.release(ctx)
	}
	task := progress.Begin(ctx, "replaying the findings", len(due))
	defer task.End()
	for _, f := range due {
		done := task.Part(f.ID.String())
		step := Step{Rechecked: true}
		for _, part := range s.split(f) {
			if err := s.recheck(ctx, bench, part, &step); err != nil {
				return err
			}
		}
		if err := s.store(ctx, step); err != nil {
			return err
		}
		done()
	}
	return s.release(ctx)
}

func (s *Session) recheck(ctx context.Context, bench *replay.Bench, f finding.Finding, step *Step) error {
	fate, err := bench.Fate(ctx, f)
	if err != nil {
		return err
	}
	for _, diversion := range fate.Diverted {
		step.Diverted = append(step.Diverted, diversion.Variant)
	}
	f = s.after(f, fate)
	if len(fate.Failing) == 0 {
		step.Findings = append(step.Findings, f)
		return nil
	}
	for _, part := range s.split(f) {
		for _, v := range part.On(s.BuildKey) {
			if s.Facts[v.ID] != nil || v.Trials.Failures == 0 || v.IsTrick() && v.ID != part.Lead().ID {
				continue
			}
			subject, err := bench.Subject(ctx, v)
			if err != nil {
				return err
			}
			if s.Facts[v.ID], err = s.examine(ctx, subject, v); err != nil {
				return err
			}
		}
		step.Findings = append(step.Findings, s.judged(part))
	}
	return nil
}

// after returns a finding as a replay on the current build leaves it.
func (l *Ledger) after(f finding.Finding, fate replay.Fate) finding.Finding {
	f.CheckedAgainst, f.Note, f.Variants = l.BuildKey, "", slices.Clone(f.Variants)
	for _, now := range fate.Failing {
		f.Variants[slices.IndexFunc(f.Variants, func(v finding.Variant) bool { return v.ID == now.ID })] = now
	}
	switch {
	case len(fate.Failing) > 0:
		return l.failing(f)
	case f.Status == finding.Fixed || f.Verdict == finding.NonReproducible:
	case fate.Gone():
		f.Status, f.DuplicateOf, f.Kinship, f.Snapshot = finding.Fixed, 0, "", l.Snapshot
	default:
		f.Note = fate.Doubt
	}
	return f
}

// split gives the variants that show another bug than the lead a finding of their own, which is
// as old as this one. Only variants of the lead's build can be compared with it.
func (l *Ledger) split(f finding.Finding) (parts []finding.Finding) {
	lead := f.Lead()
	if f.Status == finding.Fixed || lead.Trials.Failures == 0 {
		return []finding.Finding{f}
	}
	own := slices.DeleteFunc(slices.Clone(f.Variants), func(v finding.Variant) bool { return v.ID != lead.ID && v.BuildKey == lead.BuildKey })
	rest := slices.DeleteFunc(f.On(lead.BuildKey), func(v finding.Variant) bool { return v.ID == lead.ID })
	for kin := []finding.Variant{lead}; len(kin) > 0; kin = kin[1:] {
		rest = slices.DeleteFunc(rest, func(v finding.Variant) bool {
			same := sameBug(kin[0], v)
			if same {
				own, kin = append(own, v), append(kin, v)
			}
			return same
		})
	}
	if len(rest) == 0 {
		return []finding.Finding{f}
	}
	slices.SortFunc(own, func(a, b finding.Variant) int { return a.ID - b.ID })
	other, fresh := f, l.open(rest[0].Crash.Signature(), f.Identity.Harness)
	other.ID, other.Identity, other.Variants, other.LeadID = fresh.ID, fresh.Identity, rest, rest[0].ID
	other.ByRules, other.Judgement, other.JudgedKey, other.Regression = finding.Analysis{}, finding.Analysis{}, "", finding.Regression{}
	other.Ruling, other.Past = finding.Ruling{}, finding.Past{} // they were about the lead
	other, f.Variants = l.judged(other), own
	l.put(f)
	l.put(other)
	return append([]finding.Finding{f}, l.split(other)...)
}

// release stores the duplicates that reopen.
func (s *Session) release(ctx context.Context) error {
	if released := s.released(); len(released) > 0 {
		return s.store(ctx, Step{Findings: released})
	}
	return nil
}
