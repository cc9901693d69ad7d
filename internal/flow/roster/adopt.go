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

// Owned lists the harnesses named in the configuration, then the others in the project's tree,
// the shortest first: as a rule it builds soonest. Harrow's own exports are not among them until someone edits them.
func (r Roster) Owned(ctx context.Context) ([]Own, error) {
	found, err := source.Harnesses(r.ws.Box, workspace.SourceDir)
	if err != nil {
		return nil, err
	}
	if err := r.noteAFLPrograms(ctx); err != nil {
		return nil, err
	}
	taken, written, err := r.generated(ctx)
	if err != nil {
		return nil, err
	}
	texts := map[string]string{}
	for _, h := range found {
		text, err := r.ws.ReadSource(h.File)
		if err != nil {
			return nil, err
		}
		texts[h.File] = string(text)
	}
	found = slices.DeleteFunc(found, func(h source.Harness) bool { return written[texts[h.File]] })
	slices.SortStableFunc(found, func(a, b source.Harness) int { return len(texts[a.File]) - len(texts[b.File]) })
	return christen(gather(r.ws.Config.OwnHarnesses(), found), taken), nil
}

// gather makes one harness of all entries with the same file and flags. One that is named without
// seeds or dictionaries has those that were found for its file.
func gather(named, found []source.Harness) (owned []Own) {
	for _, h := range named {
		if i := slices.IndexFunc(owned, func(o Own) bool { return o.File == h.File && slices.Equal(o.Flags, h.Flags) }); i >= 0 {
			owned[i].Seeds, owned[i].Dictionaries = slices.Concat(owned[i].Seeds, h.Seeds), slices.Concat(owned[i].Dictionaries, h.Dictionaries)
		} else {
			owned = append(owned, Own{Harness: h, Named: true})
		}
	}
	for _, h := range found {
		if !slices.ContainsFunc(owned, func(o Own) bool { return o.File == h.File }) {
			owned = append(owned, Own{Harness: h})
		}
		for i := range owned {
			if o := &owned[i]; o.File == h.File && len(o.Seeds) == 0 {
				o.Seeds = h.Seeds
			}
			if o := &owned[i]; o.File == h.File && len(o.Dictionaries) == 0 {
				o.Dictionaries = h.Dictionaries
			}
		}
	}
	return owned
}

// christen names harnesses after their files. Namesakes are told apart by their paths, and then
// their flags, so that a corpus never passes to another.
func christen(owned []Own, uses map[string]int) []Own {
	stem := func(o Own) string { return fmt.Sprintf("%.80s", notInName.ReplaceAllString(source.Stem(o.File), "_")) }
	for _, o := range owned {
		uses[stem(o)]++
	}
	for i, o := range owned {
		name, identity := stem(o), o.File
		if slices.ContainsFunc(owned[:i], func(earlier Own) bool { return earlier.File == o.File }) {
			identity += fmt.Sprintf("%q", o.Flags)
		}
		if uses[name] > 1 {
			name = fmt.Sprintf("%s-%.6s", name, corpus.Name([]byte(identity)))
		}
		owned[i].Target = synth.Target{Name: name, Why: "the project's own harness " + o.File}
	}
	return owned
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
