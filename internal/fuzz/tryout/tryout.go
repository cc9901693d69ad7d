// Package tryout finds the command lines on which one of the project's programs works through its
// input. The program's strings propose them; the edges that runs take decide.
package tryout

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"harrow/internal/base/progress"
	"harrow/internal/fuzz/corpus"
	"harrow/internal/fuzz/harness"
	"harrow/internal/usage/command"
)

// Result is what a search has found. It has no lines if nothing that the program does depends on its input.
type Result struct {
	command.Repertoire
	Seeds    [][]byte        // whole inputs of the harness
	Products []corpus.Sample // what the program wrote, which the library may read too
}

// The bounds of a search.
const (
	maxKinds     = 40  // of samples, on which each shape of line is tried
	maxProposals = 150 // options, and words
	maxFailures  = 4   // of different kinds, that are kept for triage
	leastGain    = 4   // the edges that a run must add; taking an option alone adds fewer
)

// Search runs a probe of the program for up to budget.
func Search(ctx context.Context, probe harness.Rig, reading command.Reading, samples []corpus.Sample, budget time.Duration) (result Result, err error) {
	p := &prober{rig: probe}
	if p.program, err = probe.Program(ctx); err != nil {
		return result, err
	}
	defer progress.Begin(ctx, "trying command lines for "+probe.Revision.Harness, 0).End()
	box := probe.Library.Box
	dir, err := box.Scratch("tryout")
	if err != nil {
		return result, err
	}
	defer box.Discard(dir, &err)
	p.inputs, p.outputs, p.deadline = dir.Join("inputs"), dir.Join("outputs"), time.Now().Add(budget)
	p.program.Timeout = p.program.Limits.Slow()
	if err := errors.Join(box.Make(p.inputs), box.Make(p.outputs)); err != nil {
		return result, err
	}
	best, found := p.findLine(ctx, reading, kinds(samples))
	if found && !p.dawdles(best.line) {
		p.widen(ctx, best, reading, samples)
		result = p.result(best, samples)
	}
	return result, p.err
}

// kinds keeps the first sample of each extension or beginning, and then the largest: a project's
// smallest files are often broken on purpose.
func kinds(samples []corpus.Sample) []corpus.Sample {
	var first, largest []corpus.Sample
	for _, s := range samples {
		i := slices.IndexFunc(first, func(other corpus.Sample) bool {
			return other.Extension == s.Extension && (s.Extension != "" || bytes.HasPrefix(other.Data, s.Data[:min(2, len(s.Data))]))
		})
		switch {
		case len(s.Data) > 2*maxProduct:
		case i < 0:
			first, largest = append(first, s), append(largest, corpus.Sample{})
		case len(s.Data) > len(largest[i].Data):
			largest[i] = s
		}
	}
	few := append(first, slices.DeleteFunc(largest, func(s corpus.Sample) bool { return s.Data == nil })...)
	return few[:min(len(few), maxKinds)]
}

// shapes proposes where a program may take its files.
func shapes(options []string) []command.Line {
	first := func(names ...string) []string {
		if i := slices.IndexFunc(names, func(name string) bool { return slices.Contains(options, name) }); i >= 0 {
			return names[i : i+1]
		}
		return nil
	}
	in, out := command.Input(""), command.Output("")
	lines := []command.Line{{in}, {}, {in, out}}
	from, to := first("-i", "--input", "-input", "-in", "-f", "--file"), first("-o", "--output", "-output", "-out", "-outfile")
	if from != nil {
		lines = append(lines, command.Line{from[0], in})
	}
	if to != nil {
		lines = append(lines, command.Line{to[0], out, in})
	}
	if from != nil && to != nil {
		lines = append(lines, command.Line{from[0], in, to[0], out})
	}
	return lines
}

// findLine climbs to the run that takes the most edges because of its input: first over shapes and
// samples, then over the output's extension and subcommands, and last over what follows the input.
func (p *prober) findLine(ctx context.Context, reading command.Reading, samples []corpus.Sample) (run, bool) {
	var attempts []attempt
	lines := shapes(reading.Options)
	for _, s := range samples {
		for _, line := range lines {
			attempts = append(attempts, attempt{line: line.Reading(s.Extension).Writing(s.Extension), sample: s})
		}
	}
	runs := p.try(ctx, 0.35, attempts)
	var leaders []run // of each shape
	for _, line := range lines {
		ofShape := slices.DeleteFunc(slices.Clone(runs), func(r run) bool { return !slices.Equal(r.line.Shape(), line) })
		leaders = append(leaders, furthest(ofShape, 1)...)
	}
	leaders, attempts = furthest(leaders, len(leaders)), nil
	for _, word := range reading.Words[:min(len(reading.Words), maxProposals)] {
		for i, r := range leaders {
			if extension := corpus.Extension("." + word); extension != "" && r.line.Writes() {
				attempts = append(attempts, attempt{line: r.line.Writing(extension), sample: r.sample})
			}
			if i == 0 && word == strings.ToLower(word) {
				attempts = append(attempts, attempt{line: command.Line{word, command.Input(r.sample.Extension), command.Output("")}, sample: r.sample})
			}
		}
	}
	p.try(ctx, 0.4, attempts)
	attempts = nil
	for _, r := range furthest(p.runs, 2) {
		for _, s := range samples {
			attempts = append(attempts, attempt{line: r.line.Reading(s.Extension), sample: s})
		}
	}
	p.try(ctx, 0.3, attempts)
	return p.dependent(ctx, furthest(p.runs, 8))
}

