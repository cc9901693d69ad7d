package docket_test

import (
	"errors"
	"strings"
	"testing"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/judge"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/plan"
	"harrow/internal/testbed/staged"
)

const modelsTest = `#include <stdlib.h>
#include "zoo.h"
int main(void) {
    unsigned char *script = malloc(1);
    script[0] = 'q';
    zoo_run(script, 1);
    free(script);
    return 0;
}
`

func sound() finding.Analysis {
	return finding.Analysis{
		Author: "some-model", Verdict: finding.LibraryHardening, Confidence: finding.Medium,
		RootCause:      "`quoted()` at zoo.c:19 never compares its index with the size, as `memchr()` would.",
		Citations:      []finding.Citation{{File: "zoo.c", Line: 19, Function: "quoted"}, {File: "fuzz/run.c", Line: 8}},
		RegressionTest: modelsTest,
	}
}

func TestAModelsAnalysisIsVetted(t *testing.T) {
	p := zoo(t)
	p.Suspect(p.Adopt("fuzz/run.c", harmless...), finding.FromCrash, "qopen")
	triaged(t, p)
	analyseAll(t, p)
	requests, err := docket.Of(p.Workspace).Unanalysed(t.Context(), "agent")
	if err != nil || len(requests) != 1 {
		t.Fatalf("the agent gets %d requests (%v)", len(requests), err)
	}

	for want, spoil := range map[string]func(*finding.Analysis){
		`no file "zo.c"`:             func(a *finding.Analysis) { a.Citations[0].File = "zo.c" },
		`no file "../../zoo.c"`:      func(a *finding.Analysis) { a.Citations[0].File = "../../zoo.c" },
		"no line 9000":               func(a *finding.Analysis) { a.Citations[0].Line = 9000 },
		"is in quoted, not in label": func(a *finding.Analysis) { a.Citations[0].Function = "label" },
		"no line 7000":               func(a *finding.Analysis) { a.Reachability = "See zoo.c:7000." },
		"function zoo_invent":        func(a *finding.Analysis) { a.Evidence = []string{"`zoo_invent()` calls it."} },
		"must cite":                  func(a *finding.Analysis) { a.Citations = nil },
		`"bad" is none of`:           func(a *finding.Analysis) { a.Verdict = "bad" },
		"was seen to fail":           func(a *finding.Analysis) { a.Verdict = finding.NonReproducible },
		"bytes alone were seen":      func(a *finding.Analysis) { a.Verdict = finding.HarnessBug },
		"not in the public API":      func(a *finding.Analysis) { a.Misuses = []finding.Misuse{{Function: "quoted"}} },
		"does not build":             func(a *finding.Analysis) { a.RegressionTest = "int main(void) { return nothing; }" },
		"passes although":            func(a *finding.Analysis) { a.RegressionTest = strings.Replace(modelsTest, "'q'", "'x'", 1) },
		"fails with `null-deref":     func(a *finding.Analysis) { a.RegressionTest = strings.Replace(modelsTest, "'q'", "'c'", 1) },
	} {
		analysis := sound()
		spoil(&analysis)
		err := docket.Of(p.Workspace).Accept(t.Context(), requests[0], analysis)
		if _, refused := errors.AsType[*finding.Refusal](err); !refused || !strings.Contains(err.Error(), want) {
			t.Errorf("want a refusal with %q, got %v", want, err)
		}
	}
	if f := load(t, p, triaged(t, p), "quoted"); f.Model != nil {
		t.Fatal("a refused analysis was stored")
	}

	analysis := sound()
	analysis.Patch = "this is no diff"
	staged.Must(t, docket.Of(p.Workspace).Accept(t.Context(), requests[0], analysis))
	staged.Must(t, docket.Of(p.Workspace).Accept(t.Context(), requests[0], judge.Analyse(requests[0]))) // as in a run without a key
	f := load(t, p, triaged(t, p), "quoted")
	if f.Verdict != finding.LibraryHardening || f.Rules.Verdict != finding.Vulnerability || f.Regression.Author != "some-model" {
		t.Errorf("stored: %s over the rules' %s, with a test by %q", f.Verdict, f.Rules.Verdict, f.Regression.Author)
	}
	if len(f.Patches) != 1 || f.Patches[0].Passed || f.Patches[0].Author != "some-model" {
		t.Errorf("patches: %+v", f.Patches)
	}
	for _, planner := range []string{"agent", plan.Builtin} {
		if again, err := docket.Of(p.Workspace).Unanalysed(t.Context(), planner); len(again) > 0 || err != nil {
			t.Errorf("%s is asked again (%v)", planner, err)
		}
	}
}
