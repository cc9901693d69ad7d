// Package triage turns failing inputs into findings, one per bug, and keeps them true as the
// source changes. Every step ends in one transaction, so it may be killed at any moment.
//
// Most suspects repeat a known bug, and cost one run without symbols. Only one that goes a new
// way is symbolized, minimized, measured and judged.
package triage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/driver"
	"harrow/internal/library/build"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

const (
	batchSize = 100
	// Each hang costs a second to screen, so a few stand for all that a round found.
	hangsPerRun = 3
	// hangBudget is the least in which one hang can be screened and confirmed.
	hangBudget = driver.DefaultTimeout + time.Second
)

// Run turns pending suspects into findings, each with the built-in rules' verdict. Once the
// budget is spent it finishes the suspect at hand and leaves the rest. A budget of 0 means all.
func Run(ctx context.Context, ws *workspace.Workspace, budget time.Duration) error {
	defer ws.Turn("triage")()
	if err := recheck(ctx, ws); err != nil {
		return err
	}
	r := run{ws: ws, buckets: map[bucket]int{}, dead: map[int]bool{}}
	if budget > 0 {
		r.deadline = time.Now().Add(budget)
	}
	// Revisions take turns, so that one's flood does not keep another waiting.
	for busy := true; busy; {
		var err error
		if busy, err = r.eachRevision(ctx, r.crashes); err != nil {
			return err
		}
	}
	_, err := r.eachRevision(ctx, r.hangs)
	return err
}

// run is one call of Run.
type run struct {
	ws       *workspace.Workspace
	deadline time.Time      // zero for none
	buckets  map[bucket]int // the variant that each counts for; 0 for none
	dead     map[int]bool   // revisions that did not start; their suspects wait for the next run
}

// bucket holds failures that are alike without symbols.
type bucket struct {
	revision int
	key      string
}

// left returns the time that is left, which is 0 if there is no deadline.
func (r *run) left() time.Duration {
	if r.deadline.IsZero() {
		return 0
	}
	return max(time.Nanosecond, time.Until(r.deadline))
}

// affords reports whether that much time is left.
func (r *run) affords(cost time.Duration) bool {
	return r.deadline.IsZero() || time.Until(r.deadline) > cost
}

// eachRevision gives every revision with suspects a turn, and reports whether any had work.
func (r *run) eachRevision(ctx context.Context, turn func(context.Context, int) (bool, error)) (busy bool, err error) {
	ws := r.ws
	revisions, err := ws.Store.SuspectedRevisions(ctx)
	if err != nil {
		return false, err
	}
	for _, id := range revisions {
		if !r.affords(0) {
			return false, nil
		}
		if r.dead[id] {
			continue
		}
		worked, err := turn(ctx, id)
		if err = r.tolerate(ctx, id, err); err != nil {
			return false, err
		}
		busy = busy || worked
	}
	return busy, nil
}

// tolerate keeps a revision that cannot run from stopping the others, and tells the user.
func (r *run) tolerate(ctx context.Context, revisionID int, err error) error {
	ws := r.ws
	if _, dead := errors.AsType[*driver.StartError](err); dead {
		r.dead[revisionID] = true
		return ws.Note(ctx, "", "triage puts some failing inputs off, since "+err.Error())
	}
	if !unbuilt(err) {
		return err
	}
	dropped, err := ws.Store.DismissSuspects(ctx, revisionID)
	if err != nil {
		return err
	}
	return ws.Note(ctx, "", fmt.Sprintf("triage drops %d failing inputs, whose harness no longer builds", dropped))
}

// unbuilt reports whether an error is a harness that does not fit today's source.
func unbuilt(err error) bool {
	_, is := errors.AsType[*build.CompileError](err)
	return is
}

func (r *run) crashes(ctx context.Context, revisionID int) (bool, error) {
	suspects, err := r.ws.Store.PendingCrashes(ctx, revisionID, batchSize)
	if err != nil || len(suspects) == 0 {
		return false, err
	}
	return true, r.sort(ctx, revisionID, suspects)
}

