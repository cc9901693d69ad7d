package dashboard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/chromedp/chromedp"

	"harrow/internal/crash/finding"
	"harrow/internal/flow/agent"
	"harrow/internal/flow/campaign"
	"harrow/internal/flow/docket"
	"harrow/internal/flow/model"
	"harrow/internal/flow/model/scripted"
	"harrow/internal/flow/roster"
	"harrow/internal/flow/rules"
	"harrow/internal/front/mcpserver"
	"harrow/internal/state/workspace"
	"harrow/internal/testbed/staged"
)

const (
	unbounded = "while (text[i] != '=') {"
	bounded   = "while (i < size && text[i] != '=') {"
)

// analyst is a model that mends F1 and explains it, for $0.30 a turn.
func analyst(t *testing.T, ws *workspace.Workspace) *agent.Planner {
	turns := []scripted.Turn{
		scripted.Call("try_patch", fmt.Sprintf(`{"finding": "F1", "edits": [{"file": "pairs.c", "old": %q, "new": %q}]}`, unbounded, bounded)),
		scripted.Call("submit_analysis", fmt.Sprintf(`{"finding": "F1", "verdict": "vulnerability", "confidence": "high", "evidence": ["The key comes from outside."],
			"root_cause": %q, "reachability": "Any text.", "exploitability": "It only reads.", "citations": [{"file": "pairs.c", "line": 7}]}`, "`key_length` ignores the size. "+markup)),
	}
	server := scripted.Start(t, scripted.Anthropic, func(r scripted.Request) scripted.Turn {
		turn := turns[min(r.Turn, len(turns)-1)]
		turn.Text, turn.Usage = "I think "+markup, model.Usage{Input: 100_000, Output: 10_000}
		return turn
	})
	return must(agent.New(t.Context(), ws, agent.Options{
		Models: must(model.Parse(model.ConfigName, server.Config())), Taskflows: must(agent.LoadTaskflows(t.TempDir(), mcpserver.PlannerTools())),
		Rules: rules.New(ws), Tools: mcpserver.ForPlanner(ws), MaxCost: 5,
	}))
}

func TestBrowserFollowsAFindingFromAModelToItsFix(t *testing.T) {
	ctx, p := t.Context(), staged.New(t, os.DirFS("../../crash/patch/testdata/pairs"))
	p.Edit("pairs.c", "int count = 0;", "int count = 0;\n    if (size == 2 && *text == '!') {\n        abort();\n    }")
	p.Rebuild()
	revision := p.Adopt("fuzz/count.c", "a=1", "key=value;other=2", "x=;")
	p.Suspect(revision, finding.FromCrash, "k")
	_, _, err := roster.Of(p.Workspace).Tidy(ctx, revision.HarnessID, 0)
	staged.Must(t, err)
	staged.Must(t, campaign.Recheck(ctx, p.Workspace, analyst(t, p.Workspace)))
	p.Suspect(revision, finding.FromCrash, "!=")
	staged.Must(t, docket.Of(p.Workspace).Triage(ctx, 0))

	// The user tries one that breaks a test, then another that does not apply, then the first again.
	text := p.Text("pairs.c")
	breaking := udiff.Unified("a/pairs.c", "b/pairs.c", text, strings.NewReplacer(unbounded, bounded, "int count = 0;", "int count = 0; if (size && *text == 'A') return -1;").Replace(text))
	for _, diff := range []string{breaking, "Check the length first.", breaking} {
		must(docket.Of(p.Workspace).VerifyPatch(ctx, 1, "", diff))
	}

	base, b := serve(t, workspace.Home(filepath.Dir(p.Dir))).ProjectURL(p.ID), newBrowser(t)
	source := base + "source?id=" + fileID("pairs.c")
	b.atBothWidths(func() {
		b.visit(base)
		b.wantShown("#cost", "$0.60")
		b.follow("#cost")
		b.wantShown("tbody", "analyse_finding F1", "submitted", "scripted-1", "200,000", "20,000", "$0.600")
		b.wantFit()
		b.follow("tbody .title")
		b.wantShown(".message.model, .message.call", "I think "+markup, "try_patch", `"file": "pairs.c"`, "submit_analysis")
		b.wantText(".message.result", "The patch passes")
		b.wantFit()

		b.visit(base + "finding?id=F1")
		b.wantShown("#analysis-model", "written by the model scripted-1, and may be wrong", "key_length ignores the size. "+markup, "pairs.c:7")
		b.wantText("#analysis-rules", "by the built-in rules")
		b.want(`[...document.querySelectorAll(".patch")].map(patch => patch.id)`, "patch-1,patch-3,patch-2")
		b.wantShown("#patch-1 summary, #reproduce", "passed its checks", "git apply patch-1.diff")
		b.do(chromedp.Click(chromedp.CSS("#patch-2 summary")))
		b.wantShown("#patch-2", "failed a check", "failed passes the tests", "pass without it, and not with it", "capitals")
		b.wantFit()

		b.visit(source)
		b.wantShown("#L7.hit .fault, #L7.partial .fault", "F1")
		b.wantShown("tr.failing", "F2", "abort();")
		totals := must(p.Coverage(ctx)).Totals()
		b.want(`document.querySelectorAll("tr:is(.hit, .partial, .missed, .failing)").length`, fmt.Sprint(totals.LinesTotal))
		b.visit(base + "gaps")
		b.wantShown("tbody", "if (size == 2 && *text == '!') {", "only inputs that fail take the branch", "see F2")
	})
	wantAll(t, get(t, base+"files/F1/patch-2.diff"), "*text == 'A'")

	p.Edit("pairs.c", unbounded, "/* A key ends with the text. */\n    "+bounded)
	staged.Must(t, campaign.Recheck(ctx, p.Workspace, rules.New(p.Workspace)))
	b.atBothWidths(func() {
		b.visit(source)
		b.wantShown("#outdated", "has changed since coverage was measured")
		b.want(`document.querySelectorAll("tr:is(.hit, .partial, .missed)").length`, "0")
		b.visit(base + "gaps")
		b.wantShown("#outdated", "pairs.c")
		b.want(`document.querySelectorAll("tbody tr, .empty").length`, "0")
	})
}
