package triage

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/crash/replay"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/cover"
)

// The bounds of the search for one specimen's original.
const (
	maxPairs      = 5  // experiments on two findings
	maxCandidates = 96 // changed inputs in one experiment
	maxLooks      = 3  // runs with symbols, or with coverage
	// maxSearch ends it where inputs are slow. The finding then stands alone.
	maxSearch = 15 * time.Second
)

// kin is an open finding that has the cause of a new one. The zero value is none.
type kin struct {
	original finding.Finding
	by       finding.Kinship
}

// relate returns the findings that change when a new one is entered. Duplicates are counted
// nowhere, so the graver of two is the original; the bug is no newer for that.
func (l *Ledger) relate(f finding.Finding, k kin) []finding.Finding {
	old := k.original
	switch {
	case k.by == "":
		return []finding.Finding{f}
	case !graver(f, old):
		f.Status, f.DuplicateOf, f.Kinship = finding.Duplicate, old.ID, k.by
		return []finding.Finding{f}
	case graver(old, f), old.Ruling != finding.Ruling{}: // each is worse in a way, or the user has spoken of the old one
		return []finding.Finding{f}
	}
	f.OpenedIn = old.OpenedIn
	old.Status, old.DuplicateOf, old.Kinship = finding.Duplicate, f.ID, k.by
	changed := []finding.Finding{f, old}
	for _, other := range l.Findings {
		if other.Status == finding.Duplicate && other.DuplicateOf == old.ID {
			other.DuplicateOf = f.ID
			changed = append(changed, other)
		}
	}
	return changed
}

// graver reports whether one finding is worse than another by its verdict or by its severity.
func graver(f, other finding.Finding) bool {
	return f.Verdict.Rank() < other.Verdict.Rank() || f.Severity.Rank() > other.Severity.Rank()
}

// released returns, reopened, the duplicates that their originals no longer stand for: they have
// outlived them, or have become the graver.
func (l *Ledger) released() (reopened []finding.Finding) {
	for _, f := range l.Findings {
		if f.Status == finding.Duplicate && slices.ContainsFunc(l.Findings, func(o finding.Finding) bool {
			return o.ID == f.DuplicateOf && (o.Status == finding.Fixed || f.Kinship != finding.UsersWord && (o.Verdict == finding.HarnessBug || graver(f, o)))
		}) {
			f.Status, f.DuplicateOf, f.Kinship = finding.Open, 0, ""
			reopened = append(reopened, f)
		}
	}
	return reopened
}

// Changed enters a finding that has been judged anew, and returns what is to be stored, in that order:
// itself, and the duplicates that this reopens.
func (l *Ledger) Changed(f finding.Finding) []finding.Finding {
	l.put(f)
	return append([]finding.Finding{f}, l.released()...)
}

// trusting returns an open finding that needs compiled code, if these facts say that a new one does.
func (l *Ledger) trusting(facts *judge.Facts) kin {
	for _, f := range l.Findings {
		if facts.Has(judge.CompiledCode) && f.Status == finding.Open && f.Verdict == finding.NeedsInvestigation && l.Facts[f.LeadID].Has(judge.CompiledCode) {
			return kin{f, finding.SameTrust}
		}
	}
	return kin{}
}

// kinOf looks for an open finding that faults elsewhere for the specimen's reason.
func (s *Session) kinOf(ctx context.Context, sp *specimen) (kin, error) {
	limited, cancel := context.WithTimeout(ctx, maxSearch)
	defer cancel()
	pairs := 0
	for _, f := range slices.Backward(s.Findings) {
		if f.Status != finding.Open || f.Verdict.ClearsLibrary() || f.Lead().BuildKey != s.BuildKey || f.Lead().Oracle() != sp.Oracle() {
			continue
		}
		if lead := f.Lead(); len(f.Variants) == 1 && lead.Crash.WarnsOf(&sp.Crash) || sp.Crash.WarnsOf(&lead.Crash) {
			return kin{f, finding.SameAccess}, nil
		}
		for _, v := range f.On(s.BuildKey) {
			if v.Crash.SameDeadBlock(&sp.Crash) {
				return kin{f, finding.SameDeadBlock}, nil
			} else if v.Crash.SameKeeper(&sp.Crash) {
				return kin{f, finding.SameKeeper}, nil
			}
		}
		for _, by := range proposed(f.Lead(), sp.Variant) {
			if pairs++; pairs > maxPairs || limited.Err() != nil {
				break
			}
			if shown, err := sp.try(limited, by, f.Lead()); limited.Err() == nil && (shown || err != nil) {
				return kin{f, by}, err
			}
		}
	}
	return kin{}, ctx.Err()
}

