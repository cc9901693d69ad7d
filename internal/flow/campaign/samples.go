package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"harrow/internal/base/hint"
	"harrow/internal/base/progress"
	"harrow/internal/crash/finding"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/roster"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// Reception is what became of someone's file.
type Reception struct {
	Findings []Hit `json:"findings"` // the gravest first
	Kept     bool  `json:"kept"`     // it reaches something new, and is in a corpus now
}

// Hit is a finding that a file shows.
type Hit struct {
	ID  finding.ID `json:"id"`
	New bool       `json:"new"` // it was unknown or fixed before
}

// Import runs other people's files through the harnesses that the options name, or all, on today's
// source. Those that fail become findings, and the rest join the corpora.
func Import(ctx context.Context, ws *workspace.Workspace, options Options, files [][]byte) ([]Reception, error) {
	before, err := ws.Store.FindingHeadings(ctx)
	if err != nil {
		return nil, err
	}
	c, err := prepareAside(ctx, ws, options)
	if err != nil {
		return nil, err
	}
	harnesses, err := c.chosen(ctx)
	if err != nil {
		return nil, err
	}
	if len(harnesses) == 0 {
		return nil, hint.Wrap(errors.New("the project has no harness to run the files through"), "`harrow status` and `harrow api` show why")
	}
	receptions := make([]Reception, len(files))
	for _, h := range harnesses {
		if err := c.receive(ctx, h, files, receptions); err != nil {
			return nil, err
		}
	}
	if err := settleFindings(ctx, ws, options.Planner); err != nil {
		return nil, err
	}
	after, err := ws.Store.FindingHeadings(ctx)
	for i := range receptions {
		receptions[i].Findings = rank(receptions[i].Findings, before, after)
	}
	return receptions, err
}

// prepareAside readies the harnesses for today's source, and fuzzes nothing. A project's first campaign
// is begun for that, and left for a run to take up; any other stays as it is.
func prepareAside(ctx context.Context, ws *workspace.Workspace, options Options) (*Campaign, error) {
	last, err := store.OrZero(ws.Store.LastCampaign(ctx))
	if err != nil {
		return nil, err
	}
	if last.ID == 0 {
		c, err := Begin(ctx, ws, options)
		if err != nil {
			return nil, err
		}
		if err := c.Prepare(ctx); err != nil {
			return nil, c.End(ctx, err)
		}
		return c, ws.Store.EndCampaign(ctx, store.EndCampaignParams{ID: c.ID, State: store.Interrupted})
	}
	if err := roster.Of(ws).Recover(ctx); err != nil {
		return nil, err
	}
	if err := ws.Fetch(ctx); err != nil {
		return nil, err
	}
	c := &Campaign{ID: last.ID, ws: ws, options: options, budget: newBudget(0, nil), aside: true}
	return c, c.Prepare(ctx)
}

// receive tries each file as a harness's payload and, where it may hold that harness's choices too, as its whole input.
func (c *Campaign) receive(ctx context.Context, h harness.Harness, files [][]byte, receptions []Reception) error {
	defer progress.Begin(ctx, "running the files through "+h.Name, 0).End()
	revision, err := c.ws.Store.Revision(ctx, h.RevisionID)
	if err != nil {
		return err
	}
	var inputs, passing [][]byte
	var of []*Reception
	for i, file := range files {
		inputs, of = append(inputs, revision.Layout.Seed(file)), append(of, &receptions[i])
		if trailer := revision.Layout.TrailerSize(); trailer > 0 && len(file) >= trailer {
			inputs, of = append(inputs, file), append(of, &receptions[i])
		}
	}
	ids, err := docket.Of(c.ws).Try(ctx, revision, inputs)
	if err != nil {
		return fmt.Errorf("running the harness %s: %w", h.Name, err)
	}
	for i, id := range ids {
		if id == 0 {
			passing = append(passing, inputs[i])
		} else {
			of[i].Findings = append(of[i].Findings, Hit{ID: id})
		}
	}
	if added, err := c.roster().Grow(ctx, revision, corpus.Of(passing)); err != nil {
		return err
	} else if added > 0 {
		if _, _, err := c.roster().Tidy(ctx, h.ID, 0); err != nil {
			return err
		}
	}
	for i, input := range inputs {
		of[i].Kept = of[i].Kept || c.ws.Box.Exists(harness.Corpus(c.ws.Box, h.Name).Dir.File(corpus.Name(input)))
	}
	return nil
}

// rank puts hits in order, each once, and says which are new.
func rank(hits []Hit, before, after []finding.Heading) []Hit {
	after = slices.DeleteFunc(slices.Clone(after), func(f finding.Heading) bool { return !slices.Contains(hits, Hit{ID: f.ID}) })
	slices.SortStableFunc(after, finding.Heading.Compare)
	ranked := []Hit{}
	for _, f := range after {
		ranked = append(ranked, Hit{f.ID, !slices.ContainsFunc(before, func(old finding.Heading) bool { return old.ID == f.ID && old.Status != finding.Fixed })})
	}
	return ranked
}
