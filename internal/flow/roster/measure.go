package roster

import (
	"context"
	"errors"
	"fmt"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// Tidy takes stock after inputs were added to a harness's corpus: it hands those that fail to
// triage, drops those that add nothing, and measures the rest. It is safe to repeat.
func (r Roster) Tidy(ctx context.Context, harnessID, roundID int) (m round.Measurement, warning string, err error) {
	defer r.turn(harnessID)()
	h, rig, err := r.inUse(ctx, harnessID)
	if err != nil {
		return m, "", err
	}
	warning, err = rig.Tidy(ctx, func(failing []sandbox.File) error {
		return r.suspect(ctx, rig.Revision.ID, roundID, finding.FromReplay, failing)
	})
	if err != nil {
		return m, "", err
	}
	own, err := rig.Measure(ctx, r.corpus(h.Name), harness.Profile(rig.Library, h.Name))
	if err != nil {
		return m, "", err
	}
	m, err = r.record(ctx, h, rig, own)
	return m, warning, err
}

// record stores a harness's coverage, and the project's with it. The caller has the harness's turn.
func (r Roster) record(ctx context.Context, h harness.Harness, rig harness.Rig, own cover.Report) (round.Measurement, error) {
	inputs, err := r.corpus(h.Name).Files()
	if err != nil {
		return round.Measurement{}, err
	}
	defer r.ws.Turn("coverage")()
	before, whole, err := r.projectWith(ctx, rig, own, harness.Profile(rig.Library, h.Name))
	if err != nil {
		return round.Measurement{}, err
	}
	m := round.Measurement{
		Coverage: own.Totals(), ProjectCoverage: whole.Totals(), CorpusSize: len(inputs),
		LineGain: own.Totals().LinePercent() - h.Coverage.LinePercent(), ProjectGain: whole.Totals().Branches - before.Branches,
	}
	if err := errors.Join(r.ws.SaveCoverage(ctx, whole), r.ws.Store.SaveTaken(ctx, h.ID, rig.Library.Key, own.Taken())); err != nil {
		return m, err
	}
	return m, r.ws.Store.SetHarnessCoverage(ctx, store.AsJSON(m.Coverage), m.CorpusSize, h.ID)
}

// projectWith returns the project's coverage as it is stored, and as it would be if the rig's
// harness reached own, whose counters are in profile.
func (r Roster) projectWith(ctx context.Context, rig harness.Rig, own cover.Report, profile sandbox.File) (now cover.Totals, with cover.Report, err error) {
	campaign, err := store.OrZero(r.ws.Store.LastCampaign(ctx))
	if err != nil {
		return now, with, err
	}
	admitted, err := r.ws.Store.AdmittedHarnesses(ctx)
	if err != nil {
		return now, with, err
	}
	var others []harness.Measured
	for _, h := range admitted {
		if h.ID == rig.Revision.HarnessID || h.BuildKey != rig.Library.Key {
			continue
		}
		revision, err := r.ws.Store.Revision(ctx, h.RevisionID)
		if err != nil {
			return now, with, err
		}
		others = append(others, harness.Measured{Revision: revision, Totals: h.Coverage})
	}
	if len(others) == 0 {
		return campaign.Coverage.V, own, nil
	}
	with, err = rig.Together(ctx, profile, own.Totals(), others)
	return campaign.Coverage.V, with, err
}

// Survey replays a harness's corpus with the checks that are too slow to fuzz with, and hands triage what they find.
func (r Roster) Survey(ctx context.Context, harnessID int) error {
	defer r.turn(harnessID)()
	h, rig, err := r.inUse(ctx, harnessID)
	if err != nil {
		return err
	}
	suspects, unrun, err := rig.Survey(ctx)
	if err == nil && unrun > 0 {
		err = r.ws.FallShort(ctx, workspace.UnrunInputs, fmt.Sprintf("%d inputs of %s were not checked for misaligned and stray pointers, which took too long", unrun, h.Name))
	}
	return errors.Join(err, r.suspect(ctx, rig.Revision.ID, 0, finding.FromReplay, suspects))
}
