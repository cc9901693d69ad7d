// Package docket keeps a workspace's findings. The running is done below, by triage, replay,
// regression and patch, which store nothing; each of their steps is recorded here in one
// transaction, so work that is cut off can be finished later.
package docket

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"harrow/internal/base/progress"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/triage"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/api"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
	"harrow/internal/usage/contract"
)

// batchSize is how many suspects of one revision are screened together.
const batchSize = 100

// Docket is the findings of a workspace that is locked and equipped.
type Docket struct{ ws *workspace.Workspace }

// Of returns a workspace's docket.
func Of(ws *workspace.Workspace) Docket { return Docket{ws} }

// turn keeps the findings from changing under the caller.
func (d Docket) turn() (end func()) { return d.ws.Turn("findings") }

func (d Docket) ledger(ctx context.Context) (l *triage.Ledger, err error) {
	l = &triage.Ledger{BuildKey: d.ws.BuildKey(), Snapshot: d.ws.Snapshot}
	campaign, err := store.OrZero(d.ws.Store.LastCampaign(ctx))
	if err != nil {
		return nil, err
	}
	// What is found between campaigns must not be old news to the next one's gate.
	if l.Campaign = campaign.ID; campaign.State != store.Running || campaign.Snapshot.V.Digest != d.ws.Snapshot.Digest {
		l.Campaign++
	}
	if l.Findings, err = d.ws.Store.Findings(ctx); err != nil {
		return nil, err
	}
	l.Facts, err = d.ws.Store.Facts(ctx)
	return l, err
}

func (d Docket) bench(ctx context.Context, findings []finding.Finding) (b *replay.Bench, err error) {
	b = &replay.Bench{Findings: slices.Clone(findings)}
	if b.Library, err = d.ws.Library(ctx); err != nil {
		return nil, err
	}
	admitted, err := d.ws.Store.AdmittedHarnesses(ctx)
	for _, h := range admitted {
		revision, err := d.ws.Store.Revision(ctx, h.RevisionID)
		if err != nil {
			return nil, err
		}
		b.InUse = append(b.InUse, revision)
	}
	return b, err
}

func (d Docket) contract(ctx context.Context) (*api.Index, *contract.Model, error) {
	index, err := d.ws.Index(ctx)
	if err != nil {
		return nil, nil, err
	}
	model, err := d.ws.Model(ctx)
	return index, model, err
}

func (d Docket) record(ctx context.Context, step triage.Step) error {
	err := d.ws.Store.Atomically(ctx, func(q *store.Queries) (err error) {
		if step.Rechecked {
			err = q.ForgetDismissedSuspects(ctx)
		}
		for _, f := range step.Findings {
			err = errors.Join(err, q.SaveFinding(ctx, f, step.Facts))
		}
		for _, v := range step.Diverted {
			suspect := store.AddSuspectParams{RevisionID: v.Revision.ID, Origin: finding.FromReplay, Hash: corpus.Name(v.Input), Input: append([]byte{}, v.Input...)}
			err = errors.Join(err, q.AddSuspect(ctx, suspect))
		}
		return errors.Join(err, q.HitVariant(ctx, step.Hit), q.DismissSuspect(ctx, step.Settled), q.TreatAsHang(ctx, step.Hanging))
	})
	if err != nil || step.Note == "" {
		return err
	}
	return d.ws.Note(ctx, "", step.Note)
}

// begin returns a session on findings that have all met the current build. The caller has the turn.
func (d Docket) begin(ctx context.Context, again bool) (*triage.Session, error) {
	ledger, err := d.ledger(ctx)
	if err != nil {
		return nil, err
	}
	bench, err := d.bench(ctx, ledger.Findings)
	if err != nil {
		return nil, err
	}
	session := &triage.Session{Ledger: ledger, Contract: d.contract, Record: d.record}
	return session, session.Recheck(ctx, bench, again)
}

// Recheck replays every finding that has not met the current build yet or was left in doubt, with
// the revision of the harness that found it.
func (d Docket) Recheck(ctx context.Context) error {
	defer d.turn()()
	_, err := d.begin(ctx, true)
	return err
}

// Triage turns pending suspects into findings, each with the built-in rules' verdict. Once the
// budget is spent it finishes the suspect at hand and leaves the rest. A budget of 0 means all.
func (d Docket) Triage(ctx context.Context, budget time.Duration) error {
	return d.triage(ctx, budget, func(triage.Step) {})
}

