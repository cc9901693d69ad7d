package mcpserver

import (
	"context"
	_ "embed"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"harrow/internal/base/hint"
	"harrow/internal/crash/finding"
	"harrow/internal/flow/report"
	"harrow/internal/library/build"
	"harrow/internal/state/config"
	"harrow/internal/state/workspace"
)

// need is what must be there before a tool can work.
type need int

const (
	reading     need = iota // the stored project, even while another Harrow works on it
	running                 // its lock and its sandbox
	library                 // and a current build
	newSnapshot             // the source as it is today
)

var tools = sync.OnceValue(func() []tool {
	return []tool{
		define("start_campaign", newSnapshot, (*desk).startCampaign).forOutside(),
		define("import_inputs", newSnapshot, (*desk).importInputs).forOutside(),
		define("bisect_finding", library, (*desk).bisectFinding).forOutside(),
		define("accept_finding", running, (*desk).acceptFinding).forOutside(),
		define("mark_finding", running, (*desk).markFinding).forOutside(),
		define("get_status", reading, (*desk).getStatus),
		define("read_source", reading, (*desk).readSource),
		define("search_source", reading, (*desk).searchSource),
		define("describe_api", reading, (*desk).describeAPI),
		define("coverage_gaps", reading, (*desk).coverageGaps),
		define("read_harness", reading, (*desk).readHarness),
		define("read_finding", reading, (*desk).readFinding),
		define("run_shell", running, (*desk).runShell),
		define("try_build", running, (*desk).tryBuild),
		define("compile_harness", library, (*desk).compileHarness),
		define("run_afl_for", library, (*desk).runAFLFor),
		define("replay_input", library, (*desk).replayInput),
		define("trace_calls", library, (*desk).traceCalls),
		define("try_patch", library, (*desk).tryPatch),
		define("submit_targets", library, (*desk).submitTargets),
		define("submit_harness", library, (*desk).submitHarness),
		define("correct_contract", library, (*desk).correctContract),
		define("submit_inputs", library, (*desk).submitInputs),
		define("give_up_gaps", library, (*desk).giveUpGaps),
		define("submit_analysis", library, (*desk).submitAnalysis),
		define("submit_summary", library, (*desk).submitSummary),
	}
})

//go:embed tools.yaml
var descriptionsYAML []byte

var descriptions = sync.OnceValue(func() (byTool map[string]struct{ Title, Description string }) {
	must(config.Decode(descriptionsYAML, &byTool))
	return byTool
})

type tool struct {
	name    string
	addTo   func(server *mcp.Server, takesProject bool, lend lender)
	outside bool // it acts for the user, so the agent planner does not get it
}

func (t tool) forOutside() tool {
	t.outside = true
	return t
}

// lender runs use at a desk that has what the tool needs.
type lender func(ctx context.Context, request *mcp.CallToolRequest, n need, use func(*desk) error) error

// define makes a tool of a method that writes its answer to the desk.
func define[In any](name string, n need, work func(*desk, context.Context, In) error) tool {
	return tool{name: name, addTo: func(server *mcp.Server, takesProject bool, lend lender) {
		spec := &mcp.Tool{
			Name: name, Title: descriptions()[name].Title, Description: strings.TrimSpace(descriptions()[name].Description), InputSchema: schemaOf[In](takesProject),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: n == reading, DestructiveHint: new(false), OpenWorldHint: new(n == newSnapshot)},
		}
		mcp.AddTool(server, spec, func(ctx context.Context, request *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
			defer reportProgress(ctx, request)()
			answer := &desk{}
			err := lend(ctx, request, n, func(d *desk) (err error) {
				defer func() { // the SDK would let it end the campaign
					if cause := recover(); cause != nil {
						err = fmt.Errorf("a bug in Harrow stopped %s: %v", name, cause)
					}
				}()
				answer = d
				return work(d, ctx, in)
			})
			return answer.result(err), nil, nil
		})
	}}
}

// maxOutput is some 8,000 tokens.
const maxOutput = 24 << 10

// result is what was written, and then the error if there is one.
func (d *desk) result(err error) *mcp.CallToolResult {
	result := &mcp.CallToolResult{IsError: err != nil}
	if err != nil {
		d.say("%s\n%s", err, hint.Of(err))
	} else if d.submission != nil {
		result.StructuredContent = d.submission
	}
	text := strings.TrimRight(strings.ReplaceAll(d.out.String(), "\r\n", "\n"), "\n")
	if d.ws != nil {
		// Logs then name the project's files as read_source takes them.
		text = strings.NewReplacer(d.ws.Box.Path(workspace.Tree.Root())+"/", "", d.ws.Dir+"/", "").Replace(text)
	}
	if cut := len(text) - maxOutput; cut > 0 {
		text = fmt.Sprintf("%s\n[%d bytes left out; ask for less at a time]\n%s", text[:maxOutput*3/4], cut, text[len(text)-maxOutput/4:])
	}
	if strings.TrimSpace(text) == "" {
		text = "(nothing)"
	}
	result.Content = []mcp.Content{&mcp.TextContent{Text: report.Printable(strings.ToValidUTF8(text, "\uFFFD"))}}
	return result
}

// progressEvery is well within the time after which clients give up on a silent call.
const progressEvery = 2 * time.Second

// reportProgress tells a client that asked for it how long its call has run, until stop is called.
func reportProgress(ctx context.Context, request *mcp.CallToolRequest) (stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	done := make(chan struct{})
	go func() {
		for elapsed := progressEvery; ; elapsed += progressEvery {
			select {
			case <-done:
				return
			case <-time.After(progressEvery):
			}
			_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ // the call's own answer will fail too
				ProgressToken: token, Progress: elapsed.Seconds(), Message: fmt.Sprintf("%s has run for %s", request.Params.Name, elapsed),
			})
		}
	}()
	return func() { done <- struct{}{} }
}

func schemaOf[In any](takesProject bool) *jsonschema.Schema {
	enums := map[reflect.Type]*jsonschema.Schema{}
	addEnum(enums, finding.Verdicts...)
	addEnum(enums, finding.High, finding.Medium, finding.Low)
	addEnum(enums, build.C, build.CXX)
	addEnum(enums, build.CMake, build.Autotools, build.Meson, build.Make, build.Bare, build.Script)
	schema, err := jsonschema.For[In](&jsonschema.ForOptions{TypeSchemas: enums})
	must(err)
	dropNull(schema)
	if schema.Properties == nil { // some endpoints insist on the key
		schema.Properties = map[string]*jsonschema.Schema{}
	}
	if takesProject {
		schema.Properties["project"] = &jsonschema.Schema{Type: "string", Description: "a stored project's name; needed only if the server has no --source, to choose among several"}
	}
	return schema
}

func addEnum[T ~string](enums map[reflect.Type]*jsonschema.Schema, values ...T) {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	enums[reflect.TypeFor[T]()] = schema
}

// dropNull gives lists and pointers one type, since many local servers cannot read a choice of two.
func dropNull(schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	if types := slices.DeleteFunc(schema.Types, func(t string) bool { return t == "null" }); len(types) == 1 {
		schema.Type, schema.Types = types[0], nil
	}
	dropNull(schema.Items)
	for _, property := range schema.Properties {
		dropNull(property)
	}
}

// must is for mistakes in what is compiled in, which any test of the server meets.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
