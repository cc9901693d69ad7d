package docket

import (
	"context"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/patch"
	"harrow/internal/library/source"
	"harrow/internal/state/config"
	"harrow/internal/state/workspace"
)

func (d Docket) patchRequest(ctx context.Context, id finding.ID, diff string) (r patch.Request, err error) {
	r = patch.Request{Diff: diff, Protected: []string{config.FileName}}
	if r.Finding, r.Bench, err = d.onBench(ctx, id); err != nil {
		return r, err
	}
	harnesses, err := source.Harnesses(d.ws.Box, workspace.SourceDir)
	for _, h := range append(harnesses, d.ws.Config.OwnHarnesses()...) {
		r.Protected = append(r.Protected, h.File)
	}
	return r, err
}

// CheckPatch tries a diff on a copy of the source, and stores nothing. A bad diff is no error.
func (d Docket) CheckPatch(ctx context.Context, id finding.ID, diff string) (finding.Patch, error) {
	request, err := d.patchRequest(ctx, id, diff)
	if err != nil {
		return finding.Patch{}, err
	}
	return patch.Check(ctx, request)
}

// VerifyPatch is CheckPatch, and stores the patch for the report. The author is a model, or "" for
// the user. A model has usually tried its diff a moment ago, and that result stands.
func (d Docket) VerifyPatch(ctx context.Context, id finding.ID, author, diff string) (finding.Patch, error) {
	request, err := d.patchRequest(ctx, id, diff)
	if err != nil {
		return finding.Patch{}, err
	}
	request.Reuse = author != ""
	p, err := patch.Check(ctx, request)
	if err != nil {
		return p, err
	}
	p.Author = author
	return p, d.ws.Store.SavePatch(ctx, p)
}
