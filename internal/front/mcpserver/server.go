// Package mcpserver offers Harrow's operations as MCP tools, to two kinds of client. For the
// agent planner, a tool that takes a result checks it by trying it and stores nothing. For an
// outside client the same tool goes on to the campaign's accepting operation.
package mcpserver

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"harrow/internal/flow/agent"
	"harrow/internal/state/workspace"
)

//go:embed instructions.md
var instructions string

// ForPlanner returns the way for the agent to reach the tools, on a project that is locked and equipped.
func ForPlanner(ws *workspace.Workspace) agent.Connector {
	return func(ctx context.Context, assignment agent.Assignment) (*mcp.ClientSession, func() error, error) {
		dir, err := ws.Box.Scratch("desk")
		if err != nil {
			return nil, nil, err
		}
		server, shared := mcp.NewServer(&mcp.Implementation{Name: "harrow"}, nil), &step{}
		for _, t := range tools() {
			if !t.outside {
				t.addTo(server, false, func(_ context.Context, _ *mcp.CallToolRequest, _ need, use func(*desk) error) error {
					return use(&desk{ws: ws, dir: dir, step: shared, Assignment: assignment})
				})
			}
		}
		session, hangUp, err := Dial(ctx, server, "harrow", nil)
		if err != nil {
			return nil, nil, errors.Join(err, ws.Box.Remove(dir))
		}
		return session, func() error { return errors.Join(hangUp(), ws.Box.Remove(dir)) }, nil
	}
}

// PlannerTools names the tools that a taskflow may use.
func PlannerTools() (names []string) {
	for _, t := range tools() {
		if !t.outside {
			names = append(names, t.name)
		}
	}
	return names
}

// New returns the server for outside clients. The taskflows are its prompts.
func New(host *Host, flows agent.Taskflows, version string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "harrow", Version: version}, &mcp.ServerOptions{Instructions: instructions})
	for _, t := range tools() {
		t.addTo(server, true, host.lend)
	}
	addPrompt(server, agent.Taskflow{Name: "run_campaign", Description: "Drive a whole campaign.", Prompt: instructions})
	for _, flow := range flows {
		addPrompt(server, flow)
	}
	return server
}

func addPrompt(server *mcp.Server, flow agent.Taskflow) {
	prompt := &mcp.Prompt{Name: flow.Name, Description: flow.Description}
	if flow.Subject != "" {
		prompt.Arguments = []*mcp.PromptArgument{{Name: flow.Subject, Description: "the " + flow.Subject + " to work on"}}
	}
	server.AddPrompt(prompt, func(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		text := agent.GroundRules + "\n" + flow.Prompt + "\n" + flow.Description
		if subject := request.Params.Arguments[flow.Subject]; subject != "" {
			text += fmt.Sprintf(" The %s is %s.", flow.Subject, subject)
		}
		if len(flow.OpensWith) > 0 {
			text += fmt.Sprintf(" Begin with %s. The tools for this are %s.", strings.Join(flow.OpensWith, ", "), strings.Join(flow.Tools, ", "))
		}
		return &mcp.GetPromptResult{
			Description: flow.Description,
			Messages:    []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: text}}},
		}, nil
	})
}

// Dial connects a client in this process to the server. Hanging up waits for calls under way.
func Dial(ctx context.Context, server *mcp.Server, client string, options *mcp.ClientOptions) (session *mcp.ClientSession, hangUp func() error, err error) {
	near, far := mcp.NewInMemoryTransports()
	serving, err := server.Connect(ctx, far, nil)
	if err != nil {
		return nil, nil, err
	}
	if session, err = mcp.NewClient(&mcp.Implementation{Name: client}, options).Connect(ctx, near, nil); err != nil {
		return nil, nil, errors.Join(err, serving.Close())
	}
	return session, func() error {
		err := session.Close()
		_ = serving.Wait() // all that it can report is the hanging up
		return err
	}, nil
}
