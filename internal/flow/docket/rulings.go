package docket

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/triage"
)

// Waive marks a finding as not to be mended, or takes that back if the reason is "". It returns the
// entries of the configuration that say the same in every workspace.
func (d Docket) Waive(ctx context.Context, id finding.ID, reason string) (entries []finding.Acceptance, err error) {
	if _, err := d.ws.Store.Finding(ctx, id); err != nil {
		return nil, err
	}
	entries = []finding.Acceptance{}
	err = d.change(ctx, id, func(ledger *triage.Ledger, f finding.Finding) finding.Finding {
		f.Ruling.Accepted = strings.TrimSpace(reason)
		// Elsewhere one of its duplicates may be found first, and stand for it.
		for _, kin := range append([]finding.Finding{f}, ledger.Findings...) {
			if kin.ID != id && kin.DuplicateOf != id || f.Ruling.Accepted == "" {
				continue
			}
			for _, entry := range kin.Acceptances(f.Ruling.Accepted) {
				if !slices.Contains(entries, entry) {
					entries = append(entries, entry)
				}
			}
		}
		return f
	})
	return entries, err
}

// Mark is the user's word on what a finding is. The zero value takes an earlier one back.
type Mark struct {
	Verdict     finding.Verdict
	DuplicateOf finding.ID
	Reason      string
}

// Mark overrules a finding's verdict, or makes it the duplicate of another, in place of any earlier mark.
func (d Docket) Mark(ctx context.Context, id finding.ID, mark Mark) error {
	f, err := d.ws.Store.Finding(ctx, id)
	if err != nil {
		return err
	}
	if mark.Verdict != "" && mark.Verdict.Rank() < 0 {
		return fmt.Errorf("the verdict is %q, but must be one of %s", mark.Verdict, finding.Verdicts)
	}
	if mark.DuplicateOf != 0 {
		original, err := d.ws.Store.Finding(ctx, mark.DuplicateOf)
		switch {
		case err != nil:
			return err
		case original.ID == id:
			return errors.New("a finding is no duplicate of itself")
		case f.Status == finding.Fixed:
			return fmt.Errorf("%s is fixed already", id)
		case original.Status != finding.Open:
			return hint.Wrap(fmt.Errorf("%s is %s, so it stands for no other finding", original.ID, original.Status), "name an open finding as the original")
		}
	}
	return d.change(ctx, id, func(ledger *triage.Ledger, f finding.Finding) finding.Finding {
		f.Ruling.Verdict, f.Ruling.Reason = mark.Verdict, strings.TrimSpace(mark.Reason)
		if mark.DuplicateOf != 0 {
			f.Status, f.DuplicateOf, f.Kinship = finding.Duplicate, mark.DuplicateOf, finding.UsersWord
		} else if f.Kinship == finding.UsersWord {
			f.Status, f.DuplicateOf, f.Kinship = finding.Open, 0, ""
		}
		return f.Ruled()
	})
}

// IdleEntries says of each accepted entry of the configuration that no longer serves why that is.
func (d Docket) IdleEntries(ctx context.Context) (remarks []string, err error) {
	entries := d.ws.Accepted()
	if len(entries) == 0 {
		return nil, nil
	}
	findings, err := d.ws.Store.Findings(ctx)
	for _, entry := range entries {
		matched := slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return !entry.Matches(f) })
		if len(matched) == 0 {
			remarks = append(remarks, fmt.Sprintf("the accepted entry %q matches no finding; its bug may be gone or not found yet, or its line may have been edited", entry.Signature))
		} else if !slices.ContainsFunc(matched, func(f finding.Finding) bool { return f.Status != finding.Fixed }) {
			remarks = append(remarks, fmt.Sprintf("the accepted entry %q matches only %s, which is fixed; delete it, or it excuses that bug's return", entry.Signature, matched[0].ID))
		}
	}
	return remarks, err
}
