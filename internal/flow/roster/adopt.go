package roster

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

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
	Named bool // in the configuration
}

var notInName = regexp.MustCompile(`[^\w.-]+|^[.-]+`)

// Owned lists the harnesses named in the configuration, then the others in the project's tree.
// Harrow's own exports are not among them until someone edits them.
func (r Roster) Owned(ctx context.Context) ([]Own, error) {
	found, err := source.Harnesses(r.ws.Box, workspace.SourceDir)
	if err != nil {
		return nil, err
	}
	if err := r.noteAFLPrograms(ctx); err != nil {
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
	for i, h := range all {
		name := stem(h)
		if uses[name] > 1 { // by its path, so that a corpus never passes to another file
			name = fmt.Sprintf("%s-%.6s", name, corpus.Name([]byte(h.File)))
		}
		owned = append(owned, Own{synth.Target{Name: name, Why: "the project's own harness " + h.File}, h, i < len(r.ws.Config.Harnesses)})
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

func (r Roster) noteAFLPrograms(ctx context.Context) error {
	programs, err := source.AFLPrograms(r.ws.Box, workspace.SourceDir)
	for _, name := range programs {
		err = errors.Join(err, r.ws.Note(ctx, "", name+" is not fuzzed: it has only a main for AFL; give it an LLVMFuzzerTestOneInput, and it is adopted"))
	}
	return err
}

// Draft reads the harness with its options, seeds and dictionaries, and finds the files that it
// needs. hasty is as for a harness.Rig.
func (r Roster) Draft(ctx context.Context, h harness.Harness, o Own, hasty bool) (harness.Draft, error) {
	text, err := r.ws.ReadSource(o.File)
	if err != nil {
		return harness.Draft{}, err
	}
	draft := harness.Draft{Code: harness.Code{Author: plan.Project, Source: string(text), Language: build.C, Flags: o.Flags, File: o.File}}
	if source.IsCXX(o.File) {
		draft.Language = build.CXX
	}
	dictionaries, err := r.readOptions(ctx, o, &draft.Terms)
	if err != nil {
		return draft, err
	}
	if draft.Seeds, err = r.ws.Samples(ctx, o.Seeds...); err != nil {
		return draft, err
	}
	if draft.Tokens, err = r.ws.Dictionaries(ctx, append(dictionaries, o.Dictionaries...)...); err != nil {
		return draft, err
	}
	rig, err := r.ws.Rig(ctx, h.Revise(draft.Code))
	if rig.Hasty = hasty; err == nil {
		draft.Terms.Helpers, err = rig.FindHelpers(ctx)
	}
	return draft, err
}

// readOptions applies the harness's .options file, if it has one, and returns patterns for the dictionaries in it.
func (r Roster) readOptions(ctx context.Context, o Own, terms *harness.Terms) (patterns []string, err error) {
	file, err := o.OptionsFile(r.ws.Box, workspace.SourceDir)
	if file == "" || err != nil {
		return nil, err
	}
	text, err := r.ws.ReadSource(file)
	if err != nil {
		return nil, err
	}
	dictionaries, ignored := terms.Apply(source.ParseOptions(text))
	for _, name := range dictionaries {
		patterns = append(patterns, source.Anywhere(name))
	}
	if len(ignored) > 0 {
		err = r.ws.Note(ctx, o.Target.Name, fmt.Sprintf("of %s, these are not applied: %s", file, strings.Join(ignored, ", ")))
	}
	return patterns, err
}
