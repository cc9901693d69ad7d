package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"harrow/internal/fuzz/harness"
	"harrow/internal/fuzz/round"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
	"harrow/internal/state/store"
)

// ShortfallKind is a way in which a run can be incomplete. A part of the library that was not
// built has the kind of its build.Omission.
type ShortfallKind string

// The other kinds.
const (
	FallbackBuild   ShortfallKind = "fallback_build"
	UnfuzzedHarness ShortfallKind = "unfuzzed_harness"
	UnrunInputs     ShortfallKind = "unrun_inputs"
	UntriagedInputs ShortfallKind = "untriaged_inputs"
)

// Shortfall is something that should have been built, run or triaged, and was not. While there
// is one, the absence of findings assures nothing.
type Shortfall struct {
	Kind   ShortfallKind `json:"kind"`
	Detail string        `json:"detail"`
}

// FallShort tells the user what the campaign leaves undone, which makes it incomplete.
func (ws *Workspace) FallShort(ctx context.Context, kind ShortfallKind, detail string) error {
	return ws.Log(ctx, store.Action{Kind: store.Note, Reason: detail, Outcome: string(kind)})
}

// Explain says what was left out and why, and what would bring it in.
func Explain(omission build.Omission) string {
	return strings.TrimSuffix(omission.String()+"; "+omission.Cure, "; ")
}

// missing fills in what the last build left out, and what makes the last run incomplete. The
// summary, the JSON, the pages and the gate all go by it.
func (ws *Workspace) missing(ctx context.Context, status *Status, harnesses []harness.Harness, rounds []round.Round) error {
	status.Incomplete, status.LeftOut = []Shortfall{}, []build.Omission{}
	if library, err := ws.Library(ctx); err == nil {
		status.Incomplete, status.LeftOut = append(status.Incomplete, unbuilt(library)...), append(status.LeftOut, library.Omissions...)
	} else if !errors.Is(err, errNotBuilt) {
		return err
	}
	for _, h := range harnesses {
		if why := unfuzzed(h, status.Campaign, rounds); why != "" {
			status.Incomplete = append(status.Incomplete, Shortfall{UnfuzzedHarness, fmt.Sprintf("the harness %s is not fuzzed: %.300s", h.Name, why)})
		}
	}
	notes, err := ws.Store.CampaignShortfalls(ctx, status.Campaign)
	if err != nil {
		return err
	}
	for _, note := range notes {
		if s := (Shortfall{ShortfallKind(note.Outcome), note.Reason}); !slices.Contains(status.Incomplete, s) {
			status.Incomplete = append(status.Incomplete, s)
		}
	}
	pending, err := ws.Store.CountPendingSuspects(ctx)
	if pending > 0 {
		status.Incomplete = append(status.Incomplete, Shortfall{UntriagedInputs, english.Plural(int(pending), "failing input is", "failing inputs are") + " not triaged yet"})
	}
	return err
}

// unfuzzed says why a harness that should have been fuzzed in a campaign was not, or is empty.
func unfuzzed(h harness.Harness, campaign int, rounds []round.Round) (why string) {
	if h.State != harness.Admitted {
		if h.Lapsed {
			return h.Reason
		}
		return ""
	}
	for i := range rounds {
		switch r := &rounds[i]; {
		case r.CampaignID != campaign || r.HarnessID != h.ID:
		case r.Execs > 0:
			return ""
		case r.State == round.Done:
			why = r.Note
		}
	}
	return why
}

func unbuilt(library *built.Library) (all []Shortfall) {
	if library.Partial() {
		all = append(all, Shortfall{FallbackBuild, fmt.Sprintf("%s; what the %s build gave instead may be only a part of the library", library.Refused[0], library.Recipe.System)})
	}
	for _, omission := range library.Omissions {
		if omission.Incomplete() {
			all = append(all, Shortfall{ShortfallKind(omission.Kind), Explain(omission)})
		}
	}
	return all
}