func (d Docket) triage(ctx context.Context, budget time.Duration, settled func(triage.Step)) error {
	defer d.turn()()
	session, err := d.begin(ctx, false)
	if err != nil {
		return err
	}
	pending, err := d.ws.Store.CountPendingSuspects(ctx)
	if pending == 0 || err != nil {
		return err
	}
	task := progress.Begin(ctx, "triaging failing inputs", int(pending))
	defer task.End()
	session.Record = func(ctx context.Context, step triage.Step) error {
		if step.Settled != 0 {
			task.Part("")()
			settled(step)
		}
		return d.record(ctx, step)
	}
	if budget > 0 {
		session.Deadline = time.Now().Add(budget)
	}
	r := run{d, session, map[int]bool{}}
	// Revisions take turns, so that one's flood does not keep another waiting.
	for busy := true; busy; {
		if busy, err = r.eachRevision(ctx, r.crashes); err != nil {
			return err
		}
	}
	_, err = r.eachRevision(ctx, r.hangs)
	return err
}

// run is one call of Triage.
type run struct {
	Docket
	session *triage.Session
	dead    map[int]bool // revisions that did not start; their suspects wait for the next run
}

// eachRevision gives every revision with suspects a turn, and reports whether any had work.
func (r run) eachRevision(ctx context.Context, turn func(context.Context, harness.Revision) (bool, error)) (busy bool, err error) {
	ids, err := r.ws.Store.SuspectedRevisions(ctx)
	if err != nil {
		return false, err
	}
	for _, id := range ids {
		if r.dead[id] || !r.session.Affords(0) {
			continue
		}
		revision, err := r.ws.Store.Revision(ctx, id)
		if err != nil {
			return false, err
		}
		worked, err := turn(ctx, revision)
		if err = r.tolerate(ctx, revision, err); err != nil {
			return false, err
		}
		busy = busy || worked
	}
	return busy, nil
}

// tolerate keeps a revision that cannot run from stopping the others, and tells the user.
func (r run) tolerate(ctx context.Context, revision harness.Revision, err error) error {
	if _, dead := errors.AsType[*driver.StartError](err); dead {
		r.dead[revision.ID] = true
		return r.ws.Note(ctx, revision.Harness, "triage puts some failing inputs off, since "+err.Error())
	}
	if !replay.Unbuilt(err) {
		return err
	}
	dropped, err := r.ws.Store.DismissSuspects(ctx, revision.ID)
	if err != nil {
		return err
	}
	return r.ws.Note(ctx, revision.Harness, fmt.Sprintf("triage drops %d failing inputs, whose harness no longer builds", dropped))
}

func (r run) crashes(ctx context.Context, revision harness.Revision) (bool, error) {
	suspects, err := r.ws.Store.PendingCrashes(ctx, revision.ID, batchSize)
	if err != nil || len(suspects) == 0 {
		return false, err
	}
	rig, err := r.ws.Rig(ctx, revision)
	if err != nil {
		return false, err
	}
	return true, r.session.Sort(ctx, rig, suspects)
}

func (r run) hangs(ctx context.Context, revision harness.Revision) (bool, error) {
	suspects, err := r.ws.Store.PendingHangs(ctx, revision.ID)
	for _, suspect := range suspects {
		if err != nil || !r.session.Affords(0) {
			break
		}
		var rig harness.Rig
		if rig, err = r.ws.Rig(ctx, revision); err == nil {
			err = r.session.Hang(ctx, rig, suspect)
		}
	}
	return len(suspects) > 0, err
}

// Reproduction is how a finding's input ended.
type Reproduction struct {
	Failed bool   `json:"failed"`
	Same   bool   `json:"same"` // with the finding's own fault
	Log    string `json:"log"`
}

// Repro runs a finding's input on the current build, and returns the sanitizer's output.
func (d Docket) Repro(ctx context.Context, id finding.ID) (Reproduction, error) {
	f, bench, err := d.onBench(ctx, id)
	if err != nil {
		return Reproduction{}, err
	}
	switch seen, err := bench.Seek(ctx, f.Lead()); {
	case err != nil:
		return Reproduction{}, fmt.Errorf("running the harness that found %s: %w", id, err)
	case seen.Own != nil:
		return Reproduction{true, true, seen.Own.Log}, nil
	case len(seen.Others) > 0:
		return Reproduction{true, false, seen.Others[len(seen.Others)-1].Log}, nil
	}
	return Reproduction{}, nil
}

// onBench returns one finding, and a bench with them all.
func (d Docket) onBench(ctx context.Context, id finding.ID) (finding.Finding, *replay.Bench, error) {
	f, err := d.ws.Store.Finding(ctx, id)
	if err != nil {
		return f, nil, err
	}
	all, err := d.ws.Store.Findings(ctx)
	if err != nil {
		return f, nil, err
	}
	bench, err := d.bench(ctx, all)
	return f, bench, err
}
