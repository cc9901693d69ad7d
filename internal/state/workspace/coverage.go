package workspace

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/gap"
	"harrow/internal/state/store"
)

// Coverage returns the project's coverage as last measured.
func (ws *Workspace) Coverage(ctx context.Context) (cover.Report, error) {
	rows, err := ws.Store.CoverageDetail(ctx)
	var report cover.Report
	for _, row := range rows {
		report.Files = append(report.Files, row.V)
	}
	return report, err
}

// SaveCoverage replaces the project's coverage.
func (ws *Workspace) SaveCoverage(ctx context.Context, report cover.Report) error {
	rows := make([]store.AddCoveredFileParams, len(report.Files))
	for i, file := range report.Files {
		rows[i] = store.AddCoveredFileParams{Name: file.Name, Totals: store.AsJSON(file.Totals), Detail: store.AsJSON(file), Digest: ws.digestOf(file.Name)}
	}
	return ws.Store.Atomically(ctx, func(q *store.Queries) error {
		if err := q.ClearCoverage(ctx); err != nil {
			return err
		}
		for _, row := range rows {
			if err := q.AddCoveredFile(ctx, row); err != nil {
				return err
			}
		}
		return q.SetProjectCoverage(ctx, store.AsJSON(report.Totals()))
	})
}

// digestOf is empty for a file that cannot be read.
func (ws *Workspace) digestOf(file string) string {
	text, err := ws.ReadSource(file)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// Outdated lists the measured files whose text has changed since, as after a recheck. Their hits belong to other lines.
func (ws *Workspace) Outdated(ctx context.Context) (names []string, err error) {
	campaign, err := store.OrZero(ws.Store.LastCampaign(ctx))
	if err != nil {
		return nil, err
	}
	files, err := ws.Store.CoveredFiles(ctx)
	for _, file := range files {
		if ws.changed(file.Name, file.Digest, campaign) {
			names = append(names, file.Name)
		}
	}
	return names, err
}

// CoveredFile returns one file's coverage, which is empty if it is not measured or is outdated.
func (ws *Workspace) CoveredFile(ctx context.Context, name string) (file cover.File, outdated bool, err error) {
	campaign, err := store.OrZero(ws.Store.LastCampaign(ctx))
	if err != nil {
		return file, false, err
	}
	row, err := ws.Store.CoveredFile(ctx, name)
	switch {
	case errors.Is(err, store.ErrNotFound):
		return file, false, nil
	case err != nil:
		return file, false, err
	case ws.changed(name, row.Digest, campaign):
		return file, true, nil
	}
	return row.Detail.V, false, nil
}

// changed reports whether a file is no longer the one that was measured.
func (ws *Workspace) changed(file, digest string, last store.Campaign) bool {
	if digest == "" { // as the first release stored it
		return last.Snapshot.V.Digest != ws.Snapshot.Digest
	}
	now := ws.digestOf(file)
	return now != digest && now != ""
}

// currentCoverage leaves out the files that are outdated.
func (ws *Workspace) currentCoverage(ctx context.Context) (cover.Report, error) {
	outdated, err := ws.Outdated(ctx)
	if err != nil {
		return cover.Report{}, err
	}
	report, err := ws.Coverage(ctx)
	report.Files = slices.DeleteFunc(report.Files, func(f cover.File) bool { return slices.Contains(outdated, f.Name) })
	return report, err
}

// SoleBranches counts the branches that only one admitted harness takes, by its ID. One that has not been measured is absent.
func (ws *Workspace) SoleBranches(ctx context.Context) (map[int]int, error) {
	rows, err := ws.Store.TakenByAdmitted(ctx)
	builds := map[string][]store.TakenByAdmittedRow{} // more than one while a new build is taken up
	for _, row := range rows {
		builds[row.BuildKey] = append(builds[row.BuildKey], row)
	}
	sole := map[int]int{}
	for _, rows := range builds {
		sets := make([]cover.Branches, len(rows))
		for i, row := range rows {
			sets[i] = row.Branches
		}
		for i, count := range cover.Sole(sets) {
			sole[rows[i].HarnessID] = min(count, rows[i].Coverage.V.Branches) // which counts the instances of a template once
		}
	}
	return sole, err
}

func (ws *Workspace) gapMap(ctx context.Context) (gap.Map, error) {
	index, err := ws.Index(ctx)
	if err != nil {
		return gap.Map{}, err
	}
	report, err := ws.currentCoverage(ctx)
	return gap.New(index, report), err
}

// Gaps ranks the branches never taken, without those that a planner gave up in this campaign.
func (ws *Workspace) Gaps(ctx context.Context) ([]gap.Gap, error) {
	m, err := ws.gapMap(ctx)
	if err != nil {
		return nil, err
	}
	givenUp, err := ws.givenUp(ctx)
	return slices.DeleteFunc(m.Gaps(ws.textOf), func(g gap.Gap) bool { _, is := givenUp[g.Place]; return is }), err
}

// givenUp returns the planners' reasons.
func (ws *Workspace) givenUp(ctx context.Context) (map[cover.Place]string, error) {
	actions, err := ws.Store.GivenUp(ctx)
	reasons := map[cover.Place]string{}
	for _, action := range actions {
		for _, place := range action.Gaps.V {
			reasons[place] = action.Reason
		}
	}
	return reasons, err
}

func (ws *Workspace) textOf(file string) []byte {
	text, _ := ws.ReadSource(file) // without its text, a gap weighs its own lines only
	return text
}

// Untouched lists the public functions that never ran. It is empty while nothing is measured.
func (ws *Workspace) Untouched(ctx context.Context) ([]string, error) {
	m, err := ws.gapMap(ctx)
	if err != nil {
		return nil, err
	}
	return m.Untouched(), nil
}

// Promising lists the public functions that can lead to much code which never ran, most first.
func (ws *Workspace) Promising(ctx context.Context) ([]string, error) {
	m, err := ws.gapMap(ctx)
	if err != nil {
		return nil, err
	}
	return m.Promising(), nil
}
