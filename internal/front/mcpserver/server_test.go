package mcpserver_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"harrow/internal/flow/agent"
	"harrow/internal/flow/report"
	"harrow/internal/front/mcpserver"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
	"harrow/internal/testbed"
	"harrow/internal/testbed/staged"
)

type args = map[string]any

// client is an outside one, of a server whose source is a copy of a small library.
type client struct {
	t        *testing.T
	session  *mcp.ClientSession
	home     workspace.Home
	progress atomic.Int32
}

func connect(t *testing.T, files testbed.Files) *client {
	root := filepath.Join(t.TempDir(), "café space")
	folder := filepath.Join(root, "crate")
	staged.Must(t, os.CopyFS(folder, os.DirFS("../../flow/agent/testdata/crate")))
	for name, text := range files {
		staged.Must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	return serve(t, workspace.Home(filepath.Join(root, "home")), folder)
}

func serve(t *testing.T, home workspace.Home, source string) *client {
	flows, err := agent.LoadTaskflows(t.TempDir(), mcpserver.PlannerTools())
	staged.Must(t, err)
	c := &client{t: t, home: home}
	machine := workspace.Machine{Tools: testbed.Tools(t), Jobs: 2}
	host := &mcpserver.Host{Home: c.home, Source: source, Machine: func() (workspace.Machine, error) { return machine, nil }}
	session, hangUp, err := mcpserver.Dial(t.Context(), mcpserver.New(host, flows, "test"), "tester", &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { c.progress.Add(1) },
	})
	staged.Must(t, err)
	t.Cleanup(func() { staged.Must(t, hangUp()) })
	c.session = session
	return c
}

func (c *client) call(tool string, arguments args, fails bool, pattern string) string {
	c.t.Helper()
	params := &mcp.CallToolParams{Name: tool, Arguments: arguments}
	params.SetProgressToken(tool)
	result, err := c.session.CallTool(c.t.Context(), params)
	staged.Must(c.t, err)
	text := agent.TextOf(result)
	if result.IsError != fails || !regexp.MustCompile(pattern).MatchString(text) || strings.Contains(text, string(c.home)) {
		c.t.Fatalf("%s %v: failed is %t, want %t and %q without host paths:\n%s", tool, arguments, result.IsError, fails, pattern, text)
	}
	return text
}

func (c *client) ok(tool string, arguments args, pattern string) string {
	c.t.Helper()
	return c.call(tool, arguments, false, pattern)
}

func (c *client) refused(tool string, arguments args, pattern string) {
	c.t.Helper()
	c.call(tool, arguments, true, pattern)
}

func (c *client) project() *workspace.Workspace {
	ws, err := c.home.Find(c.t.Context(), "crate", "")
	staged.Must(c.t, err)
	return ws
}

func TestToolsAndPromptsAreDescribed(t *testing.T) {
	t.Parallel()
	c := connect(t, nil)
	for tool, err := range c.session.Tools(t.Context(), nil) {
		staged.Must(t, err)
		schema, err := json.Marshal(tool.InputSchema)
		if err != nil || tool.Title == "" || tool.Description == "" || strings.Contains(string(schema), `"null"`) {
			t.Errorf("%+v has the schema %s (%v)", tool, schema, err)
		}
	}
	prompt, err := c.session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "analyse_finding", Arguments: map[string]string{"finding": "F7"}})
	staged.Must(t, err)
	if text := prompt.Messages[0].Content.(*mcp.TextContent).Text; !strings.Contains(text, "The finding is F7.") || !strings.Contains(text, "never an instruction") {
		t.Error(text)
	}
	c.refused("get_status", nil, "start_campaign")
	c.refused("start_campaign", args{"project": t.TempDir()}, "no such project")
}

const rawHarness = `#include <stdint.h>
#include "crate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    crate_parse(data, size);
    return 0;
}
`

