package report

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/state/workspace"
)

// grades gives each severity its SARIF level, and a score in GitHub's band of the same name.
var grades = map[sanitizer.Severity]struct{ level, score string }{
	sanitizer.Low:      {sarif.LevelNote, "3.0"},
	sanitizer.Medium:   {sarif.LevelWarning, "5.5"},
	sanitizer.High:     {sarif.LevelError, "8.0"},
	sanitizer.Critical: {sarif.LevelError, "9.5"},
}

// SARIF renders the open findings that may be the library's as SARIF 2.1.0. It leaves out their inputs.
func SARIF(ctx context.Context, ws *workspace.Workspace, version string) ([]byte, error) {
	rows, err := Findings(ctx, ws)
	if err != nil {
		return nil, err
	}
	var open []*Finding
	for _, row := range rows {
		if row.Status != finding.Open || row.Verdict.ClearsLibrary() || row.File == "" {
			continue
		}
		f, err := Load(ctx, ws, row.ID)
		if err != nil {
			return nil, err
		}
		open = append(open, f)
	}
	return toSARIF(open, version)
}

func toSARIF(findings []*Finding, version string) ([]byte, error) {
	run := sarif.NewRun().WithTool(sarif.NewTool().WithDriver(sarif.NewToolComponent().WithName("Harrow").WithVersion(version)))
	for _, f := range findings {
		addResult(run, f)
	}
	return json.MarshalIndent(sarif.NewReport().AddRun(run), "", "  ")
}

const ruleHelp = "`harrow findings SOURCE ID` prints the report, with its evidence and a regression test. " +
	"`harrow verify-patch` checks a fix, and `harrow accept` marks a finding that will not be mended."

func addResult(run *sarif.Run, f *Finding) {
	// Viewers take the CWE and the score from the rule, so a class has a rule for each.
	id := fmt.Sprintf("%s/%s/%s", f.Class, strings.ToLower(f.CWE), f.Severity)
	rule := run.AddRule(id).WithName(string(f.Class)).WithDescription(f.kind.Title)
	full := fmt.Sprintf("Fuzzing under the sanitizers found an input that ends in this fault: %s (%s).", f.kind.Title, f.CWE)
	rule.WithFullDescription(sarif.NewMultiformatMessageString().WithText(full)).WithHelp(sarif.NewMultiformatMessageString().WithText(full + " " + ruleHelp))
	rule.Properties = sarif.NewPropertyBag().Add("security-severity", grades[f.Severity].score).
		WithTags([]string{"security", "external/cwe/" + strings.ToLower(f.CWE)})

	result := run.CreateResultForRule(id).WithLevel(grades[f.Severity].level).
		WithMessage(message(fmt.Sprintf("%s (%s). %s %s", f.Title, f.Verdict, f.Rules.RootCause, f.Rules.Reachability))).
		AddLocation(location(sanitizer.Frame{Function: f.Function, File: f.File, Line: f.Line}))
	result.PartialFingerprints = map[string]string{"harrowSignature/v1": fmt.Sprintf("%.16x", sha256.Sum256([]byte(f.Signature)))}
	result.Properties = sarif.NewPropertyBag().Add("id", f.ID).Add("signature", f.Signature).
		Add("verdict", f.Verdict).Add("confidence", f.Confidence).Add("harness", f.Harness)
	if f.Accepted != "" {
		result.AddSuppression(sarif.NewSuppression().WithKind("external").WithStatus("accepted").WithJustification(Line(f.Accepted)))
	}
	flow := sarif.NewThreadFlow()
	for _, call := range f.Path {
		if call.Owner == sanitizer.Project {
			flow.AddLocation(sarif.NewThreadFlowLocation().WithLocation(location(call.Frame)))
		}
	}
	if len(flow.Locations) > 0 {
		result.AddCodeFlow(sarif.NewCodeFlow().AddThreadFlow(flow))
	}
}

// plainText escapes what a SARIF message would read as a link or a placeholder.
var plainText = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}")

func message(text string) *sarif.Message { return sarif.NewTextMessage(plainText.Replace(Line(text))) }

func location(frame sanitizer.Frame) *sarif.Location {
	file := sarif.NewSimpleArtifactLocation((&url.URL{Path: frame.File}).String())
	place := sarif.NewPhysicalLocation().WithArtifactLocation(file).WithRegion(sarif.NewRegion().WithStartLine(max(1, frame.Line)))
	return sarif.NewLocationWithPhysicalLocation(place).WithMessage(message(frame.Function))
}
