package build

import (
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"harrow/internal/base/ctext"
	"harrow/internal/base/sandbox"
)

var configHeader = regexp.MustCompile(`(?i)conf(ig)?\.h\w*$`)

// usage is one way to compile against the headers.
type usage struct {
	language    Language
	includeDirs []string
	flags       []string
}

// probe grows the list of headers that compile together under one usage.
type probe struct {
	*recording
	usage
	included []Header
	reached  map[string]bool // the files that including them reads
	refusals map[string]step // why a header was last left out, by its file
	defines  []string        // the strong symbols that come of including them
}

// proveHeaders keeps the offered headers that compile, under the plainest usage that serves most.
func (r *recording) proveHeaders(ctx context.Context, offered offer, objects []*object) error {
	entries := r.entryHeaders(offered.headers)
	matters := r.mattering(offered.headers, objects)
	lacks := func(p *probe) int { return len(filter(p.missing(offered.headers), matters)) }
	var best *probe
	for _, u := range r.usages(offered, objects) {
		p := &probe{recording: r, usage: u, refusals: map[string]step{}}
		if err := p.add(ctx, entries); err != nil {
			return err
		}
		// The second round takes what needs another header first, and what no entry led to.
		if err := p.add(ctx, p.missing(offered.headers)); err != nil {
			return err
		}
		if best == nil || lacks(p) < lacks(best) || len(best.included) == 0 && len(p.included) > 0 {
			best = p
		}
		if len(best.included) > 0 && len(filter(best.missing(entries), matters)) == 0 {
			break
		}
	}
	insides, err := best.dropImplementations(ctx, objects)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(best.missing(offered.headers), func(h Header) bool { return insides[h.File] })
	switch {
	case len(missing) > 0 && len(r.recipe.Headers) > 0, len(missing) > 0 && len(best.included) == 0 && !r.lib.Program:
		return r.fail(best.refusals[missing[0].File], "the header "+missing[0].File+" does not compile")
	case len(offered.headers) == 0 && len(objects) == 0:
		return r.fail(r.failed, "it compiled no library")
	case len(offered.headers) == 0 && !r.lib.Program:
		return r.fail(step{}, noHeaders)
	}
	r.lib.Language, r.lib.IncludeDirs, r.lib.Flags, r.lib.Headers = best.language, best.includeDirs, best.flags, best.included
	for _, h := range offered.headers {
		if best.reached[h.File] && !slices.Contains(best.included, h) {
			r.lib.Headers = append(r.lib.Headers, Header{File: h.File})
		}
	}
	for _, h := range missing {
		o := Omission{Kind: ForeignHeader, File: h.File, Reason: "does not parse: " + errorOf(best.refusals[h.File].Result)}
		if matters(h) {
			o.Kind, o.Cure = DroppedHeader, "define what it needs in build.flags, or list the headers in their order in build.headers, in harrow.yaml"
		}
		r.omit(o)
	}
	return nil
}

// mattering tells the headers without which a part of the library would go unfuzzed: those that
// name what it defines or, if it is all headers, those that no other includes when it needs them.
func (r *recording) mattering(headers []Header, objects []*object) func(Header) bool {
	defined, inner := definedNames(objects), r.includedBy(collect(headers, func(h Header) string { return h.File }))
	return func(h Header) bool {
		if len(objects) == 0 {
			return !inner[path.Base(h.File)]
		}
		wrapper := linkLanguage(r.lib.Units) == C && needsCXX(h.File, r.text(h.File))
		return !wrapper && r.mentions(h.File, defined)
	}
}

// entryHeaders are those that users include themselves: the ones that no other includes, and
// the ones that the project's own programs name. Settings come first, since they switch
// declarations on.
func (r *recording) entryHeaders(headers []Header) []Header {
	if len(r.recipe.Headers) > 0 {
		return headers
	}
	inner, used := r.includedBy(collect(headers, func(h Header) string { return h.File })), r.usedHeaders()
	entries := prefer(headers, func(h Header) bool {
		base := path.Base(h.File)
		return !privateHeader.MatchString(h.Include) && (!inner[base] || used[base] && !configHeader.MatchString(base))
	})
	slices.SortStableFunc(entries, func(a, b Header) int {
		return falseFirst(!configHeader.MatchString(a.File), !configHeader.MatchString(b.File))
	})
	return entries
}

// usages lists the ways worth trying, from what any user would write to what the library itself uses.
func (r *recording) usages(offered offer, objects []*object) (usages []usage) {
	words := map[string]bool{}
	for _, h := range offered.headers {
		for word := range ctext.Identifiers(r.text(h.File)) {
			words[word] = true
		}
	}
	private := privateFlags(r.lib.Units)
	defines := filter(private, isDefine)
	public := slices.Concat(offered.defines, filter(defines, func(flag string) bool { return shapesInterface(flag, words) }), filter(r.recipe.Flags, isDefine))
	dirs := slices.Concat(offered.includeDirs, includeFolders(r.recipe.Flags))
	allDirs := unique(slices.Concat(dirs, includeFolders(private)))

	for _, language := range r.headerLanguages(offered, objects, words) {
		for _, standard := range standards(language, r.lib.Units) {
			if !r.lib.Program {
				usages = append(usages, usage{language, dirs, unique(slices.Concat(standard, public))})
			}
			usages = append(usages, usage{language, allDirs, unique(slices.Concat(standard, public, defines))})
		}
	}
	return slices.CompactFunc(usages, func(a, b usage) bool {
		return a.language == b.language && slices.Equal(a.includeDirs, b.includeDirs) && slices.Equal(a.flags, b.flags)
	})
}