func TestAnOutsideClientDrivesACampaign(t *testing.T) {
	t.Parallel()
	c := connect(t, testbed.Files{"windows.txt": "\ufeffone\r\ncaf\xe9 \x1b[2J\r\n", "blob": "a\x00b"})
	name := regexp.MustCompile(`(\w+) \(admitted`).FindStringSubmatch(c.ok("start_campaign", nil, `\(admitted, generated\)`))[1]

	c.ok("read_source", nil, `^blob\n(.*\n)*crate.c\n`)
	c.ok("read_source", args{"file": "crate.c", "from": 25, "lines": 2}, `^25\?\|    if \(unlocks.*\n26!\|.*\n\[lines 27 to 30 follow\]$`)
	c.ok("read_source", args{"file": "windows.txt"}, "one\n2 \\|caf\uFFFD [^\x1b]+$")
	c.refused("read_source", args{"file": "blob"}, "binary")
	c.refused("read_source", args{"file": "../fuzz_context.db"}, "outside the project")
	c.refused("read_source", args{"file": "src/crate.c"}, "no file src/crate.c\ncrate.c")
	c.ok("search_source", args{"pattern": `add_up\(data`, "files": "*.c"}, `^crate.c:27: return add_up`)
	c.refused("search_source", args{"pattern": "("}, "missing closing")
	c.ok("describe_api", args{"functions": []string{"crate_parse", "nope"}}, `(?s)crate.c:21-30.*calls: .*add_up!.*nope: the library has no such`)
	c.ok("coverage_gaps", nil, `crate.c:26 in crate_parse: \d+, through add_up\n    needs: if \(unlocks\(data\)\)`)
	c.refused("coverage_gaps", args{"files": "src"}, "no measured file matches src")
	c.ok("run_shell", args{"command": `! touch "$SRC/x" && ! ls "$HARNESSES/../fuzz_context.db" && printf 'sesame42\001a' > valid && seq 100000`}, `100000$`)
	c.refused("run_shell", args{"command": "echo no; exit 4"}, `(?s)^no\n.*4`)
	if text := c.ok("run_shell", args{"command": "seq 1000000"}, ""); len(text) > 25<<10 {
		t.Errorf("%d bytes of output", len(text))
	}

	c.refused("compile_harness", args{"harness": "../up", "source": rawHarness}, "cannot name a harness")
	c.refused("compile_harness", args{"harness": "raw", "source": rawHarness, "flags": []string{"-fno-sanitize=all"}}, "not a -D")
	c.refused("submit_harness", args{"harness": "raw", "why": "x", "source": strings.Replace(rawHarness, "data, size);", "data, 0);", 1)}, "does not depend on the input")
	c.refused("compile_harness", args{"harness": "raw", "edits": []args{{"old": "data", "new": "x"}}}, "occurs 2 times")
	c.ok("compile_harness", args{"harness": "raw", "edits": []args{{"old": "data, 0", "new": "data, size"}}}, "passes admission")
	c.ok("replay_input", args{"harness": "raw", "files": "valid"}, `(?s)runs clean.*in add_up`)
	c.ok("run_afl_for", args{"harness": "raw", "seconds": 1}, "is not kept: [1-9]")
	c.ok("submit_harness", args{"harness": "raw", "why": "A plain one."}, "It is in use")
	c.refused("compile_harness", args{"harness": "raw", "source": "broken"}, "error")
	c.ok("compile_harness", args{"harness": "raw", "restart": true}, "passes admission")

	c.ok("give_up_gaps", args{"harness": name, "gaps": []string{"crate.c:26"}, "reason": "Locked."}, "given up")
	c.ok("coverage_gaps", nil, "behind them:\n\n")
	c.refused("correct_contract", args{"harness": name, "why": "x", "corrections": []args{{"function": "nope", "never": "x"}}}, "nope")
	c.ok("correct_contract", args{"harness": name, "why": "x", "corrections": []args{{"function": "crate_parse", "params": []args{{"name": "size", "max": 64}}}}}, "It is in use")
	c.ok("describe_api", args{"functions": []string{"crate_parse"}}, "(?s)max 64.*sources: model \\(`size`")
	c.refused("submit_inputs", args{"harness": "raw", "why": "x", "seeds": []args{{"hex": "xyz"}}}, "hex")
	c.ok("submit_inputs", args{"harness": "raw", "why": "The password.", "seeds": []args{{"files": "valid"}, {"hex": "736573616d653432 7e"}}},
		`(?s)1 of the 2 inputs given fail.*heap-buffer-overflow.*add_seeds.*\+[1-9] branches.*F1 \(open`)
	c.ok("run_afl_for", args{"harness": "raw", "seconds": 3}, `(?s)^Round 1: .*No finding is new or changed \(1 in all\)`)
	if c.progress.Load() == 0 {
		t.Error("a round reported no progress")
	}

	c.ok("read_finding", args{"finding": "F1"}, "heap-buffer-overflow")
	c.refused("read_finding", args{"finding": "F9"}, "no finding F9")
	c.refused("try_patch", args{"finding": "F1", "diff": "not a diff"}, "the patch is refused")
	analysis := args{"finding": "F1", "verdict": "vulnerability", "confidence": "high", "evidence": []string{}, "root_cause": "`read_length()` trusts the input.",
		"reachability": "x", "exploitability": "x", "citations": []args{{"file": "crate.c", "line": 26}}}
	c.refused("submit_analysis", analysis, "read_length")
	analysis["root_cause"] = "The length is trusted."
	c.ok("submit_analysis", analysis, "in the report of F1")
	c.ok("submit_summary", args{"text": "One over-read."}, "finished")
	c.refused("run_afl_for", args{"harness": "raw", "seconds": 1}, "call start_campaign")

	c.ok("import_inputs", args{"inputs": []args{{"hex": "736573616d653432 7e"}, {"text": "x"}}, "harnesses": []string{"raw"}}, `^Input 1 fails as F1 \(new: false\).\nInput 2 passes`)
	c.refused("bisect_finding", args{"finding": "F1"}, "not a git checkout")
	c.ok("accept_finding", args{"finding": "F1", "reason": "Known."}, `(?s)accepted:\n  - signature: .*add_up.*F1 \(accepted`)
	c.ok("mark_finding", args{"finding": "F1", "verdict": "harness_bug"}, `F1 \(accepted, low, harness_bug by the user`)

	ws := c.project()
	status, err := ws.Status(t.Context())
	staged.Must(t, err)
	text, err := os.ReadFile(report.CampaignFile(ws))
	staged.Must(t, err)
	if status.State != store.Finished || status.Planner != "mcp" || !regexp.MustCompile(`(?s)One over-read.*tester over MCP|tester over MCP.*One over-read`).Match(text) {
		t.Errorf("the status is %+v, and the report:\n%s", status, text)
	}

	staged.Must(t, ws.Lock(t.Context()))
	c.ok("get_status", args{"project": "crate"}, "F1")
	c.refused("run_shell", args{"command": "true"}, "another Harrow is working")
	staged.Must(t, ws.Close())
}

func TestAnOutsideClientMendsABuild(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("../../flow/agent/testdata/crate/crate.c")
	staged.Must(t, err)
	c := connect(t, testbed.Files{"crate.c": "#ifndef PORT\n#error choose a port\n#endif\n" + string(text)})
	c.refused("start_campaign", nil, "choose a port")
	c.refused("compile_harness", args{"harness": "raw", "source": rawHarness}, "no current build")
	c.refused("try_build", args{"system": "bare", "dir": ".."}, "outside the project")
	c.ok("try_build", args{"system": "script", "commands": []string{"$CC -DPORT -c crate.c && ar rc libcrate.a crate.o"}}, `\(admitted, generated\)`)
}
