package mcpserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"harrow/internal/base/hint"
	"harrow/internal/flow/campaign"
	"harrow/internal/flow/report"
	"harrow/internal/flow/rules"
	"harrow/internal/library/source"
	"harrow/internal/state/store"
	"harrow/internal/state/workspace"
)

// Host opens a project for each call from outside, and holds its lock no longer than that.
type Host struct {
	Home workspace.Home
	// Source and Name are the user's choice of project, which is then the only one served. Without
	// them a client can name stored projects, but cannot bring in a folder or URL.
	Source, Name string
	Machine      func() (workspace.Machine, error)

	writing sync.Mutex // calls that arrive together wait for the lock rather than fail on it
}

// outsidePlanner goes on record for a campaign in which a client decides what the rules leave open.
type outsidePlanner struct{ *rules.Planner }

func (outsidePlanner) Name() string { return "mcp" }

func (h *Host) lend(ctx context.Context, request *mcp.CallToolRequest, n need, use func(*desk) error) (err error) {
	if n != reading {
		h.writing.Lock()
		defer h.writing.Unlock()
	}
	var scope struct{ Project string }
	_ = json.Unmarshal(request.Params.Arguments, &scope) // they have passed the schema, or are absent
	ws, err := h.open(ctx, scope.Project, n)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ws.Close()) }()
	d := &desk{ws: ws, dir: workspace.WorkDir.Join("desk"), outside: &campaign.Options{Planner: outsidePlanner{rules.New(ws)}}}
	d.Author = "an MCP client"
	if client := request.ClientInfo(); client != nil && client.Name != "" {
		d.Author = fmt.Sprintf("%.40s over MCP", report.Line(client.Name))
	}
	if n != reading {
		if err := h.equip(ctx, d, n); err != nil {
			return err
		}
		if d.before, err = report.Findings(ctx, ws); err != nil {
			return err
		}
	}
	return use(d)
}

func (h *Host) open(ctx context.Context, named string, n need) (*workspace.Workspace, error) {
	if h.Source == "" && h.Name == "" {
		return h.openStored(ctx, named)
	}
	if named != "" {
		ws, err := h.openChosen(ctx)
		if err != nil || named == ws.Name || named == ws.ID || named == h.Source {
			return ws, err
		}
		// The answer is the same whether or not another project has that name.
		return nil, errors.Join(hint.Wrap(fmt.Errorf("%w: %s", workspace.ErrUnknown, named), "only %s is served here; leave project out", ws.Name), ws.Close())
	}
	if h.Source != "" && n == newSnapshot {
		return h.Home.Start(ctx, h.Source, h.Name)
	}
	return h.openChosen(ctx)
}

const needsSource = "a new project needs the user to pass --source SOURCE to `harrow mcp` or `harrow tool`"

// openChosen opens the user's project.
func (h *Host) openChosen(ctx context.Context) (*workspace.Workspace, error) {
	ws, err := h.Home.Find(ctx, cmp.Or(h.Source, h.Name), h.Name)
	if err == nil && h.Name == "" && isAnotherFolder(h.Source, ws) {
		ws, err = nil, errors.Join(fmt.Errorf("%w: %s", workspace.ErrUnknown, h.Source), ws.Close())
	}
	switch {
	case !errors.Is(err, workspace.ErrUnknown):
		return ws, err
	case h.Source == "":
		return nil, hint.Wrap(err, needsSource)
	}
	return nil, hint.Wrap(err, "start_campaign, without a project, begins one on the user's source")
}

// isAnotherFolder reports whether a folder only shares its name with a stored project.
func isAnotherFolder(spelling string, ws *workspace.Workspace) bool {
	folder, err := source.Folder(spelling)
	info, missing := os.Stat(spelling)
	return err == nil && missing == nil && info.IsDir() && folder.Location != ws.Origin.Location
}

func (h *Host) openStored(ctx context.Context, named string) (*workspace.Workspace, error) {
	ids, err := h.Home.IDs()
	if err != nil {
		return nil, err
	}
	var ws *workspace.Workspace
	switch {
	case named != "":
		ws, err = h.Home.Find(ctx, named, "")
	case len(ids) == 1:
		ws, err = h.Home.Open(ctx, ids[0])
	case len(ids) > 1:
		return nil, hint.Wrap(errors.New("there are several projects"), "set project to one of: %s", strings.Join(ids, ", "))
	default:
		err = workspace.ErrUnknown
	}
	if !errors.Is(err, workspace.ErrUnknown) {
		return ws, err
	}
	return nil, hint.Wrap(err, "stored projects: %s; %s", cmp.Or(strings.Join(ids, ", "), "none"), needsSource)
}

func (h *Host) equip(ctx context.Context, d *desk, n need) error {
	machine, err := h.Machine()
	if err != nil {
		return err
	}
	d.outside.Jobs = machine.Jobs
	if err := d.ws.Lock(ctx); err != nil {
		return err
	}
	if err := d.ws.Equip(ctx, machine); err != nil || n != library {
		return err
	}
	if current, err := d.ws.Built(ctx); current || err != nil {
		return err
	}
	return hint.Wrap(errors.New("the project has no current build"), "call start_campaign, and try_build if its build fails")
}

func (d *desk) startCampaign(ctx context.Context, _ struct{}) error {
	last, err := store.OrZero(d.ws.Store.LastCampaign(ctx))
	if err != nil {
		return err
	}
	d.outside.Limits = campaign.DefaultLimits()
	if last.ID != 0 && last.State != store.Finished && last.Limits.V.FuzzTime == 0 { // so that it resumes
		d.outside.Limits = last.Limits.V
	}
	c, err := campaign.Begin(ctx, d.ws, *d.outside)
	if err != nil {
		return err
	}
	return d.prepare(ctx, c)
}

// prepare has the rules do what is left before fuzzing, and writes the status.
func (d *desk) prepare(ctx context.Context, c *campaign.Campaign) error {
	if err := c.Prepare(ctx); err != nil {
		d.sayBuildLog(err)
		return c.End(ctx, err)
	}
	if err := d.triageNow(ctx); err != nil {
		return err
	}
	return d.getStatus(ctx, struct{}{})
}
