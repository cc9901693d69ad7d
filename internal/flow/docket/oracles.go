package docket

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"harrow/internal/base/progress"
	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/oracle"
	"harrow/internal/crash/triage"
	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
	"harrow/internal/usage/synth"
)

// Consult has an oracle search the corpora of the harnesses, and triages what it finds. Either budget may be 0 for no limit.
func (d Docket) Consult(ctx context.Context, o harness.Oracle, harnesses []harness.Harness, search, triage time.Duration) error {
	harnesses = slices.SortedStableFunc(slices.Values(harnesses), harness.WidestFirst)
	var samples []oracle.Sample
	for _, h := range harnesses {
		revision, err := d.ws.Store.Revision(ctx, h.RevisionID)
		if err != nil {
			return err
		}
		sample, err := d.sample(ctx, revision)
		if err != nil {
			return err
		}
		samples = append(samples, sample)
	}
	return d.consult(ctx, o, oracle.Request{Samples: samples, Budget: search}, triage, func(oracle.Lead, int) {})
}

func (d Docket) sample(ctx context.Context, revision harness.Revision) (sample oracle.Sample, err error) {
	if sample.Rig, err = d.ws.Rig(ctx, revision); err != nil {
		return sample, err
	}
	var files []sandbox.File
	if revision.Terms.Alone { // a new process for each input is slow, and under MemorySanitizer very slow
		files, err = sample.Rig.Core(ctx)
	} else {
		files, err = harness.Corpus(d.ws.Box, revision.Harness).Files()
	}
	if err == nil {
		sample.Inputs, err = corpus.Load(d.ws.Box, files)
	}
	return sample, err
}

// consult tells filed the variant that each lead counts for.
func (d Docket) consult(ctx context.Context, o harness.Oracle, request oracle.Request, budget time.Duration, filed func(oracle.Lead, int)) error {
	if len(request.Samples) == 0 {
		return nil
	}
	defer d.turn()()
	session, err := d.begin(ctx, false)
	if err != nil {
		return err
	}
	if request.Model, err = d.ws.Model(ctx); err != nil {
		return err
	}
	request.Author, request.Neglect = plan.Builtin, session.Neglect()
	defer progress.Begin(ctx, "looking for "+oracle.Purpose(o), 0).End()
	result, err := oracle.Search(ctx, o, request)
	for _, remark := range result.Remarks {
		err = errors.Join(err, d.ws.Note(ctx, "", remark))
	}
	if err != nil {
		return err
	}
	if budget > 0 {
		session.Deadline = time.Now().Add(budget)
	}
	return d.follow(ctx, session, o, result.Leads, filed)
}

func (d Docket) follow(ctx context.Context, session *triage.Session, o harness.Oracle, leads []oracle.Lead, filed func(oracle.Lead, int)) (err error) {
	left := 0
	for _, lead := range leads {
		if lead.Subject.Revision, err = d.stored(ctx, lead.Subject.Revision); err != nil {
			return err
		}
		variantID, err := session.Follow(ctx, lead)
		if err != nil {
			return err
		}
		if filed(lead, variantID); variantID == 0 {
			left++
		}
	}
	if left == 0 {
		return nil
	}
	return d.ws.FallShort(ctx, workspace.UntriagedInputs,
		fmt.Sprintf("%d inputs that show %s wait for the next campaign; a longer --fuzz-time allows more", left, oracle.Purpose(o)))
}

// stored keeps a harness that an oracle wrote, since a finding is replayed with it. It is never fuzzed.
func (d Docket) stored(ctx context.Context, revision harness.Revision) (kept harness.Revision, err error) {
	if revision.ID != 0 {
		return revision, nil
	}
	err = d.ws.Store.Atomically(ctx, func(q *store.Queries) error {
		h, err := q.AddHarness(ctx, harness.Generated, synth.Target{Name: revision.Harness, Why: "it checks a round trip"})
		if err != nil {
			return err
		}
		if kept, err = q.RevisionOf(ctx, h.ID, revision.Code); err != nil {
			return err
		}
		h.State, h.Reason, h.RevisionID, h.BuildKey = harness.Retired, "it only replays the other harnesses' payloads, to check a round trip", kept.ID, d.ws.BuildKey()
		return q.SaveStanding(ctx, h)
	})
	return kept, err
}

// tryOracles fills in the variant of each input that has none, and fails under an oracle. A file does not say
// which allocation is to fail, so it shows such a finding only if it is that one's own input.
func (d Docket) tryOracles(ctx context.Context, revision harness.Revision, inputs [][]byte, variants []int) error {
	sample, err := d.sample(ctx, revision)
	if err != nil {
		return err
	}
	for i, input := range inputs {
		if variants[i] == 0 {
			sample.Inputs = slices.Insert(sample.Inputs, 0, input)
		}
	}
	filed := func(lead oracle.Lead, variantID int) {
		for i, input := range inputs {
			payload, _ := revision.Layout.Split(input)
			if variants[i] == 0 && (bytes.Equal(input, lead.Input) || lead.Subject.Oracle == harness.RoundTrip && bytes.Equal(payload, lead.Input)) {
				variants[i] = variantID
			}
		}
	}
	for _, o := range slices.DeleteFunc(slices.Clone(harness.Oracles), func(o harness.Oracle) bool { return o == harness.Allocation }) {
		if err := d.consult(ctx, o, oracle.Request{Samples: []oracle.Sample{sample}}, 0, filed); err != nil {
			return err
		}
	}
	findings, err := d.ws.Store.Findings(ctx)
	for _, f := range findings {
		for _, v := range f.On(d.ws.BuildKey()) {
			if v.Oracle() == harness.Allocation && v.Revision.HarnessID == revision.HarnessID && f.Status != finding.Fixed {
				filed(oracle.Lead{Input: v.Input}, v.ID)
			}
		}
	}
	return err
}
