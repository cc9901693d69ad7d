package finding

import (
	"cmp"
	"slices"
	"strings"

	"harrow/internal/crash/sanitizer"
)

// Ruling is what the user has said of a finding. No campaign changes it.
type Ruling struct {
	Accepted string  `json:"accepted,omitempty"` // why it will not be mended
	Verdict  Verdict `json:"verdict,omitempty"`  // in place of any other
	Reason   string  `json:"reason,omitempty"`   // for that verdict, or for its being a duplicate
}

// Ruled returns the finding with the verdict that is in force, and the severity that follows: the
// table's for a fault that outside bytes reach, and less where they do not.
func (f Finding) Ruled() Finding {
	f.Verdict, f.Severity = cmp.Or(f.Ruling.Verdict, f.Judgement.Verdict), new(f.Lead().Crash).Kind().Severity
	if f.Verdict.ClearsLibrary() {
		f.Severity = sanitizer.Low
	} else if f.Verdict == LibraryHardening {
		f.Severity = f.Severity.Lower()
	}
	return f
}

// Acceptance is an entry of a project's configuration, which accepts a finding in every workspace.
type Acceptance struct {
	Signature string `yaml:"signature" json:"signature"`
	// Line is the text of the faulting line. Without it, any other fault with the signature is accepted too.
	Line   string `yaml:"line,omitempty" json:"line,omitempty"`
	Reason string `yaml:"reason" json:"reason"`
}

// Matches reports whether the entry is about any of a finding's variants.
func (a Acceptance) Matches(f Finding) bool {
	signature := strings.TrimSpace(a.Signature)
	return slices.ContainsFunc(f.Variants, func(v Variant) bool {
		return (signature == f.Identity.String() || signature == v.Crash.Signature()) && (a.Line == "" || squeezed(a.Line) == squeezed(v.faultingLine()))
	})
}

// Acceptances returns entries that match a finding by whichever of its variants it is found again.
func (f Finding) Acceptances(reason string) (entries []Acceptance) {
	for _, v := range append([]Variant{f.Lead()}, f.Variants...) {
		if entry := (Acceptance{v.Crash.Signature(), v.faultingLine(), reason}); !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}

// AcceptedBy returns why a finding will not be mended, by the user's word or by one of the entries, or "".
func (f Finding) AcceptedBy(entries []Acceptance) string {
	if i := slices.IndexFunc(entries, func(a Acceptance) bool { return a.Matches(f) }); i >= 0 && f.Ruling.Accepted == "" {
		return strings.TrimSpace(entries[i].Reason)
	}
	return f.Ruling.Accepted
}

// faultingLine is empty where it is chance on which line a fault is caught.
func (v Variant) faultingLine() string {
	if v.Crash.Wanders() {
		return ""
	}
	return strings.ToValidUTF8(v.Code(v.Crash.Site()), "\uFFFD")
}

func squeezed(line string) string { return strings.Join(strings.Fields(line), "") }
