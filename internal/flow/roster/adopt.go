package roster

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/build"
	"harrow/internal/library/source"
	"harrow/internal/state/workspace"
	"harrow/internal/usage/synth"
)

// Own is a harness that the project brings.
type Own struct {
	Target synth.Target
	source.Harness
}

var notInName = regexp.MustCompile(`[^\w.-]+|^[.-]+`)

// Owned lists the harnesses named in the configuration, then the others in the project's tree.
// Harrow's own exports are not among them until someone edits them.
func (r Roster) Owned(ctx context.Context) ([]Own, error) {
	found, err := source.Harnesses(r.ws.Box, workspace.SourceDir)
	if err != nil {
		return nil, err
	}
	uses, written, err := r.generated(ctx)
	if err != nil {
		return nil, err
	}
	all := r.ws.Config.OwnHarnesses()
	for _, h := range found {
		text, err := r.ws.ReadSource(h.File)
		if err != nil {
			return nil, err
		}
		if !written[string(text)] && !slices.ContainsFunc(all, func(named source.Harness) bool { return named.File == h.File }) {
			all = append(all, h)
		}
	}
	stem := func(h source.Harness) string {
		return fmt.Sprintf("%.80s", notInName.ReplaceAllString(source.Stem(h.File), "_"))
	}
	for _, h := range all {
		uses[stem(h)]++
	}
	var owned []Own
	for _, h := range all {
		name := stem(h)
		if uses[name] > 1 { // by its path, so that a corpus never passes to another file
			name = fmt.Sprintf("%s-%.6s", name, corpus.Name([]byte(h.File)))
		}
		owned = append(owned, Own{synth.Target{Name: name, Why: "the project's own harness " + h.File}, h})
	}
	return owned, nil
}

// generated returns the names of the harnesses that planners wrote, and the source of all their revisions.
func (r Roster) generated(ctx context.Context) (names map[string]int, sources map[string]bool, err error) {
	names, sources = map[string]int{}, map[string]bool{}
	harnesses, err := r.ws.Store.Harnesses(ctx)
	for _, h := range slices.DeleteFunc(harnesses, func(h harness.Harness) bool { return h.Origin != harness.Generated }) {
		revisions, err := r.ws.Store.Revisions(ctx, h.ID)
		if err != nil {
			return nil, nil, err
		}
		names[h.Name]++
		for _, revision := range revisions {
			sources[revision.Source] = true
		}
	}
	return names, sources, err
}

// Draft reads the harness with its seeds and dictionaries.
func (r Roster) Draft(ctx context.Context, o Own) (harness.Draft, error) {
	text, err := r.ws.ReadSource(o.File)
	if err != nil {
		return harness.Draft{}, err
	}
	draft := harness.Draft{Code: harness.Code{Author: plan.Project, Source: string(text), Language: build.C, Flags: o.Flags, File: o.File}}
	if source.IsCXX(o.File) {
		draft.Language = build.CXX
	}
	if draft.Seeds, err = r.ws.Samples(o.Seeds...); err != nil {
		return harness.Draft{}, err
	}
	draft.Tokens, err = r.ws.Dictionaries(ctx, o.Dictionaries...)
	return draft, err
}
