package triage

import (
	"cmp"
	"slices"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/library/source"
)

// The most variants that a finding keeps. More would tell a reader nothing, and each costs a minimization.
const (
	variantsPerRevision = 3
	variantsPerFinding  = 6
)

// Ledger is all of a project's findings. It says where a failure belongs, and runs nothing.
type Ledger struct {
	Findings []finding.Finding    // by ID
	Facts    map[int]*judge.Facts // of the variants that have been examined, by their IDs

	// What is current.
	BuildKey string
	Snapshot source.Snapshot
	Campaign int
}

func (l *Ledger) put(f finding.Finding) {
	at, known := slices.BinarySearchFunc(l.Findings, f.ID, func(f finding.Finding, id finding.ID) int { return cmp.Compare(f.ID, id) })
	if known {
		l.Findings[at] = f
	} else {
		l.Findings = slices.Insert(l.Findings, at, f)
	}
}

// open returns a new finding, which has no variant yet and is not entered.
func (l *Ledger) open(fault, side string) finding.Finding {
	f := finding.Finding{
		Heading:  finding.Heading{ID: 1, Status: finding.Open, OpenedIn: l.Campaign},
		Identity: finding.Identity{Fault: fault, Harness: side}, FoundIn: l.Campaign,
	}
	for _, other := range l.Findings {
		f.ID = max(f.ID, other.ID+1)
		if id := other.Identity; id.Fault == fault && id.Harness == side {
			f.Identity.Namesakes = max(f.Identity.Namesakes, id.Namesakes+1)
		}
	}
	return f
}

// with returns a finding with one more variant, which fails on the current build.
func (l *Ledger) with(f finding.Finding, v finding.Variant, facts *judge.Facts) finding.Finding {
	v.ID = 1
	for _, other := range l.Findings {
		for _, known := range other.Variants {
			v.ID = max(v.ID, known.ID+1)
		}
	}
	if facts != nil {
		l.Facts[v.ID] = facts
	}
	f.Variants = append(slices.Clone(f.Variants), v)
	return l.judged(l.failing(f))
}

// failing records that a finding fails on the current build, and reopens it if it was fixed.
func (l *Ledger) failing(f finding.Finding) finding.Finding {
	if f.Status == finding.Fixed {
		f.Status, f.DuplicateOf, f.Kinship, f.OpenedIn = finding.Open, 0, "", l.Campaign
	}
	f.CheckedAgainst, f.Snapshot, f.Note = l.BuildKey, l.Snapshot, ""
	if l.Snapshot.Commit != "" && !l.Snapshot.Dirty {
		f.Past = f.Past.With(l.Snapshot.Commit)
	}
	return f
}

// live returns all variants that fail on the current build.
func (l *Ledger) live() (variants []finding.Variant) {
	for _, f := range l.Findings {
		variants = append(variants, f.On(l.BuildKey)...)
	}
	return variants
}

// findingOf returns the finding of a variant's ID, or the zero value.
func (l *Ledger) findingOf(variantID int) finding.Finding {
	for _, f := range l.Findings {
		if slices.ContainsFunc(f.Variants, func(v finding.Variant) bool { return v.ID == variantID }) {
			return f
		}
	}
	return finding.Finding{}
}

// lacksPlain reports whether an input that chooses no calls could change a finding's verdict.
func (l *Ledger) lacksPlain(f finding.Finding) bool {
	live := f.On(l.BuildKey)
	return f.Verdict != finding.Vulnerability && len(live) > 0 && !slices.ContainsFunc(live, func(v finding.Variant) bool { return v.Trials.Steps == 0 })
}

// mayHide reports whether a finding is misuse that no lesson will stop, on a line of the library for
// which no bug is known. A hang takes too long to examine again.
func (l *Ledger) mayHide(f finding.Finding) bool {
	if f.ByRules.Verdict != finding.HarnessBug {
		return false
	}
	v := f.Lead()
	librarys, _ := l.owner(v, "")
	return v.Revision.Layout.TrailerSize() == 0 && v.Crash.Site().Owner == sanitizer.Project && v.Crash.Class != sanitizer.Timeout && len(librarys.On(l.BuildKey)) == 0
}

// resembling finds the variant that a crash without symbols repeats. Of several leaks each must be
// a variant's own, or be lost together with it here as it was there.
func (l *Ledger) resembling(subject replay.Subject, crash sanitizer.Crash) (variantID int, ok bool) {
	shown := slices.DeleteFunc(l.live(), func(v finding.Variant) bool {
		return v.Revision.ID != subject.Revision.ID || v.Checked != subject.Hasty || len(v.Crash.Stack) == 0 || !v.Crash.Resembles(&crash)
	})
	for _, part := range crash.Split() {
		part.OtherLeaks = nil
		if !accompanies(shown, func(known sanitizer.Crash) bool { return known.Resembles(&part) }) {
			return 0, false
		}
	}
	return shown[0].ID, true
}

