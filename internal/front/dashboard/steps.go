package dashboard

import (
	"harrow/internal/crash/finding"
	"harrow/internal/flow/report"
)

// nextStep is a command to copy.
type nextStep struct {
	Purpose string
	Files   []string // the finding's, which it needs in the top folder of the project's source
	Command string
}

// steps lists what a maintainer does with a finding, in order.
func (s summary) steps(f *report.Finding) []nextStep {
	id := f.ID.String()
	steps := []nextStep{{Purpose: "See it fail", Command: s.Command("repro", id)}}
	if f.Status == finding.Fixed {
		steps[0].Purpose = "See that it passes"
	}
	if f.Regression.Script != "" {
		steps = append(steps, nextStep{"The same without Harrow", []string{finding.ScriptName, f.Regression.Name}, "bash " + finding.ScriptName})
	}
	if f.Status == finding.Fixed || f.Verdict.ClearsLibrary() {
		return steps
	}
	if f.Commit != "" && f.History == "" {
		steps = append(steps, nextStep{Purpose: "Find the commit that brought it", Command: s.Command("bisect", id)})
	}
	if best := f.BestPatches(); len(best) > 0 && best[0].Passed {
		steps = append(steps, nextStep{"Apply the patch, once you have read it", []string{best[0].File()}, "git apply " + best[0].File()})
	}
	return append(steps,
		nextStep{Purpose: "Check a fix of your own", Command: "git diff | " + s.Command("verify-patch", id, "-")},
		nextStep{Purpose: "Close it, once it is mended", Command: s.Command("recheck")})
}