func (r *run) hangs(ctx context.Context, revisionID int) (bool, error) {
	suspects, err := r.ws.Store.PendingHangs(ctx, revisionID, hangsPerRun)
	if err != nil || len(suspects) == 0 {
		return false, err
	}
	for i := range suspects {
		if !r.affords(hangBudget) {
			return true, nil
		}
		if err := r.sort(ctx, revisionID, suspects[i:i+1]); err != nil {
			return true, err
		}
	}
	return true, r.ws.Store.DismissHangs(ctx, revisionID)
}

// sort screens suspects of one revision, and settles each as far as the time allows.
func (r *run) sort(ctx context.Context, revisionID int, suspects []store.Suspect) error {
	subject, err := replay.Current(ctx, r.ws, revisionID)
	if err != nil {
		return err
	}
	// Half of the time is kept for what the screening turns up.
	outcomes, err := subject.Screen(ctx, inputsOf(suspects), true, (r.left()+1)/2)
	if err != nil {
		return err
	}
	known, err := load(ctx, r.ws)
	if err != nil {
		return err
	}
	var passed []store.Suspect
	for i, outcome := range outcomes {
		if !outcome.Failed() {
			passed = append(passed, suspects[i])
			continue
		}
		key, crash := bucket{revisionID, outcome.Bucket()}, replay.Parse(outcome)
		variant, settled := known.resembling(revisionID, crash)
		if !settled && !outcome.Leaked() { // a bucket only tells a run's first leak
			variant, settled = r.buckets[key]
		}
		plain := len(subject.Revision.Layout.Steps(suspects[i].Input)) == 0
		switch {
		case settled && (!plain || !known.lacksPlain(known.findingOf(variant))):
			err = settle(ctx, r.ws, suspects[i], variant)
		case !r.affords(0):
		case crash.Class == sanitizer.Timeout && suspects[i].Origin != store.FromHang:
			err = r.ws.Store.TreatAsHang(ctx, suspects[i].ID)
		default:
			// Once undefined behaviour has a finding it is passed, and these inputs may show what it hid.
			if r.buckets[key], err = investigate(ctx, r.ws, subject, known, suspects[i]); err != nil || crash.Check != "" {
				return err
			}
			known, err = load(ctx, r.ws)
		}
		if err != nil {
			return err
		}
	}
	return r.secondLook(ctx, subject, known, passed)
}

// secondLook settles suspects that ran clean. They meet undefined behaviour that has a finding
// by now, or were only slow, or do not fail every time.
func (r *run) secondLook(ctx context.Context, subject replay.Subject, known *ledger, suspects []store.Suspect) error {
	strict := subject
	strict.Program.Known = nil
	outcomes, err := strict.Screen(ctx, inputsOf(suspects), false, 0)
	if err != nil {
		return err
	}
	flaky := bucket{subject.Revision.ID, "clean"}
	for i, suspect := range suspects {
		crash := replay.Parse(outcomes[i])
		switch variant, seen := r.buckets[flaky]; {
		case crash.Check != "":
			err = settle(ctx, r.ws, suspect, known.passing(crash.Check))
		case outcomes[i].Failed() && crash.Class != sanitizer.Timeout:
			_, err = r.again(ctx, subject, suspect)
		case suspect.Origin != store.FromCrash:
			err = settle(ctx, r.ws, suspect, 0)
		case seen:
			err = settle(ctx, r.ws, suspect, variant)
		default:
			r.buckets[flaky], err = r.again(ctx, subject, suspect)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// again investigates a suspect against the findings as they are by now.
func (r *run) again(ctx context.Context, subject replay.Subject, suspect store.Suspect) (variantID int, err error) {
	known, err := load(ctx, r.ws)
	if err != nil {
		return 0, err
	}
	return investigate(ctx, r.ws, subject, known, suspect)
}

func inputsOf(suspects []store.Suspect) [][]byte {
	inputs := make([][]byte, len(suspects))
	for i, suspect := range suspects {
		inputs[i] = suspect.Input
	}
	return inputs
}

// settle dismisses a suspect, and counts it for a variant unless that is 0.
func settle(ctx context.Context, ws *workspace.Workspace, suspect store.Suspect, variantID int) error {
	return ws.Store.Atomically(ctx, func(q *store.Queries) error {
		return errors.Join(q.HitVariant(ctx, variantID), q.DismissSuspect(ctx, suspect.ID))
	})
}
