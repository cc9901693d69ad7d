package harness

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"harrow/internal/base/sandbox"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/cover"
	"harrow/internal/library/build"
)

// Prove measures a candidate that has passed so far. It must reach its target, and the library must
// do more with some inputs than with others.
func (c *Candidate) Prove(ctx context.Context) error {
	if c.Rejection != nil {
		return nil
	}
	return c.rejectOn(c.prove(ctx))
}

// Appeal proves a candidate again with the inputs that fuzzing it has found, if the first got nowhere.
func (c *Candidate) Appeal(ctx context.Context, finds corpus.Corpus) error {
	if c.Rejection == nil || !c.Rejection.Shallow {
		return nil
	}
	if err := finds.Snapshot(c.Inputs.Dir); err != nil {
		return err
	}
	c.Rejection = nil
	return c.Prove(ctx)
}

// A harness ignores its input if the library does just the same for enoughAlike inputs, or for all those of mostCompared that reach it.
const (
	enoughAlike  = 3
	mostCompared = 32
)

func (c *Candidate) prove(ctx context.Context) (err error) {
	if c.Coverage, err = c.Measure(ctx, c.Inputs, c.Profile()); err != nil {
		return err
	}
	if missed := missedEntry(c.Coverage, c.Entry); missed != "" {
		c.reject("it never reaches %s", missed).Shallow = true
		return nil
	}
	if c.someFail { // then the input plainly matters
		return nil
	}
	binary, err := c.Binary(ctx, build.Coverage)
	if err != nil {
		return err
	}
	inputs, err := c.Inputs.Files()
	if err != nil {
		return err
	}
	// Any one of the kept inputs could happen to cover all that the others do, so an empty payload is tried too.
	empty := c.dir.Join("empty").File("input")
	if err := c.Library.Box.WriteFile(empty, c.Draft.Layout.Seed(nil)); err != nil {
		return err
	}
	var alike []cover.Report
	for _, input := range append([]sandbox.File{empty}, inputs[:min(mostCompared, len(inputs))]...) {
		alone, err := c.Meter().Measure(ctx, binary, []sandbox.File{input})
		switch totals := alone.Totals(); {
		case err != nil:
			return err
		case totals.Functions == 0: // the harness turned it away, which says nothing of the library
		case totals != c.Coverage.Totals(), len(alike) > 0 && !reflect.DeepEqual(alone, alike[0]): // if only in how often a loop turns
			return nil
		default:
			alike = append(alike, alone)
		}
		if len(alike) == enoughAlike {
			break
		}
	}
	c.reject("the library's coverage does not depend on the input").Shallow = true
	return nil
}

// missedEntry names the target if nothing of it ran. Functions that are not measured, such as
// inline ones, cannot be held against a harness.
func missedEntry(report cover.Report, entry []string) string {
	if report.Totals().Functions == 0 {
		return "the library"
	}
	var missed []string
	for _, file := range report.Files {
		for _, function := range file.Functions {
			if !slices.ContainsFunc(entry, func(id string) bool { return id == function.Name || strings.HasPrefix(id, function.Name+"(") }) {
				continue
			}
			if function.Hits > 0 {
				return ""
			}
			missed = append(missed, function.Name)
		}
	}
	return strings.Join(slices.Compact(missed), " or ")
}
