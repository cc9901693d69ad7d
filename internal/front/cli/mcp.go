package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"harrow/internal/base/hint"
	"harrow/internal/flow/agent"
	"harrow/internal/front/mcpserver"
	"harrow/internal/state/workspace"
)

type serverFlags struct {
	machine machineFlags
	source  string
}

func (f *serverFlags) addTo(command *cobra.Command) {
	command.Flags().StringVar(&f.source, "source", "", "the `SOURCE` to serve, and no other project; without it, all stored ones are served")
	f.machine.addTo(command)
}

func (a *app) mcpServer(ctx context.Context, f serverFlags) (*mcp.Server, error) {
	home, err := workspace.DefaultHome()
	if err != nil {
		return nil, err
	}
	flows, err := taskflows()
	if err != nil {
		return nil, err
	}
	machine := sync.OnceValues(func() (workspace.Machine, error) { return a.machine(ctx, f.machine) })
	return mcpserver.New(&mcpserver.Host{Home: home, Source: f.source, Name: a.name, Machine: machine}, flows, version()), nil
}

func (a *app) mcpCommand() *cobra.Command {
	var f serverFlags
	command := &cobra.Command{
		Use:     "mcp",
		Short:   "Serve Harrow's tools to your own coding agent",
		Long:    "Serve Harrow's tools and prompts over MCP, on standard input and output. It needs no key.\ndocs/models.md shows how to set up a client.",
		Example: "  harrow mcp --source .",
		Args:    exactly(),
		RunE: func(command *cobra.Command, _ []string) error {
			server, err := a.mcpServer(command.Context(), f)
			if err != nil {
				return err
			}
			return server.Run(command.Context(), &mcp.StdioTransport{})
		},
	}
	f.addTo(command)
	return command
}

func (a *app) toolCommand() *cobra.Command {
	var f serverFlags
	var describe bool
	command := &cobra.Command{
		Use:   "tool [NAME [JSON]]",
		Short: "Call one of the MCP tools",
		Long:  "Call one of the MCP server's tools. JSON holds its arguments; - reads them from standard input.\nWithout NAME, list the tools and prompts.",
		Example: "  harrow tool --source . start_campaign\n  harrow tool run_afl_for '{\"harness\": \"parse\", \"seconds\": 30}'\n" +
			"  harrow tool --describe submit_inputs",
		Args: cobra.MaximumNArgs(2),
		RunE: func(command *cobra.Command, args []string) (err error) {
			ctx := command.Context()
			server, err := a.mcpServer(ctx, f)
			if err != nil {
				return err
			}
			session, hangUp, err := mcpserver.Dial(ctx, server, "harrow tool", &mcp.ClientOptions{ProgressNotificationHandler: a.showToolProgress})
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, hangUp()) }()
			menu, err := readMenu(ctx, session)
			switch {
			case err != nil:
				return err
			case len(args) == 0:
				return a.listTools(menu)
			case describe && slices.ContainsFunc(menu.Prompts, func(p *mcp.Prompt) bool { return p.Name == args[0] }):
				return a.showPrompt(ctx, session, args[0])
			}
			i := slices.IndexFunc(menu.Tools, func(t *mcp.Tool) bool { return t.Name == args[0] })
			switch {
			case i < 0:
				return hint.Wrap(usageError("there is no tool %q", args[0]), "`harrow tool` lists them")
			case describe:
				return a.describeTool(menu.Tools[i])
			}
			return a.callTool(ctx, session, args[0], append(args, "{}")[1], command.InOrStdin())
		},
	}
	f.addTo(command)
	command.Flags().BoolVar(&describe, "describe", false, "print a tool's description and arguments, or a prompt's text")
	return command
}

type menu struct {
	Tools   []*mcp.Tool   `json:"tools"`
	Prompts []*mcp.Prompt `json:"prompts"`
}

func readMenu(ctx context.Context, session *mcp.ClientSession) (menu, error) {
	tools, err := session.ListTools(ctx, nil)
	if err != nil {
		return menu{}, err
	}
	prompts, err := session.ListPrompts(ctx, nil)
	if err != nil {
		return menu{}, err
	}
	return menu{tools.Tools, prompts.Prompts}, nil
}

func (a *app) listTools(m menu) error {
	if a.json {
		return printJSON(a, m)
	}
	rows := [][]string{{"TOOL", "DOES"}}
	for _, tool := range m.Tools {
		rows = append(rows, []string{tool.Name, tool.Title})
	}
	rows = append(rows, []string{"", ""}, []string{"PROMPT", "ASKS"})
	for _, prompt := range m.Prompts {
		rows = append(rows, []string{prompt.Name, prompt.Description})
	}
	a.table(rows)
	a.say("\nMore on one: harrow tool --describe NAME")
	return nil
}

func (a *app) describeTool(tool *mcp.Tool) error {
	if a.json {
		return printJSON(a, tool)
	}
	a.say("%s\n", tool.Description)
	return printJSON(a, tool.InputSchema)
}

func (a *app) showPrompt(ctx context.Context, session *mcp.ClientSession, name string) error {
	prompt, err := session.GetPrompt(ctx, &mcp.GetPromptParams{Name: name})
	if err != nil {
		return err
	}
	if a.json {
		return printJSON(a, prompt)
	}
	a.say("%s", prompt.Messages[0].Content.(*mcp.TextContent).Text)
	return nil
}

func (a *app) callTool(ctx context.Context, session *mcp.ClientSession, name, given string, stdin io.Reader) (err error) {
	arguments := json.RawMessage(given)
	if given == "-" {
		if arguments, err = io.ReadAll(stdin); err != nil {
			return err
		}
	}
	usage := fmt.Sprintf("`harrow tool --describe %s` shows its arguments", name)
	arguments = json.RawMessage(strings.TrimPrefix(string(arguments), "\ufeff"))
	if err := json.Unmarshal(arguments, new(map[string]json.RawMessage)); err != nil {
		return hint.Wrap(usageError("the arguments are not a JSON object: %w", err), "%s", usage)
	}
	params := &mcp.CallToolParams{Name: name, Arguments: arguments}
	params.SetProgressToken(name)
	result, err := session.CallTool(ctx, params)
	if err != nil {
		return err
	}
	switch text := agent.TextOf(result); {
	case agent.BreaksSchema(result):
		return hint.Wrap(usageError("%s", text), "%s", usage)
	case result.IsError:
		return fmt.Errorf("%s failed:\n%s", name, text)
	case a.json:
		return printJSON(a, result)
	default:
		a.say("%s", text)
		return nil
	}
}

func (a *app) showToolProgress(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
	if term.IsTerminal(int(a.stderr.Fd())) && int(request.Params.Progress)%10 == 0 {
		a.warn("%s", request.Params.Message)
	}
}
