package mcpserver

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"harrow/internal/base/hint"
	"harrow/internal/flow/plan"
	"harrow/internal/fuzz/cover"
	"harrow/internal/fuzz/gap"
	"harrow/internal/library/source"
	"harrow/internal/state/store"
)

type gapsInput struct {
	Files string `json:"files,omitempty" jsonschema:"a file, folder or glob to look at; default all"`
}

func (d *desk) coverageGaps(ctx context.Context, in gapsInput) error {
	coverage, err := d.ws.Coverage(ctx)
	if err != nil {
		return err
	}
	if len(coverage.Files) == 0 {
		d.say("Nothing is measured yet, since no harness has been admitted.")
		return nil
	}
	d.say("Reached: %s\n\nFiles, by unreached lines:", describeTotals(coverage.Totals()))
	missed := func(f cover.File) int { return f.Totals.LinesTotal - f.Totals.Lines }
	var lines []string
	for _, file := range slices.SortedStableFunc(slices.Values(coverage.Files), func(a, b cover.File) int { return missed(b) - missed(a) }) {
		if source.Match(in.Files, file.Name) && missed(file) > 0 {
			lines = append(lines, fmt.Sprintf("%s: %d of %d", file.Name, missed(file), file.Totals.LinesTotal))
		}
	}
	d.sayFirst(15, lines)
	if !slices.ContainsFunc(coverage.Files, func(f cover.File) bool { return source.Match(in.Files, f.Name) }) {
		return hint.Wrap(fmt.Errorf("no measured file matches %s", in.Files), "give a name relative to the project's root, or leave files out")
	}
	if err := d.sayGaps(ctx, in.Files); err != nil {
		return err
	}
	return d.sayUntouched(ctx, in.Files)
}

func (d *desk) sayGaps(ctx context.Context, files string) error {
	gaps, err := d.ws.Gaps(ctx)
	var lines []string
	starved := 0
	for _, g := range gaps {
		if !source.Match(files, g.File) {
			continue
		}
		if g.Starved {
			starved++
			continue
		}
		line := fmt.Sprintf("%s in %s: %d", g.Place, g.Function, g.Behind)
		if len(g.Unreached) > 0 {
			line += ", through " + strings.Join(g.Unreached[:min(4, len(g.Unreached))], " ")
		}
		if g.Guard != "" {
			line += "\n    needs: " + g.Guard
		}
		lines = append(lines, line)
	}
	d.say("\nGaps (branches never taken, in functions that run), by the unreached lines behind them:")
	d.sayFirst(30, lines)
	if starved > 0 {
		d.say("Left out, since by their code only a failed allocation leads there: %d.", starved)
	}
	return err
}

func (d *desk) sayUntouched(ctx context.Context, files string) error {
	reaches, err := d.ws.Reach(ctx)
	slices.SortStableFunc(reaches, func(a, b gap.Reach) int { return b.Behind - a.Behind })
	var lines []string
	for _, reach := range reaches {
		if !reach.Entered && source.Match(files, reach.File) {
			lines = append(lines, fmt.Sprintf("%s: %d (%.200s)", reach.Function, reach.Behind, reach.Reason))
		}
	}
	d.say("\nPublic functions that never ran, by the unreached lines behind them (which may overlap), each with the reason:")
	d.sayFirst(40, lines)
	return err
}

// newLines lists the lines that a measurement reaches and the known coverage does not.
func newLines(known, measured cover.Report) (places []cover.Place) {
	for _, file := range measured.Files {
		before, _ := known.File(file.Name)
		for _, line := range file.Lines {
			if old, _ := before.Line(line.Number); line.Hits > 0 && old.Hits == 0 {
				places = append(places, cover.Place{File: file.Name, Line: line.Number})
			}
		}
	}
	return places
}

// sayNews writes what a measurement reaches that the project's stored coverage does not.
func (d *desk) sayNews(ctx context.Context, measured cover.Report) error {
	known, err := d.ws.Coverage(ctx)
	if err != nil {
		return err
	}
	index, err := d.ws.Index(ctx)
	if err != nil {
		return err
	}
	type news struct {
		function string
		first    cover.Place
		lines    int
	}
	var all []news
	places := newLines(known, measured)
	for _, place := range places {
		function := place.File
		if definition := index.Definitions.At(place.File, place.Line); definition != nil {
			function = definition.Name
		}
		if len(all) == 0 || all[len(all)-1].function != function {
			all = append(all, news{function: function, first: place})
		}
		all[len(all)-1].lines++
	}
	slices.SortStableFunc(all, func(a, b news) int { return cmp.Compare(b.lines, a.lines) })
	var lines []string
	for _, n := range all {
		lines = append(lines, fmt.Sprintf("  %d in %s, from %s", n.lines, n.function, n.first))
	}
	d.say("Reached: %s\nLines that are new to the project: %d", describeTotals(measured.Totals()), len(places))
	d.sayFirst(12, lines)
	return nil
}

type giveUpInput struct {
	Harness string   `json:"harness" jsonschema:"under whose name the timeline records it"`
	Gaps    []string `json:"gaps" jsonschema:"each as file:line, as coverage_gaps lists it"`
	Reason  string   `json:"reason" jsonschema:"why no input can get there"`
}

func (d *desk) giveUpGaps(ctx context.Context, in giveUpInput) error {
	h, _, err := d.inUse(ctx, in.Harness)
	if err != nil {
		return err
	}
	places, err := d.gapsAt(ctx, in.Gaps)
	if err != nil {
		return err
	}
	return d.act(ctx, h, plan.Action{Kind: store.GiveUp, Author: d.Author, Reason: in.Reason, Gaps: places})
}

// gapsAt reads places that must each be a line of measured code.
func (d *desk) gapsAt(ctx context.Context, spellings []string) (places []cover.Place, err error) {
	coverage, err := d.ws.Coverage(ctx)
	for _, spelling := range spellings {
		colon := strings.LastIndexByte(spelling, ':')
		line, _ := strconv.Atoi(spelling[colon+1:]) // no file has a line 0
		file, _ := coverage.File(spelling[:max(0, colon)])
		if _, hasCode := file.Line(line); !hasCode {
			return nil, hint.Wrap(fmt.Errorf("%s is not a line of the library's code", spelling), "give file:line as coverage_gaps lists it")
		}
		places = append(places, cover.Place{File: file.Name, Line: line})
	}
	return places, err
}
