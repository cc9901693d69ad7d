package triage

import (
	"context"
	"errors"
	"slices"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// replays is how many fresh processes measure how reliably an input fails.
const replays = 5

// specimen is a failing input on its way to becoming a variant.
type specimen struct {
	replay.Subject
	ws      *workspace.Workspace
	harness string
	input   []byte
	fault   replay.Fault
	trials  store.Measured
}

// investigate settles a suspect that resembles nothing known, and returns the variant that it
// counts for, or 0.
func investigate(ctx context.Context, ws *workspace.Workspace, subject replay.Subject, known *ledger, suspect store.Suspect) (variantID int, err error) {
	s := specimen{Subject: subject, ws: ws, input: suspect.Input}
	if s.harness, err = ws.Store.HarnessOfRevision(ctx, subject.Revision.ID); err != nil {
		return 0, err
	}
	tries := replays
	if suspect.Origin == store.FromHang {
		tries = 1 // if it ends in time, it was only slow
	}
	var faults []replay.Fault
	for len(faults) == 0 && s.trials.Runs < tries {
		if faults, err = s.Run(ctx, s.input); err != nil {
			return 0, err
		}
		s.trials.Runs++
	}
	switch {
	case len(faults) > 0:
		s.trials.Failures = 1
		unknown := slices.IndexFunc(faults, func(f replay.Fault) bool {
			_, librarys := known.owner(&f.Crash, "")
			_, own := known.owner(&f.Crash, suffix(s.harness))
			return !librarys && !own
		})
		s.fault = faults[max(0, unknown)]
	case suspect.Origin == store.FromCrash:
		s.fault.Class = sanitizer.UnknownCrash
	default:
		return 0, settle(ctx, ws, suspect, 0)
	}
	if variantID, err = s.repeats(ctx, known); err != nil {
		return 0, err
	} else if variantID != 0 {
		return variantID, settle(ctx, ws, suspect, variantID)
	}
	if len(faults) > 0 {
		if err := s.study(ctx); err != nil {
			return 0, err
		}
	}
	return s.record(ctx, known, suspect)
}

// repeats returns the variant that makes studying the specimen needless, or 0.
func (s *specimen) repeats(ctx context.Context, known *ledger) (int, error) {
	l := s.Revision.Layout
	for _, side := range []string{"", suffix(s.harness)} {
		f, _ := known.owner(&s.fault.Crash, side)
		variantID, covered := known.covering(f, s, false)
		if covered && known.lacksPlain(f) { // what is known to take calls may happen without any
			if failures, err := s.count(ctx, [][]byte{l.Without(s.input, l.Steps(s.input)...)}); failures > 0 || err != nil {
				return 0, err
			}
		}
		if covered {
			return variantID, nil
		}
	}
	return 0, nil
}

// study minimizes the input, and measures it.
func (s *specimen) study(ctx context.Context) error {
	payload, _ := s.Revision.Layout.Split(s.input)
	s.trials.FoundSize = len(payload)
	if err := s.minimize(ctx); err != nil {
		return err
	}
	s.trials.Steps = len(s.Revision.Layout.Steps(s.input))
	if s.fault.Class != sanitizer.Timeout { // a hang has had its runs: each takes seconds
		for s.trials.Runs < replays {
			failures, err := s.count(ctx, [][]byte{s.input})
			if err != nil {
				return err
			}
			s.trials.Runs++
			s.trials.Failures += failures
		}
	}
	var err error
	s.trials.Facts, err = s.examine(ctx)
	return err
}

// record stores the specimen as a variant of its finding, which is created or reopened if need be.
func (s *specimen) record(ctx context.Context, known *ledger, suspect store.Suspect) (variantID int, err error) {
	ws, crash := s.ws, &s.fault.Crash
	v := store.Variant{
		RevisionID: s.Revision.ID, Input: append([]byte{}, s.input...), Trials: store.AsJSON(s.trials),
		BuildKey: known.buildKey, Log: s.fault.Log, Crash: store.AsJSON(*crash), Excerpts: store.AsJSON(s.Excerpts(crash)),
	}
	alone, err := newDossier(ctx, ws, store.Finding{}, []store.Variant{v})
	if err != nil {
		return 0, err
	}
	side, verdict := "", judge.Analyse(alone.Request).Verdict
	if verdict.ClearsLibrary() || crash.Site().Owner != sanitizer.Project {
		side = suffix(s.harness)
	}
	f, owned := known.owner(crash, side)
	if variantID, covered := known.covering(f, s, s.trials.Steps == 0); covered {
		return variantID, settle(ctx, ws, suspect, variantID)
	}
	d, err := newDossier(ctx, ws, f, append(known.live(known.all(f.ID)), v))
	if err != nil {
		return 0, err
	}
	err = ws.Store.Atomically(ctx, func(q *store.Queries) (err error) {
		if !owned {
			if f, err = s.addFinding(ctx, q, known, side, verdict); err != nil {
				return err
			}
		}
		if v, err = q.AddVariant(ctx, store.AddVariantParams{
			FindingID: f.ID, RevisionID: v.RevisionID, Input: v.Input, Trials: v.Trials,
			BuildKey: v.BuildKey, Log: v.Log, Crash: v.Crash, Excerpts: v.Excerpts,
		}); err != nil {
			return err
		}
		d.finding, d.Variants[len(d.Variants)-1].ID = f, v.ID
		if err := errors.Join(stillFails(ctx, q, ws, f), d.judge(ctx, q)); err != nil || crash.Check != "" {
			return err // the suspect runs once more, past the place that is now known
		}
		return errors.Join(q.HitVariant(ctx, v.ID), q.DismissSuspect(ctx, suspect.ID))
	})
	return v.ID, err
}

func (s *specimen) addFinding(ctx context.Context, q *store.Queries, known *ledger, suffix string, verdict finding.Verdict) (store.Finding, error) {
	f, err := q.AddFinding(ctx, store.AddFindingParams{
		Signature: s.fault.Signature() + suffix, CheckedAgainst: known.buildKey,
		Snapshot: store.AsJSON(s.ws.Snapshot), CreatedAt: time.Now(),
	})
	if original := known.cause(&s.fault.Crash, verdict); err == nil && original != 0 {
		err = q.SetFindingStatus(ctx, finding.Duplicate, original, f.ID)
	}
	return f, err
}
