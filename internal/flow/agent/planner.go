// Package agent is the planner that asks a model. Each decision is a taskflow: a prompt, and
// the MCP tools through which the model reads, tries things out and hands in its result. The
// built-in planner's answer is where a step starts, and what it falls back to.
package agent

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"harrow/internal/base/hint"
	"harrow/internal/flow/model"
	"harrow/internal/flow/plan"
	"harrow/internal/state/workspace"
)

// Name is the planner's name.
const Name = "agent"

// Options are what the planner is made of.
type Options struct {
	Models    model.Config
	Taskflows Taskflows
	Rules     plan.Planner
	Tools     Connector
	MaxCost   float64 // US dollars per campaign
}

// Planner decides for one project. All it stores is its transcripts and its notes to the user.
type Planner struct {
	ws      *workspace.Workspace
	options Options
	lines   map[model.Model]*line
	purse   purse
	told    sync.Map // of notes that are given once
	// improving is held by one step at a time: all see the same gaps, and would pay to close them twice.
	improving sync.Mutex
}

// New returns a planner whose keys are set and, as far as a free request shows, accepted.
func New(ctx context.Context, ws *workspace.Workspace, options Options) (*Planner, error) {
	if err := options.checkRoles(); err != nil {
		return nil, err
	}
	a := &Planner{ws: ws, options: options, lines: map[model.Model]*line{}, purse: purse{store: ws.Store, limit: options.MaxCost}}
	endpoints := map[string]*breaker{}
	for _, m := range options.Taskflows.Models(options.Models) {
		if m.LacksKey() {
			return nil, missingKey(m)
		}
		if endpoints[m.BaseURL] == nil {
			endpoints[m.BaseURL] = newBreaker(m.StallTimeout)
		}
		a.lines[m] = newLine(m, endpoints[m.BaseURL])
	}
	checks, ctx := errgroup.WithContext(ctx)
	for _, l := range a.lines {
		checks.Go(func() error { return l.check(ctx) })
	}
	return a, checks.Wait()
}

func (o Options) checkRoles() error {
	roles := map[string]bool{model.DefaultRole: true}
	for _, flow := range o.Taskflows {
		roles[flow.Role] = true
	}
	for role := range o.Models.Roles {
		if !roles[role] {
			return hint.Wrap(fmt.Errorf("%s: no taskflow has the role %q", model.ConfigName, role),
				"the roles are %s", strings.Join(slices.Sorted(maps.Keys(roles)), ", "))
		}
	}
	return nil
}

// Name implements plan.Planner.
func (*Planner) Name() string { return Name }

// Announcement says who will see the source, and how much that may cost.
func (a *Planner) Announcement() string {
	var readers []string
	for m := range a.lines {
		readers = append(readers, m.ID+" at "+m.Host())
	}
	slices.Sort(readers)
	return fmt.Sprintf("the project's source will be sent to %s; the campaign's cap is %s (--max-cost)",
		strings.Join(slices.Compact(readers), " and "), dollars(a.options.MaxCost))
}

func dollars(amount float64) string {
	if amount > 0 && amount < 0.1 {
		return fmt.Sprintf("$%.3g", amount)
	}
	return fmt.Sprintf("$%.2f", amount)
}

// tellOnce gives a note unless this run has given it.
func (a *Planner) tellOnce(ctx context.Context, text string) error {
	if _, told := a.told.LoadOrStore(text, true); told {
		return nil
	}
	return a.ws.Note(ctx, "", text)
}