// headerLanguages tries C for a C++ library only if its headers name functions with C linkage.
func (r *recording) headerLanguages(offered offer, objects []*object, words map[string]bool) []Language {
	looksCXX := slices.ContainsFunc(offered.headers, func(h Header) bool { return cxxSyntax.MatchString(r.text(h.File)) })
	hasCLinkage := slices.ContainsFunc(objects, func(o *object) bool {
		return slices.ContainsFunc(o.strong, func(name string) bool { return words[name] })
	})
	switch {
	case len(objects) > 0 && linkLanguage(r.lib.Units) == C:
		return []Language{C}
	case !looksCXX && (hasCLinkage || len(objects) == 0):
		return []Language{C, CXX}
	}
	return []Language{CXX}
}

func (p *probe) missing(headers []Header) []Header {
	return filter(headers, func(h Header) bool { return !p.reached[h.File] })
}

// add includes as many of the headers as compile. It drops the one that the first error came
// through, and halves the list where the error does not tell.
func (p *probe) add(ctx context.Context, headers []Header) error {
	if len(headers) == 0 {
		return nil
	}
	done, err := p.compile(ctx, slices.Concat(p.included, headers))
	if err != nil || done.OK() {
		return err
	}
	culprit := -1
	if match := includedAt.FindStringSubmatch(done.Output); match != nil {
		line, _ := strconv.Atoi(match[1]) // digits, by the pattern
		culprit = line - 1 - len(prelude) - len(p.included)
	}
	if len(headers) == 1 {
		culprit = 0
	}
	if culprit >= 0 && culprit < len(headers) {
		p.refusals[headers[culprit].File] = done
		return p.add(ctx, slices.Delete(slices.Clone(headers), culprit, culprit+1))
	}
	if err := p.add(ctx, headers[:len(headers)/2]); err != nil {
		return err
	}
	return p.add(ctx, p.missing(headers[len(headers)/2:]))
}

// dropImplementations leaves out the headers that define what the library's objects do: no program
// that links those can include them. It returns the files that are no longer read for that.
func (p *probe) dropImplementations(ctx context.Context, objects []*object) (dropped map[string]bool, err error) {
	clashes := func() int {
		return len(filter(p.defines, func(name string) bool {
			return slices.ContainsFunc(objects, func(o *object) bool { return slices.Contains(o.strong, name) })
		}))
	}
	dropped = maps.Clone(p.reached)
	for _, h := range p.byMentions(definedNames([]*object{{symbols: symbols{strong: p.defines}}})) {
		before, count := *p, clashes()
		if count == 0 || len(p.included) == 1 {
			break
		}
		if _, err := p.compile(ctx, filter(p.included, func(other Header) bool { return other != h })); err != nil {
			return nil, err
		}
		if clashes() >= count {
			*p = before
		}
	}
	maps.DeleteFunc(dropped, func(file string, _ bool) bool { return p.reached[file] })
	return dropped, nil
}

// byMentions lists the included headers, first those whose own text has most of the names.
func (p *probe) byMentions(names map[string]bool) []Header {
	counts := map[Header]int{}
	for _, h := range p.included {
		counts[h] = len(unique(filter(slices.Collect(ctext.Identifiers(p.text(h.File))), func(word string) bool { return names[word] })))
	}
	return slices.SortedStableFunc(slices.Values(p.included), func(a, b Header) int { return counts[b] - counts[a] })
}

var (
	// prelude is what every harness includes first.
	prelude    = []Header{{Include: "stddef.h"}, {Include: "stdint.h"}, {Include: "stdio.h"}}
	includedAt = regexp.MustCompile(`^In file included from .*/headers\.cc?:(\d+):`)
)

// compile tries the headers as a harness would include them, and keeps them if that works.
func (p *probe) compile(ctx context.Context, headers []Header) (step, error) {
	var text strings.Builder
	for _, h := range slices.Concat(prelude, headers) {
		fmt.Fprintf(&text, "#include <%s>\n", h.Include)
	}
	file, list := p.scratch.File("headers"+p.language.Extension()), p.scratch.File("headers.d")
	if err := p.Box.WriteFile(file, []byte(text.String())); err != nil {
		return step{}, err
	}
	output := p.Box.FilePath(p.scratch.File("headers.o"))
	args := slices.Concat([]string{p.plainCompiler(p.language), "-c", "-o", output, "-w", "-ferror-limit=1", "-MD", "-MF", p.Box.FilePath(list)},
		p.flags, includeOptions(p.includeDirs), []string{p.Box.FilePath(file)})
	result, err := p.tool(ctx, sandbox.Command{Args: args})
	done := p.note(args, result)
	if err != nil || !done.OK() {
		return done, err
	}
	table, err := p.readSymbols(ctx, []string{output})
	if err != nil {
		return done, err
	}
	rule, err := p.Box.ReadFile(list, maxTextFile)
	p.included, p.reached, p.defines = headers, map[string]bool{}, table[output].strong
	for _, dependency := range prerequisites(string(rule)) {
		if name, ok := p.Box.Within(p.tree.Root(), dependency); ok {
			p.reached[name] = true
		}
	}
	return done, err
}
