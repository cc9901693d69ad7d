package replay

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"harrow/internal/crash/finding"
	"harrow/internal/crash/sanitizer"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/harness"
	"harrow/internal/library/build"
	"harrow/internal/library/built"
	"harrow/internal/library/source"
)

// Fate is the one answer to "is this bug gone?". It is, if no variant fails and there is no doubt.
type Fate struct {
	Failing  []finding.Variant // as they fail now
	Diverted []Diversion
	Doubt    string // why inputs that do not fail show no fix, as a sentence
}

// Diversion is another fault that a variant's input meets in place of its own.
type Diversion struct {
	Variant finding.Variant // as it was
	Failure finding.Failure
}

// Gone reports whether the bug has been shown to be mended.
func (f Fate) Gone() bool { return len(f.Failing) == 0 && f.Doubt == "" }

// Fate replays a finding. An input that passes shows a fix only if it always failed before, runs
// to its end, and still could fail: the source has changed, the check that caught it is on, its
// code is built and reached, and it also passes with the build settings under which it failed.
func (b *Bench) Fate(ctx context.Context, f finding.Finding) (fate Fate, err error) {
	var passing []finding.Variant
	for _, v := range f.Variants {
		if v.Trials.Failures == 0 {
			continue
		}
		seen, err := b.seekAsToday(ctx, f, v)
		if Unbuilt(err) {
			fate.Doubt = "The harness that found it no longer builds, so it could not be replayed."
			continue
		}
		if err != nil {
			return fate, err
		}
		if seen.Own != nil {
			v.Failure = *seen.Own
			fate.Failing = append(fate.Failing, v)
			continue
		}
		for _, other := range seen.Others {
			fate.Diverted = append(fate.Diverted, Diversion{v, other})
		}
		if seen.Blocker != nil {
			fate.Doubt = fmt.Sprintf("Its input is stopped by another fault, which may hide this one: `%s`.", seen.Blocker.Crash.Signature())
		} else if !v.Trials.Flaky() {
			passing = append(passing, v)
		}
	}
	switch {
	case len(fate.Failing) > 0:
		fate.Doubt = ""
	case fate.Doubt == "" && f.Status != finding.Fixed:
		fate.Doubt, err = b.doubt(ctx, f, passing)
	}
	return fate, err
}

// Unbuilt reports whether an error is a harness that does not fit the source.
func Unbuilt(err error) bool {
	_, is := errors.AsType[*build.CompileError](err)
	return is
}

// seekAsToday is Seek, but looks for a bug of the project's own harness in that harness as it is
// today, which is where its fix would be.
func (b *Bench) seekAsToday(ctx context.Context, f finding.Finding, v finding.Variant) (Sighting, error) {
	if today, err := b.Library.ReadSource(v.Revision.File); err == nil && f.Verdict == finding.HarnessBug && string(today) != v.Revision.Source {
		mended := v
		mended.Revision.Source = string(today)
		if seen, err := b.Seek(ctx, mended); !Unbuilt(err) && seen.Own == nil && seen.Blocker == nil {
			return seen, err
		}
	}
	return b.Seek(ctx, v)
}

func (b *Bench) doubt(ctx context.Context, f finding.Finding, passing []finding.Variant) (string, error) {
	if len(passing) == 0 {
		return "Its input never failed reliably, so its passing shows no fix.", nil
	}
	for _, v := range passing {
		if why := b.blind(v); why != "" {
			return why, nil
		}
	}
	if digest := b.Library.Snapshot.Digest; digest != "" && digest == f.Snapshot.Digest {
		return "Its input passes with other settings or tools, but the source is the same, so that shows no fix.", nil
	}
	for _, v := range passing {
		if why, err := b.unreached(ctx, v); why != "" || err != nil {
			return why, err
		}
	}
	return b.underOldRecipe(ctx, passing)
}

// blind says why the build could not report the variant's fault, or is empty.
func (b *Bench) blind(v finding.Variant) string {
	builder, check := b.Library.Builder(), v.Crash.Catcher()
	switch {
	case check != "" && !slices.Contains(builder.Checks(build.Checked), check):
		return fmt.Sprintf("Its input passes, but `ignore_checks` turns off `%s`, the check that found it.", check)
	case check == "" && v.Crash.Check != "" && len(builder.DisabledChecks) > 0:
		return "Its input passes, but `ignore_checks` may turn off the check that found it."
	}
	return ""
}

