package roster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"harrow/internal/base/ctext"
	"harrow/internal/base/hint"
	"harrow/internal/crash/experiment"
	"harrow/internal/crash/judge"
	"harrow/internal/crash/replay"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/dict"
	"harrow/internal/fuzz/driver"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/api"
	"harrow/internal/usage/example"
)

// The bounds on widening an example.
const (
	maxInlets   = 6        // each takes a link
	maxTried    = 24       // of the seeds and samples
	maxSpoiled  = 64       // bytes of the first of them, one at a time
	longPayload = 16 << 10 // shows a buffer that only fits the literal
	maxJudged   = 4        // failures of different kinds
	trialBudget = time.Minute
)

// Widening is what became of an example.
type Widening struct {
	Trials  []Trial // the one that was chosen first
	Untried int     // inlets
	Draft   harness.Draft
	Misuse  *Misuse // if there is one, the draft is not fit to hand in
}

// Trial is an example with the payload at one inlet.
type Trial struct {
	example.Inlet
	Edges   int   // that some payloads take and others do not
	Unbuilt error // why it could not run

	draft    harness.Draft
	payloads [][]byte
}

// Misuse is a failure that experiments have shown to be the example's own fault.
type Misuse struct {
	Payload []byte
	Why     judge.Fact
	Log     string
}

// Widen makes a harness of a draft whose source is an example of use. It runs each place where the payload could go, and takes
// the one on which most depends. It changes nothing that is stored, and the result has yet to pass admission.
func (r Roster) Widen(ctx context.Context, name string, given harness.Draft) (w Widening, err error) {
	index, err := r.ws.Index(ctx)
	if err != nil {
		return w, err
	}
	if err := r.mayRun(given.Source, index); err != nil {
		return w, err
	}
	inlets, err := example.Widen(given.Source, given.Language, index.Functions)
	if err != nil {
		return w, err
	}
	samples, err := r.ws.Samples(ctx)
	if err != nil {
		return w, err
	}
	w.Untried = max(0, len(inlets)-maxInlets)
	for _, inlet := range inlets[:len(inlets)-w.Untried] {
		t, err := r.tryInlet(ctx, name, given, inlet, samples)
		if err != nil {
			return w, err
		}
		w.Trials = append(w.Trials, t)
	}
	slices.SortStableFunc(w.Trials, func(a, b Trial) int { return b.worth() - a.worth() })
	best := w.Trials[0]
	if best.Unbuilt != nil {
		return w, best.Unbuilt
	}
	w.Draft = best.draft
	w.Draft.Tokens = slices.Clone(given.Tokens)
	for _, t := range w.Trials[1:] { // such as the key that it looks up; a message can only fail, which counts as one edge
		if t.Edges > 1 && t.Kind == example.Text && len(t.Literal) <= dict.MaxLength {
			w.Draft.Tokens = append(w.Draft.Tokens, dict.Token(t.Literal))
		}
	}
	w.Misuse, err = r.vet(ctx, name, &w.Draft, best.payloads)
	return w, err
}

func (t Trial) worth() int {
	if t.Unbuilt != nil {
		return -1
	}
	return t.Edges
}

func (r Roster) mayRun(source string, index *api.Index) error {
	if !r.ws.Box.Protects() {
		return hint.Wrap(errors.New("no example is run with --no-sandbox, since it may write where its input says"), "write a harness")
	}
	names := slices.Collect(ctext.Identifiers(source))
	for _, f := range index.Functions {
		if !r.ws.Config.Functions.Wants(f.Name) && slices.Contains(names, api.Unqualified(f.Name)) {
			return fmt.Errorf("the example calls %s, which `functions` in harrow.yaml leaves out", f.Name)
		}
	}
	return nil
}

func (r Roster) subject(ctx context.Context, name string, code harness.Code) (replay.Subject, error) {
	rig, err := r.ws.Rig(ctx, harness.Harness{Name: name}.Revise(code))
	if err != nil {
		return replay.Subject{}, err
	}
	subject, err := replay.On(ctx, rig)
	subject.Program.Timeout = subject.Program.Limits.Slow()
	return subject, err
}

