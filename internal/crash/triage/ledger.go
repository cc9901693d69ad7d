package triage

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// The most variants that a finding keeps. More would tell a reader nothing, and each costs a minimization.
const (
	variantsPerRevision = 3
	variantsPerFinding  = 6
)

// ledger is the findings as they are stored.
type ledger struct {
	buildKey string
	findings []store.Finding
	variants []store.Variant
}

func load(ctx context.Context, ws *workspace.Workspace) (*ledger, error) {
	findings, err := ws.Store.Findings(ctx)
	if err != nil {
		return nil, err
	}
	variants, err := ws.Store.Variants(ctx)
	return &ledger{ws.BuildKey(), findings, variants}, err
}

// of returns the finding that a variant belongs to.
func (l *ledger) of(v store.Variant) store.Finding {
	return l.findings[slices.IndexFunc(l.findings, func(f store.Finding) bool { return f.ID == v.FindingID })]
}

// findingOf returns the finding of a variant's ID, or the zero value.
func (l *ledger) findingOf(variantID int) store.Finding {
	if i := slices.IndexFunc(l.variants, func(v store.Variant) bool { return v.ID == variantID }); i >= 0 {
		return l.of(l.variants[i])
	}
	return store.Finding{}
}

// lacksPlain reports whether an input that chooses no calls could change a finding's verdict.
func (l *ledger) lacksPlain(f store.Finding) bool {
	live := l.live(l.all(f.ID))
	return f.Verdict != finding.Vulnerability && len(live) > 0 && !slices.ContainsFunc(live, func(v store.Variant) bool { return v.Trials.V.Steps == 0 })
}

// all returns a finding's variants.
func (l *ledger) all(id finding.ID) []store.Variant {
	return slices.DeleteFunc(slices.Clone(l.variants), func(v store.Variant) bool { return v.FindingID != id })
}

// live returns the variants that fail on the current build. Only their lines and addresses can be compared.
func (l *ledger) live(variants []store.Variant) []store.Variant {
	return slices.DeleteFunc(slices.Clone(variants), func(v store.Variant) bool { return v.BuildKey != l.buildKey })
}

// telling returns the variants that a finding is judged by.
func (l *ledger) telling(id finding.ID) []store.Variant {
	if live := l.live(l.all(id)); len(live) > 0 {
		return live
	}
	return l.all(id)
}

// resembling finds the variant that a crash without symbols repeats. Of several leaks, each must be known.
func (l *ledger) resembling(revisionID int, crash sanitizer.Crash) (variantID int, ok bool) {
	live := l.live(l.variants)
	for _, part := range slices.Backward(crash.Split()) {
		part.OtherLeaks = nil
		i := slices.IndexFunc(live, func(v store.Variant) bool {
			return v.RevisionID == revisionID && len(v.Crash.V.Stack) > 0 &&
				slices.ContainsFunc(v.Crash.V.Split(), func(known sanitizer.Crash) bool { return known.Resembles(&part) })
		})
		if i < 0 {
			return 0, false
		}
		variantID = live[i].ID
	}
	return variantID, true
}

// passing returns the variant for whose sake a place of undefined behaviour is passed, or 0.
func (l *ledger) passing(place string) int {
	for _, v := range l.live(l.variants) {
		if v.Crash.V.Check == place {
			return v.ID
		}
	}
	return 0
}

// suffix ends the signature of a harness's own bug. Misuse may fault on the very line that a bug
// of the library does, and neither may hide the other or keep it from being fixed.
func suffix(harness string) string { return fmt.Sprintf(" (harness %s)", harness) }

// owner finds the finding that a crash belongs to: among the library's if the suffix is empty,
// and else among that harness's.
func (l *ledger) owner(crash *sanitizer.Crash, suffix string) (store.Finding, bool) {
	if i := slices.IndexFunc(l.findings, func(f store.Finding) bool { return f.Signature == crash.Signature()+suffix }); i >= 0 {
		return l.findings[i], true
	}
	for _, v := range l.variants {
		f := l.of(v)
		if !strings.HasSuffix(f.Signature, suffix) || suffix == "" && strings.Contains(f.Signature, " (harness ") {
			continue
		}
		for _, known := range v.Crash.V.Split() {
			if known.Signature() == crash.Signature() || v.BuildKey == l.buildKey && known.SameFault(crash) {
				return f, true
			}
		}
	}
	return store.Finding{}, false
}

