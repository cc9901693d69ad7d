package report

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/harness"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// Finding is the whole report on one bug. All its text is untrusted. Everything was measured
// or derived by rules, except Model, and the patches and regression test that name a model.
type Finding struct {
	Row
	Project string `json:"project"`
	State   Prose  `json:"state"` // its status in a sentence, with the commit

	Rules Analysis  `json:"rules"`           // the built-in rules', always there
	Model *Analysis `json:"model,omitempty"` // a model's; its verdict is then the Row's

	Excerpts    []finding.Excerpt  `json:"excerpts"`
	Path        []Call             `json:"path"` // from the harness down to the fault
	Reliability Prose              `json:"reliability"`
	Reproducer  Reproducer         `json:"reproducer"`
	Variants    []Variant          `json:"variants"` // the leading one first
	Patches     []Patch            `json:"patches"`  // newest first; each needs human review
	Related     []finding.ID       `json:"related"`  // likely duplicates: one patch mends them and this
	Regression  finding.Regression `json:"regression"`
	Log         string             `json:"log"`

	revision harness.Revision
	kind     sanitizer.Kind
}

// Analysis is an explanation and a verdict.
type Analysis struct {
	Author         string             `json:"author,omitempty"`
	Verdict        finding.Verdict    `json:"verdict"`
	Confidence     finding.Confidence `json:"confidence"`
	Evidence       []Prose            `json:"evidence"`
	RootCause      Prose              `json:"root_cause"`
	Reachability   Prose              `json:"reachability"`
	Exploitability Prose              `json:"exploitability"`
	Citations      []finding.Citation `json:"citations,omitempty"`
}

// Call is a frame on the way to the fault.
type Call struct {
	sanitizer.Frame
	Code    string `json:"code,omitempty"`    // its line, if that is known
	Repeats bool   `json:"repeats,omitempty"` // it is part of a recursion, which is listed once
}

// Variant is one way to the fault.
type Variant struct {
	Harness  string          `json:"harness"`
	Entry    string          `json:"entry"` // the function that the harness called
	Class    sanitizer.Class `json:"bug_class"`
	Position string          `json:"position"`
	Size     int             `json:"size"` // of the input
	Hits     int             `json:"hits"` // inputs that went this way
}

// Patch is a diff and what its checks said.
type Patch struct {
	Author    string          `json:"author"` // a model, or empty for the user
	Diff      string          `json:"diff"`
	Passed    bool            `json:"passed"`
	Checks    []finding.Check `json:"checks"`
	AlsoMends []finding.ID    `json:"also_mends"`
}

// Load returns the report on one finding. The error wraps store.ErrNoFinding if there is none.
func Load(ctx context.Context, ws *workspace.Workspace, id finding.ID) (*Finding, error) {
	f, err := ws.Store.Finding(ctx, id)
	if err != nil {
		return nil, err
	}
	campaign, err := store.OrZero(ws.Store.LastCampaign(ctx))
	if err != nil {
		return nil, err
	}
	patches, err := ws.Store.Patches(ctx)
	if err != nil {
		return nil, err
	}
	variants, err := ws.Store.FindingVariants(ctx, id)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(variants, func(v store.Variant) bool { return v.ID == f.VariantID })
	lead := variants[at]
	revision, err := ws.Store.Revision(ctx, lead.RevisionID)
	if err != nil {
		return nil, err
	}
	r := &Finding{
		Row: newRow(ws, campaign, f, &lead.Crash.V), Project: ws.Name, State: state(f), Rules: analysis(f.ByRules.V),
		revision: revision, kind: lead.Crash.V.Kind(),
		Excerpts: shown(lead.Excerpts.V), Path: path(lead), Reliability: reliability(lead.Trials.V.Trials),
		Reproducer: reproducer(revision.Layout, lead.Input), Regression: f.Regression.V, Log: lead.Log,
		Patches: []Patch{}, Related: []finding.ID{},
	}
	if f.Judgement.V.Author != "" {
		r.Model = new(analysis(f.Judgement.V))
	}
	r.addPatches(patches)
	for _, v := range slices.Insert(slices.Delete(variants, at, at+1), 0, lead) {
		name, err := ws.Store.HarnessOfRevision(ctx, v.RevisionID)
		if err != nil {
			return nil, err
		}
		entry, _, _ := v.Crash.V.Stack.Entry()
		r.Variants = append(r.Variants, Variant{name, entry.Function, v.Crash.V.Class, v.Crash.V.Site().Position(), len(v.Input), v.Hits})
	}
	return r, nil
}

