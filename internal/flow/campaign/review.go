package campaign

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"harrow/internal/base/hint"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/past"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/report"
	"harrow/internal/fuzz/cover"
	"harrow/internal/library/api"
	"harrow/internal/library/build"
	"harrow/internal/library/source"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// Review says, after a campaign, which of the lines that changed since a ref have run, and which findings the change brings.
func Review(ctx context.Context, ws *workspace.Workspace, ref string) (*store.Review, error) {
	change, err := ws.Change(ctx, ref)
	if err != nil {
		return nil, err
	}
	review := &store.Review{Ref: ref, Base: change.Base, Files: []store.ChangedFile{}, Unbuilt: []string{}, Brought: []finding.ID{}, Older: []finding.ID{}, Undecided: []finding.ID{}}
	findings, err := ws.Store.Findings(ctx)
	if err != nil {
		return nil, err
	}
	coverage, err := ws.Coverage(ctx)
	if err != nil {
		return nil, err
	}
	failing, err := ws.FailingLines(ctx)
	if err != nil {
		return nil, err
	}
	for _, changed := range change.Files {
		if file, measured := coverage.File(changed.Name); measured {
			review.Add(linesRun(changed, file, failing))
		} else if source.IsCode(changed.Name) && !source.IsExercise(changed.Name) {
			review.Unbuilt = append(review.Unbuilt, changed.Name)
		}
	}
	accepted := ws.Accepted()
	findings = slices.DeleteFunc(findings, func(f finding.Finding) bool {
		return f.Status != finding.Open || f.Verdict.ClearsLibrary() || f.AcceptedBy(accepted) != ""
	})
	if err := blame(ctx, ws, change, findings, review); err != nil {
		return nil, err
	}
	if len(review.Brought) > 0 {
		err = docket.Of(ws).WriteTests(ctx, 0, review.Brought...)
	}
	return review, errors.Join(err, ws.Store.SaveReview(ctx, store.AsJSON(review)), report.WriteAll(ctx, ws))
}

func linesRun(changed source.ChangedFile, file cover.File, failing map[cover.Place]workspace.FailingLine) store.ChangedFile {
	lines := store.ChangedFile{File: changed.Name, Ran: []int{}, NotRun: []int{}}
	for _, n := range changed.Lines {
		if line, isCode := file.Line(n); line.Hits > 0 || failing[cover.Place{File: changed.Name, Line: n}].Finding != 0 {
			lines.Ran = append(lines.Ran, n)
		} else if isCode {
			lines.NotRun = append(lines.NotRun, n)
		}
	}
	return lines
}

// blame runs the findings on the source before the change. One that this does not decide is the
// change's only if it has touched a function on that finding's stacks.
func blame(ctx context.Context, ws *workspace.Workspace, change *source.Change, findings []finding.Finding, review *store.Review) error {
	results, err := docket.Of(ws).LookBefore(ctx, change, findings)
	if _, unbuilt := errors.AsType[*build.Error](err); unbuilt {
		return hint.Wrap(fmt.Errorf("%s does not build, so nobody can tell which findings it has: %w", review.Ref, err), "give --since a commit that builds")
	} else if err != nil {
		return err
	}
	index, err := ws.Index(ctx)
	if err != nil {
		return err
	}
	changed := changedFunctions(index.Definitions, change)
	for i, f := range findings {
		switch outcome := results[i].Outcome; {
		case outcome == past.Fails:
			review.Older = append(review.Older, f.ID)
		case outcome != past.Unknown || passesThrough(f, ws.BuildKey(), index.Definitions, changed):
			review.Brought = append(review.Brought, f.ID)
		default:
			review.Undecided = append(review.Undecided, f.ID)
		}
	}
	return nil
}

func passesThrough(f finding.Finding, buildKey string, graph api.Graph, functions []*api.Definition) bool {
	return slices.ContainsFunc(f.On(buildKey), func(v finding.Variant) bool {
		return slices.ContainsFunc(slices.Concat(v.Crash.Stack, v.Crash.Allocated, v.Crash.Freed), func(frame sanitizer.Frame) bool {
			return slices.Contains(functions, graph.At(frame.File, frame.Line))
		})
	})
}