func accompanies(variants []finding.Variant, is func(sanitizer.Crash) bool) bool {
	return slices.ContainsFunc(variants, func(v finding.Variant) bool { return slices.ContainsFunc(v.Crash.Split(), is) })
}

// unexplained picks, of the blocks that one run lost, one that resembling would not account for.
func (l *Ledger) unexplained(failures []finding.Failure) finding.Failure {
	shown := slices.DeleteFunc(l.live(), func(v finding.Variant) bool {
		return !slices.ContainsFunc(failures, func(f finding.Failure) bool { return v.Crash.SameFault(&f.Crash) })
	})
	return failures[max(0, slices.IndexFunc(failures, func(f finding.Failure) bool {
		return !accompanies(shown, func(known sanitizer.Crash) bool { return known.SameFault(&f.Crash) })
	}))]
}

// passing returns the variant for whose sake a place of undefined behaviour is passed, or 0.
func (l *Ledger) passing(place string) int {
	for _, v := range l.live() {
		if place != "" && v.Crash.Check == place {
			return v.ID
		}
	}
	return 0
}

// sideOf returns the harness whose own bug a variant is, or "" for the library. Misuse may fault on
// the very line that a bug of the library does, and neither may hide the other or keep it from being fixed.
func sideOf(v finding.Variant, verdict finding.Verdict) string {
	if verdict.ClearsLibrary() || v.Crash.Site().Owner != sanitizer.Project {
		return v.Revision.Harness
	}
	return ""
}

// sameBug reports whether two variants of one build are one finding's. A file's tricks of one kind are.
func sameBug(a, b finding.Variant) bool {
	if a.Trials.Neglect.Tried > 0 && b.Trials.Neglect.Tried > 0 {
		return true
	}
	if a.IsTrick() || b.IsTrick() {
		return a.Crash.Catcher() == b.Crash.Catcher() && a.Crash.Site().File == b.Crash.Site().File
	}
	return a.Crash.SameFault(&b.Crash)
}

// owner finds the finding that a failure belongs to, among one side's. One that fails there today
// comes before one that did on other source.
func (l *Ledger) owner(v finding.Variant, side string) (finding.Finding, bool) {
	today := func(known finding.Variant) bool { return known.BuildKey == l.BuildKey && sameBug(known, v) }
	before := func(known finding.Variant) bool {
		return known.BuildKey != l.BuildKey && replay.ReadsAlike(v.Failure, known.Failure)
	}
	for _, matches := range []func(finding.Variant) bool{today, before} {
		for _, f := range l.Findings {
			if f.Lead().Trials.Failures > 0 && sideOf(f.Lead(), f.ByRules.Verdict) == side && slices.ContainsFunc(f.Variants, matches) {
				return f, true
			}
		}
	}
	return finding.Finding{}, false
}

// anyOwner is owner for a failure that has not been judged.
func (l *Ledger) anyOwner(v finding.Variant) (finding.Finding, bool) {
	if f, known := l.owner(v, ""); known {
		return f, true
	}
	return l.owner(v, v.Revision.Harness)
}

// covering returns the variant that makes another one for this failure needless, or 0. Short of a
// vulnerability, each revision gets its say: its misuse is to be corrected, and plainer use
// would change the verdict.
func (l *Ledger) covering(f finding.Finding, sp *specimen, plain bool) (variantID int) {
	// Only a variant makes a place of undefined behaviour known.
	if sp.Crash.Passable() && !slices.Contains(sp.subject.Program.Known, sp.Crash.Check) || plain && l.lacksPlain(f) {
		return 0
	}
	rivals, most := f.On(l.BuildKey), variantsPerFinding
	if f.Verdict != finding.Vulnerability {
		rivals, most = slices.DeleteFunc(rivals, func(v finding.Variant) bool { return v.Revision.ID != sp.Revision.ID }), variantsPerRevision
	}
	for _, v := range rivals {
		if wayOf(&v.Crash) == wayOf(&sp.Crash) {
			return v.ID
		}
	}
	if len(rivals) >= most {
		return rivals[0].ID
	}
	return 0
}

// way is what sets a finding's variants apart.
type way struct {
	class                sanitizer.Class
	access               sanitizer.Access
	entry, caller, freer string
}

func wayOf(crash *sanitizer.Crash) way {
	entry, _, _ := crash.Stack.Entry()
	freer, _, _ := crash.Freed.Entry()
	w := way{class: crash.Class, access: crash.Access, entry: entry.Function, freer: freer.Function}
	if crash.Wanders() {
		return w
	}
	if frames, own := crash.Stack.Of(sanitizer.Project), len(crash.Stack.Way()); len(frames) > own {
		w.caller = frames[own].Position()
	}
	return w
}
