package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"harrow/internal/base/hint"
	"harrow/internal/base/sandbox"
	"harrow/internal/crash/finding"
	"harrow/internal/flow/agent"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/report"
	"harrow/internal/library/built"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

type findingInput struct {
	Finding string `json:"finding" jsonschema:"its ID, such as F1"`
}

func (d *desk) findingID(ctx context.Context, in findingInput) (id finding.ID, err error) {
	if err := id.UnmarshalText([]byte(in.Finding)); err != nil {
		return 0, err
	}
	if _, err = d.ws.Store.Finding(ctx, id); errors.Is(err, store.ErrNoFinding) {
		err = hint.Wrap(fmt.Errorf("there is no finding %s", id), "get_status lists them")
	}
	return id, err
}

func (d *desk) readFinding(ctx context.Context, in findingInput) error {
	id, err := d.findingID(ctx, in)
	if err != nil {
		return err
	}
	loaded, err := report.Load(ctx, d.ws, id)
	if err != nil {
		return err
	}
	text, err := loaded.Markdown()
	d.say("%s", text)
	return err
}

// triageTime is longer than a campaign's own, since nothing is waiting to be fuzzed meanwhile.
const triageTime = time.Minute

// triageNow turns what has just failed into findings, for a client that is waiting to see them.
func (d *desk) triageNow(ctx context.Context) error {
	if pending, err := d.ws.Store.CountPendingSuspects(ctx); pending == 0 || err != nil {
		return err
	}
	if err := docket.Of(d.ws).Triage(ctx, triageTime); err != nil {
		return err
	}
	return report.WriteAll(ctx, d.ws)
}

type fileEdit struct {
	File string `json:"file"`
	edit
}

type patchInput struct {
	findingInput
	Edits []fileEdit `json:"edits,omitempty" jsonschema:"the fix, as changes to the project's files as they are"`
	Diff  string     `json:"diff,omitempty" jsonschema:"or as a unified diff against its root"`
}

// passedPatch keeps the last patch that passed for a finding, so that a model need not send it twice.
func (d *desk) passedPatch(id finding.ID) sandbox.File {
	return d.dir.Join("patches", d.ws.BuildKey()).File(id.String())
}

func (d *desk) tryPatch(ctx context.Context, in patchInput) error {
	id, err := d.findingID(ctx, in.findingInput)
	if err != nil {
		return err
	}
	diff, err := d.diffOf(in.Edits)
	if err != nil {
		return err
	}
	if (diff == "") == (in.Diff == "") {
		return errors.New("give either edits that change something, or a diff")
	}
	diff = cmp.Or(diff, in.Diff)
	result, err := docket.Of(d.ws).CheckPatch(ctx, id, diff)
	if err != nil {
		return err
	}
	for _, check := range result.Checks {
		d.say("%s: %s. %s", check.Name, check.Outcome, check.Detail)
	}
	if !result.Passed {
		return errors.New("the patch is refused; the project's files are unchanged")
	}
	if len(result.AlsoMends) > 0 {
		d.say("It also stops %s.", result.AlsoMends)
	}
	d.say("The patch passes, and will go with your analysis of %s.", id)
	return d.ws.Box.WriteFile(d.passedPatch(id), []byte(diff))
}

func (d *desk) diffOf(edits []fileEdit) (string, error) {
	before, after := map[string]string{}, map[string]string{}
	for _, e := range edits {
		name, err := inProject(e.File)
		if err != nil {
			return "", err
		}
		if _, read := before[name]; !read {
			text, err := d.ws.Box.ReadFile(workspace.SourceDir.File(name), built.MaxSourceFile)
			if err != nil {
				return "", fmt.Errorf("%s is not a file of the repository", name)
			}
			before[name], after[name] = string(text), string(text)
		}
		if after[name], _, err = e.apply(after[name]); err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
	}
	var diff strings.Builder
	for _, name := range slices.Sorted(maps.Keys(before)) {
		diff.WriteString(udiff.Unified("a/"+name, "b/"+name, before[name], after[name]))
	}
	return diff.String(), nil
}

type analysisInput struct {
	findingInput
	Verdict        finding.Verdict    `json:"verdict"`
	Confidence     finding.Confidence `json:"confidence"`
	Evidence       []string           `json:"evidence" jsonschema:"the facts that decide the verdict, a sentence each"`
	RootCause      string             `json:"root_cause" jsonschema:"what goes wrong first, and why"`
	Reachability   string             `json:"reachability" jsonschema:"which calls and inputs lead there"`
	Exploitability string             `json:"exploitability" jsonschema:"what it can do to an application, and what limits that"`
	Citations      []finding.Citation `json:"citations" jsonschema:"the lines that it rests on"`
	Misuses        []struct {
		Harness  string `json:"harness"`
		Function string `json:"function"`
		Why      string `json:"why"`
	} `json:"misuses,omitempty" jsonschema:"for a harness_bug: the public functions that a generated harness should stop calling"`
	RegressionTest string `json:"regression_test,omitempty" jsonschema:"a program with main, in the harness's language, that meets this fault under the sanitizers and exits with 0 once it is mended; by default Harrow makes one of the harness"`
}

func (d *desk) submitAnalysis(ctx context.Context, in analysisInput) error {
	id, err := d.findingID(ctx, in.findingInput)
	if err := cmp.Or(err, d.within(id.String())); err != nil {
		return err
	}
	request, err := docket.Of(d.ws).Request(ctx, id)
	if err != nil {
		return err
	}
	analysis := finding.Analysis{
		Author: d.Author, Verdict: in.Verdict, Confidence: in.Confidence, Evidence: in.Evidence, RootCause: in.RootCause,
		Reachability: in.Reachability, Exploitability: in.Exploitability, Citations: in.Citations, RegressionTest: in.RegressionTest,
	}
	for _, m := range in.Misuses {
		analysis.Misuses = append(analysis.Misuses, finding.Misuse{Harness: m.Harness, Function: m.Function, Why: m.Why})
	}
	if _, err := docket.Of(d.ws).Vet(ctx, request, analysis); err != nil {
		return err
	}
	var diff []byte
	if file := d.passedPatch(id); d.ws.Box.Exists(file) && !in.Verdict.ClearsLibrary() {
		if diff, err = d.ws.Box.ReadFile(file, built.MaxSourceFile); err != nil {
			return err
		}
	}
	if d.outside == nil {
		return d.handIn(ctx, agent.Submission{Analysis: &analysis, Patch: diff}, nil)
	}
	// A finding outlives its campaign, so none need be under way.
	analysis.Patch = string(diff)
	if err := docket.Of(d.ws).Accept(ctx, request, analysis); err != nil {
		return err
	}
	if err := docket.Of(d.ws).WriteTests(ctx, 0); err != nil {
		return err
	}
	d.say("The analysis is in the report of %s. Patches with it: %d.", id, min(1, len(diff)))
	return report.WriteAll(ctx, d.ws)
}
