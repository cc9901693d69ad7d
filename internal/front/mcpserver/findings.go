package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"harrow/internal/base/hint"
	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/flow/agent"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/report"
	"harrow/internal/library/built"
	"harrow/internal/state/store"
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
	if loaded.Verdict == finding.NeedsInvestigation {
		if err := d.sayUnknown(ctx, id); err != nil {
			return err
		}
	}
	text, err := loaded.Markdown()
	d.say("%s", text)
	return err
}

// sayUnknown writes the questions on which an undecided verdict hangs. The report names only the first.
func (d *desk) sayUnknown(ctx context.Context, id finding.ID) error {
	request, err := docket.Of(d.ws).Request(ctx, id)
	var questions []string
	for _, v := range request.Variants {
		for _, fact := range cmp.Or(v.Facts, &judge.Facts{}).Facts {
			if line := "- " + fact.String(); fact.State() == judge.Unknown && !slices.Contains(questions, line) {
				questions = append(questions, line)
			}
		}
	}
	if len(questions) > 0 {
		d.say("Harrow's experiments could not settle this, and the verdict hangs on it:")
		d.sayFirst(8, questions)
		d.say("")
	}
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
