package mcpserver

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/fuzz/cover"
	"harrow/internal/library/api"
)

type apiInput struct {
	Functions []string `json:"functions,omitempty" jsonschema:"names, public or internal; default an overview"`
}

func (d *desk) describeAPI(ctx context.Context, in apiInput) error {
	index, err := d.ws.Index(ctx)
	if err != nil {
		return err
	}
	if len(in.Functions) == 0 {
		d.sayOverview(index)
		return nil
	}
	model, err := d.ws.Model(ctx)
	if err != nil {
		return err
	}
	coverage, err := d.ws.Coverage(ctx)
	if err != nil {
		return err
	}
	for _, name := range in.Functions {
		contract, notPublic := model.Text(name)
		if notPublic == nil {
			d.say("%s", strings.TrimSpace(contract))
		}
		if defined := d.sayCalls(index, coverage, name); !defined && notPublic != nil {
			d.say("%s: the library has no such function; search_source finds macros and types", name)
		}
		d.say("")
	}
	return nil
}

func (d *desk) sayOverview(index *api.Index) {
	d.say("Language: %s. Flags: %s. Public headers: %s", index.Language, index.Flags, strings.Join(index.Includes, " "))
	d.say("\nPublic functions (%d), each with the lines of code that it can lead to:", len(index.Functions))
	var entries []string
	for _, function := range index.Functions {
		lines := 0
		for _, definition := range index.Definitions.Reach(function.Symbol) {
			lines += definition.Lines()
		}
		entries = append(entries, fmt.Sprintf("%s %d", function.ID, lines))
	}
	d.sayFirst(600, entries)
}

// sayCalls writes a function's place in the call graph, and reports whether it has one.
func (d *desk) sayCalls(index *api.Index, coverage cover.Report, name string) (defined bool) {
	graph, entered := index.Definitions, coverage.Entered()
	label := func(i int) string {
		if len(entered) > 0 && !entered[graph[i].Name] {
			return graph[i].Name + "!"
		}
		return graph[i].Name
	}
	plain, _, _ := strings.Cut(name, "(")
	for i, definition := range graph {
		if definition.Name != name && definition.Name != plain {
			continue
		}
		var callers, callees []string
		for j := range graph {
			if slices.Contains(graph[j].Calls, i) {
				callers = append(callers, label(j))
			}
		}
		for _, j := range definition.Calls {
			callees = append(callees, label(j))
		}
		defined = true
		d.say("%s is at %s:%d-%d\n  called by: %.1000s\n  calls: %.1500s",
			label(i), definition.File, definition.FirstLine, definition.LastLine, strings.Join(callers, " "), strings.Join(callees, " "))
	}
	return defined
}

// checkEntry fails for a function that the library does not have.
func (d *desk) checkEntry(ctx context.Context, entry []string) error {
	index, err := d.ws.Index(ctx)
	if err != nil {
		return err
	}
	for _, name := range entry {
		public := slices.ContainsFunc(index.Functions, func(f api.Function) bool { return f.ID == name || f.Name == name })
		if !public {
			return hint.Wrap(fmt.Errorf("%s is not a public function", name), "describe_api lists them")
		}
	}
	return nil
}
