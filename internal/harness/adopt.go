package harness

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"harrow/internal/build"
	"harrow/internal/plan"
	"harrow/internal/project"
	"harrow/internal/source"
	"harrow/internal/synth"
)

// Own is a harness that the project brings.
type Own struct {
	Target synth.Target
	source.Harness
}

var notInName = regexp.MustCompile(`[^\w.-]+|^[.-]+`)

// Owned lists the harnesses named in the configuration, then the others in the project's tree.
func Owned(p *project.Project) ([]Own, error) {
	found, err := source.Harnesses(p.Box, project.SourceDir)
	if err != nil {
		return nil, err
	}
	named := p.Config.OwnHarnesses()
	found = slices.DeleteFunc(found, func(h source.Harness) bool {
		return slices.ContainsFunc(named, func(n source.Harness) bool { return n.File == h.File })
	})
	var owned []Own
	uses := map[string]int{}
	for _, h := range slices.Concat(named, found) {
		name := fmt.Sprintf("%.80s", notInName.ReplaceAllString(source.Stem(h.File), "_"))
		if uses[name]++; uses[name] > 1 {
			name = fmt.Sprintf("%s-%d", name, uses[name])
		}
		owned = append(owned, Own{synth.Target{Name: name, Why: "the project's own harness " + h.File}, h})
	}
	return owned, nil
}

// Draft reads the harness with its seeds and dictionaries.
func (o Own) Draft(ctx context.Context, p *project.Project) (plan.Draft, error) {
	text, err := p.ReadSource(o.File)
	if err != nil {
		return plan.Draft{}, err
	}
	draft := plan.Draft{Author: plan.Project, Source: string(text), Language: build.C, Flags: o.Flags, File: o.File}
	if source.IsCXX(o.File) {
		draft.Language = build.CXX
	}
	if draft.Seeds, err = p.Samples(o.Seeds...); err != nil {
		return plan.Draft{}, err
	}
	draft.Tokens, err = p.Dictionaries(ctx, o.Dictionaries...)
	return draft, err
}
