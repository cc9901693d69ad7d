package dashboard

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"harrow/internal/state/store"
)

// maxAims is how many of the places that an action aims at are listed.
const maxAims = 4

type actionRow struct {
	store.Action
	Subject harnessRef
	Places  []place
	Awaited bool                 // a round may yet show what it gained
	Next    *store.RoundGainsRow // the harness's first round after it, in its campaign
}

func (a actionRow) MorePlaces() int { return len(a.Gaps.V) - len(a.Places) }

// Label says what was done. The name of the harness follows it.
func (a actionRow) Label() string {
	switch a.Kind {
	case store.GiveUp:
		return "set " + plural(len(a.Gaps.V), "gap") + " aside in"
	case store.AddSeeds:
		return "add seeds to"
	case store.AddTokens:
		return "add tokens to"
	default:
		return words(a.Kind)
	}
}

// aimsAtCoverage reports whether the action is one that can gain branches.
func (a actionRow) aimsAtCoverage() bool {
	return a.Kind != store.Note && a.Kind != store.GiveUp && a.Kind != store.RetireHarness
}

// Measured reports whether the action's gain is known, be it none.
func (a actionRow) Measured() bool { return a.aimsAtCoverage() && a.Outcome != "" }

// Gained says how much. Tokens are judged by the gaps that they aimed at, since a round finds other branches anyway.
func (a actionRow) Gained() string {
	if a.Kind == store.AddTokens {
		return plural(a.Gain, "gap") + " reached"
	}
	return gain(a.Gain)
}

// Result is the outcome, unless that only repeats the label or is a name for programs.
func (a actionRow) Result() string {
	switch {
	case !a.aimsAtCoverage():
		return ""
	case a.Outcome != "":
		return a.Outcome
	case a.Awaited:
		return "not measured yet"
	}
	return "the campaign ended before a round could use them"
}

// actionRows takes a query's results as they come.
func (v *visit) actionRows(actions []store.Action, err error) ([]actionRow, error) {
	if err != nil {
		return nil, err
	}
	ref, err := v.harnessRefs()
	if err != nil {
		return nil, err
	}
	c, err := v.code()
	if err != nil {
		return nil, err
	}
	rows, gains := make([]actionRow, len(actions)), map[int][]store.RoundGainsRow{}
	for i, action := range actions {
		last := v.summary.Campaign
		row := actionRow{Action: action, Subject: ref(action.Harness), Awaited: action.CampaignID == last.ID && last.State != store.Finished}
		if id := row.Subject.ID; id != 0 && row.aimsAtCoverage() && !strings.HasPrefix(action.Outcome, "rejected") {
			if gains[id] == nil {
				if gains[id], err = v.ws.Store.RoundGains(v.ctx, id); err != nil {
					return nil, err
				}
			}
			follows := func(r store.RoundGainsRow) bool {
				return r.CampaignID == action.CampaignID && r.StartedAt.After(action.CreatedAt)
			}
			if next := slices.IndexFunc(gains[id], follows); next >= 0 {
				row.Next = &gains[id][next]
			}
		}
		for _, at := range action.Gaps.V[:min(maxAims, len(action.Gaps.V))] {
			row.Places = append(row.Places, c.place(at.File, at.Line))
		}
		rows[i] = row
	}
	return rows, nil
}

func (v *visit) timeline() (p paged[actionRow], err error) {
	total, err := v.ws.Store.CountActions(v.ctx)
	if err != nil {
		return p, err
	}
	p.Pager = v.pager("timeline", int(total), rowsPerPage)
	p.Rows, err = v.actionRows(v.ws.Store.LatestActions(v.ctx, rowsPerPage, int64(p.Pager.First-1)))
	return p, err
}

type transcriptRow struct{ store.Transcript }

func (t transcriptRow) Read() int { return t.InputTokens + t.CacheReadTokens + t.CacheWriteTokens }

func (v *visit) transcriptRow(t store.Transcript) transcriptRow {
	if t.Outcome == store.StepAsking && !v.summary.Running() {
		t.Outcome = store.StepInterrupted
	}
	return transcriptRow{t}
}

func (v *visit) transcripts() (paged[transcriptRow], error) {
	v.title = "Transcripts"
	all, err := v.ws.Store.Transcripts(v.ctx)
	slices.Reverse(all)
	return convert(pageOf(v, "transcripts", all), v.transcriptRow), err
}

type transcriptPage struct {
	transcriptRow
	Messages paged[store.Message]
}

func (v *visit) transcript() (p transcriptPage, err error) {
	t, err := v.ws.Store.Transcript(v.ctx, v.id())
	if err != nil {
		return p, err
	}
	v.title = "Transcript of " + t.Taskflow
	messages, err := v.ws.Store.Messages(v.ctx, t.ID)
	return transcriptPage{v.transcriptRow(t), convert(pageOf(v, "transcript", messages), func(m store.Message) store.Message {
		var indented bytes.Buffer
		if m.Speaker == store.ToolCall && json.Indent(&indented, []byte(m.Text), "", "  ") == nil {
			m.Text = indented.String()
		}
		return m
	})}, err
}