func (r Roster) tryInlet(ctx context.Context, name string, given harness.Draft, inlet example.Inlet, samples [][]byte) (t Trial, err error) {
	t = Trial{Inlet: inlet, draft: given}
	t.draft.Source, t.draft.Terms = inlet.Harness, harness.Terms{Terms: driver.Terms{Alone: inlet.Alone, Leaks: inlet.Quits}}
	switch inlet.Kind {
	case example.Text, example.Bytes:
		t.draft.Seeds = slices.Concat([][]byte{inlet.Literal}, given.Seeds)
	case example.File:
		if named, err := r.ws.ReadSource(string(inlet.Literal)); err == nil && len(named) <= corpus.MaxInput { // it need not be the project's
			t.draft.Seeds = slices.Concat([][]byte{named}, given.Seeds)
		}
	case example.Stream:
	}
	t.payloads = variations(slices.Concat(t.draft.Seeds, samples))
	subject, err := r.subject(ctx, name, t.draft.Code)
	if err == nil {
		var outcomes []driver.Outcome
		outcomes, err = subject.Paths(ctx, t.payloads)
		t.Edges = dependence(outcomes)
	}
	if _, dead := errors.AsType[*driver.StartError](err); dead || replay.Unbuilt(err) {
		t.Unbuilt, err = err, nil
	}
	return t, err
}

// variations returns some of the samples, and the first of them cut, spoiled and made long.
func variations(samples [][]byte) [][]byte {
	payloads := append(slices.Clone(samples[:min(len(samples), maxTried)]), []byte("a"))
	first := payloads[slices.IndexFunc(payloads, func(p []byte) bool { return len(p) > 0 })]
	places := min(len(first), maxSpoiled)
	for i := range places {
		spoiled := slices.Clone(first)
		spoiled[i*len(first)/places] ^= 1 // a name or a number mostly stays well-formed, and so gets as far as its use
		payloads = append(payloads, spoiled)
	}
	return append(payloads, nil, first[:len(first)/2], first[:len(first)-1], bytes.Repeat(first, 1+longPayload/len(first)))
}

// dependence counts the edges that some of the runs take and others do not. Failing counts as one.
func dependence(outcomes []driver.Outcome) (count int) {
	takers, clean := map[corpus.Feature]int{}, 0
	for _, o := range outcomes {
		if !o.Failed() {
			clean++
			for _, f := range o.Features {
				takers[f|corpus.Feature(corpus.Edges)]++
			}
		}
	}
	for _, runs := range takers {
		if runs < clean {
			count++
		}
	}
	if 0 < clean && clean < len(outcomes) {
		count++
	}
	return count
}

// vet asks whose fault each kind of failure is, since an example that is right for its literal may be wrong for other payloads.
// Its own leaks are excused. A payload that fails through no fault of the example's joins the seeds, and so goes to triage.
func (r Roster) vet(ctx context.Context, name string, draft *harness.Draft, payloads [][]byte) (*Misuse, error) {
	subject, err := r.subject(ctx, name, draft.Code)
	if err != nil {
		return nil, err
	}
	outcomes, err := subject.Screen(ctx, payloads, true, trialBudget)
	if err != nil {
		return nil, err
	}
	var passing [][]byte
	for i, o := range outcomes {
		if !o.Failed() {
			passing = append(passing, payloads[i])
		}
	}
	judged := map[string]bool{}
	for i, o := range outcomes {
		if !o.Failed() || o.Leaked() && draft.Terms.Leaks {
			continue
		}
		if bucket := o.Bucket(); !judged[bucket] && !o.TimedOut() && len(judged) < maxJudged {
			judged[bucket] = true
			misuse, err := r.blame(ctx, subject, experiment.Case{Input: payloads[i], Passing: passing})
			if err != nil || misuse != nil && !o.Leaked() {
				return misuse, err
			}
			if misuse != nil {
				draft.Terms.Leaks = true
				continue
			}
		}
		draft.Seeds = append(draft.Seeds, payloads[i])
	}
	return nil, nil
}

// blame returns nil unless the case's input fails, and by the harness's fault.
func (r Roster) blame(ctx context.Context, subject replay.Subject, c experiment.Case) (*Misuse, error) {
	failures, err := subject.Run(ctx, c.Input)
	if len(failures) == 0 || err != nil {
		return nil, err
	}
	c.Crash = failures[0].Crash
	if c.Index, err = r.ws.Index(ctx); err != nil {
		return nil, err
	}
	if c.Model, err = r.ws.Model(ctx); err != nil {
		return nil, err
	}
	facts, err := experiment.Examine(ctx, subject, c)
	if i := slices.IndexFunc(facts.Facts, judge.Fact.BlamesHarness); i >= 0 && err == nil {
		return &Misuse{c.Input, facts.Facts[i], failures[0].Log}, nil
	}
	return nil, err
}
