package report

import (
	"bytes"
	"context"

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
	p, err := projectOf(ctx, ws)
	if err != nil {
		return err
	}
	findings, err := ws.Store.Findings(ctx)
	if err != nil {
		return err
	}
	patches, err := ws.Store.Patches(ctx)
	if err != nil {
		return err
	}
	for _, f := range findings {
		if err := p.finding(f, patches).write(ws.Box); err != nil {
			return err
		}
	}
	return writeCampaign(ctx, ws, p.campaign, p.rows(findings))
}

func (f *Finding) write(box *sandbox.Box) error {
	files, err := f.Files()
	if err != nil {
		return err
	}
	for name, content := range files {
		if err := update(box, f.ID.Dir().File(name), []byte(content)); err != nil {
			return err
		}
	}
	return nil
}

// Files returns the contents of the finding's folder, by name.
func (f *Finding) Files() (map[string]string, error) {
	text, err := f.Markdown()
	files := map[string]string{reportFile: text}
	for _, v := range f.Stored.Variants {
		files[variantFile(f.Stored, v, inputFile)], files[variantFile(f.Stored, v, logFile)] = string(v.Input), Printable(v.Log)
		if v.ID == f.Stored.Lead().ID || v.Revision.ID != f.Stored.Lead().Revision.ID {
			files[variantFile(f.Stored, v, "harness"+v.Revision.Language.Extension())] = v.Revision.Source
		}
	}
	if f.Regression.Source != "" {
		files[f.Regression.Name] = f.Regression.Source
	}
	if f.Regression.Script != "" {
		files[finding.ScriptName] = f.Regression.Script
	}
	for _, patch := range f.Patches {
		files[patch.File()] = patch.Diff
	}
	return files, err
}

// TestCommandElsewhere runs a regression test on a machine whose paths are not known.
const TestCommandElsewhere = "bash PATH/TO/" + finding.ScriptName

// ForOthers is Files for a reader who has no Harrow and none of this machine's paths, with a draft
// advisory. needsTools says that the test's script runs the project's own build.
func (f Finding) ForOthers(needsTools bool) (map[string]string, error) {
	f.TestCommand = TestCommandElsewhere
	files, err := f.Files()
	if err != nil {
		return nil, err
	}
	if payload, trailer := f.Stored.Lead().Revision.Layout.Split(f.Reproducer.Bytes); len(trailer) > 0 {
		files["payload"] = string(payload)
	}
	files["advisory.md"], err = render("advisory.md", struct {
		*Finding
		NeedsTools bool
	}{&f, needsTools})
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
	Untouched             []string
}

func writeCampaign(ctx context.Context, ws *workspace.Workspace, last store.Campaign, rows []Row) error {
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
