package report

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/harness"
	"harrow/internal/state/workspace"
)

// Finding is the whole report on one bug. All its text is untrusted. Everything was measured
// or derived by rules, except Model, and the patches and regression test that name a model.
type Finding struct {
	Row
	Project string `json:"project"`
	State   Prose  `json:"state"`             // its status in a sentence, with the commit
	History Prose  `json:"history,omitempty"` // what bisecting has shown

	Rules Analysis  `json:"rules"`           // the built-in rules', always there
	Model *Analysis `json:"model,omitempty"` // a model's; its verdict is then the Row's

	Excerpts    []finding.Excerpt  `json:"excerpts"`
	Path        []Call             `json:"path"` // from the harness down to the fault
	Reliability Prose              `json:"reliability"`
	Reproducer  Reproducer         `json:"reproducer"`
	Variants    []Variant          `json:"variants"` // the leading one first
	Patches     []Patch            `json:"patches"`  // newest first; each needs human review
	Related     []finding.ID       `json:"related"`  // likely duplicates: one edit mends them and this
	Regression  finding.Regression `json:"regression_test"`
	Log         string             `json:"log"`

	Stored finding.Finding `json:"-"`
	kind   sanitizer.Kind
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
	Harness    string          `json:"harness"`
	Entry      string          `json:"entry"` // the function that the harness called
	Class      sanitizer.Class `json:"bug_class"`
	Position   string          `json:"position"`
	Size       int             `json:"size"`             // of the input
	Hits       int             `json:"hits"`             // inputs that went this way
	File       string          `json:"file"`             // that holds its input, in the finding's folder
	Unseen     bool            `json:"unseen,omitempty"` // on the source on which the leading one last failed: it may pass, meet another fault or not build
	Path       []Call          `json:"path"`
	Reproducer Reproducer      `json:"reproducer"`
}

// Load returns the report on one finding. The error wraps store.ErrNoFinding if there is none.
func Load(ctx context.Context, ws *workspace.Workspace, id finding.ID) (*Finding, error) {
	f, err := ws.Store.Finding(ctx, id)
	if err != nil {
		return nil, err
	}
	p, err := projectOf(ctx, ws)
	if err != nil {
		return nil, err
	}
	patches, err := ws.Store.Patches(ctx)
	if err != nil {
		return nil, err
	}
	return p.finding(f, patches), nil
}

func (p project) finding(f finding.Finding, patches []finding.Patch) *Finding {
	lead := f.Lead()
	r := &Finding{
		Row: p.row(f), Project: p.ws.Name, State: state(f, p.accepted), History: History(f.Past), Rules: analysis(f.ByRules), Stored: f, kind: lead.Crash.Kind(),
		Excerpts: shown(lead), Path: path(lead), Reliability: reliability(lead),
		Reproducer: reproducer(lead.Revision.Layout, lead.Input), Regression: f.Regression, Log: lead.Log,
		Patches: []Patch{}, Related: []finding.ID{},
	}
	if f.Judgement.Author != "" {
		r.Model = new(analysis(f.Judgement))
	}
	r.addPatches(patches)
	for _, v := range leadFirst(f) {
		entry, _, _ := v.Crash.Stack.Entry()
		r.Variants = append(r.Variants, Variant{
			Harness: v.Revision.Harness, Entry: entry.Function, Class: v.Crash.Class, Position: v.Crash.Site().Position(), Size: len(v.Input), Hits: v.Hits,
			File: variantFile(f, v, inputFile), Unseen: v.BuildKey != lead.BuildKey, Path: path(v), Reproducer: reproducer(v.Revision.Layout, v.Input),
		})
	}
	return r
}

func leadFirst(f finding.Finding) []finding.Variant {
	lead := f.Lead()
	return slices.Insert(slices.DeleteFunc(slices.Clone(f.Variants), func(v finding.Variant) bool { return v.ID == lead.ID }), 0, lead)
}

// VariantPrefix starts the names of the files of all variants but the leading one.
const VariantPrefix = "variant-"