// unreached says why a variant's pass is none of its code's doing, or is empty. A line that has
// been edited is beyond asking, and an edit just before it or in its caller may well turn the input away.
func (b *Bench) unreached(ctx context.Context, v finding.Variant) (string, error) {
	origin, ok := v.Crash.Stack.Origin()
	lines := b.find(v.Failure, origin)
	if !ok || len(lines) == 0 || source.IsVendored(origin.File) { // whose lines are not counted
		return "", nil
	}
	report, err := b.reach(ctx, v)
	if err != nil {
		return "", err
	}
	file, _ := report.File(origin.File)
	counted, entered := false, false
	for _, function := range file.Functions {
		if sanitizer.Name(function.Name) == origin.Function {
			counted, entered = true, entered || function.Hits > 0
		}
	}
	if !counted && source.IsHeader(origin.File) && len(b.Library.Units) > 0 { // an inline function that only the harness compiles
		return "", nil
	}
	if !slices.ContainsFunc(lines, func(n int) bool { _, isCode := file.Line(n); return isCode }) {
		return fmt.Sprintf("Its input passes, but the line that failed, %s:%d, is unchanged and no longer built.", origin.File, lines[0]), nil
	}
	ran := slices.ContainsFunc(lines, func(n int) bool { return report.At(cover.Place{File: origin.File, Line: n}).Hits > 0 })
	if !entered && !ran && !b.edited(v.Excerpts) {
		return fmt.Sprintf("Its input passes, but neither it nor the corpus gets to `%s` any more, and the code on its way is unchanged.", origin.Function), nil
	}
	return "", nil
}

// reach measures a variant's input together with its harness's corpus.
func (b *Bench) reach(ctx context.Context, v finding.Variant) (cover.Report, error) {
	inputs := [][]byte{v.Input}
	if i := slices.IndexFunc(b.InUse, func(r harness.Revision) bool { return r.HarnessID == v.Revision.HarnessID }); i >= 0 {
		kept, err := Corpus(b.Library, v.Revision.Harness, math.MaxInt)
		if err != nil {
			return cover.Report{}, err
		}
		for _, input := range kept {
			inputs = append(inputs, v.Revision.Layout.Convert(input, b.InUse[i].Layout))
		}
	}
	return Reach(ctx, harness.Rig{Library: b.Library, Revision: v.Revision}, inputs...)
}

// edited reports whether the project's source no longer holds one of the excerpts.
func (b *Bench) edited(excerpts []finding.Excerpt) bool {
	return slices.ContainsFunc(excerpts, func(e finding.Excerpt) bool {
		text, err := b.Library.ReadSource(e.File)
		lines := Lines(string(text))
		for i := range lines {
			lines[i] = clipped(lines[i])
		}
		return err == nil && !strings.Contains(squeezed(strings.Join(lines, "")), squeezed(strings.Join(e.Lines, "")))
	})
}

// underOldRecipe builds today's source as the source was built on which the variants failed, if
// that differs, and says what speaks against a fix then.
func (b *Bench) underOldRecipe(ctx context.Context, passing []finding.Variant) (why string, err error) {
	lib, recipe := b.Library, passing[0].Recipe
	if recipe.System == "" || sameRecipe(recipe, lib.Recipe) {
		return "", nil
	}
	dir, err := lib.Box.Scratch("recipe")
	if err != nil {
		return "", err
	}
	defer lib.Box.Discard(dir, &err)
	rebuilt, err := lib.Again(ctx, build.Tree{Source: lib.Tree.Source, Work: dir}, recipe)
	if failure, failed := errors.AsType[*build.Error](err); failed {
		broken := slices.ContainsFunc(lib.Refused, func(r built.Refusal) bool { return r.Recipe.System == recipe.System })
		if recipe.System != lib.Recipe.System && !broken && !lib.Partial() && !lib.Guessed() { // the project has moved to another
			return "", nil
		}
		return fmt.Sprintf("Its input passes, but on another build: the %s build on which it failed no longer works (%s).", recipe.System, failure.Reason), nil
	}
	if err != nil {
		return "", err
	}
	old := Bench{Library: rebuilt, Findings: b.Findings}
	for _, v := range passing {
		if seen, err := old.Seek(ctx, v); Unbuilt(err) || seen.Own != nil || seen.Blocker != nil {
			return "Its input passes only with today's build settings, and not with those under which it was found.", nil
		} else if err != nil {
			return "", err
		}
	}
	return "", nil
}

// sameRecipe leaves out what does not change the library's code.
func sameRecipe(a, b build.Recipe) bool {
	return a.System == b.System && a.Dir == b.Dir && slices.Equal(a.Options, b.Options) && slices.Equal(a.Commands, b.Commands) && slices.Equal(a.Flags, b.Flags)
}
