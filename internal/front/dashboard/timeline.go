package dashboard

import (
	"bytes"
	"encoding/json"
	"slices"

	"harrow/internal/state/store"
)

// maxAims is how many of the places that an action aims at are listed.
const maxAims = 4

type actionRow struct {
	store.Action
	Subject harnessRef
	Places  []place
}

func (a actionRow) MorePlaces() int { return len(a.Gaps.V) - len(a.Places) }

// Awaited reports whether the next round will show what the action gained.
func (a actionRow) Awaited() bool { return a.Outcome == "" && a.Kind != store.Note }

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
	rows := make([]actionRow, len(actions))
	for i, action := range actions {
		rows[i] = actionRow{Action: action, Subject: ref(action.Harness)}
		for _, at := range action.Gaps.V[:min(maxAims, len(action.Gaps.V))] {
			rows[i].Places = append(rows[i].Places, c.place(at.File, at.Line))
		}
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