// cause finds an open finding with another fault of the same cause, or 0. Duplicates are not
// counted anywhere, so it must be at least as grave.
func (l *ledger) cause(crash *sanitizer.Crash, verdict finding.Verdict) finding.ID {
	for _, v := range l.live(l.variants) {
		f := l.of(v)
		asGrave := f.Verdict.Rank() <= verdict.Rank() && f.Severity.Rank() >= severity(crash, verdict).Rank()
		if f.Status == finding.Open && asGrave && !verdict.ClearsLibrary() && (v.Crash.V.SameCause(crash) || losesAlike(v, crash)) {
			return f.ID
		}
	}
	return 0
}

// losesAlike reports whether a leak loses what a variant does, in the same call of the harness. Blocks
// of one type count as alike; those of a general allocator may be anything.
func losesAlike(v store.Variant, crash *sanitizer.Crash) bool {
	known := &v.Crash.V
	if known.Class != sanitizer.Leak || crash.Class != sanitizer.Leak || known.Site().Position() != crash.Site().Position() || wayOf(known).entry != wayOf(crash).entry {
		return false
	}
	return slices.ContainsFunc(v.Excerpts.V, func(e finding.Excerpt) bool {
		at := e.Mark - e.First
		return e.File == known.Site().File && e.Mark == known.Site().Line && 0 <= at && at < len(e.Lines) && oneStruct.MatchString(e.Lines[at])
	})
}

var oneStruct = regexp.MustCompile(`alloc\w*\s*\((1,\s*)?sizeof|\bnew\s+[\w:]+\s*[(;{]`)

// covering returns the variant that makes another one for this crash needless. Short of a
// vulnerability, each revision gets its say: its misuse is to be corrected, and plainer use
// would change the verdict.
func (l *ledger) covering(f store.Finding, s *specimen, plain bool) (variantID int, ok bool) {
	crash, revisionID := &s.fault.Crash, s.Revision.ID
	// Only a variant makes a place of undefined behaviour known.
	if crash.Check != "" && !slices.Contains(s.Program.Known, crash.Check) || plain && l.lacksPlain(f) {
		return 0, false
	}
	live := l.live(l.all(f.ID))
	rivals := slices.DeleteFunc(slices.Clone(live), func(v store.Variant) bool { return v.RevisionID != revisionID })
	if f.Verdict == finding.Vulnerability {
		rivals = live
	}
	for _, v := range rivals {
		if wayOf(&v.Crash.V) == wayOf(crash) {
			return v.ID, true
		}
	}
	full := f.Verdict == finding.Vulnerability && len(live) >= variantsPerFinding ||
		f.Verdict != finding.Vulnerability && len(rivals) >= variantsPerRevision
	// Another line may be another bug, which must keep the finding open.
	if i := slices.IndexFunc(rivals, func(v store.Variant) bool { return wayOf(&v.Crash.V).line == wayOf(crash).line }); full && i >= 0 {
		return rivals[i].ID, true
	}
	return 0, false
}

// way is what sets a finding's variants apart.
type way struct {
	class                sanitizer.Class
	access               sanitizer.Access
	entry, caller, freer string
	line                 int
}

func wayOf(crash *sanitizer.Crash) way {
	entry, _, _ := crash.Stack.Entry()
	freer, _, _ := crash.Freed.Entry()
	w := way{class: crash.Class, access: crash.Access, entry: entry.Function, freer: freer.Function}
	if family := crash.Kind().Family; family == sanitizer.Recursion || family == sanitizer.Time || family == sanitizer.Memory {
		return w // where these are caught is chance
	}
	w.line = crash.Site().Line
	if frames := crash.Stack.Of(sanitizer.Project); len(frames) > 1 {
		w.caller = frames[1].Position()
	}
	return w
}