// proposed returns the kinships that two variants' reports leave open. Two faults in one function
// are two, unless the end of one input causes both, or they are undefined behaviour with one value.
func proposed(a, b finding.Variant) (kinships []finding.Kinship) {
	one, another := &a.Crash, &b.Crash
	origin, _ := one.Stack.Origin()
	other, _ := another.Stack.Origin()
	family, sameSite, sameOrigin := one.Kind().Family, one.Site().Function == another.Site().Function, origin.Function == other.Function
	if family != another.Kind().Family || a.Earlier.Runs+b.Earlier.Runs > 0 || a.IsTrick() || b.IsTrick() || a.Oracle() != "" {
		return nil
	}
	sameBlock := family == sanitizer.Bounds && one.SameBlock(another)
	noBlock := one.Block == nil && another.Block == nil && one.Class == another.Class &&
		slices.Contains([]sanitizer.Family{sanitizer.Bounds, sanitizer.Null, sanitizer.Undefined}, family)
	if sameSite && family == sanitizer.Undefined && one.Class == another.Class && strings.ContainsAny(another.Message, "123456789") {
		kinships = append(kinships, finding.SameValues)
	}
	if sameBlock && (sameSite || sameOrigin) {
		kinships = append(kinships, finding.SameEnd)
	}
	if (sameBlock || noBlock) && (!sameSite || !sameOrigin || family == sanitizer.Undefined) {
		kinships = append(kinships, finding.SameBytes)
	}
	return kinships
}

// try runs the experiment that shows a kinship.
func (sp *specimen) try(ctx context.Context, by finding.Kinship, v finding.Variant) (bool, error) {
	rig := sp.subject.Rig
	if by != finding.SameValues {
		rig.Revision, rig.Hasty = v.Revision, v.Checked
	}
	rig.Known = slices.DeleteFunc(slices.Clone(sp.subject.Program.Known), func(place string) bool { return place == v.Crash.Check })
	subject, err := replay.On(ctx, rig)
	if err != nil {
		return false, err
	}
	other, own := &specimen{subject, v}, new(*sp)
	switch by {
	case finding.SameBytes:
		return sameBytes(ctx, own, other)
	case finding.SameValues: // on its way, the input meets the other's place with the very operands
		failures, err := subject.Run(ctx, sp.Input)
		return len(failures) > 0 && failures[0].Crash.Check == v.Crash.Check && failures[0].Crash.Message == sp.Crash.Message, err
	default:
	}
	if cut, err := own.meets(ctx, own.cuts(), &v.Crash); cut || err != nil {
		return cut, err
	}
	return other.meets(ctx, other.cuts(), &sp.Crash)
}

// cuts lists the input with its payload cut short, by little first.
func (sp *specimen) cuts() (inputs [][]byte) {
	payload, trailer := sp.Revision.Layout.Split(sp.Input)
	for n := len(payload) - 1; n >= 0 && len(inputs) < maxCandidates/4; n-- {
		inputs = append(inputs, slices.Concat(payload[:n], trailer))
	}
	return inputs
}

// meets reports whether one of the inputs, on the specimen's harness, ends in the wanted fault.
func (sp *specimen) meets(ctx context.Context, inputs [][]byte, wanted *sanitizer.Crash) (bool, error) {
	outcomes, err := sp.subject.Screen(ctx, inputs, false, patience*shrinkBudget)
	var seen []string
	for i, outcome := range outcomes {
		if !outcome.Failed() || replay.Parse(outcome).Class != wanted.Class || slices.Contains(seen, outcome.Bucket()) || len(seen) == maxLooks {
			continue
		}
		seen = append(seen, outcome.Bucket())
		failures, err := sp.subject.Run(ctx, inputs[i])
		if err != nil || len(failures) > 0 && failures[0].Crash.SameFault(wanted) {
			return err == nil, err
		}
	}
	return false, err
}

