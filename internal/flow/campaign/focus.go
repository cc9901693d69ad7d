package campaign

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/api"
	"harrow/internal/library/source"
)

// aim is where a campaign spends its time if it is about a change.
type aim struct {
	resting map[int]bool // the harnesses that cannot reach it
	calls   []string     // the functions that can
}

// wants reports whether the user lets a harness be written and fuzzed.
func (c *Campaign) wants(h harness.Harness) bool {
	return len(c.options.Limits.Harnesses) == 0 || slices.Contains(c.options.Limits.Harnesses, h.Name)
}

// chosen lists the harnesses that get rounds. Each that the user has named must be among them.
func (c *Campaign) chosen(ctx context.Context) ([]harness.Harness, error) {
	named, err := c.roster().Named(ctx, c.options.Limits.Harnesses...)
	if err != nil {
		return nil, err
	}
	for _, h := range named {
		if h.State != harness.Admitted {
			return nil, hint.Wrap(fmt.Errorf("the harness %s is not in use: %s", h.Name, h.Reason), "`harrow status` lists those that are")
		}
	}
	admitted, err := c.ws.Store.AdmittedHarnesses(ctx)
	return slices.DeleteFunc(admitted, func(h harness.Harness) bool { return !c.wants(h) }), err
}

// takeAim finds the harnesses and calls that lead to changed functions, by the call graph or by what
// their corpora run. If none does, all are fuzzed: a changed macro or table may matter anywhere.
func (c *Campaign) takeAim(ctx context.Context) error {
	harnesses, err := c.chosen(ctx)
	if c.options.Limits.Since == "" || err != nil {
		return err
	}
	change, err := c.ws.Change(ctx, c.options.Limits.Since)
	if err != nil {
		return err
	}
	index, err := c.ws.Index(ctx)
	if err != nil {
		return err
	}
	changed := changedFunctions(index.Definitions, change)
	if len(changed) == 0 {
		return c.ws.Note(ctx, "", "no function of the library has changed, so the time goes to all harnesses")
	}
	leads := func(function string) bool {
		return slices.ContainsFunc(index.Reach(function), func(d *api.Definition) bool { return slices.Contains(changed, d) })
	}
	var aimed []string
	found := aim{resting: map[int]bool{}}
	for _, h := range harnesses {
		revision, err := c.ws.Store.Revision(ctx, h.RevisionID)
		if err != nil {
			return err
		}
		reaches := slices.ContainsFunc(h.Target.Entry, leads)
		for _, call := range revision.Layout.Calls {
			if call.Disabled == "" && leads(call.Function) {
				reaches, found.calls = true, append(found.calls, call.Function)
			}
		}
		if !reaches {
			if reaches, err = c.enters(ctx, revision, changed); err != nil {
				return err
			}
		}
		if found.resting[h.ID] = !reaches; reaches {
			aimed = append(aimed, h.Name)
		}
	}
	if len(aimed) == 0 {
		return c.ws.Note(ctx, "", "no harness is seen to reach the changed functions, so the time goes to all")
	}
	c.aim = found
	return c.ws.Note(ctx, "", "the time goes to the harnesses that reach the changed functions: "+strings.Join(aimed, ", "))
}

// enters reports whether a revision's corpus runs one of the functions.
func (c *Campaign) enters(ctx context.Context, revision harness.Revision, functions []*api.Definition) (bool, error) {
	rig, err := c.ws.Rig(ctx, revision)
	if err != nil {
		return false, err
	}
	report, err := rig.Coverage(ctx)
	entered := report.Entered()
	return slices.ContainsFunc(functions, func(d *api.Definition) bool { return entered[d.Name] }), err
}

func changedFunctions(graph api.Graph, change *source.Change) (changed []*api.Definition) {
	lines := map[string][]int{}
	for _, file := range change.Files {
		lines[file.Name] = file.Lines
	}
	for i, d := range graph {
		if slices.ContainsFunc(lines[d.File], func(n int) bool { return d.FirstLine <= n && n <= d.LastLine }) {
			changed = append(changed, &graph[i])
		}
	}
	return changed
}