func (r *Finding) addPatches(all []store.Patch) {
	for _, p := range slices.Backward(all) {
		if p.FindingID == r.ID {
			r.Patches = append(r.Patches, Patch{p.Author, p.Diff, p.Passed, p.Checks.V, p.AlsoMends.V})
		}
		if mended := append([]finding.ID{p.FindingID}, p.AlsoMends.V...); p.Passed && slices.Contains(mended, r.ID) {
			r.Related = append(r.Related, slices.DeleteFunc(mended, func(id finding.ID) bool { return id == r.ID })...)
		}
	}
	slices.Sort(r.Related)
	r.Related = slices.Compact(r.Related)
}

func analysis(a finding.Analysis) Analysis {
	shown := Analysis{
		Author: a.Author, Verdict: a.Verdict, Confidence: a.Confidence, Citations: a.Citations,
		RootCause: Prose(a.RootCause), Reachability: Prose(a.Reachability), Exploitability: Prose(a.Exploitability),
	}
	for _, fact := range a.Evidence {
		shown.Evidence = append(shown.Evidence, Prose(fact))
	}
	return shown
}

func state(f store.Finding) Prose {
	source := "the source as last fetched"
	if snapshot := f.Snapshot.V; snapshot.Commit != "" {
		source = fmt.Sprintf("commit `%.12s`", snapshot.Commit)
		if snapshot.Dirty {
			source += " with uncommitted changes"
		}
	}
	sentence := "Open: it fails on " + source + "."
	switch {
	case f.Status == finding.Fixed:
		sentence = "Fixed: it no longer fails as of " + source + "."
	case f.Status == finding.Duplicate && f.Class == sanitizer.Leak:
		sentence = fmt.Sprintf("A duplicate of %s: in the same call, both lose an object that one line allocates.", f.DuplicateOf)
	case f.Status == finding.Duplicate:
		sentence = fmt.Sprintf("A duplicate of %s: both use a block that is allocated and freed at the same places.", f.DuplicateOf)
	case f.Verdict == finding.NonReproducible:
		sentence = "Open: it failed while fuzzing " + source + "."
	case f.Note != "":
		sentence = "Open: it last failed on " + source + "."
	}
	return Prose(strings.TrimSpace(sentence + " " + f.Note))
}

func reliability(t finding.Trials) Prose {
	return Prose(fmt.Sprintf("It failed in %d of %d runs, each in a fresh process.", t.Failures, t.Runs))
}

// shown leaves out the single lines that only serve the path.
func shown(excerpts []finding.Excerpt) []finding.Excerpt {
	return slices.DeleteFunc(slices.Clone(excerpts), func(e finding.Excerpt) bool { return e.Role == finding.Passes })
}

// path lists the frames outermost first. Of a deep recursion it lists each place once.
func path(v store.Variant) []Call {
	const shallow = 12
	calls, frames := []Call{}, v.Crash.V.Stack.Of(sanitizer.Project, sanitizer.Harness)
	for _, frame := range slices.Backward(frames) {
		i := slices.IndexFunc(calls, func(c Call) bool { return c.Position() == frame.Position() && c.Function == frame.Function })
		if i >= 0 && len(frames) > shallow {
			calls[i].Repeats = true
			continue
		}
		call := Call{Frame: frame}
		for _, e := range v.Excerpts.V {
			if e.File == frame.File && e.Mark == frame.Line {
				call.Code = strings.TrimSpace(e.Lines[e.Mark-e.First])
			}
		}
		calls = append(calls, call)
	}
	return calls
}