// takes gives the specimen another's payload, if it fails alike with that.
func (sp *specimen) takes(ctx context.Context, from *specimen) (bool, error) {
	payload, _ := from.Revision.Layout.Split(from.Input)
	_, trailer := sp.Revision.Layout.Split(sp.Input)
	input := slices.Concat(payload, trailer)
	fails, err := sp.fails(ctx, input)
	if fails {
		sp.Input = input
	}
	return fails, err
}

// sameBytes reports whether one change of a byte cures both inputs, while each still runs the line
// that faulted. Every over-read of the input faults the same block, and a fault may have none: for
// those, one payload must cause both.
func sameBytes(ctx context.Context, a, b *specimen) (bool, error) {
	shared, err := a.takes(ctx, b)
	if !shared && err == nil {
		shared, err = b.takes(ctx, a)
	}
	if err != nil || !shared && (a.Crash.Block == nil || a.Crash.OverrunsTheCallers()) {
		return false, err
	}
	one, _ := a.Revision.Layout.Split(a.Input)
	another, _ := b.Revision.Layout.Split(b.Input)
	edits := editsOf(one[:min(len(one), len(another))])
	for _, sp := range []*specimen{a, b} {
		if edits, err = sp.cures(ctx, edits); err != nil {
			return false, err
		}
	}
	// Changes of one byte that take as many edges likely go one way, and must not use up the looks.
	slices.SortStableFunc(edits, func(x, y edit) int { return cmp.Or(y.edges-x.edges, y.at-x.at) })
	edits = slices.CompactFunc(edits, func(x, y edit) bool { return x.at == y.at && x.edges == y.edges })
	for _, e := range edits[:min(maxLooks, len(edits))] {
		reaches, err := a.reaches(ctx, e)
		if reaches {
			reaches, err = b.reaches(ctx, e)
		}
		if reaches || err != nil {
			return reaches, err
		}
	}
	return false, nil
}

// edit sets one byte of a payload.
type edit struct {
	at    int
	value byte
	edges int // that the cured inputs take
}

func (e edit) of(input []byte) []byte {
	input = slices.Clone(input)
	input[e.at] = e.value
	return input
}

// editsOf lists changes that make a byte smaller, or else a plain one or a digit.
func editsOf(payload []byte) (edits []edit) {
	for _, change := range []func(byte) byte{
		func(byte) byte { return 0 }, func(byte) byte { return 1 }, func(b byte) byte { return b / 2 }, func(byte) byte { return '1' },
	} {
		for at, b := range slices.Backward(payload) {
			if e := (edit{at: at, value: change(b)}); e.value != b && len(edits) < maxCandidates && !slices.Contains(edits, e) {
				edits = append(edits, e)
			}
		}
	}
	return edits
}

// cures returns the edits with which the specimen passes.
func (sp *specimen) cures(ctx context.Context, edits []edit) (cures []edit, err error) {
	inputs := make([][]byte, len(edits))
	for i, e := range edits {
		inputs[i] = e.of(sp.Input)
	}
	outcomes, err := sp.subject.Paths(ctx, inputs)
	for i, outcome := range outcomes {
		if e := edits[i]; !outcome.Failed() {
			e.edges += len(outcome.Features)
			cures = append(cures, e)
		}
	}
	return cures, err
}

func (sp *specimen) reaches(ctx context.Context, e edit) (bool, error) {
	report, err := replay.Reach(ctx, sp.subject.Rig, e.of(sp.Input))
	return err == nil && !slices.ContainsFunc(sp.Crash.Stack.Way(), func(f sanitizer.Frame) bool {
		return report.At(cover.Place{File: f.File, Line: f.Line}).Hits == 0
	}), err
}