// variantFile names one of a variant's files. The leading variant's lie beside the report.
func variantFile(f finding.Finding, v finding.Variant, name string) string {
	if v.ID == f.Lead().ID {
		return name
	}
	return fmt.Sprintf("%s%d-%s", VariantPrefix, v.ID, name)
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

var kinships = map[finding.Kinship]string{
	finding.SameDeadBlock: "both use a block that is allocated and freed at the same places",
	finding.SameKeeper:    "both lose a block that is handed up to the same line",
	finding.SameAccess:    "one is the warning about a pointer on the very line where the other faults",
	finding.SameBytes:     "one change of one byte cures both inputs, while each still runs the line that faulted",
	finding.SameEnd:       "both run past the same block in one function, and the input of one, cut short, causes the other",
	finding.SameValues:    "one input meets both, in one function and with the same operands",
	finding.SameTrust:     "both seem to take compiled code that is not well formed, so one decision settles them: whether the library checks such code",
	finding.UsersWord:     "the user says so",
}

func state(f finding.Finding, accepted []finding.Acceptance) Prose {
	source := "the source as last fetched"
	if snapshot := f.Snapshot; snapshot.Commit != "" {
		source = fmt.Sprintf("commit `%.12s`", snapshot.Commit)
		if snapshot.Dirty {
			source += " with uncommitted changes"
		}
	}
	sentence := "Open: it fails on " + source + "."
	switch {
	case f.Status == finding.Fixed:
		sentence = "Fixed: it no longer fails as of " + source + "."
	case f.Status == finding.Duplicate:
		sentence = fmt.Sprintf("A duplicate of %s: %s. It reopens if it outlives that.", f.DuplicateOf, kinships[f.Kinship])
	case f.Verdict == finding.NonReproducible:
		sentence = "Open: it failed while fuzzing " + source + "."
	case f.Note != "":
		sentence = "Open: it last failed on " + source + "."
	}
	sentences := []string{sentence, f.Note}
	if f.Ruling.Verdict != "" {
		sentences = append(sentences, fmt.Sprintf("The user has overruled the verdict `%s`.", f.Judgement.Verdict))
	}
	if f.Ruling.Reason != "" && (f.Ruling.Verdict != "" || f.Kinship == finding.UsersWord) {
		sentences = append(sentences, fmt.Sprintf("The reason given: \"%s\".", f.Ruling.Reason))
	}
	if reason := f.AcceptedBy(accepted); reason != "" && f.Status != finding.Fixed {
		sentences = append(sentences, fmt.Sprintf("It is accepted, and fails no gate: \"%s\".", reason))
	}
	return Prose(strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " "))
}

func reliability(v finding.Variant) Prose {
	text := fmt.Sprintf("It failed in %d of %d runs, each in a fresh process", v.Trials.Failures, v.Trials.Runs)
	if n := v.Earlier.Runs; n > 0 {
		text += ", after " + english.Plural(n, "earlier input", "") + ". Alone it passes"
	}
	switch {
	case v.Crash.Failed != nil:
		text += fmt.Sprintf(", with the library's allocation number %d made to fail", v.Crash.Failed.Nth)
	case v.Oracle() == harness.Uninitialized:
		text += ". It shows only under MemorySanitizer"
	case v.Checked && v.Oracle() == "":
		text += ". It shows only without optimization and with UBSan's checks of pointers"
	}
	return Prose(text + ".")
}

// Scaffolding reports whether a frame is one of a generated harness's, which the test's calls stand for.
func Scaffolding(v finding.Variant, frame sanitizer.Frame) bool {
	generated := v.Revision.Layout.Grammar != nil || v.Revision.Layout.TrailerSize() > 0
	return frame.Owner == sanitizer.Harness && generated && v.Crash.Site().Owner == sanitizer.Project
}

// shown leaves out the single lines that only serve the path, and the scaffolding.
func shown(v finding.Variant) []finding.Excerpt {
	frames := slices.Concat(v.Crash.Stack, v.Crash.Allocated, v.Crash.Freed)
	return slices.DeleteFunc(slices.Clone(v.Excerpts), func(e finding.Excerpt) bool {
		return e.Role == finding.Passes || slices.ContainsFunc(frames, func(f sanitizer.Frame) bool { return f.File == e.File && Scaffolding(v, f) })
	})
}

// path lists the frames outermost first. Of a recursion it lists each place once. Of a harness it
// lists only the frames that call the library or fault.
func path(v finding.Variant) []Call {
	calls, frames := []Call{}, v.Crash.Stack.Of(sanitizer.Project, sanitizer.Harness)
	for at, frame := range slices.Backward(frames) {
		if Scaffolding(v, frame) || at > 0 && frame.Owner == sanitizer.Harness && frames[at-1].Owner == sanitizer.Harness {
			continue
		}
		if i := slices.IndexFunc(calls, func(c Call) bool { return c.Position() == frame.Position() && c.Function == frame.Function }); i >= 0 {
			calls[i].Repeats = true
		} else {
			calls = append(calls, Call{Frame: frame, Code: v.Code(frame)})
		}
	}
	return calls
}