// furthest returns the runs that take the most edges. Each word must earn its place, since the complaint
// about one that means nothing takes edges too.
func furthest(runs []run, count int) []run {
	const perWord = 0.93
	worth := func(r run) float64 { return float64(len(r.Features)) * math.Pow(perWord, float64(len(r.line))) }
	runs = slices.Clone(runs)
	slices.SortStableFunc(runs, func(a, b run) int { return cmp.Compare(worth(b), worth(a)) })
	return runs[:min(count, len(runs))]
}

// dependent returns the first of the runs that takes edges which its line does not take on an empty file.
func (p *prober) dependent(ctx context.Context, runs []run) (run, bool) {
	attempts := make([]attempt, len(runs))
	for i, r := range runs {
		attempts[i].line = r.line
	}
	p.deadline = p.deadline.Add(time.Second) // the search is worth nothing without these
	for i, idle := range p.try(ctx, 1, attempts) {
		taken := edges{}
		if taken.add(idle); taken.gain(runs[i]) >= leastGain {
			return runs[i], true
		}
	}
	return run{}, false
}

// dawdles reports whether a line runs out of time on several small samples, as a benchmark does. Every input that it accepts would look like a hang.
func (p *prober) dawdles(line command.Line) bool {
	const small = 4 << 10
	slow := slices.DeleteFunc(slices.Clone(p.runs), func(r run) bool {
		return !r.TimedOut() || len(r.sample.Data) > small || !slices.Equal(r.line.Shape(), line.Shape())
	})
	return len(slow) > 1
}

// widen tries the best line with each option, and on what it has written itself.
func (p *prober) widen(ctx context.Context, best run, reading command.Reading, samples []corpus.Sample) {
	with := func(words ...string) attempt {
		return attempt{line: slices.Concat(words, best.line), sample: best.sample, option: words}
	}
	var attempts []attempt
	options := slices.DeleteFunc(slices.Clone(reading.Options), func(option string) bool { return slices.Contains(best.line, option) })
	options = options[:min(len(options), maxProposals)]
	for _, option := range options {
		attempts = append(attempts, with(option))
	}
	alone := p.try(ctx, 0.4, attempts)
	attempts = nil
	for _, r := range alone { // one that spoils the line may have taken the next word for its value
		if 10*len(r.Features) < 9*len(best.Features) {
			attempts = append(attempts, with(r.option[0], "2"), with(r.option[0], "8,8"), with(r.option[0], "a"), with(r.option[0], command.Input(best.sample.Extension)))
		}
	}
	p.try(ctx, 0.4, attempts)
	attempts = nil
	for _, s := range p.products(p.useful(best), samples) {
		attempts = append(attempts, attempt{line: best.line.Reading(s.Extension), sample: s})
	}
	p.try(ctx, 1, attempts)
}

// edges is a set of edges, however often they were taken.
type edges map[corpus.Feature]bool

func (e edges) add(r run) {
	for _, f := range r.Features {
		e[f|corpus.Feature(corpus.Edges)] = true
	}
}

func (e edges) gain(r run) (count int) {
	for _, f := range r.Features {
		if !e[f|corpus.Feature(corpus.Edges)] {
			count++
		}
	}
	return count
}

// useful returns the best run, and the others that add enough to those before them. A run that gets
// nowhere near as far has mostly found a way to be refused.
func (p *prober) useful(best run) []run {
	taken, kept := edges{}, []run{best}
	taken.add(best)
	for _, r := range furthest(p.runs, len(p.runs)) {
		if len(r.sample.Data) > 0 && 4*len(r.Features) >= len(best.Features) && taken.gain(r) >= leastGain {
			taken.add(r)
			kept = append(kept, r)
		}
	}
	return kept
}

func (p *prober) result(best run, samples []corpus.Sample) (result Result) {
	useful := p.useful(best)
	result.Products = p.products(useful, samples)
	failures := map[string]bool{}
	for _, r := range p.runs {
		if r.Failed() && !r.TimedOut() && len(failures) < maxFailures && !failures[r.Bucket()] {
			failures[r.Bucket()], useful = true, append(useful, r)
		}
	}
	for _, r := range useful {
		at := slices.IndexFunc(result.Lines, func(line command.Line) bool { return slices.Equal(line, r.line) })
		if at < 0 && len(result.Lines) == command.MaxChoices {
			continue
		} else if at < 0 {
			at, result.Lines = len(result.Lines), append(result.Lines, r.line)
			if r.option != nil && !r.Failed() {
				result.Options = append(result.Options, r.option)
			}
		}
		result.Seeds = append(result.Seeds, command.Seed(r.sample.Data, at))
	}
	for _, s := range samples {
		reads := func(line command.Line) bool { return slices.Contains(line, command.Input(s.Extension)) }
		result.Seeds = append(result.Seeds, command.Seed(s.Data, max(0, slices.IndexFunc(result.Lines, reads))))
	}
	return result
}
