package report

import (
	"bytes"
	"context"
	"fmt"

	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

var campaignFile = sandbox.Dir(".").File(reportFile)

// CampaignFile returns the path of the campaign's report.
func CampaignFile(ws *workspace.Workspace) string { return ws.Box.HostFile(campaignFile) }

// WriteAll writes every finding's files, and the campaign's report.
func WriteAll(ctx context.Context, ws *workspace.Workspace) error {
	defer ws.Turn("report")()
	rows, err := Findings(ctx, ws)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if err := writeFinding(ctx, ws, row.ID); err != nil {
			return err
		}
	}
	return writeCampaign(ctx, ws, rows)
}

func writeFinding(ctx context.Context, ws *workspace.Workspace, id finding.ID) error {
	f, err := Load(ctx, ws, id)
	if err != nil {
		return err
	}
	files, err := f.Files()
	if err != nil {
		return err
	}
	for name, content := range files {
		if err := update(ws.Box, f.ID.Dir().File(name), []byte(content)); err != nil {
			return err
		}
	}
	return nil
}

// Files returns the contents of the finding's folder, by name.
func (f *Finding) Files() (map[string]string, error) {
	text, err := f.Markdown()
	files := map[string]string{
		reportFile: text, inputFile: string(f.Reproducer.Bytes), logFile: Printable(f.Log),
		"harness" + f.revision.Language.Extension(): f.revision.Source,
	}
	if f.Regression.Source != "" {
		files[f.Regression.Name] = f.Regression.Source
	}
	for i, patch := range f.Patches {
		files[fmt.Sprintf("patch-%d.diff", len(f.Patches)-i)] = patch.Diff
	}
	return files, err
}

// update leaves a file alone that has not changed: reports are written after every round.
func update(box *sandbox.Box, file sandbox.File, content []byte) error {
	if present, err := box.ReadFile(file, int64(len(content))); err == nil && bytes.Equal(present, content) {
		return nil
	}
	return box.WriteFile(file, content)
}

// campaign is what the campaign's report shows.
type campaign struct {
	workspace.Status
	Summary               Prose
	Open, Closed, Cleared []Row
	Pending               int64
	Untouched             []string
}

func writeCampaign(ctx context.Context, ws *workspace.Workspace, rows []Row) error {
	last, err := store.OrZero(ws.Store.LastCampaign(ctx))
	if err != nil {
		return err
	}
	status, err := ws.Status(ctx)
	if err != nil {
		return err
	}
	c := campaign{Status: status, Summary: Prose(last.Summary)}
	c.State = last.State // the lock that makes it "running" is our own
	for _, row := range rows {
		switch {
		case row.Verdict.ClearsLibrary():
			c.Cleared = append(c.Cleared, row)
		case row.Status == finding.Open:
			c.Open = append(c.Open, row)
		default:
			c.Closed = append(c.Closed, row)
		}
	}
	if c.Pending, err = ws.Store.CountPendingSuspects(ctx); err != nil {
		return err
	}
	if c.State == store.Finished {
		if c.Untouched, err = ws.Untouched(ctx); err != nil {
			return err
		}
	}
	text, err := render("campaign.md", c)
	if err != nil {
		return err
	}
	return update(ws.Box, campaignFile, []byte(text))
}
